"""What start-up opens is never passed from one run to the next."""

import pytest

from reviewbot.runners.scenario import AllTests

COUNT = "DB.execute('insert into t values (1)'); DB.commit(); assert len(list(DB.execute('select * from t'))) == 1"
SAMPLES = {
    "open database": ("DB = sqlite3.connect('a.db'); DB.execute('create table t (x)')", COUNT, "before-import"),
    "database opened again": (
        "FILE = tempfile.gettempdir() + '/a.db'; DB = sqlite3.connect(FILE)\n"
        "DB.execute('create table t (x)'); DB.close()",
        f"DB = sqlite3.connect(FILE); {COUNT}",
        "before-import",
    ),
    "socket": ("A, B = socket.socketpair(); A.send(b'12')", "assert B.recv(1) == b'1'", "before-import"),
    "file position": ("ROWS = open('rows.txt')", "assert ROWS.read() == '12'", "collected"),
    "log file": (
        "logging.basicConfig(filename='test.log')",
        "logging.error('it ran'); tempfile.TemporaryFile()",
        "collected",
    ),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sound_test_is_green_every_time(python_project, name):
    opening, body, engine = SAMPLES[name]
    files = {
        "rows.txt": "12",
        "conftest.py": f"import logging, socket, sqlite3, tempfile\n{opening}\n",
        "test_a.py": f"from conftest import *\ndef test_it():\n    {body}\n",
    }
    driver = python_project(files)

    (case,) = driver.start().tests
    results = [driver.run(AllTests(())) for _ in range(2)]

    assert (case.colour, case.order_dependent) == ("green", False)
    assert [(result.engine, result.green) for result in results] == [(engine, True)] * 2

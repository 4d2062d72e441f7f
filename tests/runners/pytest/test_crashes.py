"""An edit that takes the process down is blamed on the test that was running."""

import pytest

from reviewbot.runners.pytest import survey as first_run
from reviewbot.runners.scenario import SomeTests
from tests.python_support import start_afresh
from tests.runners.support import drive_pytest, red_tests
from tests.support import Repo

FILES = {
    "lib.py": "import ctypes, os, time\ndef work():\n    pass\n",
    "test_lib.py": "import lib\ndef test_work():\n    lib.work()\ndef test_other():\n    pass\n",
}
WORK, OTHER = "test_lib.py::test_work", "test_lib.py::test_other"


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        start_afresh(monkeypatch)
        monkeypatch.setattr(first_run, "SMALLEST_MEMORY_LIMIT", 150 << 20)
        with drive_pytest(Repo(tmp_path_factory.mktemp("crashes") / "repo"), FILES) as driver:
            driver.start()
            yield driver


@pytest.mark.parametrize(
    ("harm", "patient", "busy"),
    [
        ("while True: pass", False, True),
        ("time.sleep(600)", False, False),
        ("held = b'x' * (300 << 20); time.sleep(600)", True, True),
    ],
    ids=["endless loop", "endless wait", "too much memory"],
)
def test_an_edit_that_passes_a_limit_is_a_timeout(driver, harm, patient, busy):
    result = driver.run(SomeTests(driver.edit("lib.py", "pass", harm), (WORK, OTHER), patient=patient))

    assert (result.status, result.busy, red_tests(result)) == ("timeout", busy, [WORK])


@pytest.mark.parametrize("harm", ["ctypes.string_at(0)", "os._exit(0)"], ids=["segfault", "exit"])
def test_an_edit_that_ends_the_process_is_a_kill_and_the_other_tests_still_run(driver, harm):
    result = driver.run(SomeTests(driver.edit("lib.py", "pass", harm), (WORK, OTHER), keep_going=True))

    assert (result.status, red_tests(result), result.passed) == ("finished", [WORK], {OTHER})

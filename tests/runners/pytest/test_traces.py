"""A trace holds what one test ran in any file, and edits may bring other tests or touch unchanged files."""

import pytest

from mutators.model import Edit
from reviewbot.runners.scenario import PlainTests, SomeTests
from tests.runners.support import red_tests

LIB = """\
def one():
    return 1
def wide():
    return 2
def nested():
    return 3
def early():
    return 4
EARLY = early()
"""
TESTS = """\
import os, runpy, subprocess, sys, pytest, lib
from base import Base
@pytest.fixture(scope="session")
def inner(): return lib.nested()
@pytest.fixture(scope="module")
def outer(inner): return lib.wide()
def test_first(outer):
    assert lib.one() == 1
def test_second(request):
    request.getfixturevalue("outer")
def test_nothing():
    import late
def test_early(): assert lib.EARLY == 4
def test_red(): assert lib.one() == 0
def test_exits(): os._exit(1)
def test_data(): open("data.txt").close()
def test_source(): open("lib.py").close()
def test_script(): runpy.run_path("late.py")
def test_child(): subprocess.run([sys.executable, "-c", "import lib; lib.one()"], check=True)
def test_only_imports(): subprocess.run([sys.executable, "-c", "import late"], check=True)
def test_hidden_child(): subprocess.run(["env", sys.executable, "-Ec", "pass"], check=True)
@pytest.fixture
def server():
    return subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
SERVERS = []
def test_starts_a_server(server): SERVERS.append(server)
def test_served(): [server.communicate(b"\\n") for server in SERVERS]
@pytest.mark.parametrize("n", [1, 2])
def test_rows(n): pass
class TestHeir(Base): pass
"""
FILES = {
    "lib.py": LIB,
    "late.py": "X = [n for n in (1, 2)]\n",
    "plugin.py": "def size():\n    return 2\n",
    "base.py": "class Base:\n    def test_inherited(self): pass\n",
    "data.txt": "",
    "pytest.ini": "[pytest]\naddopts = -p plugin -k 'not off'\n",
    "conftest.py": "collect_ignore = ['test_ignored.py']\n",
    "test_a.py": TESTS,
    "test_b.py": "import plugin\nSIZE = plugin.size()\ndef test_size(): assert SIZE == 2\ndef test_off(): pass\n",
    "test_ignored.py": "def test_it(): pass\n",
}


@pytest.fixture(scope="module")
def driver(shared_project):
    driver = shared_project({**FILES, "test_a.py": TESTS.replace("os._exit(1)", "None")}, changed=())
    driver.start()
    return driver


def replaced(driver, path, text):
    file = driver.copies[0].root / path
    return (Edit(path, 0, file.stat().st_size if file.exists() else 0, text.encode()),)


def trace(driver, tests, edits=()):
    found = driver.session.trace(edits, tests, driver.copies[0])
    return {test.partition("::")[2]: own for test, own in found.items()}


@pytest.fixture(scope="module")
def traces(driver):
    return trace(driver, ["test_a.py"])


def test_a_trace_has_the_lines_of_the_test_and_of_fixtures_that_an_earlier_one_set_up(traces):
    assert traces["test_first"].lines == {"lib.py": {2, 4, 6}, "test_a.py": {4, 6, 8}}
    assert traces["test_second"].lines == {"lib.py": {4, 6}, "test_a.py": {4, 6, 10}}


def test_an_import_adds_no_lines_but_a_script_does(traces):
    assert traces["test_nothing"].lines == {"test_a.py": {12}}
    assert traces["test_script"].lines["late.py"] == {1}


def test_a_child_is_followed_or_else_the_trace_is_incomplete(traces):
    assert traces["test_child"].lines["lib.py"] == {2, 8}
    incomplete = {test for test, own in traces.items() if not own.complete}
    assert incomplete == {"test_only_imports", "test_hidden_child", "test_served"}


def test_a_trace_says_whether_the_test_passed_and_read_data(traces):
    assert {test for test, own in traces.items() if not own.passed} == {"test_red"}
    assert {test for test, own in traces.items() if own.reads_data} == {"test_data"}


def test_tracing_goes_on_after_a_test_ends_the_process(driver):
    traces = trace(driver, ["test_a.py::test_exits", "test_a.py::test_first"], replaced(driver, "test_a.py", TESTS))
    assert [(own.passed, own.complete) for own in traces.values()] == [(False, False), (True, True)]


def test_lines_are_those_of_the_edited_file(driver):
    edits = driver.edit("lib.py", "    return 1\n", "    int()\n    return 1\n")
    assert trace(driver, ["test_a.py::test_first"], edits)["test_first"].lines["lib.py"] == {2, 3, 5, 7}


def test_a_definition_stands_for_its_rows_and_its_heirs(driver):
    names = ["test_a.py::test_rows", "base.py::Base::test_inherited"]
    assert list(trace(driver, names)) == ["test_rows[1]", "test_rows[2]", "TestHeir::test_inherited"]


def test_replaced_and_created_tests_keep_their_own_ids(driver):
    edits = replaced(driver, "test_a.py", TESTS.replace("[1, 2]", "[1, 3]"))
    edits += replaced(driver, "old/test_c.py", "class Old:\n    def test_c(self): assert 0\nclass TestC(Old): pass\n")
    names = ("test_a.py::test_rows", "old/test_c.py::Old::test_c")
    result = driver.run(PlainTests(edits, names, keep_going=True))
    assert result.passed == {"test_a.py::test_rows[1]", "test_a.py::test_rows[3]"}
    assert red_tests(result) == ["old/test_c.py::TestC::test_c"]
    assert list(trace(driver, names, edits)) == ["test_rows[1]", "test_rows[3]", "TestC::test_c"]


@pytest.mark.parametrize(
    ("path", "text", "test"),
    [("pytest.ini", "[pytest]\n", "test_b.py::test_off"), ("conftest.py", "", "test_ignored.py::test_it")],
)
def test_other_settings_or_another_conftest_bring_other_tests(driver, path, text, test):
    edits = replaced(driver, path, text)
    at_head = {case.id: case.defined_as for case in driver.session.survey.tests}
    assert driver.session.collect(edits, driver.copies[0]) == {**at_head, test: test}
    assert driver.session.trace(edits, [test], driver.copies[0])[test].passed


@pytest.mark.parametrize(
    ("path", "old", "test", "engine"),
    [
        ("lib.py", "return 1", "test_a.py::test_first", "collected"),
        ("lib.py", "return 4", "test_a.py::test_early", "before-import"),
        ("plugin.py", "return 2", "test_b.py::test_size", "fresh"),
    ],
)
def test_an_edit_of_an_unchanged_file_takes_the_quickest_engine_that_sees_it(driver, path, old, test, engine):
    result = driver.run(SomeTests(driver.edit(path, old, f"return\n    {old}"), (test,)))
    assert (result.engine, red_tests(result)) == (engine, [test])

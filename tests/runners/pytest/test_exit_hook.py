"""A hook of the project's that fails the run through pytest's exit status counts as one more test."""

import pytest

from reviewbot.runners.scenario import PlainTests, WholeSuite
from tests.runners.support import colours, red_tests

FILES = {
    "pool.py": "OPEN = []\ndef ping():\n    OPEN.append(1)\n    OPEN.pop()\n",
    "test_pool.py": "import pool\ndef test_ping(): pool.ping()\ndef test_red(): assert False\n",
}
RED = frozenset(["test_pool.py::test_red"])
SETS_THE_STATUS = "def pytest_sessionfinish(session):\n    if pool.OPEN: session.exitstatus = 1"
HOOKS = [
    (SETS_THE_STATUS, "the run ends with exit status 1"),
    ("def pytest_sessionfinish():\n    if pool.OPEN: pytest.exit('leak', 4)", "Exit: leak"),
    ("def pytest_unconfigure():\n    if pool.OPEN: raise OSError('leak')", "OSError: leak"),
    ("def pytest_unconfigure():\n    os._exit(len(pool.OPEN))", "the run ends with exit status 1"),
    (
        "@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtestloop(session):\n"
        "    yield\n    session.testsfailed += len(pool.OPEN)",
        "the run ends with exit status 1",
    ),
]


def with_hook(hook):
    return {**FILES, "conftest.py": f"import os, pool, pytest\n{hook}\n"}


@pytest.mark.parametrize(("hook", "message"), HOOKS, ids=["status", "exit", "error", "os._exit", "loop"])
def test_a_hook_kills_even_beside_a_test_that_is_red_at_head(python_project, hook, message):
    driver = python_project(with_hook(hook))

    survey = driver.start()
    result = driver.run(WholeSuite(driver.edit("pool.py", "OPEN.pop()", "pass"), set_aside=RED))

    case = survey.tests[-1]
    assert (survey.has_exit_hook, case.id.partition("::")[0]) == (True, "conftest.py")
    assert (case.colour, case.order_dependent) == ("green", True)
    assert [(failure.test, failure.message) for failure in result.failures] == [(case.id, message)]


def test_a_hook_that_is_named_judges_the_whole_suite_also_without_a_session(python_project):
    driver, hook = python_project(with_hook(SETS_THE_STATUS)), "conftest.py::pytest_sessionfinish"

    unedited = driver.run(PlainTests((), (hook,)))
    edited = driver.run(PlainTests(driver.edit("pool.py", "OPEN.pop()", "pass"), (hook,)))

    assert (unedited.green, unedited.passed, red_tests(edited)) == (True, {hook}, [hook])


def test_a_hook_that_is_red_at_head_is_set_aside(python_project):
    driver = python_project(with_hook("def pytest_sessionfinish(session): session.exitstatus = 1"))

    case = driver.start().tests[-1]

    assert (case.colour, case.stop) == ("red", "check")
    assert driver.run(WholeSuite((), set_aside=RED | {case.id})).green


def test_a_summary_that_only_prints_is_no_such_hook(python_project):
    survey = python_project(with_hook("def pytest_terminal_summary(terminalreporter, exitstatus): print(1)")).start()

    assert (survey.has_exit_hook, len(colours(survey))) == (False, 2)

"""A test has one id in every process and copy, whatever its parameters are."""

import pytest

from reviewbot.runners.scenario import AllTests, PlainTests, SomeTests, WholeSuite
from tests.runners.support import colours, red_tests

TESTS = """
    import os, uuid, pytest, lib
    @pytest.mark.parametrize("token", ["fixed", uuid.uuid4().hex, pytest.param(__file__, id=__file__)])
    def test_kept(token): assert lib.name(token) == token
    """
FILES = {"lib.py": "def name(token):\n    return token\n", "test_a.py": TESTS}
FIXED, DRAWN, PATH = (f"test_a.py::test_kept[{name}]" for name in ("fixed", "<parameters 2>", "test_a.py"))


def test_a_drawn_id_is_selected_and_set_aside_on_every_engine(python_project):
    driver = python_project(FILES, copies=2)
    span, edits = driver.line("lib.py", "return"), driver.edit("lib.py", "return token", "return token[:5]")

    assert driver.start([span]).reached[span] == {FIXED, DRAWN, PATH}
    assert red_tests(driver.run(SomeTests(edits, (DRAWN,)), worker=1)) == [DRAWN]
    assert red_tests(driver.run(AllTests(edits, set_aside=frozenset([DRAWN])))) == [PATH]
    assert red_tests(driver.run(WholeSuite(edits, keep_going=True))) == [DRAWN, PATH]


def test_one_worker_keeps_the_id_that_it_first_saw(python_project):
    driver = python_project(FILES)

    tests = set(colours(driver.start()))

    assert driver.run(WholeSuite(())).passed == tests


@pytest.mark.parametrize("scenario", [PlainTests((), (FIXED, DRAWN, PATH)), WholeSuite((), keep_going=True)])
def test_a_runner_with_no_session_gives_the_same_ids(python_project, scenario):
    assert python_project(FILES).run(scenario).passed == {FIXED, DRAWN, PATH}


def test_a_drawn_test_that_ends_the_process_is_left_out_of_the_next_try(python_project):
    code = "import os\ndef name(token):\n    return os._exit(1) if len(token) == 32 else token\n"

    assert colours(python_project({**FILES, "lib.py": code}).start()) == {FIXED: "green", DRAWN: "red", PATH: "green"}

"""What the first run of a pytest suite finds out."""

import pytest

from reviewbot.errors import NoVerdictError
from reviewbot.runners.pytest import survey as first_run
from reviewbot.runners.scenario import AllTests
from tests.runners.support import colours


def test_every_test_gets_its_colour_even_after_one_ends_the_process(python_project):
    tests = """
        import os, pytest
        def test_exits(): os._exit(1)
        def test_red(): assert False
        def test_skipped(): pytest.skip()
        def test_green(): pass
        """
    driver = python_project({"test_a.py": tests, "test_broken.py": "import gone"})

    assert colours(driver.start()) == {
        "test_broken.py": "red",
        "test_a.py::test_exits": "red",
        "test_a.py::test_red": "red",
        "test_a.py::test_skipped": "skipped",
        "test_a.py::test_green": "green",
    }
    assert driver.run(AllTests((), set_aside=frozenset(["test_a.py::test_red"]))).green


def test_a_fixture_of_the_session_serves_every_share(python_project, tmp_path):
    conftest = f"""
        import pytest
        @pytest.fixture(scope="session", autouse=True)
        def once():
            yield
            print(file=open({str(tmp_path / "ends")!r}, "a"))
        """
    files = {f"test_{name}.py": "def test_it(): pass" for name in "abcde"}

    assert set(colours(python_project({**files, "conftest.py": conftest}).start()).values()) == {"green"}
    assert (tmp_path / "ends").read_text() == "\n"


def test_a_test_that_is_red_only_when_the_suite_is_shared_out_is_order_dependent(python_project, tmp_path, monkeypatch):
    monkeypatch.setattr(first_run, "ALONE_SECONDS", 0)
    files = {
        "lib.py": f"import pathlib\nseen = []\nsecond_began = pathlib.Path({str(tmp_path / 'began')!r})\n",
        "test_a.py": """
            import lib, time
            def test_first():
                while not lib.second_began.exists():
                    time.sleep(0.01)
                lib.seen.append(1)
            """,
        "test_b.py": "import lib\ndef test_second():\n    lib.second_began.write_text('')\n    assert lib.seen\n",
    }

    survey = python_project(files, copies=2).start()

    assert [(test.colour, test.order_dependent) for test in survey.tests] == [("green", False), ("green", True)]
    assert not survey.parallel
    assert "write to" in survey.caveats[0]


def test_a_test_that_is_red_only_in_a_fork_makes_every_fork_import_anew(python_project):
    test = "import os\nPID = os.getpid()\ndef test_pid():\n    assert os.getpid() == PID\n"
    driver = python_project({"test_a.py": test})

    (case,) = driver.start().tests
    result = driver.run(AllTests(()))

    assert (case.colour, case.order_dependent) == ("green", False)
    assert (result.engine, result.green) == ("before-import", True)


@pytest.mark.parametrize(
    ("conftest", "problem"),
    [
        ("import sys\nsys.path.insert(0, {checkout!r})\nimport lib\n", "copy-not-imported"),
        ("import not_installed", "suite-does-not-start"),
    ],
)
def test_a_suite_that_cannot_test_the_copy_gives_no_verdict(python_project, repo, conftest, problem):
    files = {"lib.py": "", "conftest.py": conftest.format(checkout=str(repo.root)), "test_a.py": "def test_a(): pass"}

    with pytest.raises(NoVerdictError) as caught:
        python_project(files).start()

    assert caught.value.name == problem


def test_the_rest_of_a_suite_is_surveyed_on_demand(python_project):
    tests = """
        import os, time, lib
        seen = []
        def test_first(): seen.append(1)
        def test_needs_the_first(): assert seen and lib.size()
        def test_exits(): os._exit(1)
        def test_endless(): time.sleep(600)
        """
    driver = python_project({"lib.py": "def size():\n    return 1\n", "test_a.py": tests})
    span = driver.line("lib.py", "return 1")
    session, copies = driver.runner.start([span], seconds=0), driver.copies
    first, needy, exits, endless = (test.id for test in session.survey.rest)

    session.extend_survey([needy, exits], float("inf"), copies)
    session.extend_survey([endless], 0.1, copies)
    survey = session.survey

    assert list(colours(survey).items()) == [(first, "green"), (needy, "green"), (exits, "red")]
    assert (survey.tests[1].order_dependent, survey.reached[span]) == (True, {needy})
    assert [(test.id, test.cut_off_after > 0) for test in survey.rest] == [(endless, True)]


def test_a_review_with_no_tests_is_no_pass(repo):
    review = repo.change({"lib.py": "def size():\n    return 1\n"}, {"lib.py": "def size():\n    return 2\n"}).review()

    assert (review.status, review.report["verdict"]) == (3, "inconclusive")
    assert review.report["problems"][0]["name"] == "no-green-tests"

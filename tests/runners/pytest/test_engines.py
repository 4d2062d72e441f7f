"""Each edit must run on the quickest engine that gives the answer which a plain run gives."""

from typing import NamedTuple

import pytest

from mutators.model import Edit
from reviewbot.runners.scenario import AllTests, Build, Control, PlainTests, SomeTests, WholeSuite
from tests.python_support import python_with_pytest, start_afresh
from tests.runners.support import colours, drive_pytest, red_tests
from tests.support import Repo, unlawful


class Sample(NamedTuple):
    code: str  # holds one "2", which the edit turns into "1"
    test: str  # of the module `lib`; `test_size` fails under the edit
    engine: str
    shared: bool = False  # the line also runs outside any one test


SIZE = "def size():\n    return 2\n"
TEST = "def test_size():\n    assert lib.size() == 2\n"
IN_CHILD = """import subprocess, sys
def test_size():
    program = f"import {lib.__name__} as lib; print(lib.size())"
    assert subprocess.check_output([sys.executable, "-c", program], env=%s) == b"2\\n"
"""
UNTRACED_CHILD = IN_CHILD.replace('sys.executable, "-c"', '"env", sys.executable, "-Ec"') % None
SAMPLES = {
    "plain_function": Sample(SIZE, TEST, "collected"),
    "value_computed_at_import": Sample(
        SIZE + "SIZE = size()\n", "def test_size():\n    assert lib.SIZE == 2\n", "before-import", shared=True
    ),
    "default_argument": Sample("def size(value=2):\n    return value\n", TEST, "before-import", shared=True),
    "closure_made_at_import": Sample(
        "def make():\n    return lambda: 2\nsize = make()\n", TEST, "before-import", shared=True
    ),
    "generator_made_at_import": Sample(
        "def sizes():\n    yield 2\nSIZES = sizes()\n",
        "def test_size():\n    assert next(lib.SIZES) == 2\n",
        "before-import",
    ),
    "private_name_in_a_method": Sample(
        "class Box(dict):\n    __extra = 0\n    def size(self):\n        return super().__len__() + self.__extra + 2\n",
        "def test_size():\n    assert lib.Box().size() == 2\n",
        "collected",
    ),
    "session_fixture": Sample(
        SIZE,
        "import pytest\n@pytest.fixture(scope='session')\ndef size():\n    return lib.size()\n"
        "def test_size(size):\n    assert size == 2\n",
        "collected",
        shared=True,
    ),
    "child_process": Sample(SIZE, IN_CHILD % None, "collected", shared=True),
    "file_left_in_the_tree": Sample(
        SIZE,
        "from pathlib import Path\ndef test_size():\n    if not Path('built').exists():\n"
        "        Path('built').write_text(str(lib.size()))\n    assert Path('built').read_text() == '2'\n",
        "collected",
    ),
}
PLAIN_TEST = "test_plain_function.py::test_size"


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    """One session serves all samples, each of which has a module and a test file of its own."""
    files = {"test_no_environment.py": "import plain_function as lib\n" + UNTRACED_CHILD}
    for name, sample in SAMPLES.items():
        files |= {f"{name}.py": sample.code, f"test_{name}.py": f"import {name} as lib\n{sample.test}"}
    with pytest.MonkeyPatch.context() as monkeypatch:
        start_afresh(monkeypatch)
        with drive_pytest(Repo(tmp_path_factory.mktemp("engines") / "repo"), files) as driver:
            driver.start([driver.line(f"{name}.py", "2") for name in SAMPLES])
            yield driver


@pytest.mark.parametrize("name", SAMPLES)
def test_an_edit_is_seen_by_the_quickest_engine_that_can(driver, name):
    sample, test = SAMPLES[name], f"test_{name}.py::test_size"
    harmful, harmless = driver.edit(f"{name}.py", "2", "1"), driver.edit(f"{name}.py", "2", "1 + 1")

    killed = driver.run(SomeTests(harmful, (test,)))
    control = driver.run(Control(harmful, (test,), killed.engine))

    assert (killed.engine, red_tests(killed), killed.failures[0].by_check) == (sample.engine, [test], True)
    assert (control.engine, control.passed) == (sample.engine, {test})
    assert driver.run(SomeTests(harmless, (test,))).passed == {test}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_line_is_credited_to_its_test_or_known_to_be_shared(driver, name):
    survey, span = driver.session.survey, driver.line(f"{name}.py", "2")

    assert (span in survey.shared) is SAMPLES[name].shared
    assert SAMPLES[name].shared or survey.reached[span] == {f"test_{name}.py::test_size"}


def test_each_kind_of_scenario_runs_its_own_tests_on_its_own_engine(driver):
    edits = driver.edit("plain_function.py", "2", "1")
    first, last = "test_no_environment.py::test_size", "test_value_computed_at_import.py::test_size"

    stopped = driver.run(AllTests(edits))
    set_aside = driver.run(AllTests(edits, set_aside=frozenset([first])))
    plain = driver.run(PlainTests(edits, (PLAIN_TEST, last)))
    whole = driver.run(WholeSuite(edits, keep_going=True))

    assert (stopped.engine, red_tests(stopped), last in stopped.passed) == ("collected", [first], False)
    assert red_tests(set_aside) == [PLAIN_TEST]
    assert (plain.engine, red_tests(plain), plain.passed) == ("fresh", [PLAIN_TEST], set())
    assert (whole.engine, red_tests(whole), last in whole.passed) == ("fresh", [first, PLAIN_TEST], True)
    assert driver.run(Build(edits)).green


def test_an_edit_that_does_not_compile_is_no_kill(driver):
    assert driver.run(SomeTests(driver.edit("plain_function.py", "2", "= 2"), (PLAIN_TEST,))).status == "unbuilt"


@pytest.mark.parametrize(
    ("imported", "expression", "engine"),
    [
        ("import math", "math.floor(1.6)", "collected"),
        ("from math import floor", "floor(1.6)", "collected"),
        ("import colorsys", "colorsys.ONE_THIRD", "before-import"),
    ],
)
def test_a_restored_import_needs_no_new_collection_if_its_module_is_loaded(driver, imported, expression, engine):
    restored = Edit("plain_function.py", 0, 0, f"{imported}\n".encode())

    result = driver.run(SomeTests((restored, *driver.edit("plain_function.py", "2", expression)), (PLAIN_TEST,)))

    assert (result.engine, result.failures[0].by_check) == (engine, True)


def test_a_thread_that_starts_at_import_is_never_forked(python_project):
    pool = "from concurrent.futures import ThreadPoolExecutor\nPOOL = ThreadPoolExecutor(1)\nPOOL.submit(int)\n"
    test = "import lib\ndef test_size():\n    assert lib.POOL.submit(lib.size).result(5) == 2\n"
    driver = python_project({"lib.py": pool + SIZE, "test_lib.py": test})

    survey = driver.start()
    result = driver.run(AllTests(driver.edit("lib.py", "2", "1")))

    assert survey.engine.endswith("forking before the import")
    assert (result.engine, result.failures[0].by_check) == ("before-import", True)


def test_the_projects_own_options_kill_nothing(python_project, monkeypatch):
    monkeypatch.setenv("PYTEST_PLUGINS", "xdist.plugin,pytest_cov.plugin")
    options = "[pytest]\naddopts = -n 2 --cov=lib --cov-fail-under=100 --doctest-modules\nfilterwarnings = error\n"
    code = SIZE + "def half(number):\n    '''\n    >>> half(4)\n    1.0\n    '''\n    return number / 4\n"
    driver = python_project({"pytest.ini": options, "lib.py": code, "test_lib.py": f"import lib\n{TEST}"})
    uncovered_line = driver.edit("lib.py", "return 2", "if True:\n        return 2\n    return 3")

    assert colours(driver.start()) == {"lib.py::lib.half": "green", "test_lib.py::test_size": "green"}
    assert red_tests(driver.run(AllTests(driver.edit("lib.py", "/ 4", "/ 2")))) == ["lib.py::lib.half"]
    assert driver.run(WholeSuite(uncovered_line)).green


def test_a_verbose_run_prints_pytests_own_report(python_project):
    driver = python_project({"lib.py": SIZE, "test_lib.py": f"import lib\n{TEST}"}, verbose=True)

    assert ">       assert lib.size() == 2" in driver.run(WholeSuite(driver.edit("lib.py", "2", "1"))).output


def test_the_guest_runs_on_the_oldest_python_and_pytest(python_project, tmp_path):
    python = python_with_pytest("3.9", tmp_path / "env", "pytest==7.0.1")
    raising = "def test_raises():\n    with pytest.raises(KeyError):\n        {}[0]\n        assert NEVER\n"
    driver = python_project({"lib.py": SIZE, "test_lib.py": f"import lib, pytest\n{TEST}\n{raising}"}, python=python)
    span, never, test = driver.line("lib.py", "2"), driver.line("test_lib.py", "NEVER"), "test_lib.py::test_size"

    assert driver.start([span, never]).reached == {span: {test}, never: set()}
    observer = driver.session.observer(["test_lib.py"], [("lib.py", "size")], [])
    (call,) = observer.observe([test], driver.edit("lib.py", "2", "1"), driver.copies[0])[test].calls
    assert call.seen["result"].text == "1"


def test_a_review_finds_the_killers_that_coverage_misses(repo):
    code = "import functools\n\n\n@functools.cache\ndef cached():\n    return {0}\n\n\ndef size():\n    return {0}\n"
    tests = "import lib\ndef test_fill():\n    assert lib.cached()\ndef test_cached():\n    assert lib.cached() == 2\n"
    head = {"lib.py": code.format(2), "test_lib.py": tests + IN_CHILD % {}}

    review = repo.change({"lib.py": code.format(1)}, head).review()

    assert list(review.outcomes().values()) == ["killed", "killed"]
    assert unlawful(repo, review, ("revert", "operator")) == []

"""In each project one site is held in a way that a swap of code, or coverage, would miss."""

import pytest

from tests.support import unlawful

PROJECTS = {
    "a value computed at import": (
        "def size():\n    return OLD\n\n\nSIZE = size()\n",
        "def test_size():\n    assert lib.SIZE == 2\n",
    ),
    "a default argument": (
        "def size(value=OLD):\n    return value\n",
        "def test_size():\n    assert lib.size() == 2\n",
    ),
    "a closure made at import": (
        "def make():\n    return lambda: OLD\n\n\nsize = make()\n",
        "def test_size():\n    assert lib.size() == 2\n",
    ),
    "a generator made at import": (
        "def sizes():\n    yield OLD\n\n\nSIZES = sizes()\n",
        "def test_size():\n    assert next(lib.SIZES) == 2\n",
    ),
    "a private name in a method": (
        "class Box(dict):\n    __extra = 0\n\n    def size(self):\n"
        "        return super().__len__() + self.__extra + OLD\n",
        "def test_size():\n    assert lib.Box().size() == 2\n",
    ),
    "a cache that an earlier test fills": (
        "import functools\n\n\n@functools.cache\ndef size():\n    return OLD\n",
        "def test_fill():\n    assert lib.size()\n\n\ndef test_size():\n    assert lib.size() == 2\n",
    ),
    "a session fixture": (
        "def size():\n    return OLD\n",
        "import pytest\n\n\n@pytest.fixture(scope='session')\ndef size():\n    return lib.size()\n\n\n"
        "def test_first(size):\n    assert size\n\n\ndef test_size(size):\n    assert size == 2\n",
    ),
    "a child process": (
        "def size():\n    return OLD\n",
        "import subprocess, sys\n\n\ndef test_size():\n"
        "    assert subprocess.check_output([sys.executable, '-c', 'import lib; print(lib.size())']) == b'2\\n'\n",
    ),
    "a child process with no environment": (
        "def size():\n    return OLD\n",
        "import subprocess, sys\n\n\ndef test_size():\n"
        "    assert subprocess.check_output([sys.executable, '-c', 'import lib; print(lib.size())'],"
        " env={}) == b'2\\n'\n",
    ),
    "a thread started at import": (
        "from concurrent.futures import ThreadPoolExecutor\n\nPOOL = ThreadPoolExecutor(1)\n"
        "POOL.submit(int).result()\n\n\n"
        "def size():\n    return OLD\n",
        "def test_size():\n    assert lib.POOL.submit(lib.size).result(5) == 2\n",
    ),
    "a file that the tests leave in the tree": (
        "def size():\n    return OLD\n",
        "from pathlib import Path\n\n\ndef test_size():\n    if not Path('built').exists():\n"
        "        Path('built').write_text(str(lib.size()))\n    assert Path('built').read_text() == '2'\n",
    ),
}
LOOSE = "\n\ndef half(number):\n    return {}\n"


@pytest.mark.parametrize("name", PROJECTS)
def test_outcomes_equal_a_plain_run(repo, name):
    code, test = PROJECTS[name]
    tests = f"import lib\n{test}\n\ndef test_half():\n    assert lib.half(4) == 2\n"
    base = {"lib.py": code.replace("OLD", "1") + LOOSE.format("number // 2")}
    head = {"lib.py": code.replace("OLD", "2") + LOOSE.format("abs(number) // 2"), "test_lib.py": tests}
    review = repo.change(base, head).review()

    assert list(review.outcomes().values()) == ["killed", "survived"]
    assert unlawful(repo, review, ("revert", "operator")) == []


@pytest.mark.parametrize(
    "options",
    [
        "addopts = -n 2",
        "addopts = --cov=lib --cov-fail-under=100",
        "filterwarnings = error",
        "addopts = --doctest-modules",
    ],
)
def test_the_projects_own_options_kill_nothing(repo, options):
    base = {
        "pytest.ini": f"[pytest]\nasyncio_default_fixture_loop_scope = function\n{options}\n",
        "lib.py": "def size():\n    return 1\n" + LOOSE.format("number // 2"),
    }
    tests = "import lib\n\n\ndef test_size():\n    assert lib.size() == 2\n"
    tests += "\n\ndef test_half():\n    assert lib.half(4) == 2\n"
    head = {"lib.py": "def size():\n    return 2\n" + LOOSE.format("abs(number) // 2"), "test_lib.py": tests}

    assert repo.change(base, head).review().outcomes() == {"lib.py:2": "killed", "lib.py:6": "survived"}


@pytest.mark.parametrize(
    ("imported", "call", "engine"),
    [
        ("import math", "math.floor", "collected"),
        ("from math import floor", "floor", "collected"),
        ("import colorsys", "colorsys.ONE_THIRD.__class__", "before-import"),
    ],
)
def test_a_restored_import_needs_no_new_collection_if_its_module_is_loaded(repo, tmp_path, imported, call, engine):
    base = f"{imported}\n\n\ndef size(n):\n    return {call}(n)\n"
    test = "import lib\n\n\ndef test_size():\n    assert lib.size(1.6) == 2\n"
    head = {"lib.py": "def size(n):\n    return round(n)\n", "test_lib.py": test}
    review = repo.change({"lib.py": base}, head).review("--logs", tmp_path / "logs")

    (revert,) = (each for each in review.report["experiments"] if each["kind"] == "revert")
    assert (revert["outcome"], revert["killed_how"]) == ("killed", "check")
    assert f"engine {engine}" in (tmp_path / f"logs/{revert['id']}.log").read_text()


def test_tests_that_import_another_copy_give_no_verdict(repo):
    conftest = f"import sys\n\nsys.path.insert(0, {str(repo.root)!r})\nimport lib\n"
    base = {"lib.py": "def size():\n    return 1\n", "conftest.py": conftest}
    test = "import lib\n\n\ndef test_size():\n    assert lib.size() == 2\n"
    review = repo.change(base, {"lib.py": "def size():\n    return 2\n", "test_lib.py": test}).review()

    assert (review.status, review.findings()) == (3, [])
    assert review.report["problems"][0]["name"] == "copy-not-imported"


@pytest.mark.parametrize(
    ("tests", "problem"),
    [({}, "no-green-tests"), ({"conftest.py": "import not_installed"}, "suite-does-not-start")],
)
def test_nothing_tested_is_no_pass(repo, tests, problem):
    base = {"lib.py": "def size():\n    return 1\n", **tests}
    review = repo.change(base, {"lib.py": "def size():\n    return 2\n"}).review()

    assert (review.status, review.report["verdict"]) == (3, "inconclusive")
    assert review.report["problems"][0]["name"] == problem

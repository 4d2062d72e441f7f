"""The first run says what keeps each test from passing, which tests it left out, and what else it read."""

import pytest

TESTS = """
    import contextlib, json, unittest, pytest, lib, ab_test
    from tests import helper
    @pytest.fixture
    def database(): raise KeyError("URL")
    @pytest.fixture
    def leaky():
        yield
        lib.parse("x")
    def test_green(): pass
    def test_check(): assert 1 == 2
    def test_not_raised():
        with pytest.raises(KeyError): pass
    def test_other_error():
        with pytest.raises(KeyError): lib.parse("x")
    @contextlib.contextmanager
    def refused():
        with pytest.raises(KeyError): yield
    def test_wrapped_block():
        with refused(): lib.parse("x")
    def test_after_the_block():
        with pytest.raises(ValueError), pytest.raises(KeyError): lib.parse("x")
        lib.parse("x")
    def test_error_for_a_warning():
        with pytest.warns(UserWarning): __import__("warnings").warn("w"), lib.parse("x")
    class Raising(unittest.TestCase):
        def test_call(self): self.assertRaises(KeyError, lib.parse, "x")
        def test_block(self):
            with self.assertRaises(KeyError): lib.parse("x")
    def test_library(): lib.parse("x")
    def test_named_like_a_test(): ab_test.split()
    def test_own_error(): json.loads("x")
    def test_helper(): helper.fail()
    def test_paths(tmp_path): raise OSError(f"{__file__} {tmp_path} {object()}")
    def test_set_up(database): pass
    def test_tear_down(leaky): pass
    class Old(unittest.TestCase):
        def setUp(self): raise KeyError("URL")
        def test_set_up(self): pass
    @pytest.mark.skipif(True, reason="needs Windows")
    def test_skipped(): pass
    @pytest.mark.xfail(reason="known")
    def test_xfail(): assert False
    def test_exits(): __import__("os")._exit(1)
    """
NO_JSON = "JSONDecodeError: Expecting value: line 1 column 1 (char 0)"
STOPS = {
    "test_a.py::test_green": (None, ""),
    "test_a.py::test_check": ("check", "AssertionError: assert 1 == 2"),
    "test_a.py::test_other_error": ("check", NO_JSON),
    "test_a.py::test_wrapped_block": ("check", NO_JSON),
    "test_a.py::test_after_the_block": ("production", NO_JSON),
    "test_a.py::test_error_for_a_warning": ("check", NO_JSON),
    "test_a.py::Raising::test_call": ("check", NO_JSON),
    "test_a.py::Raising::test_block": ("check", NO_JSON),
    "test_a.py::test_library": ("production", NO_JSON),
    "test_a.py::test_named_like_a_test": ("production", "AssertionError: odd"),
    "test_a.py::test_own_error": ("elsewhere", NO_JSON),
    "test_a.py::test_helper": ("elsewhere", "KeyError: 1"),
    "test_a.py::test_paths": ("elsewhere", "OSError: test_a.py $TMPDIR/pytest/test_paths0 <object object at 0x...>"),
    "test_a.py::test_set_up": ("set-up", "KeyError: 'URL'"),
    "test_a.py::test_tear_down": ("set-up", NO_JSON),
    "test_a.py::Old::test_set_up": ("set-up", "KeyError: 'URL'"),
    "test_a.py::test_skipped": ("skip", "needs Windows"),
    "test_a.py::test_xfail": ("expected failure", "known"),
    "test_a.py::test_exits": ("elsewhere", "the process ended"),
    "test_broken.py": ("collection", "ModuleNotFoundError: No module named 'gone'"),
    "test_optional.py": ("skip", "no driver"),
}


@pytest.fixture(scope="module")
def cases(shared_project):
    files = {
        "lib.py": "import json\ndef parse(text): return json.loads(text)\n",
        "ab_test.py": "def split(): raise AssertionError('odd')\n",
        "tests/__init__.py": "",
        "tests/helper.py": "def fail(): raise KeyError(1)\n",
        "test_a.py": TESTS,
        "test_broken.py": "import gone",
        "test_optional.py": "import pytest\npytest.importorskip('gone', reason='no driver')\ndef test_it(): pass",
    }
    return {case.id: case for case in shared_project(files, changed=()).start().tests}


@pytest.mark.parametrize("test", STOPS)
def test_a_test_comes_with_what_stopped_it(cases, test):
    assert (cases[test].stop, cases[test].error) == STOPS[test]


def test_a_raises_block_is_a_check_and_a_file_that_skips_itself_is_skipped(cases):
    assert (cases["test_a.py::test_not_raised"].stop, cases["test_optional.py"].colour) == ("check", "skipped")


@pytest.mark.parametrize(
    ("arguments", "narrowed_by"),
    [
        (("-k", "test_a"), "pytest-args"),
        (("--ignore", "tests/test_b.py"), "pytest-args"),
        (("tests/test_a.py",), "pytest-args"),
        (("--quick",), "pytest-args"),
        (("-W", "error", "-k", "test", "tests"), ""),
    ],
)
def test_only_arguments_that_leave_out_a_test_narrow_the_suite(python_project, arguments, narrowed_by):
    conftest = """
        def pytest_addoption(parser): parser.addoption("--quick", action="store_true")
        def pytest_collection_modifyitems(config, items):
            if config.option.quick:
                config.hook.pytest_deselected(items=[items.pop()])
        """
    files = {"conftest.py": conftest, "tests/test_a.py": "def test_a(): pass", "tests/test_b.py": "def test_b(): pass"}

    assert python_project(files, changed=(), pytest_args=arguments).start().narrowed_by == narrowed_by


def test_the_outside_files_are_those_that_the_suite_or_its_children_try_to_read(python_project, tmp_path):
    (tmp_path / "at-import").write_text("")
    test = f"""
        import pathlib, subprocess, sys, pytest, colorsys
        outside = pathlib.Path({str(tmp_path)!r})
        (outside / "at-import").read_text()
        def test_reads(tmp_path):
            with pytest.raises(OSError):
                (outside / "missing").read_text()
            for folder in (tmp_path, outside, pathlib.Path()):
                (folder / "own").write_text("")
                (folder / "own").read_text()
            subprocess.run([sys.executable, "-c", f"open('{{outside}}/by-a-child')"])
        """

    survey = python_project({"test_a.py": test}).start()

    assert survey.outside_files == {tmp_path / name for name in ("at-import", "missing", "by-a-child")}

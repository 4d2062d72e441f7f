import pytest

from mutators.model import Lines
from mutators.python import read_tests
from tests.mutators.python.tests.inline import PATH, new_tests, only_test
from tests.support import sources

OLD = "@pytest.mark.parametrize('x', [1])\ndef test_a(x):\n  assert run(x) == 'a'\n"


def test_functions_methods_and_coroutines_are_tests_and_fixtures_are_not():
    tests = new_tests("""
        @pytest.fixture
        def test_data(): ...
        @pytest.mark.usefixtures("data")
        async def test_a(): ...
        class TestOuter:
            class TestInner:
                def test_b(self): ...
    """)
    assert [(test.id, test.lines, test.edited) for test in tests] == [
        (f"{PATH}::test_a", Lines(PATH, 10, 10), False),
        (f"{PATH}::TestOuter::TestInner::test_b", Lines(PATH, 13, 13), False),
    ]


@pytest.mark.parametrize(
    "text",
    [
        '@pytest.mark.parametrize("x", [1,])\ndef test_a(x: int):\n    "Doc."\n    assert (run(x) == "a")  # why\n',
        OLD.replace("test_a", "test_renamed"),
        "\n\nOTHER = 1\n" + OLD,
    ],
)
def test_reformatting_renaming_and_moving_make_no_new_test(text):
    assert new_tests(text, base=OLD) == ()


def test_a_test_that_moves_to_another_file_is_not_new():
    assert read_tests(sources({"tests/test_a.py": OLD}, {"tests/test_a.py": None, "tests/test_b.py": OLD})) == ()


@pytest.mark.parametrize("text", [OLD.replace("[1]", "[1, 2]"), OLD.replace("'a'", "'b'"), "@pytest.mark.slow\n" + OLD])
def test_an_edit_to_the_body_or_the_decorators_counts(text):
    assert only_test(text, base=OLD).edited


def test_a_table_that_stands_outside_the_decorator_counts():
    text = "ROWS = [1]\n@pytest.mark.parametrize('x', ROWS)\ndef test_a(x):\n  assert run(x)\n"
    assert only_test(text.replace("[1]", "[1, 2]"), base=text).edited


def test_a_copy_of_a_test_is_new():
    test = only_test(OLD + OLD.replace("test_a", "test_b"), base=OLD)
    assert (test.id, test.edited) == (f"{PATH}::test_b", False)


def test_old_faults_are_told_from_new_ones():
    old = "def test_a():\n  want = {}\n  assert run(want) == want\n  run() == 1\n"
    test = only_test(old + "  run() == 2\n  other = []\n  assert run(other) == other\n", base=old)
    assert [check.at_base for check in test.checks] == [True, True, False, False]
    assert [repair.at_base for repair in test.repairs] == [True, False]


def test_an_old_fault_stays_old_when_its_check_is_edited_or_moves():
    old = "def test_a():\n  try:\n    assert run() == 1\n  except Exception:\n    pass\n"
    assert only_test("\n\n" + old.replace("== 1", "== 2"), base=old).checks[0].at_base


def test_a_check_that_the_change_disables_is_a_new_fault():
    old = "def test_a():\n  assert run() == 1\n"
    new = "def test_a():\n  try:\n    assert run() == 1\n  except Exception:\n    pass\n"
    assert not only_test(new, base=old).checks[0].at_base


def test_a_test_that_is_renamed_and_extended_keeps_its_past():
    old = "def test_a():\n  run(1)\n  run(2)\n  run() == 1\n"
    assert only_test(old.replace("test_a", "test_b") + "  run(3)\n", base=old).checks[0].at_base


@pytest.mark.parametrize(
    "settings",
    [
        {"pytest.ini": "[pytest]\npython_functions = should_*\npython_classes = *Spec\n"},
        {"setup.cfg": "[tool:pytest]\npython_functions = test should\npython_classes = *Spec\n"},
        {"pyproject.toml": "[tool.pytest.ini_options]\npython_functions = ['should']\npython_classes = '*Spec'\n"},
        {"pyproject.toml": "[tool.pytest]\npython_functions = ['should']\npython_classes = ['*Spec']\n"},
    ],
)
def test_the_project_says_how_its_tests_are_named(settings):
    assert only_test("class RunSpec:\n  def should_run(self):\n    assert run()\n", **settings).unrunnable is None


def test_files_and_settings_that_do_not_parse_are_passed_over():
    head = {"tests/test_bad.py": "def test_(:", PATH: "def test_a(): ...", "pyproject.toml": "[[", "tox.ini": b"\xff"}
    assert [test.id for test in read_tests(sources({}, head))] == [f"{PATH}::test_a"]


def test_a_test_that_is_too_deep_to_read_is_not_judged_and_costs_no_other():
    deep = "def test_a():\n  want = " + " + ".join(["a"] * 700) + "\n  assert run(want) == want\n"
    tests = new_tests(deep.replace("run(", "run(1, ") + "def test_b():\n  assert run()\n", base=deep)
    assert [(len(test.checks), test.hidden_checks) for test in tests] == [(0, True), (1, False)]

import pytest

from mutators.edits import apply
from mutators.model import Lines, OldTest
from mutators.python import old_tests
from tests.support import sources

PATH = "tests/test_it.py"
APP = "def rent(days): ...\ndef opens(who): ...\n"
WEEK = "def test_week():\n  assert rent(7) == 21\n"
DAYS = "def test_days():\n  assert rent(2) == 8\n"
METHOD = "class TestRent:\n  def test_week(self):\n    assert rent(7) == 21\n"
TABLE = (
    "@pytest.mark.parametrize('days, price', [(2, 8), (7, 21)])\n"
    "def test_prices(days, price):\n  assert rent(days) == price\n"
)
OUTSIDE = "ROWS = [(2, 8), (7, 21)]\n" + TABLE.replace("[(2, 8), (7, 21)]", "ROWS")
HELPER = "def costs(days, price):\n  assert rent(days) == price\n"
FIXTURE = "@pytest.fixture\ndef week():\n  return 7\n"


def touched(before, after):
    """Each side is the text of one test file, or a mapping of several."""
    base, head = (files if isinstance(files, dict) else {PATH: files} for files in (before, after))
    return old_tests(sources({"app.py": APP, **base}, head)).tests


def fates(before, after):
    return {test.id.removeprefix("tests/"): test.successor for test in touched(before, after)}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (WEEK, 'def test_week() -> None:\n    "Doc."\n    assert (rent(7) == 21)  # why\n'),
        (WEEK, WEEK.replace("test_week", "test_seven_days")),
        (WEEK, METHOD),
        (WEEK + DAYS, DAYS + HELPER + WEEK),
        (WEEK, {PATH: None, "tests/test_rent.py": WEEK}),
        (WEEK, WEEK.replace(":\n", ":\n  assert rent(0) == 0\n") + "  more = rent(8)\n  assert more == 24\n"),
        (TABLE, TABLE.replace("(2, 8)", "(1, 4), (2, 8)")),
        (OUTSIDE, OUTSIDE.replace("(2, 8)", "(1, 4), (2, 8)")),
        (HELPER + "def test_a():\n  costs(7, 21)\n", HELPER + "  assert price\ndef test_a():\n  costs(7, 21)\n"),
        (HELPER + WEEK, HELPER.replace("==", ">") + WEEK),
    ],
)
def test_a_test_that_still_asks_for_as_much_is_not_touched(before, after):
    assert touched(before, after) == ()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (WEEK, "@pytest.mark.xfail\n" + WEEK),
        (WEEK, WEEK.replace(":\n", ":\n  return\n")),
        (WEEK, "pytestmark = pytest.mark.slow\n" + WEEK),
        (WEEK, WEEK + "del test_week\n"),
        (WEEK, WEEK + "def test_week(): ...\n"),
        (WEEK, WEEK + "def rent(days):\n  return 21\n"),
        (WEEK, WEEK + "@pytest.fixture(autouse=True)\ndef fake(monkeypatch): ...\n"),
        (WEEK, "if False:\n  def test_week():\n    assert rent(7) == 21\n"),
        (METHOD, "@pytest.mark.skip\n" + METHOD),
        (METHOD, METHOD + "  __test__ = False\n"),
        (METHOD, METHOD + "  def setup_method(self):\n    pytest.skip()\n"),
        (METHOD + "class TestB(TestRent): ...\n", METHOD + "class TestB(TestRent):\n  test_week = None\n"),
        (METHOD + "  def setup_method(self): ...\n", METHOD + "  def setup_method(self):\n    patch_rent()\n"),
        (OUTSIDE, OUTSIDE + "ROWS.pop()\n"),
        (FIXTURE + "def test_a(week): ...\n", FIXTURE.replace("7", "6") + "def test_a(week): ...\n"),
    ],
)
def test_a_test_is_touched_through_all_that_it_relies_on(before, after):
    (test,) = touched(before, after)
    assert test.successor == test.id


def test_an_unchanged_file_is_touched_through_a_conftest_and_the_helpers_behind_it():
    files = {
        "tests/util.py": "def length():\n  return 7\n",
        "tests/conftest.py": "from util import length\n" + FIXTURE.replace("7", "length()"),
        PATH: "def test_a(week):\n  assert rent(week)\n" + DAYS,
    }
    (test,) = touched(files, {"tests/util.py": "def length():\n  return 6\n"})
    assert test == OldTest(f"{PATH}::test_a", Lines(PATH, 1, 2), f"{PATH}::test_a", ("return 7",), ("return 6",))


def test_a_test_that_a_new_conftest_names_is_touched():
    hook = "def pytest_runtest_setup(item):\n  if item.name == 'test_week':\n    pytest.skip()\n"
    assert list(fates(WEEK + DAYS, {"conftest.py": hook})) == ["test_it.py::test_week"]


@pytest.mark.parametrize(
    ("after", "successor"),
    [
        (DAYS, None),
        (DAYS + "def test_owner():\n  assert opens('a')\n", None),
        (DAYS.replace("8", "9"), None),
        (DAYS + WEEK.replace("test_", "_test_"), f"{PATH}::_test_week"),
        (DAYS + WEEK.replace("week", "discount").replace("21", "14"), f"{PATH}::test_discount"),
        (DAYS + METHOD.replace("== 21", "> 0"), f"{PATH}::TestRent::test_week"),
        (DAYS + METHOD.replace("TestRent", "Rent"), f"{PATH}::Rent::test_week"),
        (DAYS + "  assert rent(7) >= 21\n", f"{PATH}::test_days"),
        ({PATH: DAYS, "tests/test_b.py": WEEK.replace("21", "14")}, "tests/test_b.py::test_week"),
        ({PATH: DAYS, "tests/off.py": WEEK}, "tests/off.py::test_week"),
        (TABLE, f"{PATH}::test_prices"),
    ],
)
def test_the_successor_is_followed_wherever_it_went(after, successor):
    assert fates(DAYS + WEEK, after)["test_it.py::test_week"] == successor


LONG = "def test_a():\n  assert rent(7) == {'price': 21, 'currency': 'EUR', 'deposit': None, 'notes': []}\n"


@pytest.mark.parametrize(
    ("before", "after", "removed", "added"),
    [
        (WEEK, WEEK.replace("21", "14"), ("rent(7) == 21",), ("rent(7) == 14",)),
        (WEEK, "", ("rent(7) == 21",), ()),
        (WEEK, "@pytest.mark.skip\n" + WEEK, (), ()),
        (LONG, LONG.replace("21", "14"), ("'price': 21",), ("'price': 14",)),
        (TABLE, TABLE.replace(", (7, 21)", ""), ("(7, 21)",), ()),
        (OUTSIDE, OUTSIDE.replace("21", "14"), ("(7, 21)",), ("(7, 14)",)),
        (WEEK, TABLE, (), ()),
        (WEEK, TABLE.replace("21", "14"), ("rent(7) == 21",), ("(7, 14)",)),
    ],
)
def test_what_was_lost_is_told_beside_what_replaces_it(before, after, removed, added):
    (test,) = touched(before, after)
    assert (test.removed, test.added) == (removed, added)


def restored(base, head):
    change = sources({"app.py": APP, **base}, head)
    return {edit.path: apply(change.head.read(edit.path) or b"", [edit]).decode() for edit in old_tests(change).edits}


def test_the_edits_bring_back_old_files_and_empty_new_ones():
    head = {PATH: DAYS, "tests/test_gone.py": None, "tests/conftest.py": "collect_ignore = ['test_it.py']\n"}
    assert restored({PATH: WEEK, "tests/test_gone.py": DAYS}, head) == {
        PATH: WEEK,
        "tests/test_gone.py": DAYS,
        "tests/conftest.py": "",
    }


@pytest.mark.parametrize(
    ("imports_at_head", "mended"),
    [
        ("", "from app import opens as may"),
        ("from prices import rent\n", "from prices import rent; from app import opens as may"),
    ],
)
def test_a_name_that_the_head_has_lost_does_not_fail_the_whole_file(imports_at_head, mended):
    base = {PATH: "from app import (\n  rent,\n  opens as may,\n)\n" + WEEK}
    head = {"app.py": "def opens(who): ...\n", "prices.py": APP, PATH: imports_at_head + DAYS}
    assert restored(base, head) == {PATH: mended + "\n\n\n\n" + WEEK}

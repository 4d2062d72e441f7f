from dataclasses import replace

import pytest

from mutators.go import old_tests
from mutators.model import ChangedFile
from tests.go_support import needs_go
from tests.mutators.go.changes import change, edited, file, go

TESTS = """
import "testing"

var rows = []struct{ in, want int }{
	{1, 2},
	{2, 4},
}

func same(t *testing.T, got, want int) {
	if got != want {
		t.Fatal(got)
	}
}

func TestRows(t *testing.T) {
	for _, row := range rows {
		same(t, Double(row.in), row.want)
	}
}

func TestZero(t *testing.T) {
	want := []int{0}
	if got := Double(0); got != want[0] {
		t.Fatal("zero")
	}
}
"""
CODE = file("func Double(n int) int { return 2 * n }\n")


def after(old, new, **others):
    assert old in TESTS
    head = {"p_test.go": file(TESTS.replace(old, new))} | {f"{name}.go": text for name, text in others.items()}
    found = old_tests(change({"p.go": CODE, "p_test.go": file(TESTS)}, head))
    return {test.id.partition("::")[2]: test for test in found.tests}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("TestZero", "TestNothing"),
        ("same(", "equal("),
        ("{1, 2},", "{1,\n2}, // one"),
        ("{2, 4},", "{3, 6},\n{2, 4},"),
        ("want := []int{0}", "want := []int{0}\none := Double(1)\nif one != 2 { t.Fail() }"),
    ],
)
def test_a_test_that_asks_for_all_that_it_did_is_not_touched(old, new):
    assert after(old, new) == {}


@pytest.mark.parametrize(("row", "fate"), [("", "dropped"), ("{3, 6},", "dropped"), ("{2, 5},", "kept")])
def test_a_row_is_dropped_unless_a_new_one_shares_a_value_with_it(row, fate):
    assert after("{2, 4},", row)["TestRows"].rows == fate


@pytest.mark.parametrize(
    ("old", "new", "name", "removed", "added"),
    [
        ("{2, 4},", "{2, 5},", "TestRows", ("{2, 4}",), ("{2, 5}",)),
        ("{2, 4},", "", "TestRows", ("{2, 4}",), ()),
        ("got != want {", "got < want {", "TestRows", ("if got != want",), ("if got < want",)),
        ("[]int{0}", "[]int{0, 1}", "TestZero", ("want := []int{0}",), ("want := []int{0, 1}",)),
        ("want := []int{0}", "t.Skip()\nwant := []int{0}", "TestZero", (), ("t.Skip()",)),
        ("[]int{0}", "[]int{0}\nwant[0] = 1", "TestZero", (), ("want[0] = 1",)),
    ],
)
def test_an_edit_touches_the_tests_that_use_it(old, new, name, removed, added):
    [test] = after(old, new).values()
    assert (test.id, test.successor) == (f"p_test.go::{name}", f"p_test.go::{name}")
    assert (test.removed, test.added) == (removed, added)


def test_a_new_test_main_or_build_constraint_touches_every_test():
    assert set(after("", "", main_test=file("func TestMain(m *testing.M) {}"))) == {"TestRows", "TestZero"}
    assert set(after("", "", p_test="//go:build never\n\n" + file(TESTS))) == {"TestRows", "TestZero"}


ZERO = TESTS[TESTS.index("func TestZero") :]


@pytest.mark.parametrize(
    ("new", "successor"),
    [
        ("", None),
        (ZERO.replace("TestZero", "skipTestZero"), None),
        ("func TestOther(t *testing.T) { if Double(7) != 14 { t.Fatal() } }", None),
        (ZERO.replace("TestZero", "TestNone").replace("!=", "<"), "p_test.go::TestNone"),
        (ZERO.replace("TestZero", "zero") + 'func TestAll(t *testing.T) { t.Run("0", zero) }', "p_test.go::TestAll"),
    ],
)
def test_the_successor_of_a_test_that_is_gone(new, successor):
    assert after(ZERO, new)["TestZero"].successor == successor


def test_a_test_that_became_a_row_is_succeeded_by_the_table():
    head = file(TESTS.replace(ZERO, "").replace("{1, 2},", "{0, 0},\n{1, 2},"))
    assert after("", "", p_test=head)["TestZero"].successor == "p_test.go::TestRows"


def test_a_helper_in_another_package_touches_its_users():
    helper = "package testutil\nfunc Same(t T, a, b int) { if a != b { t.Fail() } }"
    user = file('import "example.com/p/tests/testutil"\nfunc TestA(t *testing.T) { testutil.Same(t, 1, F()) }')
    path = "tests/testutil/same.go"
    [test] = old_tests(change({path: helper, "p_test.go": user}, {path: helper.replace("!=", "<")})).tests
    assert test.id == "p_test.go::TestA"


@needs_go
def test_the_old_tests_run_at_head_without_those_that_no_longer_compile(tmp_path):
    gone = 'func TestHalf(t *testing.T) { if strconv.Itoa(Half(2)) != "1" { t.Fail() } }\n'
    old = file(TESTS.replace('import "testing"', 'import "testing"\nimport "strconv"') + gone)
    new = file(TESTS.replace("Double", "Twice").replace("{2, 4},", ""))
    sources = change(
        {"p.go": CODE + "func Half(n int) int { return n / 2 }\n", "old_test.go": old},
        {"p.go": CODE.replace("Double", "Twice"), "old_test.go": None, "new_test.go": new},
    )
    moved = ChangedFile("new_test.go", "old_test.go", old.encode(), new.encode())
    for tests in (sources.tests, (moved,)):
        found = old_tests(replace(sources, tests=tests))
        assert [(test.id, test.successor) for test in found.tests] == [
            ("old_test.go::TestRows", "new_test.go::TestRows")
        ]
    output = go(tmp_path, edited(sources.head, found.edits), "go", "test", "-vet=off", "-v").stdout
    assert output.count("--- PASS") == 2, output

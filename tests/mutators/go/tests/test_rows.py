import re

import pytest

from mutators.go import read_tests
from tests.go_support import needs_go
from tests.mutators.go.changes import change, file, go, new_tests

TABLE = '[]struct{ name string; in int; wantErr bool }{\n{"old", 1, false},\nROW}'
CHECK = "func(t *testing.T) { if _, err := F(1); (err != nil) != tc.wantErr { t.Fail() } }"
LOOP = f"for _, tc := range rows {{ t.Run(tc.name, {CHECK}) }}"
ROW = '{"a new one", 2, true},\n'


def function(body):
    return f"func TestF(t *testing.T) {{\n{body}\n}}\n"


def with_rows(text, rows=ROW, **others):
    unchanged = {f"{name}.go": file(other) for name, other in others.items()}
    base, head = ({"p_test.go": file(text.replace("ROW", new))} for new in ("", rows))
    return read_tests(change(base | unchanged, head))


@pytest.mark.parametrize(
    ("text", "others"),
    [
        (function(f"rows := {TABLE}\n{LOOP}"), {}),
        (function(LOOP.replace("rows", TABLE)), {}),
        (f"var rows = {TABLE}\n" + function(LOOP), {}),
        (f"var rows = {TABLE}\n", {"other_test": function(LOOP)}),
        (f"func all() []row {{ return {TABLE} }}\n" + function(LOOP.replace("rows", "all()")), {}),
        (f"func run(t *testing.T, rows []row) {{ {LOOP} }}\n" + function(f"run(t, {TABLE})"), {}),
        (function(f"rows := {TABLE}\nfor i := range rows {{ tc := rows[i]; t.Run(tc.name, {CHECK}) }}"), {}),
    ],
)
def test_a_new_row_is_a_test_of_its_own(text, others):
    [test] = with_rows(text, **others)
    owner = f"{'other' if others else 'p'}_test.go::TestF"
    assert (test.id, test.row_of, test.edited) == (f"{owner}/a_new_one", owner, False)
    assert test.lines.first == test.lines.last == file(text).partition("ROW")[0].count("\n") + 1
    assert [check.if_unreached for check in test.checks] == [None]
    assert test.expects_errors == ("error",)


def test_an_edited_row_is_an_edited_test():
    text = file(function(f"rows := {TABLE}\n{LOOP}").replace("ROW", ROW))
    [test] = read_tests(change({"p_test.go": text}, {"p_test.go": text.replace('"old", 1', '"old", 3')}))
    assert (test.id, test.edited, test.expects_errors) == ("p_test.go::TestF/old", True, ())


@pytest.mark.parametrize(
    "loop",
    [
        "for _, tc := range rows { if F(tc.in) != 1 { t.Fail() } }",
        LOOP.replace("tc.name", "label(tc)"),
        LOOP.replace("tc.name", '"same"'),
        f"for range 2 {{ {LOOP} }}",
    ],
)
def test_the_function_stands_for_a_row_whose_name_cannot_be_read(loop):
    [test] = with_rows(function(f"rows := {TABLE}\n{loop}"))
    assert (test.id, test.row_of, test.lines.first) == ("p_test.go::TestF", None, 6)
    assert [check.at_base for check in test.checks if not check.dead] == [False]


@needs_go
def test_rows_are_named_as_go_names_them(tmp_path):
    rows = "".join(f"{name}: 1,\n" for name in (r'"a b\tc"', r'"\x00\a\u00ad"', r"`é/\n`", r'"\"[x]\""'))
    loop = 'for name, n := range map[string]int{ROW} { t.Run(fmt.Sprintf("%s=%d", name, n), func(*testing.T) {}) }'
    text = 'import ("fmt"; "testing")\n' + function(f't.Run("all of" + " them", func(t *testing.T) {{ {loop} }})')
    output = go(tmp_path, {"p_test.go": file(text.replace("ROW", rows)).encode()}, "go", "test", "-v").stdout
    names = {test.id.partition("::")[2] for test in with_rows(text, rows)}
    assert names == set(re.findall(r"=== RUN +(TestF/all_of_them/.*)", output))
    assert len(names) == 4


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if err == nil { t.Fail() }", True),
        ("if !errors.Is(err, ErrBad) { t.Fail() }", True),
        ("require.ErrorContains(t, err, text)", True),
        ("Expect(err).To(HaveOccurred())", True),
        ("mustFail(t, err)", True),
        (f"rows := {TABLE.replace('ROW', ROW)}\n{LOOP}", True),
        (
            f"rows := {TABLE.replace('ROW', '')}\nfor _, tc := range rows {{ if tc.wantErr {{ assert.Error(t, e) }} }}",
            False,
        ),
        ("if err != nil { t.Error(err) }", False),
        ("if stderr == nil { t.Fail() }", False),
        ("Expect(err).NotTo(HaveOccurred())", False),
    ],
)
def test_a_test_expects_an_error_if_it_fails_without_one(body, expected):
    helper = "func mustFail(t *testing.T, err error) { assert.Error(t, err) }"
    assert bool(new_tests(function(body) + helper)["TestF"].expects_errors) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("g(Limit)", True),
        ("g(Point{})", True),
        ("g(F)", True),
        ("limit()", True),
        ("F()", False),
        ("Limit := 1", False),
    ],
)
def test_a_test_reads_production_code_that_it_names_and_does_not_call(body, expected):
    code = "const Limit = 1\ntype Point struct{}\nfunc F() { g() }"
    tests = new_tests(function(body) + "func limit() int { return Limit }", p=code)
    assert tests["TestF"].reads_production == expected

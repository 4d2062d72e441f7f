import pytest

from mutators.edits import overlap
from mutators.go import analyse
from tests.go_support import needs_go
from tests.mutators.go.changes import change, compiler_errors, edited, go


def mutants_of(body, base=None):
    head = f"func F(a, b int) (int, error) {{\n{body}\nreturn a, nil\n}}"
    old = "" if base is None else f"func F(a, b int) (int, error) {{\n{base}\nreturn a, nil\n}}"
    return analyse(change(old, head)).mutants


def actions(body, base=None):
    return [mutant.action for mutant in mutants_of(body, base)]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "g(x && (y || z))",
            [
                "the statement `g(x && (y || z))`",
                "the operand `x`",
                "the operand `(y || z)`",
                "the operand `y`",
                "the operand `z`",
            ],
        ),
        ("if x { g() }", ["the branch `if x`"]),
        (
            "if x { g(); h() } else { i() }",
            ["the branch `if x`", "the `else` of `if x`", "the statement `g()`", "the statement `h()`"],
        ),
        (
            "switch a {\ncase 1, 2:\ng()\ndefault:\nh()\n}",
            ["the `case 1, 2`", "the case value `1`", "the case value `2`", "the `default`"],
        ),
        ("defer g()", ["the statement `defer g()`"]),
        ('x := T{A: a, B: 0, C: nil, D: "", E: U{}}', ["the field `A: a`"]),
        ('x := map[string]int{"k": 0}', ['the entry `"k": 0`']),
        ("for range x { g(); continue }", ["the statement `g()`"]),
        ('log.Infof("%d", a+1)\nif a > 0 { log.Info(a) }', []),
        ("x := make([]int, 0, a+1)\n_ = x", []),
        ('if x { return 0, fmt.Errorf("%d", a+1) }', ["the branch `if x`"]),
        ('x := y + "s"\nz := a * 1', []),
    ],
)
def test_each_term_is_removed_once_and_equivalents_are_left_out(body, expected):
    assert actions(body) == [f"{term} removed" for term in expected]


@pytest.mark.parametrize(
    ("value", "new"),
    [("a < b", "a <= b"), ("a + 1", "a - 1"), ("a - b", "a + b"), ("a == b", "a != b"), ("!y", "y"), ("true", "false")],
)
def test_boundaries_move_and_operators_swap(value, new):
    assert actions(f"x := {value}") == [f"`{value}` changed to `{new}`"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("x := y && z", ["operand", "operand"]),
        ("if x { g() } else if y { h() } else { i() }", ["branch", "branch", "else"]),
        ("switch a { case 1, 2: g(); default: h() }", ["case", "entry", "entry", "case"]),
        ("switch a { case 1: g() }", ["case"]),
        ("select { case <-c: g(); default: h() }", ["case", "case"]),
        ("if x { g(); return 0, nil }", ["branch", "statement", "jump"]),
        ("for range x { if y { g(); break }; if z { h(); continue } }", ["branch", "statement", "jump"] * 2),
        ("if x { returnBook(); panic(a) }", ["branch", "statement", "statement"]),
        ('x := T{A: a}; y := map[string]int{"k": 1}', ["entry", "entry"]),
        ("x := a < b", ["boundary"]),
        ("w := a + 1; x := a - b; y := a * b; z := a / b", ["arithmetic"] * 4),
        ("w := a % b; x := a == b; y := !x; z := true", ["other"] * 4),
        ("a -= b", ["statement", "arithmetic"]),
    ],
)
def test_a_mutant_has_the_form_of_what_it_removes_or_changes(body, expected):
    assert [mutant.form for mutant in mutants_of(body)] == expected


def test_only_added_or_changed_code_is_mutated():
    assert actions("g()\nif a == 1 && b == 2 { h() }", base="g()\nif a == 1 { h() }") == [
        "the operand `b == 2` removed"
    ]


def test_removing_an_added_statement_is_left_to_its_revert():
    assert actions("g()\nh()", base="g()") == []


AWKWARD = """
    import (
        "fmt"
        "os"
        "strings"
        "time"
    )

    type flag bool
    type T struct {
        A, B string
        Next *T
        Rows map[string]T
    }

    func Ends(a flag, n int) int {
        if a && // why
            n > 0 {
            return 1
        } else if n < -1 {
            panic("low")
        } else {
            n++
            return n + -1
        }
    }

    func Cases(n int, v any, c chan int) int {
        limit := 2
        switch half := n / 2; half {
        case 1, limit, os.Getpid(): // why
            n = len(strings.Fields("a")) // and why
        case 3:
        default:
            break
        }
        switch v := v.(type) {
        case int:
            n += v
        case fmt.Stringer, error:
            n--
        }
        switch err := error(nil); err := err.(type) {
        case *os.PathError:
            n = len(err.Op)
        default:
            n = len(err.Error())
        }
        switch (T{A: "a"}).A {
        case "a":
            n *= 2
        }
    outer:
        for {
            select {
            case got := <-c:
                if got == 0 {
                    break outer
                }
            case <-time.After(1):
                continue outer
            }
        }
        switch {
        case n >= 1:
            return 1
        default:
            return 0
        }
    }

    func Fields(key string) *T {
        a, b := "a", "b"
        if t := (T{A: key}); (T{B: t.A}).B == "" {
            return nil
        }
        return &T{
            A: a, B: a, // both
            Next: &T{
                B: b,
            },
            Rows: map[string]T{key: {A: os.Args[0]}},
        }
    }
"""


@needs_go
def test_every_mutant_compiles_alone_and_with_all_that_it_does_not_overlap(tmp_path):
    sources = change("", AWKWARD)
    mutants = analyse(sources).mutants
    together = []
    for order in (mutants, mutants[::-1]):
        together.append(())
        for mutant in order:
            together[-1] += () if overlap(together[-1] + mutant.edits) else mutant.edits
    assert len(mutants) > 25
    tripwires = [mutant.decision.tripwire for mutant in mutants if mutant.decision]
    versions = [edited(sources.head, edits) for edits in (*together, *(mutant.edits for mutant in mutants), *tripwires)]
    assert compiler_errors(tmp_path, versions) == ""


@needs_go
def test_a_removed_case_falls_to_the_default(tmp_path):
    program = "package main\nfunc main() {\nswitch 1 {\ncase 1:\nprint(1)\ncase 2:\nprint(2)\ndefault:\nprint(0)\n}\n}"
    sources = change({}, {"main.go": program})
    mutant = analyse(sources).mutants[0]
    assert (mutant.action, mutant.reach.first) == ("the `case 1` removed", 3)
    assert go(tmp_path, edited(sources.head, mutant.edits), "go", "run", ".").stdout == "0"

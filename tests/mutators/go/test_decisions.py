import subprocess

import pytest

from mutators.go import analyse
from mutators.go.instrument.variants import as_variant
from mutators.go.syntax.source import Source
from tests.go_support import needs_go
from tests.mutators.go.changes import change, edited, file, go

# A body, the start of a term's action, the truths of `a` and `b` that trip it, and its words.
TERMS = [
    ("if a() { return 1 }", "the branch", "TF TT", "takes this branch"),
    ("if a() { g() } else { return 1 }", "the `else`", "FF FT", "takes this branch"),
    ("if a() && b() { return 1 }", "the operand `a()`", "FF FT", "has `a()` false here"),
    ("if a() && !b() { return 1 }", "the operand `!b()`", "TT", "has both `a()` true and `b()` true"),
    ("if a() != true && b() { g() }", "the operand `a() !=", "TF TT", "has `a() == true` here"),
    ("if !(a() || b()) { return 1 }", "the operand `b()`", "FT", "has `b()` true where it counts"),
    ("switch { case a(): return 1; case b(): return 2 }", "the `case b()`", "FT", "takes this case"),
    ("switch a() { case true: return 1; default: g() }", "the `default`", "FF FT", "takes this case"),
]
SITES = [
    ("g()", "if a() { return 1 }\ng()", "TF TT"),
    ("if a() { g() }", "if a() { g() } else { return 1 }", "FF FT"),
    ("if a() { g() }", "if a() { g() } else if b() { return 1 }", "FT"),
    ("if a() { g() } else { g() }", "if a() { g() } else if b() { return 1 } else { g() }", "FT"),
    ("if a() { g() }", "if a() && b() { g() }", "TF"),
    ("if a() || 1 > 2 { g() }", "if b() || a() || 1 > 2 { g() }", "FT TT"),
    ("g()\ng()", "if a() { g(); g() }", "FF FT"),
    ("switch {\ncase a(): g()\n}", "switch {\ncase a(): g()\ncase b(): return 1\n}", "FT"),
]
MAIN = """package main

import "os"

func g() { print("g") }

func main() {
    defer func() { recover() }()
    input := func(name string, truth byte) func() bool { return func() bool { print(name); return truth == 'T' } }
    print(all[os.Args[1]](input("a", os.Args[2][0]), input("b", os.Args[2][1])))
}
"""


def function(body):
    return f"func F(a, b func() bool) int {{\n{body}\nreturn 0\n}}\n"


def term(body, action):
    sources = change("", function(body))
    [mutant] = [mutant for mutant in analyse(sources).mutants if mutant.action.startswith(action)]
    return sources, mutant.decision


def site(base, head):
    sources = change(function(base), function(head))
    [found] = analyse(sources).sites
    assert found.adds_branch
    return sources, found.decision


@pytest.mark.parametrize(("body", "action", "untaken"), [(body, action, words) for body, action, _, words in TERMS])
def test_a_term_says_which_input_is_missing_and_its_tripwire_can_be_switched(body, action, untaken):
    sources, decision = term(body, action)
    assert decision.untaken == untaken
    assert as_variant(decision.tripwire, lambda path: Source(path, sources.head.read(path)), {})


@needs_go
def test_a_tripwire_gets_past_recover_on_its_own_side_and_changes_nothing_on_the_other(tmp_path):
    rows = [(*term(body, action), inputs) for body, action, inputs, _ in TERMS]
    rows += [(*site(base, head), inputs) for base, head, inputs in SITES]
    program = MAIN + "var all = map[string]func(a, b func() bool) int{\n"
    for number, (sources, decision, _) in enumerate(rows):
        for name, edits in (("head", ()), ("wired", decision.tripwire)):
            text = edited(sources.head, edits)["p.go"].decode().partition("func F")[2].rstrip()
            program += f'"{name}{number}": func{text},\n'
    assert go(tmp_path, {"main.go": f"{program}}}\n".encode()}, "go", "build", "-o", "main").stdout == ""

    def run(name, truths):
        done = subprocess.run([tmp_path / "main", name, truths], capture_output=True)
        return "tripped" if done.returncode else done.stderr

    for number, (_, _, inputs) in enumerate(rows):
        for truths in ("FF", "FT", "TF", "TT"):
            assert run(f"wired{number}", truths) == ("tripped" if truths in inputs else run(f"head{number}", truths))


@pytest.mark.parametrize(
    ("base", "head"),
    [
        ("if 0 < n && y { g() }", "if n > 0 && y { g() }"),
        ("if x { if y { g() } }", "if x && y { g() }"),
        ("if n == 1 { g() } else if n == 2 { h() }", "switch n {\ncase 1: g()\ncase 2: h()\n}"),
        ("for range xs { if n == 1 { g(); h() } }", "for range xs { if n != 1 { continue }; g(); h() }"),
        ("if x { return 1 } else if y { return 2 }", "if x { return 1 }\nif y { return 2 }"),
    ],
)
def test_old_logic_in_another_spelling_is_no_added_decision(base, head):
    analysis = analyse(change(function(base), function(head)))
    assert {owner.decision for owner in (*analysis.sites, *analysis.mutants)} == {None}


@pytest.mark.parametrize(
    ("branch", "only_leaves"),
    [
        *(("return 0, failure", True), ("f.Close(); return 0, failure", True), ('panic("no")', True)),
        *(('slog.Info("no"); continue', True), ("return 1, nil", False), ("g(); break", False), ("n++", False)),
    ],
)
def test_a_guard_and_its_operands_know_whether_the_branch_only_leaves(branch, only_leaves):
    mutants = analyse(change("", f"func F() (int, error) {{ for {{ if x || y {{ {branch} }}; g() }} }}")).mutants
    assert [mutant.decision.only_leaves for mutant in mutants if mutant.decision] == [only_leaves] * 3


@pytest.mark.parametrize(
    ("value", "is_own"),
    [
        *(("helper(a)", True), ("t.Other(a)", True), ("text.Clean(a)", True), ("len(a)", False)),
        *(("strings.ToLower(a)", False), ("t.hook(a)", False), ("known(a, 2)", False), ("T(a)", False)),
    ],
)
def test_a_site_knows_whether_it_adds_a_call_into_the_project(value, is_own):
    text = 'import ("strings"; "example.com/p/text")\nfunc F(t T, a string) any {{ return {} }}'
    others = file("type T string\nfunc helper() {}\nfunc known() {}\nfunc (T) Other() {}")
    base = {"p.go": file(text.format("known(0)")), "others.go": others}
    assert [site.adds_own_call for site in analyse(change(base, text.format(value))).sites] == [is_own]

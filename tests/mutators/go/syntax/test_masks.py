"""Syntax that is newer than the grammar is reviewed like any other."""

import pytest

from mutators.go import analyse
from mutators.go.syntax.source import Source, find
from tests.mutators.go.changes import change, edited, sites

METHOD = "type B struct{}\nfunc (b *B) Pick[T cmp.Ordered, S ~[]T](s S, n T) bool {\nreturn s[0] > n\n}\n"


@pytest.mark.parametrize(
    "argument",
    ["a*2", "a.b.c", "a[1:]", "\na > 0,\n", "-1", '")"', "<-c", "T{}", "f(new([]int), new(a * 2))", "a /* ( */ * 2"],
)
def test_new_takes_an_expression_beside_one_that_takes_a_type(argument):
    text = f"package p\nfunc F() {{\ng(new({argument}), new(map[string]func()), new(chan<- int), `new(1)`)\n}}\n"
    source = Source("a.go", text.encode())

    assert not source.root.has_error
    assert [source.field(call, "function") for call in find(source.root, "call_expression")][:2] == ["g", "new"]


@pytest.mark.parametrize(
    ("base", "site"),
    [
        ("func F(a, b int) *bool {\nreturn new(a*2 > b)\n}\n", ("a*2 <= b", "a*2 > b")),
        (METHOD, ("s[0] <= n", "s[0] > n")),
        (METHOD.replace("[T", "[\nT").replace("]T]", "]T,\n]"), ("s[0] <= n", "s[0] > n")),
    ],
)
def test_a_changed_condition_is_a_site_with_mutants(base, site):
    head = base.replace(">", "<=")
    analysis = analyse(change(base, head))

    assert (sites(base, head), analysis.unanalysed) == ([site], ())
    assert analysis.mutants


def test_a_changed_constraint_is_a_changed_signature():
    ((head_text, base_text),) = sites(METHOD, METHOD.replace("cmp.Ordered", "~int"))

    assert ("[T ~int," in head_text, "[T cmp.Ordered," in base_text) == (True, True)


@pytest.mark.parametrize(("old", "new"), [(">", "<="), ("cmp.Ordered", "~int")])
def test_a_revert_has_the_import_that_only_a_constraint_needs(old, new):
    head = METHOD.replace(old, new)
    sources = change(f'import "cmp"\n{METHOD}', f'import "cmp"\n{head}' if "cmp" in head else head)
    analysis = analyse(sources)

    assert edited(sources.head, analysis.revert(analysis.sites))["p.go"].split() == sources.base.read("p.go").split()


def test_a_literal_that_returns_a_generic_type_is_no_method():
    source = Source("a.go", b"package p\nvar V = f(new(1),\nfunc(a int) L[int] { return nil })\n")

    assert [source.text(node) for node in find(source.root, "generic_type")] == ["L[int]"]

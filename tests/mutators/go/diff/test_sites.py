import sys
from functools import partial

import pytest

from mutators.go import analyse
from tests.mutators.go.changes import change, file, sites


def body(text):
    return f"func F(a, b int) int {{\n{text}\n}}\n"


@pytest.mark.parametrize(
    ("base", "head", "expected"),
    [
        ("return g(a, 1)", "return g(a, 2)", [("2", "1")]),
        ("return g(a+1, b+1)", "return g(a+2, b+2)", [("a+2", "a+1"), ("b+2", "b+1")]),
        ("return g(a, b)", "return g(b, a)", [("g(b, a)", "g(a, b)")]),
        ("return g(a)", "return g(a, b)", [("g(a, b)", "g(a)")]),
        ("return g(&x.T{Raw: a})", "return g(y.Make(a))", [("y.Make(a)", "&x.T{Raw: a}")]),
        ("return g(T{A: a})", "return g(T{A: a, B: b})", [("B: b", "")]),
        ("return g(T{A: a, B: b})", "return g(T{B: b, A: a})", []),
        ("return g([]int{1, 3})", "return g([]int{1, 2, 3, 4})", [("2", ""), ("4", "")]),
        ("return g(a, -b)", "return g(a - b)", [("g(a - b)", "g(a, -b)")]),
        ("return x.With(1).Get()", "return x.With(2).Get()", [("2", "1")]),
        ("if a > 0 && b > 0 { g() }", "if a > 0 && b >= 0 { g() }", [("b >= 0", "b > 0")]),
        ("if a > 0 { g() }", "if a > 0 { g() } else { h() }", [("{ h() }", "")]),
        ("g()\nreturn a", "g()\nh()\ni()\nreturn a", [("h()", ""), ("i()", "")]),
        ("g()\nh()\nreturn a", "g()\nreturn a", [("", "h()")]),
        ("g()\nh()\nreturn a", "g()\na++\nb++\nreturn a", [("a++\nb++", "h()")]),
        ("run(func() { g(1) })", "run(func() { g(2) })", [("2", "1")]),
        ("switch a {\ncase 1:\ng()\n}", "switch a {\ncase 1:\ng()\ncase 2:\nh()\n}", [("case 2:\nh()", "")]),
        ("return (a + b) * 2", "return a + b*2", [("a + b*2", "(a + b) * 2")]),
        ("p := new(a + 1)\nreturn *p", "p := new(a + 2)\nreturn *p", [("a + 2", "a + 1")]),
    ],
)
def test_a_site_is_the_smallest_piece_that_can_go_back(base, head, expected):
    assert sites(body(base), body(head)) == expected


@pytest.mark.parametrize(
    ("base", "head"),
    [
        (body("return g(a, b)"), body("// why\nreturn g(\na, /* b */\nb,\n)")),
        (body("return (a) + (a * b)"), body("return a + a*b")),
        (body("x := a\nreturn x"), body("total := a\nreturn total")),
        (
            body("if x := a; x > 0 { return x }\nx := b\nreturn x"),
            body("if y := a; y > 0 { return y }\nx := b\nreturn x"),
        ),
        ("func F(a int) T { return T{a: a} }", "func F(count int) T { return T{a: count} }"),
        ("func F(v interface{}) {}", "func F(v any) {}"),
        ("func f(x int) int { return x }\nvar V = f(1)", "func g(y int) int { return y }\nvar V = g(1)"),
        (
            "type t struct{ n int }\nfunc (x t) m() int { return x.n }",
            "type u struct{ n int }\nfunc (x u) m() int { return x.n }",
        ),
        (
            "type T struct{ n int }\nfunc F(x T) int { return x.n }",
            "type T struct{ k int }\nfunc F(x T) int { return x.k }",
        ),
        ('import "strings"\nvar V = strings.ToUpper("a")', 'import s "strings"\nvar V = s.ToUpper("a")'),
        ("func F() {}\nfunc unused() { F() }", "func F() {}"),
        ("//go:generate one\nvar V = 1", "//go:generate two\nvar V = 1"),
        ("const A = 1\nconst B = 2", "const (\nB = 2\nA = 1\n)"),
    ],
)
def test_layout_comments_renames_and_dead_code_are_no_change(base, head):
    analysis = analyse(change(base, head))
    assert (analysis.sites, analysis.additions, analysis.mutants) == ((), (), ())


def test_a_move_within_a_package_is_no_change():
    function = file("func F() int { return 1 }")
    analysis = analyse(change({"a.go": function}, {"a.go": None, "b.go": function}))
    assert (analysis.sites, analysis.additions) == ((), ())


def test_a_revert_speaks_in_the_names_of_the_head():
    assert sites(body("x := a\nreturn x + 1"), body("sum := a\nreturn sum + 2")) == [("sum + 2", "sum + 1")]


@pytest.mark.parametrize(
    ("base", "head", "expected"),
    [
        ("//go:embed a\nvar V string", "//go:embed b\nvar V string", ("//go:embed b", "//go:embed a")),
        ('type T struct{ A int `k:"a"` }', 'type T struct{ A int `k:"b"` }', ('A int `k:"b"`', 'A int `k:"a"`')),
        (
            'import "math/rand"\nvar V = rand.Read',
            'import "crypto/rand"\nvar V = rand.Read',
            ('"crypto/rand"', '"math/rand"'),
        ),
        ("var V = 1", 'import _ "image/png"\nvar V = 1', ('_ "image/png"', "")),
        ("func init() { g() }\nvar V = 1", "var V = 1", ("", "func init() { g() }")),
        ("func (t T) M() { t.n++ }", "func (t *T) M() { t.n++ }", ("func (t *T) M()", "func (t T) M()")),
        ("const (\nA = iota\nB\n)", "const (\nB = iota\nA\n)", ("B = iota\nA", "A = iota\nB")),
    ],
)
def test_what_changes_behaviour_outside_a_body_is_a_site(base, head, expected):
    assert sites(base, head) == [expected]


def test_new_fields_and_interface_methods_stay():
    assert (
        sites(
            "type T struct{ A int }\ntype I interface{ M() }", "type T struct{ A, B int }\ntype I interface{ M(); N() }"
        )
        == []
    )


def groups(base, head):
    found = analyse(change(base, head)).sites
    names = {site.key: site.head_text or f"-{site.base_text}" for site in found}
    return {names[site.key]: sorted(names[key] for key in site.needs) for site in found}


def test_a_new_variable_goes_with_its_use_which_can_also_go_alone():
    assert groups(body("return a"), body("x := g()\nreturn x")) == {"x := g()": ["x"], "x": []}


def test_the_uses_of_a_shared_variable_go_back_one_by_one():
    found = groups(body("g(1)\nreturn a"), body("x := h()\ng(x + 1)\nreturn x"))
    assert found == {"x := h()": ["x", "x + 1"], "x + 1": [], "x": []}


def test_reordered_statements_go_back_together():
    assert groups(body("g()\nh()"), body("h()\ng()")) == {"h()": ["-h()"], "-h()": ["h()"]}


SIGNATURE = "func f(a int) int { return a }\nfunc G() int { return f(1) }"
NEW_SIGNATURE = "func f(a, b int) int { return a + b }\nfunc G() int { return f(1, 2) }"


def test_a_signature_goes_with_its_callers():
    assert groups(SIGNATURE, NEW_SIGNATURE) == {
        "func f(a, b int) int": ["a + b", "f(1, 2)"],
        "a + b": [],
        "f(1, 2)": ["func f(a, b int) int"],
    }


def test_a_signature_that_the_tests_call_stays_and_the_report_says_so():
    analysis = analyse(change(SIGNATURE, {"p.go": file(NEW_SIGNATURE), "p_test.go": file("var _ = f(1, 2)")}))
    assert [site.head_text for site in analysis.sites] == ["a + b"]
    assert "`f`" in analysis.caveats[0]


def test_code_that_does_not_parse_does_not_cost_the_rest_of_the_file():
    broken = "func Broken() { x := := 1 }\n\n"
    assert sites(broken + body("return 1"), broken + body("return 2")) == [("2", "1")]


def test_a_declaration_too_deep_to_compare_is_named_and_the_rest_is_analysed(request):
    request.addfinalizer(partial(sys.setrecursionlimit, sys.getrecursionlimit()))
    sys.setrecursionlimit(300)  # the usual limit takes seconds to reach
    deep = "var V = " + "g(" * 180 + "{}" + ")" * 180 + "\n"
    analysis = analyse(change(deep.format(1) + body("return 1"), deep.format(2) + body("return 2")))
    assert [site.function for site in analysis.sites] == ["F"]
    assert "nested too deeply" in analysis.unanalysed[0].reason


def test_keys_differ_for_equal_code_and_survive_moved_lines():
    def keys(padding):
        return [site.key for site in analyse(change(body("g(1)\nh(1)"), padding + body("g(2)\nh(2)"))).sites]

    assert keys("") == keys("\n\n// more\n")
    assert len(set(keys(""))) == 2


def test_reach_is_the_header_of_the_statement_that_must_run():
    base = body("if a > 0 &&\nb > 0 {\ng()\nh()\n}\nreturn a")
    head = body("if a > 0 &&\nb > 1 {\ng()\n}\nreturn a")
    reaches = [(site.lines.first, site.reach.first, site.reach.last) for site in analyse(change(base, head)).sites]
    assert reaches == [(5, 4, 5), (7, 6, 6)]


def test_a_site_in_a_raw_string_is_shown_by_the_lines_that_differ():
    [site] = analyse(change("var V = `a\nb\nc\nd`", "var V = `a\nb\nx\nd`")).sites
    assert (site.lines.first, site.lines.last, site.head_text, site.base_text) == (5, 5, "x", "c")


def test_a_body_that_moved_from_a_case_to_a_branch_goes_back_with_both():
    moved = "return g(a, b) + h(a, b)"
    base = body(f"switch a {{\ncase 1:\n{moved}\ncase 2:\ng()\n}}")
    assert all(groups(base, body(f"if b == 1 {{ {moved} }}\nswitch a {{\ncase 2:\ng()\n}}")).values())


def test_a_deleted_branch_goes_with_the_condition_beside_it_that_took_over():
    base = "if a == 1 { return 0 }\n{}if b == 1 { return 0 }\nreturn a"
    head = "{}if b == 1 || a == 1 { return 0 }\nreturn a"
    assert all(groups(body(base.replace("{}", "")), body(head.replace("{}", ""))).values())
    assert not any(groups(body(base.replace("{}", "g()\n")), body(head.replace("{}", "g()\n"))).values())


def test_a_deleted_branch_and_an_unrelated_condition_beside_it_go_back_one_by_one():
    base = "if a == 1 { return 0 }\nif b > 1 { return 2 }\nreturn a"
    assert groups(body(base), body("if b >= 1 { return 2 }\nreturn a")) == {"-if a == 1 { return 0 }": [], "b >= 1": []}


@pytest.mark.parametrize(
    ("base", "head"),
    [
        ("if a > 0 { return 1 } else { return 2 }", "if full(a) { return 2 } else { return 1 }"),
        ("if a > 0 { return g(a, b) }\nh(b)\nreturn 2", "if a < 0 {\nh(b)\nreturn 3\n}\nreturn g(a, b, 1)"),
        (
            "if b > 0 { h() } else if a > 0 { g(1) } else { g(2) }",
            "if b > 0 { h() } else if a < 0 { g(2) } else { g(1) }",
        ),
        ("if a > 0 { g(a, b) }", "if a < 0 { return }\ng(a, b)"),
    ],
)
def test_a_flipped_condition_and_its_swapped_arms_are_one_site(base, head):
    assert sites(body("k(1)\n" + base), body("k(2)\n" + head)) == [("2", "1"), (head, base)]


def test_the_return_that_a_new_result_needs_stays_with_its_signature():
    head = {"p.go": file("func f() int {\ng()\nreturn 1\n}"), "p_test.go": file("var _ = f()")}
    assert sites("func f() {\ng()\n}", head) == []

import pytest

from mutators.go import analyse
from tests.mutators.go.changes import change


def function(body, result="int"):
    return f"func F(a, b int, s string, xs []int) {result} {{\n{body}\n}}\n"


def tried(base, head):
    analysis = analyse(change(base, head))
    assert analysis.sites
    return [site.head_text or site.base_text for site in analysis.sites if not site.arid]


SAME = [
    ("d, _ := ioutil.ReadFile(s)\nuse(d)", "d, _ := os.ReadFile(s)\nuse(d)"),
    ('use(strings.Replace(s, "a", "b", -1))', 'use(strings.ReplaceAll(s, "a", "b"))'),
    ("if bytes.Index(p, q) == -1 { g() }", "if !bytes.Contains(p, q) { g() }"),
    ("for i := 0; i < a; i++ { g(i); h() }", "for i := range a { g(i); h() }"),
    ("for i := 0; i < a; i++ { g() }", "for range a { g() }"),
    ("for i := 0; i < len(xs); i++ { g(i) }", "for i := range len(xs) { g(i) }"),
    ('for _, p := range strings.Split(s, ",") { g(p) }', 'for p := range strings.SplitSeq(s, ",") { g(p) }'),
    ('w.WriteString(fmt.Sprintf("%5d", a))', 'fmt.Fprintf(&w, "%5d", a)'),
    ('w.Write([]byte(fmt.Sprintf("%d", a)))', '_, _ = fmt.Fprintf(w, "%d", a)'),
    ('use(fmt.Sprintf("%s-%d", s, a))', 'use(s + "-" + strconv.Itoa(a))'),
    ("f.Close()", "_ = f.Close()"),
    ("defer f.Close()", "defer func() { _ = f.Close() }()"),
    ("use(int(a) + int(len(s)))", "use(a + len(s))"),
    ("return int(t.n)", "return t.n"),
    ("if a > b { return 1 } else { g(); return 2 }", "if a > b { return 1 }\ng()\nreturn 2"),
    (
        "if a == 1 { g() } else if a == 2 || a == 3 { h() } else { i() }",
        "switch a {\ndefault: i()\ncase 1: g()\ncase 2, 3: h()\n}",
    ),
    ("if a < 1 { g() } else if b < 1 { h() }", "switch {\ncase a < 1: g()\ncase b < 1: h()\n}"),
    ("for range xs { if ok() { g(); h() } }", "for range xs { if !ok() { continue }; g(); h() }"),
    ("if p { if q { g() } }", "if p && q { g() }"),
    ("if !(a == 1 || p == true) { g() }", "if a != 1 && !p { g() }"),
    ("if p { return true }\nreturn false", "return p"),
    ("if a > b { a = b }", "a = min(a, b)"),
    ("for _, x := range xs { if x == a { return true } }\nreturn false", "return slices.Contains(xs, a)"),
    ("for _, x := range xs { ys = append(ys, x) }", "ys = append(ys, xs...)"),
    ("if len(s) > 0 { a = a + 1 }", 'if s != "" { a++ }'),
    ('g("GET", 404, 0644, "\\\\d")', "g(http.MethodGet, http.StatusNotFound, 0o644, `\\d`)"),
    ("x := g(a)\nreturn x", "return g(a)"),
    ("err := g()\nif err != nil { return err }", "if err := g(); err != nil { return err }"),
    ("g(len(xs))\nh(len(xs))", "n := len(xs)\ng(n)\nh(n)"),
    ("var w bytes.Buffer\nuse(&w)", "var w strings.Builder\nuse(&w)"),
    ("fmt.Fprintf(w, s)", "fmt.Fprint(w, s)"),
    ("use(fmt.Errorf(s))", 'use(fmt.Errorf("%s", s))'),
    ("if !(p && a > 1) { g() }", "if !p || a <= 1 { g() }"),
    ("if a <= b { g() } else { h() }", "if a > b { h() } else { g() }"),
    ("for i, x := range xs { out[i] = x }", "copy(out, xs)"),
    ("*p = uint64(t.n)\n(*p).g()", "*p = t.n\np.g()"),
    (
        "err := g()\nif err != nil { return bad }\nh()\nreturn err",
        "err := g()\nif err != nil { return bad }\nh()\nreturn nil",
    ),
    ("var x = g()\nh(x, x)", "x := g()\nh(x, x)"),
]
DIFFERENT = [
    ('use(strings.Replace(s, "a", "b", 1))', 'use(strings.ReplaceAll(s, "a", "b"))'),
    ("if strings.Index(s, t) > 0 { g() }", "if strings.Contains(s, t) { g() }"),
    ("for i := 1; i < a; i++ { g(i) }", "for i := range a { g(i) }"),
    ("for i := 0; i < len(s); i++ { g(i) }", "for i := range s { g(i) }"),
    ("for _, x := range xs {\ngo func() { g(x) }()\n}", "for _, x := range xs {\nx := x\ngo func() { g(x) }()\n}"),
    ("fmt.Fprintf(w, s, a)", "fmt.Fprint(w, s, a)"),
    ('use(fmt.Sprintf("%s", s))', 'use(fmt.Sprintf("%q", s))'),
    ("use(int64(a * b))", "use(int64(a) * int64(b))"),
    ("use(t.n)", "use(int64(t.n))"),
    ("if a > b { g() } else { h() }", "if a > b { g() }\nh()"),
    ("if x <= 0 { g() }", "if !(x > 0) { g() }"),
    ("for { if a == 1 { break } }", "for { switch a { case 1: break } }"),
    ("if err == io.EOF { g() }", "if errors.Is(err, io.EOF) { g() }"),
    ("defer g(a)", "defer func() { g(a) }()"),
    ("run(func() { g(now()) })", "x := now()\nrun(func() { g(x) })"),
    ("for more(size()) { g() }", "n := size()\nfor more(n) { g() }"),
    ("h()\ng(t.n)", "n := t.n\nh()\ng(n)"),
    ("if p { a := g(); h(a) }\nreturn a", "if p { a = g(); h(a) }\nreturn a"),
    ("xs = xs[1:]\ng(len(xs))", "n := len(xs)\nxs = xs[1:]\ng(n)"),
    ("g(&t.n)", "n := t.n\ng(&n)"),
    ("want := p\nwant.n = 1\ng(p)", "want := *p\nwant.n = 1\ng(p)"),
    ("p.n = 1", "own := p\nown.n = 1"),
    ("m[s] = t.n", "m[s] = int64(t.n)"),
    (
        "err := g()\nif err != nil { return bad }\nerr = h()\nreturn nil",
        "err := g()\nif err != nil { return bad }\nerr = h()\nreturn err",
    ),
    ("err := g()\nif err != nil { h() }\nreturn nil", "err := g()\nif err != nil { h() }\nreturn err"),
    ("err := g()\nif err != nil { return bad }\nreturn nil", "err := g()\nif err != nil { return bad }\nreturn bad"),
    (
        "err := g()\nif err != nil { return bad }\nh(nil, &err)",
        "err := g()\nif err != nil { return bad }\nh(err, &err)",
    ),
    ("g(400)", "g(http.StatusNotFound)"),
    ("g(a, b)", "g(b, a)"),
]


@pytest.mark.parametrize(("base", "head"), SAME)
def test_another_spelling_gets_no_experiment(base, head):
    assert tried(function(base), function(head)) == []
    assert analyse(change(function(base), function(head))).mutants == ()


@pytest.mark.parametrize(("base", "head"), DIFFERENT)
def test_a_look_alike_that_behaves_differently_is_tried(base, head):
    assert tried(function(base), function(head))


def test_a_fix_is_tried_beside_a_respelling():
    assert tried(function("a += 1\nreturn g(1)"), function("a++\nreturn g(2)")) == ["2"]


def test_naming_a_literal_is_a_respelling_only_if_the_value_stays():
    base = function("return g(10)")
    assert tried(base, "const limit = 10\n" + function("return g(limit)")) == []
    assert tried(base, "const limit = 11\n" + function("return g(limit)")) == ["limit"]


def test_a_changed_constant_is_tried():
    assert tried("const limit = 10", "const limit = 11") == ["11"]


def test_an_unused_parameter_may_lose_its_name_but_two_may_not_swap():
    assert tried("func F(a, b int) int { return a }", "func F(a, _ int) int { return a }") == []
    assert tried("func F(a, b int) int { return a - b }", "func F(b, a int) int { return a - b }")


@pytest.mark.parametrize(
    ("base", "head", "helper"),
    [
        ("if a > 0 && b > 1 { g() }", "if fits(a, b) { g() }", "func fits(x, y int) bool { return x > 0 && y > 1 }"),
        ("g(a)\nh(a, 1)\nreturn b", "t.both(a)\nreturn b", "func (t T) both(n int) { g(n); h(n, 1) }"),
        (
            "if a > 1 { return 0 }\nreturn b",
            "return pick(a, b)",
            "func pick(x, y int) int { if x > 1 { return 0 }; return y }",
        ),
    ],
)
def test_extracting_a_helper_is_a_respelling_only_if_it_does_the_same(base, head, helper):
    assert tried(function(base), function(head) + helper) == []
    assert tried(function(base), function(head) + helper.replace("1", "2"))

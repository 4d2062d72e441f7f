import pytest

from mutators.go import analyse
from tests.mutators.go.changes import change


def function(body):
    return f"func F(a, b int, xs []int) (int, error) {{\n{body}\nreturn a, nil\n}}"


def actions(body):
    return [mutant.action for mutant in analyse(change("", function(body))).mutants]


def tried(base, head, **options):
    sites = analyse(change(base, head, **options)).sites
    assert sites
    return [site.head_text or site.base_text for site in sites if not site.arid]


@pytest.mark.parametrize(
    ("quiet", "look_alike"),
    [
        ("n, err := g()\nif err != nil { return 0, err }", "n, err := g()\nif err != nil { return 0, nil }"),
        ("if err := g(); err != nil { return 0, err }", "if err := validate(a); err != nil { return 0, err }"),
        (
            'if err != nil { f.Close(); return 0, fmt.Errorf("read: %w", err) }',
            'if err != nil { return 0, fmt.Errorf("%w: %v", ErrGone, err) }',
        ),
        ("if err != nil { log.Fatal(err) }", "if err != nil && err != io.EOF { log.Fatal(err) }"),
        ("mu.Lock()\ndefer mu.Unlock()", "door.Unlock(key())"),
        ("defer f.Close()\ndefer cancel()", "defer w.Flush()"),
        ("defer func() { _ = f.Close() }()", "defer func() { err = f.Close() }()"),
        ("w.Grow(a + 1)", "w.Truncate(a + 1)"),
        (
            "// Fast path: nothing to do.\nif a == b { return 0, nil }",
            "// This is checked first, to be in the fast path.\nif a == b { return 0, nil }",
        ),
        (
            "g := 1\nif a == b {\n// avoid an allocation\nreturn 0, nil\n}",
            "if a == b {\n// avoid a crash\nreturn 0, nil\n}",
        ),
        ('fmt.Fprintln(os.Stderr, "x")', 'fmt.Fprintln(w, "x")'),
        ('c := Command{Short: "Print the list"}', 'c := Command{Use: "print the list"}'),
    ],
)
def test_boilerplate_in_new_code_has_no_mutant(quiet, look_alike):
    assert actions(quiet) == []
    assert actions(look_alike)


@pytest.mark.parametrize(
    ("action", "equivalent", "look_alike"),
    [
        ("len(xs)", "if len(xs) > 0 { for _, x := range xs { g(x) } }", "if len(xs) > 0 { g(xs[0]) }"),
        (
            "the branch",
            "if len(xs) == 0 { return a, nil }\nfor range xs { a++ }",
            "if len(xs) == 0 { return b, nil }\nfor range xs { a++ }",
        ),
        (
            "`break`",
            "for _, x := range xs { if x == a { found = true; break } }",
            "for _, x := range xs { if x == a { found = x; break } }",
        ),
        ("a <= b", "if a != b { g(a < b) }", "if a != 0 { g(a < b) }"),
        ("a <= b", "if a == b { return 0, nil }\nif a < b { g() }", "if a == b { h() }\nif a < b { g() }"),
        ("a <= b", "switch {\ncase a == b: h()\ncase a < b: g()\n}", "switch {\ncase a == 0: h()\ncase a < b: g()\n}"),
        (">= 2", "if len(xs) > 2 && xs[1] == a { g() }", "if len(xs) > 2 && b == a { g() }"),
        ("i > 0", "if i := slices.Index(xs, a); i >= 0 { g(i) }", "if i := count(xs, a); i >= 0 { g(i) }"),
        (">=", "if time.Since(t) > limit { g() }", "if age(t) > limit { g() }"),
        (
            "if len",
            "if len(xs) > 0 { for i := len(xs) - 1; i >= 0; i-- { g(i) } }",
            "if len(xs) > 0 { for range a { g() } }",
        ),
        ("if len", "if len(xs) > 0 { ys = append(ys, xs...) }", "if len(xs) > 0 { ys = append(zs, xs...) }"),
        ("`else`", "t := &T{}\nif p { t.n = a } else { t.n = 0 }", "t := &T{n: 1}\nif p { t.n = a } else { t.n = 0 }"),
        ("`else`", "var n int\nif p { n = a } else { n = 0 }", "if p { b = a } else { b = 0 }"),
        ("a <= 0", "if a < 0 { a = -a }", "if a < 0 { a = 1 }"),
    ],
)
def test_a_term_that_cannot_matter_is_left_out(action, equivalent, look_alike):
    assert not any(action in found for found in actions(equivalent))
    assert any(action in found for found in actions(look_alike))


@pytest.mark.parametrize(
    "body",
    [
        "var n int\nif p { n = a } else { n = 1 }",
        "var n int\nif p { n = a } else { n = 0; g() }",
        "var n int\nif p { n = a } else { n *= 0 }",
        "var n int\nfor range xs { if p { n = a } else { n = 0 } }",
        "var n int\nif n = g(); p { n = a } else { n = 0 }",
        "n := g()\nif p { n = a } else { n = 0 }",
        "if p { xs = g() } else { xs = nil }",
        "if p { global = a } else { global = 0 }",
    ],
)
def test_an_else_is_tried_unless_it_only_writes_zero_over_zero(body):
    assert "the `else` of `if p` removed" in actions(body)


@pytest.mark.parametrize(
    ("base", "head"),
    [("A = iota\nB\nC", "A = iota\nC"), ("a = iota\nb\nC", "a = iota\nC"), ("_\na = iota\nb", "a = iota\nb")],
)
def test_renumbering_is_tried_if_a_constant_is_public_or_the_first_moves(base, head):
    assert tried(f"const (\n{base}\n)", f"const (\n{head}\n)")


def test_a_comment_does_not_make_renumbering_matter():
    assert tried("const (\na = iota\nb // gone\nc\n)", "const (\n// The first.\na = iota\nc\n)") == []


def test_an_error_check_is_tried_only_where_the_call_was_there_before():
    guard = "if err != nil { return 0, err }"
    head = function(f"n, err := g()\n{guard}\nh(n)")
    assert guard not in tried(function(""), head)
    assert guard in tried(function("n, _ := g()\nh(n)"), head)


def test_a_deferred_close_is_tried_only_where_it_ends_a_leak():
    head = function("f := open()\ndefer f.Close()\nh(f)")
    assert "defer f.Close()" not in tried(function(""), head)
    assert tried(function("f := open()\nh(f)"), head) == ["defer f.Close()"]


def test_a_new_lock_is_arid_but_a_missing_unlock_is_not():
    assert tried(function("g()"), function("mu.Lock()\ndefer mu.Unlock()\ng()")) == []
    assert tried(function("mu.Lock()\ng()"), function("mu.Lock()\ndefer mu.Unlock()\ng()")) == ["defer mu.Unlock()"]


@pytest.mark.parametrize(
    ("base", "arid", "look_alike"),
    [
        (function("var ys []int\ng(ys)"), function("ys := make([]int, 0, a)\ng(ys)"), function("ys := []int{}\ng(ys)")),
        (
            function("for _, x := range xs {\nx := x\nb := b\ng(&x)\nh(&b)\n}"),
            function("for _, x := range xs {\nb := b\ng(&x)\nh(&b)\n}"),
            function("for _, x := range xs {\nx := x\ng(&x)\nh(&b)\n}"),
        ),
        ('var V = "we recieve one item"', 'var V = "we receive one item"', 'var V = "we recieve one items"'),
        ("const (\na = iota\nb\nc\nd\n)", "const (\na = iota\nc\nd\n)", "const (\na = iota\nd\nc\n)"),
        (
            'var V = "cd into the subDir ocurs"',
            'var V = "cd into the subDir occurs"',
            'var V = "cd into the subdir ocurs"',
        ),
        ('const Version = "1.2.3"', 'const Version = "1.3.0"', 'const Version = ""'),
        ("var timeout = 5 * time.Second", "var timeout = time.Minute", "var timeout = time.Duration(0)"),
        (
            'var n = flag.Int("n", 1, "teh number of rows")',
            'var n = flag.Int("n", 1, "the number of rows")',
            'var n = flag.Int("n", 2, "teh number of rows")',
        ),
        (function('fmt.Println("it is dnoe")'), function('fmt.Println("it is done")'), function("fmt.Println(a)")),
    ],
)
def test_a_setting_or_a_sentence_is_told_from_behaviour(base, arid, look_alike):
    assert tried(base, arid) == []
    assert tried(base, look_alike)


def test_a_sentence_that_is_a_result_or_a_query_is_tried():
    for code in ('func F() string {{ return "less than {}" }}', 'var query = "select name from {}"'):
        assert tried(code.format("one"), code.format("two"))


def test_code_that_moved_to_a_new_function_has_no_mutants_but_what_is_new_there_has():
    old = "if a > 0 && b > 0 { g(a, b) }"
    head = function("helper(a, b)") + f"\nfunc helper(a, b int) {{\n{old}\nh()\n}}"
    found = [mutant.action for mutant in analyse(change(function(old), head)).mutants if mutant.function == "helper"]
    assert found == ["the statement `h()` removed"]


def test_only_a_method_with_something_to_get_wrong_must_be_run():
    head = """
        func (t T) Name() string { return t.name }
        func (t T) Error() string { return fmt.Sprintf("no %s", t.name) }
        func (t T) Next() int { return t.n + 1 }
    """
    assert [addition.name for addition in analyse(change("", head)).additions if addition.body] == ["T.Next"]


def test_a_new_parameter_is_tried_where_it_is_used_and_not_where_it_is_passed():
    base = "func f(a int) int { return a }\nfunc G() int { return f(1) }"
    assert tried(base, "func f(a, b int) int { return a + b }\nfunc G() int { return f(1, 2) }") == ["a + b"]
    assert tried(base, "func f(a, b int) int { return a }\nfunc G() int { return f(3, 2) }") == ["f(3, 2)"]


def test_a_wider_interface_is_left_to_the_compiler_but_a_wider_number_is_not():
    assert tried("func F(w *os.File) {}", "func F(w io.Writer) {}") == []
    assert tried("func F(n int32) {}", "func F(n int64) {}")


def test_a_deleted_write_is_tried_only_if_its_field_remains():
    base = "type t struct{ a, n int }\nfunc F(x *t) {\nx.a++\nx.n++\n}"
    assert tried(base, "type t struct{ a int }\nfunc F(x *t) {\n}") == ["x.a++"]


def test_a_new_fast_path_is_arid_but_a_mend_of_one_is_not():
    short_cut = "// fast path\nif a == {} {{ return 0, nil }}"
    assert tried(function(""), function(short_cut.format(0))) == []
    assert tried(function(short_cut.format(0)), function(short_cut.format(1))) == ["a == 1"]


def test_under_a_race_detector_a_new_lock_is_tried_with_its_unlock():
    head = function("mu.Lock()\ng()\nmu.Unlock()")
    lock, unlock = analyse(change(function("g()"), head, detects_races=True)).sites
    assert (lock.arid, lock.needs, unlock.arid, unlock.needs) == (None, (unlock.key,), None, (lock.key,))


def test_under_a_race_detector_new_code_loses_its_locking_as_a_whole():
    head = function("mu.Lock()\nif a > 1 { mu.Unlock(); return 0, nil }\ndefer func() { mu.Unlock() }()")
    mutants = analyse(change("", head, detects_races=True)).mutants
    [removal] = [mutant for mutant in mutants if "mu" in mutant.action]
    assert (removal.action, len(removal.edits)) == ("the locking of `mu` removed", 3)


@pytest.mark.parametrize(
    "copy", ["slices.Clone(xs)", "append([]int(nil), xs...)", "append([]int{}, xs...)", "xs.DeepCopy()", "clone(xs)"]
)
def test_a_copy_that_comes_or_goes_is_tried(copy):
    copying, sharing = function(f"ys := {copy}\ng(ys)"), function("ys := xs\ng(ys)")
    assert (tried(sharing, copying), tried(copying, sharing)) == ([copy], ["xs"])


@pytest.mark.parametrize(
    ("guard", "raises"),
    [
        ('if a < 0 { return 0, errors.New("negative") }', "error"),
        ("if a < 0 { log.Print(a); return 0, ErrRange }", "error"),
        ("if a < 0 { return 0, &RangeError{a} }", "error"),
        ("if a < 0 { return 0, outOfRange(a) }", "error"),
        ("if err := validate(a); err != nil { return 0, err }", "error"),
        ("if a < 0 { return 0, nil }", None),
        ("if a < 0 { return F(-a, b, xs) }", None),
        ("if a < 0 { return b, save(a) }", None),
        ("if a < 0 { a = 0 }", None),
    ],
)
def test_an_added_guard_tells_whether_it_gives_an_error(guard, raises):
    assert [site.raises for site in analyse(change(function(""), function(guard))).sites] == [raises]

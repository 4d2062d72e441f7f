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
    ("base", "head"),
    [
        ("var ys []int\ng(ys)", "ys := make([]int, 0, a)\ng(ys)"),
        ("for i := range len(xs) { g(i) }", "for i := 0; i < len(xs); i++ { g(i) }"),
        ("g()", "g()\n// Fast path.\nif a == b { return 0, nil }"),
    ],
)
def test_code_that_merely_looks_equivalent_is_tried(base, head):
    assert tried(function(base), function(head))


def test_half_of_a_lock_is_no_term():
    assert actions("mu.Lock()\ndefer mu.Unlock()\ndefer func() { mu.RUnlock() }()") == []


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


def test_a_new_lock_is_tried_with_its_unlock():
    head = function("mu.Lock()\ng()\nmu.Unlock()")
    lock, unlock = analyse(change(function("g()"), head)).sites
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
        ("if a < 0 { slog.Info(a); return 0, ErrRange }", "error"),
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

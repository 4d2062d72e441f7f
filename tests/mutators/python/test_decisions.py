import itertools
import subprocess
import sys
from types import SimpleNamespace

import pytest

from tests.mutators.python.changes import AnalysedChange, in_function, new_function


class Tripped(BaseException):
    pass


class Value:
    """An input that notes each time that its truth is asked for."""

    def __init__(self, name, truth, log):
        self.name, self.truth, self.log = name, truth, log

    def __bool__(self):
        self.log.append(self.name)
        return self.truth


def trip(status):
    raise Tripped


def call(text, *arguments):
    namespace = {"__import__": lambda name: SimpleNamespace(_exit=trip), "g": lambda *given: None}
    exec(text, namespace)
    try:
        return namespace["f"](*arguments)
    except Tripped:
        return Tripped


def behaviour(text, truths):
    log = []
    result = call(text, *(Value(name, truth, log) for name, truth in zip("ab", truths, strict=True)))
    return result if result is Tripped else (getattr(result, "name", result), log)


def tripping(change, decision):
    """Return the truths of `a` and `b` that trip it, and see that with the others it does just what the head does."""
    found = []
    for truths in itertools.product((False, True), repeat=2):
        wired = behaviour(change.edited(decision.tripwire), truths)
        if wired is Tripped:
            found.append("".join("FT"[truth] for truth in truths))
        else:
            assert wired == behaviour(change.edited(()), truths)
    return " ".join(found)


def decision_of(change, action):
    [mutant] = [mutant for mutant in change.mutants if mutant.action.startswith(action)]
    return mutant.decision


@pytest.mark.parametrize(
    ("body", "action", "inputs", "untaken"),
    [
        ("if a: return 1", "the branch", "TF TT", "takes this branch"),
        ("if a: return 1\nelif b: return 2", "the branch `elif", "FT", "takes this branch"),
        ("if a: return 1\nelse: return 2", "the branch `else", "FF FT", "takes this branch"),
        ("for x in [1]:\n  if a: break\nelse:\n  return 2", "the branch `else", "FF FT", "takes this branch"),
        ("if not a: return 1", "the condition", "TF TT", "has `a` true here"),
        ("if bool(a) is not True: return 1", "the condition", "TF TT", "has `bool(a) is True` here"),
        ("if a and b: return 1", "the operand `a`", "FF FT", "has `a` false here"),
        ("if a and not b: return 1", "the operand `not b`", "TT", "has both `a` true and `b` true"),
        ("if not (a or b): return 1", "the operand `b`", "FT", "has `b` true where it counts"),
        ("return a or b", "the operand `a`", "TF TT", "has `a` true here"),
        ("return bool(a) or bool(b)", "the operand `bool(b)`", "FT", "has both `bool(a)` false and `bool(b)` true"),
        ("return bool(a) and bool(b)", "the operand `bool(b)`", "TF", "has both `bool(a)` true and `bool(b)` false"),
        ("return a or []", "the operand `[]`", "FF FT", "gets as far as `[]`"),
        ("return a and b", "the operand `b`", "TF TT", "has both `a` true and `b` false"),
        ("return 1 if a else 2", "the condition `a` always false", "TF TT", "has `a` true here"),
        ("return f'{1 if a else 2}'", "the condition `a` always true", "FF FT", "has `a` false here"),
        ("return [1 for x in [a] if x]", "the filter", "FF FT", "has `x` false here"),
        ("try: 1 / bool(a)\nexcept ArithmeticError: pass", "the handler", "FF FT", "raises `ArithmeticError` here"),
        ("match bool(a):\n  case True: return 1", "the case", "TF TT", "takes this case"),
        ("match bool(a):\n  case True if b: return 1", "the guard", "TF", "has `b` false here"),
    ],
)
def test_the_tripwire_of_a_term_goes_off_on_the_side_that_the_term_takes_away(body, action, inputs, untaken):
    change = new_function(body)
    decision = decision_of(change, action)
    assert (tripping(change, decision), decision.untaken) == (inputs, untaken)


def test_no_handler_stops_a_tripwire():
    change = new_function("try:\n    if a: print('taken')\nexcept BaseException:\n    pass\nfinally:\n    print('end')")
    program = change.edited(decision_of(change, "the branch `if").tripwire) + b"f(1, 1)"
    done = subprocess.run([sys.executable, "-ISc", program], capture_output=True)
    assert (done.returncode, done.stdout) == (86, b"")


def test_a_tripwire_in_an_f_string_parses_on_an_old_python():
    change = new_function('return f"{1 if a else 2}"')
    assert b"__import__('os')" in change.edited(decision_of(change, "the condition `a` always false").tripwire)


@pytest.mark.parametrize(
    ("base", "head", "inputs"),
    [
        ("return 1", "if a: return 2\nreturn 1", "TF TT"),
        ("if a: return 1\nelse: return 3", "if a: return 1\nelif b: return 2\nelse: return 3", "FT"),
        ("if b: return 1", "if a: g(2, 3)\nelif b: return 1", "TF TT"),
        ("if a: return 1", "if a: return 1\nelse: return 2", "FF FT"),
        ("if a: return 1", "if a and b: return 1", "TF"),
        ("if a or g(): return 1", "if a or b or g(): return 1", "FT"),
        ("if a or g(): return 1", "if b and (a or g()): return 1", "FF TF"),
        ("g(1)\ng(2)", "if a:\n  g(1)\n  g(2)", "FF FT"),
        ("return 1", "if a:\n  g()\nelse:\n  return 1", "TF TT"),
        ("return 1 / bool(a)", "try:\n  return 1 / bool(a)\nexcept ArithmeticError:\n  return 0", "FF FT"),
        ("return a", "return a if a else 2", "FF FT"),
        ("return 1", "return 2 if a else 1", "TF TT"),
        ("return [1 for x in [a]]", "return [1 for x in [a] if x]", "FF FT"),
        ("match 1:\n  case 1: return 1", "match 1:\n  case 1 if b: return 1", "FF TF"),
        ("match bool(a):\n  case True: g()", "match bool(a):\n  case True: g()\n  case _: return 2", "FF FT"),
    ],
)
def test_a_site_that_adds_one_decision_has_its_tripwire(base, head, inputs):
    change = in_function(base, head)
    [site] = change.sites
    assert (tripping(change, site.decision), site.adds_branch) == (inputs, True)


@pytest.mark.parametrize(
    ("base", "head"),
    [
        ("if a:\n  x = 1\nelse:\n  x = 2\ng(x)", "x = 1 if a else 2\ng(x)"),
        ("if a:\n  if b:\n    g()", "if a and b:\n  g()"),
        ("if a:\n  g()\nelif b:\n  g()", "if a or b:\n  g()"),
        ("xs = []\nfor x in a:\n  if x > b:\n    xs.append(x)\ng(xs)", "xs = [x for x in a if x > b]\ng(xs)"),
        ("if a:\n  return 1\nelif b:\n  return 2\ng()", "if a:\n  return 1\nif b:\n  return 2\ng()"),
        ("return a if a else b", "return a or b"),
        ("if 0 < a and b: g()", "if a > 0 and b: g()"),
        ("if b:\n  g()\nelse:\n  if a == 1 or a == 2:\n    h()", "if b:\n  g()\nelif a in {1, 2}:\n  h()"),
        ("for x in a:\n  if x == b:\n    g()", "for x in a:\n  if x != b:\n    continue\n  g()"),
    ],
)
def test_old_logic_in_another_spelling_is_no_added_decision(base, head):
    change = in_function(base, head)
    assert {owner.decision for owner in (*change.sites, *change.mutants)} == {None}


@pytest.mark.parametrize("head", ["g()\nif a: h()\nelse: k()", "g(1 if a else 2)", "if a: g(1)"])
def test_a_site_that_adds_more_than_a_decision_has_none(head):
    assert [(site.decision, site.adds_branch) for site in in_function("g()", head).sites] == [(None, True)]


@pytest.mark.parametrize(
    ("branch", "only_leaves"),
    [
        *(("raise E", True), ("return", True), ("return []", True), ("log.info(a); return None", True)),
        *(("text = 'too low'; raise E(text)", True), ("return False", False), ("h(); return", False), ("h()", False)),
    ],
)
def test_a_guard_and_its_operands_know_whether_the_branch_only_leaves(branch, only_leaves):
    change = new_function(f"if a or b:\n    {branch}\ng()")
    decisions = [decision_of(change, action) for action in ("the branch", "the operand `a`", "the condition")]
    assert [decision.only_leaves for decision in decisions] == [only_leaves, only_leaves, False]


@pytest.mark.parametrize(
    ("rest", "only_leaves"), [("raise E", True), ("return", True), ("return 0", False), ("", False)]
)
def test_the_way_past_a_branch_is_a_guard_if_all_that_follows_is_to_leave(rest, only_leaves):
    change = new_function(f"if a:\n    return g()\n{rest}")
    assert decision_of(change, "the condition").only_leaves is only_leaves


def test_the_way_past_a_branch_is_no_guard_if_the_branch_goes_that_way_too():
    assert not decision_of(new_function("if a:\n    g()\nraise E"), "the condition").only_leaves


def test_a_changed_elif_adds_no_branch_for_the_arms_that_follow_it():
    text = "if a: g()\nelif {}\nelif b: h()"
    assert not any(site.adds_branch for site in in_function(text.format("x: k()"), text.format("y < 1: return")).sites)


@pytest.mark.parametrize(
    ("value", "is_own"),
    [
        *(("helper(a)", True), ("self.other(a)", True), ("clean(a)", True), ("text.clean(a)", True)),
        *(("len(a)", False), ("json.dumps(a)", False), ("a.strip()", False), ("self.hook(a)", False)),
        *(("known(a + 1, 2)", False), ("by_version(a)", False)),
    ],
)
def test_a_site_knows_whether_it_adds_a_call_into_the_project(value, is_own):
    text = (
        "import json\nfrom pkg import text\nfrom .text import clean\ndef helper(a): ...\ndef known(*a): ...\n"
        "if json.NEW:\n  def by_version(a): ...\n"
        "class C:\n  def other(self, a): ...\n  def f(self, a):\n    return {}\n"
    )
    base = {"pkg/__init__.py": "", "pkg/text.py": "", "pkg/json.py": "", "pkg/m.py": text.format("known(0)")}
    assert AnalysedChange(base, {"pkg/m.py": text.format(value)}).sites[0].adds_own_call == is_own

import inspect

import libcst as cst
import pytest
from mutmut.mutation.mutators import mutation_operators

from mutators.python.mutants.operators import LEFT_OUT, table
from mutators.python.mutants.selection import MOST_ENTRIES
from tests.mutators.python.changes import AnalysedChange, function, in_function, new_function, run


@pytest.mark.parametrize(
    ("body", "action", "result"),
    [
        ("return a and b and g()", "the operand `b` removed", "return a and g()"),
        ("if a: g()", "the branch `if a` removed", "if False: g()"),
        ("if a: g()", "the condition `a` always true", "if True: g()"),
        ("if a: g()\nelse: h()", "the branch `else` removed", "if a: g()\nelif False: h()"),
        ("try: g()\nexcept A as e: h(e)", "the handler `except A as e` removed", "try: g()\nexcept () as e: h(e)"),
        ("match a:\n  case 1: g()", "the case `case 1` removed", "match a:\n  case 1 if False: g()"),
        ("match a:\n  case 1 if b: g()", "the guard `b` removed", "match a:\n  case 1 if True: g()"),
        ("return [x for x in a if x]", "the filter `if x` removed", "return [x for x in a if True]"),
        ("return a if b else 0", "the condition `b` always false", "return a if False else 0"),
        ("a.x = b", "the statement `a.x = b` removed", "pass"),
        ("a = g(a)\nreturn a", "the statement `a = g(a)` removed", "pass\nreturn a"),
        ("return g(a, key=b)", "the argument `key=b` removed", "return g(a)"),
        ("return {1: a, 2: b}", "the entry `1: a` removed", "return {2: b}"),
        ("return a in (1, 2)", "the entry `1` removed", "return a in (2,)"),
        ("return a < b", "the boundary of `a < b` moved to `a <= b`", "return a <= b"),
        ("return a + b", "`a + b` changed to `a - b`", "return a - b"),
        ("return not(a)", "`not(a)` changed to `(a)`", "return (a)"),
        ("a += b", "`a += b` changed to `a = b`", "a = b"),
        ("return a.lstrip()", "`a.lstrip()` changed to `a.rstrip()`", "return a.rstrip()"),
        ("return g(a, b)", "the argument `b` of `g` replaced by `None`", "return g(a, None)"),
    ],
)
def test_each_kind_of_mutant_says_what_it_does(body, action, result):
    change = new_function(body)
    (mutant,) = [mutant for mutant in change.mutants if mutant.action == action]
    assert change.edited(mutant.edits).decode() == function(result)


@pytest.mark.parametrize(
    ("body", "action", "form"),
    [
        ("return a and b", "the operand `b` removed", "operand"),
        ("if a: g()", "the branch `if a` removed", "branch"),
        ("if a: g()\nelif b: h()", "the branch `elif b` removed", "branch"),
        ("if a: g()\nelse: h()", "the branch `else` removed", "else"),
        ("for x in a: g()\nelse: h()", "the branch `else` removed", "else"),
        ("try: g()\nfinally: h()", "the branch `finally` removed", "else"),
        ("match a:\n  case 1: g()", "the case `case 1` removed", "case"),
        ("try: g()\nexcept A: h()", "the handler `except A` removed", "handler"),
        ("if a: g()", "the condition `a` always true", "guard"),
        ("match a:\n  case 1 if b: g()", "the guard `b` removed", "guard"),
        ("return [x for x in a if x]", "the filter `if x` removed", "guard"),
        ("return a if b else 0", "the condition `b` always false", "arm"),
        ("if a: g(); return 1\ng()", "the statement `return 1` removed", "jump"),
        ("for x in a:\n  if x: g(); break", "the statement `break` removed", "jump"),
        ("for x in a:\n  if x: h(); continue\n  g()", "the statement `continue` removed", "jump"),
        ("if a: h(); raise E\ng()", "the statement `raise E` removed", "statement"),
        ("yield a", "the statement `yield a` removed", "statement"),
        ("return g(a, key=b)", "the argument `key=b` removed", "argument"),
        ("return round(a, b)", "the argument `b` removed", "argument"),
        ("return [a, b]", "the entry `a` removed", "entry"),
        ("return a < b", "the boundary of `a < b` moved to `a <= b`", "boundary"),
        ("return a + b", "`a + b` changed to `a - b`", "arithmetic"),
        ("return a / b", "`a / b` changed to `a * b`", "arithmetic"),
        ("a += b", "`a += b` changed to `a -= b`", "arithmetic"),
        ("return g(a, b)", "the argument `b` of `g` replaced by `None`", "null"),
        ("return lambda: a", "`lambda: a` changed to `lambda: None`", "null"),
        ("a += b", "`a += b` changed to `a = b`", "other"),
        ("return a // b", "`a // b` changed to `a / b`", "other"),
        ("return -a", "`-a` changed to `+a`", "other"),
    ],
)
def test_a_mutant_knows_its_form(body, action, form):
    assert [mutant.form for mutant in new_function(body).mutants if mutant.action == action] == [form]


def dropped_calls(body):
    change = AnalysedChange({}, "import copy, os\n" + function(body))
    return [mutant.new_text for mutant in change.mutants if mutant.form == "call"]


@pytest.mark.parametrize(
    "call",
    [
        *("dict(a)", "list(a)", "copy.deepcopy(a)", "deepcopy(a)", "a.copy()", "a[:]", "{**a}", "[*a]"),
        *("sorted(a, key=b)", "a.lower()", "a.strip(b)", "a.replace(b, '')", "a.union(b)"),
    ],
)
def test_a_call_or_copy_gives_way_to_what_it_passes_on(call):
    assert dropped_calls(f"return {call}") == ["a"]


@pytest.mark.parametrize(
    "body",
    [
        *("return len(a)", "return a.split()", "return a.join(b)", "return a.pop()", "return a[1:]", "return [*a, b]"),
        *("return list(g(a))", "return set(a) - set(b)", "return dict(a, c=b)", "list(a)"),
        *("return os.replace(a, b)", "return self.copy()", "return await a.copy()", "return sorted(g(a))[0]"),
        *("a[:] = b", "a[:] += b", "del a[:]", "[*a] = b", "log.info(a.strip())", "return lambda: 'A'.lower()"),
    ],
)
def test_a_call_that_converts_or_acts_is_not_dropped(body):
    assert dropped_calls(body) == []


def test_what_a_dropped_call_leaves_keeps_its_grouping():
    assert dropped_calls("return abs(a - b) * 2") == ["(a - b)"]


def test_an_added_copy_is_only_reverted():
    assert in_function("return g(a)", "return g(dict(a))").actions("term") == []


def test_only_the_changed_part_of_a_statement_is_mutated():
    change = in_function("return g(a + 1, key=2)", "return g(max(a + 1, 0), key=2)")
    assert change.actions() == ["`max(a + 1, 0)` changed to `max(a + 1, 1)`"]


def test_no_mutant_repeats_a_revert():
    assert in_function("return a < b", "return a <= b").actions() == []
    assert in_function("g(a)", "if b:\n    h()\ng(a)").actions("term") == ["the condition `b` always true"]


def test_the_jump_that_is_a_whole_branch_is_left_to_the_branch_and_its_namesake_keeps_its_key():
    def jumps(first_branch):
        mutants = new_function(f"if a: {first_branch}\nif b: g(); return 1\nh()").mutants
        return [mutant.key for mutant in mutants if mutant.form == "jump"]

    assert jumps("return 1") == jumps("g(); return 1")[1:]


def test_module_level_class_level_and_decorated_code_is_mutated():
    change = AnalysedChange(
        {}, "A = g(1)\nclass C:\n    b = 2\n    @retry(3)\n    def f(self, c=4):\n        return 5\n"
    )
    assert [(mutant.reach.first, mutant.reach.last) for mutant in change.mutants] == [
        (1, 1),
        (3, 3),
        (4, 5),
        (4, 5),
        (6, 6),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "__all__ = ['a']\nVERSION = '1'\nLIMIT = 5",
        "def f(a):\n    a = typing.cast(int, a)\n    return a",
        "def f(a):\n    b = g(a)\n    return max(b, a)",
        "def f():\n    return 'Not today.'",
        "T = TypeVar('T', bound='C')\nx: Literal[1]",
        "def f(a: Literal[1]) -> 'C':\n    return cast('list[int]', a)",
        "@overload\ndef f(a=1): ...",
        "def f(a=1):\n    raise NotImplementedError",
        "def f():\n    return None",
        "def f(a):\n    return len(a.encode('utf-8'))",
        "def f(a):\n    return Option(help='Say more.')",
        "if TYPE_CHECKING:\n    A = 1",
        "if sys.platform == 'plan9':\n    A = 1",
    ],
)
def test_worthless_mutants_are_not_made(text):
    assert AnalysedChange({}, text + "\n").actions() == []


def test_a_keyword_that_is_required_is_no_term():
    text = "def g(a, b=1):\n    return a\ndef f():\n    return g(a=0, b=2)\n"
    assert AnalysedChange({}, text).actions("term") == ["the argument `b=2` removed"]


@pytest.mark.parametrize(
    ("body", "actions"),
    [
        ("if not a and a.x == b: return a", []),
        ("return a is b or a in b", []),
        ("return [x for x in a if x != b]", []),
        ("return a == b", ["`a == b` changed to `a != b`"]),
        ("return not a", ["`not a` changed to `a`"]),
    ],
)
def test_a_condition_is_negated_only_where_no_term_asks_for_as_much(body, actions):
    assert new_function(body).actions("operator") == actions


@pytest.mark.parametrize(
    ("call", "replaced"),
    [("g(a, b)", 1), ("a.send(a, b.size)", 1), ("g(a, h(b))", 0), ("re.sub(a, b)", 0), ("a.replace(a, b)", 0)],
)
def test_none_stands_only_for_a_later_argument_that_is_passed_on(call, replaced):
    mutants = AnalysedChange({}, "import re\n" + function(f"return {call}")).mutants
    assert [mutant.form for mutant in mutants].count("null") == replaced


def test_a_generator_stays_one_under_every_mutant():
    change = new_function("if a and (yield):\n    yield 1\nelse:\n    c = yield 2\n    g((yield))")
    assert len(change.mutants) > 3
    for mutant in change.mutants:
        edited = change.edited(mutant.edits)
        assert inspect.isgeneratorfunction(run(edited)["f"])
        assert edited.count(b"yield") == 4


def test_a_handler_and_an_else_reach_their_own_bodies():
    change = new_function("try:\n    g()\nexcept A:\n    h()\nelse:\n    k()")
    assert [mutant.reach.first for mutant in change.mutants if "statement" not in mutant.action] == [5, 7]


def test_a_long_table_is_sampled_and_the_caveat_says_so():
    change = AnalysedChange({}, f"TABLE = {list(range(100))}\n")
    assert len(change.actions("term")) == MOST_ENTRIES
    assert "`m.py:1`" in change.analysis.caveats[0]


def test_mutmut_s_table_has_the_shape_and_the_names_that_the_adapter_expects():
    assert set(LEFT_OUT) <= {name for _, name, _ in mutation_operators}
    assert all(issubclass(kind, cst.CSTNode) and callable(operator) for kind, _, operator in mutation_operators)
    assert [node.value for _, operator in table(cst.Integer) for node in operator(cst.Integer("1"))] == ["2"]

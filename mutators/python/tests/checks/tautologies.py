"""Comparisons and objects that are true whatever the code under test does."""

import ast
from itertools import combinations

import libcst as cst

from mutators.prose import code
from mutators.python.syntax.nodes import Node, dotted, fingerprint, last_name, operands, statements, walk
from mutators.python.syntax.queries import is_literal, positional_arguments, reference
from mutators.python.tests.assertions import asserted_condition
from mutators.python.tests.checks.flaw import CheckFlaw
from mutators.python.tests.checks.handlers import only_skips
from mutators.python.tests.function import SuiteFunction
from mutators.python.tests.values import possible_values

_OPERATORS: dict[str, type[cst.BaseCompOp]] = {
    "assertEqual": cst.Equal,
    "assertListEqual": cst.Equal,
    "assertNotEqual": cst.NotEqual,
    "assertIs": cst.Is,
    "assertIsNot": cst.IsNot,
    "assertIn": cst.In,
    "assertNotIn": cst.NotIn,
    "assertGreater": cst.GreaterThan,
    "assertGreaterEqual": cst.GreaterThanEqual,
    "assertLessEqual": cst.LessThanEqual,
}
_OPPOSITES = {frozenset(pair) for pair in [(cst.Equal, cst.NotEqual), (cst.Is, cst.IsNot), (cst.In, cst.NotIn)]}
_MORE = "Compare it with the value that it should have."


def tautology(function: SuiteFunction, check: Node) -> CheckFlaw | None:
    """Tell why what an assertion states holds of any result, if it does."""
    condition = _condition(check)
    if condition is None:
        return None
    return _holds_of_anything(function, condition) or _guarded(function, check, condition)


def _condition(check: Node) -> Node | None:
    """Return what an assertion states, with a call such as `assertIn(a, b)` written as `a in b`."""
    if asserted := asserted_condition(check):
        return asserted[0]
    if type(check) is not cst.Call or any(argument.star for argument in check.args):
        return None
    name, arguments = last_name(check), positional_arguments(check)
    if name == "assertIsNotNone" and arguments:
        name, arguments = "assertIsNot", [arguments[0], cst.Name("None")]
    if name in _OPERATORS and len(arguments) > 1:
        return cst.Comparison(arguments[0], [cst.ComparisonTarget(_OPERATORS[name](), arguments[1])])
    return None


def _holds_of_anything(function: SuiteFunction, condition: Node) -> CheckFlaw | None:
    match condition:
        case cst.Comparison(left, [cst.ComparisonTarget(operator, right)]):
            return _idle_comparison(function, left, operator, right)
        case cst.BooleanOperation(_, cst.Or()):
            if any(_cover_every_case(*pair) for pair in combinations(operands(condition), 2)):
                return CheckFlaw("has alternatives of which one is always true", "Assert the one that should hold.")
            flaws = (_holds_of_anything(function, operand) for operand in operands(condition))
            return next(filter(None, flaws), None)
        case cst.Call(cst.Attribute(_, cst.Name("startswith" | "endswith")), [only]) if _is_empty_text(only.value):
            return CheckFlaw("looks for an empty string, which any string has", _MORE)
    return None


def _idle_comparison(function: SuiteFunction, left: Node, operator: Node, right: Node) -> CheckFlaw | None:
    kind = type(operator)
    if kind is cst.LessThanEqual:
        left, kind, right = right, cst.GreaterThanEqual, left
    bound = _constant(right)
    if type(left) is cst.Call and reference(left.func) == "len" and isinstance(bound, int):
        is_idle = bound <= 0 if kind is cst.GreaterThanEqual else kind is cst.GreaterThan and bound < 0
        if is_idle:
            return CheckFlaw("holds of any length", "Compare the length with what it should be.")
    if kind is cst.In and _is_empty_text(left) and _is_text(function, right):
        return CheckFlaw("looks for an empty string, which any string has", _MORE)
    if kind is cst.IsNot and isinstance(right, cst.List | cst.Dict | cst.Set):
        return CheckFlaw("compares by identity with a new object, which nothing else is", "Use `!=`.")
    if kind is cst.IsNot and reference(right) == "None" and _is_boolean(left):
        return CheckFlaw("only asks whether `True` or `False` is `None`", "Assert the condition itself.")
    if kind is cst.Equal and _sorts_a_list(function, left, right):
        return CheckFlaw("compares `None` with `None`, as `sort` works in place", "Use `sorted`.")
    if kind in (cst.Equal, cst.Is) and _is_own_value_twice(function, left, right):
        return CheckFlaw(f"compares {code(reference(left))} with itself", "Put the result on one side.")
    return None


def _constant(node: Node) -> object:
    """Return the value of a literal, and the node itself for anything else."""
    try:
        return ast.literal_eval(cst.Module([]).code_for_node(node)) if is_literal(node) else node
    except (ValueError, SyntaxError, TypeError):
        return node


def _is_empty_text(node: Node) -> bool:
    return type(node) is cst.SimpleString and not node.raw_value


def _is_text(function: SuiteFunction, node: Node) -> bool:
    values = function.bound.get(reference(node)) or [node]
    made_by = ("str", "repr", "decode", "read_text", "getvalue")
    return all(type(value) is cst.Call and last_name(value) in made_by for value in values)


def _is_boolean(node: Node) -> bool:
    match node:
        case cst.Comparison(comparisons=[cst.ComparisonTarget(operator)]):
            return isinstance(operator, cst.In | cst.NotIn | cst.Is | cst.IsNot)  # `==` may build a query
        case cst.Call(cst.Name("isinstance" | "hasattr" | "any" | "all")):
            return True
    return False


def _sorts_a_list(function: SuiteFunction, *sides: Node) -> bool:
    """Whether both sides call `sort`, and at least one on a list. That of a data frame returns its result."""
    calls = [side.func for side in sides if type(side) is cst.Call]
    lists = [call.value for call in calls if type(call) is cst.Attribute and call.attr.value == "sort"]
    values = [value for node in lists for _, value in possible_values(function, reference(node))] if lists else []
    return len(lists) == len(sides) and any(
        isinstance(value, cst.List | cst.ListComp) or dotted(value) == "list" for value in (*lists, *values)
    )


def _is_own_value_twice(function: SuiteFunction, left: Node, right: Node) -> bool:
    """Whether both sides are one variable that holds a literal. For any other, this may test a custom `==`."""
    if type(left) is not cst.Name or reference(left) != reference(right) or not function.is_local(left.value):
        return False
    values = possible_values(function, left.value)
    return bool(values) and all(is_literal(value) for _, value in values)


def _cover_every_case(one: Node, other: Node) -> bool:
    if _are_opposite(one, other):
        return not _has_call(one)
    match one, other:  # `x != 1 or x != 2`
        case (
            cst.Comparison(left, [cst.ComparisonTarget(cst.NotEqual(), first)]),
            cst.Comparison(again, [cst.ComparisonTarget(cst.NotEqual(), second)]),
        ) if fingerprint(left) == fingerprint(again) and not _has_call(left):
            values = _constant(first), _constant(second)
            return not any(isinstance(value, Node) for value in values) and values[0] != values[1]
    return False


def _are_opposite(one: Node, other: Node) -> bool:
    for negated, plain in ((one, other), (other, one)):
        if type(negated) is cst.UnaryOperation and type(negated.operator) is cst.Not:
            return fingerprint(negated.expression) == fingerprint(plain)
    match one, other:
        case cst.Comparison(left, [ours]), cst.Comparison(again, [theirs]):
            sides = [fingerprint(node) for node in (left, ours.comparator, again, theirs.comparator)]
            return sides[:2] == sides[2:] and frozenset([type(ours.operator), type(theirs.operator)]) in _OPPOSITES
    return False


def _has_call(node: Node) -> bool:
    """Whether evaluating the expression again may give something else."""
    return any(type(part) is cst.Call and reference(part.func) not in ("len", "isinstance") for part in walk(node))


def _guarded(function: SuiteFunction, check: Node, condition: Node) -> CheckFlaw | None:
    """Report an assertion that runs only once its own condition is known to hold."""
    statement = check if type(check) is cst.Assert else function.source.parent(check)
    block = next(node for node in function.ancestors(check) if isinstance(node, cst.BaseSuite))
    siblings, owner = statements(block), function.source.parent(block)
    if statement not in siblings or _has_call(condition):
        return None
    before = siblings[: siblings.index(statement)]
    if before and type(guard := before[-1]) is cst.If and not guard.orelse:
        if _are_opposite(guard.test, condition) and only_skips(guard.body):
            return CheckFlaw("comes after a skip for the very case in which it would fail", "Remove the skip.")
    elif (
        not before and type(owner) is cst.If and not owner.orelse and fingerprint(owner.test) == fingerprint(condition)
    ):
        return CheckFlaw("stands under an `if` with the same condition", "Remove the `if`.")
    return None

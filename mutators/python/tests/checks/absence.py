"""Checks of what the code must leave alone. A mutant only takes code away, so none can be expected to fail them."""

from collections.abc import Sequence

import libcst as cst

from mutators.python.syntax.nodes import Node, fingerprint, last_name, walk
from mutators.python.syntax.queries import first_name, is_literal, positional_arguments, reference
from mutators.python.tests.assertions import compared_sides, is_assertion
from mutators.python.tests.function import SuiteFunction


def checks_an_absence(test: SuiteFunction) -> bool:
    """Whether a check is of two objects' identity, of a call that is not made, or of what a call must leave alone."""
    checks = [node for node in test.nodes if is_assertion(node)]
    if any(_is_of_identity(node) or _is_of_no_call(node) for check in checks for node in walk(check)):
        return True
    passed = {reference(argument.value) for call in calls_for_effect(test) for argument in call.args} - {""}
    sides = [node for check in checks for pair in compared_sides(check) for side in pair for node in side]
    return any(first_name(reference(side)) in passed for side in sides) or _compares_before_and_after(test, sides)


def calls_for_effect(test: SuiteFunction) -> list[cst.Call]:
    """Return the calls, checks aside, whose results the test drops."""
    dropped = [node.value for node in test.nodes if type(node) is cst.Expr]
    dropped += [node.item for node in test.nodes if type(node) is cst.WithItem and not node.asname]
    return [call for call in dropped if type(call) is cst.Call and not is_assertion(call)]


def _compares_before_and_after(test: SuiteFunction, sides: Sequence[Node]) -> bool:
    """Whether it checks two variables that one expression gave, with a call for its effect between them."""
    checked, calls = set(map(reference, sides)), calls_for_effect(test)
    readings: set[object] = set()
    before_a_call: set[object] = set()
    for node in test.nodes:
        if node in calls:
            before_a_call |= readings
        elif type(node) is cst.Assign and reference(node.targets[0].target) in checked:
            if fingerprint(node.value) in before_a_call:
                return True
            readings.add(fingerprint(node.value))
    return False


def _is_of_identity(node: Node) -> bool:
    sides: list[Node] = []
    match node:
        case cst.Comparison(left, [cst.ComparisonTarget(cst.Is() | cst.IsNot(), right)]):
            sides = [left, right]
        case cst.Call() if last_name(node) in ("assertIs", "assertIsNot"):
            sides = [*positional_arguments(node)[:2]]
    return bool(sides) and not any(map(is_literal, sides))


def _is_of_no_call(node: Node) -> bool:
    return type(node) is cst.Call and last_name(node) in ("assert_not_called", "assert_not_awaited")

"""What a check compares, and which side of that is the expectation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from mutators.go.syntax.nodes import arguments, callee, child, contains, operator, unwrap
from mutators.go.syntax.source import Source, find, walk
from mutators.go.tests.checks import gomega
from mutators.go.tests.repairs.flow import MOST_STEPS, Flow
from mutators.go.tests.values import without_address
from mutators.model import Check

_COMPARES = re.compile(r"(?i)equal|diff|compare|match|exactly|equivalent")
_EXPECTATION = re.compile(r"(?i)want|expect|^exp\b|orig|before")
_RESULT = re.compile(r"[*&]?(got|actual|res|resp|response|result|rec|recorder|err)([A-Z\d]|\b)")


@dataclass(frozen=True)
class Comparison:
    sides: tuple[Node, Node]
    assertion: Node
    check: Check


def comparisons(flow: Flow, assertion: Node, check: Check) -> Iterator[Comparison]:
    """Yield the pairs that a check compares by value, also through a variable such as `diff := cmp.Diff(…)`."""
    for expression in (assertion, *_calls_behind_variables(flow, assertion)):
        for node in walk(expression):
            sides = _sides(flow, node)
            texts = [flow.source.text(side) for side in sides]
            if len(sides) == 2 and texts[0] != texts[1] and "nil" not in texts:
                yield Comparison((unwrap(sides[0]), unwrap(sides[1])), assertion, check)


def _calls_behind_variables(flow: Flow, assertion: Node) -> Iterator[Node]:
    """Yield the calls that the variables in an assertion start as, unless they are calls of the code under test."""
    for name in find(assertion, "identifier"):
        binding = flow.variable(name)
        value = flow.initial(binding) if binding else None
        if value and value.type == "call_expression" and value not in flow.calls:
            yield value


def _sides(flow: Flow, node: Node) -> list[Node]:
    if node.type == "binary_expression" and operator(node) in ("==", "!="):
        sides = [child(node, "left"), child(node, "right")]
        # Between two plain names this is identity, or a value that nothing else can write to.
        return [] if all(_is_name(flow, side) for side in sides) else sides
    return _compared_by(flow.source, node) if node.type == "call_expression" else []


def is_comparing(source: Source, node: Node) -> bool:
    return node.type == "call_expression" and bool(_compared_by(source, node))


def _is_name(flow: Flow, node: Node) -> bool:
    return any(subject == unwrap(node) for subject, _ in flow.subjects(node))


def _compared_by(source: Source, call: Node) -> list[Node]:
    """Return the values that a call compares, as `assert.Equal(t, a, b)`, `a.Equal(b)` and Gomega's do."""
    method = callee(source, call).rpartition(".")[2]
    given = [
        argument
        for argument in arguments(call)
        if source.text(argument) not in ("t", "tb") and not source.text(argument).endswith(".T()")
    ]
    owner = child(call, "function").child_by_field_name("operand")
    if matched := gomega.compared(source, call):
        return matched
    if not _COMPARES.search(method) or method.startswith("Not"):
        return []
    if len(given) == 1 and owner:
        return [owner, *given]
    return given[:2]


def expected_sides(flow: Flow, comparison: Comparison) -> list[Node]:
    """Return the sides that may be the expectation. The lab drops a snapshot of the wrong one."""
    one, other = comparison.sides
    # What is compared with a value that the code never sees is the result, however it was made.
    sides = [side for side, opposite in ((one, other), (other, one)) if _may_come_from_the_code(flow, opposite)]
    names = {side: flow.source.text(side).partition("(")[0] for side in comparison.sides}
    named = [side for side in comparison.sides if _EXPECTATION.search(names[side])]
    if len(named) == 1:
        return [side for side in sides if side in named]
    for values in ({one: one, other: other}, {one: _whole(flow, one), other: _whole(flow, other)}):
        if aliases := [side for side in _aliases_of_arguments(flow, values) if side in sides]:
            return aliases
    return [side for side in sides if not _RESULT.match(names[side])]


def _aliases_of_arguments(flow: Flow, values: dict[Node, Node]) -> list[Node]:
    """Return the sides whose value is a second name for the other's, where only that other is passed to the code."""
    passed = [side for side, value in values.items() if _is_passed(flow, value)]
    passed_roots = {root for side in passed for root in roots(flow, values[side])}
    return [side for side, value in values.items() if side not in passed and roots(flow, value) & passed_roots]


def _whole(flow: Flow, side: Node) -> Node:
    """Return the variable of a side such as `len(saved)` or `saved["a"]`."""
    return next((subject for subject, _ in flow.subjects(side)), side)


def _may_come_from_the_code(flow: Flow, side: Node, depth: int = 0) -> bool:
    """Whether the code under test may have made or changed the value of a side."""
    if any(contains(side, call) for call in flow.calls):
        return True
    for subject, binding in flow.subjects(side):
        if flow.writes(subject, binding) or flow.calls_given(subject, binding):
            return True
        if depth < MOST_STEPS:
            values = flow.initial_values(subject, binding)
            if any(not value or _may_come_from_the_code(flow, value, depth + 1) for value in values):
                return True
    return False


def _is_passed(flow: Flow, side: Node) -> bool:
    """Whether this very expression is an argument or the receiver of a call of the code under test."""
    text = flow.source.text(without_address(side))
    return any(
        flow.source.text(without_address(given)) == text
        for call in flow.calls
        for given in (*arguments(call), *child(call, "function").children[:1])
    )


def roots(flow: Flow, side: Node) -> set[Node]:
    """Return the expressions that a side is the test's own name for, or a shallow copy of."""
    side = without_address(side)
    for subject, binding in flow.subjects(side):
        if subject == side and subject.type == "selector_expression":
            values = flow.column(binding, flow.source.field(subject, "field"))
            return {flow.origin(value) for value in values if value.type == "identifier"}
    origin = flow.origin(side)
    while origin.type == "slice_expression" or (
        origin.type == "unary_expression" and flow.variable(without_address(origin))
    ):
        origin = flow.origin(child(origin, "operand"))
    return {without_address(origin)} if origin != side else set()

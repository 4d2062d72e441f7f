"""What a check compares, and which side of that is the expectation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from mutators.go.syntax.nodes import arguments, bare, callee, child, holds, operator
from mutators.go.syntax.source import Source, find, walk
from mutators.go.tests.repairs.flow import MOST_STEPS, Flow, without_address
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
    """The pairs that a check compares by value, also through `diff := cmp.Diff(…)` in or just before its header."""
    source = flow.source
    values = [flow.initial(each) for name in find(assertion, "identifier") if (each := flow.variable(name))]
    compared = [each for each in values if each and each.type == "call_expression" and each not in flow.calls]
    for node in (each for root in (assertion, *compared) for each in walk(root)):
        sides: list[Node] = []
        if node.type == "binary_expression" and operator(node) in ("==", "!="):
            sides = [child(node, "left"), child(node, "right")]
            # Between two plain names this is identity, or a value that nothing else can write to.
            sides = [] if all(_is_name(flow, each) for each in sides) else sides
        elif node.type == "call_expression":
            sides = _compared_by(source, node)
        if len(sides) == 2 and source.text(sides[0]) != source.text(sides[1]) and "nil" not in map(source.text, sides):
            yield Comparison((bare(sides[0]), bare(sides[1])), assertion, check)


def is_comparing(source: Source, node: Node) -> bool:
    return node.type == "call_expression" and bool(_compared_by(source, node))


def _is_name(flow: Flow, node: Node) -> bool:
    return any(subject == bare(node) for subject, _ in flow.subjects(node))


def _compared_by(source: Source, call: Node) -> list[Node]:
    method = callee(source, call).rpartition(".")[2]
    given = [
        each
        for each in arguments(call)
        if source.text(each) not in ("t", "tb") and not source.text(each).endswith(".T()")
    ]
    owner = child(call, "function").child_by_field_name("operand")
    if method in ("To", "Should") and owner and given and _COMPARES.search(callee(source, given[0])):
        return [*arguments(owner)[:1], *arguments(given[0])[:1]]
    if not _COMPARES.search(method) or method.startswith("Not"):
        return []
    if len(given) == 1 and owner:
        return [owner, *given]
    return given[:2]


def expected_sides(flow: Flow, comparison: Comparison) -> list[Node]:
    """The sides that may be the expectation. The lab drops a snapshot of the wrong one."""
    one, other = comparison.sides
    # What is compared with a value that the code never sees is the result, however it was made.
    sides = [side for side, facing in ((one, other), (other, one)) if _may_come_from_the_code(flow, facing)]
    names = {side: flow.source.text(side).partition("(")[0] for side in comparison.sides}
    named = [side for side in comparison.sides if _EXPECTATION.search(names[side])]
    if len(named) == 1:
        return [side for side in sides if side in named]
    passed = [side for side in comparison.sides if _is_passed(flow, side)]
    aliases = [side for side in sides if side not in passed and any(roots(flow, side) & roots(flow, p) for p in passed)]
    return aliases or [side for side in sides if not _RESULT.match(names[side])]


def _may_come_from_the_code(flow: Flow, side: Node, depth: int = 0) -> bool:
    if any(holds(side, call) for call in flow.calls):
        return True
    for subject, binding in flow.subjects(side):
        is_field = subject.type == "selector_expression"
        values = flow.column(binding, flow.source.field(subject, "field")) if is_field else [flow.initial(binding)]
        if flow.writes(subject, binding) or flow.handovers(subject, binding):
            return True
        if depth < MOST_STEPS and any(not each or _may_come_from_the_code(flow, each, depth + 1) for each in values):
            return True
    return False


def _is_passed(flow: Flow, side: Node) -> bool:
    text = flow.source.text(without_address(side))
    return any(
        flow.source.text(without_address(each)) == text
        for call in flow.calls
        for each in (*arguments(call), *child(call, "function").children[:1])
    )


def roots(flow: Flow, side: Node) -> set[Node]:
    """What a side is the test's own name for, or a shallow copy of."""
    side = without_address(side)
    for subject, binding in flow.subjects(side):
        if subject == side and subject.type == "selector_expression":
            values = flow.column(binding, flow.source.field(subject, "field"))
            return {flow.origin(each) for each in values if each.type == "identifier"}
    origin = flow.origin(side)
    while origin.type == "slice_expression" or (
        origin.type == "unary_expression" and flow.variable(without_address(origin))
    ):
        origin = flow.origin(child(origin, "operand"))
    return {without_address(origin)} if origin != side else set()

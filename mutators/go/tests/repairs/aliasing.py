"""Finding the expected values of a test that the code under test can reach, and so may have changed."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tree_sitter import Node

from mutators.go.syntax.nodes import contains, statement_of
from mutators.go.syntax.scopes import Binding, is_assigned
from mutators.go.syntax.source import ancestors
from mutators.go.tests.repairs.comparisons import Comparison, comparisons, expected_sides, roots
from mutators.go.tests.repairs.flow import MOST_STEPS, Flow
from mutators.model import Check


@dataclass
class ExposedValue:
    """A part of an expected value that the test passes to the code under test before the check."""

    subject: Node
    binding: Binding
    passed_in: Node  # the statement that passes it, before which a snapshot must be taken
    uses: list[tuple[Node, Comparison]] = field(default_factory=list)  # the places that should use the snapshot


def exposed_values(flow: Flow, assertions: list[tuple[Node, Check]]) -> list[ExposedValue]:
    found: dict[tuple[str, Node], ExposedValue] = {}
    for assertion, check in assertions:
        for comparison in comparisons(flow, assertion, check):
            for side in expected_sides(flow, comparison):
                for value in _exposed_parts(flow, side, assertion):
                    first = found.setdefault((flow.source.text(value.subject), value.passed_in), value)
                    first.uses.append((value.subject, comparison))
    return list(found.values())


def _exposed_parts(flow: Flow, expression: Node, assertion: Node, depth: int = 0) -> Iterator[ExposedValue]:
    for subject, binding in flow.subjects(expression):
        deadline = min(assertion.end_byte, (statement_of(subject) or assertion).end_byte)
        if statement := _first_passed_in(flow, subject, binding, deadline):
            yield ExposedValue(subject, binding, statement)
        elif depth < MOST_STEPS:
            # It was built after the call, perhaps from something that the call was given.
            for value in flow.initial_values(subject, binding):
                if value:
                    yield from _exposed_parts(flow, value, assertion, depth + 1)


def _first_passed_in(flow: Flow, subject: Node, binding: Binding, deadline: int) -> Node | None:
    """Return the first statement that passes the subject to a call, between the test's setting it up and `deadline`."""
    writes = [write.end_byte for write in flow.writes(subject, binding) if write.end_byte <= subject.start_byte]
    ready = max([binding.visible_from, *writes])
    calls = flow.calls_given(subject, binding)
    for call in calls:
        if ready <= call.start_byte < deadline:
            statement = _statement_in_scope(call, subject)
            if statement and ready <= statement.start_byte <= subject.start_byte:
                return statement
    # A check in a fake's callback stands before the call, and runs during it.
    callbacks = [outer for outer in ancestors(subject) if outer.type == "func_literal" and outer.start_byte >= ready]
    if callbacks and any(call.start_byte >= callbacks[-1].end_byte for call in calls):
        return statement_of(callbacks[-1])
    return None


def _statement_in_scope(call: Node, subject: Node) -> Node | None:
    """Return the innermost statement around a call such that a variable declared before it is in scope at `subject`."""
    for outer in (call, *ancestors(call)):
        if outer.parent and outer.parent.type == "statement_list" and contains(outer.parent, subject):
            return outer
    return None


def is_own_alias(flow: Flow, value: ExposedValue, comparison: Comparison) -> bool:
    """Whether the test itself, before the call, made both sides names for one object or for shallow copies of it."""
    one, other = comparison.sides
    bindings = [binding for side in comparison.sides for _, binding in flow.subjects(side)]
    bound_before = all(binding.visible_from <= value.passed_in.start_byte for binding in bindings)
    rebound = any(is_assigned(use) for binding in bindings for use in binding.uses)
    return bound_before and not rebound and bool(roots(flow, one) & roots(flow, other))

"""Rewriting a test to compare against a snapshot that the code under test cannot reach."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest

from tree_sitter import Node

from mutators.go.syntax import imports
from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import callee, child, holds, operator, statement_of
from mutators.go.syntax.scopes import Binding, is_assigned
from mutators.go.syntax.source import Source, ancestors, find
from mutators.go.tests.checks.reading import Reading
from mutators.go.tests.package import Package
from mutators.go.tests.repairs.comparisons import Comparison, comparisons, expected_sides, is_comparing, roots
from mutators.go.tests.repairs.copies import Copy, copies
from mutators.go.tests.repairs.flow import MOST_STEPS, Flow
from mutators.go.tests.repairs.showing import showing
from mutators.go.tests.repairs.value_types import kind_of
from mutators.model import Edit, Repair


@dataclass
class _Snapshot:
    """One value to copy, and the places that should use the copy."""

    subject: Node
    binding: Binding
    before: Node  # the statement that hands it over
    uses: list[tuple[Node, Comparison]] = field(default_factory=list)


def repairs(test: Declaration, package: Package, reading: Reading, at_base: Collection[str]) -> Iterator[Repair]:
    """Those of the test, then those of the helpers that make the call and compare for it."""
    yield from _own_repairs(test, package, reading, at_base)
    for helper, inner, check in reading.helpers:
        for each in _own_repairs(helper, package, inner, ()):
            yield replace(each, line=check.lines.first, own_alias=False, at_base=check.text in at_base)


def _own_repairs(test: Declaration, package: Package, reading: Reading, at_base: Collection[str]) -> Iterator[Repair]:
    if not (assertions := reading.assertions):
        return iter(())
    flow = Flow(test, package, [node for node, _ in assertions if is_comparing(test.source, node)])
    snapshots: dict[tuple[str, Node], _Snapshot] = {}
    for comparison in (each for node, check in assertions for each in comparisons(flow, node, check)):
        for side in expected_sides(flow, comparison):
            for subject, binding, before in _exposed(flow, side, comparison.assertion):
                snapshot = snapshots.setdefault(
                    (test.source.text(subject), before), _Snapshot(subject, binding, before)
                )
                snapshot.uses.append((subject, comparison))
    # The lab tries only so many, so each value's best repair goes before any second best.
    alternatives = [_alternatives(flow, snapshot, at_base) for snapshot in snapshots.values()]
    return filter(None, chain.from_iterable(zip_longest(*alternatives)))


def _alternatives(flow: Flow, snapshot: _Snapshot, at_base: Collection[str]) -> Iterator[Repair]:
    name, text, first = _free_name(flow.test), flow.source.text(snapshot.subject), snapshot.uses[0][1]
    kind = kind_of(flow, snapshot.subject, snapshot.binding)
    for copy in copies(flow, snapshot.subject, snapshot.binding, kind, name):
        edits = _edits(flow, snapshot, copy, name)
        # Insertions at one place keep their order: imports go before the repair's, and the rest after its snapshot.
        imported, *shown = showing(flow.source, text, snapshot.before.start_byte, first.assertion)
        yield Repair(
            line=first.check.lines.first,
            subject=text,
            edits=edits,
            showing_values=(imported, *edits, *shown),
            own_alias=all(_is_own_alias(flow, snapshot, each) for _, each in snapshot.uses),
            at_base=first.check.text in at_base,
        )


def _exposed(flow: Flow, expression: Node, check: Node, depth: int = 0) -> Iterator[tuple[Node, Binding, Node]]:
    """The parts of an expected value that were handed over before the check, each with the statement that did it."""
    for subject, binding in flow.subjects(expression):
        deadline = min(check.end_byte, (statement_of(subject) or check).end_byte)
        if before := _first_handover(flow, subject, binding, deadline):
            yield subject, binding, before
        elif depth < MOST_STEPS:
            # Built after the call, perhaps from something that the call was given.
            is_field = subject.type == "selector_expression"
            sources = flow.column(binding, flow.source.field(subject, "field")) if is_field else [flow.initial(binding)]
            yield from (each for value in sources if value for each in _exposed(flow, value, check, depth + 1))


def _first_handover(flow: Flow, subject: Node, binding: Binding, deadline: int) -> Node | None:
    ready = max(
        [
            binding.visible_from,
            *(each.end_byte for each in flow.writes(subject, binding) if each.end_byte <= subject.start_byte),
        ]
    )
    calls = flow.handovers(subject, binding)
    for call in calls:
        if ready <= call.start_byte < deadline:
            # The snapshot must be in scope at the check.
            for statement in (call, *ancestors(call)):
                if statement.parent and statement.parent.type == "statement_list" and holds(statement.parent, subject):
                    if ready <= statement.start_byte <= subject.start_byte:
                        return statement
                    break
    # A check in a fake's callback stands before the call, and runs during it.
    callbacks = [each for each in ancestors(subject) if each.type == "func_literal" and each.start_byte >= ready]
    if callbacks and any(call.start_byte >= callbacks[-1].end_byte for call in calls):
        return statement_of(callbacks[-1])
    return None


def _is_own_alias(flow: Flow, snapshot: _Snapshot, comparison: Comparison) -> bool:
    one, other = comparison.sides
    bindings = [binding for side in comparison.sides for _, binding in flow.subjects(side)]
    bound_before = all(each.visible_from <= snapshot.before.start_byte for each in bindings)
    rebound = any(is_assigned(use) for each in bindings for use in each.uses)
    return bound_before and not rebound and bool(roots(flow, one) & roots(flow, other))


def _free_name(test: Declaration) -> str:
    names = ("expected", "snapshot", "original", *(f"snapshot{number}" for number in range(2, len(test.words) + 3)))
    return next(name for name in names if name not in test.words)


def _edits(flow: Flow, snapshot: _Snapshot, copy: Copy, name: str) -> tuple[Edit, ...]:
    source, start = flow.source, snapshot.before.start_byte
    indent = source.indent(start)
    text = "".join(f"{line}\n{indent}" for line in copy.lines)
    packages = [each for each in ("maps", "slices") if f"{each}.Clone(" in text]
    missing = [f'"{each}"' for each in packages if all(other.name != each for other in source.imports)]
    places = {use for use, _ in snapshot.uses} | {
        each for use in snapshot.uses for each in _in_message(flow, snapshot, *use)
    }
    replacements = sorted(_replacement(source, place, name, copy) for place in places)
    return (*imports.additions(source, missing), source.insert(start, text), *replacements)


def _in_message(flow: Flow, snapshot: _Snapshot, use: Node, comparison: Comparison) -> Iterator[Node]:
    """The failure message should show what was compared."""
    guard = comparison.assertion.parent
    if guard and guard.type == "if_statement" and holds(guard, use):
        for call in find(child(guard, "consequence"), "call_expression"):
            if re.search(r"\.(Error|Fatal)f?$", callee(flow.source, call)):
                found = flow.subjects(child(call, "arguments"))
                yield from (
                    each
                    for each, binding in found
                    if binding is snapshot.binding and flow.source.text(each) == flow.source.text(use)
                )


def _replacement(source: Source, place: Node, name: str, copy: Copy) -> Edit:
    parent = place.parent
    if not copy.is_pointee or not parent or parent.type == "selector_expression":
        return source.replace(place, name)
    if parent.type == "unary_expression" and operator(parent) == "*":
        return source.replace(parent, name)
    return source.replace(place, f"&{name}")

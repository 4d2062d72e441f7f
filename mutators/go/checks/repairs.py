"""Rewriting a test to compare against a snapshot that the code under test cannot reach."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from tree_sitter import Node

from mutators.go import imports
from mutators.go.checks.copies import Copy, copies
from mutators.go.checks.flow import MOST_STEPS, Flow, without_address
from mutators.go.checks.kinds import kind_of
from mutators.go.checks.package import Package
from mutators.go.checks.showing import showing
from mutators.go.declarations import Declaration
from mutators.go.scopes import Binding, is_assigned
from mutators.go.source import Source, ancestors, find, walk
from mutators.go.syntax import arguments, bare, callee, child, holds, operator, statement_of
from mutators.model import Check, Edit, Repair

_COMPARES = re.compile(r"(?i)equal|diff|compare|match|exactly|equivalent")
_EXPECTATION = re.compile(r"(?i)want|exp|orig|before")


@dataclass(frozen=True)
class _Comparison:
    sides: tuple[Node, Node]
    assertion: Node
    check: Check


@dataclass
class _Snapshot:
    """One value to copy, and the places that should use the copy."""

    subject: Node
    binding: Binding
    before: Node  # the statement that hands it over
    uses: list[tuple[Node, _Comparison]] = field(default_factory=list)


def repairs(
    test: Declaration, package: Package, assertions: Sequence[tuple[Node, Check]], at_base: Collection[str]
) -> Iterator[Repair]:
    flow = Flow(test, package)
    snapshots: dict[tuple[str, Node], _Snapshot] = {}
    for comparison in (each for node, check in assertions for each in _comparisons(flow, node, check)):
        for side in _expected_sides(flow, comparison):
            for subject, binding, before in _exposed(flow, side, comparison.assertion):
                snapshot = snapshots.setdefault(
                    (test.source.text(subject), before), _Snapshot(subject, binding, before)
                )
                snapshot.uses.append((subject, comparison))
    for snapshot in snapshots.values():
        kind = kind_of(flow, snapshot.subject, snapshot.binding)
        name = _free_name(test)
        for copy in copies(flow, snapshot.subject, snapshot.binding, kind, name) if kind.form != "scalar" else ():
            first = snapshot.uses[0][1]
            edits = _edits(flow, snapshot, copy, name)
            text = test.source.text(snapshot.subject)
            yield Repair(
                line=first.check.lines.first,
                subject=text,
                edits=edits,
                showing_values=_in_order(
                    edits, showing(test.source, text, snapshot.before.start_byte, first.assertion)
                ),
                own_alias=all(_is_own_alias(flow, snapshot, each) for _, each in snapshot.uses),
                at_base=first.check.text in at_base,
            )


def _in_order(repair: tuple[Edit, ...], shown: list[Edit]) -> tuple[Edit, ...]:
    """Where both insert at one place, the imports of `shown` go first and the rest after the snapshot."""
    return (shown[0], *repair, *shown[1:])


def _comparisons(flow: Flow, assertion: Node, check: Check) -> Iterator[_Comparison]:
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
            yield _Comparison((bare(sides[0]), bare(sides[1])), assertion, check)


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


def _expected_sides(flow: Flow, comparison: _Comparison) -> list[Node]:
    """The side that is named as an expectation, else both: the lab drops a snapshot of the wrong one."""
    named = [side for side in comparison.sides if _EXPECTATION.search(flow.source.text(side).partition("(")[0])]
    if len(named) == 1:
        return named
    passed = [side for side in comparison.sides if _is_passed(flow, side)]
    others = [side for side in comparison.sides if side not in passed and _is_name(flow, side)]
    own = [side for side in others if any(_root(flow, side) & _root(flow, each) for each in passed)]
    return own or list(comparison.sides)


def _is_passed(flow: Flow, side: Node) -> bool:
    text = flow.source.text(without_address(side))
    return any(
        flow.source.text(without_address(each)) == text
        for call in flow.calls
        for each in (*arguments(call), *child(call, "function").children[:1])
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
    for call in flow.handovers(subject, binding):
        if ready <= call.start_byte < deadline:
            # The snapshot must be in scope at the check.
            for statement in (call, *ancestors(call)):
                if statement.parent and statement.parent.type == "statement_list" and holds(statement.parent, subject):
                    if ready <= statement.start_byte <= subject.start_byte:
                        return statement
                    break
    return None


def _root(flow: Flow, side: Node) -> set[Node]:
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


def _is_own_alias(flow: Flow, snapshot: _Snapshot, comparison: _Comparison) -> bool:
    one, other = comparison.sides
    bindings = [binding for side in comparison.sides for _, binding in flow.subjects(side)]
    bound_before = all(each.visible_from <= snapshot.before.start_byte for each in bindings)
    rebound = any(is_assigned(use) for each in bindings for use in each.uses)
    return bound_before and not rebound and bool(_root(flow, one) & _root(flow, other))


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


def _in_message(flow: Flow, snapshot: _Snapshot, use: Node, comparison: _Comparison) -> Iterator[Node]:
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

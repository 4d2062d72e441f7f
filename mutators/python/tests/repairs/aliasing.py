"""Checks whose expected side the code under test could write to."""

from collections.abc import Iterator

import libcst as cst

from mutators.model import Repair
from mutators.python.syntax.nodes import Node, last_name, walk
from mutators.python.syntax.queries import reference
from mutators.python.tests.assertions import Side, compared, is_assertion_name
from mutators.python.tests.checks.reading import Reading
from mutators.python.tests.function import SELF, Function
from mutators.python.tests.repairs.copies import Copy, existing_copy
from mutators.python.tests.repairs.snapshots import Snapshots
from mutators.python.tests.repairs.steps import Step, first_call_that_reaches, steps_to
from mutators.python.tests.repairs.values import (
    Path,
    held,
    is_plain_data,
    is_worth_copying,
    mentioned,
    path_of,
    related,
    unit,
)


def repairs(test: Function, reading: Reading) -> Iterator[tuple[Node, Repair]]:
    """Each with its check. A helper in the test's file is repaired like the test."""
    live = {node for node, check in reading.checks if not check.dead}
    helpers = {helper.node: helper for helper in reading.helpers if helper.module is test.module}
    for function in (test, *helpers.values()):
        snapshots = Snapshots(function)
        for node in function.nodes:
            if node in live or (type(node) is cst.Call and is_assertion_name(last_name(node))):
                for left, right in compared(node):
                    yield from ((node, repair) for repair in _repairs_of(snapshots, node, left, right))


def _repairs_of(snapshots: Snapshots, check: Node, left: Side, right: Side) -> list[Repair]:
    """Either side may be the expected one; it is the right-hand side more often."""
    function = snapshots.function
    steps = steps_to(function, check)
    sides = [(right, left), (left, right)] if steps else []
    for expected, actual in sides:
        if copy := existing_copy(function, steps, expected, actual):
            return [] if copy.is_sound else [_deepened(snapshots, copy, steps[-1])]
    for expected, actual in sides:
        if _is_container(function, check, expected) or _is_fixed(function, steps, actual):
            continue
        if found := _taken(snapshots, steps, expected, actual):
            return found
    return []


def _deepened(snapshots: Snapshots, copy: Copy, check: Step) -> Repair:
    return snapshots.deepen(copy.binding, copy.value, copy.original, check.statement, copy.is_own_alias)


def _is_container(function: Function, check: Node, side: Side) -> bool:
    """The right of `in`, which is what the code has filled."""
    parent = function.source.parent(side[0]) if side else None
    if isinstance(parent, cst.ComparisonTarget):
        return isinstance(parent.operator, cst.In)
    return isinstance(check, cst.Call) and last_name(check) == "assertIn" and parent is check.args[1]


def _is_fixed(function: Function, steps: list[Step], side: Side) -> bool:
    """Nothing that the code under test does can show on this side, so it is the expected one."""
    if not all(is_plain_data(function, node) for node in side):
        return False
    names = {path_of(part)[:1] for node in side for part in held(node)}
    uses = [path for step in steps[:-1] if not step.binds(names) for path in mentioned(step.statement)]
    own = all(name in function.bound or name in function.table for (name,) in names)
    return own and names.isdisjoint(path[:1] for path in (*uses, *steps[-1].handed_over))


def _taken(snapshots: Snapshots, steps: list[Step], expected: Side, actual: Side) -> list[Repair]:
    """A new snapshot for each object on the expected side that the code can reach."""
    function = snapshots.function
    opposite = [path_of(node) for side in actual for node in held(side, constructors=False)]
    given = {path for step in steps for path in step.handed_over}
    uses: dict[Path, list[Node]] = {}
    for node in (node for side in expected for node in held(side)):
        if not any(related(path_of(node), path) for path in opposite):
            subject = _subject(node, given)
            uses.setdefault(path_of(subject), []).append(subject)
    return [
        snapshots.take(nodes, step.statement, steps[-1].statement)
        for path, nodes in uses.items()
        if _can_be_copied(function, steps[-1], nodes[0]) and (step := first_call_that_reaches(function, steps, path))
    ]


def _subject(node: Node, given: set[Path]) -> Node:
    """Of `want.rows[0]`, the outermost object that is handed over, or else the variable."""
    chain = [node]
    while chain[-1] is not unit(node) and isinstance(chain[-1], cst.Attribute | cst.Subscript):
        chain.append(chain[-1].value)
    handed = [link for link in reversed(chain) if path_of(link) in given]
    shares_variable = any(related(path, path_of(chain[-1])) for path in given)
    return handed[0] if handed else node if shares_variable else chain[-1]


def _can_be_copied(function: Function, check: Step, subject: Node) -> bool:
    """The variable of a comprehension is not there yet."""
    inner = {reference(name) for node in check.nodes if type(node) is cst.CompFor for name in walk(node.target)}
    return (
        reference(subject) not in SELF
        and not any(type(node) is cst.Name and node.value in inner for node in walk(subject))
        and is_worth_copying(function, unit(subject))
    )

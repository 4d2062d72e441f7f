"""Checks whose expected side the code under test could write to."""

from collections.abc import Iterator

import libcst as cst

from mutators.model import Repair
from mutators.python.syntax.nodes import Node, last_name, walk
from mutators.python.syntax.queries import reference
from mutators.python.tests.assertions import ComparedSide, compared_sides, is_assertion_name
from mutators.python.tests.checks.reading import Reading
from mutators.python.tests.function import SELF, SuiteFunction
from mutators.python.tests.repairs.copies import existing_copy
from mutators.python.tests.repairs.snapshots import Compared, SnapshotWriter
from mutators.python.tests.repairs.steps import FlowStep, first_call_that_reaches, steps_to
from mutators.python.tests.values import (
    AccessPath,
    base_variable,
    held_objects,
    is_plain_data,
    is_worth_copying,
    mentioned_paths,
    overlaps,
    path_of,
)


def repairs(test: SuiteFunction, reading: Reading) -> Iterator[tuple[Node, Repair]]:
    """Yield each repair with its check. A helper in the test's file is repaired like the test."""
    live = {node for node, check in reading.checks if not check.dead}
    helpers = {helper.node: helper for helper in reading.helpers if helper.module is test.module}
    for function in (test, *helpers.values()):
        snapshots = SnapshotWriter(function)
        for node in function.nodes:
            if node in live or (type(node) is cst.Call and is_assertion_name(last_name(node))):
                for left, right in compared_sides(node):
                    yield from ((node, repair) for repair in _repairs_of(snapshots, node, left, right))


def _repairs_of(snapshots: SnapshotWriter, check: Node, left: ComparedSide, right: ComparedSide) -> list[Repair]:
    """Repair one comparison. Either side may be the expected one, so the right is tried and then the left."""
    function = snapshots.function
    steps = steps_to(function, check)
    if not steps:
        return []
    sides = [(right, left), (left, right)]
    for expected, actual in sides:
        if copy := existing_copy(function, steps, expected, actual):
            return [] if copy.is_sound else [snapshots.deepen(copy, Compared(steps[-1].statement, actual))]
    for expected, actual in sides:
        if _is_right_of_in(function, check, expected) or _is_fixed(function, steps, actual):
            continue
        if found := _new_snapshots(snapshots, steps, expected, actual):
            return found
    return []


def _is_right_of_in(function: SuiteFunction, check: Node, side: ComparedSide) -> bool:
    """Whether this side is the container of an `in`. That holds the results, so it is never the expected side."""
    parent = function.source.parent(side[0]) if side else None
    if isinstance(parent, cst.ComparisonTarget):
        return isinstance(parent.operator, cst.In)
    return isinstance(check, cst.Call) and last_name(check) == "assertIn" and parent is check.args[1]


def _is_fixed(function: SuiteFunction, steps: list[FlowStep], side: ComparedSide) -> bool:
    """Whether nothing that production code does can show on this side, which makes it the expected one."""
    if not all(is_plain_data(function, node) for node in side):
        return False
    names = {path_of(part)[:1] for node in side for part in held_objects(node)}
    uses = [path for step in steps[:-1] if not step.binds(names) for path in mentioned_paths(step.statement)]
    own = all(name in function.bound or name in function.table for (name,) in names)
    return own and names.isdisjoint(path[:1] for path in (*uses, *steps[-1].handed_over))


def _new_snapshots(
    snapshots: SnapshotWriter, steps: list[FlowStep], expected: ComparedSide, actual: ComparedSide
) -> list[Repair]:
    """Return a repair for each object on the expected side that production code can reach."""
    function = snapshots.function
    opposite = [path_of(node) for side in actual for node in held_objects(side, constructors=False)]
    given = {path for step in steps for path in step.handed_over}
    uses: dict[AccessPath, list[Node]] = {}
    for value in expected:
        for node in held_objects(value):
            if not any(overlaps(path_of(node), path) for path in opposite):
                subject = _subject(node, given)
                uses.setdefault(path_of(subject), []).append(subject)
    check, found = steps[-1], []
    compared = Compared(check.statement, actual, [node for value in expected for node in held_objects(value)])
    for path, nodes in uses.items():
        if _can_be_copied(function, check, nodes[0]) and (call := first_call_that_reaches(function, steps, path)):
            found.append(snapshots.take(nodes, call.statement, compared))
    return found


def _subject(node: Node, given: set[AccessPath]) -> Node:
    """Choose what to copy of a path such as `want.rows[0]`: the outermost part that is handed over, if any."""
    chain = [node]
    while chain[-1] is not base_variable(node) and isinstance(chain[-1], cst.Attribute | cst.Subscript):
        chain.append(chain[-1].value)
    handed = [link for link in reversed(chain) if path_of(link) in given]
    if handed:
        return handed[0]
    shares_variable = any(overlaps(path, path_of(chain[-1])) for path in given)
    return node if shares_variable else chain[-1]


def _can_be_copied(function: SuiteFunction, check: FlowStep, subject: Node) -> bool:
    """Whether the subject is worth a copy and exists before the check, unlike the variable of a comprehension."""
    targets = [node.target for node in check.nodes if type(node) is cst.CompFor]
    loop_variables = {reference(name) for target in targets for name in walk(target)}
    return (
        reference(subject) not in SELF
        and not any(type(node) is cst.Name and node.value in loop_variables for node in walk(subject))
        and is_worth_copying(function, base_variable(subject))
    )

"""Checks whose expected side the code under test could write to, and where a snapshot of it belongs."""

import re
from collections.abc import Iterator, Sequence

import libcst as cst

from mutators.model import Repair
from mutators.python.checks.assertions import MOCK_ASSERTIONS, condition, is_assertion, is_assertion_name
from mutators.python.checks.function import SELF, Function
from mutators.python.checks.nodes import calls, positional, reference, words
from mutators.python.checks.reading import Reading
from mutators.python.checks.snapshots import Snapshots
from mutators.python.checks.steps import Step, steps_to
from mutators.python.checks.values import (
    DISPLAYS,
    Path,
    copied,
    held,
    is_plain_data,
    is_worth_copying,
    mentioned,
    origins,
    path_of,
    related,
)
from mutators.python.syntax import Node, dotted, last_name, walk

_EQUALITY = {"equal", "equals", "eq", "allclose", "close", "in", "same", "matches", "subset"}
_SNAPSHOT = {"original", "orig", "before", "snapshot", "backup", "saved", "old", "initial", "previous", "expected"}
_UNCHANGED = re.compile(
    r"\b(un(changed|touched|modified|altered)|intact|alone|pure|preserv|keeps?\b|pristine"
    r"|(not|no|t|never|without|doesnt)\b.{0,20}\b(mutat|modif|chang|alter|touch|writ|leak|side|sort))"
)
_SHARING = re.compile(r"\b(shar|alias|same|identi|in ?place|reflect|view|live|propagat|through|visible|mutat|shallow)")


def repairs(test: Function, reading: Reading) -> Iterator[tuple[Node, Repair]]:
    """Each with its check. A helper in the test's file is repaired like the test."""
    live = {node for node, check in reading.checks if not check.dead}
    helpers = {helper.node: helper for helper in reading.helpers if helper.module is test.module}
    for function in (test, *helpers.values()):
        snapshots = Snapshots(function)
        for node in function.nodes:
            if node in live or (type(node) is cst.Call and is_assertion_name(last_name(node))):
                for left, right in _compared(node):
                    yield from ((node, repair) for repair in _repairs_of(function, node, left, right, snapshots))


def _compared(check: Node) -> Iterator[tuple[Sequence[Node], Sequence[Node]]]:
    """The two sides of each equality in a check."""
    if asserted := condition(check):
        yield from _equalities(asserted[0])
    elif type(check) is cst.Call:
        name, arguments = last_name(check), positional(check)
        if name in MOCK_ASSERTIONS:
            yield [check], [argument.value for argument in check.args]
        elif _EQUALITY.intersection(words(name)) and "not" not in words(name) and len(arguments) > 1:
            yield arguments[:1], arguments[1:2]


def _equalities(test: Node) -> Iterator[tuple[Sequence[Node], Sequence[Node]]]:
    match test:
        case cst.BooleanOperation(left, cst.And(), right):
            yield from _equalities(left)
            yield from _equalities(right)
        case cst.Comparison(left, comparisons):
            for comparison in comparisons:
                if isinstance(comparison.operator, cst.Equal | cst.In):
                    yield [left], [comparison.comparator]
                left = comparison.comparator
        case cst.Call(cst.Name("all"), [cst.Arg(cst.GeneratorExp(item) | cst.ListComp(item))]):
            yield from _equalities(item)
        case cst.Call(func, [first, second, *_]) if last_name(func) in ("array_equal", "allclose"):
            yield [first.value], [second.value]
        case cst.Call(cst.Attribute(owner, cst.Name("equals")), [other]):
            yield [owner], [other.value]


def _repairs_of(
    function: Function, check: Node, left: Sequence[Node], right: Sequence[Node], snapshots: Snapshots
) -> list[Repair]:
    """Either side may be the expected one; it is the right-hand side more often."""
    steps = steps_to(function, check)
    sides = [(right, left), (left, right)] if steps else []
    for expected, actual in sides:
        if repair := _deepened(function, steps, expected, actual, snapshots):
            return [repair]
    for expected, actual in sides:
        if not _is_fixed(function, steps, actual) and (found := _taken(function, steps, expected, actual, snapshots)):
            return found
    return []


def _deepened(
    function: Function, steps: list[Step], expected: Sequence[Node], actual: Sequence[Node], snapshots: Snapshots
) -> Repair | None:
    """For `before = dict(stored)`, where the test has a snapshot already."""
    name = path_of(expected[0]) if len(expected) == 1 and type(expected[0]) is cst.Name else ()
    bound = [
        (at, value) for at, step in enumerate(steps) for target, value in step.bindings() if path_of(target) == name
    ]
    if not name or not bound:
        return None
    at, value = bound[-1]
    source = copied(function, value)
    if source is None or type(steps[at].statement) is not cst.SimpleStatementLine:
        return None
    original, later = path_of(source), steps[at + 1 :]
    compared = any(related(path_of(node), original) for side in actual for node in held(side))
    if any(step.writes([original]) for step in later) or not is_worth_copying(function, _unit(source)):
        return None
    if compared:
        touched = any(step.calls(function) for step in later)
    else:
        touched = any(related(path, original) for step in later for path in step.hands_over(function))
    if not touched or (value is not source and _is_flat(function, source, steps)):
        return None
    own_alias = (
        len(actual) == 1
        and path_of(actual[0]) == original
        and not any(step.writes([name]) for step in later)
        and _means_unchanged(function, steps, source, expected[0])
    )
    return snapshots.deepen(steps[at].statement, value, source, steps[-1].statement, own_alias)


def _is_flat(function: Function, source: Node, steps: list[Step]) -> bool:
    """Then a shallow copy is as good as a deep one."""
    found = origins(function, reference(source)) if reference(source) else []
    return (
        bool(found)
        and sum(step.writes([path_of(source)]) for step in steps) <= 1
        and all(
            isinstance(value, DISPLAYS) and not any(is_worth_copying(owner, cell.value) for cell in value.elements)
            for owner, value in found
        )
    )


def _means_unchanged(function: Function, steps: list[Step], source: Node, snapshot: Node) -> bool:
    names = {path_of(source), path_of(snapshot)}
    if not is_plain_data(function, source) or any(step.writes(names) for step in steps if not _binds(step, names)):
        return False
    for node in function.nodes:  # another check on either name may show that a change, or sharing, is wanted
        if is_assertion(node) and steps[-1].statement not in function.ancestors(node):
            sides = [side for pair in _compared(node) for sides in pair for side in sides]
            sides += [inner.left for inner in walk(node) if type(inner) is cst.Comparison]
            sides += positional(node) if type(node) is cst.Call else []
            if any(related(path_of(part), name) for side in sides for part in held(side) for name in names):
                return False
    title = " ".join(words(f"{function.name} {function.node.get_docstring() or ''}"))
    if _UNCHANGED.search(title):
        return True
    return not _SHARING.search(title) and bool(_SNAPSHOT.intersection(words(f"{dotted(snapshot)} {dotted(source)}")))


def _binds(step: Step, names: set[Path]) -> bool:
    return any(path_of(target) in names for target, _ in step.bindings())


def _is_fixed(function: Function, steps: list[Step], side: Sequence[Node]) -> bool:
    """Nothing that the code under test does can show on this side, so it is the expected one."""
    given = [path for step in steps for path in (*step.hands_over(function), *step.receivers(function))]
    return all(
        is_plain_data(function, node) and not any(related(one, other) for one in mentioned(node) for other in given)
        for node in side
    )


def _taken(
    function: Function, steps: list[Step], expected: Sequence[Node], actual: Sequence[Node], snapshots: Snapshots
) -> list[Repair]:
    """A new snapshot for each object on the expected side that the code can reach."""
    opposite = [path_of(node) for side in actual for node in held(side, constructors=False)]
    given = {path for step in steps for path in step.hands_over(function)}
    uses: dict[Path, list[Node]] = {}
    for node in (node for side in expected for node in held(side)):
        if not any(related(path_of(node), path) for path in opposite):
            subject = _subject(node, given)
            uses.setdefault(path_of(subject), []).append(subject)
    return [
        snapshots.take(nodes, step.statement, steps[-1].statement)
        for path, nodes in uses.items()
        if _can_be_named_earlier(function, steps, nodes[0]) and (step := _place(function, steps, path))
    ]


def _subject(node: Node, given: set[Path]) -> Node:
    """Of `want.rows[0]`, the outermost object that is handed over, or else the variable."""
    chain = [node]
    while chain[-1] is not _unit(node) and isinstance(chain[-1], cst.Attribute | cst.Subscript):
        chain.append(chain[-1].value)
    handed = [link for link in reversed(chain) if path_of(link) in given]
    shares_variable = any(related(path, path_of(chain[-1])) for path in given)
    return handed[0] if handed else node if shares_variable else chain[-1]


def _unit(node: Node) -> Node:
    """The variable that a path starts from; `self.name` and `module.CONSTANT` count as one."""
    if isinstance(node, cst.Attribute) and (reference(node.value) in SELF or node.attr.value.isupper()):
        return node
    return _unit(node.value) if isinstance(node, cst.Attribute | cst.Subscript) else node


def _can_be_named_earlier(function: Function, steps: list[Step], subject: Node) -> bool:
    inner = {path_of(name) for node in steps[-1].nodes() if type(node) is cst.CompFor for name in walk(node.target)}
    return (
        reference(subject) not in SELF
        and not inner.intersection(map(path_of, walk(subject)), {path_of(_unit(subject))})
        and is_worth_copying(function, _unit(subject))
    )


def _place(function: Function, steps: list[Step], subject: Path) -> Step | None:
    """The first call that can reach the object, once the test has finished setting it up."""
    parts = _parts(function, steps, subject)
    start = max((at + 1 for at, step in enumerate(steps[:-1]) if step.writes(parts)), default=0)
    handed = _handovers(function, steps, parts)
    if _is_reachable_from_the_start(function, parts):
        handed = [0, *handed]
    while len(handed) > 1 and _only_calls_helper(function, steps[handed[0]]):
        handed.pop(0)
    calling = [at for at in range(max(start, handed[0]), len(steps)) if steps[at].calls(function)] if handed else []
    if not calling:
        return None
    at = calling[0]
    while at > start and steps[at - 1].opens_block and isinstance(steps[at - 1].statement, cst.With | cst.Try):
        at -= 1
    return steps[at]


def _parts(function: Function, steps: list[Step], subject: Path) -> set[Path]:
    """The object, and the changeable objects that it was built around."""
    parts = {subject}
    for step in reversed(steps):
        for target, value in step.bindings():
            if any(related(path_of(target), part) for part in parts):
                parts |= {path_of(node) for node in held(value) if is_worth_copying(function, _unit(node))}
    for part in list(parts):  # another column of the table may hold the very same object
        cells = function.table.get(str(part[0]), [])
        for name, others in function.table.items():
            pairs = zip(cells, others, strict=False)
            if any(reference(cell) and reference(cell) == reference(other) for cell, other in pairs):
                parts.add((name, *part[1:]))
    return parts


def _handovers(function: Function, steps: list[Step], parts: set[Path]) -> list[int]:
    """The steps that give the object to other code, bare or inside something else."""
    carriers, found = set(parts), []
    for at, step in enumerate(steps):
        if any(related(path, carrier) for path in step.hands_over(function) for carrier in carriers):
            found.append(at)
        for target, value in step.bindings():
            inside = mentioned(value) if isinstance(value, cst.BaseSuite | cst.Lambda) else map(path_of, held(value))
            if any(related(path, carrier) for path in inside for carrier in carriers):
                carriers.add(path_of(target))
    return found


def _is_reachable_from_the_start(function: Function, parts: set[Path]) -> bool:
    """A fixture or the set-up has handed it over, or it belongs to the code under test."""
    globals_ = (".".join(map(str, part)) for part in parts if not function.is_local(str(part[0])))
    if any(function.module.origin(name) == "production" for name in globals_):
        return True
    fixtures = [fixture for fixture in map(function.fixture, function.parameters) if fixture]
    given = (
        argument for owner in (*fixtures, *function.set_up) for call in calls(owner.node.body) for argument in call.args
    )
    shared = [part for part in parts if part[0] not in function.bound]
    return any(related(path, part) for argument in given for path in mentioned(argument) for part in shared)


def _only_calls_helper(function: Function, step: Step) -> bool:
    """Such as `fill_in(want)`, which is part of the set-up."""
    made = step.calls(function)
    return len(made) == 1 and function.is_discarded(made[0]) and function.find(dotted(made[0].func)) is not None

"""A snapshot that the test takes itself, as in `before = dict(stored)`, and whether it is deep enough."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import libcst as cst

from mutators.names import parts
from mutators.python.syntax.nodes import Node, dotted, last_name, walk
from mutators.python.syntax.queries import positional_arguments, reference
from mutators.python.tests.assertions import ComparedSide, compared_sides, is_assertion
from mutators.python.tests.function import SuiteFunction
from mutators.python.tests.repairs.steps import FlowStep
from mutators.python.tests.values import (
    DISPLAYS,
    AccessPath,
    base_variable,
    held_objects,
    is_plain_data,
    is_worth_copying,
    overlaps,
    path_of,
    possible_values,
)

_COPIERS = ("dict", "list", "set", "tuple", "copy.copy", "dataclasses.replace")
_SNAPSHOT = {
    *("original", "orig", "before", "snapshot", "backup", "saved", "old", "initial", "previous", "expected", "want"),
    *("copy", "keeps", "kept", "preserves", "preserved", "leaves"),
}
_UNCHANGED = re.compile(
    r"\b(un(changed|touched|modified|altered)|intact|alone|pure|pristine"
    r"|(not|no|t|never|without|doesnt)\b.{0,20}\b(mutat|modif|chang|alter|touch|writ|leak|side|sort))"
)
_SHARING = re.compile(r"\b(shar|alias|same|identi|in ?place|reflect|view|live|propagat|through|visible|mutat|shallow)")


@dataclass(frozen=True)
class ExistingCopy:
    """A statement such as `before = dict(stored)`, where `dict(stored)` is the value and `stored` the original."""

    binding: Node  # its line
    value: Node
    original: Node
    is_sound: bool  # no write to the original can reach it
    is_own_alias: bool


def existing_copy(
    function: SuiteFunction, steps: list[FlowStep], expected: ComparedSide, actual: ComparedSide
) -> ExistingCopy | None:
    """Return how the expected side was made, if it is a copy or an alias of an object that production code gets."""
    name = path_of(expected[0]) if len(expected) == 1 and type(expected[0]) is cst.Name else ()
    if not name:
        return None
    bound = [(at, value) for at, step in enumerate(steps) for target, value in step.bindings if target == name]
    if not bound:
        return None
    at, value = bound[-1]
    source = _copied(function, value)
    if source is None or type(steps[at].statement) is not cst.SimpleStatementLine:
        return None
    original, later = path_of(source), steps[at + 1 :]
    if any(step.writes([original]) for step in later) or not is_worth_copying(function, base_variable(source)):
        return None
    if any(overlaps(path_of(node), original) for side in actual for node in held_objects(side)):
        touched = any(step.calls for step in later)
    else:
        given = [path for step in later for path in step.handed_over]
        touched = name not in given and any(overlaps(path, original) for path in given)
    if not touched:
        return None
    is_untouched = _is_untouched(steps[:at], original)
    is_deep = isinstance(value, cst.Call) and last_name(value) == "deepcopy"
    is_sound = is_deep or (value is not source and is_untouched and _is_flat(function, source))
    is_own_alias = (
        is_untouched
        and [path_of(side) for side in actual] == [original]
        and not any(step.writes([name]) for step in later)
        and is_plain_data(function, source)
        and not _is_checked_elsewhere(function, steps[-1], {name, original})
        and _means_unchanged(function, source, expected[0])
    )
    return ExistingCopy(steps[at].statement, value, source, is_sound, is_own_alias)


def _copied(function: SuiteFunction, value: Node) -> Node | None:
    """Return the object of which a value is an alias or a copy."""
    inner: Node | None = None
    match value:
        case cst.Call(cst.Attribute(owner, cst.Name("copy" | "model_copy")), []):
            inner = owner
        case cst.Call(func, [cst.Arg(argument, keyword=None, star="")]):
            inner = argument if function.module.qualified(reference(func)) in (*_COPIERS, "copy.deepcopy") else None
        case cst.Dict([cst.StarredDictElement(inner)]) | cst.List([cst.StarredElement(inner)]):
            pass
        case cst.Subscript(owner, [cst.SubscriptElement(cst.Slice(lower, upper, step))]):
            inner = None if lower or upper or step else owner
        case _:
            inner = value
    return inner if inner and path_of(inner) else None


def _is_untouched(steps: list[FlowStep], path: AccessPath) -> bool:
    """Whether nothing has been put into the object since it was made."""
    return not any(
        step.writes([path]) or any(overlaps(path, other) for other in step.handed_over | step.receivers)
        for step in steps
        if not step.binds({path})
    )


def _is_flat(function: SuiteFunction, source: Node) -> bool:
    """Whether the object holds nothing that can change, so that a shallow copy is as good as a deep one."""
    found = possible_values(function, reference(source)) if reference(source) else []
    return bool(found) and all(
        isinstance(value, DISPLAYS) and not any(is_worth_copying(owner, cell.value) for cell in value.elements)
        for owner, value in found
    )


def _is_checked_elsewhere(function: SuiteFunction, check: FlowStep, names: set[AccessPath]) -> bool:
    """Whether another check is about either name, and so may show that a change, or sharing, is wanted."""
    others = [node for node in function.nodes if is_assertion(node) and node not in check.nodes]
    values = [value for other in others for value in _checked_values(other)]
    paths = [path_of(node) for value in values for node in held_objects(value)]
    return any(overlaps(path, name) for path in paths for name in names)


def _checked_values(check: Node) -> Iterator[Node]:
    for left, right in compared_sides(check):
        yield from (side for side in (*left, *right) if path_of(side))
    for node in walk(check):
        if type(node) is cst.Comparison:
            yield node.left
        elif type(node) is cst.ComparisonTarget and path_of(node.comparator):
            yield node.comparator
    if type(check) is cst.Call:
        yield from positional_arguments(check)


def _means_unchanged(function: SuiteFunction, source: Node, snapshot: Node) -> bool:
    """Whether the test's name, docstring and variables say that the object is meant to stay as it was."""
    title = " ".join(parts(f"{function.name} {function.node.get_docstring() or ''}"))
    if _UNCHANGED.search(title):
        return True
    hints = parts(f"{dotted(snapshot)} {dotted(source)} {title}")
    return not _SHARING.search(title) and bool(_SNAPSHOT.intersection(hints))

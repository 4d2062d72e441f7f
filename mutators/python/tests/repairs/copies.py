"""A snapshot that the test takes itself, as in `before = dict(stored)`, and whether it is deep enough."""

import re
from dataclasses import dataclass

import libcst as cst

from mutators.python.syntax.nodes import Node, dotted, last_name, walk
from mutators.python.syntax.queries import positional_arguments, reference, words
from mutators.python.tests.assertions import Side, compared, is_assertion
from mutators.python.tests.function import Function
from mutators.python.tests.repairs.steps import Step
from mutators.python.tests.repairs.values import (
    DISPLAYS,
    Path,
    held,
    is_plain_data,
    is_worth_copying,
    origins,
    path_of,
    related,
    unit,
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
class Copy:
    binding: Node  # its line
    value: Node
    original: Node
    is_sound: bool  # no write to the original can reach it
    is_own_alias: bool


def existing_copy(function: Function, steps: list[Step], expected: Side, actual: Side) -> Copy | None:
    """If the expected side is a copy or an alias of an object that the code under test gets."""
    name = path_of(expected[0]) if len(expected) == 1 and type(expected[0]) is cst.Name else ()
    bound = [(at, value) for at, step in enumerate(steps) for target, value in step.bindings if name and target == name]
    if not bound:
        return None
    at, value = bound[-1]
    source = _copied(function, value)
    if source is None or type(steps[at].statement) is not cst.SimpleStatementLine:
        return None
    original, later = path_of(source), steps[at + 1 :]
    if any(step.writes([original]) for step in later) or not is_worth_copying(function, unit(source)):
        return None
    if any(related(path_of(node), original) for side in actual for node in held(side)):
        touched = any(step.calls for step in later)
    else:
        given = [path for step in later for path in step.handed_over]
        touched = name not in given and any(related(path, original) for path in given)
    if not touched:
        return None
    as_written = _is_as_written(steps[:at], original)
    is_deep = isinstance(value, cst.Call) and last_name(value) == "deepcopy"
    is_sound = is_deep or (value is not source and as_written and _is_flat(function, source))
    is_own_alias = (
        as_written
        and [path_of(side) for side in actual] == [original]
        and not any(step.writes([name]) for step in later)
        and is_plain_data(function, source)
        and not _is_checked_elsewhere(function, steps[-1], {name, original})
        and _means_unchanged(function, source, expected[0])
    )
    return Copy(steps[at].statement, value, source, is_sound, is_own_alias)


def _copied(function: Function, value: Node) -> Node | None:
    """The object of which a value is an alias or a copy."""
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


def _is_as_written(steps: list[Step], path: Path) -> bool:
    """Nothing has been put into the object since it was made."""
    return not any(
        step.writes([path]) or any(related(path, other) for other in step.handed_over | step.receivers)
        for step in steps
        if not step.binds({path})
    )


def _is_flat(function: Function, source: Node) -> bool:
    """Then a shallow copy is as good as a deep one."""
    found = origins(function, reference(source)) if reference(source) else []
    return bool(found) and all(
        isinstance(value, DISPLAYS) and not any(is_worth_copying(owner, cell.value) for cell in value.elements)
        for owner, value in found
    )


def _is_checked_elsewhere(function: Function, check: Step, names: set[Path]) -> bool:
    """Another check on either name may show that a change, or sharing, is wanted."""
    sides: list[Node] = []
    for node in function.nodes:
        if is_assertion(node) and node not in check.nodes:
            sides += [side for left, right in compared(node) for side in (*left, *right) if path_of(side)]
            for inner in walk(node):
                sides += [inner.left] if type(inner) is cst.Comparison else []
                sides += [inner.comparator] if type(inner) is cst.ComparisonTarget and path_of(inner.comparator) else []
            sides += positional_arguments(node) if type(node) is cst.Call else []
    return any(related(path_of(part), name) for side in sides for part in held(side) for name in names)


def _means_unchanged(function: Function, source: Node, snapshot: Node) -> bool:
    title = " ".join(words(f"{function.name} {function.node.get_docstring() or ''}"))
    if _UNCHANGED.search(title):
        return True
    hints = words(f"{dotted(snapshot)} {dotted(source)} {title}")
    return not _SHARING.search(title) and bool(_SNAPSHOT.intersection(hints))

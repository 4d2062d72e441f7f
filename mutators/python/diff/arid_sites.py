"""Decides whether a whole site is arid."""

import libcst as cst

from mutators.python.arid.messages import is_message, is_raised, is_text
from mutators.python.arid.policy import ELSEWHERE, WORDING, Arid
from mutators.python.diff.differences import Difference
from mutators.python.diff.gains import added_side
from mutators.python.syntax.nodes import dotted


def why_arid(difference: Difference, arid: Arid) -> str | None:
    """Why the site is not worth a test, if both its old and its new code are arid."""
    if _gains_a_message(difference):
        return WORDING
    reasons: list[str | None] = []
    for file, nodes, parent in (
        (difference.head, difference.new, difference.new_parent),
        (difference.base, difference.old, difference.old_parent),
    ):
        reasons += [arid.within(file, node) for node in nodes]
        if not nodes and isinstance(parent, cst.BaseExpression) and not is_raised(file, parent):
            reasons.append(arid.within(file, parent))
    if reasons and all(reasons):
        return reasons[0]
    return ELSEWHERE if _matters_only_elsewhere(difference, arid) else None


def _matters_only_elsewhere(difference: Difference, arid: Arid) -> bool:
    """Whether it adds a guard for another platform or version, or changes one and leaves its answer here."""
    if side := added_side(difference):
        return arid.never_has(difference.head, side.node, side.value)
    if len(difference.old) != 1 or len(difference.new) != 1:
        return False
    before = arid.platforms.answer(difference.base, difference.old[0])
    return before is not None and before == arid.platforms.answer(difference.head, difference.new[0])


def _gains_a_message(difference: Difference) -> bool:
    """Whether the change turns `raise Error` or `raise Error(value)` into `raise Error("...")`."""
    if len(difference.old) != 1 or len(difference.new) != 1:
        return False
    file, old, new = difference.head, difference.old[0], difference.new[0]
    if type(difference.new_parent) is cst.Raise and type(new) is cst.Call and type(old) is not cst.Call:
        return dotted(old) == dotted(new) and all(is_text(argument.value) for argument in new.args)
    call = file.source.parent(difference.new_parent) if type(difference.new_parent) is cst.Arg else None
    return call is not None and is_raised(file, call) and type(old) is cst.Name and is_message(file, new)

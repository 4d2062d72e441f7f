"""Decides whether a whole site is arid."""

import libcst as cst

from mutators.python.arid import REPEATED_DEFAULT, WORDING, Arid, is_message, is_raised, is_text, repeats_zip_default
from mutators.python.diff.differences import Difference
from mutators.python.syntax.nodes import dotted


def why_arid(difference: Difference, arid: Arid) -> str | None:
    """Why the site is not worth a test, if both its old and its new code are arid."""
    if _gains_a_message(difference):
        return WORDING
    if not difference.old and all(repeats_zip_default(difference.new_parent, node) for node in difference.new):
        return REPEATED_DEFAULT
    reasons: list[str | None] = []
    for source, nodes, parent in (
        (difference.head.source, difference.new, difference.new_parent),
        (difference.base.source, difference.old, difference.old_parent),
    ):
        reasons += [arid.within(source, node) for node in nodes]
        if not nodes and isinstance(parent, cst.BaseExpression) and not is_raised(source, parent):
            reasons.append(arid.within(source, parent))
    return reasons[0] if reasons and all(reasons) else None


def _gains_a_message(difference: Difference) -> bool:
    """Whether the change turns `raise Error` or `raise Error(value)` into `raise Error("...")`."""
    if len(difference.old) != 1 or len(difference.new) != 1:
        return False
    source, old, new = difference.head.source, difference.old[0], difference.new[0]
    if type(difference.new_parent) is cst.Raise and type(new) is cst.Call and type(old) is not cst.Call:
        return dotted(old) == dotted(new) and all(is_text(argument.value) for argument in new.args)
    call = source.parent(difference.new_parent) if type(difference.new_parent) is cst.Arg else None
    return call is not None and is_raised(source, call) and type(old) is cst.Name and is_message(source, new)

"""Decides whether a whole site is arid."""

from tree_sitter import Node

from mutators.go.arid import WORDING, Arid
from mutators.go.diff.differences import Difference
from mutators.go.diff.gains import added_side
from mutators.go.syntax.platforms import constraint, is_built_elsewhere, value_here
from mutators.go.syntax.source import ancestors
from mutators.model import Sources


def why_arid(difference: Difference, sources: Sources) -> str | None:
    """Why the site is not worth a test, if both its old and its new code are arid."""
    before, after, old, new = difference.before, difference.after, difference.old, difference.new
    if is_built_elsewhere(difference.source) or constraint(difference.source) in new:
        return "code for another platform"
    if not before or not after or difference.declares:
        return None
    base, head = Arid(before, sources), Arid(after, sources)
    reasons = [*map(base.why, old), *map(head.why, new)]
    if all(reasons):
        return reasons[-1]
    if (side := added_side(difference)) and value_here(difference.source, side.node) is (not side.value):
        return "a platform guard"
    if len(old) != 1 or len(new) != 1:
        return None
    was, now = _message(base, old[0]), _message(head, new[0])
    return WORDING if was and now and base.meaning(was) == head.meaning(now) else None


def _message(arid: Arid, node: Node) -> Node | None:
    for outer in (node, *ancestors(node)):
        if arid.is_message(outer):
            return outer
        if outer.type == "statement_list":
            break
    return None

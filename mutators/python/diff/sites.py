"""Differences as the lab sees them."""

from collections.abc import Iterable, Sequence

import libcst as cst

from mutators.keys import Keys
from mutators.model import Lines, Site
from mutators.python.arid import Arid
from mutators.python.diff.arid_sites import why_arid
from mutators.python.diff.differences import Difference
from mutators.python.diff.needs import links
from mutators.python.diff.reach import reach_of_site
from mutators.python.diff.signatures import Link
from mutators.python.syntax.nodes import Node, children
from mutators.python.syntax.scopes import qualified_name

_GIVEN_TO = (cst.BaseSmallStatement, cst.Arg, cst.Param, cst.DictElement, cst.Call)
_WIDEST = 80


def sites(differences: Sequence[Difference], known: Iterable[Link], arid: Arid, keys: Keys) -> list[Site]:
    """One for each difference, in their order."""
    functions = {found: qualified_name(found.head.source, found.new_parent) for found in differences}
    texts = {found: _texts(found) for found in differences}
    key_of = {found: keys.make("revert", found.head.path, functions[found], *texts[found]) for found in differences}
    needs: dict[Difference, set[Difference]] = {found: set() for found in differences}
    for one, other in (*known, *links(differences)):
        if one is not other and one in needs and other in needs:
            needs[one].add(other)
    reasons = {found: why_arid(found, arid) for found in differences}
    for found, needed in needs.items():
        # A value that is computed only to be logged.
        if not (found.old and found.new) and _is_local_assignment(found) and needed and all(map(reasons.get, needed)):
            reasons[found] = reasons[found] or "a value that only arid code uses"
    return [
        Site(
            key=key_of[found],
            lines=_lines(found),
            reach=reach_of_site(found),
            function=functions[found],
            head_text=texts[found][0],
            base_text=texts[found][1],
            needs=tuple(sorted(key_of[other] for other in needs[found])),
            arid=reasons[found],
        )
        for found in differences
    ]


def _is_local_assignment(difference: Difference) -> bool:
    return all(
        type(node) is cst.Assign and type(node.targets[0].target) is cst.Name
        for node in (*difference.old, *difference.new)
    )


def _lines(difference: Difference) -> Lines:
    file, span = difference.head, difference.new_span
    if span.start < span.end:
        return file.lines(span)
    # What stood at the end of a block is shown on the block's last line, not on whatever follows it.
    line = min(file.source.line_at(span.start), file.source.lines(difference.new_parent)[1])
    return Lines(file.path, line, line)


def _texts(difference: Difference) -> tuple[str, str]:
    """A lone name or literal is shown with what it is given to: `retries=3`, `LIMIT = 5`, `pad(key, 4)`."""
    head, base = difference.head.source, difference.base.source
    nodes, old_span = (*difference.old, *difference.new), difference.old_span
    around = difference.new_parent
    if type(around) is cst.Arg and not around.keyword:
        around = head.parent(around) or around
    if isinstance(around, _GIVEN_TO) and all(map(_is_lone, nodes)) and len(head.code(around)) <= _WIDEST:
        (start, end), splice = head.span(around), difference.splices[0]
        return head.code(around), head.text[start : splice.start] + splice.text + head.text[splice.end : end]
    return head.text[slice(*difference.new_span)], base.text[slice(*old_span)] if old_span else ""


def _is_lone(node: Node) -> bool:
    return not children(node.value if type(node) is cst.Arg and not node.keyword else node)

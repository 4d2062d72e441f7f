"""Turns differences into the sites that the lab puts back."""

from collections.abc import Iterable

import libcst as cst

from mutators.keys import Keys
from mutators.model import Lines, Site, Sources
from mutators.python.arid.policy import Arid
from mutators.python.decisions import decision
from mutators.python.diff.arid_sites import why_arid
from mutators.python.diff.differences import Diff, Difference
from mutators.python.diff.gains import added_side, adds_own_call, branches_gained, old_logic
from mutators.python.diff.needs import find_needs
from mutators.python.diff.options import added_option
from mutators.python.diff.reach import reach_of_site
from mutators.python.diff.signatures import Need
from mutators.python.syntax.nodes import Node, children, holds, last_name, walk
from mutators.python.syntax.queries import SCOPES
from mutators.python.syntax.scopes import qualified_name

_SHOWN_WITH_VALUE = (cst.BaseSmallStatement, cst.Arg, cst.Param, cst.DictElement, cst.Call)
_BRANCHES = (cst.If, cst.Else, cst.ExceptHandler, cst.MatchCase)
_WIDEST = 80


def make_sites(diff: Diff, known: Iterable[Need], sources: Sources, arid: Arid, keys: Keys) -> list[Site]:
    """Make one site for each difference, in their order. `known` adds to the needs that are found here."""
    differences = diff.differences
    functions = {site: qualified_name(site.head.source, site.new_parent) for site in differences}
    texts = {site: _texts(site) for site in differences}
    key_of = {site: keys.make("revert", site.head.path, functions[site], *texts[site]) for site in differences}
    needs: dict[Difference, set[Difference]] = {site: set() for site in differences}
    for site, required in (*known, *find_needs(differences)):
        if site is not required and site in needs and required in needs:
            needs[site].add(required)
    reasons = {site: why_arid(site, arid) for site in differences}
    for site, needed in needs.items():
        is_added_or_deleted = not (site.old and site.new)
        if is_added_or_deleted and _is_local_assignment(site) and needed and all(map(reasons.get, needed)):
            reasons[site] = reasons[site] or "a value that only logging or the like uses"
    old = old_logic(differences)
    sides = {site: side for site in differences if (side := added_side(site)) and not old[site.scope].has(side)}
    return [
        Site(
            key=key_of[site],
            lines=_lines(site),
            reach=reach_of_site(site),
            function=functions[site],
            head_text=texts[site][0],
            base_text=texts[site][1],
            needs=tuple(sorted(key_of[other] for other in needs[site])),
            arid=reasons[site],
            raises=_error_of_guard(site),
            decision=decision(site.head, sides[site], arid) if site in sides else added_option(site, diff.signatures),
            adds_branch=site in sides or branches_gained(site) > 0,
            drops_branch=branches_gained(site) < 0,
            adds_own_call=adds_own_call(site, sources),
        )
        for site in differences
    ]


def _is_local_assignment(difference: Difference) -> bool:
    return all(
        type(node) is cst.Assign and type(node.targets[0].target) is cst.Name
        for node in (*difference.old, *difference.new)
    )


def _error_of_guard(difference: Difference) -> str | None:
    """Return the name of the one exception that the branches which a revert removes can raise."""
    if any(holds(node, (cst.Raise,)) for node in difference.old):
        return None
    source, end = difference.head.source, difference.new_span.end  # the arms that follow a new `elif` lie beyond it
    new_nodes = (node for root in difference.new if type(root) not in SCOPES for node in walk(root, SCOPES))
    names = {
        last_name(node.exc)
        for branch in new_nodes
        if isinstance(branch, _BRANCHES)
        for node in walk(branch.body, SCOPES)
        if type(node) is cst.Raise and node.exc and source.span(node).start < end
    }
    return names.pop() if len(names) == 1 else None


def _lines(difference: Difference) -> Lines:
    file, span = difference.head, difference.new_span
    if span.start < span.end:
        return file.lines(span)
    # What stood at the end of a block is shown on the block's last line, not on whatever follows it.
    line = min(file.source.line_at(span.start), file.source.lines(difference.new_parent)[1])
    return Lines(file.path, line, line)


def _texts(difference: Difference) -> tuple[str, str]:
    """Return the head's and the base's text. A lone name or literal is shown in context: `retries=3`, `LIMIT = 5`."""
    head, base = difference.head.source, difference.base.source
    nodes, old_span = (*difference.old, *difference.new), difference.old_span
    around = difference.new_parent
    if type(around) is cst.Arg and not around.keyword:
        around = head.parent(around) or around
    if isinstance(around, _SHOWN_WITH_VALUE) and all(map(_is_lone, nodes)) and len(head.code(around)) <= _WIDEST:
        (start, end), splice = head.span(around), difference.splices[0]
        return head.code(around), head.text[start : splice.start] + splice.text + head.text[splice.end : end]
    return head.text[slice(*difference.new_span)], base.text[slice(*old_span)] if old_span else ""


def _is_lone(node: Node) -> bool:
    return not children(node.value if type(node) is cst.Arg and not node.keyword else node)

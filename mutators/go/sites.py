"""Describing differences as the sites that the lab and the reader see."""

from collections.abc import Sequence

from tree_sitter import Node

from mutators.go.arid import Arid
from mutators.go.diff import Difference, span
from mutators.go.source import Source, ancestors, parts, statements
from mutators.go.syntax import CASES, FUNCTIONS, enclosing, header_lines, reach, shape, statement_of
from mutators.keys import Keys
from mutators.model import Lines, Site


def describe(
    differences: Sequence[Difference], needed: dict[Difference, list[Difference]], arid_calls: Sequence[str]
) -> list[Site]:
    numbering = Keys()
    keys = {
        each: numbering.make(each.source.path, _function(each), span(each.source, each.new), span(each.base, each.old))
        for each in differences
    }
    return [
        Site(
            key=keys[each],
            lines=_lines(each),
            reach=_reach(each),
            function=_function(each),
            head_text=span(each.source, each.new),
            base_text=span(each.base, each.old),
            needs=tuple(keys[other] for other in needed[each]),
            arid=_arid(each, arid_calls),
        )
        for each in differences
    ]


def _function(difference: Difference) -> str:
    after = difference.after
    return after.dotted if after and (after.is_function or after.keyword == "type") else ""


def _lines(difference: Difference) -> Lines:
    source, new = difference.source, difference.new
    if new:
        return Lines(source.path, source.lines(new[0]).first, source.lines(new[-1]).last)
    line = source.line_at(min(difference.edit.start, len(source.data) - 1))
    return Lines(source.path, line, line)


def _reach(difference: Difference) -> Lines:
    source, within = difference.source, difference.within
    if not difference.new and within.type in ("block", *CASES):
        return _reach_of_gap(source, within, difference.edit.start)
    if statement_of(within):
        return reach(source, within)
    if function := enclosing(within, *FUNCTIONS):
        return _entry(source, function)
    return _lines(difference)


def _reach_of_gap(source: Source, block: Node, offset: int) -> Lines:
    """Deleted code would run only after the statement before it had begun, or else on entering its block."""
    inside = statements(block)
    following = [each for each in inside if each.start_byte >= offset]
    if nearest := following[:1] or inside[-1:]:
        return header_lines(source, nearest[0])
    return _entry(source, block.parent) if block.parent and block.parent.type in FUNCTIONS else reach(source, block)


def _entry(source: Source, function: Node) -> Lines:
    first = statements(function.child_by_field_name("body"))[:1]
    return header_lines(source, first[0]) if first else source.lines(function)


def _arid(difference: Difference, arid_calls: Sequence[str]) -> str | None:
    if not difference.before or not difference.after or difference.declares:
        return None
    base, head = Arid(difference.before, arid_calls), Arid(difference.after, arid_calls)
    old, new = difference.old, difference.new
    reasons = [*map(base.why, old), *map(head.why, new)]
    if all(reasons):
        return reasons[-1]
    if not old or not new:
        return None
    before, after = _message(base, old[0]), _message(head, new[0])
    if len(old) == len(new) == 1 and before and after and base.meaning(before) == head.meaning(after):
        return "the wording of a message"
    if len(old) == len(new) == 1 and _without_capacity(base, old[0]) == _without_capacity(head, new[0]):
        return "a capacity hint"
    return None


def _message(arid: Arid, node: Node) -> Node | None:
    for each in (node, *ancestors(node)):
        if arid.is_message(each):
            return each
        if each.type == "statement_list":
            break
    return None


def _without_capacity(arid: Arid, node: Node) -> object:
    """What a `make` call or an empty literal creates, whatever room it reserves."""
    if node.type == "composite_literal" and not parts(node.child_by_field_name("body")):
        kind = node.child_by_field_name("type")
        return shape(arid.source, kind) + (("0",) if kind and kind.type == "slice_type" else ())
    if node.type == "call_expression" and arid.source.field(node, "function") == "make":
        given = parts(node.child_by_field_name("arguments"))
        return shape(arid.source, *(each for each in given if each not in arid.capacity_hints(node)))
    return node

"""Describing differences as the sites that the lab and the reader see."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from tree_sitter import Node

from mutators.go.diff.differences import Difference, span
from mutators.go.syntax.nodes import CASES, FUNCTIONS, enclosing, header_lines, reach, statement_of
from mutators.go.syntax.source import Source, statements
from mutators.keys import Keys
from mutators.model import Lines, Site


class _Shown(NamedTuple):
    lines: Lines
    head: str
    base: str


def describe(arid: Mapping[Difference, str | None], needed: Mapping[Difference, Sequence[Difference]]) -> list[Site]:
    """A site for each key of `arid`, which says why it is not worth a test, if so."""
    numbering = Keys()
    keys = {
        each: numbering.make(each.source.path, _function(each), span(each.source, each.new), span(each.base, each.old))
        for each in arid
    }
    shown = {each: _shown(each) for each in arid}
    return [
        Site(
            key=keys[each],
            lines=shown[each].lines,
            reach=_reach(each),
            function=_function(each),
            head_text=shown[each].head,
            base_text=shown[each].base,
            needs=tuple(keys[other] for other in needed[each]),
            arid=arid[each],
        )
        for each in arid
    ]


def _function(difference: Difference) -> str:
    after = difference.after
    return after.dotted if after and (after.is_function or after.keyword == "type") else ""


def _shown(difference: Difference) -> _Shown:
    """Of a script or a template in a raw string, only the lines from the first that differs to the last."""
    lines = _lines(difference)
    head, base = span(difference.source, difference.new), span(difference.base, difference.old)
    if [each.type for each in (*difference.old, *difference.new)] != ["raw_string_literal"] * 2:
        return _Shown(lines, head, base)
    new, old = head.split("\n"), base.split("\n")
    start = len(list(takewhile(bool, map(eq, new[:-1], old[:-1]))))
    end = len(list(takewhile(bool, map(eq, new[:start:-1], old[:start:-1]))))
    head, base = ("\n".join(side[start : len(side) - end]).strip() for side in (new, old))
    return _Shown(Lines(lines.path, lines.first + start, lines.first + len(new) - end - 1), head, base)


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

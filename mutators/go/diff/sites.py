"""Describing differences as the sites that the lab and the reader see."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from tree_sitter import Node

from mutators import names
from mutators.go.arid import Arid
from mutators.go.decisions import OldLogic, decision
from mutators.go.diff.differences import Difference, text_of
from mutators.go.diff.gains import Lookup, added_side, adds_own_call, branches_gained, old_logic
from mutators.go.syntax.declarations import Declaration, types
from mutators.go.syntax.nodes import (
    CASES,
    FUNCTIONS,
    ZERO,
    child,
    enclosing,
    header_lines,
    locking,
    reach,
    statement_of,
)
from mutators.go.syntax.source import Source, parts, statements
from mutators.keys import Keys
from mutators.model import Decision, Lines, Site, Sources


class _Excerpt(NamedTuple):
    lines: Lines
    head: str
    base: str


def describe(
    arid: Mapping[Difference, str | None],
    needed: Mapping[Difference, Sequence[Difference]],
    declared: Lookup,
    sources: Sources,
) -> list[Site]:
    """Make a site of every difference in `arid`, which maps it to why it is not worth a test, or to None."""
    numbering = Keys()
    keys = {}
    for difference in arid:
        head_text, base_text = text_of(difference.source, difference.new), text_of(difference.base, difference.old)
        keys[difference] = numbering.make(difference.source.path, _function(difference), head_text, base_text)
    locked_with = _critical_sections(arid)
    old = old_logic(arid)
    sites = []
    for difference, reason in arid.items():
        excerpt = _excerpt(difference)
        added = _added_decision(difference, old[difference.after], sources)
        site = Site(
            key=keys[difference],
            lines=excerpt.lines,
            reach=_reach(difference),
            function=_function(difference),
            head_text=excerpt.head,
            base_text=excerpt.base,
            needs=tuple(
                keys[other] for other in dict.fromkeys((*needed[difference], *locked_with.get(difference, ())))
            ),
            arid=reason,
            raises="error" if _is_added_guard(difference, sources) else None,
            decision=added,
            adds_branch=added is not None or branches_gained(difference) > 0,
            drops_branch=branches_gained(difference) < 0,
            adds_own_call=adds_own_call(difference, declared, sources),
        )
        sites.append(site)
    return sites


def _added_decision(difference: Difference, old: OldLogic, sources: Sources) -> Decision | None:
    side = added_side(difference)
    if not side or not difference.after or old.has(difference.source, side):
        return None
    return decision(side, Arid(difference.after, sources))


def _critical_sections(differences: Iterable[Difference]) -> dict[Difference, list[Difference]]:
    """Map each changed `Lock` to its function's changed `Unlock`s and back, as one alone would only hang or crash."""
    by_mutex: dict[tuple[Declaration | None, str], dict[Difference, str]] = {}
    for difference in differences:
        source, nodes = (difference.source, difference.new) if difference.new else (difference.base, difference.old)
        for node in nodes:
            if found := locking(source, statement_of(node)):
                by_mutex.setdefault((difference.after, found[0]), {}).setdefault(difference, found[1])
    partners: dict[Difference, list[Difference]] = {}
    for methods in by_mutex.values():
        if {"Lock", "RLock"}.intersection(methods.values()):
            for difference in methods:
                partners.setdefault(difference, []).extend(other for other in methods if other != difference)
    return partners


def _is_added_guard(difference: Difference, sources: Sources) -> bool:
    """Whether it adds a branch that ends by returning an error."""
    if difference.old or not difference.after:
        return False
    arid = Arid(difference.after, sources)
    for node in difference.new:
        branch = node if node.type in CASES else node.child_by_field_name("consequence")
        if branch and any(_returns_error(arid, node, last) for last in statements(branch)[-1:]):
            return True
    return False


def _returns_error(arid: Arid, guard: Node, statement: Node) -> bool:
    source, function = arid.source, enclosing(statement, *FUNCTIONS)
    if statement.type != "return_statement" or not parts(statement):
        return False
    if not function or types(source, function, "result")[-1:] != ("error",):
        return False
    *others, error = parts(parts(statement)[0])
    if len(others) + 1 < len(types(source, function, "result")):
        return False
    if error.type == "call_expression":
        # `return retry(x)` may well succeed.
        gives_up = bool(others) and all(ZERO.fullmatch(source.text(other)) for other in others)
        origin = ".".join(arid.origin(child(error, "function")))
        is_named_so = names.has_part(origin, {"err", "error", "errors"})
        return gives_up or is_named_so or arid.is_message(error)
    if arid.scopes.binding(error):
        return f"{source.text(error)} != nil" in source.field(guard, "condition")
    return error.type != "nil"


def _function(difference: Difference) -> str:
    after = difference.after
    return after.dotted if after and (after.is_function or after.keyword == "type") else ""


def _excerpt(difference: Difference) -> _Excerpt:
    """Return the code to show. A script or template in a raw string is cut down to the lines that differ."""
    lines = _lines(difference)
    head, base = text_of(difference.source, difference.new), text_of(difference.base, difference.old)
    if [node.type for node in (*difference.old, *difference.new)] != ["raw_string_literal"] * 2:
        return _Excerpt(lines, head, base)
    new, old = head.split("\n"), base.split("\n")
    # At least one line of both sides is left.
    start = _count_equal(new[:-1], old[:-1])
    end = _count_equal(reversed(new[start + 1 :]), reversed(old[start + 1 :]))
    head, base = ("\n".join(side[start : len(side) - end]).strip() for side in (new, old))
    return _Excerpt(Lines(lines.path, lines.first + start, lines.first + len(new) - end - 1), head, base)


def _count_equal(one: Iterable[str], other: Iterable[str]) -> int:
    """Count the lines that are equal before the first that differs."""
    return len(list(takewhile(bool, map(eq, one, other))))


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
    """Return the reach of deleted code: the statement after it, else the one before it, else its block."""
    inside = statements(block)
    following = [statement for statement in inside if statement.start_byte >= offset]
    if nearest := following[:1] or inside[-1:]:
        return header_lines(source, nearest[0])
    return _entry(source, block.parent) if block.parent and block.parent.type in FUNCTIONS else reach(source, block)


def _entry(source: Source, function: Node) -> Lines:
    """Return the lines that run whenever a function is called."""
    first = statements(function.child_by_field_name("body"))[:1]
    return header_lines(source, first[0]) if first else source.lines(function)

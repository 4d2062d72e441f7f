"""Putting the base's statements into the head's blocks."""

from collections.abc import Sequence

import libcst as cst

from mutators.python.diff.differences import Versions
from mutators.python.syntax import splices
from mutators.python.syntax.files import blocks_of
from mutators.python.syntax.nodes import IMPORTS, Node, is_filler, members
from mutators.python.syntax.scopes import block_around
from mutators.python.syntax.source import Span
from mutators.python.syntax.splices import Splice


def restore(versions: Versions, olds: Sequence[Node], block: Node, text: str | None = None) -> Splice:
    """Insert deleted statements, or `text` in their stead, where they stood, but after any imports there."""
    base, head = versions.base.source, versions.head.source
    present = members(block)
    order = base.span(olds[0]).start
    if not present:
        return splices.insert_after(head, Span(0, len(head.text)), text or _old_text(versions, olds, ""), order)
    index = _insertion_index(versions, olds[0], present)
    neighbour = head.span(present[min(index, len(present) - 1)])
    if type(block) is cst.SimpleStatementSuite:
        return _restore_in_suite(versions, olds, block)
    text = text or _old_text(versions, olds, head.indent_at(neighbour.start))
    if index == len(present):
        return splices.insert_after(head, neighbour, text, order)
    follows_semicolon = head.text[head.logical_line_start(neighbour.start) : neighbour.start].strip()
    if follows_semicolon and not any(map(blocks_of, olds)):
        return Splice(neighbour.start, neighbour.start, _old_text(versions, olds, "", "; ") + "; ", order)
    return splices.insert_before(head, neighbour.start, text, order)


def replace_statements(
    versions: Versions, olds: Sequence[Node], news: Sequence[Node], leave_pass: bool
) -> list[Splice]:
    """Replace `news` with `olds`, with one edit a statement so that the imports and additions between them stay."""
    head = versions.head.source
    edits = [
        splices.remove_lines(head, head.span(new))
        if splices.has_own_lines(head, new)
        else Splice(*head.span(new), "pass")
        for new in news
    ]
    first = head.span(news[0])
    text = _old_text(versions, olds, head.indent_at(first.start))
    if olds and splices.has_own_lines(head, news[0]):
        edits[0] = Splice(*first, text)
    elif olds and not any(map(blocks_of, olds)):
        edits[0] = Splice(*first, _old_text(versions, olds, "", "; "))
    elif olds:
        edits.insert(0, splices.insert_before(head, first.start, text))
    elif leave_pass:
        edits[0] = Splice(*first, "pass")
    return edits


def _insertion_index(versions: Versions, old: Node, present: list[Node]) -> int:
    siblings = members(block_around(versions.base.source, old))
    places = {member: index for index, member in enumerate(present)}
    index = 0
    for sibling in reversed(siblings[: siblings.index(old)]):
        counterpart = versions.diff.counterparts.get(sibling)
        if counterpart in places:
            index = places[counterpart] + 1
            break
    while index < len(present) and (type(present[index]) in IMPORTS or is_filler(present[index])):
        index += 1
    return index


def _restore_in_suite(versions: Versions, olds: Sequence[Node], suite: Node) -> Splice:
    """Insert statements into a one-line body, as that of `class Empty: pass`, by making it an indented block."""
    head = versions.head.source
    start = head.span(suite).start
    indent = head.indent_at(start) + "    "
    return Splice(start, start, head.newline + indent + _old_text(versions, olds, indent) + head.newline + indent)


def _old_text(versions: Versions, olds: Sequence[Node], indent: str, separator: str = "") -> str:
    base, head = versions.base.source, versions.head.source
    texts = (splices.moved_text(base, base.span(old), head, indent) for old in olds)
    return (separator or head.newline + indent).join(texts)

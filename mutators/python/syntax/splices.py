"""Cutting code out of a file and putting code in, so that any choice of the edits still parses."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import libcst as cst

from mutators.python.syntax.nodes import Node
from mutators.python.syntax.scanner import scan
from mutators.python.syntax.source import Source, Span

_WORDS_MEET = re.compile(r"\w[\w'\"]")
_LOOSE = (cst.Lambda, cst.IfExp, cst.BooleanOperation)
_ATOMS = (cst.Name, cst.Attribute, cst.Call, cst.Subscript, cst.SimpleString, cst.Integer, cst.List, cst.Dict)


class Splice(NamedTuple):
    """Replaces the characters `start:end` of a source's text."""

    start: int
    end: int
    text: str
    order: int = 0  # among insertions at one place


def moved_text(origin: Source, span: Span, destination: Source, indent: str) -> str:
    """Copy code for another file, with that file's line ends and with `indent` on all lines but the first."""
    old_indent = origin.indent_at(span.start)
    strings = [(start, end) for start, end in origin.long_strings if span.start <= start < span.end]
    lines: list[str] = []
    position = span.start
    while position < span.end:
        end = min(origin.next_line_start(position), span.end)
        line = origin.text[position:end].rstrip("\r\n")
        if lines and line.strip() and not any(start < position < stop for start, stop in strings):
            line = indent + line.lstrip("\f").removeprefix(old_indent)
        lines.append(line)
        position = end
    return destination.newline.join(lines)


def replace(source: Source, span: Span, text: str) -> Splice:
    """Replace a span, adding a space where words would join, as when `return(x)` would become `returny`."""
    before, after = source.text[max(span.start - 1, 0) : span.start], source.text[span.end : span.end + 1]
    left = " " if _WORDS_MEET.fullmatch(before + (text or after)[:1]) else ""
    right = " " if _WORDS_MEET.fullmatch(text[-1:] + after) else ""
    return Splice(span.start, span.end, left + text + right)


def parenthesised_if_needed(text: str, expression: Node, source: Source, place: Node) -> str:
    """Put the text of an expression in parentheses if it needs them to stand where `place` does."""
    if getattr(expression, "lpar", None) or not isinstance(expression, cst.BaseExpression):
        return text
    if isinstance(expression, cst.StarredElement):
        return text
    return f"({text})" if len(scan(text).lines) > 1 or _binds_too_loosely(expression, source.parent(place)) else text


def _binds_too_loosely(expression: Node, parent: Node | None) -> bool:
    if type(expression) is cst.Tuple:
        return type(parent) not in (cst.Assign, cst.AssignTarget, cst.AugAssign, cst.Expr, cst.Return)
    if type(expression) in (cst.Yield, cst.NamedExpr, cst.GeneratorExp):
        return not (type(expression) is cst.Yield and type(parent) is cst.Expr)
    if isinstance(parent, cst.BooleanOperation):
        is_and = isinstance(expression, cst.BooleanOperation) and type(expression.operator) is cst.And
        return type(expression) in _LOOSE and not is_and
    if type(parent) in (cst.IfExp, cst.CompFor, cst.CompIf):
        return type(expression) in (cst.Lambda, cst.IfExp)
    tight = (cst.BinaryOperation, cst.UnaryOperation, cst.Comparison, cst.ComparisonTarget, cst.Await, cst.Attribute)
    starred = (cst.StarredElement, cst.StarredDictElement, cst.Call, cst.Subscript)
    return type(parent) in (*tight, *starred) and type(expression) not in _ATOMS


def has_own_lines(source: Source, node: Node) -> bool:
    """Whether a statement has its lines to itself, unlike `b` in `a; b` or `if a: b`."""
    parent = source.parent(node)
    if type(parent) is cst.SimpleStatementLine:
        return source.span(parent) == source.span(node)
    return type(parent) is not cst.SimpleStatementSuite


def remove_lines(source: Source, span: Span) -> Splice:
    return Splice(source.line_start(span.start), source.next_line_start(span.end - 1), "")


def insert_before(source: Source, position: int, text: str, order: int = 0) -> Splice:
    """Insert `text` on lines of its own above the line of `position`, indented like that line."""
    start = source.logical_line_start(position)
    return Splice(start, start, source.indent_at(position) + text + source.newline, order)


def insert_after(source: Source, span: Span, text: str, order: int = 0) -> Splice:
    """Insert `text` on lines of its own below `span`, indented like the span's first line."""
    start = source.next_line_start(max(span.end - 1, 0))
    opening = source.newline if start and source.text[start - 1] not in "\r\n" else ""
    return Splice(start, start, opening + source.indent_at(span.start) + text + source.newline, order)


def remove_item(source: Source, items: Sequence[Node], index: int, from_the_left: bool) -> Splice:
    """Remove an argument, element or operand, with the separator on one side of it."""
    start, end = source.span(items[index])
    if from_the_left:
        return Splice(source.span(items[index - 1]).end, end, "")
    if index + 1 < len(items):
        return Splice(start, source.span(items[index + 1]).start, "")
    comma = getattr(items[index], "comma", None)
    return Splice(start, source.span(comma).end if type(comma) is cst.Comma else end, "")


def without_item(source: Source, items: Sequence[Node], item: Node) -> Splice:
    """Remove one item, when no other is removed with it."""
    index = items.index(item)
    return remove_item(source, items, index, from_the_left=0 < index == len(items) - 1)


def header_span(source: Source, node: Node) -> Span:
    """Return the span from a compound statement's keyword up to its colon."""
    start, end = source.header(node)
    body = getattr(node, "body", None)
    if type(body) is cst.SimpleStatementSuite:
        end = source.span(body).start
    return Span(start, source.text.rindex(":", start, end))


def clause_span(source: Source, node: Node) -> Span:
    """Return a node's span, except that an `if` ends before its `elif` or `else`."""
    return Span(source.span(node).start, source.span(node.body if type(node) is cst.If else node).end)

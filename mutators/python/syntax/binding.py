"""Where a local name is sure to have a value."""

from functools import lru_cache

import libcst as cst

from mutators.python.syntax.files import blocks_of
from mutators.python.syntax.nodes import BLOCKS, DEFINITIONS, JUMPS, Node, dotted, members
from mutators.python.syntax.scopes import block_around, bound_names, statement_of
from mutators.python.syntax.source import Source, Span

_CONFINING = (cst.ExceptHandler, cst.For, cst.MatchCase)  # their targets may have no value after them


def is_bound_at(source: Source, store: Node, position: int) -> bool:
    """Whether this store, or one in another arm of the same statement, has run whenever `position` is reached."""
    return any(start <= position <= end for start, end in _bound_spans(source, store))


@lru_cache(maxsize=1 << 12)
def _bound_spans(source: Source, store: Node) -> list[Span]:
    own, parent = statement_of(source, store), source.parent(store) or store
    if type(parent) is cst.NamedExpr:
        start = source.span(parent).end
    else:
        start = source.span(own if isinstance(own, cst.BaseSmallStatement) else store).end
    if type(own) in _CONFINING or type(parent) is cst.Param:
        return [Span(start, source.span(own).end)]
    outermost = binding_statement(source, store)
    return [
        Span(start, source.span(block_around(source, own)).end),
        Span(source.span(outermost).end, source.span(block_around(source, outermost)).end),
    ]


def binding_statement(source: Source, store: Node) -> Node:
    """Return the outermost statement around a store that binds its name on every path."""
    found = statement_of(source, store)
    for outer in source.ancestors(found):
        if type(outer) in (*BLOCKS, cst.SimpleStatementLine, cst.Else, cst.ExceptHandler):
            continue
        if not _always_binds(outer, dotted(store)) or type(outer) in DEFINITIONS:
            break
        found = outer
    return found


def _always_binds(node: Node | None, name: str) -> bool:
    """Whether code gives the name a value on every path that does not leave the block."""
    if node is None:
        return False
    if type(node) in BLOCKS:
        return any(_always_binds(statement, name) for statement in members(node))
    if type(node) is cst.If:
        return _always_binds(node.body, name) and _always_binds(node.orelse, name)
    if type(node) is cst.Try:
        succeeds = _always_binds(node.body, name) or _always_binds(node.orelse, name)
        return succeeds and all(_always_binds(handler.body, name) for handler in node.handlers)
    if isinstance(node, cst.With | cst.Else):
        return _always_binds(node.body, name)
    return type(node) in JUMPS or (not blocks_of(node) and name in bound_names(node))

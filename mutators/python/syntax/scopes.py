"""Which names a piece of code binds and reads, and which scope, block and statement hold it."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TypeVar

import libcst as cst

from mutators.python.syntax.nodes import (
    BLOCKS,
    COMPREHENSIONS,
    DEFINITIONS,
    IMPORTS,
    Node,
    children,
    dotted,
    fingerprint,
    walk,
)
from mutators.python.syntax.source import Source

N = TypeVar("N", bound=Node)
_SCOPES = (*DEFINITIONS, cst.Lambda, *COMPREHENSIONS)
_TARGETED = (cst.AssignTarget, cst.AnnAssign, cst.AugAssign, cst.For, cst.CompFor, cst.NamedExpr)
_NAMING = (*DEFINITIONS, cst.Param, cst.AsName, cst.MatchAs, cst.MatchStar, cst.TypeAlias)


def enclosing(source: Source, node: Node, kind: type[N]) -> N | None:
    return next((outer for outer in source.ancestors(node) if isinstance(outer, kind)), None)


def scope_of(source: Source, node: Node) -> Node:
    """Return the function or class whose body holds the node, or else the module."""
    inner = node
    for outer in source.ancestors(node):
        if type(outer) in DEFINITIONS and type(inner) in BLOCKS:
            return outer
        inner = outer
    return source.module


def block_of(scope: Node) -> Node:
    return scope.body if isinstance(scope, DEFINITIONS) else scope


def statement_of(source: Source, node: Node) -> Node:
    """Return the nearest statement or clause that is, or holds, the node."""
    for outer in source.ancestors(node):
        if type(outer) in (*BLOCKS, cst.SimpleStatementLine) or type(getattr(node, "body", None)) in BLOCKS:
            break
        node = outer
    return node


def qualified_name(source: Source, node: Node) -> str:
    """Return the dotted name of the definition that is, or holds, the node."""
    chain = [node, *source.ancestors(node)]
    return ".".join(outer.name.value for outer in reversed(chain) if isinstance(outer, DEFINITIONS))


def _unpacked(target: Node | None) -> Iterator[Node]:
    """Yield the names, attributes and subscripts that an assignment to `target` sets."""
    if isinstance(target, cst.Tuple | cst.List):
        for element in target.elements:
            yield from _unpacked(element.value)
    elif target is not None:
        yield target


def assigned_targets(node: Node) -> Iterator[Node]:
    """Yield what this node itself assigns or defines, without looking at the nodes below it."""
    if type(node) in _TARGETED or type(node) in _NAMING:
        yield from _unpacked(getattr(node, "target", None) or getattr(node, "name", None))
    elif type(node) is cst.MatchMapping:
        yield from _unpacked(node.rest)
    elif type(node) is cst.ImportAlias:
        yield node.asname.name if node.asname else next(part for part in walk(node.name) if type(part) is cst.Name)


def stored_names(node: Node) -> list[cst.Name]:
    """Return the name nodes that the code binds in the scope where it stands."""
    found: list[Node] = []
    for inner in [node] if type(node) in _SCOPES else walk(node, (*_SCOPES, cst.ImportAlias)):
        found += assigned_targets(inner)
        if type(inner) in COMPREHENSIONS:
            found += [part.target for part in walk(inner) if type(part) is cst.NamedExpr]
    return [name for name in found if type(name) is cst.Name]


def bound_names(node: Node) -> set[str]:
    return {name.value for name in stored_names(node)}


def bound_by(nodes: Iterable[Node]) -> set[str]:
    return {name for node in nodes for name in bound_names(node)}


@lru_cache(maxsize=256)
def local_stores(scope: Node) -> list[cst.Name]:
    """Return the name nodes that bind a scope's own names: parameters and locals, or a class's or module's members."""
    parts = [part for part in children(scope) if part is not getattr(scope, "name", None)]
    shared = {item.name.value for item in walk(scope, _SCOPES) if type(item) is cst.NameItem}
    return [name for part in parts for name in stored_names(part) if name.value not in shared]


def locals_of(scope: Node) -> set[str]:
    return {name.value for name in local_stores(scope)}


def variables(node: Node, stop_at: tuple[type[Node], ...] = ()) -> Iterator[Node]:
    """Yield the names that are neither attributes nor keywords, in type hints too, and any nodes of `stop_at`."""
    stack = [node]
    while stack:
        current = stack.pop()
        if type(current) is cst.Name or type(current) in stop_at:
            yield current
        elif type(current) in (cst.Attribute, cst.Arg):
            stack.append(getattr(current, "value"))  # noqa: B009
        elif type(current) is cst.MatchKeywordElement:
            stack.append(current.pattern)
        elif type(current) not in IMPORTS:
            stack += reversed(_children_with_hints(current))


def reads(node: Node) -> set[str]:
    """Return the names that the node reads from the scope where it stands."""
    updated = {inner.target for inner in walk(node, _SCOPES) if type(inner) is cst.AugAssign}
    written = set(stored_names(node)) - updated
    names: set[str] = set()
    for inner in variables(node, _SCOPES):
        if type(inner) is cst.Name:
            if inner not in written:
                names.add(inner.value)
        else:
            parts = [part for part in _children_with_hints(inner) if part is not getattr(inner, "name", None)]
            names |= reads_of(parts) - (set() if type(inner) is cst.ClassDef else locals_of(inner))
    return names


def reads_of(nodes: Iterable[Node]) -> set[str]:
    return {name for node in nodes for name in reads(node)}


def attributes_of(nodes: Iterable[Node]) -> set[str]:
    return {inner.attr.value for node in nodes for inner in walk(node) if type(inner) is cst.Attribute}


def inner_names(node: Node) -> set[str]:
    """Return every name that the functions, lambdas and comprehensions in a node bind."""
    scopes = [inner for inner in walk(node) if type(inner) in _SCOPES and type(inner) is not cst.ClassDef]
    return {name for scope in scopes for name in locals_of(scope)}


def shape(node: Node) -> tuple[object, ...]:
    """Return a value that is equal for two pieces of code that differ only in the names that they bind."""
    own = inner_names(node) | bound_names(node)
    numbers: dict[str, int] = {}  # each name is replaced by the order of its first use
    named = {name for name in variables(node) if dotted(name) in own}
    found: list[object] = []
    for inner in walk(node):
        if inner in named:
            found.append(numbers.setdefault(dotted(inner), len(numbers)))
        elif parts := children(inner):
            found.append((type(inner), len(parts), getattr(inner, "star", "") or ""))
        else:
            found.append(fingerprint(inner))
    return tuple(found)


def _children_with_hints(node: Node) -> list[Node]:
    hint = None if type(node) is cst.Annotation else getattr(node, "annotation", None) or getattr(node, "returns", None)
    return [*children(node), hint.annotation] if hint else children(node)


def block_around(source: Source, statement: Node) -> Node:
    return next(outer for outer in source.ancestors(statement) if type(outer) in BLOCKS)

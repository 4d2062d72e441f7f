"""Which names a piece of code binds and reads, and what it stands in."""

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
    """The function or class whose body holds the node, else the module."""
    inner = node
    for outer in source.ancestors(node):
        if type(outer) in DEFINITIONS and type(inner) in BLOCKS:
            return outer
        inner = outer
    return source.module


def block_of(scope: Node) -> Node:
    return scope.body if isinstance(scope, DEFINITIONS) else scope


def statement_of(source: Source, node: Node) -> Node:
    """The nearest statement or clause that is, or holds, the node."""
    for outer in source.ancestors(node):
        if type(outer) in (*BLOCKS, cst.SimpleStatementLine) or type(getattr(node, "body", None)) in BLOCKS:
            break
        node = outer
    return node


def qualified_name(source: Source, node: Node) -> str:
    """The dotted name of the definition that is, or holds, the node."""
    chain = [node, *source.ancestors(node)]
    return ".".join(outer.name.value for outer in reversed(chain) if isinstance(outer, DEFINITIONS))


def targets(target: Node | None) -> Iterator[Node]:
    """The names, attributes and subscripts that an assignment to `target` sets."""
    if isinstance(target, cst.Tuple | cst.List):
        for element in target.elements:
            yield from targets(element.value)
    elif target is not None:
        yield target


def assigned(node: Node) -> Iterator[Node]:
    """What this very node sets."""
    if type(node) in _TARGETED or type(node) in _NAMING:
        yield from targets(getattr(node, "target", None) or getattr(node, "name", None))
    elif type(node) is cst.MatchMapping:
        yield from targets(node.rest)
    elif type(node) is cst.ImportAlias:
        yield node.asname.name if node.asname else next(part for part in walk(node.name) if type(part) is cst.Name)


def stores(node: Node) -> list[cst.Name]:
    """The names that the node binds in the scope where it stands."""
    found: list[Node] = []
    for inner in [node] if type(node) in _SCOPES else walk(node, (*_SCOPES, cst.ImportAlias)):
        found += assigned(inner)
        if type(inner) in COMPREHENSIONS:
            found += [part.target for part in walk(inner) if type(part) is cst.NamedExpr]
    return [name for name in found if type(name) is cst.Name]


def bound(node: Node) -> set[str]:
    return {name.value for name in stores(node)}


@lru_cache(maxsize=256)
def own_stores(scope: Node) -> list[cst.Name]:
    """The parameters and locals of a function, lambda or comprehension; the members of a class or module."""
    parts = [part for part in children(scope) if part is not getattr(scope, "name", None)]
    shared = {item.name.value for item in walk(scope, _SCOPES) if type(item) is cst.NameItem}
    return [name for part in parts for name in stores(part) if name.value not in shared]


def locals_of(scope: Node) -> set[str]:
    return {name.value for name in own_stores(scope)}


def variables(node: Node, stop_at: tuple[type[Node], ...] = ()) -> Iterator[Node]:
    """The names that are neither attributes nor keywords, in type hints too; and any nodes of `stop_at`."""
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
            stack += reversed(_with_hints(current))


def reads(node: Node) -> set[str]:
    """The names that the node takes from the scope where it stands."""
    updated = {inner.target for inner in walk(node, _SCOPES) if type(inner) is cst.AugAssign}
    written = set(stores(node)) - updated
    names: set[str] = set()
    for inner in variables(node, _SCOPES):
        if type(inner) is cst.Name:
            names.update([] if inner in written else [inner.value])
        else:
            parts = [part for part in _with_hints(inner) if part is not getattr(inner, "name", None)]
            names |= reads_of(parts) - (set() if type(inner) is cst.ClassDef else locals_of(inner))
    return names


def reads_of(nodes: Iterable[Node]) -> set[str]:
    return {name for node in nodes for name in reads(node)}


def attributes_of(nodes: Iterable[Node]) -> set[str]:
    return {inner.attr.value for node in nodes for inner in walk(node) if type(inner) is cst.Attribute}


def inner_names(node: Node) -> set[str]:
    """All that is bound in the functions, lambdas and comprehensions of a node."""
    scopes = [inner for inner in walk(node) if type(inner) in _SCOPES and type(inner) is not cst.ClassDef]
    return {name for scope in scopes for name in locals_of(scope)}


def shape(node: Node) -> tuple[object, ...]:
    """Equal for two pieces of code that differ only in the names that they bind."""
    own, numbers = inner_names(node) | bound(node), dict[str, int]()
    named = {name for name in variables(node) if dotted(name) in own}
    found: list[object] = []
    for inner in walk(node):
        if inner in named:
            found.append(numbers.setdefault(dotted(inner), len(numbers)))
        else:
            parts = children(inner)
            found.append((type(inner), len(parts), getattr(inner, "star", "") or "") if parts else fingerprint(inner))
    return tuple(found)


def _with_hints(node: Node) -> list[Node]:
    hint = None if type(node) is cst.Annotation else getattr(node, "annotation", None) or getattr(node, "returns", None)
    return [*children(node), hint.annotation] if hint else children(node)


def block_around(source: Source, statement: Node) -> Node:
    return next(outer for outer in source.ancestors(statement) if type(outer) in BLOCKS)

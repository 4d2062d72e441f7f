"""Sites that only work together."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import libcst as cst

from mutators.python.diff.differences import Difference
from mutators.python.diff.signatures import Link
from mutators.python.syntax.files import File, blocks_of
from mutators.python.syntax.nodes import JUMPS, Node, dotted, fingerprint, last_name, statements, walk
from mutators.python.syntax.scopes import (
    assigned,
    attributes_of,
    block_around,
    enclosing,
    own_stores,
    reads_of,
    scope_of,
    statement_of,
)
from mutators.python.syntax.source import Source

_PIECES = (cst.Call, cst.Comparison, cst.Assign, cst.AugAssign, cst.Del)


@dataclass(frozen=True, eq=False)
class _Side:
    """The old or the new half of a difference."""

    difference: Difference
    file: File
    nodes: tuple[Node, ...]
    parent: Node

    @cached_property
    def inside(self) -> set[Node]:
        return {inner for node in self.nodes for inner in walk(node)}

    @cached_property
    def reads(self) -> set[str]:
        return reads_of(self.nodes)

    @cached_property
    def scope(self) -> Node:
        """The outermost function, since inner ones share its names."""
        source = self.file.source
        functions = [node for node in (self.parent, *source.ancestors(self.parent)) if type(node) is cst.FunctionDef]
        return functions[-1] if functions else scope_of(source, self.parent)

    @cached_property
    def pieces(self) -> set[int]:
        whole = [node for node in self.nodes if type(node) in JUMPS or blocks_of(node)]
        whole += [last for node in self.nodes if type(node) is cst.Else for last in statements(node.body)[-1:]]
        return {fingerprint(node) for node in [*whole, *(node for node in self.inside if type(node) in _PIECES)]}


_Both = tuple[_Side, _Side]


def links(differences: Sequence[Difference]) -> Iterator[Link]:
    sides = [(_Side(d, d.base, d.old, d.old_parent), _Side(d, d.head, d.new, d.new_parent)) for d in differences]
    by_scope: dict[Node, list[_Both]] = {}
    for old, new in sides:
        by_scope.setdefault(new.scope, []).append((old, new))
    for group in by_scope.values():
        if len(group) > 1:
            yield from _by_locals(group)
            yield from _by_moved_code(group)
            yield from _by_placeholders(group)
    yield from _by_moved_statements(sides)
    yield from _by_attributes(sides)
    yield from _by_results(sides)


def _mutual(one: _Side, other: _Side) -> list[Link]:
    return [(one.difference, other.difference), (other.difference, one.difference)]


def _definer_and_users(definer: _Side, users: list[_Side], is_new: bool) -> Iterator[Link]:
    """Without its users, a definition cannot go and is no use back. Of several new users, each can go alone."""
    for user in users:
        yield from _mutual(definer, user)[: 1 if is_new and len(users) > 1 else 2]


def _by_locals(group: list[_Both]) -> Iterator[Link]:
    stores = [_stores(side.scope) for side in group[0]]
    lone: list[dict[str, list[_Side]]] = [{}, {}]  # the definers of each name that nothing else binds
    for this in (0, 1):
        sides = [both[this] for both in group]
        definers: dict[str, list[_Side]] = {}
        for both in group:
            own, other = (_bound_by(both[k], stores[k]) for k in (this, 1 - this))
            for name in own - other:
                definers.setdefault(name, []).append(both[this])
        for name, found in definers.items():
            stable = [store for store in stores[this][name] if not any(store in side.inside for side in found)]
            changed = {store: side for side in found for store in stores[this][name] if store in side.inside}
            users: dict[_Side, list[_Side]] = {}
            for user in (side for side in sides if name in side.reads):
                for definer in {changed[store] for store in _sources(user, list(changed), stable)}:
                    users.setdefault(definer, []).append(user)
            for definer, its_users in users.items():
                yield from _definer_and_users(definer, its_users, is_new=bool(this))
            if not stable:
                lone[this][name] = found
    for name in lone[0].keys() & lone[1].keys():
        for old, new in product(lone[0][name], lone[1][name]):
            yield from _mutual(old, new)


def _stores(scope: Node) -> dict[str, list[Node]]:
    inner = (
        [node for node in walk(scope) if type(node) is cst.FunctionDef] if type(scope) is cst.FunctionDef else [scope]
    )
    found: dict[str, list[Node]] = {}
    for store in (store for node in inner for store in own_stores(node)):
        found.setdefault(store.value, []).append(store)
    return found


def _bound_by(side: _Side, stores: dict[str, list[Node]]) -> set[str]:
    return {dotted(node) for node in side.inside if type(node) is cst.Name and node in stores.get(node.value, ())}


def _sources(user: _Side, changed: list[Node], stable: list[Node]) -> list[Node]:
    """The stores in other sites without which the user would find no value in the name."""
    source, position = user.file.source, user.file.source.span(user.nodes[0]).start
    if any(_comes_first(source, store, position) for store in stable):
        return []
    others = [store for store in changed if store not in user.inside]
    fresh = [store for store in others if dotted(store) not in reads_of([statement_of(source, store)])]
    if first := [store for store in fresh if _comes_first(source, store, position)]:
        return [store for store in others if source.span(first[0]).start <= source.span(store).start < position]
    if any(source.span(store).start < position for store in stable):
        return []
    return [store for store in others if source.span(store).start < position] or ([] if stable else others)


def _comes_first(source: Source, store: Node, position: int) -> bool:
    """Whether the store has surely run when `position` is reached."""
    statement = statement_of(source, store)
    is_confined = type(statement) in (cst.ExceptHandler, cst.For, cst.MatchCase)
    return (
        source.span(store).start
        < position
        <= source.span(statement if is_confined else block_around(source, store)).end
    )


def _by_moved_code(group: list[_Both]) -> Iterator[Link]:
    arrived: dict[int, list[_Side]] = {}
    for old, new in group:
        for piece in new.pieces - old.pieces:
            arrived.setdefault(piece, []).append(new)
    for old, new in group:
        for piece in old.pieces - new.pieces:
            for other in arrived.get(piece, []):
                yield from _mutual(old, other)


def _by_placeholders(group: list[_Both]) -> Iterator[Link]:
    """A default of `None`, and the code that fills it in."""
    for both, this in product(group, (0, 1)):
        default = both[this]
        if type(default.parent) is cst.Param and [dotted(node) for node in default.nodes] == ["None"]:
            name = default.parent.name.value
            for other in group:
                if any(dotted(target) == name for node in other[this].inside for target in assigned(node)):
                    yield from _mutual(default, other[this])


def _by_moved_statements(sides: list[_Both]) -> Iterator[Link]:
    """From one function to another."""
    added: dict[int, list[_Side]] = {}
    for old, new in sides:
        if not old.nodes and _is_statement(new):
            added.setdefault(fingerprint(new.nodes[0]), []).append(new)
    for old, new in sides:
        if not new.nodes and _is_statement(old):
            for other in added.get(fingerprint(old.nodes[0]), []):
                yield from _mutual(old, other)


def _is_statement(side: _Side) -> bool:
    first = side.nodes[0] if side.nodes else None
    return isinstance(first, cst.BaseSmallStatement | cst.BaseCompoundStatement) and type(first) not in JUMPS


def _by_attributes(sides: list[_Both]) -> Iterator[Link]:
    """An attribute that only one version has."""
    for this in (0, 1):
        users: dict[str, list[_Side]] = {}
        for both in sides:
            for name in attributes_of(both[this].nodes) - _attributes_set(both[this]):
                users.setdefault(name, []).append(both[this])
        for both in sides:
            for name in _attributes_set(both[this]):
                if not re.search(rf"\.{name}\b", both[1 - this].file.source.text):
                    yield from _definer_and_users(both[this], users.get(name, []), is_new=bool(this))


def _attributes_set(side: _Side) -> set[str]:
    found = (target for node in side.inside if type(node) is not cst.AugAssign for target in assigned(node))
    return {last_name(target) for target in found if type(target) is cst.Attribute}


def _by_results(sides: list[_Both]) -> Iterator[Link]:
    """A function that gives its result in another form, and the changed statements that take it."""
    reshaped: dict[Node, list[_Side]] = {}
    for old, new in sides:
        if function := _reshaped_function(old, new):
            reshaped.setdefault(function, []).append(new)
    for function, changes in reshaped.items():
        name = dotted(getattr(function, "name", None))
        takers = [new for old, new in sides if _takes(old, name) and _takes(new, name)]
        for other in [*changes[1:], *takers]:
            yield from _mutual(changes[0], other)


def _reshaped_function(old: _Side, new: _Side) -> Node | None:
    if (
        any(type(node) is cst.FunctionDef for node in old.nodes)
        and type(new.nodes[0] if new.nodes else None) is cst.FunctionDef
    ):
        return new.nodes[0]  # it became a coroutine, or ceased to be one
    decorators = [last_name(node.decorator) for node in (*old.nodes, *new.nodes) if type(node) is cst.Decorator]
    if sum(name.endswith("property") for name in decorators) == 1:
        return new.parent
    before, after = _result_sizes(old), _result_sizes(new)
    return enclosing(new.file.source, new.parent, cst.FunctionDef) if before and after and before != after else None


def _result_sizes(side: _Side) -> set[int]:
    around = [side.parent, side.file.source.parent(side.parent) if type(side.parent) is cst.Tuple else None]
    values = [node.value for node in (*side.inside, *around) if isinstance(node, cst.Return | cst.Yield)]
    return {len(value.elements) if type(value) is cst.Tuple else 1 for value in values if dotted(value) != "None"}


def _takes(side: _Side, name: str) -> bool:
    return any(type(node) is cst.Name and node.value == name for node in side.inside)

"""Sites that only work together."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import libcst as cst

from mutators.python.diff.differences import Difference
from mutators.python.diff.signatures import Need
from mutators.python.syntax.binding import binding_statement, is_bound_at
from mutators.python.syntax.files import FileVersion, blocks_of, defined_name
from mutators.python.syntax.hints import is_bare_annotation
from mutators.python.syntax.nodes import JUMPS, Node, dotted, fingerprint, last_name, statements, walk
from mutators.python.syntax.scopes import (
    assigned_targets,
    attributes_of,
    bound_by,
    enclosing,
    local_stores,
    qualified_name,
    reads_of,
    scope_of,
    statement_of,
    variables,
)

_PIECES = (cst.Call, cst.Comparison, cst.Assign, cst.AugAssign, cst.Del)
_INSPECTIONS = ("len", "type", "str", "repr", "id")  # two sites call these on one value by chance, and to no effect
_CONSTRUCTORS = ("__init__", "__new__", "__post_init__")


@dataclass(frozen=True, eq=False)
class _SiteSide:
    """The old or the new half of a difference."""

    difference: Difference
    file: FileVersion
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
        """The outermost function around the code, since inner ones share its names; else its class or module."""
        source = self.file.source
        functions = [node for node in (self.parent, *source.ancestors(self.parent)) if type(node) is cst.FunctionDef]
        return functions[-1] if functions else scope_of(source, self.parent)

    @cached_property
    def pieces(self) -> set[int]:
        """The fingerprints by which code that moved from one site to another is recognised."""
        whole = [node for node in self.nodes if type(node) in JUMPS or blocks_of(node)]
        whole += [last for node in self.nodes if type(node) is cst.Else for last in statements(node.body)[-1:]]
        inner = [node for node in self.inside if type(node) in _PIECES and dotted(node) not in _INSPECTIONS]
        return {fingerprint(node) for node in [*whole, *inner]}


_Sides = tuple[_SiteSide, _SiteSide]
_OLD, _NEW = 0, 1  # indexes into _Sides


def find_needs(differences: Sequence[Difference]) -> Iterator[Need]:
    """Yield the pairs of sites in which the first can be put back only together with the second."""
    sides = [_sides(difference) for difference in differences]
    by_scope: dict[Node, list[_Sides]] = {}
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


def _sides(difference: Difference) -> _Sides:
    old = _SiteSide(difference, difference.base, difference.old, difference.old_parent)
    new = _SiteSide(difference, difference.head, difference.new, difference.new_parent)
    return old, new


def _mutual(one: _SiteSide, other: _SiteSide) -> list[Need]:
    return [(one.difference, other.difference), (other.difference, one.difference)]


def _definer_and_users(definer: _SiteSide, users: list[_SiteSide], is_new: bool) -> Iterator[Need]:
    """Tie a site that defines a name to the sites that use it. A use of a new name can be put back alone."""
    for user in users:
        yield definer.difference, user.difference
        if not is_new:
            yield user.difference, definer.difference


def _by_locals(group: list[_Sides]) -> Iterator[Need]:
    """Tie the sites of one scope that give a name its first value to those that read it."""
    stores = [_stores_by_name(side.scope) for side in group[0]]
    sole_definers: list[dict[str, list[_SiteSide]]] = [{}, {}]  # of the names that no unchanged code binds
    for version, opposite in ((_OLD, _NEW), (_NEW, _OLD)):
        sides = [both[version] for both in group]
        definers_of: dict[str, list[_SiteSide]] = {}
        for both in group:
            stored = _names_stored(both[version], stores[version]) - _names_stored(both[opposite], stores[opposite])
            for name in stored:
                definers_of.setdefault(name, []).append(both[version])
        for name, definers in definers_of.items():
            every_store = set(stores[version][name])
            changed = {store: side for side in definers for store in every_store & side.inside}
            stable = [store for store in every_store if store not in changed]
            readers = [side for side in sides if name in side.reads and _takes_in(side, name, every_store)]
            # A site that reads the name before it binds it only updates a value that is there without it.
            first_values = {store: side for store, side in changed.items() if side not in readers}
            for definer, users in _users_by_definer(readers, first_values, stable).items():
                yield from _definer_and_users(definer, users, is_new=version == _NEW)
            if not stable and _is_read_outside(definers, name):
                sole_definers[version][name] = list(dict.fromkeys(first_values.values()))
    for name in sole_definers[_OLD].keys() & sole_definers[_NEW].keys():
        for old, new in product(sole_definers[_OLD][name], sole_definers[_NEW][name]):
            yield from _mutual(old, new)


def _users_by_definer(
    readers: list[_SiteSide], changed: dict[Node, _SiteSide], stable: list[Node]
) -> dict[_SiteSide, list[_SiteSide]]:
    users: dict[_SiteSide, list[_SiteSide]] = {}
    for reader in readers:
        for definer in {changed[store] for store in _required_stores(reader, list(changed), stable)}:
            users.setdefault(definer, []).append(reader)
    return users


def _stores_by_name(scope: Node) -> dict[str, list[Node]]:
    scopes = [scope]
    if type(scope) is cst.FunctionDef:
        scopes = [node for node in walk(scope) if type(node) is cst.FunctionDef]
    stores: dict[str, list[Node]] = {}
    for inner in scopes:
        for store in local_stores(inner):
            stores.setdefault(store.value, []).append(store)
    return stores


def _names_stored(side: _SiteSide, stores: dict[str, list[Node]]) -> set[str]:
    return {dotted(node) for node in side.inside if type(node) is cst.Name and node in stores.get(node.value, ())}


def _takes_in(side: _SiteSide, name: str, stores: set[Node]) -> bool:
    """Whether a site may read a value of the name that it has not itself bound."""
    source = side.file.source
    own = stores & side.inside
    updated = {node.target for node in side.inside if type(node) is cst.AugAssign}
    mentions = [found for node in side.nodes for found in variables(node) if dotted(found) == name]
    return any(
        not any(is_bound_at(source, store, source.span(mention).start) for store in own)
        for mention in mentions
        if mention in updated or mention not in own
    )


def _is_read_outside(definers: list[_SiteSide], name: str) -> bool:
    """Whether a name matters beyond the sites that bind it, unlike the variable of a loop that is added whole."""
    mentions = (found for found in variables(definers[0].scope) if dotted(found) == name)
    return any(all(mention not in side.inside for side in definers) for mention in mentions)


def _required_stores(user: _SiteSide, changed: list[Node], stable: list[Node]) -> list[Node]:
    """Return the stores in other sites without which the user would find no value in the name."""
    source, position = user.file.source, user.file.source.span(user.nodes[0]).start
    if any(is_bound_at(source, store, position) for store in stable):
        return []
    others = [store for store in changed if store not in user.inside]
    if sure := [store for store in others if is_bound_at(source, store, position)]:
        # One store is enough, or all those of one statement that binds the name in each of its arms.
        first = min(sure, key=lambda store: source.span(store).start)
        return [store for store in sure if binding_statement(source, store) is binding_statement(source, first)]
    if any(source.span(store).start < position for store in stable):
        return []
    return [store for store in others if source.span(store).start < position] or ([] if stable else others)


def _by_moved_code(group: list[_Sides]) -> Iterator[Need]:
    """Tie a site that lost a piece of code to the site in the same scope that gained it."""
    arrived: dict[int, list[_SiteSide]] = {}
    for old, new in group:
        for piece in new.pieces - old.pieces:
            arrived.setdefault(piece, []).append(new)
    for old, new in group:
        for piece in old.pieces - new.pieces:
            for other in arrived.get(piece, []):
                yield from _mutual(old, other)


def _by_placeholders(group: list[_Sides]) -> Iterator[Need]:
    """Tie a parameter's default of `None` to the code that fills the parameter in."""
    for version in (_OLD, _NEW):
        sides = [both[version] for both in group]
        for default in sides:
            if type(default.parent) is cst.Param and [dotted(node) for node in default.nodes] == ["None"]:
                name = default.parent.name.value
                assigners = [side for side in sides if name in bound_by(side.nodes)]
                if assigners:  # any after the first only work on the value
                    yield from _mutual(default, min(assigners, key=_position))


def _position(side: _SiteSide) -> int:
    return side.file.source.span(side.nodes[0]).start


def _by_moved_statements(sides: list[_Sides]) -> Iterator[Need]:
    """Tie a deleted statement to an equal one that was added, also in another function."""
    added: dict[int, list[_SiteSide]] = {}
    for old, new in sides:
        if not old.nodes and _is_statement(new):
            added.setdefault(fingerprint(new.nodes[0]), []).append(new)
    for old, new in sides:
        if not new.nodes and _is_statement(old):
            for other in added.get(fingerprint(old.nodes[0]), []):
                yield from _mutual(old, other)


def _is_statement(side: _SiteSide) -> bool:
    first = side.nodes[0] if side.nodes else None
    return isinstance(first, cst.BaseSmallStatement | cst.BaseCompoundStatement) and type(first) not in JUMPS


def _by_attributes(sides: list[_Sides]) -> Iterator[Need]:
    """Tie a site that sets an attribute, which only one version has, to the sites that read it."""
    for version, opposite in ((_OLD, _NEW), (_NEW, _OLD)):
        users: dict[str, list[_SiteSide]] = {}
        for both in sides:
            for name in attributes_of(both[version].nodes) - _attributes_set(both[version]):
                users.setdefault(name, []).append(both[version])
        setters: dict[str, list[_SiteSide]] = {}
        for both in sides:
            for name in _attributes_set(both[version]):
                if not re.search(rf"\.{name}\b", both[opposite].file.source.text):
                    setters.setdefault(name, []).append(both[version])
        for name, found in setters.items():
            for definer in _first_setters(name, found) if version == _NEW else found:
                later = [setter for setter in found if setter is not definer and _reads_attribute(setter, name)]
                yield from _definer_and_users(definer, [*users.get(name, []), *later], is_new=version == _NEW)


def _first_setters(name: str, setters: list[_SiteSide]) -> list[_SiteSide]:
    """Return the sites without which an object lacks an attribute: those in a constructor, if there are any."""
    first_in: dict[Node, _SiteSide] = {}
    for setter in sorted(setters, key=_position):
        owner = qualified_name(setter.file.source, setter.scope).rpartition(".")[0]
        default = setter.file.definitions.get(f"{owner}.{name}")
        if (default is None or is_bare_annotation(default)) and not _reads_attribute(setter, name):
            is_sure = setter.parent is getattr(setter.scope, "body", None)
            first_in.setdefault(setter.scope if is_sure else setter.nodes[0], setter)
    found = list(first_in.values())
    return [setter for setter in found if defined_name(setter.scope) in _CONSTRUCTORS] or found


def _reads_attribute(side: _SiteSide, name: str) -> bool:
    """Whether a site reads an attribute before it sets it, as `if self.a: self.a = 0` does."""
    source = side.file.source
    ends = {
        target: source.span(statement_of(source, node)).end
        for node in side.inside
        for target in assigned_targets(node)
        if type(node) is not cst.AugAssign and type(target) is cst.Attribute and target.attr.value == name
    }
    mentions = [node for node in side.inside if type(node) is cst.Attribute and node.attr.value == name]
    return any(node not in ends and source.span(node).start < min(ends.values()) for node in mentions)


def _attributes_set(side: _SiteSide) -> set[str]:
    targets = (target for node in side.inside if type(node) is not cst.AugAssign for target in assigned_targets(node))
    return {last_name(target) for target in targets if type(target) is cst.Attribute}


def _by_results(sides: list[_Sides]) -> Iterator[Need]:
    """Tie a function that gives its result in another form to the changed statements that take the result."""
    reshaped: dict[Node, list[_SiteSide]] = {}
    for old, new in sides:
        if function := _reshaped_function(old, new):
            reshaped.setdefault(function, []).append(new)
    for function, changes in reshaped.items():
        name = dotted(getattr(function, "name", None))
        takers = [new for old, new in sides if _mentions(old, name) and _mentions(new, name)]
        for other in [*changes[1:], *takers]:
            yield from _mutual(changes[0], other)


def _reshaped_function(old: _SiteSide, new: _SiteSide) -> Node | None:
    was_function = any(type(node) is cst.FunctionDef for node in old.nodes)
    if was_function and new.nodes and type(new.nodes[0]) is cst.FunctionDef:
        return new.nodes[0]  # it became a coroutine, or ceased to be one
    decorators = [last_name(node.decorator) for node in (*old.nodes, *new.nodes) if type(node) is cst.Decorator]
    if sum(name.endswith("property") for name in decorators) == 1:
        return new.parent
    before, after = _result_sizes(old), _result_sizes(new)
    return enclosing(new.file.source, new.parent, cst.FunctionDef) if before and after and before != after else None


def _result_sizes(side: _SiteSide) -> set[int]:
    """Return how many values each `return` or `yield` of the site gives."""
    around = [side.parent, side.file.source.parent(side.parent) if type(side.parent) is cst.Tuple else None]
    values = [node.value for node in (*side.inside, *around) if isinstance(node, cst.Return | cst.Yield)]
    return {len(value.elements) if type(value) is cst.Tuple else 1 for value in values if dotted(value) != "None"}


def _mentions(side: _SiteSide, name: str) -> bool:
    return any(type(node) is cst.Name and node.value == name for node in side.inside)

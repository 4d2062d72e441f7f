"""Which differences can only be put back together."""

import posixpath
from collections.abc import Iterator, Sequence
from itertools import combinations, permutations
from typing import NamedTuple

from tree_sitter import Node

from mutators.go.diff.deletions import Deletions
from mutators.go.diff.differences import Difference
from mutators.go.syntax.declarations import Declaration, types
from mutators.go.syntax.nodes import (
    CASES,
    FUNCTIONS,
    Shape,
    any_contains,
    arguments,
    callee,
    cases,
    enclosing,
    identifiers,
    must_terminate,
    opening,
    shape,
    statement_of,
    terminates,
)
from mutators.go.syntax.scopes import Binding, is_assigned, scope_of
from mutators.go.syntax.source import Source, ancestors, find, parts, statements, walk

Link = tuple[Difference, Difference]  # the first needs the second
_BRANCHES = ("if_statement", *CASES)
_DISTINCTIVE = 8  # tokens, which two statements of a function do not share by chance


class _StatementShapes(NamedTuple):
    outermost: set[Shape]
    at_any_depth: set[Shape]


def needs(differences: Sequence[Difference], deletions: Deletions) -> dict[Difference, list[Difference]]:
    """Map every difference to those that must be reverted with it, for the result to compile and make sense."""
    links: list[Link] = []
    by_declaration: dict[Declaration, list[Difference]] = {}
    for difference in differences:
        if difference.declares:
            links += _users(difference, differences, deletions)
        if difference.after and difference.before:
            by_declaration.setdefault(difference.after, []).append(difference)
    for siblings in by_declaration.values():
        if len(siblings) > 1:
            for rule in (_variables, _redeclarations, _moves, _merges, _endings, _results):
                links += rule(siblings)
    needed: dict[Difference, list[Difference]] = {difference: [] for difference in differences}
    for one, other in dict.fromkeys(links):
        if one is not other:
            needed[one].append(other)
    return needed


def _both_ways(one: Difference, other: Difference) -> list[Link]:
    return [(one, other), (other, one)]


def _users(changed: Difference, differences: Sequence[Difference], deletions: Deletions) -> Iterator[Link]:
    """A changed signature, type or import goes with the code that depends on either form of it."""
    name = changed.declares or ""
    for other in differences:
        if not _is_visible(changed, other.source):
            continue
        if other.declares == name or _depends_on(changed, other.source, other.new):
            yield changed, other
        in_old_code = _depends_on(changed, other.base, other.old) or any(
            name in identifiers(restored.declaration.source, restored.node)
            for restored in deletions.needed_by(other.base, other.old)
        )
        if in_old_code and not _old_calls_fit(changed):
            yield other, changed


def _is_visible(changed: Difference, source: Source) -> bool:
    """Whether code in this file can name what a difference declares."""
    if changed.after is None:  # an import
        return source is changed.source
    same_package = posixpath.dirname(source.path) == posixpath.dirname(changed.source.path)
    return same_package or (changed.declares or "")[:1].isupper()


def _old_and_new_types(changed: Difference, field: str) -> tuple[Shape, Shape]:
    old, new = (types(side.source, side.node, field) if side else () for side in (changed.before, changed.after))
    return old, new


def _old_calls_fit(changed: Difference) -> bool:
    """Whether the old calls still compile, because the function only gained a variadic parameter."""
    (old, new), (old_results, new_results) = (
        _old_and_new_types(changed, "parameters"),
        _old_and_new_types(changed, "result"),
    )
    return bool(new) and new[:-1] == old and new[-1].startswith("...") and old_results == new_results


def _depends_on(changed: Difference, source: Source, nodes: tuple[Node, ...]) -> bool:
    """Whether code names what changed, is assigned to it, or is passed to a parameter of it that changed."""
    name = changed.declares
    if not nodes or name in identifiers(source, *nodes):
        return bool(nodes)
    for outer in ancestors(nodes[0]):
        if outer.type in ("statement_list", *FUNCTIONS):
            break
        if outer.type == "call_expression" and callee(source, outer).rpartition(".")[2] == name:
            old, new = _old_and_new_types(changed, "parameters")
            place = sum(argument.end_byte <= nodes[0].start_byte for argument in arguments(outer))
            return not new or old[place : place + 1] != new[place : place + 1]
        if outer.type in ("keyed_element", "assignment_statement") and name in identifiers(source, parts(outer)[0]):
            return True
    return False


def _declared(declaration: Declaration | None, nodes: tuple[Node, ...]) -> dict[str, Binding]:
    """Return the variables that these nodes declare for the code around them, or give their first value."""
    if not declaration or not nodes:
        return {}
    found = {}
    for binding in declaration.scopes.bindings:
        is_declared = any_contains(nodes, binding.node) or _is_value_of(binding, nodes[0])
        if is_declared and not any_contains(nodes, binding.scope):
            found[binding.name] = binding
    return found


def _is_value_of(binding: Binding, node: Node) -> bool:
    values = binding.declaration.child_by_field_name("right") or binding.declaration.child_by_field_name("value")
    return node == values or node in parts(values)


def _variables(siblings: list[Difference]) -> Iterator[Link]:
    """A variable's declaration goes with its uses. A use of a new one can go alone."""
    for declarer in siblings:
        old, new = _declared(declarer.before, declarer.old), _declared(declarer.after, declarer.new)
        unchanged = {name for name in old.keys() & new.keys() if not _retyped(declarer, old[name], new[name])}
        for name, binding in new.items():
            if name in unchanged:
                continue
            uses = _until_redeclared(binding)
            yield from ((declarer, user) for user in siblings if any(any_contains(user.new, use) for use in uses))
        for name, binding in old.items():
            if name in unchanged:
                continue
            uses = _until_redeclared(binding)
            for sibling in siblings:
                if any(any_contains(sibling.old, use) for use in uses):
                    yield from _both_ways(declarer, sibling)


def _redeclarations(siblings: list[Difference]) -> Iterator[Link]:
    """A name is declared once in a scope, so the removal of its declaration goes with the one that replaces it."""
    old = {sibling: _declared(sibling.before, sibling.old) for sibling in siblings}
    new = {sibling: _declared(sibling.after, sibling.new) for sibling in siblings}
    declarers = [sibling for sibling in siblings if old[sibling] or new[sibling]]
    for one, other in permutations(declarers, 2):
        lost, gained = old[one].keys() - new[one].keys(), new[other].keys() - old[other].keys()
        for name in lost & gained:
            scope = new[other][name].scope
            if scope in (scope_of(one.within), one.within, one.within.parent) or _is_declared_once(name, one):
                yield from _both_ways(one, other)


def _is_declared_once(name: str, difference: Difference) -> bool:
    sides = [side for side in (difference.before, difference.after) if side]
    return all(sum(binding.name == name for binding in side.scopes.bindings) == 1 for side in sides)


def _retyped(difference: Difference, old: Binding, new: Binding) -> bool:
    """Whether a variable has a new type. Without a declared one, the guess goes by how its parts are reached."""
    old_type, new_type = old.declaration.child_by_field_name("type"), new.declaration.child_by_field_name("type")
    if old_type and new_type:
        return shape(difference.base, old_type) != shape(difference.source, new_type)
    return _accesses(old) != _accesses(new)


def _accesses(binding: Binding) -> set[str]:
    """Return the node types of the expressions that take the variable as their operand, as `x.f` and `x[i]` do."""
    return {use.parent.type for use in binding.uses if use.parent and use.parent.child_by_field_name("operand") == use}


def _until_redeclared(binding: Binding) -> list[Node]:
    """Return a variable's uses before the next `:=` of it, which would declare it if nothing else did."""
    found = []
    for use in sorted(binding.uses, key=lambda use: use.start_byte):
        statement = use.parent.parent if use.parent else None
        if is_assigned(use) and statement and statement.type == "short_var_declaration":
            break
        found.append(use)
    return found


def _moves(siblings: list[Difference]) -> Iterator[Link]:
    """Code that left one place goes with its arrival in another. Half of a move would run it twice, or never."""
    old = {sibling: _statement_shapes(sibling.base, sibling.old) for sibling in siblings}
    new = {sibling: _statement_shapes(sibling.source, sibling.new) for sibling in siblings}
    for origin, destination in permutations(siblings, 2):
        left, arrived = old[origin], new[destination]
        shared = left.at_any_depth & arrived.at_any_depth
        rewrapped = not origin.new and not destination.old and any(len(moved) >= _DISTINCTIVE for moved in shared)
        moved_in = (left.outermost - new[origin].at_any_depth) & arrived.at_any_depth
        moved_out = (arrived.outermost - old[destination].at_any_depth) & left.at_any_depth
        if rewrapped or moved_in or moved_out:
            yield from _both_ways(origin, destination)


def _merges(siblings: list[Difference]) -> Iterator[Link]:
    """A deleted branch goes with a changed condition next to it, which has taken over its cases."""
    for deleted in siblings:
        if deleted.new or deleted.old[0].type not in _BRANCHES:
            continue
        around = cases(deleted.within) or statements(deleted.within)
        place = sum(node.start_byte < deleted.edit.start for node in around)
        for neighbour in around[max(place - 1, 0) : place + 1]:
            if neighbour.type not in _BRANCHES:
                continue
            header = range(neighbour.start_byte, (opening(neighbour) or neighbour).start_byte)
            for other in siblings:
                if other.old and other.new and other.edit.start in header and _takes_over(deleted, other, neighbour):
                    yield from _both_ways(deleted, other)


def _takes_over(deleted: Difference, condition: Difference, branch: Node) -> bool:
    """Whether a branch does what a deleted one did, or its changed condition asks about the same things."""
    gone, head, base = deleted.old[0], condition.source, deleted.base
    if shape(base, *_body_of(gone)) == shape(head, *_body_of(branch)):
        return True
    end = (opening(gone) or gone).start_byte
    asked = identifiers(base, *(part for part in parts(gone) if part.end_byte <= end))
    return not asked.isdisjoint(identifiers(head, *condition.new, *parts(branch)[:1]))


def _body_of(branch: Node) -> list[Node]:
    return statements(branch.child_by_field_name("consequence") or branch)


def _statement_shapes(source: Source, nodes: tuple[Node, ...]) -> _StatementShapes:
    every = [inner for node in nodes for inner in walk(node) if inner.is_named and inner.type != "comment"]
    shapes = {node: shape(source, node) for node in every if node.parent and node.parent.type == "statement_list"}
    # A switch cannot have one label twice, so a label that moves counts as a statement that does.
    labels = {("case", *shape(source, node)) for node in every if _is_label(node, nodes)}
    return _StatementShapes(
        outermost={shapes[node] for node in nodes if node in shapes} | labels,
        at_any_depth={*shapes.values(), *labels},
    )


def _is_label(node: Node, changed: tuple[Node, ...]) -> bool:
    """Whether a node labels a case of a switch that is not itself part of the changed code."""
    case = node.parent.parent if node.parent and node.parent.type == "expression_list" else node.parent
    if node.type in ("expression_list", "statement_list") or not case or case.type not in CASES:
        return False
    return not any_contains(changed, case.parent or case)


def _endings(siblings: list[Difference]) -> Iterator[Link]:
    """Changes to how a function ends go together, since with results it must terminate on every path."""
    ending = [sibling for sibling in siblings if _changes_the_ending(sibling)]
    for one, other in combinations(ending, 2):
        if enclosing(one.within, *FUNCTIONS) == enclosing(other.within, *FUNCTIONS):
            yield from _both_ways(one, other)


def _changes_the_ending(difference: Difference) -> bool:
    sides = (difference.base, difference.old), (difference.source, difference.new)
    ends = [bool(nodes) and terminates(source, nodes[-1]) for source, nodes in sides]
    last = [statement_of(nodes[-1]) for _, nodes in sides if nodes]
    return ends[0] != ends[1] and any(statement and must_terminate(statement) for statement in last)


def _results(siblings: list[Difference]) -> Iterator[Link]:
    """Changed results go with the `return` statements."""
    header = next((other for other in siblings if other.declares and other.after and other.after.is_function), None)
    if not header or not header.before or not header.after:
        return
    old_results, new_results = _old_and_new_types(header, "result")
    if old_results == new_results:
        return
    for sibling in siblings:
        if _returns(sibling.new, header.after.node):
            yield header, sibling
        if _returns(sibling.old, header.before.node) or _changes_the_ending(sibling):
            yield sibling, header


def _returns(nodes: tuple[Node, ...], function: Node) -> bool:
    """Whether these nodes contain, or are part of, a `return` of this very function."""
    for node in nodes:
        for statement in (*find(node, "return_statement"), statement_of(node)):
            if statement and statement.type == "return_statement" and enclosing(statement, *FUNCTIONS) == function:
                return True
    return False

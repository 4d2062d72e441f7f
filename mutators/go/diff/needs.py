"""Which differences can only be put back together."""

import posixpath
from collections.abc import Iterator, Sequence
from itertools import combinations, permutations

from tree_sitter import Node

from mutators.go.diff.differences import Difference
from mutators.go.diff.leftovers import Leftovers
from mutators.go.syntax.declarations import Declaration, types
from mutators.go.syntax.nodes import (
    CASES,
    FUNCTIONS,
    Shape,
    any_holds,
    arguments,
    callee,
    cases,
    enclosing,
    must_terminate,
    opening,
    shape,
    statement_of,
    terminates,
    words,
)
from mutators.go.syntax.scopes import Binding, is_assigned, scope_of
from mutators.go.syntax.source import Source, ancestors, find, parts, statements, walk

Link = tuple[Difference, Difference]  # the first needs the second
_BRANCHES = ("if_statement", *CASES)
_DISTINCTIVE = 8  # tokens, which two statements of a function do not share by chance


def needs(differences: Sequence[Difference], leftovers: Leftovers) -> dict[Difference, list[Difference]]:
    by_declaration: dict[Declaration, list[Difference]] = {}
    for each in differences:
        if each.after and each.before:
            by_declaration.setdefault(each.after, []).append(each)
    links = [link for each in differences if each.declares for link in _users(each, differences, leftovers)]
    for siblings in by_declaration.values():
        if len(siblings) > 1:
            links += [
                *_variables(siblings),
                *_moves(siblings),
                *_merges(siblings),
                *_endings(siblings),
                *_results(siblings),
            ]
    found: dict[Difference, dict[Difference, None]] = {each: {} for each in differences}
    for one, other in links:
        if one is not other:
            found[one][other] = None
    return {each: list(needed) for each, needed in found.items()}


def _both_ways(one: Difference, other: Difference) -> list[Link]:
    return [(one, other), (other, one)]


def _users(changed: Difference, differences: Sequence[Difference], leftovers: Leftovers) -> Iterator[Link]:
    """A changed signature, type or import goes with the code that depends on either form of it."""
    name = changed.declares or ""
    for other in differences:
        near = posixpath.dirname(other.source.path) == posixpath.dirname(changed.source.path)
        if not (other.source is changed.source if changed.after is None else near or name[:1].isupper()):
            continue
        if other.declares == name or _depends_on(changed, other.source, other.new):
            yield changed, other
        helpers = (words(each.declaration.source, each.node) for each in leftovers.needed_by(other.base, other.old))
        in_old_code = _depends_on(changed, other.base, other.old) or any(name in each for each in helpers)
        if in_old_code and not _old_calls_fit(changed):
            yield other, changed


def _sides(changed: Difference, field: str) -> tuple[Shape, Shape]:
    old, new = (types(each.source, each.node, field) if each else () for each in (changed.before, changed.after))
    return old, new


def _old_calls_fit(changed: Difference) -> bool:
    """Whether a function only gained a variadic parameter."""
    (old, new), (old_results, new_results) = _sides(changed, "parameters"), _sides(changed, "result")
    return bool(new) and new[:-1] == old and new[-1].startswith("...") and old_results == new_results


def _depends_on(changed: Difference, source: Source, nodes: tuple[Node, ...]) -> bool:
    """Whether code names what changed, is assigned to it, or is passed to a parameter of it that changed."""
    name = changed.declares
    if not nodes or name in words(source, *nodes):
        return bool(nodes)
    for outer in ancestors(nodes[0]):
        if outer.type in ("statement_list", *FUNCTIONS):
            break
        if outer.type == "call_expression" and callee(source, outer).rpartition(".")[2] == name:
            old, new = _sides(changed, "parameters")
            place = sum(each.end_byte <= nodes[0].start_byte for each in arguments(outer))
            return not new or old[place : place + 1] != new[place : place + 1]
        if outer.type in ("keyed_element", "assignment_statement") and name in words(source, parts(outer)[0]):
            return True
    return False


def _declared(declaration: Declaration | None, nodes: tuple[Node, ...]) -> dict[str, Binding]:
    """The variables that these nodes declare for the code around them, or give their first value."""
    bindings = declaration.scopes.bindings if declaration and nodes else []
    return {
        each.name: each
        for each in bindings
        if (any_holds(nodes, each.node) or _is_value_of(each, nodes[0])) and not any_holds(nodes, each.scope)
    }


def _is_value_of(binding: Binding, node: Node) -> bool:
    values = binding.declaration.child_by_field_name("right") or binding.declaration.child_by_field_name("value")
    return node == values or node in parts(values)


def _variables(siblings: list[Difference]) -> Iterator[Link]:
    """A variable's declaration goes with its uses, and a name is declared once in a scope."""
    old = {each: _declared(each.before, each.old) for each in siblings}
    new = {each: _declared(each.after, each.new) for each in siblings}
    for declarer in siblings:
        both = old[declarer].keys() & new[declarer].keys()
        same = {name for name in both if not _retyped(declarer, old[declarer][name], new[declarer][name])}
        for binding in (each for name, each in new[declarer].items() if name not in same):
            uses = _until_redeclared(binding)
            users = [each for each in siblings if any(any_holds(each.new, use) for use in uses)]
            yield from ((declarer, user) for user in users)
            if users and not binding.is_parameter and all(any_holds(users[0].new, use) for use in binding.uses):
                yield users[0], declarer
        for binding in (each for name, each in old[declarer].items() if name not in same):
            uses = _until_redeclared(binding)
            for user in (each for each in siblings if any(any_holds(each.old, use) for use in uses)):
                yield from _both_ways(declarer, user)
    for one, other in permutations([each for each in siblings if old[each] or new[each]], 2):
        for name in (old[one].keys() - new[one].keys()) & (new[other].keys() - old[other].keys()):
            scope = new[other][name].scope
            if scope in (scope_of(one.within), one.within, one.within.parent) or _only_one(name, one):
                yield from _both_ways(one, other)


def _only_one(name: str, difference: Difference) -> bool:
    sides = [side for side in (difference.before, difference.after) if side]
    return all(sum(each.name == name for each in side.scopes.bindings) == 1 for side in sides)


def _retyped(difference: Difference, old: Binding, new: Binding) -> bool:
    """Without a declared type, a variable whose parts are reached in another way is taken to have a new one."""
    kinds = old.declaration.child_by_field_name("type"), new.declaration.child_by_field_name("type")
    if all(kinds):
        return shape(difference.base, kinds[0]) != shape(difference.source, kinds[1])
    ways = [
        {use.parent.type for use in each.uses if use.parent and use.parent.child_by_field_name("operand") == use}
        for each in (old, new)
    ]
    return ways[0] != ways[1]


def _until_redeclared(binding: Binding) -> list[Node]:
    """The uses that lose their declaration with it. A later `:=` would take its place."""
    found = []
    for use in sorted(binding.uses, key=lambda use: use.start_byte):
        statement = use.parent.parent if use.parent else None
        if is_assigned(use) and statement and statement.type == "short_var_declaration":
            break
        found.append(use)
    return found


def _moves(siblings: list[Difference]) -> Iterator[Link]:
    """Code that left one place and arrived in another. Half of a move would run it twice, or never."""
    old = {each: _statements(each.base, each.old) for each in siblings}
    new = {each: _statements(each.source, each.new) for each in siblings}
    for one, other in permutations(siblings, 2):
        (left, all_left), (arrived, all_arrived) = old[one], new[other]
        rehoused = not one.new and not other.old and any(len(each) >= _DISTINCTIVE for each in all_left & all_arrived)
        if rehoused or (left - new[one][1]) & all_arrived or (arrived - old[other][1]) & all_left:
            yield from _both_ways(one, other)


def _merges(siblings: list[Difference]) -> Iterator[Link]:
    """A deleted branch goes with a changed condition next to it, which has taken over its cases."""
    for gone in (each for each in siblings if not each.new and each.old[0].type in _BRANCHES):
        around = cases(gone.within) or statements(gone.within)
        place = sum(each.start_byte < gone.edit.start for each in around)
        for branch in (each for each in around[max(place - 1, 0) : place + 1] if each.type in _BRANCHES):
            header = range(branch.start_byte, (opening(branch) or branch).start_byte)
            for other in (each for each in siblings if each.old and each.new and each.edit.start in header):
                yield from _both_ways(gone, other)


def _statements(source: Source, nodes: tuple[Node, ...]) -> tuple[set[Shape], set[Shape]]:
    """The shapes of the statements that these nodes are, and of all that they hold."""
    every = [each for node in nodes for each in walk(node) if each.is_named and each.type != "comment"]
    inside = {each: shape(source, each) for each in every if each.parent and each.parent.type == "statement_list"}
    # A switch cannot have one label twice, so a label that moves counts as a statement that does.
    labels = {("case", *shape(source, each)) for each in every if _is_label(each, nodes)}
    return {inside[node] for node in nodes if node in inside} | labels, {*inside.values(), *labels}


def _is_label(node: Node, changed: tuple[Node, ...]) -> bool:
    case = node.parent.parent if node.parent and node.parent.type == "expression_list" else node.parent
    if node.type in ("expression_list", "statement_list") or not case or case.type not in CASES:
        return False
    return not any_holds(changed, case.parent or case)


def _endings(siblings: list[Difference]) -> Iterator[Link]:
    """A function with results must end in a terminating statement on every path."""
    ending = [each for each in siblings if _changes_the_ending(each)]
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
    header = next((each for each in siblings if each.declares and each.after and each.after.is_function), None)
    if not header or not header.before or not header.after or len(set(_sides(header, "result"))) == 1:
        return
    for each in siblings:
        if _returns(each.new, header.after.node):
            yield header, each
        if _returns(each.old, header.before.node) or _changes_the_ending(each):
            yield each, header


def _returns(nodes: tuple[Node, ...], function: Node) -> bool:
    found = [each for node in nodes for each in (*find(node, "return_statement"), statement_of(node))]
    return any(each and each.type == "return_statement" and enclosing(each, *FUNCTIONS) == function for each in found)

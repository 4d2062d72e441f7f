"""Choosing the mutations that fall in added or changed code."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from mutators.go.arid import Arid
from mutators.go.decisions import decision
from mutators.go.diff.differences import Difference, text_of
from mutators.go.diff.gains import old_logic
from mutators.go.diff.pairing import Pairing
from mutators.go.mutants.calls import dropped_call
from mutators.go.mutants.locks import removed_lock
from mutators.go.mutants.mutation import Mutation
from mutators.go.mutants.operators import operators
from mutators.go.mutants.terms import Terms
from mutators.go.mutants.written_types import Packages, Types
from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import Shape, any_contains, reach, shape, statement_of
from mutators.go.syntax.platforms import is_built_elsewhere, value_here
from mutators.go.syntax.source import Source, ancestors, walk
from mutators.keys import Keys, name_in_key
from mutators.model import Decision, Mutant, Sources

_DISTINCTIVE = 12  # tokens: code of this length that left one function and is now in another has moved


@dataclass(frozen=True)
class _Region:
    """Code in one declaration that the change added or rewrote."""

    declaration: Declaration
    nodes: tuple[Node, ...]
    carried_over: frozenset[Shape]  # code that a rewrite only moved or wrapped


def mutants(
    pairing: Pairing,
    differences: Sequence[Difference],
    reverted_alone: Sequence[Difference],
    sources: Sources,
) -> tuple[Mutant, ...]:
    """Return the mutants of a change in the order of their lines, terms before operators."""
    # To remove a piece of code that was only added is the same experiment as its revert.
    removed_by_a_revert = {difference.new[0] for difference in reverted_alone if not difference.old}
    # So is to drop a call that was only put around its argument.
    replaced = {difference.new: text_of(difference.base, difference.old) for difference in reverted_alone}
    keys, packages, found = Keys(), Packages(sources), []
    old = old_logic(differences)
    for region in _regions(pairing, differences):
        declaration = region.declaration
        arid, known = Arid(declaration, sources), old.get(declaration)
        nodes = (node for root in region.nodes for node in walk(root))
        for mutation in mutations(nodes, Types(declaration, packages), sources):
            is_reverted = mutation.node in removed_by_a_revert or replaced.get((mutation.node,)) == mutation.new_text
            if (mutation.kind == "operator" or not is_reverted) and not _is_carried_over(region, mutation.node):
                text = declaration.source.text(mutation.node).rstrip()
                key = keys.make(declaration.source.path, declaration.dotted, name_in_key(mutation.action), text)
                side = mutation.side
                is_added = side and not (known and known.has(declaration.source, side))
                found.append(as_mutant(mutation, declaration, key, decision(side, arid) if side and is_added else None))
    return tuple(sorted(found, key=lambda mutant: (mutant.lines.path, mutant.lines.first, mutant.kind != "term")))


def as_mutant(mutation: Mutation, declaration: Declaration, key: str, decision: Decision | None = None) -> Mutant:
    source = declaration.source
    return Mutant(
        key=key,
        kind=mutation.kind,
        form=mutation.form,
        lines=source.lines(mutation.node),
        reach=reach(source, mutation.node),
        function=declaration.dotted,
        action=mutation.action,
        head_text=source.text(mutation.node).rstrip(),
        new_text=mutation.new_text,
        edits=mutation.edits,
        decision=decision,
    )


def _regions(pairing: Pairing, differences: Sequence[Difference]) -> list[_Region]:
    gone = [_shapes(difference.base, difference.old) for difference in differences]
    gone += [_shapes(deleted.source, [deleted.node]) for deleted in pairing.deleted]
    moved = frozenset(tokens for shapes in gone for tokens in shapes if len(tokens) >= _DISTINCTIVE)
    regions = [_Region(added, (added.node,), moved) for added in pairing.added]
    for difference in differences:
        if difference.after and difference.new:
            regions.append(_Region(difference.after, difference.new, moved | _shapes(difference.base, difference.old)))
    regions = [region for region in regions if not is_built_elsewhere(region.declaration.source)]
    return sorted(regions, key=lambda region: (region.declaration.source.path, region.nodes[0].start_byte))


def _shapes(source: Source, nodes: Iterable[Node]) -> frozenset[Shape]:
    """Return the shapes of all statements and expressions in these nodes."""
    every = (inner for node in nodes for inner in walk(node))
    return frozenset(shape(source, node) for node in every if node.type.endswith(("_statement", "_expression")))


def mutations(nodes: Iterable[Node], types: Types, sources: Sources) -> Iterator[Mutation]:
    """Yield the terms and operators of these nodes of one declaration, as far as they are worth a test."""
    declaration = types.declaration
    arid = Arid(declaration, sources)
    terms = Terms(declaration, arid)
    for node in nodes:
        if not node.is_named or node.type == "comment" or node.has_error:
            continue
        for mutation in (*terms.of(node), *dropped_call(types, node), *operators(declaration.source, node)):
            if _is_worth_mutating(arid, mutation):
                yield mutation
        if sources.detects_races:
            yield from removed_lock(declaration.source, node)


def _is_worth_mutating(arid: Arid, mutation: Mutation) -> bool:
    node, side = mutation.node, mutation.side
    if side and value_here(arid.source, side.node) is (not side.value):
        return False  # only another platform takes that side
    return bool(statement_of(node)) and not (arid.why(node) or arid.in_message(node))


def _is_carried_over(region: _Region, node: Node) -> bool:
    if not region.carried_over:
        return False
    around = (outer for outer in (node, *ancestors(node)) if any_contains(region.nodes, outer))
    return any(shape(region.declaration.source, outer) in region.carried_over for outer in around)

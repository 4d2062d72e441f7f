"""Choosing the mutations that fall in added or changed code."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from mutators.go.arid import Arid
from mutators.go.diff.differences import Difference
from mutators.go.diff.pairing import Pairing
from mutators.go.mutants.mutation import Mutation
from mutators.go.mutants.operators import operators
from mutators.go.mutants.terms import Terms
from mutators.go.mutants.worth import is_routine
from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import Shape, any_holds, reach, shape, statement_of
from mutators.go.syntax.platforms import is_built_elsewhere
from mutators.go.syntax.source import Source, ancestors, walk
from mutators.keys import Keys
from mutators.model import Mutant

_DISTINCTIVE = 12  # tokens: code of this length that left one function and is now in another has moved


@dataclass(frozen=True)
class _Region:
    declaration: Declaration
    nodes: tuple[Node, ...]
    carried_over: frozenset[Shape]  # code that a rewrite only moved or wrapped


def mutants(
    pairing: Pairing,
    differences: Sequence[Difference],
    respelt: Collection[Difference],
    reverted_alone: Sequence[Difference],
    arid_calls: Sequence[str],
) -> tuple[Mutant, ...]:
    gone = [_shapes(each.base, each.old) for each in differences]
    gone += [_shapes(each.source, [each.node]) for each in pairing.deleted]
    moved = frozenset(each for shapes in gone for each in shapes if len(each) >= _DISTINCTIVE)
    regions = [_Region(each, (each.node,), moved) for each in pairing.added]
    regions += [
        _Region(each.after, each.new, moved | _shapes(each.base, each.old))
        for each in differences
        if each.after and each.new and each not in respelt
    ]
    # Removing what was added is the revert over again.
    reverts = {each.new[0] for each in reverted_alone if not each.old}
    regions = [each for each in regions if not is_built_elsewhere(each.declaration.source)]
    keys, found = Keys(), []
    for region in sorted(regions, key=lambda each: (each.declaration.source.path, each.nodes[0].start_byte)):
        source, function = region.declaration.source, region.declaration.dotted
        for each in _mutations(region, Arid(region.declaration, arid_calls)):
            if each.kind == "operator" or each.node not in reverts:
                text = source.text(each.node).rstrip()
                key = keys.make(source.path, function, each.action, text)
                lines = source.lines(each.node)
                place = reach(source, each.node)
                found.append(
                    Mutant(key, each.kind, lines, place, function, each.action, text, each.new_text, each.edits)
                )
    return tuple(sorted(found, key=lambda each: (each.lines.path, each.lines.first, each.kind != "term")))


def _shapes(source: Source, nodes: Iterable[Node]) -> frozenset[Shape]:
    inner = (each for node in nodes for each in walk(node) if each.type.endswith(("_statement", "_expression")))
    return frozenset(shape(source, each) for each in inner)


def _mutations(region: _Region, arid: Arid) -> Iterator[Mutation]:
    source = region.declaration.source
    terms = Terms(region.declaration, arid)
    for node in (each for root in region.nodes for each in walk(root) if each.is_named and each.type != "comment"):
        for mutation in (*terms.of(node), *operators(source, node)) if not node.has_error else ():
            target = mutation.node
            if not statement_of(target) or arid.why(target) or arid.in_message(target) or is_routine(arid, target):
                continue
            outer = [each for each in (target, *ancestors(target)) if any_holds(region.nodes, each)]
            if not region.carried_over or not any(shape(source, each) in region.carried_over for each in outer):
                yield mutation

"""Choosing the mutations that fall in added or changed code."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from mutators.go.arid import Arid
from mutators.go.declarations import Declaration
from mutators.go.diff import Difference
from mutators.go.mutation import Mutation
from mutators.go.operators import operators
from mutators.go.source import ancestors, walk
from mutators.go.syntax import Shape, any_holds, reach, shape, statement_of
from mutators.go.terms import Terms
from mutators.keys import Keys
from mutators.model import Mutant


@dataclass(frozen=True)
class _Region:
    declaration: Declaration
    nodes: tuple[Node, ...]
    carried_over: frozenset[Shape] = frozenset()  # code that a rewrite only moved or wrapped


def mutants(
    added: Sequence[Declaration],
    differences: Sequence[Difference],
    reverted_alone: Sequence[Difference],
    arid_calls: Sequence[str],
) -> tuple[Mutant, ...]:
    regions = [_Region(each, (each.node,)) for each in added]
    regions += [_Region(each.after, each.new, _shapes(each)) for each in differences if each.after and each.new]
    # Removing what was added is the revert over again.
    reverts = {each.new[0] for each in reverted_alone if not each.old}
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


def _shapes(difference: Difference) -> frozenset[Shape]:
    inner = (
        each for node in difference.old for each in walk(node) if each.type.endswith(("_statement", "_expression"))
    )
    return frozenset(shape(difference.base, each) for each in inner)


def _mutations(region: _Region, arid: Arid) -> Iterator[Mutation]:
    source = region.declaration.source
    terms = Terms(region.declaration, arid)
    for node in (each for root in region.nodes for each in walk(root) if each.is_named and each.type != "comment"):
        for mutation in (*terms.of(node), *operators(source, node)) if not node.has_error else ():
            target = mutation.node
            if not statement_of(target) or arid.why(target) or arid.in_message(target):
                continue
            outer = [each for each in (target, *ancestors(target)) if any_holds(region.nodes, each)]
            if not region.carried_over or not any(shape(source, each) in region.carried_over for each in outer):
                yield mutation

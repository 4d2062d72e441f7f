"""A bounded sample of mutants in the functions that some tests run, changed or not."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice

from tree_sitter import Node

from mutators.go.arid import Arid
from mutators.go.mutants.mutation import Mutation
from mutators.go.mutants.selection import as_mutant, mutations
from mutators.go.mutants.values import emptied_body, returned_values, wrong_results, wrong_stores
from mutators.go.mutants.written_types import Packages, Types
from mutators.go.syntax.declarations import Declaration, declarations
from mutators.go.syntax.nodes import FUNCTIONS, ZERO, enclosing, header_lines, reach
from mutators.go.syntax.source import Source, find, statements, walk
from mutators.keys import Keys, name_in_key
from mutators.model import Lines, Mutant, Sources

MOST_IN_A_FUNCTION = 8
MOST_VALUES = 5  # in a function that has terms to fill the rest
MOST_BEYOND_BODIES = 200
MOST_FUNCTIONS = 300

_GENERATED = re.compile(rb"^// Code generated .* DO NOT EDIT\.\r?$", re.MULTILINE)


@dataclass(frozen=True)
class _Function:
    declaration: Declaration
    node: Node  # the declaration's own, or a literal in a variable's value
    ran: Collection[int]

    def has_run(self, lines: Lines) -> bool:
        return any(line in self.ran for line in range(lines.first, lines.last + 1))


def sample(sources: Sources, ran: Mapping[str, Collection[int]]) -> tuple[Mutant, ...]:
    """Where there are too many, the functions that are nearest to the changed tests come first."""
    paths = sorted(path for path in ran if path.endswith(".go") and not sources.is_test(path))
    sources.head.load(paths)
    functions = [function for path in paths for function in _functions(sources, path, frozenset(ran[path]))]
    packages, spare = Packages(sources), MOST_BEYOND_BODIES
    found: list[Mutant] = []
    for tier in _by_nearness(functions, sources):
        chosen: dict[_Function, list[Mutation]] = {function: [] for function in tier}
        pending = {function: _mutations(function, packages, sources) for function in tier}
        for rank in range(MOST_IN_A_FUNCTION):
            for function, rest in pending.items():
                if (not rank or spare) and (mutation := next(rest, None)):
                    chosen[function].append(mutation)
                    spare -= bool(rank)
        found += [_mutant(mutation, function.declaration) for function, own in chosen.items() for mutation in own]
    return tuple(found)


def _functions(sources: Sources, path: str, ran: frozenset[int]) -> Iterator[_Function]:
    data = sources.head.read(path)
    if not data or "vendor" in path.split("/") or _GENERATED.search(data):
        return
    source = Source(path, data)
    for declaration in declarations(source):
        literals = (node for node in find(declaration.node, "func_literal") if not enclosing(node, *FUNCTIONS))
        for node in [declaration.node] if declaration.is_function else literals:
            function = _Function(declaration, node, ran)
            if not node.has_error and function.has_run(source.lines(node)):
                yield function


def _by_nearness(functions: Iterable[_Function], sources: Sources) -> list[list[_Function]]:
    """Sort functions into those that a changed test names, the others in changed folders, and the rest."""
    words = {word.decode() for file in sources.tests for word in re.findall(rb"\w+", file.head or file.base or b"")}
    folders = {posixpath.dirname(file.path) for file in (*sources.tests, *sources.production)}
    tiers: list[list[_Function]] = [[], [], [], []]
    for function in functions:
        is_named, is_near = function.declaration.name in words, function.declaration.folder in folders
        tiers[(0 if is_named else 2) + (0 if is_near else 1)].append(function)
    kept = frozenset(islice(chain(*tiers), MOST_FUNCTIONS))
    return [[function for function in tier if function in kept] for tier in tiers]


def _mutations(function: _Function, packages: Packages, sources: Sources) -> Iterator[Mutation]:
    """Yield a function's mutations, the most telling first, and work each out only when it is asked for."""
    declaration, source = function.declaration, function.declaration.source
    types, arid = Types(declaration, packages), Arid(declaration, sources)
    body = function.node.child_by_field_name("body")
    if not body or all(map(arid.why, statements(body))):
        return
    returns = [node for node in find(body, "return_statement") if function.has_run(header_lines(source, node))]
    returns = [node for node in reversed(returns) if not arid.why(node)]
    # An emptied body gives what these give, so only a wrong value shows whether a test looks at them.
    zeros = [node for node in returns if _returns_zeros(source, node)]
    returns.sort(key=lambda node: node not in zeros)
    wrong = (mutation for node in returns for mutation in wrong_results(types, node))
    if len(zeros) < len(returns) or not zeros:
        yield emptied_body(types, function.node)
    elif first := next(wrong, None):
        if statements(body) != zeros:
            yield emptied_body(types, function.node)
        yield first

    nodes = [node for node in walk(body) if node.is_named and function.has_run(reach(source, node))]
    stores = (mutation for node in nodes for mutation in wrong_stores(types, node) if not arid.why(node))
    values = chain(wrong, stores)
    yield from islice(values, MOST_VALUES)
    yield from sorted(mutations(nodes, types, sources), key=lambda mutation: mutation.kind != "term")
    yield from values


def _returns_zeros(source: Source, statement: Node) -> bool:
    values = returned_values(statement)
    return bool(values) and all(ZERO.fullmatch(source.text(value)) for value in values)


def _mutant(mutation: Mutation, declaration: Declaration) -> Mutant:
    """Equal pieces of code go by their place in the function, since a sample may hold any of them."""
    place = str(mutation.node.start_byte - declaration.node.start_byte)
    key = Keys().make(declaration.source.path, declaration.dotted, name_in_key(mutation.action), "sample", place)
    return as_mutant(mutation, declaration, key)

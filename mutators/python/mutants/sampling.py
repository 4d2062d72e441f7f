"""A bounded sample of mutants of the functions that some tests ran, whether or not the change touches them."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Literal

import libcst as cst

from mutators.keys import Keys
from mutators.model import Lines, Mutant, MutantForm, Sources
from mutators.prose import code, listing
from mutators.python.arid.policy import Arid
from mutators.python.diff.reach import reach_of
from mutators.python.mutants import values
from mutators.python.mutants.excerpts import parse_excerpt
from mutators.python.mutants.mutation import Mutation, on_one_line
from mutators.python.mutants.selection import (
    MOST_ENTRIES,
    as_mutant,
    can_be_mutated,
    worthwhile_operators,
    worthwhile_terms,
)
from mutators.python.mutants.worth import is_barren
from mutators.python.syntax.files import FileVersion, module_name
from mutators.python.syntax.nodes import Node, children, returns_nothing, statements, walk
from mutators.python.syntax.queries import SCOPES, is_generator, scope_statements
from mutators.python.syntax.scopes import qualified_name
from mutators.python.syntax.source import Span, UnreadableError
from mutators.python.syntax.splices import Splice
from mutators.turns import in_turn

MOST_IN_A_FUNCTION = 8
MOST_IN_ALL = 400  # unless more functions ran: each has its first mutant
_MOST_GROUPS = 3  # a function with more outputs has several made wrong at once, so that none is left out


def sample(sources: Sources, ran: Mapping[str, Collection[int]]) -> tuple[Mutant, ...]:
    changed = {file.path for file in sources.production}
    paths = [path for path in ran if path.endswith(".py") and ran[path] and not sources.is_test(path)]
    paths.sort(key=lambda path: (path not in changed, path))
    sources.head.load(paths)
    known, arid, keys = set(sources.head.paths()), Arid(sources), Keys()
    samplers: list[_Sampler] = []
    for path in paths:
        lines = frozenset(ran[path])
        with suppress(UnreadableError, RecursionError):
            source = parse_excerpt(sources.head.read(path) or b"", lines)
            file = FileVersion(path, module_name(path, sources.project, known), source, exists=True)
            samplers += [_Sampler(file, function, lines, arid, keys) for function in _functions_that_ran(file, lines)]

    # The functions take turns, so a mutant is made only once it is known to fit.
    streams = [islice(sampler.mutants(), MOST_IN_A_FUNCTION) for sampler in samplers]
    chosen = [list(islice(stream, 1)) for stream in streams]
    room = MOST_IN_ALL - sum(map(len, chosen))
    for _ in range(MOST_IN_A_FUNCTION - 1):
        for own, stream in zip(chosen, streams, strict=True):
            if room > 0 and (mutant := next(stream, None)):
                own.append(mutant)
                room -= 1
    return tuple(chain.from_iterable(chosen))


def _functions_that_ran(file: FileVersion, ran: frozenset[int]) -> Iterator[cst.FunctionDef]:
    for node in scope_statements(file.source.module, enter_definitions=True):
        if type(node) is cst.FunctionDef and (own := ran.intersection(_numbers(file.lines_of(node.body)))):
            for inner in scope_statements(node.body, enter_definitions=True):
                if type(inner) is cst.FunctionDef:
                    own = own.difference(_numbers(file.lines_of(inner.body)))
            if own:
                yield node


def _numbers(lines: Lines) -> range:
    return range(lines.first, lines.last + 1)


def _overlaps(lines: Lines, ran: frozenset[int]) -> bool:
    return not ran.isdisjoint(_numbers(lines))


class _Sampler:
    """Makes the mutants of one function, the most telling first. A function inside it has a sampler of its own."""

    def __init__(
        self, file: FileVersion, function: cst.FunctionDef, ran: frozenset[int], arid: Arid, keys: Keys
    ) -> None:
        self.file, self.source, self.function, self.ran = file, file.source, function, ran
        self.arid, self.keys = arid, keys
        self.name = qualified_name(self.source, function)

    def mutants(self) -> Iterator[Mutant]:
        made = set()
        with suppress(UnreadableError, RecursionError):
            if is_barren(self.source, self.function) or self.arid.within(self.file, self.function.body):
                return
            for mutant in self._candidates():
                if mutant.edits not in made:
                    made.add(mutant.edits)
                    yield mutant

    def _candidates(self) -> Iterator[Mutant]:
        yield from self._emptied_body()
        self.source.place(self.function)
        nodes = list(self._nodes())
        yield from self._wrong_values([node for node in nodes if self._has_run(node)])
        terms = (term for node in nodes for term in worthwhile_terms(self.file, self.arid, node))
        operators = (operator for node in nodes for operator in worthwhile_operators(self.file, self.arid, node))
        yield from in_turn(self._that_ran("term", terms), self._that_ran("operator", operators))

    def _nodes(self) -> Iterator[Node]:
        stack: list[Node] = [self.function.body]
        while stack:
            node = stack.pop()
            if type(node) is cst.FunctionDef or not can_be_mutated(self.file, self.arid, node):
                continue
            yield node
            is_table = type(node) in (cst.List, cst.Tuple, cst.Set, cst.Dict)
            stack += reversed(children(node)[:MOST_ENTRIES] if is_table else children(node))

    def _has_run(self, node: Node) -> bool:
        may_give = (cst.Return, cst.Yield, cst.Call, cst.Assign, cst.AnnAssign, cst.AugAssign)
        return type(node) in may_give and _overlaps(reach_of(self.file, node), self.ran)

    def _emptied_body(self) -> Iterator[Mutant]:
        body = statements(self.function.body)
        self.source.place_header(self.function)
        for statement in body:
            self.source.place(statement)
            if not returns_nothing(statement) and not self.arid.within(self.file, statement):
                span = Span(self.source.span(body[0]).start, self.source.span(body[-1]).end)
                action = f"the body of {code(self.name)} emptied"
                yield self._mutant("body", action, span, [values.emptied(self.source, self.function)], "return")
                return

    def _wrong_values(self, nodes: Sequence[Node]) -> Iterator[Mutant]:
        returns = [node for node in walk(self.function.body, SCOPES) if type(node) is cst.Return]
        has_result = any(node.value for node in returns) and not is_generator(self.function)
        if has_result and not any(map(self._has_run, returns)):
            yield from self._wrong_end()
        outputs = [output for node in nodes for output in values.outputs(node, has_result)]
        outputs = [output for output in outputs if not self.arid.itself(self.file, output.value)]
        size = -(-len(outputs) // _MOST_GROUPS)
        for start in range(0, len(outputs), size or 1):
            yield self._wrong(outputs[start : start + size])
        if items := [item for output in outputs for item in values.items_of(output, nodes)]:
            yield self._wrong(items)

    def _wrong_end(self) -> Iterator[Mutant]:
        last = statements(self.function.body)[-1]
        if type(self.function.body) is cst.IndentedBlock and type(last) not in (cst.Return, cst.Raise):
            action = f"a wrong value returned at the end of {code(self.name)}"
            splice = values.with_last_return(self.source, self.function)
            yield self._mutant("value", action, self.source.span(last), [splice], "return True")

    def _wrong(self, outputs: Sequence[values.Output]) -> Mutant:
        """Make these outputs wrong at once, except one that lies within another."""
        source = self.source
        splices: list[Splice] = []
        subjects: dict[str, list[str]] = {}
        for output in sorted(outputs, key=lambda output: source.span(output.value).start):
            if not splices or splices[-1].end <= source.span(output.value).start:
                splices.append(values.made_wrong(source, output.value))
                subject = "None" if type(output.subject) is cst.Return else on_one_line(source.code(output.subject))
                subjects.setdefault(output.verb, []).append(subject)
        ways = [f"{verb} {listing(list(dict.fromkeys(own)))}" for verb, own in subjects.items()]
        span = Span(splices[0].start, splices[-1].end)
        return self._mutant("value", f"a wrong value {', and '.join(ways)}", span, splices, "a wrong value")

    def _mutant(self, form: MutantForm, action: str, span: Span, splices: Sequence[Splice], new_text: str) -> Mutant:
        source, lines = self.source, self.file.lines(span)
        # A line that only continues a statement need not be traced.
        opening = source.line_at(source.logical_line_start(span.start))
        return Mutant(
            key=self._key(action, splices),
            kind="term" if form == "body" else "operator",
            lines=lines,
            reach=Lines(lines.path, opening, lines.last),
            function=self.name,
            action=action,
            head_text=source.text[span.start : span.end],
            new_text=new_text,
            edits=tuple(source.edit(lines.path, splice.start, splice.end, splice.text) for splice in splices),
            form=form,
        )

    def _that_ran(self, kind: Literal["term", "operator"], mutations: Iterable[Mutation]) -> Iterator[Mutant]:
        for mutation in mutations:
            splice = mutation.splice
            reach = self.file.lines_of(mutation.reach) if mutation.reach else reach_of(self.file, mutation.node)
            if _overlaps(reach, self.ran) and splice.text != self.source.text[splice.start : splice.end]:
                yield as_mutant(self.file, self._key(mutation.name, [splice]), kind, mutation)

    def _key(self, action: str, splices: Sequence[Splice]) -> str:
        """Name the edits by the function's code up to each, as a count would depend on which other lines ran."""
        start = self.source.span(self.function).start
        places = [self.source.text[start : splice.end] + splice.text for splice in splices]
        return self.keys.make("sample", self.file.path, self.name, action, *places)

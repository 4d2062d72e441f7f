"""Selects the term and operator mutants of added and changed code."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

import libcst as cst

from mutators.keys import Keys
from mutators.model import Decision, Mutant
from mutators.python.arid.policy import Arid
from mutators.python.decisions import decision
from mutators.python.diff.differences import Diff, Difference, by_scope
from mutators.python.diff.gains import old_logic
from mutators.python.diff.reach import reach_of
from mutators.python.mutants.calls import call_terms
from mutators.python.mutants.mutation import Mutation
from mutators.python.mutants.operators import operators
from mutators.python.mutants.terms import SCOPING, terms
from mutators.python.mutants.worth import is_barren, is_worthless_operator, is_worthless_term
from mutators.python.syntax.files import FileVersion
from mutators.python.syntax.nodes import JUMPS, Node, children, fingerprint, holds, statements, walk
from mutators.python.syntax.scopes import block_around, qualified_name, scope_of
from mutators.python.syntax.splices import Splice

MOST_ENTRIES = 20  # of one literal: the rest of a long table would only say the same again
_CONDITIONS = (cst.BooleanOperation, cst.UnaryOperation, cst.Comparison, cst.Call)
_NOISE = re.compile(r"\s+|,(?=\s*[)\]}])")


class MutantSelector:
    """Selects the mutants of one file. It makes none twice, and none that equals the revert of a site."""

    def __init__(self, file: FileVersion, diff: Diff, arid: Arid, keys: Keys) -> None:
        self.file, self.source, self.diff, self.arid, self.keys = file, file.source, diff, arid, keys
        self.sites = [site for site in diff.differences if site.head is file]
        self.removed = {site.new[0] for site in self.sites if not site.old and len(site.new) == 1}
        self.results = {self._result(site.splices[0]) for site in self.sites if len(site.splices) == 1}
        self.old_logic = old_logic(self.sites)
        self.long_literals: list[int] = []  # the first line of each literal that has more than MOST_ENTRIES

    def mutants(self) -> Iterator[Mutant]:
        """Yield all term mutants, and then all operator mutants."""
        nodes = list(self._new_nodes())
        for node in nodes:
            for term in worthwhile_terms(self.file, self.arid, node):
                if not self._repeats_its_branch(term):
                    yield from self._unless_duplicate("term", term)
                elif type(term.node) in JUMPS:
                    self._key("term", term)  # a later `return` of the same text keeps the id that reports gave it
        for node in nodes:
            for mutation in worthwhile_operators(self.file, self.arid, node):
                yield from self._unless_duplicate("operator", mutation)

    def _new_nodes(self) -> Iterator[Node]:
        """Yield the nodes to mutate: those of additions, and those of sites that the old code did not have."""
        for file, node in self.diff.added:
            if file is self.file:
                self.source.place(node)
                yield from self._below(node, set())
        for sites in by_scope(self.sites).values():
            # Code that only moved, or that new code was wrapped around, is not new.
            old_code = [old for site in sites for old in site.old]
            moved = {fingerprint(node) for old in old_code for node in walk(old) if children(node)}
            for site in sites:
                old_expressions = [old for old in site.old if isinstance(old, cst.BaseExpression)]
                unchanged = moved | {fingerprint(node) for old in old_expressions for node in walk(old)}
                for node in site.new:
                    yield from self._below(node, unchanged, site)

    def _below(self, root: Node, unchanged: set[int], site: Difference | None = None) -> Iterator[Node]:
        """Walk from `root`, but not into arid code or code whose fingerprint is in `unchanged`."""
        if self.arid.within(self.file, root):
            return
        if any(is_barren(self.source, outer) for outer in self.source.ancestors(root)):
            return
        stack = [] if unchanged and fingerprint(root) in unchanged else [root]
        while stack:
            node = stack.pop()
            if site and self.source.span(node).start >= site.new_span.end:
                continue  # the arms that follow a new `elif`
            if node in self.diff.moves.nodes:
                continue
            if can_be_mutated(self.file, self.arid, node):
                yield node
                stack += reversed(self._parts(node, unchanged))

    def _parts(self, node: Node, unchanged: set[int]) -> Sequence[Node]:
        parts = [part for part in children(node) if not unchanged or fingerprint(part) not in unchanged]
        if type(node) in (cst.List, cst.Tuple, cst.Set, cst.Dict) and len(parts) > MOST_ENTRIES:
            self.long_literals.append(self.source.lines(node)[0])
            return parts[:MOST_ENTRIES]
        return parts

    def _repeats_its_branch(self, term: Mutation) -> bool:
        """Whether the term is the only statement of a last branch whose removal is already tried."""
        if not isinstance(term.node, cst.BaseSmallStatement):
            return False
        block = block_around(self.source, term.node)
        owner = self.source.parent(block)
        is_last = type(owner) in (cst.Else, cst.Finally) or (type(owner) is cst.If and not owner.orelse)
        return is_last and owner in self.removed and len(statements(block)) == 1

    def _result(self, splice: Splice) -> tuple[int, str]:
        """Return where the edited lines start and what they become, ignoring layout and quotes."""
        start, end = self.source.line_start(splice.start), self.source.next_line_start(splice.end)
        text = self.source.text[start : splice.start] + splice.text + self.source.text[splice.end : end]
        return start, _NOISE.sub("", text).replace("'", '"')

    def _unless_duplicate(self, kind: Literal["term", "operator"], mutation: Mutation) -> Iterator[Mutant]:
        """Yield the mutation as a mutant, unless it gives the code of the head, of a revert or of an earlier mutant."""
        source, splice = self.source, mutation.splice
        result = self._result(splice)
        unedited = self._result(splice._replace(text=source.text[splice.start : splice.end]))
        if result == unedited or result in self.results or (mutation.removes_node and mutation.node in self.removed):
            return
        self.results.add(result)
        if mutation.removes_node:
            self.removed.add(mutation.node)
        yield as_mutant(self.file, self._key(kind, mutation), kind, mutation, self._decision(mutation))

    def _key(self, kind: str, mutation: Mutation) -> str:
        return self.keys.make(kind, self.file.path, qualified_name(self.source, mutation.node), mutation.name)

    def _decision(self, mutation: Mutation) -> Decision | None:
        """Return the decision that the mutation takes away, unless the old code made it too."""
        old = self.old_logic.get(scope_of(self.source, mutation.node))
        if mutation.side is None or (old and old.has(mutation.side)):
            return None
        return decision(self.file, mutation.side, self.arid)


def can_be_mutated(file: FileVersion, arid: Arid, node: Node) -> bool:
    asks_for_the_platform = type(node) in _CONDITIONS and arid.platforms.answer(file, node) is not None
    return not (asks_for_the_platform or is_barren(file.source, node) or arid.itself(file, node))


def worthwhile_terms(file: FileVersion, arid: Arid, node: Node) -> Iterator[Mutation]:
    for term in terms(file.source, node):
        matters_only_elsewhere = term.side and arid.never_has(file, term.side.node, term.side.value)
        if not matters_only_elsewhere and not is_worthless_term(file, term):
            yield term
    yield from call_terms(file, node)


def worthwhile_operators(file: FileVersion, arid: Arid, node: Node) -> Iterator[Mutation]:
    for mutation, new in operators(file.source, node):
        if not is_worthless_operator(file, mutation.node, new) and _may_change(file, arid, mutation.node, new):
            yield mutation


def _may_change(file: FileVersion, arid: Arid, old: Node, new: Node | None) -> bool:
    """Whether an operator may change this part of a call, which may be arid or hold a `yield`."""
    drops_it = new is None or type(new) is cst.Name
    if drops_it and holds(old, SCOPING):
        return False
    return not arid.within(file, old) and not is_barren(file.source, file.source.parent(old) or old)


def as_mutant(
    file: FileVersion, key: str, kind: Literal["term", "operator"], mutation: Mutation, decision: Decision | None = None
) -> Mutant:
    source, splice, span = file.source, mutation.splice, mutation.span
    edited = source.text[span.start : splice.start] + splice.text + source.text[splice.end : span.end]
    return Mutant(
        key=key,
        kind=kind,
        lines=file.lines(span),
        reach=file.lines_of(mutation.reach) if mutation.reach else reach_of(file, mutation.node),
        function=qualified_name(source, mutation.node),
        action=mutation.action,
        head_text=source.text[span.start : span.end],
        new_text="" if mutation.removes_node else edited,
        edits=(source.edit(file.path, splice.start, splice.end, splice.text),),
        form=mutation.form,
        decision=decision,
    )

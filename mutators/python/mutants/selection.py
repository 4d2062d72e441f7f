"""The terms and operator mutants of added and changed code."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

import libcst as cst

from mutators.keys import Keys
from mutators.model import Mutant
from mutators.python.arid import Arid
from mutators.python.diff.differences import Diff, Difference
from mutators.python.diff.reach import reach_of
from mutators.python.mutants import worth
from mutators.python.mutants.mutation import Mutation
from mutators.python.mutants.operators import operators
from mutators.python.mutants.terms import SCOPING, terms
from mutators.python.syntax.files import File
from mutators.python.syntax.nodes import JUMPS, Node, children, fingerprint, holds, statements, walk
from mutators.python.syntax.scopes import block_around, qualified_name, scope_of
from mutators.python.syntax.splices import Splice

MOST_ENTRIES = 20  # of one literal: the rest of a long table would only say the same again
_NOISE = re.compile(r"\s+|,(?=\s*[)\]}])")


class Mutator:
    """Makes each mutant of one file once, and none that a revert already is."""

    def __init__(self, file: File, diff: Diff, arid: Arid, keys: Keys) -> None:
        self.file, self.source, self.diff, self.arid, self.keys = file, file.source, diff, arid, keys
        self.sites = [site for site in diff.differences if site.head is file]
        self.removed = {site.new[0] for site in self.sites if not site.old and len(site.new) == 1}
        self.results = {self._result(site.splices[0]) for site in self.sites if len(site.splices) == 1}
        self.long_literals: list[int] = []

    def mutants(self) -> Iterator[Mutant]:
        nodes = list(self._fresh_nodes())
        for node in nodes:
            for term in terms(self.source, node):
                picks_arid_code = type(node) is cst.IfExp and self.arid.itself(self.source, node.body)
                if not (picks_arid_code or worth.is_worthless_term(self.file, term) or self._repeats_its_branch(term)):
                    yield from self._mutant("term", term)
        for node in nodes:
            for found, new in operators(self.source, node):
                if not worth.is_worthless_operator(self.file, found.node, new) and self._may_change(found.node, new):
                    yield from self._mutant("operator", found)

    def _fresh_nodes(self) -> Iterator[Node]:
        for file, node in self.diff.added:
            if file is self.file:
                self.source.place(node)
                yield from self._below(node, set())
        by_scope: dict[Node, list[Difference]] = {}
        for site in self.sites:
            by_scope.setdefault(scope_of(self.source, site.new_parent), []).append(site)
        for sites in by_scope.values():
            # Code that only moved, or that new code was wrapped around, is not new.
            stale = {fingerprint(node) for site in sites for old in site.old for node in walk(old) if children(node)}
            for site in sites:
                in_expression = [old for old in site.old if isinstance(old, cst.BaseExpression)]
                unchanged = stale | {fingerprint(node) for old in in_expression for node in walk(old)}
                for node in site.new:
                    yield from self._below(node, unchanged, site)

    def _below(self, root: Node, stale: set[int], site: Difference | None = None) -> Iterator[Node]:
        if self.arid.within(self.source, root) or any(
            worth.is_barren(self.source, n) for n in self.source.ancestors(root)
        ):
            return
        stack = [] if stale and fingerprint(root) in stale else [root]
        while stack:
            node = stack.pop()
            if site and self.source.span(node).start >= site.new_span.end:
                continue  # the arms that follow a new `elif`
            if node in self.diff.moves.nodes:
                continue
            if not worth.is_barren(self.source, node) and not self.arid.itself(self.source, node):
                yield node
                stack += reversed(self._parts(node, stale))

    def _parts(self, node: Node, stale: set[int]) -> Sequence[Node]:
        parts = [part for part in children(node) if not stale or fingerprint(part) not in stale]
        if type(node) in (cst.List, cst.Tuple, cst.Set, cst.Dict) and len(parts) > MOST_ENTRIES:
            self.long_literals.append(self.source.lines(node)[0])
            return parts[:MOST_ENTRIES]
        return parts

    def _may_change(self, old: Node, new: Node | None) -> bool:
        """An operator on a call or an assignment may hit a part of it that is arid, or that holds a `yield`."""
        drops_it = new is None or type(new) is cst.Name
        if drops_it and holds(old, SCOPING):
            return False
        return not self.arid.within(self.source, old) and not worth.is_barren(
            self.source, self.source.parent(old) or old
        )

    def _repeats_its_branch(self, term: Mutation) -> bool:
        """Removing the only statement of a last branch is removing the branch.

        A jump is tried all the same: whether tests reach it tells a fast path from a case that has no test.
        """
        if not isinstance(term.node, cst.BaseSmallStatement) or type(term.node) in JUMPS:
            return False
        block = block_around(self.source, term.node)
        owner = self.source.parent(block)
        is_last = type(owner) in (cst.Else, cst.Finally) or (type(owner) is cst.If and not owner.orelse)
        return is_last and owner in self.removed and len(statements(block)) == 1

    def _result(self, splice: Splice) -> tuple[int, str]:
        """What an edit makes of its lines, whatever the layout."""
        start, end = self.source.line_start(splice.start), self.source.next_line_start(splice.end)
        text = self.source.text[start : splice.start] + splice.text + self.source.text[splice.end : end]
        return start, _NOISE.sub("", text).replace("'", '"')

    def _mutant(self, kind: Literal["term", "operator"], found: Mutation) -> Iterator[Mutant]:
        result = self._result(found.splice)
        changes_nothing = result == self._result(found.splice._replace(text=self.source.text[slice(*found.splice[:2])]))
        if changes_nothing or result in self.results or (found.removes and found.node in self.removed):
            return
        self.results.add(result)
        if found.removes:
            self.removed.add(found.node)
        source, (start, end, text, _) = self.source, found.splice
        function = qualified_name(source, found.node)
        head_text = source.text[found.span.start : found.span.end]
        yield Mutant(
            key=self.keys.make(kind, self.file.path, function, found.action),
            kind=kind,
            lines=self.file.lines(found.span),
            reach=self.file.lines_of(found.reach) if found.reach else reach_of(self.file, found.node),
            function=function,
            action=found.action,
            head_text=head_text,
            new_text=""
            if found.removes
            else source.text[found.span.start : start] + text + source.text[end : found.span.end],
            edits=(source.edit(self.file.path, start, end, text),),
        )

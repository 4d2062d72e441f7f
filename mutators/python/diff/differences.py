"""What the syntax diff finds."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import libcst as cst

from mutators.python.diff.moves import Moves
from mutators.python.syntax.files import FileVersion
from mutators.python.syntax.nodes import Node
from mutators.python.syntax.scopes import scope_of
from mutators.python.syntax.source import Span
from mutators.python.syntax.splices import Splice


@dataclass(frozen=True, eq=False)
class Difference:
    """One changed piece of code, which becomes a site. Its `splices` put the base's `old` in place of `new`."""

    base: FileVersion
    head: FileVersion
    old: tuple[Node, ...]
    new: tuple[Node, ...]
    old_parent: Node  # what holds them, which matters where there are none
    new_parent: Node
    old_span: Span | None
    new_span: Span  # empty for deleted code
    splices: tuple[Splice, ...]

    @property
    def scope(self) -> Node:
        return scope_of(self.head.source, self.new_parent)


def by_scope(differences: Iterable[Difference]) -> dict[Node, list[Difference]]:
    grouped: dict[Node, list[Difference]] = {}
    for difference in differences:
        grouped.setdefault(difference.scope, []).append(difference)
    return grouped


@dataclass(frozen=True, eq=False)
class DeletedDefinition:
    """A function, class or constant that only the merge base has."""

    base: FileVersion
    head: FileVersion
    node: Node
    block: Node  # of the head, where it would stand


@dataclass(frozen=True)
class ChangedSignature:
    """A function whose parameters changed in more than their defaults."""

    base: FileVersion
    head: FileVersion
    old: cst.FunctionDef
    new: cst.FunctionDef


@dataclass
class Diff:
    """All that the comparison has found so far, in all files."""

    moves: Moves
    differences: list[Difference] = field(default_factory=list)
    added: list[tuple[FileVersion, Node]] = field(default_factory=list)  # stays under every revert
    deleted: list[DeletedDefinition] = field(default_factory=list)
    signatures: list[ChangedSignature] = field(default_factory=list)
    kept_signatures: dict[Node, ChangedSignature] = field(default_factory=dict)  # by the base's function
    counterparts: dict[Node, Node] = field(default_factory=dict)  # from a statement of the base to the head's


@dataclass(frozen=True)
class Versions:
    """The two files that a pair of nodes is compared in."""

    base: FileVersion
    head: FileVersion
    diff: Diff

    def difference(
        self,
        old: list[Node],
        new: list[Node],
        parents: tuple[Node, Node],
        splices: list[Splice],
        spans: tuple[Span | None, Span] | None = None,
    ) -> Difference:
        """Make a difference between these files. Unless `spans` says otherwise, it covers just its nodes."""
        if spans:
            old_span, new_span = spans
        else:
            old_span = _span(self.base, old) if old else None
            new_span = _span(self.head, new) if new else Span(splices[0].start, splices[0].start)
        return Difference(self.base, self.head, tuple(old), tuple(new), *parents, old_span, new_span, tuple(splices))


def _span(file: FileVersion, nodes: list[Node]) -> Span:
    return Span(file.source.span(nodes[0]).start, file.source.span(nodes[-1]).end)


AlignedRow = tuple[Node | None, Node | None]


class RowGroup(NamedTuple):
    """Either one old node and its new version, or all the unpaired nodes between two such pairs."""

    olds: list[Node]
    news: list[Node]
    is_pair: bool


def group_rows(rows: list[AlignedRow]) -> list[RowGroup]:
    groups: list[RowGroup] = []
    for old, new in rows:
        is_pair = old is not None and new is not None
        if is_pair or not groups or groups[-1].is_pair:
            groups.append(RowGroup([], [], is_pair))
        if old:
            groups[-1].olds.append(old)
        if new:
            groups[-1].news.append(new)
    return groups

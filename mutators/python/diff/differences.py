"""What the syntax diff finds."""

from dataclasses import dataclass, field

import libcst as cst

from mutators.python.diff.moves import Moves
from mutators.python.syntax.files import File
from mutators.python.syntax.nodes import Node
from mutators.python.syntax.source import Span
from mutators.python.syntax.splices import Splice


@dataclass(frozen=True, eq=False)
class Difference:
    """A site in the making: `splices` put the base's `old` in place of the head's `new`."""

    base: File
    head: File
    old: tuple[Node, ...]
    new: tuple[Node, ...]
    old_parent: Node  # what holds them, which matters where there are none
    new_parent: Node
    old_span: Span | None
    new_span: Span  # empty for deleted code
    splices: tuple[Splice, ...]


@dataclass(frozen=True, eq=False)
class Deleted:
    """A definition that is gone."""

    base: File
    head: File
    node: Node
    block: Node  # of the head, where it would stand


@dataclass(frozen=True)
class Signature:
    """A function whose parameters changed in more than their defaults."""

    base: File
    head: File
    old: cst.FunctionDef
    new: cst.FunctionDef


@dataclass
class Diff:
    moves: Moves
    differences: list[Difference] = field(default_factory=list)
    added: list[tuple[File, Node]] = field(default_factory=list)  # stays under every revert
    deleted: list[Deleted] = field(default_factory=list)
    signatures: list[Signature] = field(default_factory=list)
    kept_signatures: dict[Node, Signature] = field(default_factory=dict)  # by the base's function
    counterparts: dict[Node, Node] = field(default_factory=dict)  # the head's statement for one of the base


@dataclass(frozen=True)
class Versions:
    """The two files that a pair of nodes is compared in."""

    base: File
    head: File
    diff: Diff

    def difference(
        self,
        old: list[Node],
        new: list[Node],
        parents: tuple[Node, Node],
        splices: list[Splice],
        spans: tuple[Span | None, Span] | None = None,
    ) -> Difference:
        old_span = spans[0] if spans else _span(self.base, old) if old else None
        new_span = spans[1] if spans else _span(self.head, new) if new else Span(splices[0].start, splices[0].start)
        return Difference(self.base, self.head, (*old,), (*new,), *parents, old_span, new_span, (*splices,))


def _span(file: File, nodes: list[Node]) -> Span:
    return Span(file.source.span(nodes[0]).start, file.source.span(nodes[-1]).end)


Row = tuple[Node | None, Node | None]


def runs(rows: list[Row]) -> list[tuple[list[Node], list[Node], bool]]:
    """Aligned rows as (old, new, whether they are a pair); what lies between two pairs is one run."""
    found: list[tuple[list[Node], list[Node], bool]] = []
    for old, new in rows:
        is_pair = old is not None and new is not None
        if is_pair or not found or found[-1][2]:
            found.append(([], [], is_pair))
        found[-1][0].extend([old] if old else [])
        found[-1][1].extend([new] if new else [])
    return found

"""One piece of code that differs between the base and the head."""

from collections.abc import Sequence
from dataclasses import dataclass

from tree_sitter import Node

from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.source import Source, decode
from mutators.model import Edit


@dataclass(frozen=True, eq=False)
class Difference:
    """`edit` turns the nodes `new`, at head, into the nodes `old`."""

    source: Source
    edit: Edit
    base: Source
    old: tuple[Node, ...]
    new: tuple[Node, ...]
    within: Node  # at head: what holds the edit
    before: Declaration | None = None
    after: Declaration | None = None
    declares: str | None = None  # the function, member or import whose type this changes


def span(source: Source, nodes: Sequence[Node]) -> str:
    return decode(source.data[nodes[0].start_byte : nodes[-1].end_byte]).rstrip() if nodes else ""

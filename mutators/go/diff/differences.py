"""One piece of code that differs between the base and the head."""

from collections.abc import Sequence
from dataclasses import dataclass

from tree_sitter import Node

from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.source import Source, decode
from mutators.model import Edit


@dataclass(frozen=True, eq=False)
class Difference:
    """The smallest piece of a change. Its `edit` turns the nodes `new`, at head, into the base's nodes `old`."""

    source: Source  # the file at head
    edit: Edit
    base: Source
    old: tuple[Node, ...]
    new: tuple[Node, ...]
    within: Node  # the node at head that the edit is in or at
    before: Declaration | None = None  # the declaration that it is part of, at the base
    after: Declaration | None = None  # and at head
    declares: str | None = None  # the function, member or import whose type this changes


def text_of(source: Source, nodes: Sequence[Node]) -> str:
    """Return the text from the first of these nodes to the last."""
    return decode(source.data[nodes[0].start_byte : nodes[-1].end_byte]).rstrip() if nodes else ""

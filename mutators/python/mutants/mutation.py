"""A possible mutant, before it is selected and given a key."""

import re
from dataclasses import dataclass

from mutators.model import MutantForm
from mutators.prose import code
from mutators.python.decisions import Side
from mutators.python.syntax.nodes import Node
from mutators.python.syntax.source import Span
from mutators.python.syntax.splices import Splice


@dataclass(frozen=True)
class Mutation:
    """One edit of one node. It becomes a `Mutant` if it is worth a run and repeats no other."""

    node: Node
    action: str  # as for a Mutant
    splice: Splice
    span: Span  # the code that the edit affects: for a branch, its body too
    form: MutantForm
    removes_node: bool = True
    reach: Node | None = None  # what must run for the edit to matter, if not the node's own statement
    side: Side | None = None  # of a decision, which the edit takes away


def on_one_line(text: str) -> str:
    return re.sub(r"\s*\n\s*", " ", re.sub(r"(?<=[(\[{])\s*\n\s*|,?\s*\n\s*(?=[)\]}])", "", text))


def quote(text: str) -> str:
    """Format code as a Markdown code span on one line."""
    return code(on_one_line(text))

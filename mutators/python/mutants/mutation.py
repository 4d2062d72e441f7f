"""A possible mutant, before it is selected and given a key."""

import re
from dataclasses import dataclass

from mutators.keys import name_in_key
from mutators.model import MutantForm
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
    named_as: str = ""  # stands for `action` in its id, which must outlast a rewording

    @property
    def name(self) -> str:
        """Return what tells it from the function's other mutants, whatever the layout of the code."""
        return name_in_key(self.named_as or self.action, on_one_line)


def on_one_line(text: str) -> str:
    return re.sub(r"\s*\n\s*", " ", re.sub(r"(?<=[(\[{])\s*\n\s*|,?\s*\n\s*(?=[)\]}])", "", text))

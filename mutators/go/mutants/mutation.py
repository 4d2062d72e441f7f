"""One way to alter a piece of code, before it is known to be worth a test."""

from dataclasses import dataclass
from typing import Literal

from tree_sitter import Node

from mutators.go.decisions import Side
from mutators.model import Edits, MutantForm


@dataclass(frozen=True)
class Mutation:
    """A mutant without its key and place.

    Its edits must compile alone and beside any others, so they disable code rather than delete it.
    """

    kind: Literal["term", "operator"]
    form: MutantForm
    node: Node  # what is removed or changed
    action: str
    new_text: str
    edits: Edits
    side: Side | None = None  # of a decision, which the edits take away

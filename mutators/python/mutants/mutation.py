"""A possible mutant, before it is selected and given a key."""

import re
from dataclasses import dataclass

from mutators.prose import code
from mutators.python.syntax.nodes import Node
from mutators.python.syntax.source import Span
from mutators.python.syntax.splices import Splice


@dataclass(frozen=True)
class Mutation:
    node: Node  # what it is about
    action: str
    splice: Splice
    span: Span  # what goes with it
    removes: bool = True  # the node as a whole
    reach: Node | None = None  # where that is not the node's own statement


def tidy(text: str) -> str:
    """Code on one line."""
    return re.sub(r"\s*\n\s*", " ", re.sub(r"(?<=[(\[{])\s*\n\s*|,?\s*\n\s*(?=[)\]}])", "", text))


def quote(text: str) -> str:
    return code(tidy(text))

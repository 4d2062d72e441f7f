"""The decisions of a block and of an expression, in the form in which swapped arms are looked for."""

from collections.abc import Iterable, Sequence

import libcst as cst

from mutators.forks import MOST_FORKS, Fork
from mutators.python.syntax.nodes import JUMPS, Node, fingerprint, statements, tokens


def forks_in(block: Sequence[Node], other_version: Sequence[Node]) -> list[Fork]:
    """Return a fork for each `if` and `elif` among those of a block's statements that the other version lacks."""
    unchanged = {fingerprint(statement) for statement in other_version if type(statement) is cst.If}
    forks: list[Fork] = []
    for place, statement in enumerate(block):
        clause = statement if type(statement) is cst.If and fingerprint(statement) not in unchanged else None
        while isinstance(clause, cst.If) and len(forks) < MOST_FORKS:
            taken, following = statements(clause.body), clause.orelse
            takes_the_rest = following is None and bool(taken) and type(taken[-1]) in JUMPS
            otherwise: Sequence[Node] = block[place + 1 :] if takes_the_rest else []
            if following:
                otherwise = statements(following.body) if type(following) is cst.Else else [following]
            forks.append(Fork(place, fingerprint(clause.test), _tokens(taken), _tokens(otherwise), takes_the_rest))
            clause = following if type(following) is cst.If else None
    return forks


def fork_of(expression: cst.IfExp) -> Fork:
    return Fork(0, fingerprint(expression.test), _tokens([expression.body]), _tokens([expression.orelse]))


def _tokens(nodes: Iterable[Node]) -> tuple[str, ...]:
    return tuple(token for node in nodes for token in tokens(node))

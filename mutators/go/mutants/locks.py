"""Removing a lock, which only a race detector can tell."""

from collections.abc import Iterator

from tree_sitter import Node

from mutators.go.mutants.mutation import Mutation
from mutators.go.syntax.nodes import FUNCTIONS, enclosing, locking
from mutators.go.syntax.source import Source, find
from mutators.prose import code

_UNLOCKS = {"Lock": "Unlock", "RLock": "RUnlock"}


def removed_lock(source: Source, node: Node) -> Iterator[Mutation]:
    """Remove all of a function's locking of one mutex, given its first `Lock`. Half of it would only hang or crash."""
    taken = locking(source, node) if node.type == "expression_statement" else None
    if not taken or taken[1] not in _UNLOCKS or not (function := enclosing(node, *FUNCTIONS)):
        return
    released = taken[0], _UNLOCKS[taken[1]]
    own: dict[Node, tuple[str, str] | None] = {}
    for statement in find(function, "expression_statement", "defer_statement"):
        is_in_a_deferred_unlock = enclosing(statement, "defer_statement") in own
        if (found := locking(source, statement)) in (taken, released) and not is_in_a_deferred_unlock:
            own[statement] = found
    if next(iter(own)) == node and released in own.values():
        edits = tuple(source.replace(statement, f"if false {{ {source.text(statement)} }}") for statement in own)
        action = f"the locking of {code(taken[0])} removed"
        yield Mutation(kind="term", form="statement", node=node, action=action, new_text="", edits=edits)

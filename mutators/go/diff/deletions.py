"""What the change deleted and reverted code may need again: functions, types, variables and members."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from mutators.go.diff.pairing import Pairing
from mutators.go.syntax.declarations import Declaration, members
from mutators.go.syntax.nodes import child, identifiers
from mutators.go.syntax.source import Source, find


@dataclass(frozen=True, eq=False)
class Deletion:
    name: str
    declaration: Declaration  # at base
    node: Node  # the declaration's own, or a member's
    owner: Declaration | None = None  # for a member, its type at head


class Deletions:
    def __init__(self, pairing: Pairing) -> None:
        self._all: list[Deletion] = []
        for deleted in pairing.deleted:
            if deleted.dotted not in ("_", "init"):
                self._all += [Deletion(name, deleted, deleted.node) for name in deleted.names]
        for old, new in pairing.kept:
            remaining = members(new)
            if remaining or (new.keyword == "type" and child(new.node, "type").type == "struct_type"):
                for name, member in members(old).items():
                    if name not in remaining:
                        self._all.append(Deletion(name, old, member, owner=new))

    def needed_by(self, source: Source, nodes: tuple[Node, ...]) -> list[Deletion]:
        """Return the deletions that these nodes of the base refer to, and those that they refer to in turn."""
        found: list[Deletion] = []
        pending = [(source, nodes)]
        while pending:
            for deletion in self._named_in(*pending.pop()):
                if deletion not in found:
                    found.append(deletion)
                    pending.append((deletion.declaration.source, (deletion.node,)))
        return found

    def _named_in(self, source: Source, nodes: tuple[Node, ...]) -> Iterator[Deletion]:
        if not self._all:
            return
        named = identifiers(source, *nodes)
        selected = {source.text(name) for node in nodes for name in find(node, "field_identifier")}
        for deletion in self._all:
            receiver = deletion.declaration.receiver
            if not receiver:
                is_named = deletion.name in named
            elif any(other.name == receiver and not other.owner for other in self._all):
                # A restored type needs all its methods, for the interfaces that it was made to satisfy.
                is_named = receiver in named
            else:
                is_named = deletion.name in selected
            if is_named and _is_visible(deletion, source):
                yield deletion


def _is_visible(deletion: Deletion, source: Source) -> bool:
    declaration = deletion.declaration
    if declaration.folder == posixpath.dirname(source.path):
        return True
    if not deletion.name[0].isupper():
        return False
    # A method or a member is reached through a value, for which the file needs no import.
    return bool(declaration.receiver or deletion.owner) or any(map(declaration.is_in, source.imports))

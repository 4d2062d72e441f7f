"""What the change deleted and old code may need again: functions, types, variables, fields."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from mutators.go.diff.pairing import Pairing
from mutators.go.syntax.declarations import Declaration, members
from mutators.go.syntax.nodes import child, words
from mutators.go.syntax.source import Source, find


@dataclass(frozen=True, eq=False)
class Leftover:
    name: str
    declaration: Declaration  # at base
    node: Node  # the declaration's own, or a member's
    owner: Declaration | None = None  # for a member, its type at head


class Leftovers:
    def __init__(self, pairing: Pairing) -> None:
        self._all = [
            Leftover(name, each, each.node)
            for each in pairing.deleted
            for name in each.names
            if each.dotted not in ("_", "init")
        ]
        for old, new in pairing.kept:
            remaining = members(new)
            if remaining or (new.keyword == "type" and child(new.node, "type").type == "struct_type"):
                self._all += [
                    Leftover(name, old, node, new) for name, node in members(old).items() if name not in remaining
                ]

    def needed_by(self, source: Source, nodes: tuple[Node, ...]) -> list[Leftover]:
        """What these nodes of the base refer to, and what that refers to in turn."""
        found: list[Leftover] = []
        pending = [(source, nodes)]
        while pending:
            for each in self._named_in(*pending.pop()):
                if each not in found:
                    found.append(each)
                    pending.append((each.declaration.source, (each.node,)))
        return found

    def _named_in(self, source: Source, nodes: tuple[Node, ...]) -> Iterator[Leftover]:
        named = words(source, *nodes) if self._all else set()
        selected = {source.text(name) for node in nodes for name in find(node, "field_identifier")}
        for each in self._all:
            declaration = each.declaration
            near = declaration.folder == posixpath.dirname(source.path)
            if declaration.receiver:
                # A restored type needs all its methods, for the interfaces that it was made to satisfy.
                owner_is_gone = any(other.name == declaration.receiver and not other.owner for other in self._all)
                wanted = declaration.receiver in named if owner_is_gone else each.name in selected
                wanted = wanted and (near or each.name[0].isupper())
            else:
                visible = near or (
                    each.name[0].isupper() and (bool(each.owner) or any(map(declaration.is_in, source.imports)))
                )
                wanted = each.name in named and visible
            if wanted:
                yield each

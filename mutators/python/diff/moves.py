"""Definitions that moved to another file or class, and files that were renamed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mutators.align import resemblance
from mutators.python.diff.renames import FilePair
from mutators.python.syntax.files import FileVersion, is_special
from mutators.python.syntax.nodes import DEFINITIONS, Node, fingerprint, tokens

_LEAST_RESEMBLANCE = 0.7


@dataclass(frozen=True)
class NamedDefinition:
    file: FileVersion
    name: str  # dotted
    node: Node

    @property
    def own_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def full_name(self) -> str:
        return f"{self.file.module}.{self.name}"


class Moves:
    def __init__(self, pairs: Sequence[FilePair]) -> None:
        self.moved = list(_moved(pairs))
        self.nodes = {definition.node for pair in self.moved for definition in pair}
        self._packages = {head.module.partition(".")[0] for _, head in pairs}
        self._head_names = {base.module: head.module for base, head in pairs if base.exists and head.exists}
        self._head_names |= {old.full_name: new.full_name for old, new in self.moved}

    def at_head(self, full_name: str) -> str:
        """Translate the full name of a module, or of something in one, from the merge base to the head."""
        parts = full_name.split(".")
        for length in range(len(parts), 0, -1):
            if head_name := self._head_names.get(".".join(parts[:length])):
                return ".".join([head_name, *parts[length:]])
        return full_name

    def is_same(self, base_name: str, head_name: str) -> bool:
        """Whether two full names stand for one thing. The project's packages are taken to export what is in them."""
        if not base_name or not head_name:
            return False
        old_module, _, old = self.at_head(base_name).rpartition(".")
        new_module, _, new = head_name.rpartition(".")
        outer, inner = sorted([old_module, new_module], key=len)
        is_exported = inner.startswith(f"{outer}.") and outer.partition(".")[0] in self._packages
        return old == new and (outer == inner or is_exported)


def _moved(pairs: Sequence[FilePair]) -> Iterator[tuple[NamedDefinition, NamedDefinition]]:
    added: dict[str, list[NamedDefinition]] = {}
    for base, head in pairs:
        for new in _only_in(head, base):
            added.setdefault(new.own_name, []).append(new)
    taken: set[tuple[FileVersion, str]] = set()

    def is_free(definition: NamedDefinition) -> bool:
        parts = definition.name.split(".")
        return not any((definition.file, ".".join(parts[: index + 1])) in taken for index in range(len(parts)))

    deleted = [old for base, head in pairs for old in _only_in(base, head)]
    for old in sorted(deleted, key=lambda definition: definition.name.count(".")):
        scored = [(_similarity(old, new), new) for new in added.get(old.own_name, []) if is_free(old) and is_free(new)]
        score, best = max(scored, key=lambda entry: entry[0], default=(0, old))
        if score >= _LEAST_RESEMBLANCE:
            taken |= {(old.file, old.name), (best.file, best.name)}
            yield old, best


def _only_in(file: FileVersion, other: FileVersion) -> list[NamedDefinition]:
    return [
        NamedDefinition(file, name, node) for name, node in file.definitions.items() if name not in other.definitions
    ]


def _similarity(old: NamedDefinition, new: NamedDefinition) -> float:
    if ("." in old.name) != ("." in new.name):
        return 0
    if fingerprint(old.node) == fingerprint(new.node):
        return 2
    if type(old.node) is not type(new.node) or is_special(old.own_name):
        return 0
    if type(old.node) not in DEFINITIONS:
        return 0 if "." in old.name else _LEAST_RESEMBLANCE
    return resemblance(tokens(old.node), tokens(new.node))

"""Matching each declaration at the base with the one that it became at the head."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass

from mutators.go.syntax.declarations import Declaration, declarations
from mutators.go.syntax.source import Source


@dataclass(frozen=True)
class Pairing:
    kept: list[tuple[Declaration, Declaration]]  # base, head
    deleted: list[Declaration]
    added: list[Declaration]


def pair(base: Iterable[Source], head: Iterable[Source]) -> Pairing:
    """A name can stand twice in a package (`init`, `_`, files for different systems), so the closest go first."""
    old = [each for source in base for each in declarations(source)]
    new = [each for source in head for each in declarations(source)]
    keys: list[Callable[[Declaration], Hashable]] = [
        lambda each: (each.source.path, each.source.raw(each.node)),
        lambda each: (each.folder, each.shape) if each.name in ("_", "init") else each,
        lambda each: (each.source.path, each.dotted, each.is_function) if each.name != "_" else each,
        lambda each: (each.folder, each.dotted) if each.name not in ("_", "init") else each,
    ]
    kept = []
    for key in keys:
        waiting: dict[Hashable, list[Declaration]] = {}
        for each in reversed(old):
            waiting.setdefault(key(each), []).append(each)
        kept += [(waiting[key(each)].pop(), each) for each in new if waiting.get(key(each))]
        paired = {each for both in kept for each in both}
        old, new = [each for each in old if each not in paired], [each for each in new if each not in paired]
    return Pairing(kept, old, new)

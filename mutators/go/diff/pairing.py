"""Matching each declaration at the base with the one that it became at the head."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from mutators.go.syntax.declarations import Declaration, declarations
from mutators.go.syntax.source import Source


@dataclass(frozen=True)
class Pairing:
    kept: list[tuple[Declaration, Declaration]]  # at the base and at head
    deleted: list[Declaration]
    added: list[Declaration]


def pair(base: Iterable[Source], head: Iterable[Source]) -> Pairing:
    """Match the declarations of the two sides within their packages.

    A name can stand twice in a package (`init`, `_`, files for different systems), so the closest matches go first.
    """
    old = [declaration for source in base for declaration in declarations(source)]
    new = [declaration for source in head for declaration in declarations(source)]
    kept = []
    for key in (_text_in_file, _shape_in_package, _name_in_file, _name_in_package):
        waiting: dict[Hashable, list[Declaration]] = {}
        for before in reversed(old):
            waiting.setdefault(key(before), []).append(before)
        for after in new:
            if candidates := waiting.get(key(after)):
                kept.append((candidates.pop(), after))
        paired = {declaration for both in kept for declaration in both}
        old = [before for before in old if before not in paired]
        new = [after for after in new if after not in paired]
    return Pairing(kept=kept, deleted=old, added=new)


# The keys to match by. Where one does not apply it is the declaration itself, which equals no other.


def _text_in_file(declaration: Declaration) -> Hashable:
    return declaration.source.path, declaration.source.raw(declaration.node)


def _shape_in_package(declaration: Declaration) -> Hashable:
    if declaration.name not in ("_", "init"):
        return declaration
    return declaration.folder, declaration.shape


def _name_in_file(declaration: Declaration) -> Hashable:
    if declaration.name == "_":
        return declaration
    return declaration.source.path, declaration.dotted, declaration.is_function


def _name_in_package(declaration: Declaration) -> Hashable:
    if declaration.name in ("_", "init"):
        return declaration
    return declaration.folder, declaration.dotted

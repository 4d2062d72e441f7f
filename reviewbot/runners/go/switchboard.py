"""One build that holds many variants, because a link costs far more than the tests that most experiments need."""

import posixpath
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import combinations
from pathlib import Path

from mutators.go.instrument.switch import Combined, combine
from mutators.go.instrument.variants import Variant
from mutators.go.source import Source
from mutators.model import Edit, Edits
from reviewbot.change.copy import Copy
from reviewbot.runners.go.guest import guest_file
from reviewbot.runners.go.packages import Package
from reviewbot.runners.go.workshop import Workshop

_SECTION = re.compile(r"^# (\S+).*\n((?:(?!# ).*\n?)*)", re.MULTILINE)
# With -L, a position that a `line` directive has moved is followed by the true one in brackets.
_POSITION = re.compile(r"([^\s/\\\[]+\.go):(\d+)(?::\d+)?(?:\]|: )")


class Switchboard:
    def __init__(
        self, workshop: Workshop, variants: Mapping[Edits, Variant], head: Callable[[str], Source | None]
    ) -> None:
        """Keeps the variants that compile. Nothing else may be using the first copy."""
        self._workshop, self._first = workshop, workshop.setup.copies[0]
        self._variants = dict(enumerate(variants.values()))
        self._edits = [frozenset(edits) for edits in variants]
        self._refused: set[frozenset[Edit]] = set()
        self._flags = self._compiler_flags()
        self._builds = {self._first: workshop.new_build(*self._flags)}
        guest = guest_file(workshop.setup.project, "switches", len(variants))
        while self._variants:
            combined = combine(self._variants, head, workshop.guest)
            self._rewrites = (*combined.edits, guest)
            with self._first.edited(self._rewrites):
                errors = self._builds[self._first].compile_errors(self._first, self._packages(self._variants))
            if not errors:
                break
            for number in self._to_blame(errors, combined):
                del self._variants[number]
                self._refused.add(self._edits[number])

    def switches(self, edits: Edits) -> list[int] | None:
        """The variants that together make exactly these edits."""
        wanted = left = frozenset(edits)
        if wanted in self._refused:
            return None
        chosen = []
        fitting = [number for number in self._variants if self._edits[number] <= wanted]
        for number in sorted(fitting, key=lambda number: -len(self._edits[number])):
            if self._edits[number] & left:
                chosen.append(number)
                left -= self._edits[number]
        swaps = [swap for number in chosen for swap in self._variants[number].swaps]
        return (
            None if left or not chosen or any(one.touches(other) for one, other in combinations(swaps, 2)) else chosen
        )

    def binaries(self, copy: Copy, packages: Sequence[Package], borrow: bool = True) -> dict[Package, Path] | None:
        """Linked in this copy, or borrowed from the first. None unless every package can be built."""
        if copy not in self._builds:
            self._builds[copy] = self._workshop.new_build(*self._flags)
        own = self._builds[copy]
        lent = dict(self._builds[self._first].binaries) if borrow else {}
        if self._variants and (lacking := own.lacks([package for package in packages if package not in lent])):
            with copy.edited(self._rewrites):
                own.add(copy, lacking)
        found = {package: path for package in packages if (path := own.binaries.get(package) or lent.get(package))}
        return found if len(found) == len(packages) else None

    def is_borrowed(self, copy: Copy, package: Package) -> bool:
        return package not in self._builds[copy].binaries

    def _packages(self, numbers: Collection[int]) -> list[Package]:
        folders = {posixpath.dirname(edit.path) for number in numbers for edit in self._edits[number]}
        return [package for folder, package in self._workshop.head.packages.items() if folder in folders]

    def _compiler_flags(self) -> list[str]:
        """Ask for every error, at its true position. Only the last -gcflags that matches a package holds for it."""
        own = self._workshop.toolchain.flags.last("-gcflags").removeprefix("all=")
        shared = own if own.startswith("-") else ""
        return [f"-gcflags={package.import_path}=-e -L {shared}" for package in self._packages(self._variants)]

    def _to_blame(self, errors: str, combined: Combined) -> set[int]:
        """By the errors' lines, else by their packages, else all."""
        folders = {package.import_path: package.folder for package in self._workshop.head.packages.values()}
        blamed = set[int]()
        for name, messages in _SECTION.findall(errors):
            folder = folders.get(name, folders.get(name.removesuffix("_test")))
            places = [(posixpath.join(folder or "", file), int(line)) for file, line in _POSITION.findall(messages)]
            blamed |= {number for place in places for number in combined.owners.get(place, ())} or {
                number
                for number in self._variants
                if any(posixpath.dirname(edit.path) == folder for edit in self._edits[number])
            }
        # An import cycle stops the build before the compiler starts.
        return (
            blamed or {number for number, variant in self._variants.items() if variant.imports} or set(self._variants)
        )

"""Mutant schemata: one build holds many variants, as a link costs far more than most experiments' tests."""

import posixpath
import re
from collections.abc import Callable, Mapping
from itertools import combinations

from mutators.go.instrument.switch import Combined, combine
from mutators.go.instrument.variants import Variant
from mutators.go.syntax.source import Source
from mutators.model import Edit, Edits
from reviewbot.runners.go.build import SharedBuild
from reviewbot.runners.go.guest import guest_file
from reviewbot.runners.go.packages import GoPackage
from reviewbot.runners.go.project import GoProject

_SECTION = re.compile(r"^# (\S+).*\n((?:(?!# ).*\n?)*)", re.MULTILINE)
# With -L, a position that a `line` directive has moved is followed by the true one in brackets.
_POSITION = re.compile(r"([^\s/\\\[]+\.go):(\d+)(?::\d+)?(?:\]|: )")


class Schemata:
    def __init__(
        self, project: GoProject, variants: Mapping[Edits, Variant], head: Callable[[str], Source | None]
    ) -> None:
        """Build the variants, and drop those that do not compile. Nothing else may be using the first copy."""
        self._project = project
        self._variants = dict(enumerate(variants.values()))
        self._edits = [frozenset(edits) for edits in variants]
        self._refused: set[frozenset[Edit]] = set()
        copy, flags = project.setup.copies[0], self._compiler_flags()
        guest = guest_file(project.setup.project, "switches", variantCount=len(variants))
        while True:
            combined = combine(self._variants, head, project.guest_import_path)
            self.rewrites = (*combined.edits, guest)
            self.build = SharedBuild(project.toolchain, project.setup, self.rewrites, flags)
            with copy.edited(self.rewrites):
                if not (errors := self.build.first.compile_errors(copy, self._packages())):
                    return
            for number in self._to_blame(errors, combined):
                del self._variants[number]
                self._refused.add(self._edits[number])

    def switches(self, edits: Edits) -> list[int] | None:
        """Return the numbers of the variants that together make exactly these edits, if there are such."""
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
        if left or not chosen or any(one.touches(other) for one, other in combinations(swaps, 2)):
            return None
        return chosen

    def _folders(self, number: int) -> set[str]:
        return {posixpath.dirname(edit.path) for edit in self._edits[number]}

    def _packages(self) -> list[GoPackage]:
        folders = {folder for number in self._variants for folder in self._folders(number)}
        return [package for folder, package in self._project.suite.packages.items() if folder in folders]

    def _compiler_flags(self) -> list[str]:
        """Ask for every error, at its true position. Only the last -gcflags that matches a package holds for it."""
        own = self._project.toolchain.flags.last("-gcflags").removeprefix("all=")
        shared = own if own.startswith("-") else ""
        return [f"-gcflags={package.import_path}=-e -L {shared}" for package in self._packages()]

    def _to_blame(self, errors: str, combined: Combined) -> set[int]:
        """Pick variants to drop by the errors' lines, else their packages, else the imports they name, else all."""
        folders = {package.import_path: package.folder for package in self._project.suite.packages.values()}
        blamed = set[int]()
        for name, messages in _SECTION.findall(errors):
            folder = folders.get(name, folders.get(name.removesuffix("_test")))
            places = [(posixpath.join(folder or "", file), int(line)) for file, line in _POSITION.findall(messages)]
            on_those_lines = {number for place in places for number in combined.owners.get(place, ())}
            blamed |= on_those_lines or {number for number in self._variants if folder in self._folders(number)}
        # An import that is missing or makes a cycle stops the build before the compiler starts.
        named = set(re.findall(r"[\w./~-]*\w", errors))
        importers = {
            number
            for number, variant in self._variants.items()
            if any(spec.split('"')[1] in named for _, spec in variant.imports)
        }
        return blamed or importers or set(self._variants)

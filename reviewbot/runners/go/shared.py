"""The binaries of an instrumented tree, built in the first copy and lent to the others."""

from collections.abc import Sequence
from pathlib import Path

from mutators.model import Edits
from reviewbot.change.copy import Copy
from reviewbot.runners.go.packages import Package
from reviewbot.runners.go.workshop import Workshop


class SharedBuild:
    def __init__(self, workshop: Workshop, rewrites: Edits, flags: Sequence[str] = ()) -> None:
        self._rewrites = rewrites
        self._builds = {copy: workshop.new_build(*flags) for copy in workshop.setup.copies}
        self.first = self._builds[workshop.setup.copies[0]]

    def binaries(self, copy: Copy, packages: Sequence[Package], borrow: bool = True) -> dict[Package, Path]:
        """What cannot be borrowed is built in `copy`. A package that does not build, or has no tests, is left out."""
        own, lent = self._builds[copy], dict(self.first.binaries) if borrow else {}
        if lacking := own.lacks([package for package in packages if package not in lent]):
            with copy.edited(self._rewrites):
                own.add(copy, lacking)
        return {package: path for package in packages if (path := own.binaries.get(package) or lent.get(package))}

    def is_borrowed(self, copy: Copy, package: Package) -> bool:
        return package not in self._builds[copy].binaries

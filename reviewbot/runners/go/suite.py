"""A project's suite is its module's packages, and those of the repository's other modules that build on them."""

import posixpath
import re
from collections.abc import Collection, Iterable
from functools import partial
from pathlib import Path

from reviewbot.change.copy import Copy
from reviewbot.errors import NoVerdictError
from reviewbot.model.experiment import Failure
from reviewbot.model.ids import TestId, file_of
from reviewbot.runners.go.failures import not_built
from reviewbot.runners.go.modules import GoModule, find_siblings
from reviewbot.runners.go.packages import GoPackage, Listing
from reviewbot.runners.go.toolchain import Toolchain, cannot_start

_BUILDS_ANYTHING = re.compile(rb'"make"|\.sh"|/\.\.\."|(?i:\bgo\w*)\W+(run|test|vet)\b|"go\.mod"')


class GoSuite:
    def __init__(self, toolchain: Toolchain, copy: Copy) -> None:
        self._root = toolchain.root(copy)
        self._own = own = Listing(toolchain, copy, toolchain.module)
        if not own.packages:
            raise cannot_start(own.output)
        self._listings = {own.module: own}
        self.unlisted: dict[GoModule, Failure] = {}  # the siblings that Go refuses, as for a newer `go` line
        for module in find_siblings(copy.root, own.module.folder, partial(toolchain.parse, copy)):
            try:
                self._listings[module] = Listing(toolchain, copy, module)
            except NoVerdictError as error:
                self.unlisted[module] = not_built(module.id, error.output)
        self.packages = {package.folder: package for package in own.packages}
        folders = set(self.packages)
        for listing in self._listings.values():
            builders = [package for package in listing.packages if package.build_code]
            for package in (*listing.importing(folders), *builders):
                self.packages.setdefault(package.folder, package)
        self.names = own.names
        self.compiled = frozenset(path for listing in self._listings.values() for path in listing.compiled)

    @property
    def listed_modules(self) -> list[GoModule]:
        return list(self._listings)

    @property
    def foreign_files(self) -> list[Path]:
        return [file for listing in self._listings.values() for file in listing.foreign_files]

    def listing_of(self, package: GoPackage) -> Listing:
        return self._listings[package.module]

    def linked_into(self, packages: Iterable[GoPackage]) -> set[str]:
        return {path for package in packages for path in self._listings[package.module].linked_into(package)}

    def path_of_frame(self, file: str) -> str | None:
        """Return the path of a file that a stack trace names, if it belongs to one of the packages."""
        folder, name = posixpath.split(file)
        for package in self.packages.values():
            # With -trimpath, a trace has the import path in place of the folder.
            if folder == package.import_path or Path(folder) == self._root / package.folder:
                return posixpath.join(package.folder, name)
        return None

    def import_path(self, folder: str) -> str:
        """Return the import path of a folder that is directly in the project's own."""
        some = self._own.packages[0]
        below = some.folder.removeprefix(some.module.folder).strip("/")
        return posixpath.join(some.import_path.removesuffix(below), folder)

    def package_of(self, test: TestId) -> GoPackage | None:
        path = file_of(test)
        return self.packages.get(posixpath.dirname(path)) if path.endswith(".go") else None

    def affected_by(self, paths: Collection[str]) -> list[GoPackage]:
        """List the packages whose tests can tell if these files change, the files' own packages first."""
        if not all(path.endswith(".go") for path in paths):
            return list(self.packages.values())  # any test may open such a file
        own = {posixpath.dirname(path) for path in paths}
        built = {posixpath.dirname(path) for path in paths if not path.endswith("_test.go")}
        importers = [package for listing in self._listings.values() for package in listing.importing(built)]
        folders = own | {package.folder for package in importers}
        programs = [package for package in importers if package.is_program]
        found = [
            package
            for package in self.packages.values()
            if package.folder in folders or (built and _may_build(package, programs))
        ]
        return sorted(found, key=lambda package: package.folder not in own)


def _may_build(package: GoPackage, programs: Collection[GoPackage]) -> bool:
    """Tell whether a package's tests may compile one of these programs: by its name, or as a folder above their own."""
    if not package.build_code:
        return False
    is_named = any(posixpath.basename(program.folder).encode() in package.build_code for program in programs)
    is_above = any(package.folder.startswith(f"{program.folder}/") for program in programs)
    return is_above or bool(_BUILDS_ANYTHING.search(package.build_code)) or is_named

"""The Go project under review: its toolchain, its packages, and the way to start one of its test binaries."""

import posixpath
import threading
from collections.abc import Collection, Mapping
from pathlib import Path

from mutators.go.instrument import GUEST_FOLDER
from mutators.go.syntax.source import Source
from reviewbot.change.copy import Copy
from reviewbot.runners.go.binary import Binary
from reviewbot.runners.go.cleanup import Cleaner
from reviewbot.runners.go.names import GoTestIds
from reviewbot.runners.go.packages import GoPackage
from reviewbot.runners.go.suite import GoSuite
from reviewbot.runners.go.toolchain import Toolchain
from reviewbot.runners.protocol import Setup


class GoProject:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.toolchain = Toolchain(setup)
        self.cleaner = Cleaner()
        self._suite: GoSuite | None = None
        self._listing = threading.Lock()

    @property
    def suite(self) -> GoSuite:
        """The packages are listed on first use, since a review that the cache answers needs only the toolchain."""
        with self._listing:
            if self._suite is None:
                self._suite = GoSuite(self.toolchain, self.setup.copies[0])
            return self._suite

    @property
    def guest_import_path(self) -> str:
        return self.suite.import_path(GUEST_FOLDER)

    def affected_by_change(self, also: Collection[str] = ()) -> list[GoPackage]:
        """List the packages whose tests can tell of the change, or of a change to these other files."""
        setup, suite = self.setup, self.suite
        # A Go file that no package compiles, as under `testdata`, is data like any other.
        has_data = not suite.compiled.issuperset((*setup.changed_data, *setup.tentative))
        if has_data or not (setup.changed or setup.changed_data):
            return list(suite.packages.values())
        return suite.affected_by({*setup.changed, *setup.changed_data, *also})

    def folders_of(self, copy: Copy) -> list[Path]:
        """List the folders that are a copy's own, under each path by which a test may know them."""
        return [copy.root.parent, self.toolchain.root(copy).parent, copy.temporary]

    def source(self, copy: Copy, path: str) -> Source | None:
        """Parse a file, or return None for one that a build of the module's own packages would not check."""
        suite = self.suite
        if path not in suite.compiled or posixpath.dirname(path) not in suite.packages:
            return None
        return Source(path, (copy.root / path).read_bytes())

    def binary(
        self, path: Path, package: GoPackage, copy: Copy, variables: Mapping[str, str], edited: Collection[str] = ()
    ) -> Binary:
        """Describe how to run a binary in a copy. The `edited` files may add tests that the package lacks at head."""
        added = [file for file in edited if file.endswith("_test.go") and posixpath.dirname(file) == package.folder]
        ids = GoTestIds(copy.root, package, [*package.test_files, *added])
        folder = self.toolchain.root(copy) / package.folder
        environment = self.toolchain.test_environment(copy, package.module, folder) | dict(variables)
        return Binary(path, package, ids, folder, environment, self.toolchain.flags, self.setup.clock)

    def close(self) -> None:
        self.toolchain.close()
        self.cleaner.close()

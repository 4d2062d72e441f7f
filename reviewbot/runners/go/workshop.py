"""What the survey and the trials share: the toolchain, each commit's packages, and the way to start a binary."""

import posixpath
import threading
from collections.abc import Collection, Mapping
from pathlib import Path

from mutators.go.syntax.source import Source
from reviewbot.change.copy import Copy
from reviewbot.runners.go.binary import Binary
from reviewbot.runners.go.build import Build
from reviewbot.runners.go.guest import FOLDER
from reviewbot.runners.go.names import Names
from reviewbot.runners.go.packages import Module, Package
from reviewbot.runners.go.tidiness import Tidiness
from reviewbot.runners.go.toolchain import Toolchain
from reviewbot.runners.protocol import Setup


class Workshop:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.toolchain = Toolchain(setup)
        self.tidiness = Tidiness()
        self._modules: dict[Path | None, Module] = {}
        self._listing = threading.Lock()

    def module(self, copy: Copy) -> Module:
        """The workers' copies are all at head, and any other copy is at a commit of its own."""
        key = None if copy in self.setup.copies else copy.root
        with self._listing:
            if key not in self._modules:
                self._modules[key] = Module(self.toolchain, copy)
            return self._modules[key]

    @property
    def head(self) -> Module:
        return self.module(self.setup.copies[0])

    @property
    def guest(self) -> str:
        return self.head.import_path(self.setup.project, FOLDER)

    def source(self, copy: Copy, path: str) -> Source | None:
        """None for a file that a build of the module's own packages would not check."""
        module = self.module(copy)
        if path not in module.compiled or posixpath.dirname(path) not in module.packages:
            return None
        return Source(path, (copy.root / path).read_bytes())

    def new_build(self, *flags: str) -> Build:
        return Build(self.toolchain, self.setup.scratch, flags)

    def binary(
        self, path: Path, package: Package, copy: Copy, variables: Mapping[str, str], edited: Collection[str] = ()
    ) -> Binary:
        added = [each for each in edited if each.endswith("_test.go") and posixpath.dirname(each) == package.folder]
        names = Names(copy.root, package, [*package.test_files, *added])
        folder = self.toolchain.root(copy) / package.folder
        environment = self.toolchain.test_environment(copy, folder) | dict(variables)
        return Binary(path, package, names, folder, environment, self.toolchain.flags, self.setup.clock)

"""Builds test binaries, once for each state of the tree."""

import glob
import itertools
import os
import posixpath
import re
import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from mutators.model import Edits
from reviewbot.change.copy import Copy
from reviewbot.runners.go.guest import spec_hooks
from reviewbot.runners.go.packages import GoPackage
from reviewbot.runners.go.toolchain import Toolchain
from reviewbot.runners.protocol import Setup

_numbers = itertools.count()


@dataclass
class GoBuild:
    """A build holds the binaries of one state of the tree. To add more, first put a copy in that state."""

    toolchain: Toolchain
    scratch: Path
    flags: tuple[str, ...] = ()
    binaries: dict[GoPackage, Path | None] = field(default_factory=dict)  # None for a package with no tests
    errors: dict[GoPackage, str] = field(default_factory=dict)
    _folders: list[Path] = field(default_factory=list)

    def lacks(self, packages: Sequence[GoPackage]) -> list[GoPackage]:
        return [package for package in packages if package not in self.binaries and package not in self.errors]

    def add(self, copy: Copy, packages: Sequence[GoPackage]) -> None:
        pending = self.lacks(packages)
        while pending:
            # One command cannot build in two modules, or two binaries of one name.
            together = [package for package in pending if package.module == pending[0].module]
            batch = list({_binary_name(package): package for package in reversed(together)}.values())
            self._link(copy, batch)
            pending = self.lacks(pending)

    def compile_errors(self, copy: Copy, packages: Sequence[GoPackage]) -> str:
        """Compile packages and their tests without linking, and return the errors, or "" if there are none."""
        unbuilt = [package for package in packages if package not in self.binaries]
        for module in dict.fromkeys(package.module for package in unbuilt):
            names = [package.import_path for package in unbuilt if package.module == module]
            done = self.toolchain.go(copy, module, "list", ["-export", "-test", "-f={{/**/}}", *self.flags, *names])
            if done.status != 0:
                return done.output or "The compiler failed."
        return ""

    def delete(self) -> None:
        for folder in self._folders:
            shutil.rmtree(folder, ignore_errors=True)

    def _link(self, copy: Copy, packages: Sequence[GoPackage]) -> None:
        folder = self.scratch / f"build-{next(_numbers)}"
        self._folders.append(folder)
        # `go test` leaves out debug information too, unless it is given -c. That halves the time of a link.
        linker = f"-ldflags={self.toolchain.flags.last('-ldflags')} -s -w".replace("= ", "=", 1)
        import_paths = [package.import_path for package in packages]
        arguments = ["-c", "-o", f"{folder}{os.sep}", linker, *self.flags, *import_paths]
        with copy.edited(tuple(spec_hooks(package, "spec_events") for package in packages if package.has_specs)):
            done = self.toolchain.go(copy, packages[0].module, "test", arguments)
        for package in packages:
            binary = folder / _binary_name(package)
            if binary.exists():
                self.binaries[package] = binary
            elif done.status == 0:
                self.binaries[package] = None
            elif len(packages) == 1 or f"FAIL\t{package.import_path} [" in done.output:
                self.errors[package] = _own_errors(done.output, package)
        # Where the output does not say which package is to blame, each is asked alone.
        if self.lacks(packages) == packages:
            for package in packages:
                self._link(copy, [package])


def _own_errors(output: str, package: GoPackage) -> str:
    """Put a package's own errors before the others', which are all there is when it is an import that is broken."""
    sections = re.split(r"^(?=# )", output, flags=re.MULTILINE)
    own = re.compile(rf"# {re.escape(package.import_path)}(_test)?\s")
    return "".join(sorted(sections, key=lambda section: not own.match(section)))


def _binary_name(package: GoPackage) -> str:
    parent, name = posixpath.split(package.import_path)
    is_major_version = parent and name[:1] == "v" and name[1:].isdigit() and name[1] != "0" and name != "v1"
    return (posixpath.basename(parent) if is_major_version else name) + (".test.exe" if os.name == "nt" else ".test")


@contextmanager
def showing_progress(setup: Setup) -> Iterator[None]:
    """Count the steps of the builds in this block. Go prints nothing of them, but makes a work folder for each."""
    setup.stage("Compiling packages", None)
    ended = threading.Event()

    def count() -> None:
        seen: set[str] = set()
        while not ended.wait(1):
            for folder in set(glob.glob("go-build*/b*", root_dir=setup.scratch)) - seen:
                seen.add(folder)
                setup.advance()

    threading.Thread(target=count, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


class SharedBuild:
    """The binaries of an instrumented tree are built in the first copy, and lent to the others."""

    def __init__(self, toolchain: Toolchain, setup: Setup, rewrites: Edits, flags: Sequence[str] = ()) -> None:
        self._rewrites = rewrites
        self._builds = {copy: GoBuild(toolchain, setup.scratch, tuple(flags)) for copy in setup.copies}
        self.first = self._builds[setup.copies[0]]

    def binaries(self, copy: Copy, packages: Sequence[GoPackage], borrow: bool = True) -> dict[GoPackage, Path]:
        """Build in `copy` what cannot be borrowed. A package that does not build, or has no tests, is left out."""
        own = self._builds[copy]
        lent = dict(self.first.binaries) if borrow else {}
        if lacking := own.lacks([package for package in packages if package not in lent]):
            with copy.edited(self._rewrites):
                own.add(copy, lacking)
        return {package: path for package in packages if (path := own.binaries.get(package) or lent.get(package))}

    def is_borrowed(self, copy: Copy, package: GoPackage) -> bool:
        return package not in self._builds[copy].binaries

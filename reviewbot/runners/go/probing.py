"""Builds the packages with probes and runs them, following the child processes that hold the project's code."""

import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from mutators.go.instrument import GUEST_FOLDER
from mutators.model import Edits, Lines
from reviewbot.model.ids import TestId
from reviewbot.runners.go.binary import Binary, Verdicts
from reviewbot.runners.go.build import GoBuild, SharedBuild
from reviewbot.runners.go.cleanup import clean
from reviewbot.runners.go.coverage import Child, Coverage, instrument
from reviewbot.runners.go.guest import guest_file
from reviewbot.runners.go.packages import GoPackage
from reviewbot.runners.go.project import GoProject


class ProbedRun:
    def __init__(
        self, project: GoProject, watch: Collection[Lines], packages: Sequence[GoPackage], rows: Collection[TestId]
    ) -> None:
        self._project, self._copy = project, project.setup.copies[0]
        self._logs = project.setup.scratch / "hits"
        self._logs.mkdir(exist_ok=True)
        self._probes, self._spans = instrument(project, sorted(watch), packages, rows)
        strays = self._logs / "strays"  # for a child that cannot tell whose it is
        self.build = SharedBuild(project.toolchain, project.setup, self._edits("test binary", strays))
        self._binaries = self.build.binaries(self._copy, packages)
        clean(self._copy)  # the guest leaves an empty folder
        logs = [strays, *map(self._log, self._binaries)]
        for log in logs:
            log.write_bytes(b"")

        self.verdicts: dict[GoPackage, Verdicts] = {}
        self.tests_write = False
        starters = [package for package in self._binaries if package.starts_processes and not package.build_code]
        self._run([package for package in self._binaries if not (package.starts_processes or package.build_code)], None)
        self._run(starters, strays)
        for package in self._binaries:
            if package.build_code:
                self._run([package], self._log(package))

        specs = {test: spec for verdicts in self.verdicts.values() for test, spec in verdicts.specs.items()}
        self.coverage = Coverage(self._spans, specs)
        self._children = {package: self.coverage.read(self._log(package)) for package in self._binaries}
        stray_children = self.coverage.read(strays)
        for package in starters or self._binaries:
            self._children[package] += stray_children
        for log in logs:
            log.unlink()  # or the binaries would go on writing when they serve for other runs

    def is_untraced(self, package: GoPackage) -> bool:
        """Tell whether a package's tests may have run code that was not credited to them."""
        children = self._children.get(package, ())
        # A program that was built and never reported may have run out of reach, as in a container.
        is_unseen = bool(package.build_code) and not any(child.was_built for child in children)
        return is_unseen or not all(child.is_in_a_test for child in children)

    @property
    def builders(self) -> tuple[GoPackage, ...]:
        """The tests of these packages compiled watched code and ran it."""
        return tuple(package for package, own in self._children.items() if any(child.was_built for child in own))

    def misses_switches(self, package: GoPackage) -> bool:
        """Tell whether a package's tests start a process in which an edit shows only if it is in the files."""

        def is_cut_off(child: Child) -> bool:
            return child.was_built or not (child.inherits or child.binary == self._binaries[package].resolve())

        return bool(package.build_code) or any(map(is_cut_off, self._children.get(package, ())))

    def _run(self, packages: Sequence[GoPackage], log_of_programs: Path | None) -> None:
        """With a log for them, the probes stay in the files, and so get into the programs that the tests build."""
        if not packages:
            return
        variables = {package: {"REVIEWBOT_HITS": str(self._log(package)), "REVIEWBOT_TOP": "1"} for package in packages}
        binaries = [
            logging_binary(self._project, self.build.first, package, variables[package]) for package in packages
        ]
        try:
            with self._in_the_files(log_of_programs) if log_of_programs else nullcontext():
                self.verdicts |= run_side_by_side(self._project, binaries)
        finally:
            self.tests_write |= clean(self._copy)

    @contextmanager
    def _in_the_files(self, log: Path) -> Iterator[None]:
        with self._copy.edited(self._edits("source", log)):
            yield
        with suppress(OSError):  # left in place, it would pass for something that a test wrote
            (self._copy.root / self._project.setup.project / GUEST_FOLDER).rmdir()

    def _edits(self, origin: str, fallback: Path) -> Edits:
        project, count = self._project.setup.project, len(self._spans)
        return (*self._probes, guest_file(project, "probes", count=count, origin=origin, fallbackLog=str(fallback)))

    def _log(self, package: GoPackage) -> Path:
        """The guest works out the same name from the path that Go records in a test binary."""
        return self._logs / str(zlib.crc32(package.import_path.encode()))


def logging_binary(project: GoProject, build: GoBuild, package: GoPackage, variables: Mapping[str, str]) -> Binary:
    """Describe a binary that runs in the first copy, and logs the files that its tests open."""
    path = build.binaries[package]
    assert path
    binary = project.binary(path, package, project.setup.copies[0], variables)
    return replace(binary, testlog=path.with_suffix(".testlog"))


def run_side_by_side(project: GoProject, binaries: Sequence[Binary]) -> dict[GoPackage, Verdicts]:
    with ThreadPoolExecutor(len(project.setup.copies)) as pool:
        try:
            return dict(pool.map(lambda binary: (binary.package, binary.run()), binaries))
        except KeyboardInterrupt:
            project.setup.clock.stop()  # or leaving the pool would wait for the tests
            raise

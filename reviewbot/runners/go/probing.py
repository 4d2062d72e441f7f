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
from reviewbot.runners.go.coverage import Child, Coverage, EndedTests, instrument
from reviewbot.runners.go.guest import guest_file
from reviewbot.runners.go.packages import GoPackage
from reviewbot.runners.go.project import GoProject
from reviewbot.runners.go.specs import SpecRun
from reviewbot.runners.pace import Pace

Wanted = Mapping[GoPackage, Collection[str] | None]  # the top-level tests to run in each package; None for all


class ProbedRun:
    """This adds up all that has been run with probes, which may be some packages and tests at a time."""

    def __init__(
        self, project: GoProject, watch: Collection[Lines], packages: Sequence[GoPackage], rows: Collection[TestId]
    ) -> None:
        self._project, self._copy = project, project.setup.copies[0]
        self._logs = project.setup.scratch / "hits"
        self._logs.mkdir(exist_ok=True)
        self._probes, self._spans = instrument(project, sorted(watch), packages, rows)
        self._strays = self._logs / "strays"  # for a child that cannot tell whose it is
        self.build = SharedBuild(project.toolchain, project.setup, self._edits("test binary", self._strays))
        self._binaries: dict[GoPackage, Path] = {}
        self._children: dict[GoPackage, list[Child]] = {}
        self._specs: dict[TestId, SpecRun] = {}
        self.coverage = Coverage(self._spans, self._specs)
        self.verdicts: dict[GoPackage, Verdicts] = {}
        self.cut_off: dict[TestId, float] = {}  # the tests that were ended, each with the seconds that it had run
        self.tests_write = False

    def add_binaries(self, packages: Sequence[GoPackage]) -> None:
        if self.build.first.lacks(packages):
            self._binaries |= self.build.binaries(self._copy, packages)
            clean(self._copy)  # the guest leaves an empty folder

    def run(self, wanted: Wanted, pace: Pace) -> dict[GoPackage, Verdicts]:
        """Run the packages that have a binary while there is time, and return the verdicts of this run alone."""
        packages = [package for package in wanted if package in self._binaries]
        logs = [self._strays, *map(self._log, packages)]
        for log in logs:
            log.write_bytes(b"")
        starters = [package for package in packages if package.starts_processes and not package.build_code]
        plain = [package for package in packages if not (package.starts_processes or package.build_code)]
        groups = [
            (plain, None),
            (starters, self._strays),
            *(([own], self._log(own)) for own in packages if own.build_code),
        ]
        verdicts: dict[GoPackage, Verdicts] = {}
        for group, log_of_programs in sorted(groups, key=lambda group: min(map(packages.index, group[0]), default=0)):
            verdicts |= self._run({package: wanted[package] for package in group}, log_of_programs, pace)

        for package, own in verdicts.items():
            self.verdicts[package] = self.verdicts.get(package, Verdicts()).followed_by(own)
            self._specs |= own.specs
            self._children.setdefault(package, []).extend(self.coverage.read(self._log(package)))
        stray_children = self.coverage.read(self._strays)
        for package in starters or packages:
            self._children.setdefault(package, []).extend(stray_children)
        for log in logs:
            log.unlink()  # or the binaries would go on writing when they serve for other runs
        return verdicts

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

    def _run(self, wanted: Wanted, log_of_programs: Path | None, pace: Pace) -> dict[GoPackage, Verdicts]:
        """With a log for them, the probes stay in the files, and so get into the programs that the tests build."""
        if pace.is_over or not wanted:
            return {}
        progress = {package: EndedTests(self._log(package), pace) for package in wanted}
        binaries = []
        for package, ended in progress.items():
            variables = {"REVIEWBOT_HITS": str(self._log(package)), "REVIEWBOT_TOP": "1"}
            binary = logging_binary(self._project, self.build.first, package, variables)
            binaries.append(replace(binary, is_overdue=ended.is_overdue))
        try:
            with self._in_the_files(log_of_programs) if log_of_programs else nullcontext():
                verdicts = run_side_by_side(self._project, binaries, wanted, pace)
        finally:
            self.tests_write |= clean(self._copy)
        for package, own in verdicts.items():
            progress[package].count()
            self.cut_off |= dict.fromkeys(own.cut_off or (), progress[package].stalled_for)
        return verdicts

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


def run_side_by_side(
    project: GoProject, binaries: Sequence[Binary], wanted: Wanted, pace: Pace | None = None
) -> dict[GoPackage, Verdicts]:
    """Leave out the binaries whose turn comes when the time is over."""

    def run(binary: Binary) -> Verdicts | None:
        return None if pace and pace.is_over else binary.run(wanted[binary.package])

    with ThreadPoolExecutor(len(project.setup.copies)) as pool:
        try:
            return {binary.package: own for binary, own in zip(binaries, pool.map(run, binaries), strict=True) if own}
        except KeyboardInterrupt:
            project.setup.clock.stop()  # or leaving the pool would wait for the tests
            raise

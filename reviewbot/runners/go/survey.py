"""The first run of the tests at head, with probes that record which test runs which watched span."""

import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path
from posixpath import dirname

from mutators.model import Lines
from reviewbot.model.ids import TestId, name_of
from reviewbot.runners.clock import Clock
from reviewbot.runners.go.binary import Verdicts
from reviewbot.runners.go.build import GoBuild, SharedBuild, showing_progress
from reviewbot.runners.go.cases import failed_as_a_whole, list_cases
from reviewbot.runners.go.cleanup import clean
from reviewbot.runners.go.failures import not_built
from reviewbot.runners.go.names import GoTestIds, SteadyIds
from reviewbot.runners.go.packages import GoPackage
from reviewbot.runners.go.probing import ProbedRun, Wanted, logging_binary, run_side_by_side
from reviewbot.runners.go.project import GoProject
from reviewbot.runners.go.selection import HeadVerdicts
from reviewbot.runners.go.testlog import outside
from reviewbot.runners.go.toolchain import cannot_start, is_too_old
from reviewbot.runners.pace import Pace
from reviewbot.runners.protocol import Survey, TestCase, WaitingTest

_FIRST_BATCH, _BATCH = 4, 16  # packages that are built with one command
_SHARE_FOR_RED_TESTS = 0.05  # of the time that is left, for a run of their whole packages


@dataclass(frozen=True)
class FirstRun:
    survey: Survey
    verdicts: HeadVerdicts
    probed: SharedBuild  # its binaries serve again for runs with no edits
    green_with_probes: frozenset[GoPackage]
    tests_write: bool  # they leave files in the tree
    builders: tuple[GoPackage, ...]  # their tests compile the changed code
    miss_switches: frozenset[GoPackage]  # their tests see an edit only if it is in the files
    use_full_paths: frozenset[GoPackage]  # their tests open files of the tree by absolute paths


class Surveyor:
    """A surveyor builds and runs some packages at a time, while there is time, and sums up all that has run."""

    def __init__(
        self, project: GoProject, watch: Collection[Lines], rows: Collection[TestId], unedited: GoBuild
    ) -> None:
        self._project, self._watch, self._rows, self._unedited = project, watch, rows, unedited
        self._copy = project.setup.copies[0]
        self._packages = _packages_to_run(project, watch)
        self._probed = ProbedRun(project, watch, self._packages, rows)
        self._waiting = {package: self._tests_of(package) for package in self._packages}
        self._verdicts: dict[GoPackage, Verdicts] = {}
        self._steady: dict[GoPackage, SteadyIds] = {}
        self._doubtful: set[GoPackage] = set()  # they are red with the probes, or do not build with them
        self._wrote_again = False
        self._build_seconds = 0.0

    def start(self, seconds: float) -> FirstRun:
        pace = Pace(self._project.setup, seconds, as_a_whole=True)
        pace.total = sum(map(len, self._waiting.values()))
        folders = {dirname(path) for path in self._project.setup.changed}
        own = [package for package in self._packages if package.folder in folders]
        others = [package for package in self._packages if package.folder not in folders]
        batches = [own + others[:_FIRST_BATCH]]
        batches += (others[first : first + _BATCH] for first in range(_FIRST_BATCH, len(others), _BATCH))
        began = time.monotonic()
        with showing_progress(self._project.setup):
            self._build(own if pace.is_over else batches[0])
        self._build_seconds = time.monotonic() - began
        return self._run((dict.fromkeys(batch) for batch in batches), pace)

    def extend(self, tests: Sequence[TestId], seconds: float) -> FirstRun:
        pace = Pace(self._project.setup, seconds)
        pace.total = len(tests)
        return self._run(self._batches(tests), pace)

    def _batches(self, tests: Sequence[TestId]) -> Iterator[Wanted]:
        """A binary runs its tests in its own order, so the first batches are small in order to keep to ours."""
        batch: dict[GoPackage, list[str]] = {}
        size = _BATCH
        for test in tests:
            if package := self._project.suite.package_of(test):
                batch.setdefault(package, []).append(name_of(test))
            if len(batch) == min(size // _FIRST_BATCH, _BATCH) or sum(map(len, batch.values())) == size:
                yield batch
                batch, size = {}, 4 * size
        yield batch

    def _tests_of(self, package: GoPackage) -> dict[str, TestId]:
        """List the top-level tests by name, without those that the project's own -run leaves out."""
        ids, pattern = (
            GoTestIds(self._copy.root, package, package.test_files),
            self._project.toolchain.flags.last("-test.run"),
        )
        names = ids.names
        with suppress(re.error):  # Go's syntax is nearly Python's
            names = list(filter(re.compile(pattern.partition("/")[0]).search, names))
        return {name: ids.id_of(name) for name in names}

    def _build(self, packages: Sequence[GoPackage]) -> None:
        self._probed.add_binaries(packages)
        unbuilt = [package for package in packages if package in self._probed.build.first.errors]
        self._doubtful.update(unbuilt)
        self._unedited.add(self._copy, unbuilt)
        for package in packages:
            if not (self._probed.build.first.binaries.get(package) or self._unedited.binaries.get(package)):
                self._waiting[package] = {}

    def _run(self, batches: Iterable[Wanted], pace: Pace) -> FirstRun:
        for wanted in batches:
            if pace.is_over:
                break
            self._build(list(wanted))
            self._run_batch(wanted, pace)
        if not any(self._waiting.values()):  # then the suite counts as whole, and a package with no tests can be broken
            unseen = [package for package in self._packages if package not in self._verdicts]
            self._build(unseen)
            self._run_batch(dict.fromkeys(unseen), Pace(self._project.setup, inf))
        return self._summary()

    def _run_batch(self, wanted: Wanted, pace: Pace) -> None:
        """Run the tests with probes. A package that is red with them runs again without, which decides."""
        verdicts = self._probed.run(wanted, pace)
        red = {package: own for package, own in verdicts.items() if own.failures or own.hung}
        self._doubtful.update(red)
        self._unedited.add(self._copy, list(red))
        for package in red:
            self._steady[package] = SteadyIds(self._probed.verdicts[package].runs, self._project.folders_of(self._copy))
        unprobed = {package: wanted[package] for package in wanted if package in self._probed.build.first.errors}

        def is_overdue() -> bool:
            pace.note(self, 0)
            return pace.is_overdue

        verdicts |= self._run_plainly(unprobed, is_overdue)
        verdicts |= self._run_again(red, wanted)
        for package, own in verdicts.items():
            self._verdicts[package] = self._verdicts.get(package, Verdicts()).followed_by(own)
            # A test that was asked for and never started is none, as an example with no output.
            asked = (wanted[package] or self._waiting[package]) if own.cut_off is None else ()
            done = {*own.tests, *asked}
            self._waiting[package] = {name: test for name, test in self._waiting[package].items() if name not in done}

    def _run_again(self, red: Mapping[GoPackage, Verdicts], wanted: Wanted) -> dict[GoPackage, Verdicts]:
        """Run these packages whole, as a test may need those before it. If that takes long, run only the same tests."""
        whole = [package for package, own in red.items() if wanted[package] is None and own.cut_off is None]
        verdicts = self._run_plainly(dict.fromkeys(whole))
        parts = {package: own for package, own in red.items() if package not in whole}
        limit = Clock(_SHARE_FOR_RED_TESTS * self._project.setup.clock.left)
        again = self._run_plainly(dict.fromkeys(parts), lambda: limit.left <= 0)
        late = [
            package
            for package, own in again.items()
            if own.cut_off is not None and not own.tests >= parts[package].tests
        ]
        again |= self._run_plainly({package: parts[package].tests for package in late if parts[package].tests})
        for package, own in again.items():
            verdicts[package] = replace(
                own.of(parts[package].tests), seconds=parts[package].seconds, cut_off=parts[package].cut_off
            )
        return verdicts

    def _run_plainly(self, wanted: Wanted, is_overdue: Callable[[], bool] = lambda: False) -> dict[GoPackage, Verdicts]:
        """Return the verdicts of the packages that have a binary without probes."""
        project, build = self._project, self._unedited
        binaries = [
            replace(
                logging_binary(project, build, package, {}),
                steady=self._steady.get(package, SteadyIds()),
                is_overdue=is_overdue,
            )
            for package in wanted
            if build.binaries.get(package)
        ]
        if not binaries:
            return {}
        try:
            return run_side_by_side(project, binaries, wanted)
        finally:
            self._wrote_again |= clean(self._copy)

    def _summary(self) -> FirstRun:
        project, probed, unedited, verdicts = self._project, self._probed, self._unedited, dict(self._verdicts)
        setup, suite = project.setup, project.suite
        errors = {package: unedited.errors[package] for package in self._doubtful if package in unedited.errors}
        packages = sorted(self._packages, key=lambda package: package.import_path)
        rest = [test for package in packages for test in self._waiting[package].values()]
        if not (probed.verdicts or rest):
            _check_build_errors(
                [output for package, output in errors.items() if package.module == project.toolchain.module]
            )
        tests: list[TestCase] = []
        for package in packages:
            if package in errors:
                tests += failed_as_a_whole(
                    project, package, "collection", not_built(package.id, errors[package]).message
                )
            elif package in verdicts:
                tests += list_cases(project, package, verdicts[package], probed, self._rows)
        for failure in suite.unlisted.values():
            tests.append(TestCase(failure.test, failure.test, "red", 0, stop="collection", error=failure.message))
        paths = {span.path for span in self._watch}
        compilable = {path for path in paths if path.endswith(".go") and not path.endswith("_test.go")}
        uncompiled = compilable - suite.compiled - set(setup.tentative)
        with_tests = [
            package for package in packages if self._waiting[package] or verdicts.get(package, Verdicts()).runs
        ]
        survey = Survey(
            tests=tuple(tests),
            reached=_reached(project, probed, unedited, tests),
            shared=probed.coverage.shared,
            seconds=sum(verdict.seconds for verdict in verdicts.values()),
            engine=f"{project.toolchain.version}, with a package's experiments in one test binary",
            sees_edits=not uncompiled,
            caveats=tuple(_not_compiled(path) for path in sorted(uncompiled)),
            loaded=frozenset(setup.tentative) & (suite.linked_into(with_tests) | probed.coverage.files_run),
            narrowed_by=project.toolchain.narrowed_by,
            outside_files=_outside_files(project, verdicts),
            rest=tuple(WaitingTest(test, test, cut_off_after=probed.cut_off.get(test, 0)) for test in rest),
            build_seconds=self._build_seconds,
        )
        return FirstRun(
            survey=survey,
            verdicts=HeadVerdicts(
                verdicts, frozenset(test.id for test in tests), dict(self._steady), frozenset(errors)
            ),
            probed=probed.build,
            green_with_probes=frozenset(probed.build.first.binaries).difference(self._doubtful),
            tests_write=probed.tests_write or self._wrote_again,
            builders=probed.builders,
            miss_switches=frozenset(filter(probed.misses_switches, suite.packages.values())),
            use_full_paths=frozenset(package for package, own in verdicts.items() if _uses_full_paths(project, own)),
        )


def _packages_to_run(project: GoProject, watch: Collection[Lines]) -> list[GoPackage]:
    packages = project.affected_by_change({span.path for span in watch})
    own = [package for package in project.suite.packages.values() if package.module == project.toolchain.module]
    # One package's tests show that the module has a suite, and that it is only this code that it leaves out.
    if (tested := [package for package in own if package.test_files]) and set(tested).isdisjoint(packages):
        packages.append(min(tested, key=lambda package: (package.starts_processes, len(package.test_files))))
    return packages


def _check_build_errors(outputs: Sequence[str]) -> None:
    """Give no verdict for a missing module or an old toolchain. Code that does not compile is only a red test."""
    if outputs and all("[build failed]" not in output or is_too_old(output) for output in outputs):
        raise cannot_start(outputs[0])


def _reached(
    project: GoProject, probed: ProbedRun, unedited: GoBuild, tests: Sequence[TestCase]
) -> dict[Lines, frozenset[TestId]]:
    """Leave out the spans that a package might have run, had it been built with probes.

    If it is another module's and does not build at all, what the other tests were seen to run still stands.
    """
    reached, unbuilt = probed.coverage.reached(tests), probed.build.first.errors.keys()
    broken_siblings = {package for package in unedited.errors if package.module != project.toolchain.module}
    missed = {path: unbuilt & project.suite.affected_by([path]) for path in {span.path for span in reached}}
    return {
        span: own
        for span, own in reached.items()
        if not missed[span.path] or (own and missed[span.path] <= broken_siblings)
    }


def _outside_files(project: GoProject, verdicts: Mapping[GoPackage, Verdicts]) -> frozenset[Path]:
    copy = project.setup.copies[0]
    opened = {copy.root / package.folder / file for package, own in verdicts.items() for file in own.opened}
    folders = [*project.folders_of(copy), project.setup.scratch, *project.toolchain.folders]
    # A `replace` may name a folder beyond the repository.
    replaced = [file for file in project.suite.foreign_files if set(folders).isdisjoint(file.parents)]
    return outside([*opened, *replaced], folders)


def _uses_full_paths(project: GoProject, verdicts: Verdicts) -> bool:
    tree = project.toolchain.root(project.setup.copies[0])
    return any(file.is_relative_to(tree) for file in verdicts.opened)


def _not_compiled(path: str) -> str:
    return f"`{path}` is not compiled here, so no test runs it. If it needs a build tag, add `-tags` to `go-flags`."

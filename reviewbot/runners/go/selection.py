"""Chooses the tests to run in each package, runs them in binaries that are built, and adds up their verdicts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from posixpath import dirname

from mutators.go.tests.ginkgo.specs import is_spec_name
from reviewbot.model.experiment import Failure
from reviewbot.model.ids import TestId, file_of, is_whole_file, name_of
from reviewbot.runners.go.binary import Binary, Verdicts
from reviewbot.runners.go.names import SteadyIds, top_level, with_parents
from reviewbot.runners.go.packages import GoPackage
from reviewbot.runners.go.project import GoProject
from reviewbot.runners.go.specs import with_needed_specs
from reviewbot.runners.go.suite import GoSuite
from reviewbot.runners.scenario import AllTests, Control, PlainScenario, PlainTests, Result, SomeTests, WholeSuite


@dataclass(frozen=True)
class TimeLimit:
    spare_seconds: float
    factor: float  # of the time that the tests took at head


_SHORT = TimeLimit(1.5, 3)
_PATIENT = TimeLimit(5, 8)
_FINAL = TimeLimit(15, 8)  # a plain run has the last word, and few endless loops get that far


@dataclass(frozen=True)
class Selection:
    """A selection says what to ask of each package's test binary, however that binary is built."""

    packages: Mapping[GoPackage, set[str] | None]  # Go's names for the tests to run in each; None for all
    requested: tuple[TestId, ...]  # those that the scenario named
    set_aside: frozenset[TestId]
    keep_going: bool
    limit: TimeLimit


def select_tests(
    scenario: SomeTests | AllTests | Control | PlainScenario, project: GoProject, builders: Sequence[GoPackage] = ()
) -> Selection:
    """Choose the tests of a scenario. The `builders` were seen to compile the changed code, so they always count."""
    suite, set_aside = project.suite, scenario.set_aside

    def affected() -> dict[GoPackage, set[str] | None]:
        paths = {edit.path for edit in scenario.edits}
        packages = suite.affected_by(paths) if paths else project.affected_by_change()
        return dict.fromkeys([*packages, *builders])

    match scenario:
        case SomeTests(tests=tests):
            limit = _PATIENT if scenario.patient else _SHORT
            return Selection(_by_package(tests, suite), tests, set_aside, scenario.keep_going, limit)
        case AllTests():
            return Selection(affected(), (), set_aside, keep_going=False, limit=_SHORT)
        case Control(tests=tests):
            return Selection(_by_package(tests, suite), tests, set_aside, keep_going=True, limit=_PATIENT)
        case PlainTests(tests=tests):
            return Selection(_by_package(tests, suite), tests, set_aside, scenario.keep_going, _FINAL)
        case WholeSuite():
            return Selection(affected(), (), set_aside, scenario.keep_going, _FINAL)


def select_nothing() -> Selection:
    return Selection({}, (), frozenset(), keep_going=False, limit=_SHORT)


def _by_package(tests: Iterable[TestId], suite: GoSuite) -> dict[GoPackage, set[str] | None]:
    chosen: dict[GoPackage, set[str]] = {}
    for test in tests:
        if package := suite.package_of(test):
            chosen.setdefault(package, set()).add(name_of(test))
    return {package: None if "" in names else names for package, names in chosen.items()}


@dataclass(frozen=True)
class HeadVerdicts:
    """These are the tests' verdicts at head. Without any, only the clock limits a run."""

    by_package: Mapping[GoPackage, Verdicts] = field(default_factory=dict)
    listed: frozenset[TestId] = frozenset()  # the survey's tests; any other subtest counts as part of its parent
    steady: Mapping[GoPackage, SteadyIds] = field(default_factory=dict)  # for the packages that ran twice
    unbuilt: frozenset[GoPackage] = frozenset()  # that these do not compile says nothing about an edit

    def seconds_allowed(self, package: GoPackage, selection: Selection) -> float:
        if not (known := self.by_package.get(package)):
            return float("inf")
        expected = known.seconds
        if wanted := {top_level(name) for name in selection.packages[package] or ()}:
            if any(map(is_spec_name, selection.packages[package] or ())):
                wanted |= {top_level(name_of(spec.suite)) for spec in known.specs.values()}
            # The time of a test leaves out its parallel subtests, so the unwanted tests are taken off the whole.
            runs = known.runs.values()
            unwanted_seconds = sum(run.seconds for run in runs if "/" not in run.name and run.name not in wanted)
            wanted_seconds = sum(run.seconds for run in runs if top_level(run.name) in wanted)
            expected = min(known.seconds, max(known.seconds - unwanted_seconds, 0) + wanted_seconds)
        return selection.limit.spare_seconds + selection.limit.factor * expected


def run_binaries(selection: Selection, binaries: Iterable[Binary], at_head: HeadVerdicts) -> Result:
    listed = at_head.listed | selection.set_aside | set(selection.requested)

    def counts(test: TestId) -> bool:
        nearest_listed = next((outer for outer in with_parents(test) if outer in listed), test)
        return nearest_listed not in selection.set_aside

    failures: list[Failure] = []
    hung: list[Failure] = []
    passed: set[TestId] = set()
    output, busy = "", False
    for binary in binaries:
        package = binary.package
        has_set_aside = any(file_of(test) in package.test_files for test in selection.set_aside)
        names, known = selection.packages[package], at_head.by_package.get(package, Verdicts())
        verdicts = replace(binary, steady=at_head.steady.get(package, binary.steady)).run(
            names and with_needed_specs(names, known.specs),
            at_head.seconds_allowed(package, selection),
            selection.keep_going,
            counts,
            fail_fast=not selection.keep_going and not has_set_aside,
        )
        failures += verdicts.failures
        hung += verdicts.hung
        passed |= verdicts.passed
        if verdicts.sound and verdicts.runs:
            files = (test for test in selection.requested if is_whole_file(test) and test.endswith(".go"))
            passed |= {file for file in files if dirname(file) == package.folder}
        output += verdicts.output
        busy |= verdicts.busy
        if (failures or hung) and not selection.keep_going:
            break
    return Result("timeout" if hung else "finished", (*failures, *hung), frozenset(passed), busy=busy, output=output)

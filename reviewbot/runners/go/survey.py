"""The first run of the tests at head, with probes that record which test runs which watched span."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mutators.model import Lines
from reviewbot.model.ids import TestId
from reviewbot.runners.go.binary import Verdicts
from reviewbot.runners.go.build import GoBuild, SharedBuild
from reviewbot.runners.go.cases import failed_as_a_whole, list_cases
from reviewbot.runners.go.cleanup import clean
from reviewbot.runners.go.failures import not_built
from reviewbot.runners.go.names import SteadyIds
from reviewbot.runners.go.packages import GoPackage
from reviewbot.runners.go.probing import ProbedRun, logging_binary, run_side_by_side
from reviewbot.runners.go.project import GoProject
from reviewbot.runners.go.selection import HeadVerdicts
from reviewbot.runners.go.testlog import outside
from reviewbot.runners.go.toolchain import cannot_start, is_too_old
from reviewbot.runners.protocol import Survey, TestCase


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


def run_at_head(project: GoProject, watch: Collection[Lines], rows: Collection[TestId], unedited: GoBuild) -> FirstRun:
    """Run the tests with probes. A package that is red with them runs again in `unedited`, which decides."""
    setup, suite, copy = project.setup, project.suite, project.setup.copies[0]
    packages = _packages_to_run(project, watch)
    probed = ProbedRun(project, watch, packages, rows)
    red = {package for package, verdicts in probed.verdicts.items() if verdicts.failures or verdicts.hung}
    doubtful = [package for package in packages if package in probed.build.first.errors or package in red]
    unedited.add(copy, doubtful)
    if not probed.verdicts:
        own = project.toolchain.module
        _check_build_errors([output for package, output in unedited.errors.items() if package.module == own])
    steady = {package: SteadyIds(probed.verdicts[package].runs, project.folders_of(copy)) for package in red}
    without_probes, wrote_again = _run_plainly(project, unedited, doubtful, steady)
    verdicts = probed.verdicts | without_probes

    tests: list[TestCase] = []
    for package in sorted(packages, key=lambda package: package.import_path):
        if package in unedited.errors:
            error = not_built(package.id, unedited.errors[package]).message
            tests += failed_as_a_whole(project, package, "collection", error)
        elif package in verdicts:
            tests += list_cases(project, package, verdicts[package], probed, rows)
    for failure in suite.unlisted.values():
        tests.append(TestCase(failure.test, failure.test, "red", 0, stop="collection", error=failure.message))
    compilable = {span.path for span in watch if span.path.endswith(".go") and not span.path.endswith("_test.go")}
    uncompiled = compilable - suite.compiled - set(setup.tentative)
    linked = suite.linked_into(package for package, own in verdicts.items() if own.runs)
    survey = Survey(
        tests=tuple(tests),
        reached=_reached(project, probed, unedited, tests),
        shared=probed.coverage.shared,
        seconds=sum(verdict.seconds for verdict in verdicts.values()),
        engine=f"{project.toolchain.version}, with a package's experiments in one test binary",
        sees_edits=not uncompiled,
        caveats=tuple(_not_compiled(path) for path in sorted(uncompiled)),
        loaded=frozenset(setup.tentative) & (linked | probed.coverage.files_run),
        narrowed_by=project.toolchain.narrowed_by,
        outside_files=_outside_files(project, verdicts),
    )
    return FirstRun(
        survey=survey,
        verdicts=HeadVerdicts(verdicts, frozenset(test.id for test in tests), steady, frozenset(unedited.errors)),
        probed=probed.build,
        green_with_probes=frozenset(packages).difference(doubtful),
        tests_write=probed.tests_write or wrote_again,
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


def _run_plainly(
    project: GoProject, build: GoBuild, packages: Sequence[GoPackage], steady: Mapping[GoPackage, SteadyIds]
) -> tuple[dict[GoPackage, Verdicts], bool]:
    """Return the verdicts of the packages that have a binary, and whether their tests wrote in the tree."""
    binaries = [
        replace(logging_binary(project, build, package, {}), steady=steady.get(package, SteadyIds()))
        for package in packages
        if build.binaries.get(package)
    ]
    if not binaries:
        return {}, False
    try:
        verdicts = run_side_by_side(project, binaries)
    finally:
        wrote = clean(project.setup.copies[0])
    return verdicts, wrote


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

"""The first run of the tests at head, with probes that record which test runs which watched span."""

from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from mutators.model import Lines
from reviewbot.runners.go.binary import Verdicts
from reviewbot.runners.go.build import GoBuild, SharedBuild
from reviewbot.runners.go.cases import failed_as_a_whole, list_cases
from reviewbot.runners.go.cleanup import clean
from reviewbot.runners.go.coverage import Coverage, instrument
from reviewbot.runners.go.failures import not_built
from reviewbot.runners.go.packages import GoPackage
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


def run_at_head(project: GoProject, watch: Collection[Lines], unedited: GoBuild) -> FirstRun:
    """Run the tests with probes. A package that is red with them runs again in `unedited`, which decides."""
    setup, module, copy = project.setup, project.module, project.setup.copies[0]
    packages = _packages_to_run(project, watch)
    hits = setup.scratch / "hits"
    hits.write_bytes(b"")
    edits, spans = instrument(project, sorted(watch), packages)
    probed = SharedBuild(project.toolchain, setup, edits)
    probed.binaries(copy, packages)
    clean(copy)  # the guest leaves an empty folder
    with_probes, wrote = _run_packages(project, probed.first, packages, {"REVIEWBOT_HITS": str(hits)})

    red = {package for package, verdicts in with_probes.items() if verdicts.failures or verdicts.hung}
    doubtful = [package for package in packages if package in probed.first.errors or package in red]
    unedited.add(copy, doubtful)
    if not with_probes:
        _check_build_errors(list(unedited.errors.values()))
    without_probes, wrote_again = _run_packages(project, unedited, doubtful, {})
    verdicts = with_probes | without_probes

    coverage = Coverage(hits, spans)
    tests: list[TestCase] = []
    for package in sorted(packages, key=lambda package: package.import_path):
        if package in unedited.errors:
            error = not_built(package.id, unedited.errors[package]).message
            tests += failed_as_a_whole(project, package, "collection", error)
        elif package in verdicts:
            tests += list_cases(project, package, verdicts[package], with_probes.get(package), coverage)
    watched = {span.path for span in watch}
    # Nothing is known of the code that a package would have run, had it been built.
    unknown = {path for path in watched if probed.first.errors.keys() & set(module.affected_by([path]))}
    uncompiled = {path for path in watched if path.endswith(".go") and not path.endswith("_test.go")} - module.compiled
    uncompiled.difference_update(setup.tentative)
    linked = module.linked_into(package for package, own in verdicts.items() if own.runs)
    survey = Survey(
        tests=tuple(tests),
        reached={span: reached for span, reached in coverage.reached(tests).items() if span.path not in unknown},
        shared=coverage.shared,
        seconds=sum(verdict.seconds for verdict in verdicts.values()),
        engine=f"{project.toolchain.version}, with a package's experiments in one test binary",
        sees_edits=not uncompiled,
        caveats=tuple(_not_compiled(path) for path in sorted(uncompiled)),
        loaded=frozenset(linked.intersection(setup.tentative)),
        narrowed_by=project.toolchain.narrowed_by,
        outside_files=_outside_files(project, verdicts),
    )
    at_head = HeadVerdicts(verdicts, frozenset(test.id for test in tests))
    return FirstRun(survey, at_head, probed, frozenset(packages).difference(doubtful), wrote or wrote_again)


def _packages_to_run(project: GoProject, watch: Collection[Lines]) -> list[GoPackage]:
    packages = project.affected_by_change({span.path for span in watch})
    if not any(package.test_files for package in packages):
        # One package's tests show that the module has a suite, and that it is only this code that it leaves out.
        tested = [package for package in project.module.packages.values() if package.test_files]
        if tested:
            packages.append(min(tested, key=lambda package: (package.runs_untraced, len(package.test_files))))
    return packages


def _run_packages(
    project: GoProject, build: GoBuild, packages: Sequence[GoPackage], variables: Mapping[str, str]
) -> tuple[dict[GoPackage, Verdicts], bool]:
    """Return the verdicts of the packages that have a binary, and whether their tests wrote in the tree."""
    copy = project.setup.copies[0]
    paths = {package: path for package in packages if (path := build.binaries.get(package))}
    if not paths:
        return {}, False
    binaries = [
        replace(project.binary(path, package, copy, variables), testlog=path.with_suffix(".testlog"))
        for package, path in paths.items()
    ]
    try:
        with ThreadPoolExecutor(len(project.setup.copies)) as pool:
            try:
                verdicts = list(pool.map(lambda binary: binary.run(), binaries))
            except KeyboardInterrupt:
                project.setup.clock.stop()  # or leaving the pool would wait for the tests
                raise
    finally:
        wrote = clean(copy)
    return dict(zip(paths, verdicts, strict=True)), wrote


def _check_build_errors(outputs: Sequence[str]) -> None:
    """Give no verdict for a missing module or an old toolchain. Code that does not compile is only a red test."""
    if outputs and all("[build failed]" not in output or is_too_old(output) for output in outputs):
        raise cannot_start(outputs[0])


def _outside_files(project: GoProject, verdicts: Mapping[GoPackage, Verdicts]) -> frozenset[Path]:
    copy, toolchain = project.setup.copies[0], project.toolchain
    opened = {copy.root / package.folder / file for package, own in verdicts.items() for file in own.opened}
    folders = [copy.root.parent, toolchain.root(copy).parent, copy.temporary, project.setup.scratch, *toolchain.folders]
    # A `replace` may name a folder beyond the repository.
    replaced = [file for file in project.module.foreign_files if set(folders).isdisjoint(file.parents)]
    return outside([*opened, *replaced], folders)


def _not_compiled(path: str) -> str:
    return f"`{path}` is not compiled here, so no test runs it. If it needs a build tag, add `-tags` to `go-flags`."

"""The first run of the tests at head, with probes that record which test runs which watched span."""

from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from mutators.model import Lines
from reviewbot.model.ids import TestId, file_of
from reviewbot.runners.go.binary import Verdicts
from reviewbot.runners.go.build import GoBuild, SharedBuild
from reviewbot.runners.go.cleanup import clean
from reviewbot.runners.go.coverage import Coverage, instrument
from reviewbot.runners.go.names import with_parents
from reviewbot.runners.go.packages import GoPackage
from reviewbot.runners.go.project import GoProject
from reviewbot.runners.go.selection import HeadVerdicts
from reviewbot.runners.go.toolchain import cannot_start, is_too_old
from reviewbot.runners.protocol import Colour, Survey, TestCase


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
            tests.append(TestCase(package.id, package.id, "red", 0))
        elif package in verdicts:
            tests += _test_cases(package, verdicts[package], with_probes.get(package), coverage, setup.changed)
    watched = {span.path for span in watch}
    # Nothing is known of the code that a package would have run, had it been built.
    unknown = {path for path in watched if probed.first.errors.keys() & set(module.affected_by([path]))}
    uncompiled = {path for path in watched if path.endswith(".go") and not path.endswith("_test.go")} - module.compiled
    survey = Survey(
        tests=tuple(tests),
        reached={span: reached for span, reached in coverage.reached(tests).items() if span.path not in unknown},
        shared=coverage.shared,
        seconds=sum(verdict.seconds for verdict in verdicts.values()),
        engine=f"{project.toolchain.version}, with a package's experiments in one test binary",
        sees_edits=not uncompiled,
        caveats=tuple(_not_compiled(path) for path in sorted(uncompiled)),
    )
    at_head = HeadVerdicts(verdicts, frozenset(test.id for test in tests))
    return FirstRun(survey, at_head, probed, frozenset(packages).difference(doubtful), wrote or wrote_again)


def _packages_to_run(project: GoProject, watch: Collection[Lines]) -> list[GoPackage]:
    packages = project.module.affected_by({*project.setup.changed, *(span.path for span in watch)})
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
    binaries = [project.binary(path, package, copy, variables) for package, path in paths.items()]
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


def _test_cases(
    package: GoPackage, verdicts: Verdicts, with_probes: Verdicts | None, coverage: Coverage, changed: Collection[str]
) -> list[TestCase]:
    """List the top-level tests, the methods of suites, and the green subtests of a red test, which can still kill."""
    red = _red_tests(verdicts, coverage)
    skipped = [test for test, run in verdicts.runs.items() if run.state == "SKIP"]
    partly_skipped = {outer for test in skipped for outer in with_parents(test)}
    cases = [TestCase(package.id, package.id, "red", 0)] if package.id in red else []
    definitions: dict[TestId, TestId] = {}
    for test, run in verdicts.runs.items():
        parent = next((outer for outer in with_parents(test)[1:] if outer in definitions), None)
        method = coverage.method(test)
        definitions[test] = method or (definitions[parent] if parent else test)
        if parent and not method and (test in red or parent not in red):
            continue
        colour: Colour = "skipped"
        if test in red:
            colour = "red"
        elif run.state in ("PASS", "FAIL"):
            colour = "green"
        probed_run = with_probes.runs.get(test) if with_probes else None
        probes_missed_it = probed_run is None or probed_run.state != run.state
        # The checks of a subtest that is skipped here may well run elsewhere.
        may_check_more = test in partly_skipped and file_of(definitions[test]) in changed
        untraced = colour == "green" and (package.runs_untraced or probes_missed_it or may_check_more)
        cases.append(TestCase(test, definitions[test], colour, run.seconds, untraced=untraced))
    return cases


def _red_tests(verdicts: Verdicts, coverage: Coverage) -> set[TestId]:
    """A failure makes the tests around it red too, up to the method of a suite, which is a test of its own."""
    red = set()
    for failure in (*verdicts.failures, *verdicts.hung):
        for test in with_parents(failure.test):
            red.add(test)
            if coverage.method(test):
                break
    return red


def _not_compiled(path: str) -> str:
    return f"`{path}` is not compiled here, so no test runs it. If it needs a build tag, add `-tags` to `go-flags`."

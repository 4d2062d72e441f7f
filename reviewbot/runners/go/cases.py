"""Lists a package's tests for the survey, each with its colour at head and what keeps it from passing."""

from collections.abc import Collection, Iterator, Mapping
from posixpath import dirname

from reviewbot.model.evidence import Stop
from reviewbot.model.experiment import Failure
from reviewbot.model.ids import TestId, file_of
from reviewbot.runners.go.binary import Verdicts
from reviewbot.runners.go.coverage import Coverage
from reviewbot.runners.go.failures import skip_message, spec_skip_message
from reviewbot.runners.go.names import SteadyIds, has_varying_name, with_parents
from reviewbot.runners.go.packages import GoPackage
from reviewbot.runners.go.probing import ProbedRun
from reviewbot.runners.go.project import GoProject
from reviewbot.runners.protocol import TestCase


def failed_as_a_whole(project: GoProject, package: GoPackage, stop: Stop, error: str) -> list[TestCase]:
    """List a package none of whose tests ran. Its changed test files are listed too, as they hold the new tests."""
    files = dict.fromkeys([package.id, *(path for path in package.test_files if path in project.setup.changed)])
    return [TestCase(path, path, "red", 0, stop=stop, error=error) for path in files]


def list_cases(
    project: GoProject, package: GoPackage, verdicts: Verdicts, probed: ProbedRun, rows: Collection[TestId]
) -> list[TestCase]:
    """List the top-level tests, the methods and specs of suites, these rows, and the green subtests of a red test."""
    coverage, with_probes = probed.coverage, probed.verdicts.get(package, Verdicts()).runs
    probed_states = {
        steady: with_probes[test].state for test, steady in SteadyIds(verdicts.runs).of(with_probes).items()
    }
    own_definitions = {test: own for test in verdicts.runs if (own := _own_definition(test, coverage, rows))}
    red = _red_tests(verdicts, own_definitions)
    skipped = [test for test, run in verdicts.runs.items() if run.state == "SKIP"]
    partly_skipped = {outer for test in skipped for outer in with_parents(test)}
    cases = []
    if failure := red.get(package.id):
        whole = failed_as_a_whole(project, package, "set-up", failure.message)
        cases += whole[:1] if verdicts.runs else whole
    definitions: dict[TestId, TestId] = {}
    for test, run in verdicts.runs.items():
        parent = next((outer for outer in with_parents(test)[1:] if outer in definitions), None)
        definition = definitions[test] = own_definitions.get(test) or (definitions[parent] if parent else test)
        probes_missed_it = probed_states.get(test) != run.state
        if parent and test not in own_definitions and (test in red or parent not in red):
            continue
        if has_varying_name(test) and probes_missed_it:
            continue  # its place varies too, so it cannot be told from its neighbours
        if failure := red.get(test):
            stop = _stop(project, failure, verdicts.stacks)
            cases.append(TestCase(test, definition, "red", run.seconds, stop=stop, error=failure.message))
        elif run.state == "SKIP":
            cases.append(TestCase(test, definition, "skipped", run.seconds, stop="skip", error=skip_message(run)))
        elif not run.ended:
            error = "the process ended before the test did"
            cases.append(TestCase(test, definition, "skipped", run.seconds, stop="elsewhere", error=error))
        else:
            # The checks of a subtest that is skipped here may well run elsewhere.
            may_check_more = test in partly_skipped and file_of(definition) in project.setup.changed
            untraced = probed.is_untraced(package) or probes_missed_it or may_check_more
            in_specs = sum(spec.seconds for spec in verdicts.specs.values() if spec.suite == test)
            cases.append(TestCase(test, definition, "green", max(run.seconds - in_specs, 0), untraced=untraced))
    return [*cases, *_spec_cases(project, package, verdicts, probed)]


def _spec_cases(project: GoProject, package: GoPackage, verdicts: Verdicts, probed: ProbedRun) -> Iterator[TestCase]:
    failures = {failure.test: failure for failure in (*verdicts.failures, *verdicts.hung)}
    passed_with_probes = probed.verdicts.get(package, Verdicts()).passed
    for test, spec in verdicts.specs.items():
        if failure := failures.get(test):
            is_set_up = failure.by_check and spec.last.during in ("BeforeEach", "BeforeAll")
            stop = "set-up" if is_set_up else _stop(project, failure, verdicts.stacks)
            yield TestCase(test, spec.defined_as, "red", spec.seconds, stop=stop, error=failure.message)
        elif spec.passed:
            untraced = probed.is_untraced(package) or test not in passed_with_probes
            yield TestCase(test, spec.defined_as, "green", spec.seconds, untraced=untraced)
        else:
            yield TestCase(test, spec.defined_as, "skipped", spec.seconds, stop="skip", error=spec_skip_message(spec))


def _own_definition(subtest: TestId, coverage: Coverage, rows: Collection[TestId]) -> TestId | None:
    """Return the id of the suite's method or the row that a subtest runs, which makes it a test of its own."""
    if method := coverage.method(subtest):
        return method
    for outer in with_parents(subtest)[1:]:
        if (row := (coverage.method(outer) or outer) + subtest.removeprefix(outer)) in rows:
            return row
    return None


def _red_tests(verdicts: Verdicts, own_tests: Collection[TestId]) -> dict[TestId, Failure]:
    """A failure makes the tests around it red too, up to a subtest that is a test of its own."""
    red: dict[TestId, Failure] = {}
    for failure in (*verdicts.failures, *verdicts.hung):
        for test in with_parents(failure.test):
            red.setdefault(test, failure)
            # Under a name that varies, the merge base would not find the method, but it does find the test around it.
            if test in own_tests and not has_varying_name(test):
                break
    return red


def _stop(project: GoProject, failure: Failure, stacks: Mapping[TestId, list[str]]) -> Stop:
    """A crash is charged to the innermost frame that lies in the repository's own packages."""
    if failure.by_check:
        return "check"
    for file in stacks.get(failure.test, ()):
        if path := project.suite.path_of_frame(file):
            is_test_code = path.endswith("_test.go") or project.suite.packages[dirname(path)].is_test_helper
            return "elsewhere" if is_test_code and path not in project.setup.production else "production"
    return "elsewhere"

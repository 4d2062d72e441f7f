"""Runs the merge base's version of each test that the change touches on the head's code."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mutators.model import Edit, Edits, Lines, OldTest, OldTests, Site
from reviewbot.change.patches import patch
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.context import Lab
from reviewbot.lab.plan import Plan
from reviewbot.lab.tests.regressions import culprit_sites
from reviewbot.lab.tests.set_aside import file_that_stops
from reviewbot.model.evidence import Fate, TouchedTest
from reviewbot.model.experiment import Experiment, Failure
from reviewbot.model.ids import TestId, file_of, is_whole_file, is_within
from reviewbot.runners.protocol import Survey
from reviewbot.runners.scenario import PlainTests, Result, SomeTests

_MOST_SEARCHES = 5  # for the sites that break an old test; each takes several new processes
_REPEATS = 3  # with the first runs, a test that fails half the time gets through once in 500 reviews


@dataclass(frozen=True)
class TouchedTests:
    tests: tuple[TouchedTest, ...] = ()
    still_green: tuple[TouchedTest, ...] = ()  # they pass on the head's code, and may have killed more than is left
    edits: Edits = ()  # these give the head the old tests, with their data
    settings: Edits = ()  # these give it their settings, which only a new process reads
    patch: str = ""  # the tests and the settings, for `git apply`
    sampled: tuple[Experiment, ...] = ()  # the mutants that they name


def run_old_tests(lab: Lab, baseline: Baseline) -> TouchedTests:
    plan = lab.plan
    if not (plan.leads and (plan.project.sources.tests or plan.project.data)):
        return TouchedTests()
    lab.listener.stage("Running the old versions of the changed tests")
    old = plan.old_tests
    settings = _put_back(plan, [path for path in plan.project.data if plan.project.is_test_setting(path)])
    with_data = old.edits + _put_back(plan, plan.project.test_data)
    edits = with_data + settings
    tests = [*old.tests, *_switched_off_from_afar(lab, baseline, old, settings)]
    if not tests:
        return TouchedTests()
    result = lab.pool.run(PlainTests(edits, tuple(test.id for test in tests), keep_going=True))
    touched: list[TouchedTest] = []
    for test, failures in _broken(lab, tests, edits, result).items():
        searches = sum(earlier.fate != "changes" for earlier in touched)
        if found := _judge(lab, baseline, test, failures, edits, search=searches < _MOST_SEARCHES):
            touched.append(found)
    red = [failure.test for failure in result.failures]
    green = [test for test in old.tests if not any(is_within(name, test.id) for name in red)]
    still_green = tuple(
        _touched(plan, test, test.id, _fate_of_definition(plan, baseline, test) or "edits")
        for test in green
        if _may_have_lost_kills(baseline, test)
    )
    steady = _without_flaky(lab, touched, edits)
    return TouchedTests(steady, still_green, with_data, settings, patch(plan.head, old.edits + settings))


def may_switch_off_any_test(plan: Plan, survey: Survey) -> bool:
    """Tell whether the change edits the tests' settings, or a file such as a conftest that has none of its own."""
    project = plan.project
    old = plan.old_tests.tests if project.sources.tests else ()
    with_tests = {file_of(test.id) for tests in (survey.tests, survey.rest, old) for test in tests}
    has_new_support = any(file.path not in with_tests for file in project.sources.tests)
    return has_new_support or any(map(project.is_test_setting, project.data))


def _put_back(plan: Plan, paths: Sequence[str]) -> Edits:
    """Give these files their text at the merge base. One that was not there is emptied."""
    base, head = plan.project.sources.base, plan.head
    base.load(paths)
    return tuple(Edit(path, 0, len(head.read(path) or b""), base.read(path) or b"") for path in paths)


def _switched_off_from_afar(lab: Lab, baseline: Baseline, old: OldTests, settings: Edits) -> list[OldTest]:
    """Return the untouched tests that do not run at head, where a changed setting or conftest may be the cause."""
    if not may_switch_off_any_test(lab.plan, baseline.survey):
        return []
    touched, rest = {test.id for test in old.tests}, {test.id for test in baseline.survey.rest}
    found = []
    # The data files stay as they are at head, since a case that is read from one has its values in its id.
    for test, definition in lab.pool.collect(old.edits + settings).items():
        is_off = baseline.tests[test].colour == "skipped" if test in baseline.tests else test not in rest
        if is_off and definition not in touched and lab.plan.head.read(file_of(test)) is not None:
            found.append(OldTest(test, Lines(file_of(test), 1, 1), successor=test))
    return found


def _broken(lab: Lab, tests: Sequence[OldTest], edits: Edits, first: Result) -> Mapping[OldTest, list[Failure]]:
    """Return the old tests that are red on the head's code twice and green at the merge base, with their failures."""
    red = tuple(dict.fromkeys(failure.test for failure in first.failures if not is_whole_file(failure.test)))
    were_green = lab.merge_base.run(red).passed
    if not (suspects := tuple(test for test in red if test in were_green)):
        return {}
    broken: dict[OldTest, list[Failure]] = {}
    again = lab.pool.run(PlainTests(edits, suspects, keep_going=True), alone=True)
    # Time limits come from the run at head, which says nothing of a slow test that no longer runs there.
    for failure in again.failures[:-1] if again.status == "timeout" else again.failures:
        owners = [test for test in tests if is_within(failure.test, test.id)]
        if owners and failure.test in suspects:
            broken.setdefault(owners[0], []).append(failure)
    return broken


def _without_flaky(lab: Lab, touched: Sequence[TouchedTest], edits: Edits) -> tuple[TouchedTest, ...]:
    """See the colours of the tests that no longer run a few more times, since skipping a flaky test is no fault."""
    gone = steady = {test.case for test in touched if test.fate not in ("changes", "loosens")}
    for _ in range(_REPEATS):
        if steady := steady & lab.merge_base.run(tuple(sorted(steady))).passed:
            failures = lab.pool.run(PlainTests(edits, tuple(sorted(steady)), keep_going=True)).failures
            steady = steady & {failure.test for failure in failures}
    return tuple(test for test in touched if test.case not in gone - steady)


def _judge(
    lab: Lab, baseline: Baseline, test: OldTest, failures: list[Failure], edits: Edits, search: bool
) -> TouchedTest | None:
    """Say what the change did to a test whose old version it breaks. Return None where that needs no mention."""
    plan = lab.plan
    cases = _cases_of(baseline, test)
    failure, fate = _switched_off(baseline, test, failures) or (failures[0], _fate_of_definition(plan, baseline, test))
    if failure.signature_error and not _is_switched_off_for_good(plan, test, fate):
        return None  # what it tested is gone, has another name, or needs a package that this machine lacks
    if not fate and (not cases or not baseline.set_aside.isdisjoint(cases)):  # another finding speaks of a red test
        return None
    if not fate and test.rows == "dropped":
        fate = "drops rows"
    old_code = SomeTests(plan.analysis.revert(plan.analysis.sites), baseline.usable(cases), patient=True)
    if not fate and not (failure.by_check and old_code.tests and lab.pool.run(old_code).green):
        return _touched(plan, test, failure.test, "changes", failure)  # nobody asks which site that is for

    def run_old(scenario: PlainTests) -> Result:
        return lab.pool.run(PlainTests(scenario.edits + edits, scenario.tests))

    sites = culprit_sites(run_old, plan.analysis, failure.test) if search else []
    is_adapted = not (fate or test.removed) and _is_intended(lab, baseline, sites)
    fate = fate or ("loosens" if sites and not is_adapted else "changes")
    return _touched(plan, test, failure.test, fate, failure=failure, sites=tuple(site.key for site in sites))


def _is_intended(lab: Lab, baseline: Baseline, sites: Sequence[Site]) -> bool:
    """Tell whether a check of a new test asks for what these sites now do."""
    if not (sites and (new := baseline.usable(baseline.new & baseline.green))):
        return False
    result = lab.pool.run(SomeTests(lab.plan.analysis.revert(sites), new, keep_going=True, patient=True))
    return any(failure.by_check for failure in result.failures)


def _switched_off(baseline: Baseline, test: OldTest, failures: Sequence[Failure]) -> tuple[Failure, Fate] | None:
    """Return the first of these failing cases that the change switches off, and how."""
    for failure in failures if test.rows in ("kept", "marked") else ():
        for case in (failure.test, *(_cases_of(baseline, test) if test.rows == "marked" else ())):
            if fate := _fate_of_case(baseline, case):
                return failure, fate
    return None


def _is_switched_off_for_good(plan: Plan, test: OldTest, fate: Fate | None) -> bool:
    """Tell whether it is still there under its own name, and no machine will see it fail."""
    if fate in (None, "deletes") or test.successor != test.id:
        return False
    return fate != "skips" or bool(plan.project.language.mutators().switched_off(plan.project.sources, [test.id]))


def _fate_of_case(baseline: Baseline, test: TestId) -> Fate | None:
    """Tell how a test that is still collected under the same id has been switched off, if it has."""
    owner = baseline.owner(test)
    if owner is None or baseline.tests[owner].colour != "skipped":
        return None
    return "expects to fail" if baseline.tests[owner].stop == "expected failure" else "skips"


def _fate_of_definition(plan: Plan, baseline: Baseline, test: OldTest) -> Fate | None:
    """Tell how a test as a whole has stopped running, if it has."""
    if test.successor is None:
        return "deletes"
    if cases := _cases_of(baseline, test):
        fates = [_fate_of_case(baseline, case) for case in cases]
        return fates[0] if all(fates) else None
    if whole_file := file_that_stops(plan, baseline, file_of(test.successor)):
        return "skips" if whole_file.colour == "skipped" else None
    return "deselects"


def _cases_of(baseline: Baseline, test: OldTest) -> list[TestId]:
    successor = test.successor
    return [case.id for case in baseline.survey.tests if successor and successor in (case.id, case.defined_as)]


def _may_have_lost_kills(baseline: Baseline, test: OldTest) -> bool:
    return bool(test.removed) or baseline.green.isdisjoint(_cases_of(baseline, test))


def _touched(
    plan: Plan,
    test: OldTest,
    case: TestId,
    fate: Fate,
    failure: Failure | None = None,
    sites: tuple[str, ...] = (),
) -> TouchedTest:
    now = next((new.lines for new in plan.new_tests if new.id == test.successor), None)
    if now is None:  # it stands where it stood, or where the file now ends
        length = (plan.head.read(test.lines.path) or b"").count(b"\n")
        line = max(1, min(test.lines.first, length))
        now = Lines(test.lines.path, line, line)
    return TouchedTest(test, case, now, fate, failure, sites)

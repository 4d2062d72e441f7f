"""Works out what the tests that do not pass here might show on a machine where they do."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from posixpath import dirname

from mutators.model import Lines
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.plan import Plan
from reviewbot.model.evidence import AtHead, SetAside, TouchedTest
from reviewbot.model.experiment import Failure, Run
from reviewbot.model.ids import file_of, is_whole_file
from reviewbot.runners.protocol import TestCase


@dataclass(frozen=True)
class SetAsideTests:
    tests: tuple[SetAside, ...]
    may_run: frozenset[Lines]  # the spans that any of them runs, or may run elsewhere


def look_at_set_aside(
    plan: Plan,
    baseline: Baseline,
    runs: Sequence[Run],
    unrun: Collection[Lines],
    failing: Collection[Failure],
    touched: Collection[TouchedTest],
) -> SetAsideTests:
    """List the red and flaky tests, and the skipped ones that are new or may run a survivor or an `unrun` addition."""
    cases = _cases_not_passing(plan, baseline)
    survivors = [run for run in runs if run.missed]
    spans = {*unrun, *(span for run in survivors for span in run.experiment.reach)}
    mutators, sources = plan.project.language.mutators(), plan.project.sources
    # A test that ran to a failed check has shown all that it can, and one that is switched off runs nowhere.
    stopped_early = {case.defined_as for case in cases if case.stop not in ("check", "expected failure", None)}
    stopped_early -= {test.old.successor for test in touched if test.failure}  # its old version ran here, and failed
    skipped = {case.defined_as for case in cases if case.stop == "skip"}
    cannot_run_here = stopped_early - mutators.switched_off(sources, skipped) if spans and stopped_early else set()
    in_texts = {span for span in spans if plan.project.is_text(span.path)}  # any test may read these
    in_code = mutators.may_reach(sources, cannot_run_here, spans - in_texts) if cannot_run_here else {}
    elsewhere = {test: reach | in_texts for test, reach in in_code.items()}
    # What a failing new test runs is its finding's business.
    unsettled = baseline.trust.flaky | baseline.owners(failing)
    tests, may_run = [], set()
    for case in cases:
        reach = {span for span in spans if case.id in baseline.survey.reached.get(span, ())}
        reach.update(elsewhere.get(case.defined_as, ()))
        may_run |= reach
        is_excuse = case.defined_as in cannot_run_here or case.id in unsettled
        may_hold = tuple(run.id for run in survivors if is_excuse and not reach.isdisjoint(run.experiment.reach))
        at_head, is_new = _colour(baseline, case), _is_new(plan, baseline, case)
        if at_head in ("red", "flaky") or is_new or may_hold:
            entry = SetAside(
                test=case.id, at_head=at_head, stop=case.stop, error=case.error, new=is_new, may_hold=may_hold
            )
            tests.append(entry)
    return SetAsideTests(tuple(tests), frozenset(may_run))


def file_that_stops(plan: Plan, baseline: Baseline, path: str) -> TestCase | None:
    """Return the entry that stands for a whole test file, if that could not be collected or skips itself."""
    if plan.project.language.builds_by_folder:
        return next((case for case in baseline.whole_files if dirname(case.id) == dirname(path)), None)
    return baseline.tests.get(path)


def _cases_not_passing(plan: Plan, baseline: Baseline) -> list[TestCase]:
    """Return the suite's own, and one for each new test that the suite leaves out here, as by a marker or build tag."""
    cases = [case for case in baseline.survey.tests if case.colour != "green" or case.id in baseline.set_aside]
    for test in plan.new_tests:
        if not (baseline.cases[test.id] or test.unrunnable or file_that_stops(plan, baseline, file_of(test.id))):
            cases.append(TestCase(test.id, test.id, "skipped", 0, stop="skip"))
    return cases


def _colour(baseline: Baseline, case: TestCase) -> AtHead:
    if case.id in baseline.trust.flaky:
        return "flaky"
    if case.id in baseline.trust.red:
        return "red"
    return "skipped" if case.id in baseline.tests else "not run"


def _is_new(plan: Plan, baseline: Baseline, case: TestCase) -> bool:
    if not is_whole_file(case.id):
        return case.defined_as in baseline.cases
    # The tests of a file that does not parse cannot be read, so it is enough that the file is new.
    added = [file.path for file in plan.project.sources.tests if file.base is None]
    paths = {*added, *(test.lines.path for test in plan.new_tests)}
    return any(file_that_stops(plan, baseline, path) == case for path in paths)

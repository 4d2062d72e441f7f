"""Finds mutants that the old version of a test kills, and that the suite at head lets through."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from mutators.model import Edits, OldTest
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.context import Lab
from reviewbot.lab.tests.sample import merged, sample_for, words_at
from reviewbot.lab.tests.weakened import TouchedTests
from reviewbot.model.experiment import Experiment
from reviewbot.model.ids import TestId, file_of, is_within
from reviewbot.runners.protocol import Trace
from reviewbot.runners.scenario import AllTests, SomeTests

_MOST_TESTS = 8
_MUTANTS_OF_A_TEST, _MOST_MUTANTS = 10, 32
_MOST_BUILDS = 12  # in a language where each mutant may cost a build
_SECONDS_OF_NEIGHBOURS = 0.5  # at head; about what a new process costs
_SECONDS_OF_SUITES = 20  # at head, for all tests together; each may have one run of the suite in any case


def with_lost_kills(lab: Lab, baseline: Baseline, touched: TouchedTests) -> TouchedTests:
    """Add the old tests that still pass, and that kill a mutant which nothing kills at head."""
    if not (suspects := touched.still_green[:_MOST_TESTS]):
        return touched
    lab.listener.stage("Looking for kills that the suite has lost")
    pool, tests = lab.pool, [suspect.old for suspect in suspects]
    old_tests, traces = _traced(lab, touched, tests)
    samples = _samples(lab, tests, traces)
    mutants = list(dict.fromkeys(mutant for sample in samples.values() for mutant in sample))
    pool.prepare([mutant.edits for mutant in mutants])
    neighbours = _neighbours(baseline, tests)

    def old_killers(mutant: Experiment) -> list[TestId]:
        if not pool.run(SomeTests(mutant.edits, neighbours)).green:  # most end here, without a new import
            return []
        own = tuple(test for test, sample in samples.items() if mutant in sample)
        failures = pool.run(SomeTests(mutant.edits + old_tests, own, keep_going=True, patient=True)).failures
        return [test for test in own if any(failure.by_check and is_within(failure.test, test) for failure in failures)]

    killers = dict(zip(mutants, pool.map(old_killers, mutants), strict=True))
    kills = {test: [mutant for mutant in sample if test in killers[mutant]] for test, sample in samples.items()}
    lost = _first_survivors(lab, baseline, kills)
    found = [replace(suspect, lost=lost[suspect.old.id].id) for suspect in suspects if suspect.old.id in lost]
    return replace(touched, tests=(*touched.tests, *found), sampled=tuple(dict.fromkeys(lost.values())))


def _traced(lab: Lab, touched: TouchedTests, tests: Sequence[OldTest]) -> tuple[Edits, dict[TestId, Trace]]:
    """Return the edits that let the old tests pass, and their traces. Old settings cost each run a new process."""
    for edits in dict.fromkeys([touched.edits, touched.edits + touched.settings]):
        by_case = lab.pool.trace(edits, [test.id for test in tests]).items()
        traces = {test.id: merged(trace for case, trace in by_case if is_within(case, test.id)) for test in tests}
        if all(trace.passed and trace.lines for trace in traces.values()):
            break
    return edits, traces


def _samples(lab: Lab, tests: Sequence[OldTest], traces: Mapping[TestId, Trace]) -> dict[TestId, list[Experiment]]:
    plan = lab.plan
    words = {test.id: words_at(plan.project.sources.base.read(test.lines.path), test.lines) for test in tests}
    samples = sample_for(plan, {test: trace for test, trace in traces.items() if trace.passed}, words)
    in_all = _MOST_BUILDS if plan.project.language.builds_by_folder else _MOST_MUTANTS
    most = min(_MUTANTS_OF_A_TEST, in_all // max(len(samples), 1))
    return {test: sample[:most] for test, sample in samples.items()}


def _neighbours(baseline: Baseline, tests: Sequence[OldTest]) -> tuple[TestId, ...]:
    """Return what became of the old tests, the other new ones, and the quickest beside those that are gone."""
    green = baseline.usable(baseline.green)
    successors = {test.successor for test in tests}
    heirs = [test for test in green if baseline.tests[test].defined_as in successors]
    alive = {baseline.tests[test].defined_as for test in heirs}
    files = {test.lines.path for test in tests if test.successor not in alive}
    nearby = sorted((test for test in green if file_of(test) in files), key=lambda test: baseline.tests[test].seconds)
    others = baseline.usable([*(baseline.new & baseline.green), *baseline.fitting(nearby, _SECONDS_OF_NEIGHBOURS)])
    return tuple(dict.fromkeys([*heirs, *others]))


def _first_survivors(
    lab: Lab, baseline: Baseline, kills: Mapping[TestId, Sequence[Experiment]]
) -> dict[TestId, Experiment]:
    """Find among each old test's kills one that the whole suite lets through, as far as a few runs allow."""
    turns = max(1, int(_SECONDS_OF_SUITES / max(baseline.survey.seconds, 0.1) / max(len(kills), 1)))
    survives: dict[Experiment, bool] = {}
    lost: dict[TestId, Experiment] = {}
    for turn in range(min(turns, _MUTANTS_OF_A_TEST)):
        due = {test: own[turn] for test, own in kills.items() if test not in lost and turn < len(own)}
        untried = list(dict.fromkeys(mutant for mutant in due.values() if mutant not in survives))
        results = lab.pool.map(lab.pool.run, [AllTests(mutant.edits, baseline.set_aside) for mutant in untried])
        survives |= {mutant: result.green for mutant, result in zip(untried, results, strict=True)}
        lost |= {test: mutant for test, mutant in due.items() if survives[mutant]}
    return lost

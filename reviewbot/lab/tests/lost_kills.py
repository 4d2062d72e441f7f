"""Finds mutants that the old version of a test kills, and that the suite at head lets through."""

from collections.abc import Sequence

from mutators.model import Edits, OldTest
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.context import Lab
from reviewbot.lab.tests.sample import merged, sample_for, words_at
from reviewbot.model.experiment import Experiment
from reviewbot.model.ids import is_within
from reviewbot.runners.scenario import AllTests, PlainTests, SomeTests

_MOST_TESTS = 8
_MUTANTS_OF_A_TEST, _MOST_MUTANTS = 10, 32  # each may cost a new process
_MOST_BUILDS = 12  # in a language where each costs a build too
_SECONDS_OF_SUITES = 20  # at head, for all tests together; each may have one run of the suite in any case


def find_lost_kills(lab: Lab, baseline: Baseline, tests: Sequence[OldTest], edits: Edits) -> dict[OldTest, Experiment]:
    """Return one such mutant for each of these old tests that has any. `edits` give the head the old tests."""
    pool, plan, tests = lab.pool, lab.plan, tests[:_MOST_TESTS]
    by_case = pool.trace(edits, [test.id for test in tests])
    traces = {test.id: merged(trace for case, trace in by_case.items() if is_within(case, test.id)) for test in tests}
    words = {test.id: words_at(plan.project.sources.base.read(test.lines.path), test.lines) for test in tests}
    samples = sample_for(plan, {test: trace for test, trace in traces.items() if trace.passed}, words)
    in_all = _MOST_BUILDS if plan.project.language.builds_by_folder else _MOST_MUTANTS
    most = min(_MUTANTS_OF_A_TEST, in_all // max(len(samples), 1))
    pool.prepare([mutant.edits for sample in samples.values() for mutant in sample[:most]])
    new = baseline.usable(baseline.new & baseline.green)
    runs_of_the_suite = max(1, int(_SECONDS_OF_SUITES / max(baseline.survey.seconds, 0.1) / max(len(tests), 1)))

    def first_lost(test: OldTest) -> Experiment | None:
        runs_left = runs_of_the_suite
        for mutant in samples.get(test.id, [])[:most]:
            if not runs_left:
                break
            if not pool.run(SomeTests(mutant.edits, new)).green:
                continue
            old = pool.run(PlainTests(mutant.edits + edits, (test.id,), keep_going=True))
            if any(failure.by_check for failure in old.failures):
                runs_left -= 1
                if pool.run(AllTests(mutant.edits, baseline.set_aside)).green:
                    return mutant
        return None

    return {test: mutant for test, mutant in zip(tests, pool.map(first_lost, tests), strict=True) if mutant}

"""Finds out whether anything makes a check of a new test fail.

A mutant is killed by the first red test, so the others never met it. Here each doubtful test gets its turn.
"""

from collections.abc import Iterable, Mapping, Sequence

from mutators.model import Check, NewTest
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.plan import Plan
from reviewbot.lab.pool import Pool
from reviewbot.model.experiment import Failure, Run
from reviewbot.model.ids import TestId, is_within
from reviewbot.runners.scenario import SomeTests

Probes = Mapping[str, tuple[Failure, ...]]  # by experiment id: the failures of the tests that had not met it


def probe_new_tests(pool: Pool, baseline: Baseline, plan: Plan, runs: Sequence[Run]) -> Probes:
    doubtful = _doubtful_tests(baseline, plan, runs)
    can_fail = _failed_a_check(baseline, (killer for run in runs for killer in run.outcome.killers))

    def probe(run: Run) -> tuple[Failure, ...]:
        unproved = {case for test in doubtful if test not in can_fail for case in baseline.cases[test]}
        if not (cases := baseline.usable(unproved & baseline.covering(run.experiment.reach))):
            return ()
        failures = pool.run(SomeTests(run.experiment.edits, cases, keep_going=True)).failures
        can_fail.update(_failed_a_check(baseline, failures))
        return failures

    killed = [run for run in runs if run.experiment.is_mutant and run.outcome.name == "killed"]
    killed.sort(key=lambda run: not run.outcome.killers[0].by_check)  # a mutant that crashes reaches no check
    return {run.id: failures for run, failures in zip(killed, pool.map(probe, killed), strict=True)}


def unreached_checks(baseline: Baseline, test: NewTest) -> tuple[Check, ...]:
    """Return the checks that did not run. That is known only if coverage saw every parameter run to its end."""
    cases = frozenset(baseline.cases[test.id])
    if not cases <= baseline.green or cases & baseline.untraced or cases.isdisjoint(baseline.covering([test.body])):
        return ()
    traced = [check for check in test.checks if baseline.is_exact([check.lines])]
    # A new row of its table is a test of its own, and may be the only one that runs the check.
    own = cases.union(case for case in baseline.new if is_within(case, test.id))
    return tuple(check for check in traced if own.isdisjoint(baseline.covering([check.lines])))


def _doubtful_tests(baseline: Baseline, plan: Plan, runs: Sequence[Run]) -> list[TestId]:
    """Return the new tests that run a survivor or have only dead checks. In a shard, any test may run a survivor."""
    survivors = [run.experiment for run in runs if run.outcome.name == "survived"]
    run_a_survivor = baseline.covering(span for experiment in survivors for span in experiment.reach)
    doubtful = []
    for test in plan.new_tests:
        unreached = unreached_checks(baseline, test)
        all_dead = all(check.dead or check in unreached for check in test.checks)
        if test.checks and (plan.is_shard or all_dead or not run_a_survivor.isdisjoint(baseline.cases[test.id])):
            doubtful.append(test.id)
    return doubtful


def _failed_a_check(baseline: Baseline, failures: Iterable[Failure]) -> set[TestId]:
    cases = baseline.owners(failure for failure in failures if failure.by_check)
    return {baseline.tests[case].defined_as for case in cases}

"""Finds verdicts that owe nothing to running the code: a check that is passed over, a kill from outside the line."""

from collections.abc import Mapping, Sequence

from mutators.model import Check
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.plan import Plan
from reviewbot.lab.pool import Pool
from reviewbot.lab.tests.sample import merged, runs
from reviewbot.model.experiment import Run
from reviewbot.model.ids import TestId
from reviewbot.runners.scenario import AllTests, SomeTests

_MOST_KILLS = 10


def checks_passed_over(
    pool: Pool, baseline: Baseline, plan: Plan, decided: Sequence[Run]
) -> Mapping[TestId, tuple[Check, ...]]:
    """Return, for tests that are green on the old code, the new checks that run at head and do not run there."""
    revert_all = next((run for run in decided if run.experiment.kind == "revert-all"), None)
    if revert_all is None:
        return {}
    candidates = {}
    for test in plan.new_tests:
        cases = frozenset(baseline.green_cases(test.id))
        is_green = revert_all.outcome.name == "survived" or cases <= set(revert_all.outcome.passed)
        conditional = [check for check in test.checks if check.conditional and not (check.at_base or check.dead)]
        checks = [check for check in conditional if cases & baseline.covering([check.lines])]
        if checks and is_green and cases & baseline.covering(revert_all.experiment.reach):
            candidates[test.id] = test, cases, checks
    all_cases = baseline.usable(case for _, cases, _ in candidates.values() for case in cases)
    by_case = pool.trace(revert_all.experiment.edits, all_cases)
    passed_over = {}
    for test, cases, checks in candidates.values():
        trace = merged(by_case[case] for case in cases if case in by_case)
        if cases <= by_case.keys() and trace.passed and trace.complete and trace.lines.get(test.lines.path):
            passed_over[test.id] = tuple(check for check in checks if not runs(trace, [check.lines]))
    return passed_over


def kills_that_hold_nothing(pool: Pool, baseline: Baseline, decided: Sequence[Run]) -> frozenset[str]:
    """Return the ids of the experiments whose only killers never run them, and read the source instead, say."""
    suspects = [run for run in decided if _is_killed_from_outside(baseline, run)][:_MOST_KILLS]
    # Apart from the suite, a test that got the code's result from a cache runs the code itself.
    killers = baseline.usable(baseline.owners(killer for run in suspects for killer in run.outcome.killers))
    traces = {test: trace for test in killers for test, trace in pool.trace((), [test]).items()}

    def holds_nothing(run: Run) -> bool:
        own, edits = baseline.owners(run.outcome.killers), run.experiment.edits
        if not all(
            test in traces and traces[test].complete and not runs(traces[test], run.experiment.reach) for test in own
        ):
            return False
        # A test that is green alone was told of the edit by what another one left behind.
        if baseline.owners(pool.run(SomeTests(edits, baseline.usable(own), keep_going=True)).failures) != own:
            return False
        return pool.run(AllTests(edits, baseline.set_aside | own)).green

    return frozenset(run.id for run, found in zip(suspects, pool.map(holds_nothing, suspects), strict=True) if found)


def _is_killed_from_outside(baseline: Baseline, run: Run) -> bool:
    killers, reach = run.outcome.killers, run.experiment.reach
    if not (
        killers
        and baseline.is_exact(reach)
        and all(killer.by_check and baseline.owner(killer.test) for killer in killers)
    ):
        return False
    return baseline.owners(killers).isdisjoint(baseline.covering(reach))

"""The stages that lead from one project's plan to its evidence.

Each stage takes frozen values and returns new ones. What changes along the way is the `Baseline`, which says which
tests can be trusted, and the `Outcomes`. When the budget runs out, what has been returned so far is the evidence.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from reviewbot.lab.baseline import Baseline
from reviewbot.lab.context import Lab
from reviewbot.lab.effects.measure import Effects, measure_effects
from reviewbot.lab.evidence import TestResults, assemble_evidence
from reviewbot.lab.outcomes.confirm import confirm_survivors, with_tests_met
from reviewbot.lab.outcomes.rest import find_stuck_tests, is_done_early, survey_the_rest
from reviewbot.lab.outcomes.schedule import next_experiments, run_experiments, time_to_keep_back
from reviewbot.lab.outcomes.state import Outcomes
from reviewbot.lab.tests.aliasing import prove_aliases
from reviewbot.lab.tests.can_fail import probe_new_tests
from reviewbot.lab.tests.conduct import watch_new_tests
from reviewbot.lab.tests.failing import find_failing_tests
from reviewbot.lab.tests.lost_kills import with_lost_kills
from reviewbot.lab.tests.old_files import held_beyond_the_sites
from reviewbot.lab.tests.regressions import find_regressions
from reviewbot.lab.tests.unrun import checks_passed_over, kills_that_hold_nothing
from reviewbot.lab.tests.weakened import may_switch_off_any_test, run_old_tests
from reviewbot.lab.trust import check_in_parallel
from reviewbot.model.evidence import Evidence
from reviewbot.model.ids import TestId
from reviewbot.runners.clock import OutOfTimeError

_RUNS_OF_THE_SUITE = 5  # that one stage may need


def examine(lab: Lab, at_head: Baseline, time_share: float) -> Evidence:
    """Run every stage. `time_share` is the part of the time left that this project may use."""
    # The project's own CI stays green when a test is switched off, so that cannot be left to it.
    is_any_test_at_risk = bool(at_head.survey.rest) and may_switch_off_any_test(lab.plan, at_head.survey)
    lab = replace(lab, quick=lab.quick and not is_any_test_at_risk)
    plan, pool, stage = lab.plan, lab.pool, lab.listener.stage
    outcomes, effects, tests = Outcomes(plan.share, at_head), Effects(), TestResults()
    with suppress(OutOfTimeError):
        # Which tests can be trusted, and which of the red ones did the change break?
        outcomes, tests = _look_into_red_tests(lab, outcomes, tests, at_head.trust.red)
        outcomes = outcomes.learning(check_in_parallel(pool, outcomes.baseline, at_head.new, repeat=True))
        # Which tests does it break, and then switch off or loosen?
        tests = replace(tests, touched=run_old_tests(lab, outcomes.baseline))
        tests = replace(tests, may_be_broken=pool.clock.left <= 0)
        if at_head.has_green_tests:
            # Which experiments do the tests catch?
            _build(lab, outcomes)
            judged = at_head.trust.red
            if at_head.survey.rest:
                outcomes = survey_the_rest(lab, outcomes, time_share)
                outcomes, tests = _look_into_red_tests(lab, outcomes, tests, outcomes.baseline.trust.red - judged)
                judged = outcomes.baseline.trust.red
                if is_any_test_at_risk and outcomes.baseline.skipped != at_head.skipped:
                    tests = replace(tests, touched=run_old_tests(lab, outcomes.baseline))
                tests = replace(tests, stuck=find_stuck_tests(lab, outcomes.baseline))
            outcomes, effects = _decide_experiments(lab, outcomes, time_share)
            outcomes = with_tests_met(lab, outcomes)
            # A suite that was shared out among the workers may have hidden tests that are red in one process.
            outcomes, tests = _look_into_red_tests(lab, outcomes, tests, outcomes.baseline.trust.red - judged)

            # What is each new test worth?
            baseline, runs = outcomes.baseline, outcomes.runs
            pool = _within_reach(lab, baseline, baseline.usable(baseline.new)).pool
            tests = replace(tests, hold_nothing=kills_that_hold_nothing(pool, baseline, runs))
            tests = replace(tests, held_beyond_the_sites=held_beyond_the_sites(pool, baseline, plan, runs))
            stage("Trying snapshots in the new tests")
            tests = replace(tests, aliases=prove_aliases(pool, baseline, plan, runs, lab.scratch))
            stage("Checking that each new test can fail")
            tests = replace(tests, probes=(probes := probe_new_tests(pool, baseline, plan, runs)))
            tests = replace(tests, conducts=watch_new_tests(pool, baseline, plan, runs, probes))
            tests = replace(tests, passed_over=checks_passed_over(pool, baseline, plan, runs))
            tests = _with_sampled_decided(lab, baseline, tests, time_share)

            # What does each survivor change?
            stage("Looking for witnesses and missing tests")
            effects |= measure_effects(lab, baseline, runs, effects)

            # This comes last, as it can take long and blocks nothing.
            near = _within_reach(lab, baseline, baseline.usable(baseline.new))
            tests = replace(tests, touched=with_lost_kills(near, baseline, tests.touched))
            tests = _with_sampled_decided(lab, baseline, tests, time_share)
    return assemble_evidence(lab, with_tests_met(lab, outcomes), effects, tests)


def _with_sampled_decided(lab: Lab, baseline: Baseline, tests: TestResults, time_share: float) -> TestResults:
    """Give a lawful outcome to the mutants beyond the plan that the stages on tests have named."""
    decided = {run.id for run in tests.sampled_runs}
    if not (mutants := tuple(mutant for mutant in tests.sampled if mutant.id not in decided)):
        return tests
    _build(lab, outcomes := Outcomes(mutants, baseline))
    outcomes, _ = _decide_experiments(lab, outcomes, time_share)
    return replace(tests, sampled_runs=(*tests.sampled_runs, *with_tests_met(lab, outcomes).runs))


def _look_into_red_tests(
    lab: Lab, outcomes: Outcomes, tests: TestResults, red: frozenset[TestId]
) -> tuple[Outcomes, TestResults]:
    if not red:
        return outcomes, tests
    lab = _within_reach(lab, outcomes.baseline, sorted(red & outcomes.baseline.tests.keys()))
    failing, of_new = find_failing_tests(lab, outcomes.baseline, red)
    regressions, of_old = find_regressions(lab, outcomes.baseline, red - of_new.flaky)
    tests = replace(tests, failing=tests.failing + failing, regressions=tests.regressions + regressions)
    is_cut_short = lab.pool.clock.left <= 0
    return outcomes.learning(of_new | of_old), replace(tests, may_be_broken=tests.may_be_broken or is_cut_short)


def _suite_fits(lab: Lab, baseline: Baseline) -> bool:
    return _RUNS_OF_THE_SUITE * baseline.survey.seconds < lab.pool.clock.left


def _within_reach(lab: Lab, baseline: Baseline, first: Sequence[TestId]) -> Lab:
    """Let these tests and their neighbours stand in for a suite of which there is no time for several runs."""
    if _suite_fits(lab, baseline):
        return lab
    neighbours = baseline.nearest(first, lab.pool.clock.left / (4 * _RUNS_OF_THE_SUITE))
    return lab.among(tuple(sorted({*first, *neighbours}, key=baseline.position.__getitem__)))


def _build(lab: Lab, outcomes: Outcomes) -> None:
    if outcomes.pending:
        lab.listener.stage("Building")
        lab.pool.prepare([experiment.edits for experiment in outcomes.due])


def _decide_experiments(lab: Lab, outcomes: Outcomes, time_share: float) -> tuple[Outcomes, Effects]:
    """Run the experiments and confirm the survivors, until none is left or the time is up.

    A stage that learns to distrust a test stops early and says so. `updated` then withdraws the kills that rested on
    that test, and they are pending again.
    """
    pool, effects = lab.pool, Effects()
    trust, reserve, attempted = None, 0.0, set[str]()
    while pool.clock.left > 0:
        if outcomes.baseline.trust != trust:  # a new round: mutants leave `reserve` seconds for confirming
            trust, attempted = outcomes.baseline.trust, set()
            reserve = time_to_keep_back(pool.clock, outcomes.baseline, time_share)
        to_the_end = not is_done_early(lab, outcomes)
        now, slow = next_experiments(outcomes, unfinished_too=to_the_end)
        if now := [experiment for experiment in now if experiment.id not in attempted]:
            attempted.update(experiment.id for experiment in now)
            lab.listener.stage("Running experiments", len(now))
            outcomes = outcomes.updated(run_experiments(lab, outcomes, now, reserve, to_the_end))
            continue
        if not to_the_end:
            break
        # Confirming is a few long runs, so the workers that it leaves idle get on with what does not depend on it.
        lab.listener.stage("Confirming and explaining survivors")
        has_time_to_spare = pool.clock.left > 2 * reserve
        beside, after = (slow, []) if _suite_fits(lab, outcomes.baseline) else ([], slow)
        undecided = {experiment.place for experiment in slow}  # a function's survivors share one fix
        to_measure = [run for run in outcomes.runs if has_time_to_spare and run.experiment.place not in undecided]
        confirmed, decided, measured = pool.side_by_side(
            partial(confirm_survivors, lab, outcomes.without({mutant.id for mutant in slow}), time_share),
            partial(run_experiments, lab, outcomes, beside, reserve, to_the_end),
            partial(measure_effects, lab, outcomes.baseline, to_measure, effects),
        )
        decided |= run_experiments(lab, outcomes, after, reserve, to_the_end)
        outcomes, effects = outcomes.updated(confirmed | decided), effects | measured
        if not (decided.runs or decided.trust or confirmed.trust):  # nothing new is left to run or to confirm
            break
    return outcomes, effects

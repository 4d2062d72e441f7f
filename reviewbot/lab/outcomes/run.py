"""Runs one experiment on the tests that are likely to notice it. If it survives, it still has to be confirmed."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf

from reviewbot.lab.baseline import Baseline
from reviewbot.lab.context import Lab
from reviewbot.lab.outcomes.verdict import by_tests, by_whole_suite, caught
from reviewbot.lab.trust import TRIES
from reviewbot.model.experiment import Experiment, Outcome, Run
from reviewbot.model.ids import TestId
from reviewbot.runners.scenario import SomeTests

LONG_SECONDS = 2
_REPEATABLE_SECONDS = 0.5
_TRIED_BEFORE_THE_SUITE = 5  # tests


def run_experiment(lab: Lab, baseline: Baseline, experiment: Experiment, seconds: float = inf) -> Outcome:
    """The old tests that do not fit these seconds are left `untried`."""
    if not baseline.has_coverage:
        return by_whole_suite(lab, baseline, experiment.edits)
    if experiment.is_mutant:
        outcome = _run_tests(lab, baseline, experiment, baseline.usable(baseline.candidates(experiment)), seconds)
    else:
        outcome = _run_revert(lab, baseline, experiment, seconds)
    return _settled(lab, baseline, experiment, outcome)


def run_further(lab: Lab, baseline: Baseline, survivor: Run, seconds: float) -> Outcome:
    """Let a survivor meet more of its `untried` tests."""
    experiment, earlier = survivor.experiment, survivor.outcome
    outcome = _run_tests(lab, baseline, experiment, baseline.usable(earlier.untried), seconds)
    return replace(_settled(lab, baseline, experiment, outcome), passed=earlier.passed)


def _settled(lab: Lab, baseline: Baseline, experiment: Experiment, outcome: Outcome | None) -> Outcome:
    outcome = outcome or by_whole_suite(lab, baseline, experiment.edits)
    if outcome.used_random and outcome.name in ("killed", "survived"):
        outcome = _unless_by_chance(lab, baseline, experiment, outcome)
    if outcome.killers and (killer := baseline.owner(outcome.killers[0].test)):
        lab.order.remember(experiment, killer)
    if baseline.covering(experiment.reach) - baseline.set_aside:
        return outcome
    if outcome.name == "survived" and baseline.is_exact(experiment.reach):
        return replace(outcome, name="uncovered")
    return replace(outcome, coverage_missed=bool(outcome.killers))


def _run_tests(
    lab: Lab, baseline: Baseline, experiment: Experiment, tests: Sequence[TestId], seconds: float
) -> Outcome | None:
    arranged = lab.order.arrange(baseline, experiment, tests)
    tried = baseline.fitting(arranged, seconds)
    outcome = by_tests(lab, baseline, experiment.edits, tried)
    # A red test that did not count may have been the fault of our order, so the suite's own gets a try.
    outcome = outcome or by_tests(lab, baseline, experiment.edits, baseline.usable(tried))
    return replace(outcome, untried=arranged[len(tried) :]) if outcome and outcome.name == "survived" else outcome


def _run_revert(lab: Lab, baseline: Baseline, revert: Experiment, seconds: float) -> Outcome | None:
    """Run the new tests first, each to its own verdict, since the rules on new tests need those."""
    candidates = baseline.candidates(revert)
    new = baseline.usable(baseline.new if revert.kind == "revert-all" else baseline.new & candidates)
    old = lab.order.arrange(baseline, revert, baseline.usable(candidates.difference(new)))
    by_new = by_tests(lab, baseline, revert.edits, new, keep_going=True) if new else Outcome("survived")
    if not by_new or by_new.name != "survived" or (new and not old):
        return by_new
    # A surviving revert meets the whole suite anyway, so most of a long list is not worth running twice.
    is_long = baseline.seconds(old) > max(LONG_SECONDS, baseline.survey.seconds / 3)
    tried = baseline.fitting(old[:_TRIED_BEFORE_THE_SUITE] if is_long else old, seconds)
    if not (by_old := by_tests(lab, baseline, revert.edits, tried)):
        return replace(by_whole_suite(lab, baseline, revert.edits), passed=by_new.passed)
    untried = old[len(tried) :] if by_old.name == "survived" else ()
    return replace(by_old, passed=by_new.passed, untried=untried, used_random=by_new.used_random or by_old.used_random)


def _unless_by_chance(lab: Lab, baseline: Baseline, experiment: Experiment, outcome: Outcome) -> Outcome:
    """Repeat an experiment whose tests drew random numbers, since a plain run may then give either colour.

    If it does, a mutant is invalid and a revert is held: no gate should depend on the draw.
    """
    tests = baseline.usable(baseline.candidates(experiment))
    if baseline.seconds(tests) > _REPEATABLE_SECONDS or (outcome.killers and not experiment.is_mutant):
        return outcome
    scenario = SomeTests(experiment.edits, lab.order.arrange(baseline, experiment, tests), set_aside=baseline.set_aside)
    states: set[str] = set()
    for _ in range(3 * TRIES):
        result = lab.pool.run(scenario)
        if result.failures and not experiment.is_mutant:
            return replace(caught(result, result.failures), by_chance=True)
        if result.green != (outcome.name == "survived"):
            return Outcome("invalid", reason="The tests catch it only by chance.", by_chance=True)
        if not result.random_state or result.random_state in states:  # no draw decided it, or the draw has a seed
            break
        states.add(result.random_state)
    return outcome

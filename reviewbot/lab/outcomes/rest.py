"""Gives the rest of a suite that did not fit as much time as there is, for the survivors and for regressions."""

from contextlib import suppress

from reviewbot.lab.baseline import Baseline
from reviewbot.lab.context import Lab
from reviewbot.lab.first_run import QUICK_SECONDS
from reviewbot.lab.nearness import Nearness
from reviewbot.lab.outcomes.schedule import run_pass
from reviewbot.lab.outcomes.state import Outcomes
from reviewbot.model.ids import TestId
from reviewbot.runners.clock import OutOfTimeError

# These are shares of the time that is left.
_SHARE_FOR_A_FIRST_PASS = 1 / 3
_SHARE_WITH_SURVIVORS = 1 / 3  # they need the remainder to meet those tests
_SHARE_WITHOUT = 3 / 4
_STEPS = 3  # a slow test holds a worker for one step at most
_STUCK_SECONDS = 5
_MOST_STUCK = 3


def survey_the_rest(lab: Lab, outcomes: Outcomes, time_share: float) -> Outcomes:
    """Try each experiment, and then run more tests at head in steps, the nearest first.

    After each step, the survivors meet the tests that are now known to run them.
    """
    clock, nearness = lab.pool.clock, Nearness(lab.plan, outcomes.baseline.survey)
    lab.listener.stage("Running experiments", len(outcomes.pending))
    seconds = _SHARE_FOR_A_FIRST_PASS * time_share * clock.left
    first = min(seconds, QUICK_SECONDS) if lab.quick else seconds
    outcomes = outcomes.updated(run_pass(lab, outcomes, outcomes.pending, first, to_leave=clock.left - seconds))

    seconds = clock.left * time_share * (_SHARE_WITH_SURVIVORS if outcomes.is_open() else _SHARE_WITHOUT)
    to_leave, longest = clock.left - seconds, seconds / _STEPS
    step = min(QUICK_SECONDS, longest) if lab.quick else longest
    wants_more = not lab.quick or outcomes.is_open()
    with suppress(OutOfTimeError):
        while outcomes.baseline.survey.rest and wants_more and clock.left - to_leave > step / 4:
            step = min(step, clock.left - to_leave)
            if not (tests := nearness.order(outcomes.baseline.survey, step)):
                break
            outcomes = outcomes.with_survey(lab.pool.extend_survey(tests, step))
            lab.listener.stage("Running experiments", len(outcomes.unfinished))
            outcomes = outcomes.updated(run_pass(lab, outcomes, outcomes.unfinished, step / 2, to_leave / 2))
            step, wants_more = min(4 * step, longest), not is_done_early(lab, outcomes)
    return outcomes


def is_done_early(lab: Lab, outcomes: Outcomes) -> bool:
    """Tell whether a quick review leaves the rest of the suite alone, as no revert is open."""
    baseline = outcomes.baseline
    if not (lab.quick and baseline.survey.rest) or outcomes.is_open(with_mutants=False):
        return False
    survivors = (run.experiment for run in outcomes.runs if run.outcome.name == "survived")
    return all(map(baseline.candidates, survivors))  # one that has met no test has no outcome yet


def find_stuck_tests(lab: Lab, baseline: Baseline) -> tuple[TestId, ...]:
    """Return the tests that were cut off at head, and that pass in a fraction of that time at the merge base."""
    suspects = [test for test in baseline.survey.rest if test.cut_off_after > _STUCK_SECONDS]
    stuck = []
    for test in sorted(suspects, key=lambda test: -test.cut_off_after)[:_MOST_STUCK]:
        with suppress(OutOfTimeError), lab.pool.clock.turn(min(test.cut_off_after / 2, lab.pool.clock.left / 8)):
            if test.id in lab.merge_base.run((test.id,)).passed:
                stuck.append(test.id)
    return tuple(stuck)

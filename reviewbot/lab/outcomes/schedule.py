"""Chooses which experiments run next, and runs them. Reverts come first, then terms, then operators.

They run in passes, so that none starves the others. In a pass, each gets a share of the time for its tests, and a turn
after which it is cut off. The next pass is for those that were cut off, and for the mutants with tests left to meet.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from math import inf

from reviewbot.lab.baseline import Baseline
from reviewbot.lab.context import Lab
from reviewbot.lab.outcomes.regroup import regrouped
from reviewbot.lab.outcomes.run import LONG_SECONDS, run_experiment, run_further
from reviewbot.lab.outcomes.state import Advance, Outcomes, decide_all
from reviewbot.lab.trust import check_in_parallel
from reviewbot.model.experiment import Experiment, Run
from reviewbot.runners.clock import Clock, OutOfTimeError

_LEAST_TURN = 0.1  # of the time that is left
_RUNS_IN_A_TURN = 4  # a kill may need a control and a repeat


def time_to_keep_back(clock: Clock, baseline: Baseline, time_share: float) -> float:
    """Return the seconds that mutants must leave for confirming survivors and for the projects still to come."""
    left = clock.left
    own = left * time_share
    return left - own + min(own / 2, inf if baseline.survey.rest else own / 10 + 10 + 6 * baseline.survey.seconds)


def next_experiments(outcomes: Outcomes, unfinished_too: bool) -> tuple[list[Experiment], list[Experiment]]:
    """Split the open experiments into those to run now, and those that confirming need not wait for.

    The second kind are slow mutants inside a site that is not known to be held.
    """
    baseline = outcomes.baseline
    unheld = [*outcomes.pending, *(run.experiment for run in outcomes.runs if run.missed)]
    sites = [experiment.lines for experiment in unheld if experiment.kind == "revert" and experiment.lines]

    def can_wait(experiment: Experiment) -> bool:
        lines = experiment.lines
        if not (experiment.is_mutant and lines and any(site.contains(lines) for site in sites)):
            return False
        return baseline.seconds(baseline.candidates(experiment)) > LONG_SECONDS

    def rank(experiment: Experiment) -> tuple[bool, bool, bool]:
        # An edit that runs at import takes longest, and must not be left for one worker to finish alone.
        return experiment.is_mutant, baseline.is_exact(experiment.reach), experiment.kind == "operator"

    unfinished = [experiment for experiment in outcomes.unfinished if experiment.is_mutant and unfinished_too]
    now: list[Experiment] = []
    later: list[Experiment] = []
    for experiment in (*sorted(outcomes.pending, key=rank), *unfinished):
        (later if can_wait(experiment) else now).append(experiment)
    return now, later


def run_experiments(
    lab: Lab, outcomes: Outcomes, experiments: Sequence[Experiment], reserve: float, to_the_end: bool
) -> Advance:
    """Run passes until only `reserve` seconds are left. With `to_the_end`, a mutant meets all the tests that run it."""
    clock, advance, patience = lab.pool.clock, Advance(), 1
    while experiments and not advance.trust:
        advance |= run_pass(lab, outcomes.updated(advance), experiments, clock.left - reserve, reserve, patience)
        current = outcomes.updated(advance)
        unfinished = (mutant for mutant in current.unfinished if mutant.is_mutant and to_the_end)
        still_open = {experiment.id for experiment in (*current.pending, *unfinished)}
        experiments = [experiment for experiment in experiments if experiment.id in still_open]
        if clock.left <= reserve:  # but without the outcome of some revert there is no verdict
            is_due = clock.left > 0 and all(run.experiment.is_mutant for run in current.runs)
            experiments = [experiment for experiment in experiments if is_due and not experiment.is_mutant]
        patience *= 4
    return advance


def run_pass(
    lab: Lab, outcomes: Outcomes, experiments: Sequence[Experiment], seconds: float, to_leave: float, patience: int = 1
) -> Advance:
    """Share these seconds out among the experiments' tests, and then put the killers to the test.

    A mutant always leaves `to_leave` seconds. So does a revert that has had a turn, if another has an outcome.
    """
    if not experiments:
        return Advance()
    pool, baseline = lab.pool, outcomes.baseline
    share = seconds * pool.workers / max(len(experiments), pool.workers)
    reverts_go_on = patience == 1 or all(run.experiment.is_mutant for run in outcomes.runs)

    def decide(experiment: Experiment) -> list[Run]:
        spare = pool.clock.left - (0 if reverts_go_on and not experiment.is_mutant else to_leave)
        turn = patience * max(_LEAST_TURN * pool.clock.left, _RUNS_IN_A_TURN * _expected(baseline, experiment, share))
        with pool.clock.turn(min(turn, spare)):
            pool.clock.check()
            if earlier := outcomes.decided.get(experiment.id):
                run = replace(earlier, outcome=run_further(lab, baseline, earlier, share))
            else:
                run = Run(experiment, run_experiment(lab, baseline, experiment, share))
            run = regrouped(lab, baseline, run)
        lab.listener.detail(f"{run.id} {run.outcome.name}: {run.experiment.action}")
        lab.listener.advance()
        return [run]

    advance = decide_all(pool, decide, experiments)
    killers = baseline.owners(run.outcome.killers[0] for run in advance.runs if run.outcome.name == "killed")
    with suppress(OutOfTimeError):
        advance |= Advance(trust=check_in_parallel(pool, baseline.learning(advance.trust), killers))
    return advance


def _expected(baseline: Baseline, experiment: Experiment, share: float) -> float:
    """Estimate the seconds of one run of an experiment's tests."""
    if not baseline.has_coverage:
        return inf  # every experiment runs the whole suite, within the runner's own limit
    seconds = [baseline.tests[test].seconds for test in baseline.candidates(experiment)]
    of_new_tests = 0 if experiment.is_mutant else baseline.seconds(baseline.new)
    overhead = baseline.start_seconds + baseline.survey.build_seconds
    return overhead + of_new_tests + min(sum(seconds), max(share, *seconds, 0))

"""Chooses which experiments run next, and runs them. Reverts come first, then terms, then operators."""

from collections.abc import Sequence
from contextlib import suppress

from reviewbot.lab.baseline import Baseline
from reviewbot.lab.context import Lab
from reviewbot.lab.outcomes.regroup import regrouped
from reviewbot.lab.outcomes.run import LONG_SECONDS, run_experiment
from reviewbot.lab.outcomes.state import Advance, Outcomes, decide_all
from reviewbot.lab.trust import check_in_parallel
from reviewbot.model.experiment import Experiment, Run
from reviewbot.runners.clock import Clock, OutOfTimeError


def time_to_keep_back(clock: Clock, baseline: Baseline, time_share: float) -> float:
    """Return the seconds that mutants must leave for confirming survivors and for the projects still to come."""
    left = clock.left
    own = left * time_share
    return left - own + min(own / 2, own / 10 + 10 + 6 * baseline.survey.seconds)


def next_experiments(outcomes: Outcomes, with_mutants: bool) -> tuple[list[Experiment], list[Experiment]]:
    """Split the pending experiments into those to run now, and those that confirming need not wait for.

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

    now: list[Experiment] = []
    later: list[Experiment] = []
    for experiment in sorted(outcomes.pending, key=rank):
        if with_mutants or not experiment.is_mutant:
            (later if can_wait(experiment) else now).append(experiment)
    return now, later


def run_experiments(lab: Lab, baseline: Baseline, experiments: Sequence[Experiment], reserve: float) -> Advance:
    """Run each experiment, but no mutant once only `reserve` seconds are left. Then put the killers to the test."""

    def decide(experiment: Experiment) -> list[Run]:
        if experiment.is_mutant and lab.pool.clock.left < reserve:
            return []
        run = regrouped(lab, baseline, Run(experiment, run_experiment(lab, baseline, experiment)))
        lab.listener.detail(f"{run.id} {run.outcome.name}: {run.experiment.action}")
        lab.listener.advance()
        return [run]

    advance = decide_all(lab.pool, decide, experiments)
    killers = baseline.owners(run.outcome.killers[0] for run in advance.runs if run.outcome.name == "killed")
    with suppress(OutOfTimeError):
        advance |= Advance(trust=check_in_parallel(lab.pool, baseline.learning(advance.trust), killers))
    return advance

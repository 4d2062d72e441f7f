"""Chooses the survivors that must meet the whole suite, on real files in a new process, and which share a run.

Where the whole suite does not fit, they meet the nearest tests that do, and are counted as partial.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from mutators.edits import overlap
from mutators.model import Lines, Site
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.context import Lab
from reviewbot.lab.outcomes.batch import confirm_batch
from reviewbot.lab.outcomes.state import Advance, Outcomes, decide_all
from reviewbot.model.experiment import Experiment, Place, Run
from reviewbot.model.ids import TestId
from reviewbot.runners.scenario import AllTests

_SMALL_SUITE_SECONDS, _FORK_SECONDS = 4.0, 0.02
_SHARE_FOR_THE_SUITE, _SHARE_FOR_A_PART = 0.8, 0.5  # of the time that is left; the stages that follow need some too
_MARGIN = 0.7  # of a run's time is filled with tests, since one that is cut off counts for nothing


def confirm_survivors(lab: Lab, outcomes: Outcomes, time_share: float) -> Advance:
    """Confirm until no survivor needs it. Each batch decides at least one, so that this ends."""
    pool, baseline = lab.pool, outcomes.baseline
    own = pool.clock.left * time_share
    share = _SHARE_FOR_THE_SUITE if _fits(baseline, _SHARE_FOR_THE_SUITE * own) else _SHARE_FOR_A_PART
    with pool.clock.turn(share * own):
        advance = _screen_each_alone(lab, baseline, _open_survivors(outcomes))
        while pool.clock.left > 0 and not advance.trust:
            current = outcomes.updated(advance)
            if not (required := unconfirmed(lab, current)):
                break
            optional = [run for run in _open_survivors(current) if run not in required]
            batches = list(_batches(baseline, required, optional))
            each = pool.clock.left / math.ceil(len(batches) / pool.workers)
            advance |= decide_all(pool, partial(_confirm, lab, baseline, each), batches)
    return advance


def with_tests_met(lab: Lab, outcomes: Outcomes) -> Outcomes:
    """Count the tests of each survivor that met only a part of the suite. One that met none has no outcome."""
    baseline, required = outcomes.baseline, {run.id for run in unconfirmed(lab, outcomes)}
    partial_runs, unmet = [], set()
    for run in outcomes.decided.values():
        outcome = run.outcome
        is_partial = run.id in required or outcome.untried or baseline.survey.rest
        if run.missed and is_partial and not outcome.met_the_suite:
            if outcome.name == "uncovered" and baseline.survey.rest:
                met = len(baseline.tests)  # coverage says that it is the same to all of these
            else:
                met = len(_tried(baseline, run))
            partial_runs.append(replace(run, outcome=replace(outcome, tests_met=met)))
            unmet.update([] if met else [run.id])
    return outcomes.updated(Advance(tuple(partial_runs))).without(unmet)


def _fits(baseline: Baseline, seconds: float) -> bool:
    return not baseline.survey.rest and baseline.survey.seconds < seconds


def _tried(baseline: Baseline, run: Run) -> set[TestId]:
    return set(baseline.usable(baseline.candidates(run.experiment))).difference(run.outcome.untried)


def _confirm(lab: Lab, baseline: Baseline, seconds: float, batch: list[Run]) -> list[Run]:
    """Show a batch to the whole suite if there is still time for that, or else to tests worth these seconds."""
    if _fits(baseline, lab.pool.clock.left):
        return confirm_batch(lab, baseline, batch)
    untried = [test for member in batch for test in member.outcome.untried]
    runs = 1 + (sum(bool(member.outcome.untried) for member in batch) if len(batch) > 1 else 0)
    scope = baseline.nearest(
        [*baseline.usable(baseline.new), *untried], _MARGIN * min(seconds, lab.pool.clock.left) / runs
    )

    def counted(run: Run) -> Run:
        if run.outcome.tests_met is None:
            return run
        return replace(run, outcome=replace(run.outcome, tests_met=len(_tried(baseline, run).union(scope))))

    return [counted(run) for run in confirm_batch(lab.among(scope), baseline, batch)]


def unconfirmed(lab: Lab, outcomes: Outcomes) -> list[Run]:
    """Return the runs whose outcome does not count until the whole suite has seen them.

    Other survivors join those runs where there is room, but get none of their own from a suite that takes long.
    """
    baseline, runs = outcomes.baseline, outcomes.runs
    first_of_a_line = _one_survivor_of_each_line(runs, lab.plan.analysis.sites)
    coverage_missed = {run.experiment.place for run in runs if run.outcome.coverage_missed}
    confirms_all = baseline.is_quick or bool(baseline.untraced) or baseline.survey.has_exit_hook
    sampled: set[Place] = set()
    required = []
    for run in runs:
        experiment = run.experiment
        if run.outcome.name == "uncovered":
            in_doubt = experiment.place not in sampled  # one of each function checks that coverage is right there
        else:
            in_doubt = confirms_all or not _has_known_tests(baseline, experiment)
        sampled.add(experiment.place)
        is_needed = not experiment.is_mutant or run.id in first_of_a_line or experiment.place in coverage_missed
        if _is_open(run) and run.id in outcomes.decided and (is_needed or in_doubt):
            required.append(run)
    return required


def _one_survivor_of_each_line(runs: Sequence[Run], sites: Sequence[Site]) -> set[str]:
    """Choose among the mutants of new code. Those of a loose site are left out, as its revert meets the suite."""
    loose = {key for run in runs if run.experiment.kind == "revert" and run.missed for key in run.experiment.sites}
    loose_lines = [site.lines for site in sites if site.key in loose and site.head_text]
    chosen: dict[Lines, str] = {}
    for run in runs:
        mutant, lines = run.experiment, run.experiment.lines
        is_in_new_code = mutant.is_mutant and not (mutant.sampled or mutant.in_moved_code)
        if lines and is_in_new_code and run.outcome.name == "survived":
            line = Lines(lines.path, lines.first, lines.first)
            if not any(span.contains(line) for span in loose_lines):
                chosen.setdefault(line, run.id)
    return set(chosen.values())


def _open_survivors(outcomes: Outcomes) -> list[Run]:
    own = [run for run in outcomes.runs if run.id in outcomes.decided]
    return [run for run in own if run.outcome.name == "survived" and _is_open(run)]


def _is_open(run: Run) -> bool:
    return run.missed and not run.outcome.met_the_suite


def _screen_each_alone(lab: Lab, baseline: Baseline, survivors: Sequence[Run]) -> Advance:
    """Let a small suite see each survivor alone, since in a shared run one edit can hide what another leaves behind."""
    cost = len(survivors) * (baseline.seconds(baseline.tests) + _FORK_SECONDS)
    if len(survivors) < 2 or baseline.survey.rest or max(baseline.survey.seconds, cost) > _SMALL_SUITE_SECONDS:
        return Advance()

    def screen(run: Run) -> list[Run]:
        is_green = lab.pool.run(AllTests(run.experiment.edits, baseline.set_aside)).green
        return [] if is_green else confirm_batch(lab, baseline, [run])

    return decide_all(lab.pool, screen, survivors)


def _has_known_tests(baseline: Baseline, experiment: Experiment) -> bool:
    """Tell whether coverage names every test that the edit can affect, and all of them can run apart from the suite."""
    covering = baseline.covering(experiment.reach)
    return baseline.is_exact(experiment.reach) and covering.isdisjoint(baseline.trust.order_dependent)


def _batches(baseline: Baseline, required: list[Run], optional: list[Run]) -> Iterator[list[Run]]:
    while required:
        first, *others = *required, *optional
        batch = [first]
        if not _goes_alone(baseline, first.experiment):
            for run in others:
                fits = not any(_conflict(run.experiment, member.experiment) for member in batch)
                if fits and not _goes_alone(baseline, run.experiment):
                    batch.append(run)
        yield batch
        taken = {run.id for run in batch}
        required = [run for run in required if run.id not in taken]
        optional = [run for run in optional if run.id not in taken]


def _goes_alone(baseline: Baseline, experiment: Experiment) -> bool:
    """Tell whether a test that it has not met may yet kill it, so that another edit could make up for it."""
    if experiment.kind == "revert-all":
        return True
    return not _has_known_tests(baseline, experiment) and (experiment.kind == "revert" or baseline.is_quick)


def _conflict(one: Experiment, other: Experiment) -> bool:
    """Tell whether the edits collide, or one could keep the other from running."""
    if not set(one.sites).isdisjoint(other.sites) or overlap(one.edits + other.edits):
        return True
    if not (one.lines and other.lines and one.lines.overlaps(other.lines)):
        return False
    return one.kind != "operator" or other.kind != "operator"

"""Chooses the survivors that must meet the whole suite, on real files in a new process, and which share a run."""

from collections.abc import Iterator, Sequence
from functools import partial

from mutators.edits import overlap
from mutators.model import Lines, Site
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.context import Lab
from reviewbot.lab.outcomes.batch import confirm_batch
from reviewbot.lab.outcomes.state import Advance, Outcomes, decide_all
from reviewbot.model.experiment import Experiment, Place, Run
from reviewbot.runners.scenario import AllTests

_SMALL_SUITE_SECONDS, _FORK_SECONDS = 4.0, 0.02


def confirm_survivors(lab: Lab, outcomes: Outcomes) -> Advance:
    """Confirm until no survivor needs it. Each batch confirms or kills at least one, so that this ends."""
    baseline = outcomes.baseline
    advance = _screen_each_alone(lab, baseline, _open_survivors(outcomes))
    while lab.pool.clock.left > 0 and not advance.trust:
        current = outcomes.updated(advance)
        if not (required := unconfirmed(lab, current)):
            break
        optional = [run for run in _open_survivors(current) if run not in required]
        batches = list(_batches(baseline, required, optional))
        advance |= decide_all(lab.pool, partial(confirm_batch, lab, baseline), batches)
    return advance


def without_unconfirmed(lab: Lab, outcomes: Outcomes) -> Outcomes:
    """Withdraw the outcomes that had to be confirmed and were not, as when the budget ran out."""
    while left := unconfirmed(lab, outcomes):
        outcomes = outcomes.without({run.id for run in left})
    return outcomes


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
        if run.missed and not run.outcome.confirmed and run.id in outcomes.decided and (is_needed or in_doubt):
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
    return [run for run in own if run.outcome.name == "survived" and not run.outcome.confirmed]


def _screen_each_alone(lab: Lab, baseline: Baseline, survivors: Sequence[Run]) -> Advance:
    """Let a small suite see each survivor alone, since in a shared run one edit can hide what another leaves behind."""
    cost = len(survivors) * (baseline.seconds(baseline.tests) + _FORK_SECONDS)
    if len(survivors) < 2 or max(baseline.survey.seconds, cost) > _SMALL_SUITE_SECONDS:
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

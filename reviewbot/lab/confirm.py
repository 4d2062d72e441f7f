"""Which survivors must meet the whole suite, on real files in a new process, and which of them can share a run."""

from collections.abc import Iterator, Sequence

from mutators.edits import overlap
from mutators.model import Site
from reviewbot.lab.judge import Judge
from reviewbot.lab.settle import Batch, settle
from reviewbot.lab.survivors import worth_reporting
from reviewbot.model.experiment import MISSED, Experiment, Outcome, Run
from reviewbot.runners.protocol import Trial

_SMALL_SECONDS, _FORK_SECONDS = 4.0, 0.02


def confirm(
    judge: Judge, experiments: Sequence[Experiment], sites: Sequence[Site], outcomes: dict[str, Outcome]
) -> None:
    suspects = _red_alone(judge, [each for each in experiments if _is_open(outcomes.get(each.id), "survived")])
    judge.bench.map(lambda each: settle(judge, [each], outcomes), suspects)
    while pending := unconfirmed(judge, experiments, sites, outcomes):
        riders = [each for each in experiments if each not in pending and _is_open(outcomes.get(each.id), "survived")]
        judge.bench.map(lambda batch: settle(judge, batch, outcomes), list(_batches(judge, pending, riders)))
        judge.surprises.update(each.place for each in pending + riders if outcomes[each.id].killers)


def unconfirmed(
    judge: Judge, experiments: Sequence[Experiment], sites: Sequence[Site], outcomes: dict[str, Outcome]
) -> list[Experiment]:
    """What may not be reported until the whole suite has seen it.

    That is all that a finding rests on, and all whose own tests may not be the only ones to notice it. Other survivors
    ride along where there is room, but get no run of their own from a suite that takes long.
    """
    baseline = judge.baseline
    runs = [Run(each, outcomes[each.id]) for each in experiments if each.id in outcomes]
    reported = {own[0].id for _, own in worth_reporting(runs, sites)}
    sampled: set[tuple[str, str]] = set()
    pending = []
    for run in runs:
        experiment = run.experiment
        required = run.id in reported or not experiment.is_mutant or experiment.place in judge.surprises
        if run.outcome.name == "uncovered":
            required |= experiment.place not in sampled
        else:
            required |= baseline.is_quick or not _knows_its_tests(judge, experiment)
        sampled.add(experiment.place)
        pending += [experiment] * (required and _is_open(run.outcome, *MISSED))
    return pending


def _red_alone(judge: Judge, survivors: Batch) -> Batch:
    """In a shared run one edit may keep another from leaving something behind. A small suite can see each alone."""
    baseline = judge.baseline
    each_costs = baseline.seconds(baseline.tests) + _FORK_SECONDS
    if len(survivors) < 2 or baseline.survey.seconds > _SMALL_SECONDS or len(survivors) * each_costs > _SMALL_SECONDS:
        return []
    trials = [Trial(each.edits, set_aside=baseline.set_aside) for each in survivors]
    results = judge.bench.map(judge.bench.run, trials)
    return [each for each, result in zip(survivors, results, strict=True) if not result.green]


def _is_open(outcome: Outcome | None, *names: str) -> bool:
    return outcome is not None and outcome.name in names and not outcome.confirmed


def _knows_its_tests(judge: Judge, experiment: Experiment) -> bool:
    baseline = judge.baseline
    doubtful = baseline.unseen or baseline.covering(experiment.reach) & baseline.needy
    return baseline.is_exact(experiment.reach) and not doubtful


def _batches(judge: Judge, pending: Batch, riders: Batch) -> Iterator[Batch]:
    while pending:
        yield (batch := _first_batch(judge, pending + riders))
        pending, riders = ([each for each in group if each not in batch] for group in (pending, riders))


def _first_batch(judge: Judge, pending: Batch) -> Batch:
    batch = pending[:1]
    for experiment in [] if _goes_alone(judge, batch[0]) else pending[1:]:
        if not _goes_alone(judge, experiment) and not any(_conflict(experiment, member) for member in batch):
            batch.append(experiment)
    return batch


def _goes_alone(judge: Judge, experiment: Experiment) -> bool:
    """Its own tests are not known, so it may yet be killed, and another edit could make up for it."""
    if experiment.kind == "revert-all":
        return True
    baseline = judge.baseline
    unknown = not baseline.is_exact(experiment.reach) or bool(baseline.covering(experiment.reach) & baseline.needy)
    return unknown and (experiment.kind == "revert" or baseline.is_quick)


def _conflict(one: Experiment, other: Experiment) -> bool:
    """Whether the edits collide, or one could keep the other from running."""
    if not set(one.sites).isdisjoint(other.sites) or overlap(one.edits + other.edits):
        return True
    if not (one.lines and other.lines and one.lines.overlaps(other.lines)):
        return False
    return one.kind != "operator" or other.kind != "operator"

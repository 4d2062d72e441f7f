"""Runs what survived its own tests against the whole suite, on real files in a new process.

Survivors that cannot hide each other share a run. When that run is red, its killer finds the members to take out.
"""

from collections.abc import Sequence
from dataclasses import replace

from mutators.edits import overlap
from mutators.model import Edits, Site
from reviewbot.lab.evidence import Experiment, Outcome, Run
from reviewbot.lab.judge import Judge
from reviewbot.lab.survivors import worth_reporting
from reviewbot.report.model import MISSED
from reviewbot.runners.protocol import Trial

_SCREENING_SHARE = 0.25  # of a run of the suite

Batch = list[Experiment]


def confirm(
    judge: Judge, experiments: Sequence[Experiment], sites: Sequence[Site], outcomes: dict[str, Outcome]
) -> None:
    while pending := unconfirmed(judge, experiments, sites, outcomes):
        riders = [each for each in experiments if each not in pending and _is_open(outcomes.get(each.id), "survived")]
        judge.bench.map(lambda batch: _settle(judge, batch, outcomes), _screened_batches(judge, pending, riders))
        judge.surprises.update(each.place for each in pending + riders if outcomes[each.id].killers)


def unconfirmed(
    judge: Judge, experiments: Sequence[Experiment], sites: Sequence[Site], outcomes: dict[str, Outcome]
) -> list[Experiment]:
    """What may not be reported until the whole suite has seen it.

    That is all that a finding rests on, and all whose own tests may not be the only ones to notice it. Other survivors
    ride along where there is room, but get no run of their own from a suite that takes long.
    """
    baseline = judge.baseline
    runs = [Run(each, outcomes[each.id], patch="") for each in experiments if each.id in outcomes]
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


def _is_open(outcome: Outcome | None, *names: str) -> bool:
    return outcome is not None and outcome.name in names and not outcome.confirmed


def _knows_its_tests(judge: Judge, experiment: Experiment) -> bool:
    baseline = judge.baseline
    doubtful = baseline.unseen or baseline.covering(experiment.reach) & baseline.needy
    return baseline.is_exact(experiment.reach) and not doubtful


def _screened_batches(judge: Judge, pending: Batch, riders: Batch) -> list[Batch]:
    """Survivors can be red together, as two guards for one case are. A few quick tests show that before a whole run."""
    batches: list[Batch] = []
    while pending:
        batch = _first_batch(judge, pending + riders)
        batch = _green_part(judge, batch, _screening_tests(judge, batch)) or batch[:1]
        batches.append(batch)
        pending, riders = ([each for each in group if each not in batch] for group in (pending, riders))
    return batches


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


def _screening_tests(judge: Judge, batch: Batch) -> tuple[str, ...]:
    baseline = judge.baseline
    running = baseline.usable(baseline.covering(span for experiment in batch for span in experiment.reach))
    chosen, allowance = [], _SCREENING_SHARE * baseline.survey.seconds
    for test in sorted(running, key=lambda test: (test not in baseline.new, baseline.tests[test].seconds)):
        if (allowance := allowance - baseline.tests[test].seconds) < 0:
            break
        chosen.append(test)
    return baseline.usable(chosen)


def _green_part(judge: Judge, batch: Batch, tests: tuple[str, ...], kept: Batch | None = None) -> Batch:
    """As many members as keep these tests green together, and beside those already kept."""
    kept = kept or []
    if len(batch) == 1 and not kept:
        return batch
    result = judge.bench.run(Trial(_edits(kept + batch), tests, set_aside=judge.baseline.set_aside))
    if result.green:
        return batch
    if len(batch) == 1:
        return []
    killers = judge.baseline.usable(judge.baseline.owners(result.failures))
    front = _green_part(judge, batch[: len(batch) // 2], killers or tests, kept)
    return front + _green_part(judge, batch[len(batch) // 2 :], killers or tests, kept + front)


def _settle(judge: Judge, batch: Batch, outcomes: dict[str, Outcome]) -> None:
    """Decides at least one member. The others stay pending."""
    result = judge.whole_suite(_edits(batch))
    if result.green or len(batch) == 1:
        found = judge.by_whole_suite(_edits(batch), result)
        for experiment in batch:
            before = outcomes[experiment.id]
            green = found.name == "survived"
            outcomes[experiment.id] = replace(before, confirmed=True) if green else replace(found, passed=before.passed)
        return
    killers = judge.baseline.usable(judge.baseline.owners(result.failures))
    if killers:
        verdicts = {experiment.id: judge.by_tests(experiment.edits, killers) for experiment in batch}
        if caught := {key: verdict for key, verdict in verdicts.items() if verdict.killers}:
            outcomes.update({key: replace(verdict, passed=outcomes[key].passed) for key, verdict in caught.items()})
            return
        if len(part := _green_part(judge, batch, killers)) < len(batch):
            _settle(judge, part, outcomes)
            return
    for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]):
        _settle(judge, half, outcomes)


def _edits(batch: Batch) -> Edits:
    return tuple(edit for experiment in batch for edit in experiment.edits)

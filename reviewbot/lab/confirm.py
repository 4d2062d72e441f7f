"""Runs what survived its own tests against the whole suite, on real files in a new process.

Survivors that cannot hide each other share a run. When that run is red, its killer finds the members to take out.
"""

from collections.abc import Sequence
from dataclasses import replace

from mutators.edits import overlap
from mutators.model import Edits
from reviewbot.lab.evidence import Experiment, Outcome
from reviewbot.lab.judge import Judge
from reviewbot.report.model import MISSED
from reviewbot.runners.protocol import Trial

_CHEAP_SUITE_SECONDS = 1.5
_SCREENING_SHARE = 0.1  # of a run of the suite

Batch = list[Experiment]


def confirm(judge: Judge, experiments: Sequence[Experiment], outcomes: dict[str, Outcome]) -> None:
    while pending := unconfirmed(judge, experiments, outcomes):
        judge.bench.map(lambda batch: _settle(judge, batch, outcomes), _screened_batches(judge, pending))


def unconfirmed(judge: Judge, experiments: Sequence[Experiment], outcomes: dict[str, Outcome]) -> list[Experiment]:
    """Coverage alone vouches for a mutant that no test runs, unless it has proved wrong in the same function."""
    baseline = judge.baseline
    judged = [(experiment, outcomes[experiment.id]) for experiment in experiments if experiment.id in outcomes]
    run_after_all = {
        (experiment.reach[0].path, experiment.function)
        for experiment, outcome in judged
        if outcome.killers and not baseline.covering(experiment.reach) and baseline.is_exact(experiment.reach)
    }
    sampled: set[tuple[str, str]] = set()
    pending = []
    for experiment, outcome in judged:
        place = (experiment.reach[0].path, experiment.function)
        vouched = outcome.name == "uncovered" and experiment.is_mutant and place in sampled - run_after_all
        sampled.add(place)
        if outcome.name in MISSED and not outcome.confirmed and not vouched:
            pending.append(experiment)
    return pending


def _screened_batches(judge: Judge, pending: Batch) -> list[Batch]:
    """Survivors can be red together, as two guards for one case are. A few quick tests show that before a whole run."""
    batches: list[Batch] = []
    while pending:
        batch = _first_batch(judge, pending)
        batch = _green_part(judge, batch, _screening_tests(judge, batch)) or batch[:1]
        batches.append(batch)
        pending = [experiment for experiment in pending if experiment not in batch]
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
    return unknown and (experiment.kind == "revert" or baseline.survey.seconds < _CHEAP_SUITE_SECONDS)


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

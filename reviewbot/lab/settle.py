"""Runs the whole suite on several survivors at once, and finds out what a red test there says of each."""

from dataclasses import replace

from mutators.model import Edits
from reviewbot.lab.evidence import Experiment, Outcome
from reviewbot.lab.judge import Judge
from reviewbot.lab.smallest import smallest
from reviewbot.runners.protocol import Result, Trial

_FEW = 8  # red tests, beside which the rest of a run still counts

Batch = list[Experiment]


def settle(judge: Judge, batch: Batch, outcomes: dict[str, Outcome]) -> None:
    """Decides at least one member. The others stay pending."""
    found = _killed_before_the_run(judge, batch, outcomes) or _by_one_run(judge, batch)
    for key, outcome in found.items():
        before = outcomes[key]
        green = outcome.name == "survived"
        outcomes[key] = replace(before, confirmed=True) if green else replace(outcome, passed=before.passed)


def _killed_before_the_run(judge: Judge, batch: Batch, outcomes: dict[str, Outcome]) -> dict[str, Outcome]:
    """One edit can hide another only from a test that runs both, so each must have met those tests alone."""
    baseline, killed = judge.baseline, {}
    for member in batch:
        if untried := outcomes[member.id].untried:
            others = [other for other in batch if other is not member]
            shared = frozenset().union(*map(baseline.candidates, others))
            outcome = judge.by_tests(member.edits, baseline.usable(shared.intersection(untried)))
            if outcome.name != "survived":
                killed[member.id] = outcome if outcome.killers else judge.by_whole_suite(member.edits)
    return killed


def _by_one_run(judge: Judge, batch: Batch) -> dict[str, Outcome]:
    result = judge.whole_suite(_edits(batch), keep_going=len(batch) > 1)
    if result.green or len(batch) == 1:
        return dict.fromkeys((member.id for member in batch), judge.by_whole_suite(_edits(batch), result))
    if (killed := _causes(judge, batch, result)) is not None:
        return {member.id: killed.get(member.id, Outcome("survived")) for member in batch}
    killers = judge.baseline.usable(judge.baseline.owners(result.failures))[:_FEW]
    if killers:
        verdicts = {member.id: judge.by_tests(member.edits, killers) for member in batch}
        if caught := {key: verdict for key, verdict in verdicts.items() if verdict.killers}:
            return caught
    if (killers or result.status == "unbuilt") and 0 < len(part := _green_part(judge, batch, killers, [])) < len(batch):
        return _by_one_run(judge, part)
    middle = len(batch) // 2
    return _by_one_run(judge, batch[:middle]) | _by_one_run(judge, batch[middle:])


def _causes(judge: Judge, batch: Batch, result: Result) -> dict[str, Outcome] | None:
    """The members that a few red tests kill, which is none where edits are red only together, as two guards are.

    None unless each of those tests is also red apart from the suite: else any member may have left something behind.
    """
    baseline, killed = judge.baseline, {}
    red = set(baseline.blamed(result.failures))
    if result.status != "finished" or len(red) > _FEW or red != set(baseline.usable(red & baseline.tests.keys())):
        return None

    def run(members: Batch, tests: tuple[str, ...]) -> Result:
        return judge.bench.run(Trial(_edits(members), tests, keep_going=True))

    def is_red(members: Batch) -> bool:
        return bool(members and run(members, tests[:1]).failures)

    while tests := baseline.usable(red):
        near = [member for member in batch if tests[0] in baseline.candidates(member)]
        if not (suspects := next(filter(is_red, (near, batch)), None)):
            return None
        cause = smallest(suspects, is_red)
        together = run(cause, tests)
        explained = baseline.usable(baseline.owners(together.failures) | {tests[0]})
        for member in cause:
            # A partner may only have taken it to a more faithful path.
            if len(cause) > 1 and (alone := run([member], explained)).green and alone.engine == together.engine:
                continue
            outcome = judge.by_tests(member.edits, explained, fresh=True)
            if outcome.killers:
                killed[member.id] = outcome
            elif outcome.name != "survived" or len(cause) == 1:
                return None
        red.difference_update(explained)
    return killed


def _green_part(judge: Judge, batch: Batch, tests: tuple[str, ...], kept: Batch) -> Batch:
    """As many members as keep these tests green together, and beside those already kept."""
    if len(batch) == 1 and not kept:
        return batch
    if judge.bench.run(Trial(_edits(kept + batch), tests, set_aside=judge.baseline.set_aside)).green:
        return batch
    if len(batch) == 1:
        return []
    front = _green_part(judge, batch[: len(batch) // 2], tests, kept)
    return front + _green_part(judge, batch[len(batch) // 2 :], tests, kept + front)


def _edits(batch: Batch) -> Edits:
    return tuple(edit for experiment in batch for edit in experiment.edits)

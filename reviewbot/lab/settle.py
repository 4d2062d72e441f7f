"""Runs the whole suite on several survivors at once, and finds out what a red test there says of each."""

from dataclasses import replace

from mutators.model import Edits
from reviewbot.lab.judge import Judge
from reviewbot.model.experiment import Experiment, Outcome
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
    """One edit can hide another only from a test that runs both, so each must have met those tests alone.

    An edit may lead a test to lines that it did not run at head, so to enter the other's function is enough.
    """
    baseline, killed = judge.baseline, {}
    for member in batch:
        if untried := outcomes[member.id].untried:
            others = [other for other in batch if other is not member]
            reach = [span for other in others for span in other.reach]
            around = [span for span in baseline.survey.reached if any(map(span.overlaps, reach))]
            shared = baseline.covering(around).union(*map(baseline.candidates, others))
            outcome = judge.by_tests(member.edits, baseline.usable(shared.intersection(untried)))
            if outcome.name != "survived":
                killed[member.id] = outcome if outcome.killers else judge.by_whole_suite(member.edits)
    return killed


def _by_one_run(judge: Judge, batch: Batch) -> dict[str, Outcome]:
    result = judge.whole_suite(_edits(batch), keep_going=len(batch) > 1)
    if result.green or len(batch) == 1:
        return dict.fromkeys((member.id for member in batch), judge.by_whole_suite(_edits(batch), result))
    red = judge.baseline.usable(judge.baseline.owners(result.failures))[:_FEW]
    alone = judge.bench.map(lambda member: _run(judge, [member], red), batch) if red else []
    suspects = [member for member, own in zip(batch, alone, strict=False) if not own.green]
    verdicts = {member.id: judge.by_tests(member.edits, red) for member in suspects}
    if killed := {key: verdict for key, verdict in verdicts.items() if verdict.killers}:
        return killed
    if red and not suspects and _are_red_only_together(judge, batch, alone, result):
        return dict.fromkeys((member.id for member in batch), Outcome("survived"))
    if (red or result.status == "unbuilt") and 0 < len(part := _green_part(judge, batch, red, [])) < len(batch):
        return _by_one_run(judge, part)
    return _by_one_run(judge, batch[: len(batch) // 2]) | _by_one_run(judge, batch[len(batch) // 2 :])


def _are_red_only_together(judge: Judge, batch: Batch, alone: list[Result], whole: Result) -> bool:
    """As two guards for one case are. Then the rest of the run counts for each member.

    Every red test must be red apart from the suite too, or else any member may have left something behind for it. That
    must be on the path on which each member was green alone, or else the path may have made the difference.
    """
    red = judge.baseline.blamed(whole.failures)
    if whole.status != "finished" or len(red) > _FEW:
        return False
    for engine in {each.engine for each in alone}:
        members = [member for member, own in zip(batch, alone, strict=True) if own.engine == engine]
        together = _run(judge, members, judge.baseline.usable(red & judge.baseline.tests.keys()), keep_going=True)
        if together.engine == engine:
            red -= judge.baseline.owners(together.failures)
    return not red


def _green_part(judge: Judge, batch: Batch, tests: tuple[str, ...], kept: Batch) -> Batch:
    """As many members as keep these tests green together, and beside those already kept."""
    if len(batch) == 1 and not kept:
        return batch
    if _run(judge, kept + batch, tests).green:
        return batch
    if len(batch) == 1:
        return []
    front = _green_part(judge, batch[: len(batch) // 2], tests, kept)
    return front + _green_part(judge, batch[len(batch) // 2 :], tests, kept + front)


def _run(judge: Judge, members: Batch, tests: tuple[str, ...], keep_going: bool = False) -> Result:
    return judge.bench.run(Trial(_edits(members), tests, keep_going=keep_going, set_aside=judge.baseline.set_aside))


def _edits(batch: Batch) -> Edits:
    return tuple(edit for experiment in batch for edit in experiment.edits)

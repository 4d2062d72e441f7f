"""Runs proposed tests for real: each must pass at head, among the tests around it, and fail under its experiment."""

from collections.abc import Sequence
from dataclasses import dataclass

from mutators.examples import WrittenTest
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.judge import Judge
from reviewbot.model.experiment import Experiment
from reviewbot.runners.observing import Observer
from reviewbot.runners.protocol import Trial

_NEIGHBOURS_SECONDS = 0.3  # enough for the whole of a small suite


@dataclass(frozen=True)
class Proposal:
    experiment: Experiment
    test: WrittenTest
    neighbours: tuple[str, ...]  # tests that run the same code


def verified(judge: Judge, observer: Observer, proposals: Sequence[Proposal]) -> list[Proposal]:
    """All are added at once, since loading the tests is most of the cost."""
    if not proposals:
        return []
    first = {each.test.id: each.test for each in reversed(proposals)}
    together = [each for each in proposals if each.test == first[each.test.id]]
    shadowed = [each for each in proposals if each.test != first[each.test.id]]
    proved = _together(judge, observer, together)
    if proved is None:
        halves = (together[::2], together[1::2]) if len(first) > 1 else ()
        proved = [each for half in halves for each in verified(judge, observer, half)]
    return proved + verified(judge, observer, shadowed)


def _together(judge: Judge, observer: Observer, proposals: Sequence[Proposal]) -> list[Proposal] | None:
    """None if they break something other than themselves."""
    added = tuple(sorted({each.test.id for each in proposals}))
    edits = tuple(edit for each in proposals for edit in each.test.edits)
    neighbours = _neighbours(judge.baseline, proposals)
    with judge.bench.copy() as copy, observer.with_tests(edits, copy) as run:

        def is_killed(proposal: Proposal) -> bool:
            result = run(Trial(proposal.experiment.edits, (proposal.test.id,)))
            return result.status == "finished" and any(each.test == proposal.test.id for each in result.failures)

        # Before and after the others, as either may leave something behind.
        at_head = run(Trial(tests=(*added, *neighbours, *added), keep_going=True, patient=True))
        red = {failure.test for failure in at_head.failures}
        if at_head.status != "finished" or not red <= set(added) or not at_head.passed.issuperset(neighbours):
            return None
        return [each for each in proposals if each.test.id in at_head.passed - red and is_killed(each)]


def _neighbours(baseline: Baseline, proposals: Sequence[Proposal]) -> tuple[str, ...]:
    near = {test for each in proposals for test in each.neighbours}
    files = {each.test.id.partition("::")[0] for each in proposals}
    green = baseline.usable(test.id for test in baseline.survey.tests if test.colour == "green")
    chosen, left = [], _NEIGHBOURS_SECONDS
    for test in sorted(green, key=lambda test: (test not in near, test.partition("::")[0] not in files)):
        if baseline.tests[test].seconds <= left:
            chosen.append(test)
            left -= baseline.tests[test].seconds
    return baseline.usable(chosen)

"""Runs proposed tests for real: each must pass at head, among the tests around it, and fail under its experiment."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from mutators.examples import WrittenTest
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.bisection import bisect
from reviewbot.lab.effects.subjects import Subject
from reviewbot.lab.pool import Pool
from reviewbot.model.effect import Witness
from reviewbot.model.ids import TestId, file_of
from reviewbot.runners.observing import Observer
from reviewbot.runners.scenario import SomeTests

_NEIGHBOURS_SECONDS = 0.3  # enough for the whole of a small suite


@dataclass(frozen=True)
class Proposal:
    subject: Subject
    test: WrittenTest
    example: Witness


def verified(pool: Pool, baseline: Baseline, observer: Observer, proposals: Sequence[Proposal]) -> list[Proposal]:
    """Keep the proposals that work. Many are added at once, since loading the tests is most of the cost."""
    proved = []
    while proposals:
        # Two different tests with one name would shadow each other, so the second waits for the next round.
        first_by_name = {proposal.test.id: proposal.test for proposal in reversed(proposals)}
        together = [proposal for proposal in proposals if proposal.test == first_by_name[proposal.test.id]]
        proved += bisect(together, partial(_verify_together, pool, baseline, observer))
        proposals = [proposal for proposal in proposals if proposal not in together]
    return proved


def _verify_together(
    pool: Pool, baseline: Baseline, observer: Observer, proposals: list[Proposal]
) -> list[Proposal] | None:
    """Return those that work, or None if they break something other than themselves."""
    added = tuple(sorted({proposal.test.id for proposal in proposals}))
    edits = tuple(edit for proposal in proposals for edit in proposal.test.edits)
    neighbours = _neighbours(baseline, proposals)
    with pool.copy() as copy, observer.with_tests(edits, copy) as run:

        def kills(proposal: Proposal) -> bool:
            result = run(SomeTests(proposal.subject.experiment.edits, (proposal.test.id,)))
            return result.status == "finished" and any(failure.test == proposal.test.id for failure in result.failures)

        # They run before and after their neighbours, as either side may leave something behind.
        at_head = run(SomeTests((), (*added, *neighbours, *added), keep_going=True, patient=True))
        red = {failure.test for failure in at_head.failures}
        if at_head.status != "finished" or not red <= set(added) or not at_head.passed.issuperset(neighbours):
            return None
        return [proposal for proposal in proposals if proposal.test.id in at_head.passed - red and kills(proposal)]


def _neighbours(baseline: Baseline, proposals: Sequence[Proposal]) -> tuple[TestId, ...]:
    """Choose as many tests as there is time for: first those of the same code, then those of the same files."""
    same_code = {test for proposal in proposals for test in proposal.subject.tests}
    files = {file_of(proposal.test.id) for proposal in proposals}
    chosen, seconds_left = [], _NEIGHBOURS_SECONDS
    for test in sorted(
        baseline.usable(baseline.green), key=lambda test: (test not in same_code, file_of(test) not in files)
    ):
        if baseline.tests[test].seconds <= seconds_left:
            chosen.append(test)
            seconds_left -= baseline.tests[test].seconds
    return baseline.usable(chosen)

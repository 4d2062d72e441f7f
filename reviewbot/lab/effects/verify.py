"""Writes one fix for each function and runs it: it must pass at head, among other tests, and fail under each edit."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from mutators.edits import overlap
from mutators.examples import Added, ExampleWriter, Fix, NewCheck
from reviewbot.change.patches import patch
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.bisection import bisect
from reviewbot.lab.context import Lab
from reviewbot.lab.effects.subjects import Subject
from reviewbot.lab.pool import Pool
from reviewbot.model.experiment import Experiment
from reviewbot.model.ids import TestId, file_of, lineage
from reviewbot.runners.observing import Observer
from reviewbot.runners.scenario import SomeTests

_NEIGHBOURS_SECONDS = 0.3  # enough for the whole of a small suite
_ATTEMPTS = 3


@dataclass(frozen=True)
class OpenSurvivor:
    subject: Subject
    checks: Sequence[NewCheck]  # that may be written for it, the best first
    also: Collection[NewCheck]  # that may close it, if they are written for another


class Closed(NamedTuple):
    patch: str
    added: Added
    check: NewCheck


@dataclass(frozen=True)
class _Proposal:
    fix: Fix
    checks: Mapping[Experiment, NewCheck]
    tests: Collection[TestId]  # that run the function


def proved_fixes(
    lab: Lab, baseline: Baseline, observer: Observer, writer: ExampleWriter, gaps: Sequence[OpenSurvivor]
) -> dict[Experiment, Closed]:
    """A fix that does not hold in full is written again: first with other checks, then with only those that held."""
    by_function: defaultdict[Hashable, list[OpenSurvivor]] = defaultdict(list)
    for gap in gaps:
        by_function[gap.subject.fixed_with].append(gap)
    closed: dict[Experiment, Closed] = {}
    taken: list[str] = []
    for attempt in range(1, _ATTEMPTS + 1):
        proposals: dict[Hashable, _Proposal] = {}
        for function, own in by_function.items():
            others = [added.test for proposal in proposals.values() for added in proposal.fix.added.values()]
            if proposal := _propose(lab.pool, observer, writer, own, [*taken, *others]):
                proposals[function] = proposal
        held = set(bisect(list(proposals.values()), partial(_verify, lab.pool, baseline, observer)))
        earlier, by_function = by_function, defaultdict(list)
        for function, proposal in proposals.items():
            if held.issuperset(proposal.checks):
                text = patch(lab.plan.head, proposal.fix.edits)
                for experiment, check in proposal.checks.items():
                    closed[experiment] = Closed(text, proposal.fix.added[check], check)
                    taken.append(proposal.fix.added[check].test)
                continue
            for gap in earlier[function]:
                tried = proposal.checks.get(gap.subject.experiment)
                if tried and gap.subject.experiment in held:
                    by_function[function].append(replace(gap, checks=[tried], also=()))
                elif attempt < _ATTEMPTS - 1:
                    untried = [check for check in gap.checks if check != tried]
                    by_function[function].append(replace(gap, checks=untried, also=()))
    return closed


def _propose(
    pool: Pool, observer: Observer, writer: ExampleWriter, gaps: Sequence[OpenSurvivor], taken: Sequence[str]
) -> _Proposal | None:
    """Choose few checks that close many gaps, and write them."""
    offered = list(dict.fromkeys(check for gap in gaps for check in gap.checks))
    writable = list(writer.fix(offered, taken).added)
    chosen: dict[Experiment, NewCheck] = {}

    def closed_by(check: NewCheck) -> list[Experiment]:
        caught = (gap.subject.experiment for gap in gaps if check in gap.checks or check in gap.also)
        return [experiment for experiment in caught if experiment not in chosen]

    while useful := [check for check in writable if closed_by(check)]:
        best = min(useful, key=lambda check: (1 + check.cost) / len(closed_by(check)))
        chosen |= dict.fromkeys(closed_by(best), best)
    fix = writer.fix(list(dict.fromkeys(chosen.values())), taken)
    chosen = {experiment: check for experiment, check in chosen.items() if check in fix.added}
    if not chosen or overlap(fix.edits):
        return None
    with pool.copy() as copy:
        fix = replace(fix, edits=observer.formatted(fix.edits, copy))
    return _Proposal(fix, chosen, {test for gap in gaps for test in gap.subject.tests})


def _verify(pool: Pool, baseline: Baseline, observer: Observer, proposals: list[_Proposal]) -> list[Experiment] | None:
    """Return the experiments whose checks hold, or None if these fixes clash or break another test.

    Many are added at once, since loading the tests is most of the cost, and since `reviewbot fix` will do so too.
    """
    edits = tuple(edit for proposal in proposals for edit in proposal.fix.edits)
    if overlap(edits):
        return None
    tests = {
        experiment: proposal.fix.added[check].test
        for proposal in proposals
        for experiment, check in proposal.checks.items()
    }
    added = tuple(sorted(set(tests.values())))

    def definitions(cases: Collection[TestId]) -> set[TestId]:
        """An inherited test runs under its heir's class, so it is known by its name."""
        names = {test.rpartition("::")[2] for case in cases for test in lineage(case)}
        return {test for test in added if test.rpartition("::")[2] in names}

    neighbours = [test for test in _neighbours(baseline, proposals) if not definitions([test])]
    with pool.copy() as copy, observer.with_tests(edits, copy) as run:
        # They run before and after their neighbours, as either side may leave something behind.
        at_head = run(SomeTests((), (*added, *neighbours, *added), keep_going=True, patient=True))
        red = [failure.test for failure in at_head.failures]
        if at_head.status != "finished" or not all(definitions([test]) for test in red):
            return None
        green = definitions(at_head.passed) - definitions(red)

        def kills(experiment: Experiment, test: TestId) -> bool:
            result = run(SomeTests(experiment.edits, (test,)))
            return result.status == "finished" and test in definitions([failure.test for failure in result.failures])

        return [experiment for experiment, test in tests.items() if test in green and kills(experiment, test)]


def _neighbours(baseline: Baseline, proposals: Sequence[_Proposal]) -> tuple[TestId, ...]:
    """Choose as many tests as there is time for: first those of the same code, then those of the same files."""
    same_code = {test for proposal in proposals for test in proposal.tests}
    files = {edit.path for proposal in proposals for edit in proposal.fix.edits}
    chosen, seconds_left = [], _NEIGHBOURS_SECONDS
    for test in sorted(
        baseline.usable(baseline.green), key=lambda test: (test not in same_code, file_of(test) not in files)
    ):
        if baseline.tests[test].seconds <= seconds_left:
            chosen.append(test)
            seconds_left -= baseline.tests[test].seconds
    return baseline.usable(chosen)

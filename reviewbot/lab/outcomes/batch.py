"""Runs the whole suite on several survivors at once, and finds out what a red test there says of each."""

from dataclasses import replace
from functools import partial

from mutators.model import Edits
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.bisection import bisect, largest
from reviewbot.lab.context import Lab
from reviewbot.lab.outcomes.regroup import regrouped
from reviewbot.lab.outcomes.verdict import by_tests, by_whole_suite, survived_the_suite
from reviewbot.lab.pool import Pool
from reviewbot.model.experiment import Outcome, Run
from reviewbot.model.ids import TestId
from reviewbot.runners.scenario import Result, SomeTests, WholeSuite

_FEW_RED_TESTS = 8  # beside this many, the rest of a run still counts

Verdicts = list[tuple[Run, Outcome]]  # members of a batch, each with what became of it


def confirm_batch(lab: Lab, baseline: Baseline, batch: list[Run]) -> list[Run]:
    """Decide at least one member, and return those that are decided."""
    verdicts = _by_shared_tests(lab, baseline, batch) or bisect(batch, partial(_by_one_run, lab, baseline))
    decided = []
    for member, outcome in verdicts:
        if outcome.name == "survived":
            met = replace(member.outcome, confirmed=outcome.confirmed, tests_met=outcome.tests_met)
            decided.append(replace(member, outcome=met))
        else:
            outcome = replace(outcome, passed=member.outcome.passed, coverage_missed=bool(outcome.killers))
            # The whole suite may be the first to show that a revert needs more sites.
            decided.append(regrouped(lab, baseline, Run(member.experiment, outcome)))
    return decided


def _by_shared_tests(lab: Lab, baseline: Baseline, batch: list[Run]) -> Verdicts:
    """Let each member meet, alone, the untried tests that also run another member. Return those that do not survive.

    One edit can hide another only from a test that runs both. An edit may lead a test to lines that it did not run at
    head, so to enter the other's function is enough.
    """
    verdicts = []
    for member in batch:
        if not member.outcome.untried:
            continue
        others = [other.experiment for other in batch if other is not member]
        reach = [span for other in others for span in other.reach]
        around = [span for span in baseline.survey.reached if any(map(span.overlaps, reach))]
        shared = baseline.covering(around).union(*map(baseline.candidates, others))
        if (scope := lab.pool.scope) is not None:
            shared = shared.intersection(scope)
        edits = member.experiment.edits
        outcome = by_tests(lab, baseline, edits, baseline.usable(shared.intersection(member.outcome.untried)))
        if outcome and outcome.killers:
            verdicts.append((member, outcome))
        elif not outcome or outcome.name != "survived":
            verdicts.append((member, by_whole_suite(lab, baseline, edits)))
    return verdicts


def _by_one_run(lab: Lab, baseline: Baseline, batch: list[Run]) -> Verdicts | None:
    """Decide some members by one run of the whole suite with all their edits. Return None if it has to be split."""
    pool, edits = lab.pool, _edits_of(batch)
    whole = pool.run(WholeSuite(edits, keep_going=len(batch) > 1, set_aside=baseline.set_aside))
    if whole.green or len(batch) == 1:
        outcome = by_whole_suite(lab, baseline, edits, whole)
        return [(member, outcome) for member in batch]
    red = baseline.usable(baseline.owners(whole.failures))[:_FEW_RED_TESTS]
    if red and (verdicts := _by_red_tests(lab, baseline, batch, red, whole)):
        return verdicts
    if red or whole.status == "unbuilt":
        # Each member has been green alone, so a single one needs no run.
        part = largest(batch, lambda members: len(members) == 1 or _run(pool, baseline, members, red).green)
        if len(part) < len(batch):
            return bisect(part, partial(_by_one_run, lab, baseline))
    return None


def _by_red_tests(lab: Lab, baseline: Baseline, batch: list[Run], red: tuple[TestId, ...], whole: Result) -> Verdicts:
    """Run the red tests under each member alone. Return those that they kill, or all if it takes several edits."""
    alone = lab.pool.map(lambda member: _run(lab.pool, baseline, [member], red), batch)
    suspects = [member for member, result in zip(batch, alone, strict=True) if not result.green]
    if not suspects and _are_red_only_together(lab.pool, baseline, batch, alone, whole):
        return [(member, survived_the_suite(lab.pool)) for member in batch]
    tried = [(member, by_tests(lab, baseline, member.experiment.edits, red)) for member in suspects]
    return [(member, outcome) for member, outcome in tried if outcome and outcome.killers]


def _are_red_only_together(
    pool: Pool, baseline: Baseline, batch: list[Run], alone: list[Result], whole: Result
) -> bool:
    """Tell whether these edits are red only together, as when two guards cover one case.

    Every red test must be red apart from the suite too, or else any member may have left something behind for it. That
    must be on the engine on which each member was green alone, or else the engine may have made the difference.
    """
    red = baseline.blamed(whole.failures)
    if whole.status != "finished" or len(red) > _FEW_RED_TESTS:
        return False
    for engine in {result.engine for result in alone}:
        members = [member for member, result in zip(batch, alone, strict=True) if result.engine == engine]
        together = _run(pool, baseline, members, baseline.usable(red & baseline.tests.keys()), keep_going=True)
        if together.engine == engine:
            red -= baseline.owners(together.failures)
    return not red


def _run(
    pool: Pool, baseline: Baseline, members: list[Run], tests: tuple[TestId, ...], keep_going: bool = False
) -> Result:
    return pool.run(SomeTests(_edits_of(members), tests, keep_going, set_aside=baseline.set_aside))


def _edits_of(batch: list[Run]) -> Edits:
    return tuple(edit for member in batch for edit in member.experiment.edits)

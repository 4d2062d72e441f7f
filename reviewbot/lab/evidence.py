"""Puts a plan and what the stages returned together as evidence."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from mutators.prose import count, listing
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.context import Lab
from reviewbot.lab.effects.measure import Effects
from reviewbot.lab.outcomes.state import Outcomes
from reviewbot.lab.plan import Plan
from reviewbot.lab.tests.can_fail import Probes
from reviewbot.lab.tests.records import record_of
from reviewbot.model.evidence import Alias, Evidence, Problem, Regression, Suite
from reviewbot.model.experiment import OUT_OF_TIME, Experiment, Outcome, Run
from reviewbot.model.ids import TestId, is_whole_file

BUDGET_ENDED = Problem(
    name="out-of-time",
    cause="The time budget ended before the reverts did.",
    cure="Raise `--budget`, or spread the review over machines with `--shard`.",
)
SUITE_TOO_SLOW = Problem(
    name="out-of-time",
    cause="The time budget ended before the suite had run once at head.",
    cure="Raise `--budget`. Shards do not help here, since each runs the suite.",
)


@dataclass(frozen=True)
class TestResults:
    """This is what the stages in `tests/` returned. A stage that the budget did not reach leaves its default."""

    regressions: tuple[Regression, ...] = ()
    held_beyond_the_sites: tuple[TestId, ...] = ()
    aliases: tuple[Alias, ...] = ()
    probes: Probes | None = None


def planned_only(plan: Plan, reason: str | None = None) -> Evidence:
    """Return the evidence on a project whose tests were not run, with `reason` given for each experiment."""
    return Evidence(
        project=plan.project.folder,
        language=plan.project.language.name,
        sites=plan.analysis.sites,
        pinned=plan.analysis.pinned,
        additions=plan.analysis.additions,
        planned=tuple(experiment.id for experiment in plan.experiments),
        runs=tuple(_skipped(experiment, reason) for experiment in plan.share),
        caveats=plan.analysis.caveats,
    )


def untested(plan: Plan, reason: str, problem: Problem) -> Evidence:
    """Return the evidence on a project whose tests could not be run."""
    if plan.needs_tests:
        return replace(planned_only(plan, reason), problem=problem)
    caveat = f"There was nothing to try, and no test ran. {problem.cause}"
    return replace(planned_only(plan), caveats=(*plan.analysis.caveats, caveat))


def assemble_evidence(lab: Lab, outcomes: Outcomes, effects: Effects, tests: TestResults) -> Evidence:
    plan, baseline = lab.plan, outcomes.baseline
    survey, trust, complete = baseline.survey, baseline.trust, lab.pool.clock.left > 0
    runs = tuple(_runs(plan, outcomes, effects))
    probes = None if outcomes.pending else tests.probes
    bodies = [addition.body for addition in plan.analysis.additions if addition.body and baseline.has_green_tests]
    return replace(
        planned_only(plan),
        unrun_additions=tuple(body for body in bodies if baseline.is_exact([body]) and not baseline.covering([body])),
        runs=runs,
        tests=tuple(record_of(test, baseline, runs, probes) for test in plan.new_tests),
        aliases=tests.aliases,
        regressions=tests.regressions,
        suite=Suite(
            project=plan.project.folder,
            language=plan.project.language.name,
            engine=survey.engine,
            tests=len(survey.tests),
            seconds=round(survey.seconds, 2),
            set_aside=tuple(sorted(baseline.set_aside)),
        ),
        red=tuple(sorted(trust.red)),
        flaky=tuple(sorted(trust.flaky)),
        blind_spot=not complete or not survey.sees_edits or any(map(is_whole_file, trust.red)),
        held_beyond_the_sites=tests.held_beyond_the_sites,
        complete=complete,
        caveats=(*plan.analysis.caveats, *survey.caveats, *_caveats(lab, baseline, tests, complete)),
        problem=_problem(outcomes),
    )


def _runs(plan: Plan, outcomes: Outcomes, effects: Effects) -> Iterator[Run]:
    decided = {run.id: run for run in outcomes.runs}
    reason = OUT_OF_TIME if outcomes.baseline.has_green_tests else "No test is green at head."
    for experiment in plan.share:
        run = decided.get(experiment.id) or _skipped(experiment, reason)
        yield replace(run, effect=effects[run.experiment]) if run.missed and run.experiment in effects else run


def _skipped(experiment: Experiment, reason: str | None) -> Run:
    return Run(experiment, Outcome("skipped", reason=experiment.skip or reason))


def _caveats(lab: Lab, baseline: Baseline, tests: TestResults, complete: bool) -> Iterator[str]:
    if baseline.trust.collide and lab.pool.width > 1:
        yield "Experiments ran one at a time, because some tests failed when run side by side."
    if held := tests.held_beyond_the_sites:
        yield f"Red on the merge base's files, for what is no site, such as a type hint: {listing(held)}."
    if not complete:
        yield "The time budget ran out before the search for aliases, weak tests and witnesses was finished."


def _problem(outcomes: Outcomes) -> Problem | None:
    if outcomes.due and not outcomes.baseline.has_green_tests:
        tests = outcomes.baseline.survey.tests
        cause = f"Of {count(len(tests), 'test')}, none passes at head." if tests else "No test was found."
        cure = "Run the suite by hand to see why, or set `test-command` if another tool runs it."
        return Problem(name="no-green-tests", cause=f"{cause} Nothing was tested.", cure=cure)
    if any(not experiment.is_mutant or not outcomes.runs for experiment in outcomes.pending):
        return BUDGET_ENDED
    return None

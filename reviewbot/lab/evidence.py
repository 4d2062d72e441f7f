"""Puts a plan and what the stages returned together as evidence."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from mutators.callers import with_their_sites
from mutators.model import Check
from mutators.prose import count, listing
from reviewbot.cures import explained
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.context import Lab
from reviewbot.lab.effects.measure import Effects
from reviewbot.lab.outcomes.state import Outcomes
from reviewbot.lab.plan import Plan
from reviewbot.lab.tests.aliasing import Aliases
from reviewbot.lab.tests.can_fail import Probes
from reviewbot.lab.tests.conduct import Conducts
from reviewbot.lab.tests.records import record_of
from reviewbot.lab.tests.set_aside import SetAsideTests, look_at_set_aside
from reviewbot.lab.tests.weakened import TouchedTests
from reviewbot.model.effect import Effect
from reviewbot.model.evidence import Conduct, Evidence, Problem, Regression, Suite, TestRecord
from reviewbot.model.experiment import OUT_OF_TIME, Experiment, Failure, Outcome, Run
from reviewbot.model.ids import TestId

BUDGET_ENDED = Problem(
    name="out-of-time",
    cause="The time budget ended before any revert had an outcome.",
    cure="Raise `--budget`, or spread the review over machines with `--shard`.",
)
TESTS_NOT_JUDGED = Problem(
    name="out-of-time",
    cause="The time budget ended before it was known whether the change breaks a test.",
    cure="Raise `--budget`.",
)
SUITE_TOO_SLOW = Problem(
    name="out-of-time",
    cause="The time budget ended before the first tests had run at head.",
    cure="Raise `--budget`. Shards do not help here, since each runs those tests.",
)


@dataclass(frozen=True)
class TestResults:
    """This is what the stages in `tests/` returned. A stage that the budget did not reach leaves its default."""

    may_be_broken: bool = True  # the time ran out before the red tests and the old ones had been looked into
    failing: tuple[Failure, ...] = ()
    regressions: tuple[Regression, ...] = ()
    stuck: tuple[TestId, ...] = ()  # they were cut off at head, and are quick to pass at the merge base
    held_beyond_the_sites: tuple[TestId, ...] = ()
    touched: TouchedTests = field(default_factory=TouchedTests)
    aliases: Aliases = field(default_factory=Aliases)
    probes: Probes | None = None
    conducts: Conducts = field(default_factory=Conducts)
    passed_over: Mapping[TestId, tuple[Check, ...]] = field(default_factory=dict)
    hold_nothing: frozenset[str] = frozenset()  # ids of experiments
    sampled_runs: tuple[Run, ...] = ()

    @property
    def sampled(self) -> tuple[Experiment, ...]:
        return tuple(dict.fromkeys((*self.touched.sampled, *self.aliases.sampled, *self.conducts.sampled)))


def planned_only(plan: Plan, reason: str | None = None) -> Evidence:
    """Return the evidence on a project whose tests were not run, with `reason` given for each experiment."""
    return Evidence(
        project=plan.project.folder,
        language=plan.project.language.name,
        sites=plan.analysis.sites,
        pinned=plan.analysis.pinned,
        bodies=plan.analysis.bodies,
        additions=with_their_sites(plan.analysis, plan.head),
        planned=tuple(experiment.id for experiment in plan.experiments),
        runs=tuple(_skipped(experiment, reason) for experiment in plan.share),
        unanalysed=plan.analysis.unanalysed,
        loaded=tuple(sorted(plan.project.tentative)),
        caveats=plan.analysis.caveats,
    )


def assemble_evidence(lab: Lab, outcomes: Outcomes, effects: Effects, tests: TestResults) -> Evidence:
    plan, baseline = lab.plan, outcomes.baseline
    survey, complete = baseline.survey, lab.pool.clock.left > 0
    runs = tuple(_runs(plan, outcomes, effects))
    probes = None if outcomes.pending else tests.probes
    bodies = [addition.body for addition in plan.analysis.additions if addition.body and baseline.has_green_tests]
    unrun = [body for body in bodies if baseline.is_exact([body]) and not baseline.covering([body])]
    sampled = {run.id: run for run in tests.sampled_runs}
    set_aside = look_at_set_aside(plan, baseline, runs, unrun, tests.failing, tests.touched.tests)
    return replace(
        planned_only(plan),
        unrun_additions=tuple(body for body in unrun if body not in set_aside.may_run),
        runs=tuple(_with_doubt(run, baseline, set_aside, tests) for run in runs),
        tests=tuple(_with_conduct(record_of(test, baseline, runs, probes), tests) for test in plan.new_tests),
        aliases=tests.aliases.found,
        sampled=tuple(sampled.get(mutant.id) or _skipped(mutant, OUT_OF_TIME) for mutant in tests.sampled),
        touched=tests.touched.tests,
        old_tests_patch=tests.touched.patch if tests.touched.tests else "",
        regressions=tests.regressions,
        suite=Suite(
            project=plan.project.folder,
            language=plan.project.language.name,
            engine=survey.engine,
            tests=len(survey.tests),
            tests_not_run=len(survey.rest),
            seconds=round(survey.seconds, 2),
            set_aside=tuple(sorted(baseline.set_aside)),
            set_aside_tests=set_aside.tests,
            narrowed_by=survey.narrowed_by,
        ),
        failing=tests.failing,
        is_reached=not baseline.has_coverage or any(_is_reached(run, baseline) for run in outcomes.runs),
        blind_spot=tests.probes is None or not survey.sees_edits,
        held_beyond_the_sites=tests.held_beyond_the_sites,
        complete=complete,
        caveats=(*plan.analysis.caveats, *survey.caveats, *_caveats(lab, baseline, tests)),
        problem=_problem(outcomes, tests),
    )


def _runs(plan: Plan, outcomes: Outcomes, effects: Effects) -> Iterator[Run]:
    decided = {run.id: run for run in outcomes.runs}
    reason = OUT_OF_TIME if outcomes.baseline.has_green_tests else "No test is green at head."
    for experiment in plan.share:
        run = decided.get(experiment.id) or _skipped(experiment, reason)
        yield replace(run, effect=effects.get(run.experiment, Effect(reason=OUT_OF_TIME))) if run.missed else run


def _with_conduct(record: TestRecord, tests: TestResults) -> TestRecord:
    conduct = tests.conducts.by_test.get(record.test.id, Conduct())
    return replace(record, conduct=conduct, passed_over=tests.passed_over.get(record.test.id, ()))


def _with_doubt(run: Run, baseline: Baseline, set_aside: SetAsideTests, tests: TestResults) -> Run:
    if run.id in tests.hold_nothing:
        return replace(run, outcome=replace(run.outcome, holds=False))
    if run.outcome.name != "uncovered":
        return run
    unsure = bool(baseline.untraced or baseline.survey.rest) or not set_aside.may_run.isdisjoint(run.experiment.reach)
    return replace(run, outcome=replace(run.outcome, unsure=unsure))


def _is_reached(run: Run, baseline: Baseline) -> bool:
    return run.caught or bool(baseline.covering(run.experiment.reach) - baseline.set_aside)


def _skipped(experiment: Experiment, reason: str | None) -> Run:
    return Run(experiment, Outcome("skipped", reason=experiment.skip or reason))


def _caveats(lab: Lab, baseline: Baseline, tests: TestResults) -> Iterator[str]:
    if baseline.trust.collide and lab.pool.width > 1:
        yield "Experiments ran one at a time, because some tests failed when run side by side."
    if held := tests.held_beyond_the_sites:
        yield f"Red on the merge base's files, for what is no site, such as a type hint: {listing(held)}."
    if cut_off := [test.id for test in baseline.survey.rest if test.cut_off_after]:
        yield f"Still running at head when their time was over: {listing(cut_off)}."


def _problem(outcomes: Outcomes, tests: TestResults) -> Problem | None:
    if outcomes.due and not outcomes.baseline.has_green_tests:
        found = len(outcomes.baseline.survey.tests)
        cause = f"Of {count(found, 'test')}, none passes at head." if found else "No test was found."
        cure = "Run the suite by hand to see why, or set `test-command` if another tool runs it."
        quoted, likely = explained(test.error for test in outcomes.baseline.survey.tests)
        return Problem(name="no-green-tests", cause=f"{cause}{quoted} Nothing was tested.", cure=likely or cure)
    has_a_revert = any(not run.experiment.is_mutant for run in outcomes.runs)
    if any(not (outcomes.runs if experiment.is_mutant else has_a_revert) for experiment in outcomes.pending):
        return BUDGET_ENDED
    if tests.stuck:
        cause = f"Quick to pass at the merge base, and cut off unfinished at head: {listing(tests.stuck)}."
        return Problem(
            name="out-of-time", cause=cause, cure="See whether the change makes it hang, or raise `--budget`."
        )
    return TESTS_NOT_JUDGED if tests.may_be_broken else None

"""One project, from its suite at head to the evidence for the rules."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from mutators.model import Lines
from mutators.prose import count, listing
from reviewbot.change.model import Change
from reviewbot.lab import new_tests
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.bench import Bench
from reviewbot.lab.culprits import regressions
from reviewbot.lab.judge import Judge
from reviewbot.lab.merge_base import MergeBase
from reviewbot.lab.old_files import held_beyond_the_sites
from reviewbot.lab.plan import Plan
from reviewbot.lab.repairs import Prover
from reviewbot.lab.results import BUDGET_ENDED, runs_of, unexamined
from reviewbot.lab.schedule import Schedule
from reviewbot.lab.trust import always_red, control_in_parallel
from reviewbot.lab.witnesses import effects
from reviewbot.lab.workshop import Workshop
from reviewbot.model.evidence import Alias, Evidence, Problem, Regression, Suite
from reviewbot.model.experiment import OUT_OF_TIME, Effect, Failure, Run
from reviewbot.runners.clock import OutOfTimeError
from reviewbot.runners.protocol import Trial


class Examination:
    def __init__(self, plan: Plan, change: Change, workshop: Workshop, bench: Bench) -> None:
        self.plan, self.change, self.workshop, self.bench = plan, change, workshop, bench
        self.stage = workshop.listener.stage
        self.stage("Running the tests at head")
        self.baseline = Baseline(bench.runner.survey(set(_watched(plan))), plan.new_tests)
        bench.one_at_a_time = not self.baseline.survey.parallel
        self.has_green_tests = any(test.colour == "green" for test in self.baseline.survey.tests)
        self.judge = Judge(bench, self.baseline)
        self.base = MergeBase(workshop, plan.project, change.base)
        self.schedule = Schedule(self.judge, plan.analysis, self.base, plan.share, workshop.listener)
        self.regressions: list[Regression] = []
        self.aliases: list[Alias] = []
        self.probed: dict[str, tuple[Failure, ...]] | None = None
        self.effects: dict[str, Effect] = {}
        self.held_beyond_the_sites: frozenset[str] = frozenset()
        self.complete = False

    def run(self, share: float) -> Evidence:
        """`share` is the part of the time left that is this project's."""
        with self.base, suppress(OutOfTimeError):
            red = self.baseline.red
            self._look_into(red)
            control_in_parallel(self.bench, self.baseline, self.baseline.new, repeat=True)
            if self.has_green_tests:
                self.schedule.run({}, share, self._explain_survivors)
                self._look_into(self.baseline.red - red)  # a suite that was shared out may have hidden these
                self._look_closer()
            self.complete = self.bench.clock.left > 0
        return self._evidence()

    def _look_into(self, red: frozenset[str]) -> None:
        if red:
            self.stage("Checking the red tests at the merge base")
            if red_and_new := tuple(sorted(red & self.baseline.new)):
                always_red(self.bench, self.baseline, Trial(tests=red_and_new))
            self.regressions += regressions(
                self.bench, self.baseline, self.plan.analysis, self.base, red - self.baseline.flaky
            )

    def _look_closer(self) -> None:
        plan, head, schedule = self.plan, self.change.head, self.schedule
        self.held_beyond_the_sites = held_beyond_the_sites(self.judge, plan.project.sources, schedule.decided)
        self.stage("Trying snapshots in the new tests")
        self.aliases = Prover(self.judge, head, self.workshop.folder()).aliases(plan.new_tests, schedule.decided)
        self.stage("Checking that each new test can fail")
        whole = plan.share == plan.experiments
        self.probed = new_tests.probe(self.judge, plan.new_tests, schedule.due, schedule.outcomes, whole)
        self.stage("Looking for witnesses and missing tests")
        self._explain_survivors()

    def _explain_survivors(self) -> None:
        """Those that have not been looked at yet."""
        runs = [Run(*pair) for pair in self.schedule.decided]
        self.effects |= effects(self.judge, self.plan, self.change.head, runs, done=frozenset(self.effects))

    def _evidence(self) -> Evidence:
        baseline, survey, plan, outcomes = self.baseline, self.baseline.survey, self.plan, self.schedule.outcomes
        experiments = list(self.schedule.experiments.values())
        reason = OUT_OF_TIME if self.has_green_tests else "No test is green at head."
        runs = runs_of(experiments, outcomes, self.change.head, reason)
        probed = self.probed if len(outcomes) == len(self.schedule.due) else None
        bodies = [each.body for each in plan.analysis.additions if each.body and baseline.is_exact([each.body])]
        return replace(
            unexamined(replace(plan, share=()), self.change.head),
            unrun_additions=tuple(body for body in bodies if self.has_green_tests and not baseline.covering([body])),
            runs=tuple(
                replace(run, effect=self.effects[run.id]) if run.missed and run.id in self.effects else run
                for run in runs
            ),
            tests=tuple(new_tests.record(baseline, test, experiments, outcomes, probed) for test in plan.new_tests),
            aliases=tuple(self.aliases),
            regressions=tuple(self.regressions),
            suite=Suite(
                project=plan.project.folder,
                language=plan.project.language.name,
                engine=survey.engine,
                tests=len(survey.tests),
                seconds=round(survey.seconds, 2),
                set_aside=tuple(sorted(baseline.set_aside)),
            ),
            red=tuple(sorted(baseline.red)),
            flaky=tuple(sorted(baseline.flaky)),
            blind_spot=not self.complete or not survey.sees_edits or any("::" not in test for test in baseline.red),
            held_beyond_the_sites=tuple(sorted(self.held_beyond_the_sites)),
            complete=self.complete,
            caveats=(*plan.analysis.caveats, *survey.caveats, *self._caveats()),
            problem=self._problem(),
        )

    def _caveats(self) -> Iterator[str]:
        if self.bench.one_at_a_time and self.baseline.survey.parallel and self.bench.width > 1:
            yield "Experiments ran one at a time, because some tests failed when run side by side."
        if tests := sorted(self.held_beyond_the_sites):
            yield f"Red on the merge base's files, for what is no site, such as a type hint: {listing(tests)}."
        if not self.complete:
            yield "The time budget ran out before the search for aliases, weak tests and witnesses was finished."

    def _problem(self) -> Problem | None:
        due, outcomes = self.schedule.due, self.schedule.outcomes
        if due and not self.has_green_tests:
            tests = self.baseline.survey.tests
            cause = f"Of {count(len(tests), 'test')}, none passes at head." if tests else "No test was found."
            cure = "Run the suite by hand to see why, or set `test-command` if another tool runs it."
            return Problem(name="no-green-tests", cause=f"{cause} Nothing was tested.", cure=cure)
        if any(each.id not in outcomes for each in due if not each.is_mutant or not outcomes):
            return BUDGET_ENDED
        return None


def _watched(plan: Plan) -> Iterator[Lines]:
    yield from plan.analysis.bodies
    yield from (span for experiment in plan.experiments for span in experiment.reach)
    yield from (addition.body for addition in plan.analysis.additions if addition.body)
    for test in plan.new_tests:
        yield new_tests.body_of(test)
        yield from (check.lines for check in test.checks)

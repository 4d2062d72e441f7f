"""One project's experiments, from the suite at head to the evidence for the rules."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache

from mutators.model import Lines
from mutators.prose import count
from reviewbot.change.model import Change
from reviewbot.errors import NoVerdictError
from reviewbot.lab import new_tests
from reviewbot.lab.baseline import Baseline, control_in_parallel, tell_flaky_from_steady
from reviewbot.lab.bench import Bench
from reviewbot.lab.confirm import confirm, unconfirmed
from reviewbot.lab.culprits import regressions
from reviewbot.lab.evidence import OUT_OF_TIME, Alias, Evidence, Experiment, Insight, Outcome, Regression, Run
from reviewbot.lab.judge import Judge
from reviewbot.lab.plan import Plan
from reviewbot.lab.regroup import judge_revert
from reviewbot.lab.repairs import Prover
from reviewbot.lab.results import BUDGET_ENDED, runs_of, unexamined
from reviewbot.lab.witnesses import insights
from reviewbot.lab.workshop import Workshop
from reviewbot.report.model import Problem, Suite
from reviewbot.runners.clock import OutOfTimeError
from reviewbot.runners.protocol import Failure, Result, Trial


class Examination:
    def __init__(
        self, plan: Plan, change: Change, workshop: Workshop, bench: Bench, mine: frozenset[str] | None
    ) -> None:
        """`mine` has the ids of this shard's experiments."""
        self.plan, self.change, self.workshop, self.bench, self.mine = plan, change, workshop, bench, mine
        self.listener = workshop.listener
        self.experiments = {each.id: each for each in plan.experiments if mine is None or each.id in mine}
        self.outcomes: dict[str, Outcome] = {}
        self.regressions: list[Regression] = []
        self.aliases: list[Alias] | None = None
        self.probed: dict[str, tuple[Failure, ...]] | None = None
        self.insights: dict[str, Insight] = {}
        self.listener.stage("Running the tests at head")
        self.baseline = Baseline(bench.runner.survey(self._watched()), plan.new_tests)
        self.judge = Judge(bench, self.baseline)
        bench.one_at_a_time = not self.baseline.survey.parallel

    def run(self, share: float) -> Evidence:
        """`share` is the part of the time left that is this project's."""
        try:
            self._vet_the_suite()
            if self._has_green_tests():
                self._experiment(share)
                self._prove_aliases()
                self._probe_new_tests()
                self._explain_survivors()
        except OutOfTimeError:
            for experiment in unconfirmed(self.judge, self._due(), self.outcomes):
                del self.outcomes[experiment.id]
        return self._evidence()

    def _watched(self) -> set[Lines]:
        analysis = self.plan.analysis
        return {
            *analysis.bodies,
            *(span for experiment in self.plan.experiments for span in experiment.reach),
            *(addition.body for addition in analysis.additions if addition.body),
            *(span for test in self.plan.new_tests for span in new_tests.spans_to_watch(test)),
        }

    def _due(self) -> list[Experiment]:
        return [each for each in self.experiments.values() if not each.skip]

    def _has_green_tests(self) -> bool:
        return any(test.colour == "green" for test in self.baseline.survey.tests)

    def _vet_the_suite(self) -> None:
        baseline = self.baseline
        if baseline.red:
            self.listener.stage("Checking the red tests at the merge base")
            if red_and_new := tuple(sorted(baseline.red & baseline.new)):
                tell_flaky_from_steady(self.bench, baseline, Trial(tests=red_and_new))
            self._find_regressions()
        if baseline.has_coverage:
            control_in_parallel(self.bench, baseline, baseline.new, repeat=True)

    def _find_regressions(self) -> None:
        with ExitStack() as stack:

            @cache
            def bench_at_base() -> Bench:
                return stack.enter_context(
                    self.workshop.bench(self.plan.project, self.workshop.copies(self.change.base, 1))
                )

            def at_base(tests: tuple[str, ...]) -> Result:
                try:
                    return bench_at_base().run(Trial(tests=tests, fresh=True, keep_going=True))
                except (NoVerdictError, FileNotFoundError):  # the project is new, or did not start then
                    return Result("broken")

            self.regressions = regressions(self.bench, self.baseline, self.plan.analysis, at_base)

    def _experiment(self, share: float) -> None:
        self.listener.stage("Building")
        self.bench.runner.prepare([experiment.edits for experiment in self._due()])
        clock = self.bench.clock
        reserve = 0.0
        while True:
            one_at_a_time = self.bench.one_at_a_time
            self._judge_reverts()
            # Enough is kept back to confirm what was found, and for the projects that are still to come.
            own = clock.left * share
            reserve = reserve or clock.left - own + min(own / 2, 10 + 6 * self.baseline.survey.seconds + own / 10)
            self._judge_mutants(reserve)
            self.listener.stage("Confirming survivors on the whole suite")
            if self.baseline.has_coverage:
                killers = (
                    each.test
                    for outcome in self.outcomes.values()
                    if outcome.name == "killed"
                    for each in outcome.killers[:1]
                )
                control_in_parallel(self.bench, self.baseline, filter(None, map(self.baseline.owner, killers)))
            self._confirm()
            if not self._withdraw_doubtful_kills(collided=self.bench.one_at_a_time and not one_at_a_time):
                return

    def _judge_reverts(self) -> None:
        reverts = [each for each in self._due() if not each.is_mutant and each.id not in self.outcomes]
        singles = [each for each in reverts if each.kind == "revert"]
        twins = {each.id for each in reverts if each.kind == "revert" and self._twin_of(each)}

        def decide(experiment: Experiment) -> None:
            if experiment.kind == "revert":
                experiment, outcome = judge_revert(self.judge, self.plan.analysis, experiment)
            else:
                outcome = self.judge.quickly(experiment)
            self.experiments[experiment.id] = experiment
            self._note(experiment, outcome)

        self.listener.stage("Putting sites back", len(reverts) - len(twins))
        self.bench.map(decide, [each for each in reverts if each.id not in twins])
        self._copy_to_twins(singles)

    def _twin_of(self, revert: Experiment) -> Experiment | None:
        """revert-all, where this revert is the same experiment."""
        return next((each for each in self._due() if each.kind == "revert-all" and each.sites == revert.sites), None)

    def _copy_to_twins(self, reverts: Sequence[Experiment]) -> None:
        for revert in reverts:
            if (twin := self._twin_of(self.experiments[revert.id])) and twin.id in self.outcomes:
                self.outcomes[revert.id] = self.outcomes[twin.id]

    def _judge_mutants(self, reserve: float) -> None:
        def decide(experiment: Experiment) -> None:
            if self.bench.clock.left > reserve:
                self._note(experiment, self.judge.quickly(experiment))

        mutants = [each for each in self._due() if each.is_mutant and each.id not in self.outcomes]
        self.listener.stage("Trying terms and operators", len(mutants))
        self.bench.map(decide, mutants)

    def _confirm(self) -> None:
        reverts = [each for each in self._due() if each.kind == "revert"]
        distinct = [each for each in self._due() if each.kind != "revert" or not self._twin_of(each)]
        try:
            confirm(self.judge, distinct, self.outcomes)
        finally:
            self._copy_to_twins(reverts)

    def _note(self, experiment: Experiment, outcome: Outcome) -> None:
        self.outcomes[experiment.id] = outcome
        self.listener.detail(f"{experiment.id} {outcome.name}: {experiment.action}")
        self.listener.advance()

    def _withdraw_doubtful_kills(self, collided: bool) -> bool:
        """Those by tests that have since been set aside, and all of them if workers turned out to collide."""
        aside, before = self.baseline.set_aside, len(self.outcomes)
        for key, outcome in list(self.outcomes.items()):
            sound = tuple(
                each for each in outcome.killers if (self.baseline.owner(each.test) or each.test) not in aside
            )
            if outcome.killers and (collided or not sound):
                del self.outcomes[key]
            else:
                self.outcomes[key] = replace(outcome, killers=sound)
        return len(self.outcomes) < before

    def _prove_aliases(self) -> None:
        self.listener.stage("Trying snapshots in the new tests")
        tried = [(each, self.outcomes[each.id]) for each in self._due() if each.id in self.outcomes]
        self.aliases = Prover(self.judge, self.change.head, self.workshop.folder()).aliases(self.plan.new_tests, tried)

    def _probe_new_tests(self) -> None:
        self.listener.stage("Checking that each new test can fail")
        self.probed = new_tests.probe(
            self.judge, self.plan.new_tests, self._due(), self.outcomes, whole=self.mine is None
        )

    def _explain_survivors(self) -> None:
        self.listener.stage("Looking for witnesses and missing tests")
        runs = [Run(each, self.outcomes[each.id], "") for each in self._due() if each.id in self.outcomes]
        self.insights = insights(self.judge, self.plan, self.change.head, runs)

    def _evidence(self) -> Evidence:
        baseline, survey, project = self.baseline, self.baseline.survey, self.plan.project
        kept = list(self.experiments.values())
        missing = [each for each in self._due() if each.id not in self.outcomes]
        reason = OUT_OF_TIME if self._has_green_tests() else "No test is green at head."
        runs = tuple(
            replace(run, insight=self.insights.get(run.id, Insight()))
            for run in runs_of(kept, self.outcomes, self.change.head, reason)
        )
        probed = None if missing else self.probed
        bodies = [addition.body for addition in self.plan.analysis.additions if addition.body]
        caveats = [*self.plan.analysis.caveats, *survey.caveats]
        if self.bench.one_at_a_time and survey.parallel and self.bench.width > 1:
            caveats.append("Experiments ran one at a time, because some tests failed when run side by side.")
        if self._has_green_tests() and self.probed is None and self.plan.new_tests:
            caveats.append("The time budget ran out before every check on the new tests was made.")
        sites = [site.reach for site in self.plan.analysis.sites]
        return replace(
            unexamined(replace(self.plan, experiments=()), self.change.head),
            planned=tuple(experiment.id for experiment in self.plan.experiments),
            unrun_additions=tuple(
                body for body in bodies if baseline.is_exact([body]) and not baseline.covering([body])
            ),
            runs=runs,
            tests=tuple(new_tests.record(baseline, test, kept, self.outcomes, probed) for test in self.plan.new_tests),
            aliases=tuple(self.aliases or ()),
            regressions=tuple(self.regressions),
            suite=Suite(
                project=project.folder,
                language=project.language.name,
                engine=survey.engine,
                tests=len(survey.tests),
                seconds=round(survey.seconds, 2),
                set_aside=tuple(sorted(baseline.set_aside)),
            ),
            red=tuple(sorted(baseline.red)),
            flaky=tuple(sorted(baseline.flaky)),
            blind_spot=any("::" not in test for test in baseline.red) and baseline.has_coverage and bool(sites),
            caveats=tuple(caveats),
            problem=self._problem(missing),
        )

    def _problem(self, missing: list[Experiment]) -> Problem | None:
        if not self._due():
            return None
        if not self._has_green_tests():
            tests = self.baseline.survey.tests
            cause = f"None of the {count(len(tests), 'test')} passes at head." if tests else "No test was found."
            cure = "Run the suite by hand to see why, or set `test-command` if another tool runs it."
            return Problem(name="no-green-tests", cause=f"{cause} Nothing was tested.", cure=cure)
        if any(not each.is_mutant for each in missing) or not self.outcomes:
            return BUDGET_ENDED
        return None

"""Decides one experiment. A red test counts only if it is green without the edit."""

import threading
from collections.abc import Collection, Sequence
from dataclasses import replace

from mutators.model import Edits
from mutators.prose import code
from reviewbot.lab.baseline import Baseline, spread
from reviewbot.lab.bench import Bench
from reviewbot.lab.trust import TRIES, always_red, control_in_parallel, explain_red_control
from reviewbot.model.experiment import Experiment, Failure, Outcome
from reviewbot.runners.protocol import Result, Trial

_SLOW_SECONDS = 0.1
_REPEATABLE_SECONDS = 0.5
LONG_SECONDS = 2
_BEFORE_THE_WHOLE = 5  # tests
_REMEMBERED_KILLERS = 12
UNSURE = Outcome("skipped", reason="Only a run of the whole suite can tell.")


class Judge:
    def __init__(self, bench: Bench, baseline: Baseline) -> None:
        self.bench, self.baseline = bench, baseline
        self.surprises: set[tuple[str, str]] = set()  # places where a test that seemed not to run an edit killed it
        self._killers: dict[tuple[str, str], tuple[str, ...]] = {}  # by file and function, the latest first
        self._vouched: set[tuple[str, str]] = set()  # a test, and an engine on which its control was green
        self._whole_control: Result | None = None
        self._whole_control_lock = threading.Lock()

    def quickly(self, experiment: Experiment) -> Outcome:
        """By the tests likely to notice. An outcome that is green still has to be confirmed."""
        baseline = self.baseline
        if not baseline.has_coverage:
            return self.by_whole_suite(experiment.edits)
        outcome = self._mutant(experiment) if experiment.is_mutant else self._revert(experiment)
        if outcome.used_random and outcome.name in ("killed", "survived"):
            outcome = self._unless_luck(experiment, outcome)
        if outcome.name == UNSURE.name:
            outcome = replace(self.by_whole_suite(experiment.edits), passed=outcome.passed)
        if outcome.killers:
            self._remember(experiment, outcome.killers[0])
        running = baseline.covering(experiment.reach) - baseline.set_aside
        if outcome.killers and not running:
            self.surprises.add(experiment.place)
        if outcome.name == "survived" and not running and baseline.is_exact(experiment.reach):
            return replace(outcome, name="uncovered")
        return outcome

    def _mutant(self, experiment: Experiment) -> Outcome:
        tests = self.baseline.usable(self.baseline.candidates(experiment))
        outcome = self.by_tests(experiment.edits, self._in_order(experiment, tests))
        if outcome.name == UNSURE.name:  # our own order may have been the cause
            outcome = self.by_tests(experiment.edits, self.baseline.usable(tests))
        return outcome

    def _revert(self, experiment: Experiment) -> Outcome:
        """Each new test gets its own verdict, for the rules on new tests."""
        baseline, candidates = self.baseline, self.baseline.candidates(experiment)
        new = baseline.usable(baseline.new if experiment.kind == "revert-all" else baseline.new & candidates)
        first = self.by_tests(experiment.edits, new, keep_going=True) if new else Outcome("survived")
        old = self._in_order(experiment, baseline.usable(candidates.difference(new)))
        if first.name != "survived" or (new and not old):
            return first
        # A surviving revert meets the whole suite anyway, so most of a long one is not worth running twice.
        is_long = baseline.seconds(old) > max(LONG_SECONDS, baseline.survey.seconds / 3)
        untried = old[_BEFORE_THE_WHOLE:] if is_long else ()
        later = self.by_tests(experiment.edits, old[: len(old) - len(untried)])
        untried = untried if later.name == "survived" else ()
        return replace(later, passed=first.passed, untried=untried, used_random=first.used_random or later.used_random)

    def by_tests(self, edits: Edits, tests: tuple[str, ...], keep_going: bool = False) -> Outcome:
        """UNSURE where a test was red and that may not be the edit's doing."""
        trial = Trial(edits, tests, keep_going=keep_going, set_aside=self.baseline.set_aside)
        result = self.bench.run(trial)
        drew, repeated = bool(result.dice), False
        if result.status == "timeout":
            result, repeated = self._more_patiently(trial, result)
        passed = tuple(sorted(result.passed)) if keep_going else ()
        if result.green:
            return Outcome("survived", passed=passed, used_random=drew)
        if result.status == "unbuilt":
            return _invalid("It does not build", result)
        trusted = self._vouch(self.baseline.stand_ins(result.failures), trial, result.engine)
        # The first test met the edit in a clean process, and the new tests have had their controls together. Any
        # other red may be chance, or an earlier test's doing.
        doubtful = trusted and result.passed and not (keep_going or repeated)
        if doubtful and not self.bench.run(replace(trial, tests=trusted[:1], patient=True)).failures:
            return UNSURE
        believed = frozenset(self.baseline.usable(trusted))
        killers = tuple(each for each in result.failures if self.baseline.stand_ins([each]) & believed)
        return replace(_caught(result, killers), passed=passed, used_random=drew) if killers else UNSURE

    def by_whole_suite(self, edits: Edits, first: Result | None = None) -> Outcome:
        """`first` is a run of the whole suite with these edits, if there has been one."""
        baseline = self.baseline
        result = first or self.whole_suite(edits)
        if result.green:
            return Outcome("survived", confirmed=True)
        if result.status == "unbuilt":
            return _invalid("It does not build", result)
        blamed, aside = baseline.blamed(result.failures), baseline.set_aside
        suspects = baseline.usable(baseline.owners(result.failures[:1])) if baseline.has_coverage else ()
        if suspects and self.by_tests(edits, suspects).killers:
            return _caught(result, result.failures, confirmed=True)
        control = self._control_of_whole_suite()
        baseline.learn(red=blamed & baseline.blamed(control.failures))
        if blamed & (baseline.set_aside - aside):
            return self.by_whole_suite(edits)
        if control.status != "finished":
            return _invalid("The unedited suite does not finish either", control)
        again = result if result.status == "timeout" and result.busy else self.whole_suite(edits, alone=True)
        if again.status == "timeout" or blamed & baseline.blamed(again.failures):
            return _caught(again, again.failures, confirmed=True)
        # Red once and not twice: the test is flaky, or collided, or the edit makes it fail only now and then.
        control_in_parallel(self.bench, baseline, suspects, repeat=True)
        if suspects and self._red_again(Trial(edits, suspects, patient=True)).failures and baseline.usable(suspects):
            return _caught(result, result.failures, confirmed=True)
        if again.green:
            return Outcome("survived", confirmed=True)
        return _invalid(
            "The suite fails in a different way each time" if again.failures else "The runner failed", again
        )

    def whole_suite(self, edits: Edits, alone: bool = False, keep_going: bool = False) -> Result:
        return self.bench.run(Trial(edits, fresh=True, keep_going=keep_going, set_aside=self.baseline.set_aside), alone)

    def _unless_luck(self, experiment: Experiment, outcome: Outcome) -> Outcome:
        """Where tests draw random numbers, a plain run may give either colour.

        Then a mutant has no outcome, and a revert is held: no gate should depend on the draw.
        """
        baseline = self.baseline
        tests = baseline.usable(baseline.candidates(experiment))
        if baseline.seconds(tests) > _REPEATABLE_SECONDS or (outcome.killers and not experiment.is_mutant):
            return outcome
        trial = Trial(experiment.edits, self._in_order(experiment, tests), set_aside=baseline.set_aside)
        thrown: set[str] = set()
        for _ in range(3 * TRIES):
            result = self.bench.run(trial)
            if result.failures and not experiment.is_mutant:
                return replace(_caught(result, result.failures), by_chance=True)
            if result.green != (outcome.name == "survived"):
                return Outcome("invalid", reason="The tests catch it only by chance.", by_chance=True)
            if not result.dice or result.dice in thrown:  # decided without them, or with a seed
                break
            thrown.add(result.dice)
        return outcome

    def _red_again(self, trial: Trial) -> Result:
        """An edit may make a test fail only now and then, as by leaving an order to chance. So may the test itself."""
        result = self.bench.run(trial)
        if result.green:
            always_red(self.bench, self.baseline, replace(trial, control=result.engine))
            for _ in range(2 * TRIES):
                if not (result := self.bench.run(trial, alone=True)).green:
                    break
        return result

    def _more_patiently(self, trial: Trial, result: Result) -> tuple[Result, bool]:
        """A second try after a time-out, and whether it has shown the same test red again."""
        stuck = self.baseline.owner(result.failures[-1].test) if result.failures else None
        if stuck and not trial.keep_going:
            again = self.bench.run(replace(trial, tests=(stuck,), patient=True), alone=not result.busy)
            if not again.green:
                return again, True
        again = self.bench.run(replace(trial, patient=True), alone=not result.busy)
        return again, again.status == "timeout"

    def _vouch(self, tests: Collection[str], trial: Trial, engine: str) -> tuple[str, ...]:
        """The tests that are green when they take the trial's path with nothing changed."""
        if unknown := self.baseline.usable(test for test in tests if (test, engine) not in self._vouched):
            control = replace(trial, tests=unknown, control=engine, keep_going=True, patient=True)
            result = self.bench.run(control)
            if red := self.baseline.stand_ins(result.failures):
                explain_red_control(self.bench, self.baseline, control, red)
            if red or result.status == "finished":
                self._vouched.update((test, engine) for test in unknown if test not in red)
        return self.baseline.usable(test for test in tests if (test, engine) in self._vouched)

    def _control_of_whole_suite(self) -> Result:
        with self._whole_control_lock:
            if self._whole_control is None:
                trial = Trial(fresh=True, keep_going=True, set_aside=self.baseline.set_aside)
                self._whole_control = self.bench.run(trial, alone=True)
            return self._whole_control

    def _in_order(self, experiment: Experiment, tests: Sequence[str]) -> tuple[str, ...]:
        """The function's latest killers, then the new tests, then the rest; slow tests last."""
        killers = self._killers.get(experiment.place, ())

        def rank(test: str) -> tuple[bool, int, bool]:
            latest = killers.index(test) if test in killers else len(killers)
            return self.baseline.tests[test].seconds > _SLOW_SECONDS, latest, test not in self.baseline.new

        return tuple(sorted(spread(tests), key=rank))

    def _remember(self, experiment: Experiment, killer: Failure) -> None:
        if test := self.baseline.owner(killer.test):
            earlier = self._killers.get(experiment.place, ())
            self._killers[experiment.place] = tuple(dict.fromkeys([test, *earlier]))[:_REMEMBERED_KILLERS]


def _caught(result: Result, killers: tuple[Failure, ...], confirmed: bool = False) -> Outcome:
    timed_out = result.status == "timeout" and len(killers) <= 1
    return Outcome("timeout" if timed_out else "killed", killers, confirmed=confirmed)


def _invalid(why: str, result: Result) -> Outcome:
    telling = [line for line in result.output.splitlines() if line.strip() and not line.startswith(("#", "FAIL"))]
    line = telling[0 if result.status == "unbuilt" else -1] if telling else ""
    return Outcome(
        "invalid", reason=f"{why}: {code(line, 160)}." if line else f"{why}.", by_chance=result.status != "unbuilt"
    )

"""Turns a run of edited code into an outcome. A red test is a kill only if it is green without the edits."""

from dataclasses import replace

from mutators.model import Edits
from mutators.prose import code
from reviewbot.lab.baseline import Baseline, Trust
from reviewbot.lab.context import Lab
from reviewbot.lab.pool import Pool
from reviewbot.lab.trust import TRIES, check_in_parallel, repeat_alone, restart_if_news
from reviewbot.model.experiment import Failure, Outcome
from reviewbot.model.ids import TestId
from reviewbot.runners.scenario import Control, Result, SomeTests, WholeSuite


def by_tests(
    lab: Lab, baseline: Baseline, edits: Edits, tests: tuple[TestId, ...], keep_going: bool = False
) -> Outcome | None:
    """Decide by these tests alone. Return None where one was red and that may not be the doing of the edits."""
    scenario = SomeTests(edits, tests, keep_going, set_aside=baseline.set_aside)
    result = lab.pool.run(scenario)
    used_random, seen_twice = bool(result.random_state), False
    if result.status == "timeout":
        result, seen_twice = _with_more_time(lab.pool, baseline, scenario, result)
    passed = tuple(sorted(result.passed)) if keep_going else ()
    if result.green:
        return Outcome("survived", passed=passed, used_random=used_random)
    if result.status == "unbuilt":
        return _invalid("It does not build", result)
    trusted = lab.controls.green(lab.pool, baseline, baseline.reproducers(result.failures), scenario, result.engine)
    # The first test met the edit in a clean process, and the new tests have had their controls together. Any other
    # red may be chance, or an earlier test's doing, so it has to show again alone.
    in_doubt = trusted and result.passed and not (keep_going or seen_twice)
    if in_doubt and not lab.pool.run(replace(scenario, tests=trusted[:1], patient=True)).failures:
        return None
    believed = frozenset(trusted)
    killers = tuple(failure for failure in result.failures if baseline.reproducers([failure]) & believed)
    return replace(caught(result, killers), passed=passed, used_random=used_random) if killers else None


def by_whole_suite(lab: Lab, baseline: Baseline, edits: Edits, result: Result | None = None) -> Outcome:
    """Decide the plain way. `result` is that of a run of the whole suite with these edits, if there has been one."""
    result = result or lab.pool.run(WholeSuite(edits, set_aside=baseline.set_aside))
    if result.green:
        return survived_the_suite(lab.pool)
    if result.status == "unbuilt":
        return _invalid("It does not build", result)
    first_red = baseline.usable(baseline.owners(result.failures[:1])) if baseline.has_coverage else ()
    apart = by_tests(lab, baseline, edits, first_red) if first_red else None
    if apart and apart.killers:
        return caught(result, result.failures, confirmed=lab.pool.scope is None)
    return _by_control_and_repeat(lab, baseline, edits, result, first_red)


def survived_the_suite(pool: Pool) -> Outcome:
    """A survivor is confirmed only by the whole suite, and not by tests that stand in for it."""
    scope = pool.scope
    return Outcome("survived", confirmed=scope is None, tests_met=None if scope is None else len(scope))


def caught(result: Result, killers: tuple[Failure, ...], confirmed: bool = False) -> Outcome:
    timed_out = result.status == "timeout" and len(killers) <= 1
    return Outcome("timeout" if timed_out else "killed", killers, confirmed=confirmed)


def _by_control_and_repeat(
    lab: Lab, baseline: Baseline, edits: Edits, result: Result, first_red: tuple[TestId, ...]
) -> Outcome:
    """Decide a red run of the whole suite whose first red test is no killer apart from the suite."""
    pool, blamed = lab.pool, baseline.blamed(result.failures)
    control = lab.controls.whole_suite(pool, baseline)
    restart_if_news(baseline, Trust(red=blamed & baseline.blamed(control.failures)))
    if control.status != "finished":
        return _invalid("The unedited suite does not finish either", control)
    is_endless = result.status == "timeout" and result.busy
    again = result if is_endless else pool.run(WholeSuite(edits, set_aside=baseline.set_aside), alone=True)
    if again.status == "timeout" or blamed & baseline.blamed(again.failures):
        return caught(again, again.failures, confirmed=pool.scope is None)
    # It was red once and not twice: the test is flaky, or collided, or the edit makes it fail only now and then.
    restart_if_news(baseline, check_in_parallel(pool, baseline, first_red, repeat=True))
    if first_red and _fails_now_and_then(pool, baseline, SomeTests(edits, first_red, patient=True)):
        return caught(result, result.failures, confirmed=lab.pool.scope is None)
    why = "The suite fails in a different way each time" if again.failures else "The runner failed"
    return survived_the_suite(lab.pool) if again.green else _invalid(why, again)


def _fails_now_and_then(pool: Pool, baseline: Baseline, scenario: SomeTests) -> bool:
    """Tell whether steady tests fail in some runs of an edit, as when it leaves an order to chance."""
    result = pool.run(scenario)
    if result.green:
        _, flaky = repeat_alone(pool, baseline, Control(scenario.edits, scenario.tests, result.engine))
        restart_if_news(baseline, Trust(flaky=flaky))
        for _ in range(2 * TRIES):
            result = pool.run(scenario, alone=True)
            if not result.green:
                break
    return bool(result.failures)


def _with_more_time(pool: Pool, baseline: Baseline, scenario: SomeTests, timed_out: Result) -> tuple[Result, bool]:
    """Try again after a time-out. Return the result, and whether it shows the same test red a second time."""
    alone = not timed_out.busy  # a run that was waiting may have been starved by the other workers
    stuck = baseline.owner(timed_out.failures[-1].test) if timed_out.failures else None
    if stuck and not scenario.keep_going:
        again = pool.run(replace(scenario, tests=(stuck,), patient=True), alone)
        if not again.green:
            return again, True
    again = pool.run(replace(scenario, patient=True), alone)
    return again, again.status == "timeout"


def _invalid(why: str, result: Result) -> Outcome:
    is_unbuilt = result.status == "unbuilt"
    # Go starts its output with "# package" and ends it with "FAIL".
    telling = [line for line in result.output.splitlines() if line.strip() and not line.startswith(("#", "FAIL"))]
    if telling:
        why += f": {code(telling[0 if is_unbuilt else -1], 160)}"
    return Outcome("invalid", reason=f"{why}.", by_chance=not is_unbuilt)

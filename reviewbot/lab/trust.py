"""Unedited runs, which show which tests can be trusted."""

import threading
from collections.abc import Collection, Iterable

from reviewbot.lab.baseline import Baseline, Trust
from reviewbot.lab.pool import Pool
from reviewbot.model.ids import TestId
from reviewbot.runners.scenario import Control, Result, Scenario, SomeTests, WholeSuite

TRIES = 4  # runs of the same code in which a test must keep its colour
_CHEAP_SECONDS = 1.0


class StaleBaselineError(Exception):
    """The baseline trusts a test that it should not, so the work in hand has to start again with a better one."""

    def __init__(self, learned: Trust) -> None:
        self.learned = learned


def restart_if_news(baseline: Baseline, learned: Trust) -> None:
    if baseline.trust | learned != baseline.trust:
        raise StaleBaselineError(learned)


class Controls:
    """A control runs tests as an experiment did, but with no edit. This remembers them, so that none is run twice."""

    def __init__(self) -> None:
        self._green: set[tuple[TestId, str]] = set()  # a test, and an engine
        self._whole_suite: Result | None = None
        self._whole_suite_lock = threading.Lock()

    def green(
        self, pool: Pool, baseline: Baseline, tests: Collection[TestId], scenario: SomeTests, engine: str
    ) -> tuple[TestId, ...]:
        """Keep the tests that are green on the engine that ran `scenario`, with nothing changed."""
        if unknown := baseline.usable(test for test in tests if (test, engine) not in self._green):
            control = Control(scenario.edits, unknown, engine, scenario.set_aside)
            result = pool.run(control)
            if red := baseline.reproducers(result.failures):
                restart_if_news(baseline, _explain_red(pool, baseline, control, red))
            if red or result.status == "finished":
                self._green.update((test, engine) for test in unknown if test not in red)
        return baseline.usable(test for test in tests if (test, engine) in self._green)

    def whole_suite(self, pool: Pool, baseline: Baseline) -> Result:
        with self._whole_suite_lock:
            if self._whole_suite is None:
                self._whole_suite = pool.run(WholeSuite((), keep_going=True, set_aside=baseline.set_aside), alone=True)
            return self._whole_suite


def check_in_parallel(pool: Pool, baseline: Baseline, tests: Iterable[TestId], repeat: bool = False) -> Trust:
    """Run tests unedited on every worker at once. One that turns red is flaky, order-dependent, or collides."""
    chosen = baseline.usable(tests)
    if not baseline.has_coverage or not chosen:
        return Trust()
    scenario = SomeTests((), chosen, keep_going=True, patient=True)
    times = max(pool.width, TRIES) if repeat and baseline.seconds(chosen) < _CHEAP_SECONDS else pool.width
    results = pool.map(pool.run, [scenario] * times)
    red = baseline.owners(failure for result in results for failure in result.failures)
    return _explain_red(pool, baseline, scenario, red) if red else Trust()


def repeat_alone(pool: Pool, baseline: Baseline, unedited: Scenario) -> tuple[frozenset[TestId], frozenset[TestId]]:
    """Repeat a run with nothing beside it. Return the tests that are red every time, and those that are flaky."""
    red_by_run = [baseline.reproducers(pool.run(unedited, alone=True).failures) for _ in range(TRIES)]
    always = frozenset.intersection(*red_by_run)
    return always, frozenset.union(*red_by_run) - always


def _explain_red(pool: Pool, baseline: Baseline, unedited: Scenario, red: frozenset[TestId]) -> Trust:
    """Find out why tests that were green at head are red in an unedited run."""
    always, flaky = repeat_alone(pool, baseline, unedited)
    collide = bool(red - always - flaky - baseline.trust.flaky) and not pool.is_serial
    if collide:
        pool.make_serial()
    return Trust(flaky=flaky, order_dependent=always, collide=collide)

"""Finds the new tests that are red at head each time, through a fault in them or in the change."""

from reviewbot.lab.baseline import Baseline, Trust
from reviewbot.lab.context import Lab
from reviewbot.lab.trust import TRIES
from reviewbot.model.experiment import Failure
from reviewbot.model.ids import TestId
from reviewbot.runners.clock import OutOfTimeError
from reviewbot.runners.scenario import Scenario, SomeTests, WholeSuite

_RUNS_OF_THE_SUITE = 2


def find_failing_tests(lab: Lab, baseline: Baseline, red: frozenset[TestId]) -> tuple[tuple[Failure, ...], Trust]:
    """Return a failure for each new test among these that is proved to fail, and those that turn out to be flaky."""
    if not (new := tuple(sorted(red & baseline.new, key=baseline.position.__getitem__))):
        return (), Trust()
    lab.listener.stage("Running the red new tests again")
    try:
        always, ever = _repeat(lab, baseline, SomeTests((), new, keep_going=True, patient=True), TRIES)
        # One that is green alone may still be red after its neighbours, each time.
        if green_alone := set(new) - ever:
            in_the_suite, _ = _repeat(lab, baseline, WholeSuite((), keep_going=True), _RUNS_OF_THE_SUITE)
            always |= {test: failure for test, failure in in_the_suite.items() if test in green_alone}
        # A test that stops in its set-up or its own code may only lack something on this machine.
        failing = [
            test for test in new if test in always and baseline.tests[test].stop in ("check", "production", None)
        ]
        edited = {test.id for test in lab.plan.new_tests if test.edited}
        at_base = lab.merge_base.run(tuple(test for test in failing if baseline.tests[test].defined_as in edited))
    except OutOfTimeError:
        return (), Trust()
    long_red = baseline.owners(at_base.failures)
    return tuple(always[test] for test in failing if test not in long_red), Trust(flaky=frozenset(new) - always.keys())


def _repeat(lab: Lab, baseline: Baseline, scenario: Scenario, times: int) -> tuple[dict[TestId, Failure], set[TestId]]:
    """Return the first failure of each test that is red every time, and the tests that are red at least once."""
    by_run = []
    for _ in range(times):
        failures = lab.pool.run(scenario, alone=True).failures
        by_run.append({test: failure for failure in reversed(failures) if (test := baseline.owner(failure.test))})
    always = {test: failure for test, failure in by_run[0].items() if all(test in red for red in by_run)}
    return always, set().union(*by_run)

"""Traces a test that is green at the merge base and red at head to the fewest sites."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from mutators.model import Analysis, Site
from reviewbot.lab.baseline import Baseline, Trust
from reviewbot.lab.bisection import smallest
from reviewbot.lab.context import Lab
from reviewbot.lab.plan import putting_back, with_needed
from reviewbot.lab.pool import Pool
from reviewbot.lab.trust import repeat_alone
from reviewbot.model.evidence import Regression
from reviewbot.model.experiment import Failure
from reviewbot.model.ids import TestId, file_of, is_within
from reviewbot.runners.clock import OutOfTimeError
from reviewbot.runners.scenario import PlainTests, Result, WholeSuite

_MOST_SEARCHES = 5
_MOST_SINGLE_TRIES = 20
_REPEATS = 2  # one run on each side could be chance, and a regression blocks a merge
_FAULTS = ("check", "production")  # where a test stops otherwise, it may only lack something on this machine

Tests = tuple[TestId, ...]


def find_regressions(lab: Lab, baseline: Baseline, red: frozenset[TestId]) -> tuple[tuple[Regression, ...], Trust]:
    """Look into these red tests. Return the regressions among them, and which of them turn out to be flaky."""
    if not red:
        return (), Trust()
    lab.listener.stage("Checking the red tests at the merge base")
    found: list[Regression] = []
    flaky: frozenset[TestId] = frozenset()
    with suppress(OutOfTimeError):
        in_order = tuple(sorted(red, key=lambda test: baseline.position.get(test, -1)))
        at_base = lab.merge_base.run(in_order)
        were_green = at_base.passed
        suspects = tuple(test for test in in_order if test in were_green)
        red_apart: frozenset[TestId] = frozenset()
        if suspects:
            red_apart, flaky = repeat_alone(lab.pool, baseline, PlainTests((), suspects, keep_going=True))
        lost_with_their_file = tuple(sorted(test for test in were_green if file_of(test) in in_order))
        subtests = _newly_red_subtests(lab.pool, baseline, red - were_green, were_green)
        found += _red_apart(
            lab, tuple(test for test in suspects if test in red_apart) + lost_with_their_file + subtests
        )
        need_the_suite = (frozenset(suspects) - red_apart - flaky) | _failed_otherwise(baseline, at_base.failures)
        found += _red_only_in_the_suite(lab, baseline, need_the_suite & red)
        unknown = red - were_green - baseline.new - baseline.owners(at_base.failures)
        found += _red_under_a_new_id(lab, baseline, unknown)
    return tuple(found), Trust(flaky=flaky)


def culprit_sites(run: Callable[[PlainTests], Result], analysis: Analysis, test: TestId) -> list[Site]:
    """Return the fewest sites whose revert turns the test green, or none if putting sites back does not."""

    def turns_green(sites: list[Site]) -> bool:
        result = run(PlainTests(putting_back(analysis, sites), (test,)))
        return result.green and bool(result.passed)

    if sites := _fewest_sites(analysis, turns_green):
        return sites
    # The broken test may be one that still needs an old signature.
    everything = [*analysis.sites, *analysis.pinned]
    if analysis.pinned and turns_green(everything):
        return with_needed(analysis, smallest(everything, turns_green))
    # An edited test may need most of the change, and still be broken by one site.
    singles = analysis.sites[:_MOST_SINGLE_TRIES] if len(analysis.sites) > 1 else ()
    return next(([site] for site in singles if turns_green([site])), [])


def _failed_otherwise(baseline: Baseline, at_base: Sequence[Failure]) -> frozenset[TestId]:
    """Return the tests that failed at the merge base in another way than at head, perhaps for want of the suite."""
    cases = [(baseline.tests[failure.test], failure) for failure in at_base if failure.test in baseline.tests]
    return frozenset(case.id for case, failure in cases if case.stop == "check" and case.error != failure.message)


def _red_under_a_new_id(lab: Lab, baseline: Baseline, tests: frozenset[TestId]) -> Iterator[Regression]:
    """Yield the regressions among old tests whose ids the merge base lacks, as in a renamed file.

    With every site put back, their definitions stand for the merge base.
    """
    analysis = lab.plan.analysis
    suspects = tuple(sorted(test for test in tests & baseline.tests.keys() if baseline.tests[test].stop in _FAULTS))
    definitions = tuple(dict.fromkeys(baseline.tests[test].defined_as for test in suspects))
    for definition in definitions[:_MOST_SEARCHES] if analysis.sites else ():
        if not (sites := culprit_sites(lab.pool.run, analysis, definition)):
            continue
        at_head = PlainTests((), tuple(test for test in suspects if is_within(test, definition)), keep_going=True)
        always, _ = repeat_alone(lab.pool, baseline, at_head)
        put_back = PlainTests(putting_back(analysis, sites), (definition,))
        if always and all(lab.pool.run(put_back).green for _ in range(_REPEATS)):
            failures = tuple(failure for failure in lab.pool.run(at_head).failures if failure.test in always)
            if failures:
                yield Regression(failures, tuple(site.key for site in sites))


def _newly_red_subtests(
    pool: Pool, baseline: Baseline, long_red: frozenset[TestId], were_green: frozenset[TestId]
) -> Tests:
    """Return the subtests that the change breaks inside tests which are red at the merge base too."""
    subtests = {test: parent for test in were_green if (parent := baseline.owner(test)) and parent in long_red}
    for _ in range(_REPEATS):
        if subtests:
            result = pool.run(PlainTests((), tuple(sorted(set(subtests.values()))), keep_going=True), alone=True)
            subtests = {failure.test: subtests[failure.test] for failure in result.failures if failure.test in subtests}
    return tuple(subtests)


def _fewest_sites(analysis: Analysis, turns_green: Callable[[list[Site]], bool]) -> list[Site]:
    return smallest(analysis.sites, turns_green) if analysis.sites and turns_green(list(analysis.sites)) else []


def _red_apart(lab: Lab, tests: Tests) -> Iterator[Regression]:
    """Yield the regressions among tests that are red even when they run apart from the suite."""
    for _ in range(_REPEATS):
        still_green = lab.merge_base.run(tests).passed
        tests = tuple(test for test in tests if test in still_green)
    if tests:
        failures = lab.pool.run(PlainTests((), tests, keep_going=True)).failures
        yield from _by_cause(lab.pool, lab.plan.analysis, tests, failures)


def _by_cause(pool: Pool, analysis: Analysis, tests: Tests, failures: tuple[Failure, ...]) -> Iterator[Regression]:
    for _ in range(_MOST_SEARCHES):
        if not failures:
            return
        first, *unexplained = failures
        own = [test for test in tests if is_within(first.test, test) or is_within(test, first.test)]
        sites = culprit_sites(pool.run, analysis, own[0]) if own else []
        if sites and unexplained:
            result = pool.run(PlainTests(putting_back(analysis, sites), tests, keep_going=True))
            still_red = {failure.test for failure in result.failures}
            unexplained = [failure for failure in unexplained if failure.test in still_red]
        explained = tuple(failure for failure in failures if failure not in unexplained)
        yield Regression(explained, tuple(site.key for site in sites))
        failures = tuple(unexplained)
    if failures:
        yield Regression(failures, ())


def _red_only_in_the_suite(lab: Lab, baseline: Baseline, tests: frozenset[TestId]) -> Iterator[Regression]:
    """Yield the regression of tests that pass by themselves, as when the change lets state leak between tests."""
    failures: tuple[Failure, ...] = ()
    for _ in range(_REPEATS):
        if not tests or not (tests := tests & lab.merge_base.passing_in_the_suite(lab.pool.scope)):
            return
        result = lab.pool.run(WholeSuite((), keep_going=True), alone=True)
        failures = tuple(failure for failure in result.failures if baseline.owner(failure.test) in tests)
        tests = baseline.owners(failures)
    if not failures:
        return
    analysis, first = lab.plan.analysis, baseline.owner(failures[0].test)

    def turns_green(sites: list[Site]) -> bool:
        return first in lab.pool.run(WholeSuite(putting_back(analysis, sites), keep_going=True)).passed

    yield Regression(failures, tuple(site.key for site in _fewest_sites(analysis, turns_green)))

"""Traces a test that is green at the merge base and red at head to the fewest sites."""

from collections.abc import Callable

from mutators.model import Analysis, Site
from reviewbot.lab.baseline import Baseline, tell_flaky_from_steady
from reviewbot.lab.bench import Bench
from reviewbot.lab.evidence import Regression
from reviewbot.lab.plan import closure
from reviewbot.lab.smallest import smallest
from reviewbot.runners.protocol import Failure, Result, Trial

_MOST_SEARCHES = 5


def regressions(
    bench: Bench, baseline: Baseline, analysis: Analysis, at_base: Callable[[tuple[str, ...]], Result]
) -> list[Regression]:
    if not baseline.red:
        return []
    red = tuple(sorted(baseline.red, key=baseline.position.__getitem__))
    files = [test for test in red if "::" not in test]  # they cannot be collected at head
    were_green = at_base(red).passed
    suspects = tuple(test for test in red if test in were_green)
    lost_with_file = tuple(sorted(test for test in were_green if test.partition("::")[0] in files))
    if not suspects and not lost_with_file:
        return []
    # One run on each side could be chance, and this finding blocks a merge.
    steady = tell_flaky_from_steady(bench, baseline, Trial(tests=suspects, fresh=True)) if suspects else frozenset()
    tests = tuple(test for test in suspects if test in steady) + lost_with_file
    for _ in range(2 if tests else 0):
        passed = at_base(tests).passed
        tests = tuple(test for test in tests if test in passed)
    if not tests:
        return []
    failures = bench.run(Trial(tests=tests, fresh=True, keep_going=True)).failures
    found: list[Regression] = []
    while failures:
        own = tuple(test for test in tests if test.startswith(baseline.owner(failures[0].test) or failures[0].test))
        sites = culprit_sites(bench, analysis, own[:1]) if own and len(found) < _MOST_SEARCHES else []
        still = _still_red(bench, analysis, sites, tests, failures) if sites or len(found) < _MOST_SEARCHES else ()
        found.append(
            Regression(tuple(each for each in failures if each not in still), tuple(site.key for site in sites))
        )
        failures = still
    return found


def culprit_sites(bench: Bench, analysis: Analysis, tests: tuple[str, ...]) -> list[Site]:
    """Empty where putting every site back does not turn the tests green either."""

    def turns_green(sites: list[Site]) -> bool:
        result = bench.run(Trial(analysis.revert(closure(analysis, sites)), tests, fresh=True))
        return result.green and bool(result.passed)

    if analysis.sites and turns_green(list(analysis.sites)):
        return smallest(analysis.sites, turns_green)
    # An edited test may need most of the change, and still be broken by one site.
    return next(([site] for site in analysis.sites[:20] if len(analysis.sites) > 1 and turns_green([site])), [])


def _still_red(
    bench: Bench, analysis: Analysis, sites: list[Site], tests: tuple[str, ...], failures: tuple[Failure, ...]
) -> tuple[Failure, ...]:
    """The failures after the first that have another cause than `sites`."""
    if not sites or len(failures) == 1:
        return failures[1:]
    result = bench.run(Trial(analysis.revert(closure(analysis, sites)), tests, fresh=True, keep_going=True))
    red = {failure.test for failure in result.failures}
    return tuple(failure for failure in failures[1:] if failure.test in red)

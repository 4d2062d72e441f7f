"""Traces a test that is green at the merge base and red at head to the fewest sites."""

from collections.abc import Callable, Iterator

from mutators.model import Analysis, Site
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.bench import Bench
from reviewbot.lab.merge_base import MergeBase
from reviewbot.lab.plan import closure
from reviewbot.lab.smallest import smallest
from reviewbot.lab.trust import always_red
from reviewbot.model.evidence import Regression
from reviewbot.model.experiment import Failure
from reviewbot.runners.protocol import Result, Trial

_MOST_SEARCHES = 5
_MOST_SINGLE_TRIES = 20
_REPEATS = 2  # one run on each side could be chance, and this finding blocks a merge

Tests = tuple[str, ...]


def regressions(
    bench: Bench, baseline: Baseline, analysis: Analysis, base: MergeBase, red: frozenset[str]
) -> Iterator[Regression]:
    in_order = tuple(sorted(red, key=lambda test: baseline.position.get(test, -1)))
    were_green = base.passing(in_order) if red else frozenset()
    suspects = tuple(test for test in in_order if test in were_green)
    steady = always_red(bench, baseline, Trial(tests=suspects, fresh=True)) if suspects else frozenset()
    lost_with_file = tuple(sorted(test for test in were_green if test.partition("::")[0] in red))
    tests = tuple(test for test in suspects if test in steady) + lost_with_file
    for _ in range(_REPEATS if tests else 0):
        tests = tuple(filter(base.passing(tests).__contains__, tests))
    if tests:
        failures = bench.run(Trial(tests=tests, fresh=True, keep_going=True)).failures
        yield from _by_cause(bench, analysis, tests, failures)
    if green_apart := frozenset(suspects) - steady - baseline.flaky:
        yield from _only_in_the_suite(bench, baseline, analysis, base, green_apart)


def culprit_sites(run: Callable[[Trial], Result], analysis: Analysis, test: str, in_suite: bool = False) -> list[Site]:
    """Empty where putting sites back does not turn the test green."""

    def turns_green(sites: list[Site]) -> bool:
        edits = analysis.revert(closure(analysis, sites))
        result = run(Trial(edits, None if in_suite else (test,), fresh=True, keep_going=in_suite))
        return test in result.passed if in_suite else result.green and bool(result.passed)

    if analysis.sites and turns_green(list(analysis.sites)):
        return smallest(analysis.sites, turns_green)
    # An edited test may need most of the change, and still be broken by one site.
    singles = analysis.sites[:_MOST_SINGLE_TRIES] if len(analysis.sites) > 1 and not in_suite else ()
    return next(([site] for site in singles if turns_green([site])), [])


def _by_cause(bench: Bench, analysis: Analysis, tests: Tests, failures: tuple[Failure, ...]) -> Iterator[Regression]:
    for _ in range(_MOST_SEARCHES):
        if not failures:
            return
        first, *others = failures
        own = [test for test in tests if _within(first.test, test) or _within(test, first.test)]
        sites = culprit_sites(bench.run, analysis, own[0]) if own else []
        if sites and others:
            edits = analysis.revert(closure(analysis, sites))
            red = {each.test for each in bench.run(Trial(edits, tests, fresh=True, keep_going=True)).failures}
            others = [failure for failure in others if failure.test in red]
        yield Regression(tuple(each for each in failures if each not in others), tuple(site.key for site in sites))
        failures = tuple(others)
    if failures:
        yield Regression(failures, ())


def _only_in_the_suite(
    bench: Bench, baseline: Baseline, analysis: Analysis, base: MergeBase, tests: frozenset[str]
) -> Iterator[Regression]:
    """Tests that pass by themselves, as when the change lets state leak from one test to the next."""
    failures: list[Failure] = []
    for _ in range(_REPEATS):
        if tests := tests & base.passing(None):
            result = bench.run(Trial(fresh=True, keep_going=True), alone=True)
            failures = [failure for failure in result.failures if baseline.owner(failure.test) in tests]
            tests = baseline.owners(failures)
        if not tests:
            return
    sites = culprit_sites(bench.run, analysis, baseline.owner(failures[0].test) or "", in_suite=True)
    yield Regression(tuple(failures), tuple(site.key for site in sites))


def _within(inner: str, outer: str) -> bool:
    return inner == outer or inner.startswith((f"{outer}::", f"{outer}[", f"{outer}/"))

"""Judges each new test by what it does when it runs, where no planned experiment has made a check of it fail."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from mutators.model import NewTest
from mutators.turns import in_turn
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.plan import Plan
from reviewbot.lab.pool import Pool
from reviewbot.lab.tests.can_fail import Probes
from reviewbot.lab.tests.sample import is_named, production_lines, sample_for, trace_tests, words_at
from reviewbot.model.evidence import Conduct
from reviewbot.model.experiment import Experiment, Run
from reviewbot.model.ids import TestId
from reviewbot.runners.protocol import Trace
from reviewbot.runners.scenario import AllTests, SomeTests

_MOST_TESTS = 40
_SLOWEST_TEST = 5.0  # seconds, for all its cases
_MUTANTS_OF_A_TEST = 24
_SECONDS_FOR_OLDER_TESTS = 20  # of the suite at head, in the search for what only a new test catches
_MOST_RUNS_OF_OLDER_TESTS = 12


@dataclass(frozen=True)
class Conducts:
    by_test: Mapping[TestId, Conduct] = field(default_factory=dict)
    sampled: tuple[Experiment, ...] = ()  # the mutants that they name


@dataclass(frozen=True)
class SampleResult:
    """This is what came of one test's sample."""

    caught: tuple[Experiment, ...] = ()  # by a check
    passed: tuple[Experiment, ...] = ()
    crashed: tuple[Experiment, ...] = ()


def watch_new_tests(pool: Pool, baseline: Baseline, plan: Plan, decided: Sequence[Run], probes: Probes) -> Conducts:
    if not plan.leads:
        return Conducts()
    tests = _unproved_tests(baseline, plan, decided, probes)
    traces = trace_tests(pool, baseline, tests)
    words = {test.id: words_at(plan.head.read(test.lines.path), test.lines) for test in tests}
    samples = sample_for(plan, traces, words)
    pool.prepare([mutant.edits for sample in samples.values() for mutant in sample[:_MUTANTS_OF_A_TEST]])
    traced = [test for test in tests if test.id in traces]
    # Where only tests change, the sample is all that there is to say what a sound one is worth.
    tests_alone = not any(experiment.skip is None for experiment in plan.experiments)

    def watch(test: NewTest) -> tuple[Conduct, SampleResult]:
        tried, untried = samples[test.id][:_MUTANTS_OF_A_TEST], samples[test.id][_MUTANTS_OF_A_TEST:]
        result = _try_sample(pool, baseline, test, tried, enough=3 if tests_alone else 1)
        accepted = _accepted(test, words[test.id], result, untried)
        conduct = Conduct(
            was_sampled=True,
            runs_no_production=_runs_no_production(pool, baseline, plan, test, traces[test.id]),
            catches=result.caught[0].id if result.caught and tests_alone else None,
            accepts=accepted[0].id if accepted and not result.caught else None,
            can_fail=bool(result.caught),
        )
        return conduct, result

    watched = dict(zip((test.id for test in traced), pool.map(watch, traced), strict=True))
    conducts = {test: conduct for test, (conduct, _) in watched.items()}
    if tests_alone and pool.scope is None:
        caught = {test.id: watched[test.id][1].caught for test in traced if not test.edited}
        for test, mutant in _caught_by_no_older_test(pool, baseline, caught).items():
            conducts[test] = replace(conducts[test], catches=mutant.id, is_sole_catcher=True)
    named = {key for conduct in conducts.values() for key in (conduct.catches, conduct.accepts)}
    sampled = {mutant.id: mutant for sample in samples.values() for mutant in sample if mutant.id in named}
    return Conducts(conducts, tuple(sampled.values()))


def _accepted(
    test: NewTest, words: Collection[str], result: SampleResult, untried: Sequence[Experiment]
) -> list[Experiment]:
    """Return the emptied bodies and wrong values that a test lets through although it is about them."""
    accepted = [mutant for mutant in result.passed if mutant.form in ("body", "value")]
    named = [mutant for mutant in accepted if is_named(mutant, words)]
    if untried and result.crashed:  # a sound check may wait behind the crashes
        accepted = named = [] if any(is_named(mutant, words) for mutant in untried) else named
    if any(mutant.form == "body" and is_named(mutant, words) for mutant in result.crashed):
        # It needs work that may be past all mutants, as in SQL. So only a wrong value that it gets counts against it.
        return [mutant for mutant in named if mutant.form == "value" and not is_named(mutant, test.ignores_results_of)]
    return accepted


def _unproved_tests(baseline: Baseline, plan: Plan, decided: Sequence[Run], probes: Probes) -> list[NewTest]:
    """Return the tests with a new check, of which none was seen to fail for an edit of code that the test runs."""
    proved: set[TestId] = set()
    for run in decided:
        reach = run.experiment.reach
        failed = baseline.owners(
            failure for failure in run.outcome.killers + probes.get(run.id, ()) if failure.by_check
        )
        proved |= failed & baseline.covering(reach) if baseline.is_exact(reach) else failed
    tests = []
    for test in plan.new_tests:
        cases = frozenset(baseline.cases[test.id])
        is_sound_here = cases & baseline.green and len(baseline.usable(cases)) == len(cases)
        has_new_check = any(not (check.at_base or check.dead) for check in test.checks)
        if is_sound_here and has_new_check and cases.isdisjoint(proved) and baseline.seconds(cases) <= _SLOWEST_TEST:
            tests.append(test)
    return tests[:_MOST_TESTS]


def _try_sample(
    pool: Pool, baseline: Baseline, test: NewTest, sample: Sequence[Experiment], enough: int
) -> SampleResult:
    """Run a test under one mutant after another, until `enough` of them have made a check fail."""
    cases = baseline.usable(baseline.cases[test.id])
    caught, passed, crashed = [], [], []
    for mutant in sample:
        result = pool.run(SomeTests(mutant.edits, cases, keep_going=True))
        if any(failure.by_check for failure in result.failures):
            caught.append(mutant)
        elif result.green:
            passed.append(mutant)
        elif result.failures:
            crashed.append(mutant)
        if len(caught) == enough:
            break
    return SampleResult(tuple(caught), tuple(passed), tuple(crashed))


def _runs_no_production(pool: Pool, baseline: Baseline, plan: Plan, test: NewTest, trace: Trace) -> bool:
    if production_lines(plan, trace) or not trace.complete or trace.reads_data or test.reads_production:
        return False
    # A test of a helper that the change adds or edits in another file has no production code to run.
    helpers = [file.path for file in plan.project.sources.tests if file.path != test.lines.path]
    if any(trace.lines.get(path) for path in helpers):
        return False
    # Another test of the same trace may have filled a cache for it.
    alone = trace_tests(pool, baseline, [test]).get(test.id)
    return alone is not None and not production_lines(plan, alone)


def _caught_by_no_older_test(
    pool: Pool, baseline: Baseline, caught: Mapping[TestId, Sequence[Experiment]]
) -> dict[TestId, Experiment]:
    """Find for these added tests a mutant that the suite lets through without them, as far as a few runs allow."""
    added = frozenset(case for test in caught for case in baseline.cases[test])
    # An emptied body comes first in a sample, and is what older tests are the most likely to catch.
    mutants = in_turn(*map(reversed, caught.values()))
    affordable = min(_MOST_RUNS_OF_OLDER_TESTS, int(_SECONDS_FOR_OLDER_TESTS / max(baseline.survey.seconds, 0.1)))
    tried = list(dict.fromkeys(mutants))[:affordable]
    results = pool.map(pool.run, [AllTests(mutant.edits, baseline.set_aside | added) for mutant in tried])
    missed = [mutant for mutant, result in zip(tried, results, strict=True) if result.green]
    return {test: mutant for test, mutants in caught.items() for mutant in reversed(mutants) if mutant in missed}

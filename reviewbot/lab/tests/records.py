"""Sums up how each new test behaved, at head and under the experiments."""

from collections.abc import Sequence
from typing import Literal

from mutators.model import NewTest
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.tests.can_fail import Probes, unreached_checks
from reviewbot.model.evidence import AtHead, TestRecord
from reviewbot.model.experiment import Run
from reviewbot.model.ids import TestId


def record_of(test: NewTest, baseline: Baseline, runs: Sequence[Run], probes: Probes | None) -> TestRecord:
    """Make a test's record. `probes` is None unless every experiment was decided and then probed."""
    cases = frozenset(baseline.cases[test.id])
    kills = {}
    for run in runs:
        failures = run.outcome.killers + (probes or {}).get(run.id, ())
        if own := [failure for failure in failures if baseline.owner(failure.test) in cases]:
            kills[run.id] = any(failure.by_check for failure in own)
    at_head = _colour_at_head(baseline, cases)
    revert_all = next((run for run in runs if run.experiment.kind == "revert-all"), None)
    under_revert_all: Literal["green", "red"] | None = None
    if revert_all and at_head == "green":
        if revert_all.id in kills:
            under_revert_all = "red"
        elif revert_all.outcome.name == "survived" or cases & baseline.green <= set(revert_all.outcome.passed):
            under_revert_all = "green"
    ran_the_body = baseline.survey.reached.get(test.body)
    if ran_the_body is None and test.unrunnable and not cases and not baseline.green <= baseline.untraced:
        ran_the_body = frozenset()  # a table that nothing ranges over has no statement for coverage to watch
    return TestRecord(
        test=test,
        at_head=at_head,
        body_ran=None if ran_the_body is None else bool(ran_the_body),
        unreached=unreached_checks(baseline, test),
        runs=tuple(run.id for run in runs if not cases.isdisjoint(baseline.covering(run.experiment.reach))),
        kills=kills,
        under_revert_all=under_revert_all,
        probed=probes is not None and baseline.has_coverage and cases.isdisjoint(baseline.trust.order_dependent),
    )


def _colour_at_head(baseline: Baseline, cases: frozenset[TestId]) -> AtHead:
    if cases & baseline.trust.flaky:
        return "flaky"
    if cases & baseline.trust.red:
        return "red"
    if cases & baseline.green:
        return "green"
    return "skipped" if cases else "not run"

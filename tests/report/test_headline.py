import pytest
from msgspec.structs import replace

from reviewbot.model.report import Shard
from reviewbot.report.headline import headline, verdict_tone
from tests.report.samples import ALIASING, CLEAN, FAILING, INCONCLUSIVE, finding

R1, R2, *OTHERS = CLEAN.experiments
SKIPPED = replace(R2, outcome="skipped", killed_by=())
OPERATOR = replace(R2, kind="operator", outcome="survived", killed_by=())
SHARD = Shard(index=1, count=2, review="a", evidence={})
REGRESSION = finding(kind="regression", severity="major")


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        (CLEAN, "LGTM: the tests hold both changed sites and both terms"),
        (replace(CLEAN, sites=()), "LGTM: the tests hold both changed sites and both terms"),
        (
            replace(CLEAN, experiments=(R1, SKIPPED)),
            "No blockers: the tests hold the one changed site tried; 1 changed site not tried",
        ),
        (
            replace(CLEAN, experiments=(SKIPPED,), new_tests=()),
            "No blockers: nothing was proved; 1 changed site not tried",
        ),
        (replace(CLEAN, experiments=()), "LGTM: both new tests can fail"),
        (replace(CLEAN, experiments=(), new_tests=()), "No blockers: there was no experiment to run"),
        (
            replace(FAILING, verdict="pass", findings=()),
            "No blockers: the tests hold 1 of 2 changed sites and 1 of 2 terms",
        ),
        (
            replace(FAILING, verdict="pass", findings=(finding(), finding(severity="note"))),
            "No blockers, 1 minor finding and 1 note: the tests hold 1 of 2 changed sites and 1 of 2 terms",
        ),
        (
            replace(CLEAN, unreviewed=("page.html",), suites=(replace(CLEAN.suites[0], set_aside=("a::b", "a::c")),)),
            "No blockers: the tests hold both changed sites and both terms; 2 tests set aside; "
            "1 changed file not reviewed",
        ),
        (replace(CLEAN, experiments=(OPERATOR,)), "No blockers: the tests hold 0 of 1 operator"),
        (FAILING, "Not LGTM: 1 of 2 changed sites can be put back and the tests stay green"),
        (replace(FAILING, findings=(ALIASING, finding())), "Not LGTM: a new test compares an object with itself"),
        (
            replace(FAILING, findings=(*FAILING.findings, REGRESSION, REGRESSION)),
            "Not LGTM: 2 tests that passed at the merge base now fail",
        ),
        (
            replace(FAILING, fail_on="minor", findings=(finding(),)),
            "Not LGTM: a function can be broken and the tests stay green",
        ),
        (
            replace(FAILING, verdict="pass", fail_on="never", findings=(ALIASING,)),
            "Not LGTM, but not blocking: a new test compares an object with itself",
        ),
        (replace(INCONCLUSIVE, problems=(), shard=SHARD), "Shard 1 of 2 is done: merge the shards for a verdict"),
        (replace(INCONCLUSIVE, shard=SHARD), "No verdict: nothing was tested"),
        (INCONCLUSIVE, "No verdict: nothing was tested"),
        (replace(CLEAN, verdict="inconclusive"), "No verdict: the review did not finish"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_headline_claims_no_more_than_the_report_shows(report, expected):
    assert headline(report) == expected


def test_only_a_pass_that_proved_something_looks_good():
    reports = [CLEAN, FAILING, INCONCLUSIVE, replace(CLEAN, experiments=(), new_tests=())]
    assert [verdict_tone(report) for report in reports] == ["good", "bad", "neutral", "neutral"]

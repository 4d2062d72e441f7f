import pytest
from msgspec.structs import replace

from reviewbot.model.report import Shard
from reviewbot.report.headline import headline, opening, verdict_tone
from tests.report.samples import ALIASING, CLEAN, FAILING, INCONCLUSIVE, finding

R1, R2, *OTHERS = CLEAN.experiments
SKIPPED = replace(R2, outcome="skipped", killed_by=())
OPERATOR = replace(R2, kind="operator", outcome="survived", killed_by=())
SHARD = Shard(index=1, count=2, review="a", evidence={})
REGRESSION = finding(kind="regression", severity="major")


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        (CLEAN, "LGTM: the tests caught all 4 edits"),
        (replace(CLEAN, sites=()), "LGTM: the tests caught all 4 edits"),
        (
            replace(CLEAN, experiments=(R1, SKIPPED)),
            "No blockers, with caveats: the tests caught the one edit",
        ),
        (
            replace(CLEAN, experiments=(SKIPPED,), new_tests=()),
            "No blockers, with caveats: nothing was proved",
        ),
        (replace(CLEAN, experiments=()), "LGTM: both new tests can catch a fault"),
        (replace(CLEAN, experiments=(), new_tests=()), "No blockers: there was no experiment to run"),
        (
            replace(FAILING, verdict="pass", findings=()),
            "No blockers: the tests caught 2 of 4 edits",
        ),
        (
            replace(FAILING, verdict="pass", findings=(finding(), finding(severity="note"))),
            "No blockers, 1 minor finding and 1 note: the tests caught 2 of 4 edits",
        ),
        (
            replace(CLEAN, unreviewed=("page.html",), suites=(replace(CLEAN.suites[0], set_aside=("a::b", "a::c")),)),
            "No blockers, with caveats: the tests caught all 4 edits",
        ),
        (replace(CLEAN, experiments=(OPERATOR,)), "No blockers: the tests caught 0 of 1 edit"),
        (FAILING, "Not LGTM: 1 of 2 changed sites can be put back and the tests stay green"),
        (replace(FAILING, findings=(ALIASING, finding())), "Not LGTM: a new test compares an object with itself"),
        (
            replace(FAILING, findings=(*FAILING.findings, REGRESSION, REGRESSION)),
            "Not LGTM: tests that passed at the merge base now fail",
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


def test_what_was_left_out_stands_under_the_headline_and_not_in_it():
    suites = (replace(CLEAN.suites[0], set_aside=("a::b", "a::c")),)
    report = replace(CLEAN, experiments=(R1, SKIPPED, *OTHERS), unreviewed=("page.html",), suites=suites)
    assert opening(report)[1:] == [
        "Undid 1 changed site and broke new code in 2 ways, one at a time.",
        "Left out: 1 edit, 2 tests that did not pass here and 1 changed file.",
    ]

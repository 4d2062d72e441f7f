"""Every format shows a finding's table, and keeps what is not settled in one list."""

import re

import pytest
from msgspec.structs import replace

from reviewbot.cli.rerun.replay import steps_of
from reviewbot.model.report import ReportedEffect
from reviewbot.report import markdown, page, sarif, terminal
from tests.report.samples import ALIASING, DOUBT, FAILING, ROWS, SHARED


@pytest.fixture
def formats(capsys):
    def render(report):
        terminal.print_report(report)
        return [capsys.readouterr().out, markdown.summary(report), page.encode(report).decode()]

    return render


def test_every_format_shows_each_row(formats):
    report = replace(FAILING, findings=(SHARED,))
    for text in (*formats(report), markdown.inline_comment(report, SHARED), sarif.encode(report).decode()):
        assert "No test has a manager." in text
        assert "Not settled. Both versions did the same on 3 calls." in text


def test_a_patch_that_two_findings_carry_is_shown_once(formats):
    first = replace(SHARED, fix=ALIASING.fix, advice="Read it:")
    for text in formats(replace(FAILING, findings=(first, replace(first, id="other", line=9)))):
        text = re.sub(r"<summary>For a coding agent.*?</details>", "", text, flags=re.DOTALL)
        assert [text.count(part) for part in ("deepcopy", "Read it:", "is the fix for", "closes this too")] == [1] * 4


def test_a_long_table_names_the_places_of_the_rest():
    rows = tuple(replace(ROWS[0], line=line) for line in range(1, 11))
    text = markdown.inline_comment(FAILING, replace(SHARED, survivors=rows))

    assert (text.count("No test has a manager."), "And 2 more, at `store/rest.py:9` and" in text) == (8, True)


def test_what_is_not_settled_is_one_list_with_reasons_and_no_heading_of_its_own(formats):
    for text in formats(replace(FAILING, findings=(DOUBT, replace(DOUBT, id="other")))):
        assert (
            text.count("Not settled: 2 missed edits"),
            text.count("did the same on 3 calls"),
            DOUBT.title in text,
        ) == (
            1,
            2,
            False,
        )


def test_the_table_of_sites_says_how_often_a_site_did_the_same():
    same = replace(FAILING.experiments[0], effect=ReportedEffect(name="same", calls=3, variations=40))
    text = markdown.summary(replace(FAILING, verdict="pass", findings=(), experiments=(same, *FAILING.experiments[1:])))

    assert "| same | both versions did the same on 3 calls and 40 variations |" in text


def test_a_rerun_repeats_each_row_and_then_the_fix():
    patches = {experiment.id: experiment.patch for experiment in FAILING.experiments}
    steps = steps_of(replace(SHARED, fix="fix"), FAILING)

    assert [(step.patches, step.expected_green) for step in steps] == [
        ((patches["t2"],), True),
        ((patches["r1"],), True),
        (("fix", patches["t2"]), False),
    ]

"""`--brief` and the block to paste say only what to do."""

import pytest
from msgspec.structs import replace

from reviewbot.report import brief, markdown, terminal
from tests.report.samples import ALIASING, CLEAN, CREATE, DOUBT, FAILING, INCONCLUSIVE, ROWS, SHARED, UNGUARDED, finding

ROW = replace(ROWS[0], experiments=("r1",), fix_test=CREATE)
FIXED = replace(UNGUARDED, fix=ALIASING.fix, survivors=(ROW,))
VACUOUS = finding("0ac005", "vacuous-test", test=CREATE, experiments=("r1",), advice="Check the result.")


@pytest.fixture
def printed(capsys):
    def render(report):
        terminal.print_brief(report)
        return capsys.readouterr().out.splitlines()

    return render


def test_each_finding_gets_its_place_a_sentence_and_what_closes_it(printed):
    assert printed(replace(FAILING, findings=(ALIASING, finding(advice="Add a test."), DOUBT)))[1:] == [
        "",
        "tests/test_rest.py:4: major: `test_create` compares `want` with itself.",
        "  Run `reviewbot fix 4f1c2a`.",
        "",
        "store/rest.py:2: minor: No test needs `manager=options.manager`.",
        "  With the argument `manager=options.manager` removed, the tests stay green.",
        "  Add a test.",
        "",
        "Next: `reviewbot fix` applies 1 patch. Do the rest by hand, then review again.",
    ]


def test_only_a_finished_review_with_no_major_or_minor_leaves_nothing_to_do(printed):
    reports = [CLEAN, replace(CLEAN, findings=(DOUBT,)), INCONCLUSIVE, replace(CLEAN, findings=(finding(),))]
    assert [printed(report)[-1] == "Nothing to do." for report in reports] == [True, True, False, False]


def test_a_failing_test_comes_before_any_patch(printed):
    red = finding("4ed000", "failing-test", "major", title="`test_a` fails")
    text = "\n".join(printed(replace(FAILING, findings=(red, ALIASING))))
    assert ("`test_a` fails" in text, "reviewbot fix" in text, "before anything else" in text) == (True, False, True)


def test_a_row_that_the_fix_leaves_open_is_listed(printed):
    rows = ROWS[0], replace(ROWS[0], line=3, missing="No test has a name.", beyond_fix=True)
    text = "\n".join(printed(replace(FAILING, findings=(replace(SHARED, survivors=rows, fix=ALIASING.fix),))))
    assert ("No test has a name." in text, "No test has a manager." in text, "by hand" in text) == (
        True,
        False,
        True,
    )


@pytest.mark.parametrize(
    ("other", "fixer", "closes"),
    [
        (UNGUARDED, ALIASING, True),
        (replace(UNGUARDED, experiments=("r2",)), ALIASING, False),
        (VACUOUS, FIXED, True),
        (VACUOUS, replace(FIXED, survivors=(replace(ROW, fix_test="tests/test_rest.py::test_added"),)), False),
        (VACUOUS, replace(FIXED, survivors=(replace(ROW, experiments=("t2", "r1")),)), False),
    ],
    ids=["site of an alias", "another site", "check in the weak test", "a test beside it", "a check for another edit"],
)
def test_a_fix_closes_another_finding_only_by_mending_the_test_at_fault(other, fixer, closes):
    assert (brief.closed_by(other, [fixer]) is fixer) == closes


def test_the_block_to_paste_holds_each_patch_once_and_whole():
    text = markdown.summary(replace(FAILING, findings=(FIXED, replace(FIXED, id="other", line=9))))
    block = text.partition("For a coding agent")[2].partition("</details>")[0]
    assert (block.count(ALIASING.fix), "shown for `store/rest.py:7` closes this too." in block) == (1, True)
    assert "coding agent" not in markdown.summary(CLEAN)

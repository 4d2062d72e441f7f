import random
import re
from html.parser import HTMLParser

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options
from msgspec.structs import replace

from reviewbot.report.escaping import markdown_cell, markdown_prose
from reviewbot.report.markdown import inline_comment, summary
from tests.report.samples import ALIASING, CLEAN, CROWDED, FAILING, INCONCLUSIVE, MARKUP, diff, finding, forged

OUR_TAGS = {"h2", "h3", "p", "code", "pre", "strong", "ul", "li", "details", "summary", "hr"}
OUR_TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}
# What GitHub looks for outside code once the Markdown is HTML.
ACTED_ON = re.compile(r"@|#\d|GH-\d|://|www\.|[0-9a-f]{7}|:\w+:|\$")


class Rendered(HTMLParser):
    """Markdown as GitHub's own parser reads it."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.open, self.plain, self.code = [], [], "", []
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, options=Options.CMARK_OPT_UNSAFE))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag
        self.plain += " "

    def handle_comment(self, text):
        self.tags.append("comment")

    def handle_data(self, text):
        if "code" in self.open:
            self.code.append(text)
        else:
            self.plain += text


def test_a_failing_review_gives_verdict_findings_caveats_and_tables_in_that_order():
    text = summary(FAILING, round_note="Round 2: 1 finding closed.")
    expected = [
        "## Not LGTM",
        "Reviewed `cb9c576` against merge base `67b4e23`, with 12 tests. Round 2: 1 finding closed.",
        "Next: on this branch, `reviewbot run` followed by `reviewbot fix`",
        "### Major · `tests/test_rest.py:4` · `test_create` compares `want` with itself",
        "| at the check | `Options(dry_run=False)` |",
        "Take a snapshot first.",
        "+    assert got == expected",
        "`reviewbot rerun 4f1c2a` · `reviewbot fix 4f1c2a`",
        "### Minor",
        "153 commits behind",
        "adds a suppression at `store/rest.py:9`",
        "<summary>For a coding agent",
        "<summary>What was tried",
        "| **missed** |",
        "| `store/rest.py:10` | `Request(raw=Options())` put back | caught | by `test_update` |",
        "Pieces of new code, each broken: 1 missed, 1 caught",
        "### New tests",
    ]
    positions = [text.index(part) for part in expected]
    assert positions == sorted(positions)
    assert Rendered(text).tags.count("table") == 5
    assert "reviewbot fix 77ab03" not in text


def test_a_clean_review_is_three_lines():
    unfolded = re.sub(r"</summary>.*?</details>", "", summary(CLEAN), flags=re.DOTALL)
    verdict, reviewed, fold = filter(None, unfolded.splitlines())
    assert (verdict[:7], reviewed[:8], fold) == ("## LGTM", "Reviewed", "<details><summary>What was tried")


def test_edits_that_were_not_tried_are_counted_and_take_no_rows():
    skipped = [replace(FAILING.experiments[1], id=f"s{line}", line=line, outcome="skipped") for line in range(17)]
    text = summary(replace(FAILING, experiments=(*skipped, *FAILING.experiments)))
    assert ("1 missed, 1 caught, 17 not tried" in text, "| not tried |" in text) == (True, False)


def test_sites_that_go_back_together_share_a_row_that_names_each_line_once():
    first = FAILING.sites[0]
    text = summary(replace(FAILING, sites=(first, first, replace(first, line=8))))
    assert text.count("| `store/rest.py:7` and `store/rest.py:8` |") == text.count("| `store/rest.py:7`") == 1


def test_an_inconclusive_review_shows_its_problem():
    text = summary(INCONCLUSIVE)
    assert "LGTM" not in text
    assert "No module named 'yaml'" in text
    assert "Install the project's dependencies." in text


def test_many_minors_are_folded_and_majors_are_not():
    text = summary(CROWDED)
    assert (text.count("### Major"), text.count("### Minor"), text.count("<summary>Minor")) == (1, 0, 200)


@pytest.mark.parametrize("limit", [60_000, 20_000, 5000, 2000, 600, 100])
def test_a_summary_is_shortened_to_its_limit_and_stays_well_formed(limit):
    text = summary(CROWDED, limit)
    assert len(text.encode()) <= limit
    assert text.startswith("## Not LGTM")
    assert Rendered(text).open == []
    assert ("Shortened to fit" in text) == (limit > 100)
    assert ("reviewbot fix 4f1c2a" in text) == (limit >= 2000)


def test_a_long_patch_is_folded():
    long = replace(ALIASING, fix=diff("a.py", "", "x\n" * 30))
    assert ["details" in Rendered(inline_comment(FAILING, shown)).tags for shown in (ALIASING, long)] == [False, True]


def test_a_summary_that_fits_is_whole():
    assert summary(FAILING, len(summary(FAILING).encode())) == summary(FAILING)


def test_huge_fields_are_shortened_too():
    report = forged("漢 " * 30_000)
    assert len(summary(report, 60_000).encode()) <= 60_000
    assert len(inline_comment(report, report.findings[0], "x" * 70_000).encode()) <= 60_000


@pytest.mark.parametrize("text", MARKUP, ids=range(len(MARKUP)))
def test_no_field_gets_markup_through(text):
    def documents(text):
        report = forged(text)
        folded = replace(report, findings=report.findings * 4)
        return [summary(report, round_note=text), summary(folded), inline_comment(report, report.findings[0], "x")]

    for document, harmless in zip(documents(text), documents("word"), strict=True):
        rendered = Rendered(document)
        assert set(rendered.tags) <= OUR_TAGS
        assert not ACTED_ON.search(rendered.plain)
        for tag in ("td", "li", "pre", "h3", "details", "strong") if text else ():
            assert rendered.tags.count(tag) == Rendered(harmless).tags.count(tag)


def test_random_prose_stays_text_in_a_paragraph_and_in_a_cell():
    pieces = [*"`` \\|*_<>[]()!#-+=&;:~\n\t\xa0.1", "``", "@a", "<b>", "www.a.com", "word", "---"]
    chance = random.Random(1)
    for _ in range(3000):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 12)))
        paragraph = Rendered(f"before\n\n{markdown_prose(text)}\n")
        assert set(paragraph.tags) <= {"p", "code"}, text
        table = Rendered(f"| a | b |\n|---|---|\n| {markdown_cell(text)} | end |\n")
        assert set(table.tags) <= {"table", "thead", "tbody", "tr", "th", "td", "code"}, text
        assert "end" in table.plain, text
        assert not ACTED_ON.search(paragraph.plain + table.plain), text


@pytest.mark.parametrize("value", ["a | b", "`a`", "a\\|b", "__init__", "<module>"])
def test_a_value_reads_as_it_is(value):
    shown = replace(ALIASING, values=replace(ALIASING.values, rows=(("label", value),)))
    assert value in Rendered(inline_comment(FAILING, shown)).code


def test_a_suggestion_takes_the_place_of_the_patch():
    text = inline_comment(FAILING, ALIASING, "\tx = '```'\n")
    assert "````suggestion\n\tx = '```'\n````" in text
    assert "```diff" not in text


def test_a_suggestion_that_cannot_be_shown_exactly_gives_way_to_the_patch():
    text = inline_comment(FAILING, ALIASING, "x = '\udce9'\n")
    assert "suggestion" not in text
    assert "```diff" in text


def test_an_inline_comment_says_whether_it_fails_the_gate():
    assert inline_comment(FAILING, ALIASING).startswith("**Major, fails the gate**")
    assert inline_comment(FAILING, finding()).startswith("**Minor**")


def test_an_id_is_quoted_for_the_shell():
    assert "`reviewbot rerun 'a; b'`" in inline_comment(FAILING, finding("a; b"))

"""The summary and the inline comments are written in GitHub's Markdown."""

import sys
from dataclasses import dataclass, replace

from msgspec import structs

from reviewbot.model.finding import SEVERITIES, Finding
from reviewbot.model.report import Report
from reviewbot.report import brief, tables, wording
from reviewbot.report.escaping import cut, visible
from reviewbot.report.headline import headline, opening
from reviewbot.report.templating import render

_LESSER_FINDINGS_UNFOLDED = 3
_LONGEST_INLINE_BYTES = 60_000


@dataclass(frozen=True)
class SummaryLimits:
    """These limits say how much of a report is shown. None means all of it."""

    rows: int | None = None  # of each table
    in_full: int | None = None  # findings
    listed: int | None = None  # further findings, by title
    caveats: int | None = None  # and problems
    block: int = sys.maxsize  # characters of a patch or of output
    to_paste: bool = False  # the block for a coding agent, which repeats the findings


_INLINE_LIMITS = SummaryLimits(block=3000)
_WHOLE = SummaryLimits(to_paste=True)
# Each is tried in turn until the summary fits.
_TIGHTER_LIMITS = (
    _WHOLE,
    SummaryLimits(),
    SummaryLimits(rows=100, in_full=100, listed=500, caveats=100, block=8000),
    SummaryLimits(rows=30, in_full=40, listed=200, caveats=50, block=3000),
    SummaryLimits(rows=10, in_full=15, listed=100, caveats=30, block=2000),
    SummaryLimits(rows=0, in_full=5, listed=30, caveats=15, block=1000),
    SummaryLimits(rows=0, in_full=1, listed=10, caveats=5, block=500),
    SummaryLimits(rows=0, in_full=1, listed=0, caveats=2, block=500),
    SummaryLimits(rows=0, in_full=0, listed=3, caveats=1, block=200),
    SummaryLimits(rows=0, in_full=0, listed=0, caveats=0, block=200),
)


def encode(report: Report) -> bytes:
    return summary(report).encode()


def summary(report: Report, limit: int | None = None, round_note: str = "") -> str:
    """Write the summary in at most `limit` bytes. Evidence is the first to be left out, and the verdict the last.

    `round_note` is prose.
    """
    all_tables = tables.all_tables(report)
    for limits in _TIGHTER_LIMITS:
        text = _summary(report, all_tables, round_note, limits)
        if limit is None or len(text.encode()) <= limit:
            return text
    return f"## {headline(report)}\n"[: max(limit or 0, 0)]  # the headline is ASCII


def inline_comment(report: Report, finding: Finding, suggestion: str | None = None) -> str:
    """Write the comment on one finding.

    `suggestion` replaces the commented lines. If it cannot be shown exactly as it is, the patch is shown instead.
    """
    if suggestion is not None and visible(suggestion) != suggestion.replace("\r\n", "\n"):
        suggestion = None
    blocking = report.verdict == "fail" and finding.severity in ("major", report.fail_on)
    text = _inline(finding, blocking, suggestion)
    if len(text.encode()) > _LONGEST_INLINE_BYTES:
        short = structs.replace(finding, title=cut(finding.title, 200), values=None, survivors=(), advice="")
        text = _inline(short, blocking, None)
    return text


def _inline(finding: Finding, blocking: bool, suggestion: str | None) -> str:
    return render("inline.md.j2", finding=finding, blocking=blocking, suggestion=suggestion, limits=_INLINE_LIMITS)


def _summary(report: Report, all_tables: list[tables.Table], round_note: str, limits: SummaryLimits) -> str:
    findings = sorted(wording.settled(report), key=lambda finding: SEVERITIES.index(finding.severity))
    in_full = findings[: limits.in_full]
    listed = findings[len(in_full) :][: limits.listed]
    fold = sum(finding.severity != "major" for finding in findings) > _LESSER_FINDINGS_UNFOLDED
    unfolded = [finding for finding in in_full if finding.severity == "major" or not fold] or in_full[:1]
    caveats, not_settled = wording.caveats(report), wording.not_settled(report)
    reviewed, *tried = opening(report)
    shown_tables = []
    for table in all_tables:
        rows = [row for row in table.rows if row.result != tables.NOT_TRIED]  # the title counts those
        shown_tables.append((replace(table, rows=rows[: limits.rows]), len(rows)))
    return render(
        "summary.md.j2",
        headline=headline(report),
        report=report,
        opening=" ".join(filter(None, [reviewed, round_note, *tried])),
        next_step=brief.next_step(report, is_reviewed_here=False) if in_full else "",
        problems=report.problems[: limits.caveats],
        unfolded=unfolded,
        folded=in_full[len(unfolded) :],
        listed=listed,
        findings_left_out=len(findings) - len(in_full) - len(listed),
        dismissed=wording.dismissed(report)[: limits.caveats],
        behaviour=wording.behaviour(report)[: limits.caveats],
        not_settled=not_settled[: limits.rows],
        not_settled_count=len(not_settled),
        tables=shown_tables,
        caveats=caveats[: limits.caveats],
        caveats_left_out=len(caveats) - len(caveats[: limits.caveats]),
        to_paste=brief.to_paste(report) if limits.to_paste else "",
        shortened=limits != _WHOLE,
        limits=limits,
    )

"""The summary and the inline comments, in GitHub's Markdown."""

import sys
from dataclasses import dataclass, replace

from msgspec import structs

from reviewbot.model.finding import SEVERITIES, Finding
from reviewbot.model.report import Report
from reviewbot.report import tables, wording
from reviewbot.report.escaping import cut, visible
from reviewbot.report.headline import effort, headline, reviewed
from reviewbot.report.templating import render

_LESSER_FINDINGS_UNFOLDED = 3
_SITES_UNFOLDED = 16
_LONGEST_INLINE_BYTES = 60_000


@dataclass(frozen=True)
class Room:
    """How much is shown; None is all of it."""

    rows: int | None = None  # of each table
    in_full: int | None = None  # findings
    listed: int | None = None  # further findings, by title
    caveats: int | None = None  # and problems
    block: int = sys.maxsize  # characters of a patch or of output


_STEPS = (
    Room(),
    Room(rows=100, in_full=100, listed=500, caveats=100, block=8000),
    Room(rows=30, in_full=40, listed=200, caveats=50, block=3000),
    Room(rows=10, in_full=15, listed=100, caveats=30, block=2000),
    Room(rows=0, in_full=5, listed=30, caveats=15, block=1000),
    Room(rows=0, in_full=1, listed=10, caveats=5, block=500),
    Room(rows=0, in_full=1, listed=0, caveats=2, block=500),
    Room(rows=0, in_full=0, listed=3, caveats=1, block=200),
    Room(rows=0, in_full=0, listed=0, caveats=0, block=200),
)


def encode(report: Report) -> bytes:
    return summary(report).encode()


def summary(report: Report, limit: int | None = None, round_note: str = "") -> str:
    """At most `limit` bytes: the evidence goes first, the verdict last. `round_note` is prose."""
    all_tables = tables.all_tables(report, operators=False)
    for room in _STEPS:
        text = _summary(report, all_tables, round_note, room)
        if limit is None or len(text.encode()) <= limit:
            return text
    return f"## {headline(report)}\n"[: max(limit or 0, 0)]  # the headline is ASCII


def inline_comment(report: Report, finding: Finding, suggestion: str | None = None) -> str:
    """`suggestion` replaces the commented lines. One that cannot be shown exactly as it is gives way to the patch."""
    if suggestion is not None and visible(suggestion) != suggestion.replace("\r\n", "\n"):
        suggestion = None
    blocking = report.verdict == "fail" and finding.severity in ("major", report.fail_on)
    text = _inline(finding, blocking, suggestion)
    if len(text.encode()) > _LONGEST_INLINE_BYTES:
        brief = structs.replace(finding, title=cut(finding.title, 200), values=None, advice="")
        text = _inline(brief, blocking, None)
    return text


def _inline(finding: Finding, blocking: bool, suggestion: str | None) -> str:
    return render("inline.md.j2", finding=finding, blocking=blocking, suggestion=suggestion, room=_STEPS[2])


def _summary(report: Report, all_tables: list[tables.Table], round_note: str, room: Room) -> str:
    findings = sorted(report.findings, key=lambda finding: SEVERITIES.index(finding.severity))
    in_full = findings[: room.in_full]
    listed = findings[len(in_full) :][: room.listed]
    fold = sum(finding.severity != "major" for finding in findings) > _LESSER_FINDINGS_UNFOLDED
    caveats = wording.caveats(report)
    return render(
        "summary.md.j2",
        headline=headline(report),
        opening=" ".join(filter(None, [reviewed(report), round_note, effort(report)])),
        problems=report.problems[: room.caveats],
        unfolded=[finding for finding in in_full if finding.severity == "major" or not fold],
        folded=[finding for finding in in_full if finding.severity != "major" and fold],
        listed=listed,
        findings_left_out=len(findings) - len(in_full) - len(listed),
        tables=[
            (_shortened(table, room.rows), len(table.rows), index == 0 and len(table.rows) <= _SITES_UNFOLDED)
            for index, table in enumerate(all_tables)
            if table.rows
        ],
        caveats=caveats[: room.caveats],
        caveats_left_out=len(caveats) - len(caveats[: room.caveats]),
        shortened=room != Room(),
        room=room,
    )


def _shortened(table: tables.Table, most: int | None) -> tables.Table:
    if most is None or len(table.rows) <= most:
        return table
    return replace(table, rows=sorted(table.rows, key=lambda row: row.tone != "bad")[:most])

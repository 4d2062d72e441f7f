"""A listing is a changed file's diff, with each experiment and finding on its line."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count

from mutators.excerpts import excerpt
from reviewbot.model.finding import Finding
from reviewbot.model.report import File, Report, ReportedExperiment
from reviewbot.report import diffs, wording
from reviewbot.report.syntax import Pieces, coloured
from reviewbot.report.tally import of_kind

_CONTEXT = 3  # lines around one that a finding names


@dataclass(frozen=True)
class Mark:
    experiment: ReportedExperiment
    action: str  # prose
    repeat: bool = False  # a further site of an experiment that is marked elsewhere


@dataclass(frozen=True)
class Line:
    sign: str
    pieces: Pieces
    number: int | None = None  # at head
    marks: list[Mark] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


@dataclass(frozen=True)
class Listing:
    path: str
    passages: list[list[Line]]  # with unchanged code between them
    tested: bool  # it has marks or findings


def listings(report: Report) -> list[Listing]:
    """Make a listing of each changed file, those with experiments or findings first."""
    marks, found = _marks(report), []
    for file in report.files:
        findings = [finding for finding in wording.settled(report) if finding.path == file.path]
        passages = _passages(file, marks[file.path], findings)
        found.append(Listing(file.path, passages, bool(marks[file.path] or findings)))
    return sorted(found, key=lambda listing: not listing.tested)


def unplaced(report: Report) -> list[Mark]:
    """Return a mark for each experiment that no listing shows."""
    marks = _marks(report)
    placed: set[str] = set()
    for file in report.files:
        for line_marks in marks[file.path].values():
            placed.update(mark.experiment.id for mark in line_marks if not mark.repeat)
    return [
        Mark(experiment, wording.action(experiment)) for experiment in report.experiments if experiment.id not in placed
    ]


def _marks(report: Report) -> dict[str | None, dict[int, list[Mark]]]:
    """Group the marks by path, then by line."""
    marks: dict[str | None, dict[int, list[Mark]]] = defaultdict(lambda: defaultdict(list))
    edits = {edit.id: edit for kind in ("revert", "term", "operator") for edit in of_kind(report, kind)}
    for edit in edits.values():
        marks[edit.path][edit.line or 1].append(Mark(edit, wording.action(edit)))
    for site in report.sites:
        if (revert := edits.get(site.experiment)) and (revert.path, revert.line) != (site.path, site.line):
            where = wording.place(revert.path, revert.line)
            action = f"{excerpt(site.head_text or site.base_text)} is undone along with the change at {where}"
            marks[site.path][site.line].append(Mark(revert, action, repeat=True))
    return marks


def _passages(file: File, marks: dict[int, list[Mark]], findings: list[Finding]) -> list[list[Line]]:
    """Gather the diff's lines, the marked ones and those around findings into runs of consecutive lines."""
    source = dict(enumerate(coloured(file.path, diffs.split_lines(file.source)), 1))
    near = (finding.line + offset for finding in findings if finding.line for offset in range(-_CONTEXT, _CONTEXT + 1))
    signs = dict.fromkeys([*marks, *filter(source.__contains__, near)], " ")
    hunks, removed_before = diffs.hunks(file.diff), defaultdict(list)
    base = dict(enumerate(coloured(file.path, _at_the_base(file.source, hunks)), 1))
    for hunk in hunks:
        number, old_numbers = hunk.new_line, count(hunk.old_line)
        for line in hunk.lines:
            plain = [("", line[1:])]
            old = plain if line.startswith("+") else base.get(next(old_numbers), plain)
            if line.startswith("-"):
                removed_before[number].append(Line("-", old))
            else:
                signs[number] = line[0]
                source.setdefault(number, plain)
                number += 1
    passages: list[list[Line]] = []
    for number in sorted({*signs, *removed_before}):
        if number - 1 not in signs:
            passages.append([])
        passages[-1] += removed_before.get(number, [])
        if number in signs:
            here = [finding for finding in findings if finding.line == number]
            passages[-1].append(Line(signs[number], source.get(number, []), number, marks.get(number, []), here))
    return passages


def _at_the_base(source: str, hunks: list[diffs.Hunk]) -> list[str]:
    """Undo a file's diff, so that a removed line can be coloured as what it was."""
    lines = diffs.split_lines(source)
    for hunk in reversed(hunks):
        start = hunk.new_line - 1
        lines[start : start + len(hunk.side("+"))] = hunk.side("-")
    return lines

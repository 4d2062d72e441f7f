"""A listing is a changed file's diff, with each experiment marked on the line that it edits."""

from collections import defaultdict
from dataclasses import dataclass, field

from reviewbot.model.report import File, Report, ReportedExperiment
from reviewbot.report import diffs, tables, wording
from reviewbot.report.tally import of_kind, sites_with_reverts


@dataclass(frozen=True)
class Mark:
    experiment: ReportedExperiment
    action: str  # prose
    repeat: bool = False  # a further site of an experiment that is marked already


@dataclass(frozen=True)
class Line:
    sign: str
    text: str
    number: int | None = None  # at head
    marks: list[Mark] = field(default_factory=list)


@dataclass(frozen=True)
class Listing:
    path: str
    passages: list[list[Line]]  # with unchanged code between them
    tested: bool  # it has marks


def listings(report: Report) -> list[Listing]:
    """Make a listing of each changed file, those with experiments first."""
    marks = _marks(report)
    found = [Listing(file.path, _passages(file, marks[file.path]), bool(marks[file.path])) for file in report.files]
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
    seen = set()
    for site, revert in sites_with_reverts(report):
        marks[site.path][site.line].append(Mark(revert, tables.put_back(site), repeat=revert.id in seen))
        seen.add(revert.id)
    for mutant in of_kind(report, "term") + of_kind(report, "operator"):
        marks[mutant.path][mutant.line or 1].append(Mark(mutant, wording.action(mutant)))
    return marks


def _passages(file: File, marks: dict[int, list[Mark]]) -> list[list[Line]]:
    """Gather the diff's lines and the marked ones into runs of consecutive lines."""
    source = dict(enumerate(diffs.split_lines(file.source), 1))
    head_lines = {number: Line(" ", source.get(number, ""), number, line_marks) for number, line_marks in marks.items()}
    removed_before = defaultdict(list)
    for hunk in diffs.hunks(file.diff):
        number = hunk.new_line
        for line in hunk.lines:
            if line.startswith("-"):
                removed_before[number].append(Line("-", line[1:]))
            else:
                head_lines[number] = Line(line[0], line[1:], number, marks.get(number, []))
                number += 1
    passages: list[list[Line]] = []
    for number in sorted({*head_lines, *removed_before}):
        if number - 1 not in head_lines:
            passages.append([])
        passages[-1] += removed_before.get(number, [])
        if number in head_lines:
            passages[-1].append(head_lines[number])
    return passages

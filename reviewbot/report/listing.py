"""A changed file's diff, with each experiment on the line that it edits."""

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
    """Files with experiments first."""
    marks = _marks(report)
    found = [Listing(file.path, _passages(file, marks[file.path]), bool(marks[file.path])) for file in report.files]
    return sorted(found, key=lambda listing: not listing.tested)


def unplaced(report: Report) -> list[Mark]:
    """The experiments that no listing shows."""
    marks = _marks(report)
    shown = (mark for file in report.files for line in marks[file.path].values() for mark in line)
    placed = {mark.experiment.id for mark in shown if not mark.repeat}
    return [Mark(each, wording.action(each)) for each in report.experiments if each.id not in placed]


def _marks(report: Report) -> dict[str | None, dict[int, list[Mark]]]:
    marks: dict[str | None, dict[int, list[Mark]]] = defaultdict(lambda: defaultdict(list))
    seen = set()
    for site, revert in sites_with_reverts(report):
        marks[site.path][site.line].append(Mark(revert, tables.put_back(site), repeat=revert.id in seen))
        seen.add(revert.id)
    for mutant in of_kind(report, "term") + of_kind(report, "operator"):
        marks[mutant.path][mutant.line or 1].append(Mark(mutant, wording.action(mutant)))
    return marks


def _passages(file: File, marks: dict[int, list[Mark]]) -> list[list[Line]]:
    source = dict(enumerate(diffs.split_lines(file.source), 1))
    kept = {number: Line(" ", source.get(number, ""), number, on_it) for number, on_it in marks.items()}
    removed_before = defaultdict(list)
    for hunk in diffs.hunks(file.diff):
        number = hunk.new_line
        for line in hunk.lines:
            if line.startswith("-"):
                removed_before[number].append(Line("-", line[1:]))
            else:
                kept[number] = Line(line[0], line[1:], number, marks.get(number, []))
                number += 1
    passages: list[list[Line]] = []
    for number in sorted({*kept, *removed_before}):
        if number - 1 not in kept:
            passages.append([])
        passages[-1] += removed_before.get(number, []) + ([kept[number]] if number in kept else [])
    return passages

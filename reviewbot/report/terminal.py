"""The report, the plan and errors, for a terminal or a log."""

from collections.abc import Sequence

from rich.text import Text

from mutators.prose import count
from reviewbot.errors import ReviewbotError
from reviewbot.model.evidence import Problem
from reviewbot.model.finding import Finding, Values
from reviewbot.model.report import Report
from reviewbot.report import diffs, tables, wording
from reviewbot.report.escaping import one_line, visible
from reviewbot.report.headline import effort, headline, reviewed, verdict_tone
from reviewbot.report.screen import Screen
from reviewbot.report.tally import of_kind

_SEVERITY_STYLES = {"major": "bold red", "minor": "bold yellow", "note": "bold blue"}
_VERDICT_STYLES = {"good": "bold green", "bad": "bold red", "neutral": "bold yellow"}
_TONE_STYLES = {"good": "green", "bad": "bold red", "neutral": "dim"}
_PATCH_STYLES = {"+": "green", "-": "red", "@": "dim"}
_LESSER_FINDINGS_IN_FULL = 5
_MOST_ROWS = 16
_SHORT_EVIDENCE = 20  # not worth a line of its own after a row that wraps anyway


def print_report(report: Report, verbose: bool = False) -> None:
    screen = Screen()
    verdict = Text(headline(report), _VERDICT_STYLES[verdict_tone(report)])
    screen.paragraph(verdict)
    screen.paragraph(screen.prose(f"{reviewed(report)} {effort(report)}", "dim"))
    for problem in report.problems:
        screen.line()
        _problem(screen, problem)
    left_out = _findings(screen, report.findings, verbose)
    for table in tables.all_tables(report, operators=verbose):
        if table.rows:
            left_out |= _table(screen, table, verbose)
    _caveats(screen, report)
    if left_out:
        screen.line()
        screen.paragraph(screen.prose("`--verbose` shows every finding and row in full.", "dim"))
    if len(report.findings) > 1:  # the top has scrolled away by now
        screen.line()
        screen.paragraph(verdict)


def print_plan(report: Report) -> None:
    """For a report whose experiments were not run: those with no reason against them would be."""
    screen = Screen()
    planned = sum(experiment.reason is None for experiment in report.experiments)
    screen.paragraph(Text(f"Plan: {count(planned, 'experiment')}. Nothing was run.", "bold"))
    for problem in report.problems:
        screen.line()
        _problem(screen, problem)
    for kind in ("revert", "revert-all", "term", "operator"):
        if experiments := of_kind(report, kind):
            _heading(screen, f"{kind}: {len(experiments)}")
        for each in experiments:
            where = f"{wording.place(each.path, each.line)}  " if each.path else ""
            skipped = f" · skipped. {each.reason}" if each.reason is not None else ""
            line = screen.prose(where, ticks=False) + screen.prose(wording.action(each) + skipped)
            screen.paragraph(line, 2, Text(f"{one_line(each.id)}  ", "dim"))
    if report.new_tests:
        _heading(screen, f"New tests: {len(report.new_tests)}")
    for test in report.new_tests:
        screen.paragraph(Text(one_line(test.id)), 2)
    _caveats(screen, report)


def print_error(error: ReviewbotError) -> None:
    _problem(Screen(stderr=True), Problem(name=error.name, cause=error.cause, cure=error.cure, output=error.output))


def print_patch(patch: str) -> None:
    _patch(Screen(), patch, indent=0)


def print_output(text: str) -> None:
    _output(Screen(), text, margin="")


def print_prose(text: str) -> None:
    screen = Screen()
    for line in text.split("\n"):
        screen.paragraph(screen.prose(line))


def _problem(screen: Screen, problem: Problem) -> None:
    screen.paragraph(Text(f"error[{one_line(problem.name)}]: ", "bold red") + screen.prose(problem.cause))
    _output(screen, problem.output.strip("\r\n"), margin="  | ")
    screen.paragraph(screen.prose(problem.cure))


def _findings(screen: Screen, findings: Sequence[Finding], verbose: bool) -> bool:
    """Returns whether some were only listed."""
    majors = [finding for finding in findings if finding.severity == "major"]
    lesser = [finding for finding in findings if finding.severity != "major"]
    in_full = len(lesser) if verbose else _LESSER_FINDINGS_IN_FULL
    for finding in majors + lesser[:in_full]:
        _finding(screen, finding)
    if listed := lesser[in_full:]:
        _heading(screen, count(len(listed), "more finding"))
    for finding in listed:
        label = Text.assemble((f"{finding.severity:5} ", _SEVERITY_STYLES[finding.severity]))
        where = screen.prose(wording.place(finding.path, finding.line), ticks=False)
        ending = Text(f" [{one_line(finding.id)}{', has a fix' if finding.fix else ''}]", "dim")
        screen.paragraph(where + "  " + screen.prose(wording.title(finding)) + ending, 2, label)
    return bool(listed)


def _finding(screen: Screen, finding: Finding) -> None:
    screen.line()
    severity = Text(finding.severity.capitalize(), _SEVERITY_STYLES[finding.severity])
    where = screen.prose(wording.place(finding.path, finding.line), ticks=False)
    screen.paragraph(Text(" · ").join([severity, where, Text(finding.kind, "dim")]))
    if finding.title:
        screen.paragraph(screen.prose(finding.title, "bold"), 2)
    screen.paragraph(screen.prose(finding.message), 2)
    if finding.values:
        _values(screen, finding.values)
    if finding.advice:
        screen.paragraph(screen.prose(finding.advice), 2)
    if finding.fix:
        _patch(screen, diffs.readable(finding.fix), indent=4)
    if commands := wording.commands(finding):
        screen.paragraph(Text(one_line(" · ".join(commands)), "dim"), 2)


def _values(screen: Screen, values: Values) -> None:
    rows = [(screen.prose(values.header[0], "dim"), screen.prose(values.header[1], "dim"))]
    rows += [(screen.prose(label), Text(one_line(value), "cyan")) for label, value in values.rows]
    width = max(label.cell_len for label, _ in rows) + 2
    for label, value in rows:
        if screen.is_terminal and width > screen.width // 2:
            screen.paragraph(label, 4)
            screen.paragraph(value, 6)
        else:
            screen.paragraph(value, 4, label + " " * (width - label.cell_len))


def _table(screen: Screen, table: tables.Table, verbose: bool) -> bool:
    """A long table keeps only the first rows that need attention. Returns whether some were left out."""
    _heading(screen, table.title)
    rows = table.rows if verbose or len(table.rows) <= _MOST_ROWS else [row for row in table.rows if row.tone == "bad"]
    shown = rows if verbose else rows[:_MOST_ROWS]
    width = max((len(row.result) for row in shown), default=0) + 2
    for row in shown:
        label = Text(row.result.ljust(width), _TONE_STYLES[row.tone])
        line = screen.prose(row.subject, ticks=False) + "  " + screen.prose(row.detail)
        evidence = screen.prose(row.evidence, "dim")
        beside = Text(" · ").join([line, evidence]) if row.evidence else line
        room = screen.room - 2 - width
        if beside.cell_len > room and row.evidence and (evidence.cell_len > _SHORT_EVIDENCE or line.cell_len <= room):
            screen.paragraph(line, 2, label)
            screen.paragraph(evidence, 2 + width)
        else:
            screen.paragraph(beside, 2, label)
    if len(shown) < len(rows):
        screen.paragraph(Text(f"and {len(rows) - len(shown)} more", "dim"), 2)
    if table.note:
        screen.paragraph(Text(table.note, "dim"), 2)
    return len(shown) < len(table.rows)


def _caveats(screen: Screen, report: Report) -> None:
    if caveats := wording.caveats(report):
        _heading(screen, "Caveats")
    for caveat in caveats:
        screen.paragraph(screen.prose(caveat), 2, Text("- "))


def _heading(screen: Screen, title: str) -> None:
    screen.line()
    screen.paragraph(Text(title, "bold"))


def _patch(screen: Screen, patch: str, indent: int) -> None:
    for line in diffs.split_lines(visible(patch)):
        screen.verbatim(Text(" " * indent + line, _PATCH_STYLES.get(line[:1], "")))


def _output(screen: Screen, text: str, margin: str) -> None:
    for line in diffs.split_lines(visible(text)):
        screen.verbatim(Text.assemble((margin, "dim"), line))

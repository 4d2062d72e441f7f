"""The report, the plan, errors and notices are printed here, for a terminal or a log."""

from collections.abc import Sequence

from rich.text import Text

from mutators.prose import count
from reviewbot.errors import ReviewbotError
from reviewbot.model.evidence import Problem
from reviewbot.model.finding import Finding, Values
from reviewbot.model.report import Report
from reviewbot.report import brief, diffs, tables, wording
from reviewbot.report.escaping import one_line, visible
from reviewbot.report.headline import headline, not_checked, opening, verdict_tone
from reviewbot.report.screen import Screen
from reviewbot.report.tally import of_kind, tally

_SEVERITY_STYLES = {"major": "bold red", "minor": "bold yellow", "note": "bold blue"}
_VERDICT_STYLES = {"good": "bold green", "bad": "bold red", "neutral": "bold yellow"}
_TONE_STYLES = {"good": "green", "bad": "bold red", "neutral": "dim"}
_PATCH_STYLES = {"+": "green", "-": "red", "@": "dim"}
_LESSER_FINDINGS_IN_FULL = 5
_SHORT_EVIDENCE = 20  # not worth a line of its own after a row that wraps anyway


def print_report(report: Report, verbose: bool = False, since: str = "") -> None:
    """Print a review. `since` says in prose what became of the last review's findings."""
    screen = Screen()
    verdict = Text(headline(report), _VERDICT_STYLES[verdict_tone(report)])
    screen.paragraph(verdict)
    for line in opening(report):
        screen.paragraph(screen.prose(line, "dim"))
    if since:
        screen.paragraph(screen.prose(since))
    for problem in report.problems:
        screen.line()
        _print_problem(screen, problem)
    _print_findings(screen, report, verbose)
    _print_list(screen, "Dismissed", wording.dismissed(report))
    _print_list(screen, "Behaviour that changed", wording.behaviour(report))
    _print_not_settled(screen, wording.not_settled(report), verbose)
    if verbose:
        for table in tables.all_tables(report):
            _print_table(screen, table)
    elif (report.findings or tally(report.experiments).missed) and verdict_tone(report) != "good":
        _print_totals(screen, tables.all_tables(report))
    _print_list(screen, "Caveats", wording.caveats(report))
    if next_step := brief.next_step(report):
        screen.line()
        if len(wording.settled(report)) > 1:  # the top has scrolled away by now
            screen.paragraph(verdict)
        screen.paragraph(screen.prose(next_step))


def print_brief(report: Report, since: str = "") -> None:
    screen = Screen()
    screen.paragraph(Text(headline(report), _VERDICT_STYLES[verdict_tone(report)]))
    for line in filter(None, [not_checked(report), since]):
        screen.paragraph(screen.prose(line))
    for problem in report.problems:
        screen.line()
        _print_problem(screen, problem)
    findings = brief.to_do(report)
    for finding in findings:
        print_task(finding, brief.steps(finding, report))
    if findings:
        screen.line()
    if findings or report.verdict == "pass":
        screen.paragraph(screen.prose(brief.next_step(report) or "Nothing to do."))


def print_task(finding: Finding, steps: Sequence[str]) -> None:
    screen = Screen()
    screen.line()
    screen.paragraph(screen.prose(brief.heading(finding), "bold"))
    for step in steps:
        screen.paragraph(screen.prose(step), 2)


def print_plan(report: Report) -> None:
    """Print a report whose experiments were not run. Those that have no `reason` are the ones that would be."""
    screen = Screen()
    planned = sum(experiment.reason is None for experiment in report.experiments)
    screen.paragraph(Text(f"Plan: {count(planned, 'experiment')}. Nothing was run.", "bold"))
    for problem in report.problems:
        screen.line()
        _print_problem(screen, problem)
    for kind in ("revert", "revert-all", "term", "operator"):
        if experiments := of_kind(report, kind):
            _print_heading(screen, f"{kind}: {len(experiments)}")
        for experiment in experiments:
            where = f"{wording.place(experiment.path, experiment.line)}  " if experiment.path else ""
            skipped = f" · skipped. {experiment.reason}" if experiment.reason is not None else ""
            line = screen.prose(where, ticks=False) + screen.prose(wording.action(experiment) + skipped)
            screen.paragraph(line, 2, Text(f"{one_line(experiment.id)}  ", "dim"))
    if report.new_tests:
        _print_heading(screen, f"New tests: {len(report.new_tests)}")
    for test in report.new_tests:
        screen.paragraph(Text(one_line(test.id)), 2)
    _print_list(screen, "Caveats", wording.caveats(report))


def print_error(error: ReviewbotError) -> None:
    _print_problem(
        Screen(stderr=True), Problem(name=error.name, cause=error.cause, cure=error.cure, output=error.output)
    )


def print_patch(patch: str) -> None:
    _print_patch(Screen(), patch, indent=0)


def print_output(text: str) -> None:
    _print_output(Screen(), text, margin="")


def print_prose(text: str) -> None:
    screen = Screen()
    for line in text.split("\n"):
        screen.paragraph(screen.prose(line))


def print_notice(prose: str) -> None:
    """Print a remark on stderr, where it cannot mix with a report that is piped on."""
    screen = Screen(stderr=True)
    screen.paragraph(screen.prose(prose))


def _print_problem(screen: Screen, problem: Problem) -> None:
    screen.paragraph(Text(f"error[{one_line(problem.name)}]: ", "bold red") + screen.prose(problem.cause))
    _print_output(screen, problem.output.strip("\r\n"), margin="  | ")
    screen.paragraph(screen.prose(problem.cure))


def _print_findings(screen: Screen, report: Report, verbose: bool) -> None:
    findings = wording.settled(report)
    majors = [finding for finding in findings if finding.severity == "major"]
    lesser = [finding for finding in findings if finding.severity != "major"]
    in_full = len(lesser) if verbose else _LESSER_FINDINGS_IN_FULL
    for finding in majors + lesser[:in_full]:
        _print_finding(screen, finding, report)
    if listed := lesser[in_full:]:
        _print_heading(screen, f"{count(len(listed), 'more finding')}, in full with --verbose")
    for finding in listed:
        label = Text.assemble((f"{finding.severity:5} ", _SEVERITY_STYLES[finding.severity]))
        where = screen.prose(wording.place(finding.path, finding.line), ticks=False)
        ending = Text(f" [{one_line(finding.id)}{', has a fix' if finding.fix else ''}]", "dim")
        screen.paragraph(where + "  " + screen.prose(wording.title(finding)) + ending, 2, label)


def _print_finding(screen: Screen, finding: Finding, report: Report) -> None:
    patch_elsewhere = brief.patch_elsewhere(finding, report)
    screen.line()
    severity = Text(finding.severity.capitalize(), _SEVERITY_STYLES[finding.severity])
    where = screen.prose(wording.place(finding.path, finding.line), ticks=False)
    screen.paragraph(Text(" · ").join([severity, where, Text(finding.kind, "dim")]))
    if finding.title:
        screen.paragraph(screen.prose(finding.title, "bold"), 2)
    screen.paragraph(screen.prose(finding.message), 2)
    if finding.values:
        _print_values(screen, finding.values)
    _print_survivors(screen, finding)
    if finding.advice and not (finding.fix and patch_elsewhere):
        screen.paragraph(screen.prose(finding.advice), 2)
    if patch_elsewhere:
        screen.paragraph(screen.prose(patch_elsewhere), 2)
    elif finding.fix:
        _print_patch(screen, diffs.readable(finding.fix), indent=4)
        if also := brief.patch_also_closes(finding, report):
            screen.paragraph(screen.prose(also), 2)
    if commands := wording.commands(finding):
        screen.paragraph(Text(one_line(" · ".join(commands)), "dim"), 2)


def _print_survivors(screen: Screen, finding: Finding) -> None:
    rows = [
        (screen.prose(where, "dim", ticks=False), action, missing) for where, action, missing in wording.table(finding)
    ]
    width = max((where.cell_len for where, _, _ in rows), default=0) + 2
    for where, action, missing in rows:
        screen.paragraph(screen.prose(action), 4, where + " " * (width - where.cell_len))
        screen.paragraph(screen.prose(missing), 4 + width)
    if left_out := wording.rows_left_out(finding):
        screen.paragraph(screen.prose(left_out, "dim"), 4)


def _print_not_settled(screen: Screen, sentences: list[str], verbose: bool) -> None:
    shown = sentences if verbose else sentences[:_LESSER_FINDINGS_IN_FULL]
    _print_list(screen, wording.not_settled_title(len(sentences)), shown)
    if len(shown) < len(sentences):
        screen.paragraph(Text(f"and {len(sentences) - len(shown)} more", "dim"), 2)


def _print_values(screen: Screen, values: Values) -> None:
    rows = [(screen.prose(values.header[0], "dim"), screen.prose(values.header[1], "dim"))]
    rows += [(screen.prose(label), Text(one_line(value), "cyan")) for label, value in values.rows]
    width = max(label.cell_len for label, _ in rows) + 2
    for label, value in rows:
        if screen.is_terminal and width > screen.width // 2:
            screen.paragraph(label, 4)
            screen.paragraph(value, 6)
        else:
            screen.paragraph(value, 4, label + " " * (width - label.cell_len))


def _print_totals(screen: Screen, all_tables: Sequence[tables.Table]) -> None:
    if all_tables:
        _print_heading(screen, "What was tried (--verbose lists it)")
    for table in all_tables:
        screen.paragraph(Text(table.title), 2)


def _print_table(screen: Screen, table: tables.Table) -> None:
    _print_heading(screen, table.title)
    width = max(len(row.result) for row in table.rows) + 2
    for row in table.rows:
        _print_row(screen, row, width)
    if table.note:
        screen.paragraph(Text(table.note, "dim"), 2)


def _print_row(screen: Screen, row: tables.Row, result_width: int) -> None:
    """Print a row, with its evidence on a line of its own if it does not fit beside the rest."""
    label = Text(row.result.ljust(result_width), _TONE_STYLES[row.tone])
    line = screen.prose(row.subject, ticks=False) + "  " + screen.prose(row.detail)
    evidence = screen.prose(row.evidence, "dim")
    beside = Text(" · ").join([line, evidence]) if row.evidence else line
    room = screen.layout_width - 2 - result_width
    if beside.cell_len > room and row.evidence and (evidence.cell_len > _SHORT_EVIDENCE or line.cell_len <= room):
        screen.paragraph(line, 2, label)
        screen.paragraph(evidence, 2 + result_width)
    else:
        screen.paragraph(beside, 2, label)


def _print_list(screen: Screen, title: str, sentences: list[str]) -> None:
    if sentences:
        _print_heading(screen, title)
    for sentence in sentences:
        screen.paragraph(screen.prose(sentence), 2, Text("- "))


def _print_heading(screen: Screen, title: str) -> None:
    screen.line()
    screen.paragraph(Text(title, "bold"))


def _print_patch(screen: Screen, patch: str, indent: int) -> None:
    for line in diffs.split_lines(visible(patch)):
        screen.verbatim(Text(" " * indent + line, _PATCH_STYLES.get(line[:1], "")))


def _print_output(screen: Screen, text: str, margin: str) -> None:
    for line in diffs.split_lines(visible(text)):
        screen.verbatim(Text.assemble((margin, "dim"), line))

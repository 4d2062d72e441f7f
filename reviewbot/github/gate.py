"""With no token, a workflow's run shows a report as annotations, a step summary and step outputs."""

from collections import Counter

from reviewbot.github import actions
from reviewbot.model.finding import SEVERITIES, Finding
from reviewbot.model.report import Report
from reviewbot.report import wording
from reviewbot.report.escaping import cut, one_line
from reviewbot.report.markdown import summary

# A runner drops what goes past these.
_MOST_OF_A_LEVEL = 10
_LONGEST_MESSAGE = 4000
_LONGEST_SUMMARY = 1_000_000


def show(report: Report) -> None:
    problems = report.problems[:_MOST_OF_A_LEVEL]
    for problem in problems:
        actions.annotate("error", _message(problem.cause, problem.cure), title=f"reviewbot: {problem.name}")
    shown = Counter({"error": len(problems)})
    for finding in wording.settled(report):
        level = _level(report, finding)
        shown[level] += 1
        if shown[level] <= _MOST_OF_A_LEVEL:
            message = _message(
                finding.message, *wording.table_as_sentences(finding), " · ".join(wording.commands(finding))
            )
            title = cut(one_line(wording.title(finding)), 200)
            actions.annotate(level, message, file=finding.path, line=finding.line, title=title)
    actions.append("GITHUB_STEP_SUMMARY", summary(report, _LONGEST_SUMMARY))
    numbers = Counter(finding.severity for finding in report.findings)
    totals = {f"{severity}s": numbers[severity] for severity in SEVERITIES}
    actions.set_outputs({"verdict": report.verdict, **totals})


def _level(report: Report, finding: Finding) -> str:
    if report.fail_on != "never" and finding.severity in ("major", report.fail_on):
        return "error"
    return "notice" if finding.severity == "note" else "warning"


def _message(*paragraphs: str) -> str:
    return cut("\n".join(one_line(paragraph) for paragraph in paragraphs if paragraph), _LONGEST_MESSAGE)

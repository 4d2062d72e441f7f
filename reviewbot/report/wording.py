"""The formats share these phrases. All are prose, with code between backticks, unless they say otherwise."""

import shlex
from collections.abc import Sequence

from mutators.prose import code, contrasted, count, listing
from reviewbot.model.effect import did_the_same
from reviewbot.model.finding import Finding, Survivor
from reviewbot.model.ids import short_name
from reviewbot.model.report import Report, ReportedExperiment, Suppression

MOST_SURVIVORS = 8  # rows of a finding's table
_EFFECTS = {
    **dict.fromkeys(("seen", "unchecked"), "a test gets another result, and does not check it"),
    **dict.fromkeys(("example", "no-input"), "no test has an input for which it matters"),
    "inner": "the function does something else, and no test checks that",
    "one-sided": "no test takes the other side of this decision",
}


def place(path: str | None, line: int | None) -> str:
    if not path:
        return "the description"
    return code(f"{path}:{line}" if line else path, limit=300)


def title(finding: Finding) -> str:
    return finding.title or finding.kind.replace("-", " ").capitalize()


def paragraph(finding: Finding) -> str:
    """Write a whole finding, but for its patch, as one paragraph for a format that has no layout."""
    values = [f"{label}: {code(value, limit=300)}." for label, value in finding.values.rows] if finding.values else []
    sentences = [f"{title(finding)}.", finding.message, *values, *table_as_sentences(finding), finding.advice]
    sentences += map(code, commands(finding))
    return " ".join(filter(None, sentences))


def settled(report: Report) -> list[Finding]:
    return [finding for finding in report.findings if finding.settled]


def not_settled(report: Report) -> list[str]:
    """Give each survivor of the notes that are not settled a sentence, with the reason."""
    return [
        as_sentence(row, row.missing) for finding in report.findings if not finding.settled for row in finding.survivors
    ]


def not_settled_title(number: int) -> str:
    return f"Not settled: {count(number, 'missed edit')} that may need no test"


def table(finding: Finding) -> list[tuple[str, str, str]]:
    """Return the place, the edit and what is missing for the first rows. The message tells all of a single one."""
    if len(finding.survivors) < 2:
        return []
    rows = []
    for row in finding.survivors[:MOST_SURVIVORS]:
        where = str(row.line) if row.path == finding.path else place(row.path, row.line)
        rows.append((where, row.action, _missing(row)))
    return rows


def rows_left_out(finding: Finding) -> str:
    if not (rest := finding.survivors[MOST_SURVIVORS:]):
        return ""
    return f"And {len(rest)} more, at {listing(list(dict.fromkeys(f'{row.path}:{row.line}' for row in rest)))}."


def table_as_sentences(finding: Finding) -> list[str]:
    if len(finding.survivors) < 2:
        return []
    sentences = [as_sentence(row, _missing(row)) for row in finding.survivors[:MOST_SURVIVORS]]
    return list(filter(None, [*sentences, rows_left_out(finding)]))


def _missing(row: Survivor) -> str:
    if not row.settled:
        return f"Not settled. {row.missing}"
    return f"{row.missing} The patch leaves this open." if row.beyond_fix else row.missing


def as_sentence(row: Survivor, missing: str) -> str:
    return f"{place(row.path, row.line)}, with {row.action}. {missing}"


def commands(finding: Finding) -> list[str]:
    offered = []
    if finding.experiments or finding.test:
        offered.append(command("rerun", finding.id))
    if finding.fix:
        offered.append(command("fix", finding.id))
    return offered


def command(verb: str, identifier: str) -> str:
    """Write a command as plain text, with the id quoted because people paste it into a shell."""
    return f"reviewbot {verb} {shlex.quote(identifier)}"


def action(experiment: ReportedExperiment) -> str:
    """Describe an experiment's edit, in words that complete "With ..."."""
    if experiment.action:
        return experiment.action
    return "the whole change undone" if experiment.kind == "revert-all" else "its patch applied"


def only_catch(edit: ReportedExperiment) -> str:
    """Complete a test's name with an edit that only added tests catch."""
    return f"fails with {action(edit)} at {place(edit.path, edit.line)}, which no older test does"


def evidence(experiment: ReportedExperiment) -> str:
    """Say what the tests made of an experiment."""
    match experiment.outcome:
        case "killed" if not experiment.holds:
            return f"only {_short_names(experiment.killed_by)} noticed, without running it"
        case "killed":
            return f"by {_short_names(experiment.killed_by)}" if experiment.killed_by else "the tests fail"
        case "timeout":
            return "the tests ran out of time or memory"
        case "survived":
            return _effect(experiment)
        case "uncovered":
            return "no test runs it"
        case _:
            return experiment.reason or "not run"


def _effect(survivor: ReportedExperiment) -> str:
    effect = survivor.effect
    if effect and effect.incidental:
        return "the difference is incidental"
    if effect and effect.name == "same":
        return f"both versions {did_the_same(effect.calls, effect.variations)}"
    # A report of release 0.1.0 has only the gap.
    return _EFFECTS.get(effect.name if effect else survivor.gap or "", "the tests still pass")


def _short_names(tests: Sequence[str]) -> str:
    return listing(list(dict.fromkeys(map(short_name, tests))), most=2)


def behaviour(report: Report) -> list[str]:
    """Say for each test that now expects something else what it expected before."""
    sentences = []
    by_failure: dict[str, list[str]] = {}
    for change in report.behaviour:
        name = short_name(change.test)
        if change.expected:
            before, now = contrasted(change.expected, change.now)
            sentences.append(f"{code(name)} expected {before} and now expects {now}.")
        else:
            by_failure.setdefault(change.failure, []).append(name)
    for failure, names in by_failure.items():
        verbs = "was rewritten. Its old version fails" if len(names) == 1 else "were rewritten. Their old versions fail"
        sentences.append(f"{listing(names)} {verbs} with {code(failure, 160)}.")
    return sentences


def dismissed(report: Report) -> list[str]:
    """Say of each dismissed finding who dismissed it, and why."""
    return [
        f"{entry.finding.severity.capitalize()} · {place(entry.finding.path, entry.finding.line)} · "
        f"{title(entry.finding)}. Dismissed by {code(entry.by)}: {code(entry.reason, limit=300)}"
        for entry in report.dismissed
    ]


def caveats(report: Report) -> list[str]:
    """List the report's own caveats, then each new suppression that has no finding, then the number of older ones."""
    old = [suppression for suppression in report.suppressions if not suppression.new]
    sentences = list(report.caveats)
    found = {(finding.path, finding.line) for finding in report.findings if finding.kind == "suppression"}
    new = [comment for comment in report.suppressions if comment.new and (comment.path, comment.line) not in found]
    sentences += map(_new_suppression, new)
    if turned_off := sum(suppression.suppressed for suppression in old):
        sentences.append(f"{count(len(old), 'older suppression comment')} turned off {_count_suppressed(turned_off)}.")
    return sentences


def _new_suppression(suppression: Suppression) -> str:
    reason = f"Its reason: {code(suppression.reason, limit=200)}." if suppression.reason else "It gives no reason."
    where = place(suppression.path, suppression.line)
    turned_off = _count_suppressed(suppression.suppressed)
    return f"The change adds a suppression at {where}, which turns off {turned_off}. {reason}"


def _count_suppressed(number: int) -> str:
    return "1 experiment or finding" if number == 1 else f"{number} experiments or findings"

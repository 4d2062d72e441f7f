"""The findings are written as SARIF 2.1.0, in the part of it that GitHub's code scanning reads."""

from urllib.parse import quote

from reviewbot.model.finding import FindingKind, Severity
from reviewbot.model.report import Report
from reviewbot.report import diffs, wording
from reviewbot.report.escaping import markdown_prose
from reviewbot.report.headline import headline
from reviewbot.report.storage import json_bytes

_LEVELS = {"major": "error", "minor": "warning", "note": "note"}
_NO_VERDICT = "no-verdict"
# What each kind means, and what closes it.
RULES: dict[FindingKind, tuple[str, str]] = {
    "aliasing-test": (
        "A new test compares against an object that the code can write to.",
        "Deep-copy the expected value before the call.",
    ),
    "vacuous-test": (
        "A new test cannot fail, or does not notice the change.",
        "Make it check something that the old code got wrong.",
    ),
    "weakened-test": (
        "The change switches off, deletes or loosens a test that it breaks.",
        "Mend the code, or make the test expect the new behaviour exactly.",
    ),
    "failing-test": (
        "A new test fails at head.",
        "Mend the code, or the test if it expects the wrong thing.",
    ),
    "dead-check": (
        "A check in a new test never runs or cannot be false.",
        "Rewrite the check so that a wrong result fails it.",
    ),
    "unguarded-change": (
        "A piece of the change can be put back and the tests stay green.",
        "Add a test that fails on the old code.",
    ),
    "untested-term": (
        "A term can be removed or altered and the tests stay green.",
        "Add a test for which that term decides the result.",
    ),
    "uncovered-code": ("No test runs an addition.", "Add a test that runs it and checks the result."),
    "regression": ("A test that passed at the merge base fails at head.", "Mend the code, or update the test."),
    "flaky-test": ("A new test both passes and fails on the same code.", "Fix what varies: time, order or chance."),
    "generated-edit": ("Generated files changed and nothing else did.", "Change their source and generate them again."),
    "test-only-code": ("Only tests refer to a private addition.", "Use it, remove it, or move it to the tests."),
    "claim-mismatch": ("The description claims something that the change does not do.", "Correct one or the other."),
    "suppression": ("The change adds a comment that turns the review off.", "Remove it, and test that code."),
}


def encode(report: Report) -> bytes:
    sources = {file.path: diffs.split_lines(file.source) for file in report.files}
    results = [
        _result(finding.kind, finding.severity, finding.id, wording.paragraph(finding), location)
        for finding in report.findings
        if finding.path
        for location in [_location(finding.path, finding.line, sources.get(finding.path, []))]
    ]
    if report.verdict == "inconclusive":
        path, line = _start_of_the_change(report)
        why = " ".join([f"{headline(report)}.", *(f"{problem.cause} {problem.cure}" for problem in report.problems)])
        results.append(_result(_NO_VERDICT, "major", _NO_VERDICT, why, _location(path, line, sources.get(path, []))))
    rules = [_rule(kind, *words) for kind, words in RULES.items()]
    rules.append(_rule(_NO_VERDICT, "The review gave no verdict.", "Mend what stopped it, and run it again."))
    run = {
        "tool": {"driver": {"name": "reviewbot", "rules": rules}},
        # Code scanning rejects a run that calls itself unsuccessful, so the lack of a verdict is a result instead.
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": _notifications(report)}],
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    return json_bytes({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})


def _start_of_the_change(report: Report) -> tuple[str, int | None]:
    """Find a place for a result on the whole review. A pull request shows only those on a line that it changes."""
    for file in report.files:
        for hunk in diffs.hunks(file.diff):
            signs = [line[0] for line in hunk.lines if line[0] != "-"]
            if "+" in signs:
                return file.path, hunk.new_line + signs.index("+")
    return next(iter(report.unreviewed), "no file"), None


def _rule(kind: str, meaning: str, cure: str) -> dict[str, object]:
    return {
        "id": kind,
        "shortDescription": {"text": meaning},
        "fullDescription": {"text": f"{meaning} {cure}"},
        "help": {"text": cure},
    }


def _location(path: str, line: int | None, source: list[str]) -> dict[str, object]:
    line = max(line or 1, 1)
    width = len(source[line - 1]) if line <= len(source) else 0
    return {
        "artifactLocation": {"uri": quote(_path_bytes(path).lstrip(b"/"))},
        "region": {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": width + 1},
    }


def _result(rule: str, severity: Severity, name: str, text: str, location: dict[str, object]) -> dict[str, object]:
    return {
        "ruleId": rule,
        "level": _LEVELS[severity],
        "message": _message(text),
        "locations": [{"physicalLocation": location}],
        # Code scanning tracks an alert by the first key alone.
        "partialFingerprints": {"primaryLocationLineHash": f"{name}:1", "reviewbotFinding/v1": name},
    }


def _path_bytes(path: str) -> bytes:
    try:
        return path.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return path.encode(errors="replace")


def _notifications(report: Report) -> list[dict[str, object]]:
    """List the problems and caveats, and the findings with no file, which code scanning refuses as results."""
    notifications = [("error", f"{problem.cause} {problem.cure}") for problem in report.problems]
    notifications += [
        (_LEVELS[finding.severity], wording.paragraph(finding)) for finding in report.findings if not finding.path
    ]
    notifications += [("note", caveat) for caveat in wording.caveats(report)]
    return [{"level": level, "message": _message(sentence)} for level, sentence in notifications]


def _message(sentence: str) -> dict[str, str]:
    """Escape prose for SARIF, which reads `{0}` as a placeholder and `[text](target)` as a link even in plain text."""
    return {"text": markdown_prose(sentence).replace("{", "{{").replace("}", "}}").replace("](", "]\\(")}

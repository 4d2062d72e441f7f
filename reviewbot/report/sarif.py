"""The findings are written as SARIF 2.1.0, in the part of it that GitHub's code scanning reads."""

from urllib.parse import quote

from reviewbot.model.finding import Finding, FindingKind
from reviewbot.model.report import Report
from reviewbot.report import diffs, wording
from reviewbot.report.escaping import markdown_prose
from reviewbot.report.storage import json_bytes

_LEVELS = {"major": "error", "minor": "warning", "note": "note"}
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
    run = {
        "tool": {"driver": {"name": "reviewbot", "rules": [_rule(kind) for kind in RULES]}},
        "invocations": [
            {
                "executionSuccessful": report.verdict != "inconclusive",
                "toolExecutionNotifications": _notifications(report),
            }
        ],
        "columnKind": "unicodeCodePoints",
        "results": [
            _result(finding, finding.path, sources.get(finding.path, [])) for finding in report.findings if finding.path
        ],
    }
    return json_bytes({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})


def _rule(kind: FindingKind) -> dict[str, object]:
    meaning, cure = RULES[kind]
    return {
        "id": kind,
        "shortDescription": {"text": meaning},
        "fullDescription": {"text": f"{meaning} {cure}"},
        "help": {"text": cure},
    }


def _result(finding: Finding, path: str, source: list[str]) -> dict[str, object]:
    line = max(finding.line or 1, 1)
    width = len(source[line - 1]) if line <= len(source) else 0
    location = {
        "artifactLocation": {"uri": quote(_path_bytes(path).lstrip(b"/"))},
        "region": {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": width + 1},
    }
    return {
        "ruleId": finding.kind,
        "level": _LEVELS[finding.severity],
        "message": _message(wording.paragraph(finding)),
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"reviewbotFinding/v1": finding.id},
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

"""The experiments in Stryker's mutation-testing-report-schema, which existing viewers read."""

import re
from collections import defaultdict

from reviewbot.model.report import Report, ReportedExperiment
from reviewbot.report import diffs, wording
from reviewbot.report.storage import json_bytes

_STATUSES = {
    "killed": "Killed",
    "timeout": "Timeout",
    "survived": "Survived",
    "uncovered": "NoCoverage",
    "invalid": "CompileError",
    "skipped": "Ignored",
}


def encode(report: Report) -> bytes:
    """The format has no place for an experiment without a file, so `revert-all` is left out."""
    by_path = defaultdict(list)
    for experiment in {each.id: each for each in report.experiments}.values():
        by_path[experiment.path].append(experiment)
    files = {
        file.path: {
            "language": file.language,
            "source": file.source,
            "mutants": [_mutant(experiment) for experiment in by_path[file.path]],
        }
        for file in report.files
        if file.path in by_path
    }
    return json_bytes(
        {
            "schemaVersion": "2",
            "thresholds": {"high": 80, "low": 60},
            "framework": {"name": "reviewbot"},
            "files": files,
            "testFiles": _test_files(report),
        }
    )


def _test_files(report: Report) -> dict[str, object]:
    tests = defaultdict(list)
    for test in sorted({test for experiment in report.experiments for test in experiment.killed_by}):
        tests[test.rpartition("::")[0].partition("::")[0]].append({"id": test, "name": wording.short_name(test)})
    return {path: {"tests": listed} for path, listed in tests.items()}


def _mutant(experiment: ReportedExperiment) -> dict[str, object]:
    return {
        "id": experiment.id,
        "mutatorName": experiment.kind,
        "description": f"With {wording.action(experiment)}",
        "status": _STATUSES[experiment.outcome],
        "killedBy": experiment.killed_by,
        **({"statusReason": experiment.reason} if experiment.reason else {}),
        **_edit(experiment),
    }


def _edit(experiment: ReportedExperiment) -> dict[str, object]:
    """A mutant has one range, so a patch is shown by its hunk nearest the experiment's line, cut to what differs."""
    line = max(experiment.line or 1, 1)
    hunks = [hunk for hunk in diffs.hunks(experiment.patch) if hunk.path == experiment.path]
    if not hunks:
        return {"location": {"start": _position(line, []), "end": _position(line + 1, [])}}
    hunk = min(hunks, key=lambda each: max(each.old_line - line, line - each.old_line - len(each.side("-")), 0))
    old, new = (re.findall(r"\w+|\W", "".join(f"{text}\n" for text in hunk.side(sign))) for sign in "-+")
    start = _shared(old, new)
    kept = _shared(old[start:][::-1], new[start:][::-1])
    if start + kept == len(old):  # viewers do not show an empty range, so an insertion takes in a neighbour
        start, kept = (start - 1, kept) if start else (0, max(kept - 1, 0))
    first = max(hunk.old_line, 1)
    return {
        "location": {"start": _position(first, old[:start]), "end": _position(first, old[: len(old) - kept])},
        "replacement": "".join(new[start : len(new) - kept]),
    }


def _shared(old: list[str], new: list[str]) -> int:
    """How many tokens both start with."""
    differing = (index for index, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))


def _position(line: int, tokens: list[str]) -> dict[str, int]:
    """The place after `tokens`, which start at `line`. Viewers are JavaScript, and count UTF-16 units."""
    *earlier, last = "".join(tokens).split("\n")
    return {"line": line + len(earlier), "column": len(last.encode("utf-16-le", "replace")) // 2 + 1}

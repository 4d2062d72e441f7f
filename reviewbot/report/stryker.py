"""The experiments are written in Stryker's mutation-testing-report-schema, which existing viewers read."""

import re
from collections import defaultdict

from reviewbot.model.ids import file_of, is_whole_file, short_name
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
    """Write every experiment but `revert-all`, since the format has no place for one without a file."""
    by_path = defaultdict(list)
    by_id = {experiment.id: experiment for experiment in report.experiments}
    for experiment in by_id.values():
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
        path = "" if is_whole_file(test) else file_of(test)
        tests[path].append({"id": test, "name": short_name(test)})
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
    """Give a patch as the one range that a mutant has: its hunk nearest the experiment's line, cut to what differs."""
    line = max(experiment.line or 1, 1)
    hunks = [hunk for hunk in diffs.hunks(experiment.patch) if hunk.path == experiment.path]
    if not hunks:
        return {"location": {"start": _position(line, []), "end": _position(line + 1, [])}}
    hunk = min(hunks, key=lambda hunk: _distance(hunk, line))
    old, new = _tokens(hunk.side("-")), _tokens(hunk.side("+"))
    prefix = diffs.common_prefix_length(old, new)
    suffix = diffs.common_prefix_length(old[prefix:][::-1], new[prefix:][::-1])
    if prefix + suffix == len(old):  # viewers do not show an empty range, so an insertion takes in a neighbour
        if prefix:
            prefix -= 1
        else:
            suffix = max(suffix - 1, 0)
    first = max(hunk.old_line, 1)
    return {
        "location": {"start": _position(first, old[:prefix]), "end": _position(first, old[: len(old) - suffix])},
        "replacement": "".join(new[prefix : len(new) - suffix]),
    }


def _distance(hunk: diffs.Hunk, line: int) -> int:
    return max(hunk.old_line - line, line - hunk.old_line - len(hunk.side("-")), 0)


def _tokens(lines: list[str]) -> list[str]:
    return re.findall(r"\w+|\W", "".join(f"{line}\n" for line in lines))


def _position(line: int, tokens: list[str]) -> dict[str, int]:
    """Locate the end of `tokens`, which start at `line`. Viewers are JavaScript, and count UTF-16 units."""
    *earlier, last = "".join(tokens).split("\n")
    return {"line": line + len(earlier), "column": len(last.encode("utf-16-le", "replace")) // 2 + 1}

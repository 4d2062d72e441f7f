"""Two measures of findings that need no labels: gaps that a commit's own tests close, and code that is only respelt."""

import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from pathspec import GitIgnoreSpec

from benchmarks import tools
from benchmarks.inputs import git
from benchmarks.tools import REVIEWBOT, Workload

_TESTS = GitIgnoreSpec.from_lines(
    ["test/", "tests/", "testing/", "testdata/", "test_*.py", "*_test.py", "*_test.go", "tests.py", "conftest.py"]
)
_AMPLE_TIME = "--budget=2000"
# The fixes of these rules are meant to keep behaviour.
_RESPELLINGS = {
    "C": (400, 401, 402, 403, 404, 405, 408, 416, 417, 419),
    "FLY": (2,),
    "FURB": (110, 113, 136, 142, 145, 188),
    "PERF": (102, 401, 403),
    "PIE": (808, 810),
    "PLR": (1714, 1730, 5501),
    "RET": (504, 505, 506, 507, 508),
    "RUF": (5, 21),
    "SIM": (101, 102, 105, 108, 110, 114, 201, 202, 300, 401, 910),
    "UP": (4, 8, 28, 30, 31, 32),
}


def count_gaps(tested: Workload) -> Counter[str]:
    """Count the lines that only the commit's tests hold, and those that a review without them reports and closes."""
    tools.reviewbot(tested, _AMPLE_TIME)
    caught = {run["patch"] for run in tested.experiments_run if run["outcome"] in ("killed", "timeout")}
    with _scratch(tested) as untested:
        changed = git(untested.repo, "diff", "--name-only", "--no-renames", "main", "pr").splitlines()
        if tests := list(_TESTS.match_files(changed)):
            git(untested.repo, "restore", "--source=main", "--staged", "--worktree", "--", *tests)
        git(untested.repo, "commit", "-q", "--amend", "--no-edit")
        _require_green(untested, "with the older tests")
        tools.reviewbot(untested, _AMPLE_TIME)
        missed = [run for run in untested.experiments_run if run["outcome"] in ("survived", "uncovered")]
        gaps: dict[tuple[str, int], list[str]] = {}
        for run in missed:
            if run["path"] and run["patch"] in caught:
                gaps.setdefault((run["path"], run["line"]), []).append(run["patch"])
        named = {key for finding in _comments(untested) for key in finding["experiments"]}
        spans = [run for run in missed if run["path"] and run["id"] in named]
        reported = {(run["path"], line) for run in spans for line in range(run["line"], run["end_line"] + 1)}
        effects = [run["effect"]["name"] for run in missed if run["effect"] and run["outcome"] == "survived"]
        return Counter(
            gaps=len(gaps),
            reported=len(reported & gaps.keys()),
            closed=_closed_by_fix(untested, list(gaps.values())),
            survivors=len(effects),
            unknown=effects.count("unknown"),
        )


def count_rewrites(workload: Workload) -> Counter[str]:
    """Let ruff respell the source at the head, and count the reverts and the comments of that change."""
    rules = ",".join(f"{prefix}{number:03}" for prefix, numbers in _RESPELLINGS.items() for number in numbers)
    options = ["--isolated", "--no-cache", "--preview", "--fix-only", "--unsafe-fixes", "--target-version=py310"]
    with _scratch(workload) as respelt:
        source = [path for path in git(respelt.repo, "ls-files", "*.py").splitlines() if not _TESTS.match_file(path)]
        ruff = [sys.executable, "-m", "ruff", "check", "-q", f"--select={rules}", *options, *source]
        subprocess.run(ruff, cwd=respelt.repo, check=True)
        git(respelt.repo, "branch", "--force", "main")
        git(respelt.repo, "commit", "-qam", "Change the source", "--allow-empty")
        _require_green(respelt, "once it is respelt")
        tools.reviewbot(respelt, _AMPLE_TIME)
        reverts = sum(run["kind"] == "revert" for run in respelt.experiments_run)
        return Counter(reverts=reverts, comments=len(_comments(respelt)))


@contextmanager
def _scratch(workload: Workload) -> Iterator[Workload]:
    with workload.clone() as clone:
        yield replace(workload, repo=clone, report={})


def _comments(workload: Workload) -> list[dict[str, Any]]:
    return [finding for finding in workload.report["findings"] if finding["severity"] != "note"]


def _closed_by_fix(workload: Workload, gaps: Sequence[Sequence[str]]) -> int:
    """Each gap is given as the patches of its experiments."""
    report = workload.repo.with_suffix(".json")
    subprocess.run([REVIEWBOT, "fix", "--report", report], cwd=workload.repo, capture_output=True)
    if not git(workload.repo, "status", "--porcelain"):
        return 0
    _require_green(workload, "after `reviewbot fix`")
    return sum(any(tools.plain_suite(workload, patch).status for patch in patches) for patches in gaps)


def _require_green(workload: Workload, when: str) -> None:
    if (sample := tools.plain_suite(workload)).status:
        raise SystemExit(f"The suite of {workload.name} is red {when}:\n{sample.output}")

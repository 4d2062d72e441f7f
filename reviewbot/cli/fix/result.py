"""Says what `fix` closed, and what it left."""

from collections.abc import Sequence

from mutators.prose import code
from reviewbot.model.finding import Finding
from reviewbot.model.report import Report
from reviewbot.report import brief
from reviewbot.report.terminal import print_prose, print_task

_WEAK_TESTS = ("vacuous-test", "dead-check", "aliasing-test", "weakened-test", "flaky-test")
_Task = tuple[Finding, list[str]]  # with the steps that are left


def print_result(report: Report, wanted: Sequence[Finding], applied: Sequence[Finding]) -> None:
    weak: list[_Task] = []
    others: list[_Task] = []
    for finding in report.findings:
        if brief.closed_by(finding, applied):
            steps = brief.left_by_fix(finding)
            print_prose(f"{'Partly fixed' if steps else 'Fixed'} {code(finding.id)}: {finding.title}")
        elif finding in wanted:
            print_prose(f"Left {code(finding.id)} for the next review, as it clashes with another fix: {finding.title}")
            continue
        elif brief.closed_by(finding, report.findings):
            continue  # its fix was not asked for, and may have been applied before
        else:
            steps = brief.by_hand(finding)
        if steps and finding.severity != "note":
            (weak if finding.kind in _WEAK_TESTS else others).append((finding, steps))
    # Once an added test holds the code, a review has no reason to name the test that did not.
    _print_tasks("These tests are still weak. Mend them now, as the next review may not name them:", weak)
    _print_tasks("Left to do by hand:", others)
    if applied and (weak or others):
        print_prose("\nThose line numbers are from before the fix.")
    if applied:
        print_prose("\nA fix pins what the code does now. Check that with `git diff`, then review again.")


def _print_tasks(title: str, tasks: Sequence[_Task]) -> None:
    if tasks:
        print_prose(f"\n{title}")
    for finding, steps in tasks:
        print_task(finding, steps)

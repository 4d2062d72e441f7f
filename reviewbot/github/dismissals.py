"""A request to dismiss a finding is tied to the code that the summary then showed, and holds while that is unchanged.

The summary's state only records that tie. Who asked, and why, is read from their own comment each time.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING

from msgspec.structs import replace

from mutators.prose import code
from reviewbot.conclusion import blocks, verdict_of
from reviewbot.github import rounds
from reviewbot.github.earlier import earlier_ids
from reviewbot.model.change import Dismissal
from reviewbot.model.finding import SEVERITIES, Finding
from reviewbot.model.report import Dismissed, Report

if TYPE_CHECKING:
    from reviewbot.github.discussion import Discussion

_MOST_LISTED = 10


def standing(discussion: "Discussion") -> dict[str, Dismissal]:
    """Return the dismissals by the names of their requests. One that the state does not have came after the summary."""
    state, found = discussion.state, {}
    for request in discussion.requests:
        dismissal = Dismissal(key=request.key, fingerprint="", by=request.by, reason=request.reason)
        if state and request.name in state.dismissals:
            dismissal = replace(dismissal, fingerprint=state.dismissals[request.name])
        elif state and request.key in state.fingerprints:
            dismissal = replace(dismissal, fingerprint=state.fingerprints[request.key], is_new=True)
        elif state and request.key in state.open:
            dismissal = replace(dismissal, commit=state.head, is_new=True)
        if request.key and request.reason:
            found[request.name] = dismissal
    return found


def apply(report: Report, dismissals: Collection[Dismissal]) -> Report:
    """Set aside exactly the findings that these dismissals hold for, whatever the report says was dismissed."""
    if report.shard:
        return replace(report, shard=replace(report.shard, dismissals=tuple(dismissals)))
    if not dismissals and not report.dismissed:
        return report
    held = {
        finding.id: Dismissed(finding=finding, by=dismissal.by, reason=dismissal.reason)
        for finding, dismissal in _pairs(report, dismissals)
        if _holds(dismissal, finding, report)
    }
    findings = [finding for finding in report.findings_and_dismissed if finding.id not in held]
    findings.sort(key=lambda finding: SEVERITIES.index(finding.severity))
    verdict = verdict_of(findings, report.problems, report.fail_on)
    return replace(report, verdict=verdict, findings=tuple(findings), dismissed=tuple(held.values()))


def recorded(
    current: rounds.Round, report: Report, dismissals: Mapping[str, Dismissal], threads: Collection[str]
) -> rounds.Round:
    """Add to a round's state the code that it shows, and the code that each dismissal is tied to."""
    shown = {key: _digest(finding) for key, finding in _by_key(report).items() if finding.fingerprint}
    ties = {
        name: shown.get(dismissal.key, "") if dismissal.commit == report.head else dismissal.fingerprint
        for name, dismissal in dismissals.items()
    }
    fingerprints = {key: fingerprint for key, fingerprint in shown.items() if key in current.open or key in threads}
    return replace(current, fingerprints=fingerprints, dismissals=ties)


def lapses(report: Report, dismissals: Collection[Dismissal]) -> str:
    """Say in prose which findings are open again."""
    sentences = {
        finding.id: f"{code(rounds.name_of(finding))} has changed since {code(dismissal.by)} dismissed its finding."
        for finding, dismissal in _pairs(report, dismissals)
        if dismissal.fingerprint and finding in report.findings
    }
    return " ".join(list(sentences.values())[:_MOST_LISTED])


def invitation(report: Report) -> str:
    """Say in prose how to dismiss what blocks, or return "" if nothing does."""
    blocking = [finding for finding in report.findings if blocks(finding, report.fail_on)][:_MOST_LISTED]
    ids = ", ".join(f"{code(finding.id, limit=20)} ({code(rounds.name_of(finding))})" for finding in blocking)
    return ids and (
        "To disagree, someone with write access can reply `/reviewbot dismiss REASON` in a finding's thread,"
        f" or comment `/reviewbot dismiss ID REASON` with its id: {ids}."
    )


def _holds(dismissal: Dismissal, finding: Finding, report: Report) -> bool:
    if dismissal.fingerprint:
        return dismissal.fingerprint == _digest(finding)
    return bool(dismissal.commit) and dismissal.commit == report.head


def _digest(finding: Finding) -> str:
    """Return the fingerprint as the state keeps it, with a fixed size whatever a forged report holds."""
    return rounds.key(finding.fingerprint)


def _pairs(report: Report, dismissals: Collection[Dismissal]) -> Iterator[tuple[Finding, Dismissal]]:
    findings = _by_key(report)
    return ((findings[dismissal.key], dismissal) for dismissal in dismissals if dismissal.key in findings)


def _by_key(report: Report) -> dict[str, Finding]:
    """Map every key that a finding may have been posted under to it. A finding's own key is never another's."""
    findings, earlier = report.findings_and_dismissed, earlier_ids(report)
    inherited = {rounds.key(old): finding for finding in findings for old in earlier[finding.id]}
    return inherited | {rounds.key(finding.id): finding for finding in findings}

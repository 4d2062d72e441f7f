"""Applies every rule, in the order in which they claim a test."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from reviewbot.findings import (
    aliasing_test,
    claim_mismatch,
    dead_check,
    failing_test,
    flaky_test,
    generated_edit,
    regression,
    suppression,
    test_only_code,
    uncovered_code,
    unguarded_change,
    untested_term,
    vacuous_test,
    weakened_test,
)
from reviewbot.findings.reach import share_out
from reviewbot.findings.survivors import Gap
from reviewbot.model.evidence import ChangeEvidence, Evidence
from reviewbot.model.finding import SEVERITIES, Finding, Severities, Severity

# Runs of the test itself prove these, whatever the other tests let through. Only a lost kill rests on a survivor.
_PROVED_BY_THEIR_TEST = ("regression", "aliasing-test", "weakened-test")


def apply_rules(whole: ChangeEvidence) -> list[Finding]:
    """Return the findings, the most severe first."""
    about_the_change = [*generated_edit.find(whole), *claim_mismatch.find(whole)]
    findings = [
        *(
            finding
            for evidence in whole.projects
            for finding in _unless_partial(
                _as_configured(_of_project(evidence, whole), whole.severities.get(evidence.project, {})), evidence
            )
        ),
        *_as_configured(about_the_change, whole.severities.get("", {})),
        *(
            finding
            for comment in suppression.find(whole.suppressors)
            for finding in _as_configured([comment], _severities_at(comment.path or "", whole))
        ),
    ]
    return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))


def _severities_at(path: str, whole: ChangeEvidence) -> Severities:
    """Return the levels that the nearest project above a file sets."""
    folders = (folder for folder in whole.severities if path.startswith(f"{folder}/"))
    return whole.severities.get(max(folders, key=len, default=""), {})


def _of_project(evidence: Evidence, whole: ChangeEvidence) -> Iterator[Finding]:
    loose_sites, other_survivors = share_out(evidence)
    gaps = unguarded_change.weigh(loose_sites, evidence, whole)
    loose = _severities_of_reverts(gaps, evidence, whole.severities.get(evidence.project, {}))
    about_tests = (
        *regression.find(evidence),
        *failing_test.find(evidence),
        *aliasing_test.find(evidence),
        *weakened_test.find(evidence, whole.intent),
        *vacuous_test.find(evidence, loose),
        *dead_check.find(evidence),
        *flaky_test.find(evidence),
    )
    yield from _gravest_of_each_test(_as_configured(about_tests, whole.severities.get(evidence.project, {})))
    yield from unguarded_change.find(gaps, evidence, whole)
    yield from untested_term.find(other_survivors, evidence, whole.intent)
    reported = [site for site in loose_sites if loose[site.revert.id] != "note"]
    yield from uncovered_code.find(evidence, [addition for site in reported for addition in site.additions])
    yield from test_only_code.find(evidence)


def _unless_partial(findings: Iterable[Finding], evidence: Evidence) -> Iterator[Finding]:
    """Let no major rest on a survivor of a part of the suite, whatever level is configured."""
    partial = {run.id: run for run in evidence.by_id().values() if run.is_partial}
    for finding in findings:
        strongest = next(iter((finding.survivors[0] if finding.survivors else finding).experiments), "")
        run = partial.get(strongest)
        is_unproved = run and (finding.kind not in _PROVED_BY_THEIR_TEST or run.experiment.sampled)
        yield replace(finding, severity="minor") if is_unproved and finding.severity == "major" else finding


def _gravest_of_each_test(findings: Iterable[Finding]) -> list[Finding]:
    by_test: dict[str | None, Finding] = {}
    for finding in sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity)):
        by_test.setdefault(finding.test, finding)
    return list(by_test.values())


def _severities_of_reverts(gaps: Iterable[Gap], evidence: Evidence, severities: Severities) -> dict[str, Severity]:
    """Give each surviving revert the severity that it has alone. One with no finding counts as a note."""
    loose: dict[str, Severity] = {run.id: "note" for run in evidence.of_kind("revert") if run.missed}
    level = severities.get("unguarded-change")
    for gap in gaps:
        if gap.severity and gap.is_settled and level != "off":
            loose[gap.run.id] = level or gap.severity
    return loose


def _as_configured(findings: Iterable[Finding], severities: Severities) -> Iterator[Finding]:
    """Apply the configured levels. What is not settled stays a note, since nothing was proved of it."""
    for finding in findings:
        if (severity := severities.get(finding.kind, finding.severity)) != "off":
            yield replace(finding, severity=severity) if finding.settled else finding

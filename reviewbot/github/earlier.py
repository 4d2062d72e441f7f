"""A gap may have been posted under another id than that of the finding that now stands for it.

Release 0.1.0 gave each survivor a finding of its own. And the survivors of one function join another's finding when
the site that leads to them comes loose.
"""

from collections.abc import Iterator

from reviewbot.model.experiment import MISSED
from reviewbot.model.finding import Finding, FindingKind
from reviewbot.model.ids import short_id
from reviewbot.model.report import Report, ReportedExperiment


def own_ids(report: Report) -> dict[str, ReportedExperiment]:
    """Map the id that each survivor had as a finding of its own to that survivor."""
    return {short_id(_kind(survivor), survivor.id): survivor for survivor in _survivors(report)}


def earlier_ids(report: Report) -> dict[str, dict[str, ReportedExperiment]]:
    """Map each finding's id to the other ids that its gaps may have had, and those to a survivor."""
    survivors = {survivor.id: survivor for survivor in _survivors(report)}
    return {finding.id: dict(_of_finding(finding, survivors)) for finding in report.findings_and_dismissed}


def _of_finding(finding: Finding, survivors: dict[str, ReportedExperiment]) -> Iterator[tuple[str, ReportedExperiment]]:
    if finding.kind not in ("unguarded-change", "untested-term"):
        return
    named = [survivors[key] for key in finding.experiments if key in survivors]
    with_a_site = {(survivor.path, survivor.function) for survivor in named if survivor.kind == "revert"}
    for survivor in named:
        yield short_id(_kind(survivor), survivor.id), survivor
        place = survivor.path or "", survivor.function
        if survivor.kind == "revert":
            yield short_id("unguarded-change", *place), survivor
        elif with_a_site and place not in with_a_site:
            yield short_id("untested-term", *place), survivor
            yield short_id("uncovered-code", *place), survivor


def _survivors(report: Report) -> list[ReportedExperiment]:
    return [experiment for experiment in report.experiments if experiment.outcome in MISSED and experiment.path]


def _kind(survivor: ReportedExperiment) -> FindingKind:
    return "unguarded-change" if survivor.kind == "revert" else "untested-term"

"""A tally counts the experiments that the tests held and missed."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from reviewbot.model.experiment import CAUGHT, MISSED, ExperimentKind
from reviewbot.model.report import Report, ReportedExperiment, ReportedSite

Tone = Literal["good", "bad", "neutral"]


@dataclass(frozen=True)
class Tally:
    held: int
    missed: int
    undecided: int  # skipped or invalid

    @property
    def decided(self) -> int:
        return self.held + self.missed


def tally(experiments: Iterable[ReportedExperiment]) -> Tally:
    tones = Counter(map(tone, experiments))
    return Tally(tones["good"], tones["bad"], tones["neutral"])


def tone(experiment: ReportedExperiment) -> Tone:
    """Tell whether the tests hold an experiment, miss it, or have said nothing of it."""
    if experiment.outcome in CAUGHT:
        return "good" if experiment.holds else "bad"
    return "bad" if experiment.outcome in MISSED else "neutral"


def of_kind(report: Report, kind: ExperimentKind) -> list[ReportedExperiment]:
    """List the experiments of one kind on the change itself, in the order of the code."""
    chosen = (experiment for experiment in report.experiments if experiment.kind == kind and not experiment.sampled)
    return sorted(chosen, key=lambda experiment: (experiment.path or "", experiment.line or 0))


def sites_with_reverts(report: Report) -> list[tuple[ReportedSite, ReportedExperiment]]:
    """Pair each site with its revert, in the order of the code.

    The schema does not require sites, so a revert that no site claims stands for one.
    """
    reverts = {revert.id: revert for revert in of_kind(report, "revert")}
    claimed = {site.experiment for site in report.sites}
    sites = [*report.sites, *(_as_site(revert) for revert in reverts.values() if revert.id not in claimed)]
    sites.sort(key=lambda site: (site.path, site.line))
    return [(site, reverts[site.experiment]) for site in sites if site.experiment in reverts]


def unchanged_sites(report: Report) -> list[tuple[ReportedSite, ReportedExperiment]]:
    """Return the sites where the old and the new code did the same, and that no finding doubts."""
    cited = {key for finding in report.findings for key in finding.experiments}
    return [
        (site, revert)
        for site, revert in sites_with_reverts(report)
        if revert.effect and revert.effect.name == "same" and revert.id not in cited
    ]


def site_tally(report: Report) -> Tally:
    return tally(revert for _, revert in sites_with_reverts(report))


def _as_site(revert: ReportedExperiment) -> ReportedSite:
    return ReportedSite(
        path=revert.path or "",
        line=revert.line or 0,
        end_line=revert.end_line or revert.line or 0,
        head_text=revert.head_text,
        base_text=revert.new_text,
        experiment=revert.id,
    )

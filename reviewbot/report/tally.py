"""A tally counts the experiments that the tests held and missed."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from reviewbot.model.experiment import CAUGHT, MISSED, ExperimentKind
from reviewbot.model.report import Report, ReportedExperiment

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


def unchanged_reverts(report: Report) -> list[ReportedExperiment]:
    """Return the reverts where the old and the new code did the same, and that no finding doubts."""
    cited = {key for finding in report.findings for key in finding.experiments}
    same = (revert for revert in of_kind(report, "revert") if revert.effect and revert.effect.name == "same")
    return [revert for revert in same if revert.id not in cited]

"""Tells which code belongs to a loose site: its own lines, and the additions that only loose sites reach."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from mutators.model import Addition, Lines
from reviewbot.findings.survivors import is_left_to_other_machines, lines_of
from reviewbot.model.evidence import Evidence
from reviewbot.model.experiment import Run


@dataclass
class LooseSite:
    """This is a surviving revert with the surviving mutants that it explains."""

    revert: Run
    inside: list[Run] = field(default_factory=list)  # in its own lines
    additions: list[Addition] = field(default_factory=list)
    beyond: list[Run] = field(default_factory=list)  # in those additions


def share_out(evidence: Evidence) -> tuple[list[LooseSite], list[Run]]:
    """Return the loose sites, and the surviving mutants that belong to none. A regression's cause is left out."""
    culprits = {key for regression in evidence.regressions for key in regression.sites}
    loose = [LooseSite(run) for run in evidence.of_kind("revert") if run.missed]
    owners: dict[str, LooseSite] = {}  # by the key of a site; the smallest revert that puts it back
    for site in sorted(loose, key=lambda site: -len(site.revert.experiment.sites)):
        owners |= dict.fromkeys(site.revert.experiment.sites, site)
    for addition in evidence.additions:
        if addition.only_through and all(key in owners for key in addition.only_through):
            owners[addition.only_through[0]].additions.append(addition)

    written = [site for site in evidence.sites if site.head_text and not site.arid]
    loose_lines = [(site.lines, owners[site.key]) for site in written if site.key in owners]
    decisions = ((site.revert.experiment.decision, site) for site in loose)
    loose_lines += [(decision.option, site) for decision, site in decisions if decision and decision.option]
    other_lines = [site.lines for site in written if site.key not in owners]
    broken_lines = [site.lines for site in evidence.sites if site.key in culprits]
    free = []
    for run in _surviving_mutants(evidence):
        lines = lines_of(run)
        if any(map(lines.overlaps, broken_lines)):
            continue
        if owner := _site_at(lines, loose_lines, other_lines):
            owner.inside.append(run)
        elif owner := next((site for site in loose if _lies_in(lines, site.additions)), None):
            owner.beyond.append(run)
        else:
            free.append(run)
    unbroken = [site for site in loose if culprits.isdisjoint(site.revert.experiment.sites)]
    return [site for site in unbroken if not is_left_to_other_machines(site.revert, evidence)], free


def _surviving_mutants(evidence: Evidence) -> list[Run]:
    missed = [run for run in evidence.of_kind("term", "operator") if run.missed and not run.experiment.in_moved_code]
    return [run for run in missed if not is_left_to_other_machines(run, evidence)]


def _site_at(lines: Lines, loose: Sequence[tuple[Lines, LooseSite]], others: Sequence[Lines]) -> LooseSite | None:
    """Find the loose site in which a mutant starts, or that is all the changed code in a longer statement."""
    start = Lines(lines.path, lines.first, lines.first)
    has_other_sites = any(map(lines.overlaps, others))
    for span, site in loose:
        if span.contains(start) or (span.overlaps(lines) and not has_other_sites):
            return site
    return None


def _lies_in(lines: Lines, additions: Sequence[Addition]) -> bool:
    return any(addition.lines.contains(lines) for addition in additions)

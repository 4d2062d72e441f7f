"""A site can be put back to the merge base and the suite stays green."""

from collections.abc import Iterator

from mutators.prose import count, listing
from reviewbot.findings.dossier import Dossier
from reviewbot.findings.wording import gap, gap_advice, gap_values, inside
from reviewbot.lab.evidence import Evidence, Run
from reviewbot.report.ids import short_id
from reviewbot.report.model import Finding, Severity

_MANY = 3
_ADD_A_TEST = "If behaviour changes here, add a test that fails with the old code."


def find(evidence: Evidence, dossier: Dossier) -> Iterator[Finding]:
    culprits = {site for regression in evidence.regressions for site in regression.sites}
    unheld_fix = dossier.intent == "fix" and _can_all_be_undone(dossier)
    loose = [run for run in evidence.of_kind("revert") if run.missed and culprits.isdisjoint(run.experiment.sites)]
    for run, *others in _grouped(loose):
        experiment = run.experiment
        assert experiment.lines
        severity, why = _weigh(run, evidence, dossier, unheld_fix)
        uncovered = run.outcome.name == "uncovered"
        seen = f"With {experiment.action}, the whole suite stays green{': no test runs it' if uncovered else ''}."
        if others:
            seen += f" Nor does any run {count(len(others), 'more site')}{inside(experiment)}."
        aliased = any(run.id in alias.experiments for alias in evidence.aliases)
        advice = "Mend that test, and it holds this site." if aliased else _ADD_A_TEST
        yield Finding(
            id=short_id("unguarded-change", run.id),
            kind="unguarded-change",
            severity=severity,
            path=experiment.lines.path,
            line=experiment.lines.first,
            test=None,
            title=f"No test {'runs' if uncovered else 'holds'} this change{inside(experiment)}",
            message=f"{seen}{'' if aliased else gap(run.insight)}{why}",
            values=None if aliased else gap_values(run.insight, "put back"),
            advice="" if severity == "note" else advice if aliased else gap_advice(run.insight, advice),
            experiments=tuple(each.id for each in (run, *others)),
            fix=None if aliased else run.insight.fix,
        )


def _grouped(loose: list[Run]) -> Iterator[list[Run]]:
    """One finding a site, except that one says it for a function with many sites that no test runs."""
    unrun: dict[tuple[str, str], list[Run]] = {}
    for run in loose:
        if run.outcome.name == "uncovered":
            unrun.setdefault(run.experiment.place, []).append(run)
    for run in loose:
        together = unrun.get(run.experiment.place, [])
        if run not in together or len(together) < _MANY:
            yield [run]
        elif run is together[0]:
            yield together


def _weigh(run: Run, evidence: Evidence, dossier: Dossier, unheld_fix: bool) -> tuple[Severity, str]:
    if aliasing := [alias.test.partition("::")[2] for alias in evidence.aliases if run.id in alias.experiments]:
        return "major", f" {listing(aliasing)} would catch it, but for an aliased expected value."
    if run.insight.witness:
        return "major", " The change is declared a refactor, yet behaviour changes." * (dossier.intent == "refactor")
    if dossier.intent == "refactor":
        return "note", " That is to be expected of a refactor."
    if unheld_fix:
        return "major", " This is a bug fix, and all of it can be undone without a test noticing."
    is_explained = run.insight.example or run.outcome.name == "uncovered"
    return "minor", "" if is_explained else " It is either untested or makes no difference."


def _can_all_be_undone(dossier: Dossier) -> bool:
    return not dossier.more_than_code and all(map(_holds_nothing, dossier.evidence))


def _holds_nothing(evidence: Evidence) -> bool:
    reverts = [run for run in evidence.of_kind("revert", "revert-all") if not run.experiment.skip]
    if (
        evidence.problem
        or evidence.blind_spot
        or evidence.held_beyond_the_sites
        or not all(run.missed for run in reverts)
    ):
        return False
    if any(record.at_head != "green" and not record.test.unrunnable for record in evidence.tests):
        return False
    reached = [addition.lines for addition in evidence.additions if addition.used_without_sites]
    for run in evidence.of_kind("term", "operator"):
        lines = run.experiment.lines
        if lines and any(addition.contains(lines) for addition in reached):
            undecided = run.outcome.name == "skipped" and not run.experiment.skip
            if any(run.id in record.kills or (undecided and run.id in record.runs) for record in evidence.tests):
                return False
    return True

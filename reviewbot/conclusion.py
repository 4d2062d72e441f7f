"""From a dossier to the report."""

from collections.abc import Iterator
from dataclasses import replace

import msgspec

from reviewbot.findings import caveats
from reviewbot.findings.rules import apply_rules
from reviewbot.model.evidence import ChangeEvidence, Evidence, Problem
from reviewbot.model.experiment import SUPPRESSED, Run, without_repeats
from reviewbot.model.finding import Finding
from reviewbot.model.report import Report, ReportedExperiment, ReportedNewTest, ReportedSite, Suppression, Verdict

_BLOCKING = {"major": ("major",), "minor": ("major", "minor"), "never": ()}


def conclude(heading: Report, dossier: ChangeEvidence, with_findings: bool = True) -> Report:
    """`heading` has what does not depend on the lab: the commits, the files, the gate's level."""
    dossier = replace(dossier, projects=tuple(map(_regrouped, dossier.projects)))
    every = apply_rules(dossier) if with_findings else []
    # A comment can excuse code from being tested, but not from breaking a test.
    silenced = [
        each
        for each in every
        if each.kind != "regression" and any(by.silences(each.path, each.line) for by in dossier.suppressors)
    ]
    findings = [each for each in every if each not in silenced]
    problems = tuple(problem for evidence in dossier.projects if (problem := _problem(evidence, with_findings)))
    verdict: Verdict = "inconclusive" if problems else "pass"
    if any(finding.severity in _BLOCKING[heading.fail_on] for finding in findings):
        verdict = "fail"  # what was proved stands, even if more was left undone
    return msgspec.structs.replace(
        heading,
        verdict=verdict,
        findings=tuple(findings),
        experiments=tuple(_experiment(evidence, run) for evidence in dossier.projects for run in evidence.runs),
        sites=tuple(site for evidence in dossier.projects for site in _sites(evidence)),
        new_tests=tuple(test for evidence in dossier.projects for test in _new_tests(evidence)),
        suites=tuple(evidence.suite for evidence in dossier.projects if evidence.suite),
        suppressions=tuple(_suppressions(dossier, silenced)),
        caveats=(
            *(caveat for evidence in dossier.projects for caveat in caveats.of_project(evidence)),
            *dossier.caveats,
        ),
        problems=problems,
    )


def _regrouped(evidence: Evidence) -> Evidence:
    """Sites that the lab found to need each other have one experiment between them."""
    by_id = evidence.by_id()
    kept = {
        each.id: replace(by_id[each.id], experiment=each)
        for each in without_repeats(run.experiment for run in evidence.runs)
    }
    aliases = (
        replace(each, experiments=tuple(filter(kept.__contains__, each.experiments))) for each in evidence.aliases
    )
    return replace(evidence, runs=tuple(kept.values()), aliases=tuple(aliases))


def _problem(evidence: Evidence, whole: bool) -> Problem | None:
    tried = [run for run in evidence.runs if run.outcome.name != "skipped"]
    if whole and not evidence.problem and tried and all(run.outcome.name == "invalid" for run in tried):
        cure = "`reviewbot rerun ID` shows how each one breaks."
        return Problem(
            name="nothing-valid", cause="No experiment could be made to work, so nothing was tested.", cure=cure
        )
    return evidence.problem


def _experiment(evidence: Evidence, run: Run) -> ReportedExperiment:
    experiment, outcome, lines = run.experiment, run.outcome, run.experiment.lines
    by_check = any(killer.by_check for killer in outcome.killers)
    return ReportedExperiment(
        id=experiment.id,
        kind=experiment.kind,
        path=lines.path if lines else None,
        line=lines.first if lines else None,
        end_line=lines.last if lines else None,
        project=evidence.project,
        language=evidence.language,
        function=experiment.function,
        action=experiment.action,
        head_text=experiment.head_text,
        new_text=experiment.new_text,
        patch=experiment.patch,
        outcome=outcome.name,
        killed_by=tuple(killer.test for killer in outcome.killers),
        killed_how=None if outcome.name != "killed" else "check" if by_check else "crash",
        reason=outcome.reason,
        confirmed=outcome.confirmed,
        gap=run.effect.gap,
        witness=run.effect.witness,
    )


def _sites(evidence: Evidence) -> Iterator[ReportedSite]:
    deciding = {key: run.id for run in evidence.runs for key in run.experiment.decides}
    for site in evidence.sites:
        if site.key in deciding:
            yield ReportedSite(
                path=site.lines.path,
                line=site.lines.first,
                end_line=site.lines.last,
                function=site.function,
                head_text=site.head_text,
                base_text=site.base_text,
                experiment=deciding[site.key],
            )


def _new_tests(evidence: Evidence) -> Iterator[ReportedNewTest]:
    reverts = [run.id for run in evidence.of_kind("revert")]
    for record in evidence.tests:
        yield ReportedNewTest(
            id=record.test.id,
            path=record.test.lines.path,
            line=record.test.lines.first,
            at_head="not run" if record.test.unrunnable and record.body_ran is False else record.at_head,
            under_revert_all=record.under_revert_all,
            runs=tuple(key for key in reverts if key in record.runs),
            kills=tuple(run.id for run in evidence.runs if run.id in record.kills),
        )


def _suppressions(dossier: ChangeEvidence, findings: list[Finding]) -> Iterator[Suppression]:
    skipped = [
        run.experiment.lines for each in dossier.projects for run in each.runs if run.outcome.reason == SUPPRESSED
    ]
    places = [
        *((lines.path, lines.first) for lines in skipped if lines),
        *((each.path, each.line) for each in findings),
    ]
    for comment in dossier.suppressors:
        suppressed = sum(comment.silences(path, line) for path, line in places)
        if suppressed or comment.new:
            path = comment.covers.path
            yield Suppression(
                path=path, line=comment.line, reason=comment.reason, new=comment.new, suppressed=suppressed
            )

"""Applies the rules to the evidence, and writes both down as the report."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

import msgspec

from reviewbot.findings import caveats, problems
from reviewbot.findings.fingerprint import fingerprint
from reviewbot.findings.rules import apply_rules
from reviewbot.model.evidence import ChangeEvidence, Evidence, Problem
from reviewbot.model.experiment import INTERRUPTED, MISSED, OUT_OF_TIME, SUPPRESSED, Run, without_repeats
from reviewbot.model.finding import FailOn, Finding
from reviewbot.model.report import (
    BehaviourChange,
    Report,
    ReportedEffect,
    ReportedExperiment,
    ReportedNewTest,
    ReportedSite,
    Suppression,
    Verdict,
)

_BLOCKING = {"major": ("major",), "minor": ("major", "minor"), "never": ()}


def conclude(heading: Report, whole: ChangeEvidence, with_findings: bool = True) -> Report:
    """Complete `heading`, which has what does not depend on the lab: the commits, the files, the gate's level."""
    whole = replace(whole, projects=tuple(map(_regrouped, whole.projects)))
    if whole.interrupted:
        whole = replace(whole, projects=tuple(map(_as_interrupted, whole.projects)))
    every = apply_rules(whole) if with_findings else []
    silenced = [finding for finding in every if _is_silenced(finding, whole)]
    sources = {file.path: file.source for file in heading.files}
    findings = [
        msgspec.structs.replace(finding, fingerprint=fingerprint(finding, whole.projects, sources))
        for finding in every
        if finding not in silenced
    ]
    found = [problem for evidence in whole.projects for problem in problems.of_project(evidence, with_findings)]
    if whole.interrupted:
        found = [problems.INTERRUPTED, *(problem for problem in found if problem.name != "out-of-time")]
    is_weakened = any(finding.kind == "weakened-test" for finding in findings)
    return msgspec.structs.replace(
        heading,
        verdict=verdict_of(findings, (*whole.problems, *found), heading.fail_on),
        findings=tuple(findings),
        experiments=tuple(
            _experiment(evidence, run) for evidence in whole.projects for run in evidence.by_id().values()
        ),
        behaviour=tuple(change for evidence in whole.projects for change in _behaviour(evidence)),
        old_tests="".join(evidence.old_tests_patch for evidence in whole.projects) if is_weakened else "",
        sites=tuple(site for evidence in whole.projects for site in _sites(evidence)),
        new_tests=tuple(test for evidence in whole.projects for test in _new_tests(evidence)),
        suites=tuple(evidence.suite for evidence in whole.projects if evidence.suite),
        suppressions=tuple(_suppressions(whole, silenced)),
        caveats=(
            *(caveat for evidence in whole.projects for caveat in caveats.of_project(evidence, whole.interrupted)),
            *whole.caveats,
        ),
        unreviewed=whole.unreviewed,
        cut_short=any(evidence.suite and not evidence.complete for evidence in whole.projects),
        problems=(*whole.problems, *found),
    )


def verdict_of(findings: Sequence[Finding], found: Sequence[Problem], fail_on: FailOn) -> Verdict:
    if problems.INTERRUPTED not in found and any(blocks(finding, fail_on) for finding in findings):
        return "fail"  # what was proved stands, even if more was left undone
    return "inconclusive" if found else "pass"


def blocks(finding: Finding, fail_on: FailOn) -> bool:
    return finding.severity in _BLOCKING[fail_on]


def _is_silenced(finding: Finding, whole: ChangeEvidence) -> bool:
    # A comment can excuse code from being tested, but not from leaving a test red. Nor can it excuse itself.
    if finding.kind in ("regression", "failing-test", "suppression"):
        return False
    return any(comment.silences(finding.path, finding.line) for comment in whole.suppressors)


def _as_interrupted(evidence: Evidence) -> Evidence:
    """The lab knows only that its clock stopped, and blames the budget."""
    runs = []
    for run in evidence.runs:
        outcome = replace(run.outcome, reason=INTERRUPTED) if run.outcome.reason == OUT_OF_TIME else run.outcome
        effect = replace(run.effect, reason=INTERRUPTED) if run.effect.reason == OUT_OF_TIME else run.effect
        runs.append(Run(run.experiment, outcome, effect))
    return replace(evidence, runs=tuple(runs))


def _regrouped(evidence: Evidence) -> Evidence:
    """Leave one experiment between the sites that the lab found to need each other."""
    by_id = evidence.by_id()
    distinct = without_repeats(run.experiment for run in evidence.runs)
    kept = {experiment.id: replace(by_id[experiment.id], experiment=experiment) for experiment in distinct}
    known = kept.keys() | {run.id for run in evidence.sampled}
    aliases = [
        replace(alias, experiments=tuple(key for key in alias.experiments if key in known))
        for alias in evidence.aliases
    ]
    return replace(evidence, runs=tuple(kept.values()), aliases=tuple(aliases))


def _experiment(evidence: Evidence, run: Run) -> ReportedExperiment:
    experiment, outcome, lines = run.experiment, run.outcome, run.experiment.lines
    killed_how: Literal["check", "crash"] | None = None
    if outcome.name == "killed":
        killed_how = "check" if any(killer.by_check for killer in outcome.killers) else "crash"
    name, reason = outcome.name, outcome.reason
    if name == "uncovered" and evidence.may_hold(run):
        name, reason = "skipped", "Only a test that does not pass here may run it."
    elif outcome.unsure and run.is_partial:
        name, reason = "survived", "None of the tests that ran is seen to run it, but another may."
    elif outcome.unsure:
        name, reason = "survived", "No passing test is seen to run it, but one that is red or starts a program may."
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
        outcome=name,
        killed_by=tuple(killer.test for killer in outcome.killers),
        killed_how=killed_how,
        reason=reason,
        confirmed=outcome.confirmed,
        tests_met=outcome.tests_met,
        effect=_effect(run) if name in MISSED else None,
        gap=run.effect.gap,
        witness=run.effect.witness,
        holds=outcome.holds,
        sampled=experiment.sampled,
    )


def _effect(run: Run) -> ReportedEffect | None:
    if run.experiment.kind == "revert-all" or run.experiment.sampled:
        return None
    effect = run.effect
    return ReportedEffect(
        name=effect.name,
        reason=effect.reason,
        difference=effect.difference,
        incidental=effect.incidental,
        one_sided=effect.is_one_sided,
        calls=effect.calls,
        variations=effect.variations,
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
        conduct = record.conduct
        yield ReportedNewTest(
            id=record.test.id,
            path=record.test.lines.path,
            line=record.test.lines.first,
            at_head="not run" if record.test.unrunnable and record.body_ran is False else record.at_head,
            under_revert_all=record.under_revert_all,
            runs=tuple(key for key in reverts if key in record.runs),
            kills=(*(run.id for run in evidence.runs if run.id in record.kills), *filter(None, [conduct.catches])),
            sole_catch=conduct.catches if conduct.is_sole_catcher else None,
        )


def _behaviour(evidence: Evidence) -> Iterator[BehaviourChange]:
    for touched in evidence.touched:
        if touched.fate == "changes" and touched.failure:
            old = touched.old
            # After a crash, or with several pieces rewritten, the failure says more than the texts do.
            is_plain = touched.failure.by_check and len(old.removed) == len(old.added) == 1
            yield BehaviourChange(
                test=old.successor or old.id,
                path=touched.lines.path,
                line=touched.lines.first,
                expected=old.removed[0] if is_plain else "",
                now=old.added[0] if is_plain else "",
                failure=touched.failure.message,
            )


def _suppressions(whole: ChangeEvidence, findings: list[Finding]) -> Iterator[Suppression]:
    runs = [run for evidence in whole.projects for run in evidence.runs if run.outcome.reason == SUPPRESSED]
    places: list[tuple[str | None, int | None]] = [(finding.path, finding.line) for finding in findings]
    places += [(lines.path, lines.first) for run in runs if (lines := run.experiment.lines)]
    for comment in whole.suppressors:
        suppressed = sum(comment.silences(path, line) for path, line in places)
        if suppressed or comment.new:
            path = comment.covers.path
            yield Suppression(
                path=path, line=comment.line, reason=comment.reason, new=comment.new, suppressed=suppressed
            )

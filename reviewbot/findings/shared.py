"""Writes the one finding that a function's gaps share."""

from collections.abc import Sequence

from mutators.prose import count, sentence_list
from reviewbot.findings.survivors import Gap, lines_of
from reviewbot.findings.wording import LONGEST_VALUE, call_of, may_be_held, stays_green
from reviewbot.model.evidence import Evidence, Fate
from reviewbot.model.experiment import Run
from reviewbot.model.finding import Finding, FindingKind, Survivor, Values

_WEAKENING: tuple[Fate, ...] = ("skips", "expects to fail", "deselects", "deletes", "drops rows", "loosens")
PINS = "It expects what the code does now, so check that this is right:"


def shared_finding(
    finding_id: str, kind: FindingKind, gaps: Sequence[Gap], evidence: Evidence, *, title: str, why: str, advice: str
) -> Finding:
    """`gaps` has the strongest first. `why` ends the message, and `advice` is given where there is no fix."""
    first, lines = gaps[0], lines_of(gaps[0].run)
    runs = [gap.run for gap in gaps] + [run for gap in gaps for run in gap.explains]
    # A site or an operator with no effect would get no finding alone, and gets no row either.
    unlisted = sum(len(gap.runs) for gap in gaps if not gap.severity)
    gaps = [gap for gap in gaps if gap.severity]
    fixed = _run_with_a_fix([gap for gap in gaps if gap.is_settled], evidence)
    if fixed:
        runs.sort(key=lambda run: run is not fixed)
        advice = _advice_on_the_fix(fixed, gaps)
    fix = fixed.effect.fix if fixed else None
    if len(gaps) == 1:
        observed = f"With {first.run.experiment.action}, {stays_green([first.run], evidence)}. {first.missing}"
    else:
        observed = f"With any one of these edits, {stays_green((gap.run for gap in gaps), evidence)}."
        if first.is_settled and (unsettled := sum(not gap.is_settled for gap in gaps)):
            observed += f" Of those, {unsettled} may need no test."
    if unlisted:
        why += f" The tests also miss {count(unlisted, 'edit')} with no known effect."
    return Finding(
        id=finding_id,
        kind=kind,
        severity=first.severity or "note",
        settled=first.is_settled,
        path=lines.path,
        line=lines.first,
        test=None,
        title=title,
        message=observed + why + ("" if kind == "untested-term" else may_be_held(first.run, evidence)),
        values=_long_values(first.run) if len(gaps) == 1 and first.is_settled else None,
        survivors=tuple(_row(gap, fix) for gap in gaps),
        advice=advice if first.is_settled else "",
        experiments=tuple(run.id for run in runs),
        fix=fix,
    )


def _row(gap: Gap, fix: str | None) -> Survivor:
    lines = lines_of(gap.run)
    return Survivor(
        path=lines.path,
        line=lines.first,
        action=gap.run.experiment.action,
        missing=gap.missing,
        settled=gap.is_settled,
        experiments=tuple(run.id for run in gap.runs),
        beyond_fix=fix is not None and gap.run.effect.fix != fix,
        fix_test=gap.run.effect.fix_test if gap.run.effect.fix == fix else "",
    )


def _long_values(run: Run) -> Values | None:
    """Lay out a difference whose values the message had to cut short."""
    shown = run.effect.proof
    if not shown or max(len(shown.at_head), len(shown.under_experiment)) <= LONGEST_VALUE:
        return None
    rows = ("at head", shown.at_head), ("with the edit", shown.under_experiment)
    return Values(header=(call_of(shown), shown.aspect), rows=rows)


def _run_with_a_fix(gaps: Sequence[Gap], evidence: Evidence) -> Run | None:
    """Find the strongest survivor that has a fix, unless that would pin what a weakened test disagrees with."""
    disputed = {key for test in evidence.touched if test.failure and test.fate in _WEAKENING for key in test.sites}
    disputed_places = {(site.reach.path, site.function) for site in evidence.sites if site.key in disputed}
    for run in (*(gap.run for gap in gaps), *(run for gap in gaps for run in gap.explains)):
        if run.effect.fix and run.effect.proof and run.experiment.place not in disputed_places:
            return run
    return None


def _advice_on_the_fix(fixed: Run, gaps: Sequence[Gap]) -> str:
    closed = [gap.run for gap in gaps if gap.run.effect.fix == fixed.effect.fix]
    additions = list(dict.fromkeys(run.effect.fix_adds for run in closed or [fixed] if run.effect.fix_adds))
    adds = f" with {sentence_list(additions)}" if additions else ""
    if not closed:
        return f"This patch closes a part of that{adds}, which fails with {fixed.experiment.action}. {PINS}"
    if len(gaps) == 1:
        return f"This patch closes the gap{adds}. {PINS}"
    return f"One patch closes {'all' if len(closed) == len(gaps) else len(closed)} of them{adds}. {PINS}"

"""No test runs a new function."""

from collections.abc import Collection, Iterator, Sequence

from mutators.model import Addition
from mutators.prose import code, count, listing, sentence_list
from reviewbot.findings.shared import PINS
from reviewbot.model.evidence import Evidence
from reviewbot.model.experiment import Run
from reviewbot.model.finding import Finding
from reviewbot.model.ids import short_id

_MANY = 3


def find(evidence: Evidence, reported: Collection[Addition]) -> Iterator[Finding]:
    """Report the unrun additions, but for those that the finding of a loose site has `reported`."""
    by_file: dict[str, list[Addition]] = {}
    for addition in evidence.additions:
        is_unrun = addition.body in evidence.unrun_additions and not addition.trivial and addition not in reported
        if is_unrun and not any(run.caught for run in _inside(addition, evidence)):
            by_file.setdefault(addition.lines.path, []).append(addition)
    for unrun in by_file.values():
        unrun.sort(key=lambda addition: addition.private)
        # A private helper is tested through its callers.
        shared = len(unrun) >= _MANY or unrun[-1].private
        for group in [unrun] if shared else ([addition] for addition in unrun):
            yield _finding(group, evidence)


def _inside(addition: Addition, evidence: Evidence) -> list[Run]:
    return [run for run in evidence.runs if run.experiment.lines and addition.lines.contains(run.experiment.lines)]


def _finding(group: Sequence[Addition], evidence: Evidence) -> Finding:
    addition, *others = group
    is_dead = addition.private and not addition.used_by_production
    unused = " Nothing in the production code refers to it either." if is_dead else ""
    more = f" Nor does it enter {listing([other.name for other in others], most=8)}." if others else ""
    unsure = any(run.outcome.unsure for run in _inside(addition, evidence))
    seen = "is never seen to enter" if unsure else "never enters"
    runs = [run for member in group for run in _inside(member, evidence) if run.missed]
    runs.sort(key=lambda run: not run.effect.fix)
    fix = runs[0].effect.fix if runs else None
    return Finding(
        id=short_id("uncovered-code", addition.lines.path, addition.name),
        kind="uncovered-code",
        severity="minor",
        path=addition.lines.path,
        line=addition.lines.first,
        test=None,
        title=f"No test runs {code(addition.name)}",
        message=f"The suite {seen} this new function, so it could do anything.{more or unused}",
        advice=_advice_on(fix, runs) if fix else "Add a test that calls it and checks the result.",
        experiments=tuple(run.id for run in runs),
        fix=fix,
    )


def _advice_on(fix: str, runs: Sequence[Run]) -> str:
    closed = [run for run in runs if run.effect.fix == fix]
    adds = sentence_list(list(dict.fromkeys(run.effect.fix_adds for run in closed)))
    return f"This patch makes a start with {adds}, and catches {len(closed)} of {count(len(runs), 'edit')}. {PINS}"

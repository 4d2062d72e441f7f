"""A term can be removed, or an operator changed, and the suite stays green."""

import re
from collections.abc import Collection, Iterator, Sequence

from mutators.model import Lines
from reviewbot.findings.wording import gap, gap_advice, gap_values, inside, places, unreached
from reviewbot.lab.survivors import is_proved, is_telling, is_unreached, worth_reporting
from reviewbot.model.change import Intent
from reviewbot.model.evidence import Evidence
from reviewbot.model.experiment import Run
from reviewbot.model.finding import Finding
from reviewbot.model.ids import short_id

_MOST_UNPROVED = 4  # in one function; past that, the function needs tests more than each line needs a comment
_LAST_RESORT = re.compile(r"except BaseException\b|(?:.*\n)?\s*raise (?:AssertionError|NotImplementedError)\b")


def find(evidence: Evidence, purpose: Intent, reported: Collection[str]) -> Iterator[Finding]:
    """`reported` are the reverts that have a finding."""
    reverts = [run for run in evidence.of_kind("revert") if run.id in reported]
    said_to_be_unrun = {run.experiment.place for run in reverts if run.outcome.name == "uncovered"}
    culprits = {key for regression in evidence.regressions for key in regression.sites}
    taken: Sequence[Lines] = [
        *evidence.unrun_additions,
        *(site.lines for site in evidence.sites if site.key in culprits),
    ]
    is_likely = is_unreached if purpose == "refactor" else is_telling
    unproved: dict[tuple[str, str], list[list[Run]]] = {}
    shown: list[tuple[list[Run], list[Run]]] = []
    for lines, runs in worth_reporting(evidence.runs, evidence.sites):
        if any(other.overlaps(lines) for other in taken):
            continue
        first = runs[0].experiment
        if is_proved(runs[0]):
            shown.append((runs, []))
        elif is_unreached(runs[0], evidence.runs) and (evidence.has_unrun_tests or first.place in said_to_be_unrun):
            continue
        elif is_likely(runs[0], evidence.runs) and not _LAST_RESORT.match(first.head_text):
            unproved.setdefault(first.place, []).append(runs)
    for own in unproved.values():
        own.sort(key=lambda runs: (not is_unreached(runs[0], evidence.runs), "\n" not in runs[0].experiment.head_text))
        *leading, last = own[:_MOST_UNPROVED]
        shown += [*((runs, []) for runs in leading), (last, [runs[0] for runs in own[len(leading) + 1 :]])]
    findings = (_finding(runs, others, evidence) for runs, others in shown)
    yield from sorted(findings, key=lambda finding: (finding.path, finding.line))


def _finding(runs: Sequence[Run], others: Sequence[Run], evidence: Evidence) -> Finding:
    """`runs` are the survivors of its line, and `others` those of more lines that it stands for."""
    run = runs[0]
    experiment, lines = run.experiment, run.experiment.lines
    assert lines
    if is_unreached(run, evidence.runs):
        title = f"No test reaches this code{inside(experiment)}"
        seen = f"With {experiment.action}, the whole suite stays green{unreached(run)}."
    else:
        title = f"No test notices {experiment.action}"
        seen = f"Tests run this line{inside(experiment)}, and the whole suite stays green with {experiment.action}."
    return Finding(
        id=short_id("untested-term", run.id),
        kind="untested-term",
        severity="minor",
        path=lines.path,
        line=lines.first,
        test=None,
        title=title,
        message=seen + gap(run.effect) + (f" Edits also survive at {places(others)}." if others else ""),
        values=gap_values(run.effect, "with the edit"),
        advice=gap_advice(run.effect, "Add a test whose result depends on it, or remove it if nothing does."),
        experiments=tuple(each.id for each in (*runs, *others)),
        fix=run.effect.fix,
    )

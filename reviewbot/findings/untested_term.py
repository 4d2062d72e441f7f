"""A term can be removed, or an operator changed, and the suite stays green."""

from collections.abc import Collection, Iterator, Sequence

from mutators.model import Lines
from reviewbot.findings.guesses import is_last_resort, is_telling
from reviewbot.findings.reach import is_left_to_other_machines, is_unreached
from reviewbot.findings.survivors import is_proved, worth_reporting
from reviewbot.findings.wording import gap, gap_advice, gap_values, inside, may_be_held, places_of, the_suite, unreached
from reviewbot.model.change import Intent
from reviewbot.model.evidence import Evidence
from reviewbot.model.experiment import Place, Run
from reviewbot.model.finding import Finding
from reviewbot.model.ids import short_id

_MOST_UNPROVED = 4  # in one function; past that, the function needs tests more than each line needs a comment


def find(evidence: Evidence, purpose: Intent, reported: Collection[str]) -> Iterator[Finding]:
    """Report the surviving mutants. `reported` are the reverts that have a finding."""
    reverts = [run for run in evidence.of_kind("revert") if run.id in reported]
    said_to_be_unrun = {run.experiment.place for run in reverts if run.outcome.name == "uncovered"}
    culprits = {key for regression in evidence.regressions for key in regression.sites}
    taken: Sequence[Lines] = [
        *evidence.unrun_additions,
        *(site.lines for site in evidence.sites if site.key in culprits),
    ]
    unproved: dict[Place, list[list[Run]]] = {}
    shown: list[tuple[list[Run], list[Run]]] = []
    for group in worth_reporting(evidence.runs, evidence.sites):
        run, first = group[0], group[0].experiment
        assert first.lines
        if any(span.overlaps(first.lines) for span in taken) or is_left_to_other_machines(run, evidence):
            continue
        if is_proved(run):
            shown.append((group, []))
            continue
        if is_unreached(run, evidence.runs):
            is_likely = first.place not in said_to_be_unrun
        else:
            is_likely = purpose != "refactor" and is_telling(run, evidence.runs)
        if is_likely and not is_last_resort(run):
            unproved.setdefault(first.place, []).append(group)
    for groups in unproved.values():
        groups.sort(
            key=lambda group: (not is_unreached(group[0], evidence.runs), "\n" not in group[0].experiment.head_text)
        )
        *leading, last = groups[:_MOST_UNPROVED]
        shown += [(group, []) for group in leading]
        shown.append((last, [group[0] for group in groups[_MOST_UNPROVED:]]))
    findings = (_finding(runs, others, evidence) for runs, others in shown)
    yield from sorted(findings, key=lambda finding: (finding.path, finding.line))


def _finding(runs: Sequence[Run], others: Sequence[Run], evidence: Evidence) -> Finding:
    """Make one finding. `runs` are the survivors of its line, and `others` those of more lines that it stands for."""
    run = runs[0]
    experiment, lines = run.experiment, run.experiment.lines
    assert lines
    if is_unreached(run, evidence.runs):
        title = f"No test reaches this code{inside(experiment)}"
        seen = f"With {experiment.action}, {the_suite(evidence)} stays green{unreached(run)}."
    else:
        title = f"No test notices {experiment.action}"
        seen = (
            f"Tests run this line{inside(experiment)}, and {the_suite(evidence)} stays green with {experiment.action}."
        )
    return Finding(
        id=short_id("untested-term", run.id),
        kind="untested-term",
        severity="minor",
        path=lines.path,
        line=lines.first,
        test=None,
        title=title,
        message=seen
        + gap(run.effect)
        + may_be_held(run, evidence)
        + (f" Edits also survive at {places_of(others)}." if others else ""),
        values=gap_values(run.effect, "with the edit"),
        advice=gap_advice(run.effect, "Add a test whose result depends on it, or remove it if nothing does."),
        experiments=tuple(member.id for member in (*runs, *others)),
        fix=run.effect.fix,
    )

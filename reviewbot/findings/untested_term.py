"""A term can be removed, or an operator changed, and the suite stays green."""

from collections.abc import Iterator, Sequence
from functools import partial

from mutators.prose import code
from reviewbot.findings import policy
from reviewbot.findings.shared import shared_finding
from reviewbot.findings.survivors import Gap, gaps_among, lines_of, without_twins
from reviewbot.findings.wording import inside
from reviewbot.model.change import Intent
from reviewbot.model.evidence import Evidence
from reviewbot.model.experiment import Place, Run
from reviewbot.model.finding import Finding
from reviewbot.model.ids import short_id


def find(mutants: Sequence[Run], evidence: Evidence, intent: Intent) -> Iterator[Finding]:
    """Give one finding to each function with some of these survivors, unless no test runs the function at all."""
    by_place: dict[Place, list[Run]] = {}
    for run in sorted(mutants, key=lines_of):
        if not any(body.overlaps(lines_of(run)) for body in evidence.unrun_additions):
            by_place.setdefault(run.experiment.place, []).append(run)
    weigh = partial(policy.of_mutant_in_held_code, intent=intent)
    gaps_by_place = {place: gaps_among(runs, evidence, weigh) for place, runs in by_place.items()}
    for place, gaps in without_twins(gaps_by_place, lambda run: {run.effect.proof} - {None}).items():
        if gaps[0].severity:
            finding_id = short_id("untested-term", *place)
            yield shared_finding(
                finding_id, "untested-term", gaps, evidence, title=_title(gaps), why="", advice=_advice(gaps)
            )


def _advice(gaps: Sequence[Gap]) -> str:
    if all(gap.run.effect.name == "seen" for gap in gaps if gap.is_settled):
        return "Add a check of what differs."
    return "Add a test in which this code decides the result."


def _title(gaps: Sequence[Gap]) -> str:
    run, settled = gaps[0].run, sum(gap.is_settled for gap in gaps)
    if not settled:
        return f"It is not settled whether some new code{inside(run.experiment)} needs a test"
    if settled > 1:
        functions = {gap.run.experiment.function for gap in gaps if gap.is_settled}
        subject = code(run.experiment.function) if functions == {run.experiment.function} - {""} else "This code"
        return f"{subject} can be broken in {settled} ways with the tests green"
    if run.outcome.name == "uncovered":
        return f"No test reaches this code{inside(run.experiment)}"
    return f"The tests still pass with {run.experiment.action}"

"""A term can be removed, or an operator changed, and the suite stays green."""

from collections.abc import Iterator, Sequence

from mutators.model import Lines
from reviewbot.findings.wording import gap, gap_advice, gap_values, inside
from reviewbot.lab.evidence import Evidence, Run
from reviewbot.lab.survivors import worth_reporting
from reviewbot.report.ids import short_id
from reviewbot.report.model import Finding


def find(evidence: Evidence) -> Iterator[Finding]:
    culprits = {key for regression in evidence.regressions for key in regression.sites}
    taken: Sequence[Lines] = [
        *evidence.unrun_additions,
        *(site.lines for site in evidence.sites if site.key in culprits),
    ]
    for lines, runs in worth_reporting(evidence.runs, evidence.sites):
        if not any(other.overlaps(lines) for other in taken):
            yield _finding(lines, runs)


def _finding(lines: Lines, runs: Sequence[Run]) -> Finding:
    run = runs[0]
    experiment = run.experiment
    if run.outcome.name == "uncovered":
        title = f"No test reaches this line{inside(experiment)}"
        seen = f"With {experiment.action}, the whole suite stays green: no test gets there."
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
        message=seen + gap(run.insight),
        values=gap_values(run.insight, "with the edit"),
        advice=gap_advice(run.insight, "Add a test whose result depends on it, or remove it if nothing does."),
        experiments=tuple(each.id for each in runs),
        fix=run.insight.fix,
    )

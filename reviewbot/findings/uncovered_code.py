"""No test runs a new function."""

from collections.abc import Iterator

from mutators.prose import code
from reviewbot.lab.evidence import Evidence
from reviewbot.report.ids import short_id
from reviewbot.report.model import Finding


def find(evidence: Evidence) -> Iterator[Finding]:
    for addition in evidence.additions:
        inside = [
            run for run in evidence.runs if run.experiment.lines and addition.lines.contains(run.experiment.lines)
        ]
        if addition.body in evidence.unrun_additions and not any(run.caught for run in inside):
            unused = "" if addition.used_by_production else " Nothing in the production code refers to it either."
            yield Finding(
                id=short_id("uncovered-code", addition.lines.path, addition.name),
                kind="uncovered-code",
                severity="minor",
                path=addition.lines.path,
                line=addition.lines.first,
                test=None,
                title=f"No test runs {code(addition.name)}",
                message=f"The suite never enters this new function, so it could do anything.{unused}",
                advice="Add a test that calls it and checks the result.",
                experiments=tuple(run.id for run in inside if run.missed),
                fix=None,
            )

"""Tells, from the outcomes of the mutants inside a branch, whether any test enters it."""

from collections.abc import Sequence

from mutators.model import Lines
from reviewbot.model.evidence import Evidence
from reviewbot.model.experiment import Experiment, Run


def is_unreached(run: Run, runs: Sequence[Run]) -> bool:
    """Tell whether no test runs the edit, or it is a branch that no test enters."""
    outcomes = {inner.outcome.name for inner in mutants_in_branch(run, runs)}
    return run.outcome.name == "uncovered" or outcomes == {"uncovered"}


def is_left_to_other_machines(run: Run, evidence: Evidence) -> bool:
    """Tell whether only tests that do not work here may reach the edit, so that nothing is known of it."""
    return bool(evidence.may_hold(run)) and is_unreached(run, evidence.runs)


def mutants_in_branch(run: Run, runs: Sequence[Run]) -> list[Run]:
    """Return the tried mutants in the body of the branch that `run` removes. There are none for any other edit."""
    lines = run.experiment.lines
    if not (lines and lines.first < lines.last and _removes_a_branch(run.experiment)):
        return []
    body = Lines(lines.path, lines.first + 1, lines.last)
    tried = [other for other in runs if other.experiment.is_mutant and other.outcome.name != "skipped"]
    return [mutant for mutant in tried if body.contains(mutant.experiment.reach[0])]


def _removes_a_branch(experiment: Experiment) -> bool:
    if experiment.is_mutant:
        return experiment.form == "branch"
    return experiment.head_text.startswith(("if ", "elif "))

"""Phrases that several rules share."""

from collections.abc import Sequence

from mutators.prose import code, listing
from reviewbot.lab.evidence import Experiment, Insight, Run
from reviewbot.report.model import Values


def test_name(test: str) -> str:
    return code(test.partition("::")[2] or test)


def place(experiment: Experiment) -> str:
    return code(f"{experiment.lines.path}:{experiment.lines.first}") if experiment.lines else "every site"


def places(runs: Sequence[Run]) -> str:
    spans = filter(None, (run.experiment.lines for run in runs))
    return listing(list(dict.fromkeys(f"{lines.path}:{lines.first}" for lines in spans)))


def under(experiment: Experiment) -> str:
    """Completes "With ..." for a reader who is looking at another file."""
    if experiment.is_mutant:
        return f"{experiment.action} at {place(experiment)}"
    return f"{place(experiment)} put back"


def inside(experiment: Experiment) -> str:
    return f" in {code(experiment.function)}" if experiment.function else ""


def unreached(run: Run) -> str:
    return ": no test runs it" if run.outcome.name == "uncovered" else ": no test enters that branch"


def gap(insight: Insight) -> str:
    """Which kind of gap a survivor is, as sentences that each start with a space."""
    told = ""
    if witness := insight.witness:
        call = f"{test_name(witness.test)} calls {code(witness.call)}"
        told = f" {call}, where {witness.aspect} differs, and does not check it."
    elif insight.gap == "unchecked":
        told = " The tests see a difference and do not check it."
    elif insight.gap == "no-input":
        told = " The tests' own inputs make no difference."
    if example := insight.example:
        told += f" {code(example.call)} tells the two apart."
    return told


def gap_values(insight: Insight, altered: str) -> Values | None:
    if not (shown := insight.witness or insight.example):
        return None
    return Values(
        header=(code(shown.call), shown.aspect), rows=(("at head", shown.at_head), (altered, shown.under_experiment))
    )


def gap_advice(insight: Insight, otherwise: str) -> str:
    if insight.fix:
        return "This test passes at head and catches the edit. It pins what the code does now, so check it:"
    return f"Check that value in {test_name(insight.witness.test)}." if insight.witness else otherwise

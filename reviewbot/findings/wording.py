"""The phrases that several rules share."""

from collections.abc import Iterable

from mutators.model import Lines
from mutators.prose import code, listing
from reviewbot.model.effect import Effect
from reviewbot.model.evidence import Evidence
from reviewbot.model.experiment import Experiment, Run
from reviewbot.model.finding import Values
from reviewbot.model.ids import short_name


def test_name(test: str) -> str:
    return code(short_name(test))


def place(experiment: Experiment) -> str:
    return code(f"{experiment.lines.path}:{experiment.lines.first}") if experiment.lines else "every site"


def places(spans: Iterable[Lines], most: int = 3) -> str:
    return listing(list(dict.fromkeys(f"{lines.path}:{lines.first}" for lines in spans)), most)


def places_of(runs: Iterable[Run]) -> str:
    return places(run.experiment.lines for run in runs if run.experiment.lines)


def under(experiment: Experiment) -> str:
    """Complete "With ..." for a reader who is looking at another file."""
    if experiment.is_mutant:
        return f"{experiment.action} at {place(experiment)}"
    return f"{place(experiment)} put back"


def inside(experiment: Experiment) -> str:
    return f" in {code(experiment.function)}" if experiment.function else ""


def unreached(run: Run) -> str:
    if run.outcome.name != "uncovered":
        return ": no test enters that branch"
    return ": no passing test is seen to run it" if run.outcome.unsure else ": no test runs it"


def the_suite(evidence: Evidence) -> str:
    setting = evidence.suite.narrowed_by if evidence.suite else ""
    return f"the suite, as {code(setting)} narrows it," if setting else "the whole suite"


def may_be_held(run: Run, evidence: Evidence) -> str:
    """Name the tests that may kill a survivor elsewhere, in a sentence that starts with a space."""
    names = list(dict.fromkeys(short_name(test.test) for test in evidence.may_hold(run)))
    return f" It may be held by {listing(names)}, which did not pass here." if names else ""


def gap(effect: Effect) -> str:
    """Say which kind of gap a survivor is, in sentences that each start with a space."""
    told = ""
    if witness := effect.witness:
        call = f"{test_name(witness.test)} calls {code(witness.call)}"
        told = f" {call}, where {witness.aspect} differs, and does not check it."
    elif effect.gap == "unchecked":
        told = " The tests see a difference and do not check it."
    elif effect.gap == "no-input":
        told = " The tests' own inputs make no difference."
    if example := effect.example:
        told += f" {code(example.call)} tells the two apart."
    return told


def gap_values(effect: Effect, altered: str) -> Values | None:
    if not (shown := effect.witness or effect.example):
        return None
    return Values(
        header=(code(shown.call), shown.aspect), rows=(("at head", shown.at_head), (altered, shown.under_experiment))
    )


def gap_advice(effect: Effect, otherwise: str) -> str:
    if effect.fix:
        return "This test passes at head and catches the edit. It pins what the code does now, so check it:"
    return f"Check that value in {test_name(effect.witness.test)}." if effect.witness else otherwise

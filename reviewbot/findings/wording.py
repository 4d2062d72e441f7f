"""The phrases that several rules share."""

from collections.abc import Iterable

from mutators.excerpts import excerpt
from mutators.model import Lines
from mutators.prose import code, contrasted, listing
from reviewbot.model.effect import Incidental, Witness, did_the_same
from reviewbot.model.evidence import Evidence
from reviewbot.model.experiment import Experiment, Run
from reviewbot.model.ids import short_name

LONGEST_VALUE = 60  # in a sentence
_LONGEST_CALL = 200  # any of its arguments may be the one that matters
_INCIDENTAL: dict[Incidental, str] = {
    "container": "Only the container of the same items differs",
    "path": "The only difference is a path for its string",
    "white space": "Only white space differs",
    "wording": "Only the wording differs",
    "repeats": "Only the number or the order of repeated calls differs",
    "constant": "Only a constant's value differs",
}


def test_name(test: str) -> str:
    return code(short_name(test))


def call_of(witness: Witness) -> str:
    return excerpt(witness.call, _LONGEST_CALL)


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


def stays_green(runs: Iterable[Run], evidence: Evidence) -> str:
    """Say which tests these survivors met: the suite, or how many of its tests."""
    met = [run.outcome.tests_met for run in runs if run.outcome.tests_met is not None]
    if met and evidence.suite:
        at_least = "" if min(met) == max(met) else "at least "
        return f"the tests that ran stay green ({at_least}{min(met)} of {evidence.suite.size})"
    setting = evidence.suite.narrowed_by if evidence.suite else ""
    return f"the suite, as {code(setting)} narrows it, stays green" if setting else "the whole suite stays green"


def may_be_held(run: Run, evidence: Evidence) -> str:
    """Name the tests that may kill a survivor elsewhere, in a sentence that starts with a space."""
    names = list(dict.fromkeys(short_name(test.test) for test in evidence.may_hold(run)))
    return f" {listing(names)} did not pass here, and may catch this elsewhere." if names else ""


def what_is_missing(run: Run) -> str:
    """Say which check or input would catch a survivor, or why that is not known."""
    effect, decision = run.effect, run.experiment.decision
    untaken = f"No test {decision.untaken}." if decision and effect.is_one_sided else ""
    if shown := effect.proof:
        call, values = call_of(shown), _both_values(shown)
        if effect.name == "inner":
            return f"While {test_name(shown.test)} runs, {shown.aspect} after {call} is {values}. No check notices."
        if effect.name == "seen":
            return f"{test_name(shown.test)} does not check {shown.aspect} after {call}, which is {values}."
        if untaken:
            return f"{untaken} After {call}, {shown.aspect} is {values}."
        return f"No test has an input like {call}, where {shown.aspect} is {values}."
    if untaken:
        return untaken
    if run.outcome.name == "uncovered":
        return "No passing test is seen to run this code." if run.outcome.unsure else "No test runs this code."
    if effect.incidental:
        shown = effect.difference
        return _INCIDENTAL[effect.incidental] + (f": {shown.aspect} is {_both_values(shown)}." if shown else ".")
    if effect.name == "same":
        return f"Both versions {did_the_same(effect.calls, effect.variations)}."
    return effect.reason or "Its effect was not measured."


def _both_values(shown: Witness) -> str:
    at_head, edited = contrasted(shown.at_head, shown.under_experiment, LONGEST_VALUE)
    return f"{at_head} at head and {edited} with the edit"

"""The one policy: a survivor's effect and the change's declared intent go in, and a severity comes out.

The first row that fits decides. A note says that the question is not settled, and None that there is nothing to say.
"""

from dataclasses import dataclass

from reviewbot.model.change import Intent
from reviewbot.model.effect import Effect
from reviewbot.model.experiment import Run
from reviewbot.model.finding import Severity


@dataclass(frozen=True)
class SiteFacts:
    """This is what is known of a loose site besides its effect."""

    is_aliased: bool = False  # an aliasing test let its revert through
    is_in_untested_fix: bool = False  # a declared bug fix, testable here, can all be undone with the suite green
    is_held_elsewhere: bool = False  # the change makes the same edit in another place, where a test holds it
    adds_untested_code: bool = False  # it brings in lines that no test runs, or a decision that goes only one way


def of_site(effect: Effect, facts: SiteFacts, intent: Intent) -> Severity | None:
    name = "incidental" if effect.incidental else effect.name
    is_suspect = name == "inner" or effect.is_one_sided or facts.adds_untested_code
    if name == "seen" or facts.is_aliased or facts.is_in_untested_fix:
        return "major"
    if name == "example" or facts.is_held_elsewhere or (is_suspect and intent != "refactor"):
        return "minor"
    if name != "same" or is_suspect or intent == "fix":
        return "note"
    return None


def of_mutant(run: Run, intent: Intent) -> Severity | None:
    decision = run.experiment.decision
    if run.effect.proof:
        return "minor"
    if decision and decision.only_leaves and intent != "fix":  # no near input reaches this guard
        return "note"
    is_term = run.experiment.kind == "term"  # an operator that no test runs may be old code on a rewritten line
    if run.effect.is_one_sided or (is_term and run.outcome.name == "uncovered" and intent != "refactor"):
        return "minor"
    return "note" if is_term else None

"""The one policy: a survivor's effect and the change's declared intent go in, and a severity comes out.

The first row that fits decides. A note says that the question is not settled, and None that there is nothing to say.
"""

from dataclasses import dataclass

from mutators.model import MutantForm
from reviewbot.model.change import Intent
from reviewbot.model.effect import Effect
from reviewbot.model.experiment import Run
from reviewbot.model.finding import Severity

BLOCKS: tuple[MutantForm, ...] = ("branch", "else", "case", "handler")
_LONG_SEARCH = 20  # variations; a slow or intricate test gets fewer, which say little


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
    effect = run.effect
    if run.experiment.kind == "operator":
        # One that no test runs may be old code on a rewritten line. Any changed number shows inside its own function.
        if not effect.proof:
            return None
        return "note" if effect.name == "inner" or effect.only_crashes else "minor"
    if _is_defensive(run) and intent != "fix":
        return "note"
    if effect.proof or effect.is_one_sided or (run.outcome.name == "uncovered" and intent != "refactor"):
        return "minor"
    return "note"


def of_mutant_in_held_code(run: Run, intent: Intent) -> Severity | None:
    """Where tests hold the change, a side that many variations did not tell apart may be dead, or as good as dead."""
    effect, decision = run.effect, run.experiment.decision
    is_new_work = run.experiment.form in BLOCKS and not (decision and decision.only_leaves)
    if effect.name == "one-sided" and effect.variations >= _LONG_SEARCH and not is_new_work:
        return "note"
    return of_mutant(run, intent)


def _is_defensive(run: Run) -> bool:
    """Tell whether a condition only wards off a crash, or is a guard that only leaves and that no input reached."""
    if run.effect.proof:
        return run.effect.only_crashes and run.experiment.form in ("operand", "guard", "boundary")
    return bool(run.experiment.decision and run.experiment.decision.only_leaves)

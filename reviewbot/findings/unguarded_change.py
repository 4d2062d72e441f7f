"""A site can be put back to the merge base and the suite stays green."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence

from mutators.prose import count, listing
from reviewbot.findings.guesses import only_saves_work
from reviewbot.findings.reach import is_left_to_other_machines, is_unreached
from reviewbot.findings.rewrites import SiteWords
from reviewbot.findings.survivors import is_proved
from reviewbot.findings.wording import gap, gap_advice, gap_values, inside, may_be_held, places_of, the_suite, unreached
from reviewbot.model.change import Intent
from reviewbot.model.evidence import ChangeEvidence, Evidence
from reviewbot.model.experiment import Run
from reviewbot.model.finding import Finding, Severity
from reviewbot.model.ids import name_of, short_id

_MANY = 3
_SMALL_CHANGE = 5  # reverts; a larger one also tidies what it touches
_ADD_A_TEST = "Add a test that fails with the old code."


def find(evidence: Evidence, whole: ChangeEvidence, purpose: Intent) -> Iterator[Finding]:
    """Report the loose sites. `purpose` is what the change declares, or else what it looks like."""
    culprits = {site for regression in evidence.regressions for site in regression.sites}
    unheld_fix = whole.intent == "fix" and _can_all_be_undone(whole)
    loose = [run for run in evidence.of_kind("revert") if run.missed and culprits.isdisjoint(run.experiment.sites)]
    loose = [run for run in loose if not is_left_to_other_machines(run, evidence)]
    aliased = {key for alias in evidence.aliases for key in alias.experiments}
    proved = [run for run in loose if run.id in aliased or is_proved(run)]
    likely = [run for run in loose if run not in proved and _is_likely_a_change(run, evidence, purpose)]
    if unheld_fix and not proved and not likely:
        likely = loose
    groups = [
        *([run] for run in proved if run.id in aliased),
        *_by_line(sorted((run for run in proved if run.id not in aliased), key=lambda run: not run.effect.witness)),
        *_grouped([run for run in likely if _line(run) not in map(_line, proved)], purpose),
    ]
    for run, *others in sorted(_with_their_parts(groups, aliased), key=lambda group: loose.index(group[0])):
        experiment = run.experiment
        assert experiment.lines
        severity, why = _weigh(run, evidence, whole, unheld_fix)
        if severity == "major" and evidence.may_hold(run):
            severity = "minor"
        why += may_be_held(run, evidence)
        uncovered = is_unreached(run, evidence.runs)
        seen = f"With {experiment.action}, {the_suite(evidence)} stays green{unreached(run) if uncovered else ''}."
        more = f" No test holds {count(len(others), 'more site')} either, at {places_of(others)}." if others else ""
        is_aliased = run.id in aliased
        yield Finding(
            id=short_id("unguarded-change", run.id),
            kind="unguarded-change",
            severity=severity,
            path=experiment.lines.path,
            line=experiment.lines.first,
            test=None,
            title=f"No test {'runs' if uncovered else 'holds'} this change{inside(experiment)}",
            message=f"{seen}{'' if is_aliased else gap(run.effect)}{why}{more}",
            values=None if is_aliased else gap_values(run.effect, "put back"),
            advice="Mend that test, and it holds this site." if is_aliased else gap_advice(run.effect, _ADD_A_TEST),
            experiments=tuple(member.id for member in (run, *others)),
            fix=None if is_aliased else run.effect.fix,
        )


def _is_likely_a_change(run: Run, evidence: Evidence, intent: Intent) -> bool:
    """Guess whether an unproved site changes behaviour. The doubt allowed depends on the declared intent."""
    site = SiteWords(run, evidence)
    means_a_difference = intent == "fix" or (
        intent != "refactor" and any(not record.test.edited for record in evidence.tests)
    )
    if means_a_difference and len(evidence.of_kind("revert")) <= _SMALL_CHANGE:
        return not site.is_respelt
    if is_unreached(run, evidence.runs):
        return site.adjusts if intent == "refactor" else site.says_something_new
    return intent != "refactor" and site.adjusts and not only_saves_work(run, evidence.runs)


def _with_their_parts(groups: list[list[Run]], aliased: Collection[str]) -> list[list[Run]]:
    """Join a revert that puts back only some of another's sites to that one's finding, unless it has more proof."""
    joined: list[list[Run]] = []
    for group in sorted(groups, key=lambda group: -len(group[0].experiment.sites)):
        part = group[0]
        for whole in joined:
            has_more_proof = part.id in aliased or (part.effect.witness and not whole[0].effect.witness)
            if set(part.experiment.sites) < set(whole[0].experiment.sites) and not has_more_proof:
                whole.extend(group)
                break
        else:
            joined.append(list(group))
    return joined


def _line(run: Run) -> Hashable:
    lines = run.experiment.lines
    return lines and (lines.path, lines.first)


def _by_line(runs: Sequence[Run]) -> list[list[Run]]:
    return _joined([[run] for run in runs], _line, least=2)


def _grouped(runs: Sequence[Run], intent: Intent) -> list[list[Run]]:
    """Group the runs that share a finding: a line, an edit made in many places, a function, a whole refactor."""
    runs = sorted(runs, key=lambda run: -len(run.experiment.head_text))  # the one that says most stands for the others
    groups = _joined(_by_line(runs), lambda run: (run.experiment.head_text, run.experiment.new_text), _MANY)
    groups = _joined(groups, lambda run: run.experiment.place, _MANY)
    return _joined(groups, lambda _: intent, least=2) if intent == "refactor" else groups


def _joined(groups: Sequence[list[Run]], key: Callable[[Run], Hashable], least: int) -> list[list[Run]]:
    """Groups whose first runs have the same key become one, if there are enough of them."""
    sizes = Counter(key(group[0]) for group in groups)
    joined: dict[Hashable, list[Run]] = {}
    for group in groups:
        shared = key(group[0])
        joined.setdefault(shared if sizes[shared] >= least else group[0].id, []).extend(group)
    return list(joined.values())


def _weigh(run: Run, evidence: Evidence, whole: ChangeEvidence, unheld_fix: bool) -> tuple[Severity, str]:
    if aliasing := [name_of(alias.test) for alias in evidence.aliases if run.id in alias.experiments]:
        return "major", f" {listing(aliasing)} would catch it, but for an aliased expected value."
    if run.effect.witness:
        return (
            "major",
            " The change is declared a refactor, yet behaviour changes." if whole.intent == "refactor" else "",
        )
    if whole.intent == "refactor":
        doubt = "yet behaviour changes" if run.effect.example else "and nothing shows that behaviour is kept"
        return "note", f" The change is declared a refactor, {doubt}."
    if unheld_fix:
        return "major", " This is a bug fix, and all of it can be undone without a test noticing."
    is_explained = run.effect.example or is_unreached(run, evidence.runs)
    return "minor", "" if is_explained else " It is either untested or makes no difference."


def _can_all_be_undone(whole: ChangeEvidence) -> bool:
    return not whole.unreviewed and all(map(_holds_nothing, whole.projects))


def _holds_nothing(evidence: Evidence) -> bool:
    reverts = [run for run in evidence.of_kind("revert", "revert-all") if not run.experiment.skip]
    if (
        evidence.problem
        or evidence.blind_spot
        or evidence.held_beyond_the_sites
        or not all(run.missed for run in reverts)
    ):
        return False
    has_red_new_tests = any(test.new and test.at_head == "red" for test in evidence.set_aside)
    if evidence.unanalysed or has_red_new_tests or any(map(evidence.may_hold, reverts)):
        return False
    reached = [addition.lines for addition in evidence.additions if addition.used_without_sites]
    for run in evidence.of_kind("term", "operator"):
        lines = run.experiment.lines
        if lines and any(addition.contains(lines) for addition in reached):
            undecided = run.outcome.name == "skipped" and not run.experiment.skip
            if any(run.id in record.kills or (undecided and run.id in record.runs) for record in evidence.tests):
                return False
    return True

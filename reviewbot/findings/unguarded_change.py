"""A site can be put back to the merge base and the suite stays green."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from mutators.model import Site
from mutators.prose import listing
from mutators.shapes import shape_of_edit
from reviewbot.findings import policy
from reviewbot.findings.reach import LooseSite
from reviewbot.findings.shared import shared_finding
from reviewbot.findings.survivors import Gap, gaps_among, lacks_a_side, lines_of, strongest_first, without_twins
from reviewbot.findings.untested_fix import is_untested_fix, shows_it_is_testable
from reviewbot.findings.wording import inside, place, places_of, test_name, what_is_missing
from reviewbot.model.change import Intent
from reviewbot.model.evidence import ChangeEvidence, Evidence
from reviewbot.model.experiment import Experiment, Place, Run
from reviewbot.model.finding import Finding
from reviewbot.model.ids import name_of, short_id

_ADD_A_TEST = "Add a test that fails with the old code."


def weigh(loose: Sequence[LooseSite], evidence: Evidence, whole: ChangeEvidence) -> list[Gap]:
    """Gather the facts on each loose site, and ask the policy for its severity."""
    in_untested_fix = is_untested_fix(whole)
    fix_may_be_held = any(
        run.is_partial or project.may_hold(run)
        for project in whole.projects
        for run in project.of_kind("revert", "revert-all")
    )
    held_by_shape: dict[Hashable, list[Run]] = {}
    for run in evidence.of_kind("revert"):
        if run.caught and run.outcome.holds and (shape := _shape(run, evidence)):
            held_by_shape.setdefault(shape, []).append(run)
    gaps = []
    for site in loose:
        run = site.revert
        aliasing_tests, twins = _aliasing_tests(run, evidence), held_by_shape.get(_shape(run, evidence), [])
        untested_code = _untested_code(site, evidence, whole.intent)
        facts = policy.SiteFacts(bool(aliasing_tests), in_untested_fix, bool(twins), bool(untested_code))
        severity = policy.of_site(run.effect, facts, whole.intent)
        if run.is_partial and not severity:  # a test that it did not meet may show a difference
            severity = "note"
        if severity and run.effect.is_one_sided and evidence.new_test_may_hold(run):
            severity = "note"
        elif severity == "major" and (
            run.is_partial or evidence.may_hold(run) or (fix_may_be_held and not _blocks_alone(run, facts))
        ):
            severity = "minor"
        missing = what_is_missing(run)
        if aliasing_tests:
            missing = f"{listing(aliasing_tests)} would catch it, but compares an object with itself."
        elif untested_code and not (run.effect.proof or run.effect.is_one_sided):
            missing = untested_code
        if twins and not aliasing_tests:
            model = next((test_name(killer.test) for killer in twins[0].outcome.killers), "A test")
            missing += f" {model} holds the same change at {places_of(twins[:1])}, and can serve as a model."
        gaps.append(Gap(run, severity, missing, (*site.inside, *site.beyond)))
    return gaps


def find(gaps: Sequence[Gap], evidence: Evidence, whole: ChangeEvidence) -> Iterator[Finding]:
    """Give one finding to the sites of each function, and one to each site that an aliasing test let through."""
    in_untested_fix = is_untested_fix(whole)
    unaliased = []
    for gap in gaps:
        if _aliasing_tests(gap.run, evidence):
            finding_id, advice = short_id("unguarded-change", gap.run.id), "Mend that test, and it holds this change."
            alone = [replace(gap, run=_without_fix(gap.run), explains=tuple(map(_without_fix, gap.explains)))]
            yield shared_finding(
                finding_id, "unguarded-change", alone, evidence, title=_title(alone), why="", advice=advice
            )
        elif gap.severity:
            unaliased.append(gap)
    by_place = without_twins(_by_function(unaliased), lambda run: _causes(run, evidence))
    for home, own in (_with_bystanders(by_place, evidence) if in_untested_fix else by_place).items():
        own = strongest_first(own)
        why = ""
        if in_untested_fix:
            why = " This is a bug fix, and all of it can be undone without a test noticing."
        elif whole.intent == "refactor" and own[0].run.effect.proof and own[0].is_settled:
            why = " The change is declared a refactor, yet behaviour changes."
        advice = "Add that check." if len(own) == 1 and own[0].run.effect.name == "seen" else _ADD_A_TEST
        finding_id, title = short_id("unguarded-change", *home), _title(own)
        if own[0].is_settled:  # whoever writes the missing test should know what else in the function is loose
            own += [gap for gap in gaps if not gap.severity and gap.run.experiment.place == home]
        yield shared_finding(finding_id, "unguarded-change", own, evidence, title=title, why=why, advice=advice)


def _blocks_alone(run: Run, facts: policy.SiteFacts) -> bool:
    return policy.of_site(run.effect, replace(facts, is_in_untested_fix=False), "fix") == "major"


def _title(gaps: Sequence[Gap]) -> str:
    first, settled = gaps[0].run, [gap.run for gap in gaps if gap.is_settled]
    where = inside(first.experiment) if len({run.experiment.place for run in settled}) <= 1 else ""
    if not settled:
        return f"It is not settled whether the change{where} needs a test"
    changes = "this change" if len(settled) == 1 else f"{len(settled)} changes"
    if all(run.outcome.name == "uncovered" for run in settled):
        runs = "is seen to run" if any(run.outcome.unsure for run in settled) else "runs"
        return f"No test {runs} {changes}{where}"
    return f"No test fails if {changes}{where} {'is' if len(settled) == 1 else 'are'} undone"


def _by_function(gaps: Sequence[Gap]) -> dict[Place, list[Gap]]:
    """Group the gaps by function. A site that goes back with a larger revert is counted to that one's function.

    An option that no test sets is one gap, however many functions of a file hand it on.
    """
    largest_first = sorted((gap.run.experiment for gap in gaps), key=lambda revert: -len(revert.sites))
    by_place: dict[Place, list[Gap]] = {}
    by_option: dict[tuple[str, str], Experiment] = {}
    for gap in gaps:
        home = next(revert for revert in largest_first if set(gap.run.experiment.sites) <= set(revert.sites))
        if home.decision and home.decision.option and gap.run.effect.is_one_sided:
            home = by_option.setdefault((home.decision.option.path, home.decision.untaken), home)
        assert home.lines
        by_place.setdefault((home.lines.path, home.function), []).append(gap)
    return by_place


def _causes(run: Run, evidence: Evidence) -> set[Hashable]:
    """Return a site's difference, and its edit in its file unless it has a fix, since a finding carries only one."""
    effect = run.effect
    shape = _shape(run, evidence) if effect.proof and (effect.name == "inner" or not effect.fix) else None
    return {cause for cause in (effect.proof, shape and (lines_of(run).path, shape)) if cause}


def _with_bystanders(by_place: dict[Place, list[Gap]], evidence: Evidence) -> dict[Place, list[Gap]]:
    """Join each function that is reported only because the whole fix is untested to the first finding of its file."""

    def has_own_grounds(gaps: Sequence[Gap]) -> bool:
        return any(gap.run.effect.proof or shows_it_is_testable(gap.run, evidence) for gap in gaps)

    joined: dict[Place, list[Gap]] = {}
    for home, gaps in sorted(by_place.items(), key=lambda entry: not has_own_grounds(entry[1])):
        neighbours = [] if has_own_grounds(gaps) else [other for other in joined if other[0] == home[0]]
        joined.setdefault(neighbours[0] if neighbours else home, []).extend(gaps)
    return joined


def _untested_code(site: LooseSite, evidence: Evidence, intent: Intent) -> str:
    """Say what new code the site brings in that no test runs, checks or decides the other way, if there is any."""
    sites = _sites_of(site.revert, evidence)
    # What the function lost elsewhere may be this code, moved as when an `else` is flattened.
    places = {(member.reach.path, member.function) for member in sites}
    deleted = [
        other for other in evidence.sites if not other.head_text and (other.reach.path, other.function) in places
    ]
    if site.revert.outcome.name == "uncovered" and not any(member.base_text for member in (*sites, *deleted)):
        return what_is_missing(site.revert)
    unrun = [added.name for added in site.additions if added.body in evidence.unrun_additions and not added.trivial]
    if unrun:
        return f"No test runs {listing(unrun)}, which only this code leads to."
    # The branches of a rewritten statement are as old as that statement, unless there are now more of them.
    new = [*(site.inside if any(member.adds_branch for member in sites) else ())]
    # So are those of a new function, if they left this site for it and nothing was seen to differ.
    if not (site.revert.effect.name == "same" and any(member.drops_branch for member in sites)):
        new += site.beyond
    for function in dict.fromkeys(run.experiment.place for run in new):
        own = [run for run in new if run.experiment.place == function]
        for gap in gaps_among(own, evidence, lambda run: policy.of_mutant(run, intent)):
            if site.revert.effect.name == "same" and gap.run.effect.example:
                continue  # the old code agrees with the new on that very input, so this logic is not new
            # Where the site itself could not be observed, a new function's own survivor speaks for it.
            speaks_for_it = site.revert.effect.name == "unknown" and gap.run.effect.proof and gap.run in site.beyond
            decides_unchecked = any(run.experiment.decision and run.effect.proof for run in gap.runs)
            if gap.is_settled and (speaks_for_it or decides_unchecked or any(map(lacks_a_side, gap.runs))):
                is_here = lines_of(gap.run).first == lines_of(site.revert).first and gap.run in site.inside
                return gap.missing if is_here else f"It leads to {place(gap.run.experiment)}. {gap.missing}"
    return ""


def _shape(run: Run, evidence: Evidence) -> Hashable:
    """Describe all that a revert puts back, so that a site is not taken for held because its companion is."""
    shapes = {shape_of_edit(site.base_text, site.head_text) for site in _sites_of(run, evidence)}
    return None if None in shapes else frozenset(shapes)


def _sites_of(run: Run, evidence: Evidence) -> list[Site]:
    return [site for site in evidence.sites if site.key in run.experiment.sites]


def _aliasing_tests(run: Run, evidence: Evidence) -> list[str]:
    return [name_of(alias.test) for alias in evidence.aliases if run.id in alias.experiments]


def _without_fix(run: Run) -> Run:
    return replace(run, effect=replace(run.effect, fix=None))

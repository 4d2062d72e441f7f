"""A revert that breaks in a way that the merge base does not is no kill. It needs more sites put back with it."""

from dataclasses import replace

from mutators.model import Analysis, Site
from mutators.prose import code
from reviewbot.lab.judge import Judge
from reviewbot.lab.merge_base import MergeBase
from reviewbot.lab.plan import closure, revert
from reviewbot.lab.smallest import smallest
from reviewbot.model.experiment import Experiment, Outcome
from reviewbot.runners.protocol import Trial


def may_need_more_sites(outcome: Outcome) -> bool:
    return outcome.name == "invalid" or bool(
        outcome.killers and all(killer.signature_error for killer in outcome.killers)
    )


def regrouped(
    judge: Judge, analysis: Analysis, base: MergeBase, experiment: Experiment, outcome: Outcome
) -> tuple[Experiment, Outcome]:
    while may_need_more_sites(outcome):
        group = [site for site in analysis.sites if site.key in experiment.sites]
        larger = _group_that_fits(judge, analysis, group, outcome)
        if larger is None or (larger == group and _passed_at_base(judge, base, outcome)):
            reason = outcome.reason or f"It breaks as the merge base does not: {code(outcome.killers[0].message, 160)}."
            return experiment, Outcome("invalid", reason=reason)
        if larger == group:
            break
        anchor = next(site for site in group if site.key == experiment.decides[0])
        experiment = replace(revert(base._project.sources.head, analysis, anchor, larger), decides=experiment.decides)
        outcome = judge.quickly(experiment)
    return experiment, outcome


def _passed_at_base(judge: Judge, base: MergeBase, outcome: Outcome) -> bool:
    """Only a test that the change left alone can be asked. For a new one, revert-all stands in for the base."""
    tests = judge.baseline.owners(outcome.killers)
    return bool(tests) and tests.isdisjoint(judge.baseline.new) and tests <= base.passing(tuple(sorted(tests)))


def _group_that_fits(judge: Judge, analysis: Analysis, group: list[Site], outcome: Outcome) -> list[Site] | None:
    """`group` itself if the old code breaks in just the same way, and None if no group helps."""
    tests = judge.baseline.usable(judge.baseline.stand_ins(outcome.killers))
    if len(group) == len(analysis.sites) or (outcome.killers and not tests):
        return group if outcome.killers else None

    def misfits(sites: list[Site]) -> set[str] | None:
        result = judge.bench.run(Trial(analysis.revert(closure(analysis, sites)), tests, keep_going=True, patient=True))
        return (
            None if result.status == "unbuilt" else {each.message for each in result.failures if each.signature_error}
        )

    of_old_code = misfits(list(analysis.sites)) or set()
    if any(killer.message in of_old_code for killer in outcome.killers):
        return group

    def fits(more: list[Site]) -> bool:
        found = misfits(group + more)
        return found is not None and found <= of_old_code

    others = [site for site in analysis.sites if site not in group]
    in_file = [site for site in others if site.lines.path == group[0].lines.path]
    for nearby in ([site for site in in_file if site.function == group[0].function], in_file, others):
        if nearby and fits(nearby):
            return closure(analysis, group + smallest(nearby, fits))
    return None

"""A revert that breaks in a way that the merge base does not is no kill. It needs more sites put back with it."""

from dataclasses import replace

from mutators.model import Site
from mutators.prose import code
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.bisection import smallest
from reviewbot.lab.context import Lab
from reviewbot.lab.outcomes.run import run_experiment
from reviewbot.lab.plan import putting_back, revert, with_needed
from reviewbot.model.experiment import Outcome, Run
from reviewbot.runners.scenario import SomeTests


def regrouped(lab: Lab, baseline: Baseline, run: Run) -> Run:
    """Return the run as it is, or that of a larger revert that works, or an invalid one if there is none."""
    analysis = lab.plan.analysis
    while not run.experiment.is_mutant and _may_need_more_sites(run.outcome):
        experiment, outcome = run.experiment, run.outcome
        group = [site for site in analysis.sites if site.key in experiment.sites]
        larger = _group_that_fits(lab, baseline, group, outcome)
        if larger is None or (larger == group and _passed_at_base(lab, baseline, outcome)):
            reason = outcome.reason or f"It breaks as the merge base does not: {code(outcome.killers[0].message, 160)}."
            return Run(experiment, Outcome("invalid", reason=reason))
        if larger == group:
            break
        own_site = next(site for site in group if site.key == experiment.decides[0])
        experiment = replace(revert(lab.plan.head, analysis, own_site, larger), decides=experiment.decides)
        run = Run(experiment, run_experiment(lab, baseline, experiment))
    return run


def _may_need_more_sites(outcome: Outcome) -> bool:
    if outcome.killers:
        return all(killer.signature_error for killer in outcome.killers)
    return outcome.name == "invalid"


def _passed_at_base(lab: Lab, baseline: Baseline, outcome: Outcome) -> bool:
    """Tell whether the killers are old tests that the merge base passes. For a new test, revert-all stands in."""
    tests = baseline.owners(outcome.killers)
    return bool(tests) and tests.isdisjoint(baseline.new) and tests <= lab.merge_base.run(tuple(sorted(tests))).passed


def _group_that_fits(lab: Lab, baseline: Baseline, group: list[Site], outcome: Outcome) -> list[Site] | None:
    """Find the sites to put back together: `group` itself if the old code breaks the same way, None if none help."""
    analysis = lab.plan.analysis
    tests = baseline.usable(baseline.reproducers(outcome.killers))
    if len(group) == len(analysis.sites) or (outcome.killers and not tests):
        return group if outcome.killers else None

    def signature_errors(sites: list[Site]) -> set[str] | None:
        """Return the messages of such errors with these sites put back, or None if that does not build."""
        result = lab.pool.run(SomeTests(putting_back(analysis, sites), tests, keep_going=True, patient=True))
        if result.status == "unbuilt":
            return None
        return {failure.message for failure in result.failures if failure.signature_error}

    of_old_code = signature_errors(list(analysis.sites)) or set()
    if any(killer.message in of_old_code for killer in outcome.killers):
        return group

    def fits(more: list[Site]) -> bool:
        errors = signature_errors(group + more)
        return errors is not None and errors <= of_old_code

    others = [site for site in analysis.sites if site not in group]
    in_file = [site for site in others if site.lines.path == group[0].lines.path]
    in_function = [site for site in in_file if site.function == group[0].function]
    for nearby in (in_function, in_file, others):
        if nearby and fits(nearby):
            return with_needed(analysis, group + smallest(nearby, fits))
    return None

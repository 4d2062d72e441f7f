"""Tells whether a declared bug fix comes with no test that holds it, although one could."""

from reviewbot.model.evidence import ChangeEvidence, Evidence
from reviewbot.model.experiment import Run


def is_untested_fix(whole: ChangeEvidence) -> bool:
    if whole.intent != "fix" or whole.unreviewed or not all(map(_holds_nothing, whole.projects)):
        return False
    return any(map(_is_testable, whole.projects))


def shows_it_is_testable(revert: Run, evidence: Evidence) -> bool:
    """Tell whether a site has an example, or adds a branch or a call of one of the project's functions."""
    sites = [site for site in evidence.sites if site.key in revert.experiment.sites and not site.arid]
    has_example = revert.effect.name == "example" and not revert.effect.incidental
    return has_example or any(site.adds_branch or site.adds_own_call for site in sites)


def _is_testable(evidence: Evidence) -> bool:
    adds_a_test = any(not record.test.edited for record in evidence.tests)
    return adds_a_test or any(run.missed and shows_it_is_testable(run, evidence) for run in evidence.of_kind("revert"))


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
    if evidence.unanalysed or has_red_new_tests or any(map(evidence.new_test_may_hold, reverts)):
        return False
    reached = [addition.lines for addition in evidence.additions if addition.used_without_sites]
    for run in evidence.of_kind("term", "operator"):
        lines = run.experiment.lines
        if lines and any(addition.contains(lines) for addition in reached):
            undecided = run.outcome.name == "skipped" and not run.experiment.skip
            if any(run.id in record.kills or (undecided and run.id in record.runs) for record in evidence.tests):
                return False
    return True

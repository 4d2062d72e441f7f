"""Finds the added decisions whose other side no test takes."""

from mutators.model import Lines
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.effects.subjects import Subject
from reviewbot.lab.pool import Pool
from reviewbot.runners.scenario import AllTests, SomeTests


def is_one_sided(pool: Pool, baseline: Baseline, subject: Subject) -> bool:
    """Run every test that can come to the decision under its tripwire. If they are not known, nothing is claimed."""
    experiment = subject.experiment
    if not experiment.decision:
        return False
    if not subject.is_run:  # coverage has shown that its branch is never entered
        return bool(subject.candidates) and not _is_never_run(baseline, subject.lines)
    covering = baseline.covering(experiment.reach)
    if baseline.is_exact(experiment.reach) and covering.isdisjoint(baseline.trust.order_dependent):
        tests = baseline.usable(baseline.green & (covering | baseline.untraced))
        return bool(tests) and pool.run(SomeTests(experiment.decision.tripwire, tests)).green
    can_run_all = baseline.is_quick and bool(covering)
    return can_run_all and pool.run(AllTests(experiment.decision.tripwire, baseline.set_aside)).green


def _is_never_run(baseline: Baseline, lines: Lines) -> bool:
    """Tell whether no test so much as comes to the first of these lines."""
    first = Lines(lines.path, lines.first, lines.first)
    around = [span for span in baseline.survey.reached if span.contains(first)]
    return any(baseline.is_exact([span]) and not baseline.covering([span]) for span in around)

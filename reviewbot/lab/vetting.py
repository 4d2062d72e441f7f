"""Before any experiment: which red tests the change broke, and which tests cannot be believed."""

from contextlib import ExitStack
from functools import cache

from reviewbot.change.tree import GitTree
from reviewbot.errors import NoVerdictError
from reviewbot.lab.baseline import Baseline, control_in_parallel, tell_flaky_from_steady
from reviewbot.lab.bench import Bench
from reviewbot.lab.culprits import regressions
from reviewbot.lab.evidence import Regression
from reviewbot.lab.plan import Plan
from reviewbot.lab.workshop import Workshop
from reviewbot.runners.protocol import Result, Trial


def vet(bench: Bench, baseline: Baseline, plan: Plan, workshop: Workshop, base: GitTree) -> list[Regression]:
    found = []
    if baseline.red:
        workshop.listener.stage("Checking the red tests at the merge base")
        if red_and_new := tuple(sorted(baseline.red & baseline.new)):
            tell_flaky_from_steady(bench, baseline, Trial(tests=red_and_new))
        found = _regressions(bench, baseline, plan, workshop, base)
    if baseline.has_coverage:
        control_in_parallel(bench, baseline, baseline.new, repeat=True)
    return found


def _regressions(bench: Bench, baseline: Baseline, plan: Plan, workshop: Workshop, base: GitTree) -> list[Regression]:
    with ExitStack() as stack:

        @cache
        def bench_at_base() -> Bench:
            return stack.enter_context(workshop.bench(plan.project, workshop.copies(base, 1)))

        def at_base(tests: tuple[str, ...]) -> Result:
            try:
                return bench_at_base().run(Trial(tests=tests, fresh=True, keep_going=True))
            except (NoVerdictError, FileNotFoundError):  # the project is new, or did not start then
                return Result("broken")

        return regressions(bench, baseline, plan.analysis, at_base)

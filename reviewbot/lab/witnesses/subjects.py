"""Which survivors to look at, and through which tests."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from mutators.model import Lines
from reviewbot.lab.baseline import Baseline, spread
from reviewbot.lab.plan import Plan
from reviewbot.lab.survivors import worth_reporting
from reviewbot.model.experiment import Experiment, Run

# Tests, and their seconds at head. A revert gets more, since its witness decides a verdict. The seconds are ample for
# ordinary tests, so that the choice, and with it a finding's words, does not vary with the machine's load.
_FOR_A_REVERT, _FOR_A_MUTANT = (24, 1.0), (6, 0.3)
_FOR_INPUTS = 16, 0.5


@dataclass(frozen=True)
class Subject:
    experiment: Experiment
    lines: Lines
    tests: tuple[str, ...]  # those that run it, or else its function
    sources: tuple[str, ...]  # these and more, for their inputs; a run at head serves many subjects
    is_run: bool
    has_all_tests: bool  # no other can be affected

    @property
    def functions(self) -> list[str]:
        return self.experiment.function.split(".") if self.experiment.function else []


def subjects_of(runs: Sequence[Run], plan: Plan, baseline: Baseline) -> list[Subject]:
    reverts = [run for run in runs if run.experiment.kind == "revert" and run.missed]
    # Which survivor stands for its line can depend on outcomes that only another shard has.
    most = 1 if plan.share == plan.experiments else None
    mutants = [run for _, own in worth_reporting(runs, plan.analysis.sites) for run in own[:most]]
    subjects = []
    for run in (*reverts, *mutants):
        experiment, is_run = run.experiment, run.outcome.name == "survived"
        assert experiment.lines
        around = [body for body in plan.analysis.bodies if body.overlaps(experiment.lines)]
        candidates = baseline.candidates(experiment) if is_run else baseline.covering(around)
        tests = _sample(baseline, candidates, *(_FOR_A_MUTANT if experiment.is_mutant else _FOR_A_REVERT))
        has_all = baseline.is_exact(experiment.reach) and len(tests) == len(candidates) and not baseline.unseen
        sources = baseline.usable([*tests, *_sample(baseline, candidates, *_FOR_INPUTS)])
        if tests:
            subjects.append(Subject(experiment, experiment.lines, tests, sources, is_run, has_all))
    return subjects


def _sample(baseline: Baseline, tests: Collection[str], most: int, seconds: float) -> tuple[str, ...]:
    """Some from each definition, the new ones first, and from all over its parameters."""
    by_definition: dict[str, list[str]] = {}
    for test in sorted(baseline.usable(tests), key=lambda test: test not in baseline.new):
        if baseline.tests[test].colour == "green":
            by_definition.setdefault(baseline.tests[test].defined_as, []).append(test)
    chosen: list[str] = []
    for test in filter(None, chain.from_iterable(zip_longest(*map(spread, by_definition.values())))):
        if len(chosen) < most and baseline.tests[test].seconds <= seconds:
            chosen.append(test)
            seconds -= baseline.tests[test].seconds
    quickest = sorted(chain.from_iterable(by_definition.values()), key=lambda test: baseline.tests[test].seconds)
    return baseline.usable(chosen or quickest[:1])

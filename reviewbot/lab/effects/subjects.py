"""Chooses which survivors to observe, and through which tests."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import NamedTuple

from mutators.model import Lines
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.context import Lab
from reviewbot.lab.effects.compare import CallDifference
from reviewbot.lab.order import spread
from reviewbot.model.experiment import Experiment, Run
from reviewbot.model.ids import TestId
from reviewbot.runners.observing import Observation


class Allowance(NamedTuple):
    """The seconds are ample for ordinary tests, so that a finding's words do not vary with the machine's load."""

    tests: int
    seconds: float  # at head


_FOR_A_REVERT = Allowance(24, 1.0)  # its witness decides a verdict
_FOR_A_MUTANT = Allowance(6, 0.3)
_FOR_INPUTS = Allowance(16, 0.5)


@dataclass(frozen=True)
class Subject:
    """This is a survivor with the tests through which it is observed."""

    experiment: Experiment
    lines: Lines
    tests: tuple[TestId, ...]  # those that run it, or else its function
    input_tests: tuple[TestId, ...]  # these and more, whose inputs seed the search for an example
    is_run: bool
    has_all_tests: bool  # no test beyond `tests` can be affected

    @property
    def functions(self) -> list[str]:
        return self.experiment.function.split(".") if self.experiment.function else []


@dataclass(frozen=True)
class ProvedDifference:
    test: TestId
    difference: CallDifference


@dataclass(frozen=True)
class Observed:
    """This is a survivor after its tests were observed, as the search for examples and fixes gets it."""

    subject: Subject
    at_head: Mapping[TestId, Observation]  # of its `input_tests`
    proved: ProvedDifference | None = None  # the most telling one; it may be inner or incidental
    is_one_sided: bool = False


def choose_subjects(lab: Lab, baseline: Baseline, runs: Sequence[Run]) -> list[Subject]:
    analysis = lab.plan.analysis
    chosen = [run for run in runs if run.missed and run.experiment.lines and not run.experiment.sampled]
    subjects = []
    for run in chosen:
        experiment, is_run = run.experiment, run.outcome.name == "survived"
        assert experiment.lines
        functions = [body for body in analysis.bodies if body.overlaps(experiment.lines)]
        candidates = baseline.candidates(experiment) if is_run else baseline.covering(functions)
        if tests := _sample(baseline, candidates, _FOR_A_MUTANT if experiment.is_mutant else _FOR_A_REVERT):
            has_all = baseline.is_exact(experiment.reach) and len(tests) == len(candidates) and not baseline.untraced
            input_tests = baseline.usable([*tests, *_sample(baseline, candidates, _FOR_INPUTS)])
            subjects.append(Subject(experiment, experiment.lines, tests, input_tests, is_run, has_all))
    return subjects


def _sample(baseline: Baseline, tests: Collection[TestId], allowance: Allowance) -> tuple[TestId, ...]:
    """Take tests from each definition in turn, the new ones first, and from all over its parameters."""
    by_definition: dict[TestId, list[TestId]] = {}
    for test in sorted(baseline.usable(baseline.green.intersection(tests)), key=lambda test: test not in baseline.new):
        by_definition.setdefault(baseline.tests[test].defined_as, []).append(test)
    chosen: list[TestId] = []
    seconds_left = allowance.seconds
    for test in chain.from_iterable(zip_longest(*map(spread, by_definition.values()))):
        if test and len(chosen) < allowance.tests and baseline.tests[test].seconds <= seconds_left:
            chosen.append(test)
            seconds_left -= baseline.tests[test].seconds
    if by_definition and not chosen:
        chosen = [min(chain.from_iterable(by_definition.values()), key=lambda test: baseline.tests[test].seconds)]
    return baseline.usable(chosen)

"""The outcomes so far, and the progress that a stage makes on them."""

import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import or_
from typing import TypeVar

from reviewbot.lab.baseline import Baseline, Trust
from reviewbot.lab.pool import Pool
from reviewbot.lab.trust import StaleBaselineError
from reviewbot.model.experiment import Experiment, Run
from reviewbot.runners.clock import OutOfTimeError
from reviewbot.runners.protocol import Survey

Item = TypeVar("Item")


@dataclass(frozen=True)
class Advance:
    """A stage returns the runs that it decided, and what it learned of tests that cannot be trusted."""

    runs: tuple[Run, ...] = ()
    trust: Trust = field(default_factory=Trust)

    def __or__(self, later: "Advance") -> "Advance":
        return Advance(self.runs + later.runs, self.trust | later.trust)


@dataclass(frozen=True)
class Outcomes:
    experiments: tuple[Experiment, ...]  # as planned; a run's own may have been regrouped since
    baseline: Baseline
    decided: Mapping[str, Run] = field(default_factory=dict)  # by id, and without the copies of revert-all

    @cached_property
    def due(self) -> tuple[Experiment, ...]:
        return tuple(experiment for experiment in self.experiments if not experiment.skip)

    @cached_property
    def pending(self) -> tuple[Experiment, ...]:
        """Return the experiments that still have to be run."""
        done = self.decided.keys() | self._same_as_revert_all.keys()
        return tuple(experiment for experiment in self.due if experiment.id not in done)

    @cached_property
    def runs(self) -> tuple[Run, ...]:
        """Return all that have an outcome, in the plan's order."""
        runs = []
        for experiment in self.due:
            if run := self.decided.get(experiment.id):
                runs.append(run)
            elif run := self.decided.get(self._same_as_revert_all.get(experiment.id, "")):
                runs.append(Run(experiment, run.outcome))
        return tuple(runs)

    @cached_property
    def unfinished(self) -> tuple[Experiment, ...]:
        """Return the survivors that have yet to meet some tests that run them."""
        runs = (run for run in self.runs if run.id in self.decided and run.missed)
        return tuple(run.experiment for run in runs if run.outcome.untried and not run.outcome.met_the_suite)

    def is_open(self, with_mutants: bool = True) -> bool:
        """Tell whether more tests could still kill an experiment."""
        experiments = (*self.pending, *(run.experiment for run in self.runs if run.missed))
        return any(with_mutants or not experiment.is_mutant for experiment in experiments)

    @cached_property
    def _same_as_revert_all(self) -> Mapping[str, str]:
        """Map the id of a revert that takes every site with it to that of revert-all, whose outcome it shares."""
        return {
            experiment.id: whole.id
            for whole in self.due
            if whole.kind == "revert-all"
            for experiment in self.due
            if experiment.kind == "revert" and experiment.sites == whole.sites
        }

    def updated(self, advance: Advance) -> "Outcomes":
        decided = {**self.decided, **{run.id: run for run in advance.runs}}
        return replace(self, decided=decided).learning(advance.trust)

    def learning(self, trust: Trust) -> "Outcomes":
        """Withdraw the kills by tests that are now set aside, and every kill if the workers turn out to collide."""
        if not trust:
            return self
        baseline = self.baseline.learning(trust)
        collided = trust.collide and not self.baseline.trust.collide
        decided = {}
        for key, run in self.decided.items():
            killers = run.outcome.killers
            sound = tuple(killer for killer in killers if baseline.set_aside.isdisjoint(baseline.blamed([killer])))
            if not killers or (sound and not collided):
                decided[key] = replace(run, outcome=replace(run.outcome, killers=sound))
        return Outcomes(self.experiments, baseline, decided)

    def with_survey(self, survey: Survey) -> "Outcomes":
        """Take a survey of more tests. A kill stands, and a survivor has yet to meet those that run it."""
        baseline, decided = self.baseline.extended(survey), dict(self.decided)
        for key, run in self.decided.items():
            if run.missed:
                more = baseline.candidates(run.experiment) - self.baseline.candidates(run.experiment)
                untried = baseline.usable(more.union(run.outcome.untried))
                name = "survived" if untried or not baseline.is_exact(run.experiment.reach) else run.outcome.name
                decided[key] = replace(run, outcome=replace(run.outcome, name=name, untried=untried, tests_met=None))
        return Outcomes(self.experiments, baseline, decided)

    def without(self, ids: Collection[str]) -> "Outcomes":
        return replace(self, decided={key: run for key, run in self.decided.items() if key not in ids})


def decide_all(pool: Pool, decide: Callable[[Item], Sequence[Run]], items: Sequence[Item]) -> Advance:
    """Spread `decide` over the workers until time runs out or the baseline proves stale. Keep what was decided."""
    stale = threading.Event()

    def attempt(item: Item) -> Advance:
        try:
            return Advance() if stale.is_set() else Advance(tuple(decide(item)))
        except OutOfTimeError:
            return Advance()
        except StaleBaselineError as error:
            stale.set()
            return Advance(trust=error.learned)

    return reduce(or_, pool.map(attempt, items), Advance())

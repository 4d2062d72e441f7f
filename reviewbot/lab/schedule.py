"""Gives every experiment its outcome, in the order of their worth: reverts, terms, operators."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from mutators.model import Analysis
from reviewbot.lab.confirm import confirm, unconfirmed
from reviewbot.lab.judge import LONG_SECONDS, Judge
from reviewbot.lab.merge_base import MergeBase
from reviewbot.lab.options import Listener
from reviewbot.lab.regroup import may_need_more_sites, regrouped
from reviewbot.lab.trust import control_in_parallel
from reviewbot.model.experiment import MISSED, Experiment, Outcome


class Schedule:
    def __init__(
        self, judge: Judge, analysis: Analysis, base: MergeBase, experiments: Iterable[Experiment], listener: Listener
    ) -> None:
        self.judge, self.bench, self.baseline = judge, judge.bench, judge.baseline
        self.analysis, self.base, self.listener = analysis, base, listener
        self.experiments = {each.id: each for each in experiments}  # a revert is replaced when it is regrouped
        self.outcomes: dict[str, Outcome] = {}
        self._in_parallel = not self.bench.one_at_a_time

    @property
    def due(self) -> list[Experiment]:
        return [each for each in self.experiments.values() if not each.skip]

    @property
    def decided(self) -> list[tuple[Experiment, Outcome]]:
        return [(each, self.outcomes[each.id]) for each in self.due if each.id in self.outcomes]

    def run(self, known: dict[str, Outcome], share: float, meanwhile: Callable[[], None]) -> None:
        """`share` is the part of the time left that is this project's. If time runs out, what is decided stays.

        Confirming is a few long runs that leave workers idle, so `meanwhile` is called beside it, if there is time.
        """
        self.outcomes.update(known)
        twins = self._twins()
        try:
            if unsettled := [each.edits for each in self.due if not (each.id in known and known[each.id].killers)]:
                self.listener.stage("Building")
                self.bench.runner.prepare(unsettled)
            while not self._round(frozenset(known), twins, share, meanwhile):
                pass
        finally:
            self._withdraw_doubtful_kills()
            self._share_with_twins(twins)
            for experiment in unconfirmed(self.judge, self.due, self.analysis.sites, self.outcomes):
                del self.outcomes[experiment.id]

    def _share_with_twins(self, twins: dict[str, str]) -> None:
        self.outcomes.update({twin: self.outcomes[key] for twin, key in twins.items() if key in self.outcomes})

    def _twins(self) -> dict[str, str]:
        """A revert that takes every site with it is the same experiment as revert-all, and shares its outcome."""
        whole = [each for each in self.due if each.kind == "revert-all"]
        return {each.id: twin.id for twin in whole for each in self.due if each != twin and each.sites == twin.sites}

    def _round(self, known: frozenset[str], twins: dict[str, str], share: float, meanwhile: Callable[[], None]) -> bool:
        """Whether every kill still stands at its end."""
        self._in_parallel = not self.bench.one_at_a_time
        # Enough is kept back to confirm what is found, and for the projects that are still to come.
        clock = self.bench.clock
        own = clock.left * share
        reserve = clock.left - own + min(own / 2, own / 10 + 10 + 6 * self.baseline.survey.seconds)
        experiments = [each for each in self.due if each.id not in twins and each.id not in self.outcomes]
        # An edit that runs at import takes longest, and must not be left for one worker to finish alone.
        experiments.sort(key=lambda each: (each.is_mutant, self.baseline.is_exact(each.reach), each.kind == "operator"))

        def decide(some: Sequence[Experiment]) -> None:
            self.bench.map(lambda each: None if each.is_mutant and clock.left < reserve else self._decide(each), some)

        self.listener.stage("Running experiments", len(experiments))
        # A mutant in a loose site gets no finding, so confirming need not wait for a slow one.
        slow = [each for each in experiments if self._is_slow_and_in(each, self.due)]
        decide([each for each in experiments if each not in slow])
        loose = [each for each, outcome in self.decided if outcome.name in MISSED]
        late = [each for each in slow if self._is_slow_and_in(each, loose)]
        decide([each for each in slow if each not in late])

        self.listener.stage("Confirming and explaining survivors")
        self._control_kills(self.outcomes.keys() - known)
        self._share_with_twins(twins)
        with ThreadPoolExecutor(2) as pool:
            beside = [pool.submit(decide, late), *([pool.submit(meanwhile)] if clock.left > 2 * reserve else [])]
            try:
                self._confirm(twins)
                for work in beside:
                    work.result()
            except BaseException:
                clock.stop()
                raise
        if late:
            self._control_kills(self.outcomes.keys() & {each.id for each in late})
            self._confirm(twins)
        self._share_with_twins(twins)
        return not self._withdraw_doubtful_kills()

    def _is_slow_and_in(self, mutant: Experiment, others: Sequence[Experiment]) -> bool:
        """Whether it is a mutant whose tests take long, on the lines of one of these reverts."""
        lines, baseline = mutant.lines, self.baseline
        if not (mutant.is_mutant and lines and baseline.seconds(baseline.candidates(mutant)) > LONG_SECONDS):
            return False
        return any(each.kind == "revert" and each.lines and each.lines.contains(lines) for each in others)

    def _control_kills(self, ids: Iterable[str]) -> None:
        killers = [self.outcomes[key].killers[0] for key in ids if self.outcomes[key].name == "killed"]
        control_in_parallel(self.bench, self.baseline, self.baseline.owners(killers))

    def _confirm(self, twins: dict[str, str]) -> None:
        """The whole suite may be the first to show that a revert needs more sites, and then it starts again."""
        while True:
            own = [(each, outcome) for each, outcome in self.decided if each.id not in twins]
            green = [each for each, outcome in own if not each.is_mutant and outcome.name in MISSED]
            confirm(self.judge, [each for each, _ in own], self.analysis.sites, self.outcomes)
            if not (broken := [each for each in green if may_need_more_sites(self.outcomes[each.id])]):
                return
            self.bench.map(lambda each: self._record(each, self.outcomes[each.id]), broken)

    def _decide(self, experiment: Experiment) -> None:
        self._record(experiment, self.judge.quickly(experiment))
        self.listener.advance()

    def _record(self, experiment: Experiment, outcome: Outcome) -> None:
        if not experiment.is_mutant:
            experiment, outcome = regrouped(self.judge, self.analysis, self.base, experiment, outcome)
        self.experiments[experiment.id], self.outcomes[experiment.id] = experiment, outcome
        self.listener.detail(f"{experiment.id} {outcome.name}: {experiment.action}")

    def _withdraw_doubtful_kills(self) -> bool:
        """Those by tests that have since been set aside, and all of them if workers turned out to collide."""
        collided = self._in_parallel and self.bench.one_at_a_time
        aside, before = self.baseline.set_aside, len(self.outcomes)
        for key, outcome in list(self.outcomes.items()):
            sound = tuple(each for each in outcome.killers if aside.isdisjoint(self.baseline.blamed([each])))
            if outcome.killers and (collided or not sound):
                del self.outcomes[key]
            else:
                self.outcomes[key] = replace(outcome, killers=sound)
        return len(self.outcomes) < before

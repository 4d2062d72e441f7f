"""A lead becomes a witness when it is seen again with its test alone, on one copy, between two runs at head."""

from collections.abc import Sequence

from reviewbot.lab.bench import Bench
from reviewbot.lab.witnesses.comparing import Sighting, sightings
from reviewbot.lab.witnesses.watching import Observations, Study, common
from reviewbot.model.experiment import Experiment
from reviewbot.runners.observing import Observation, Observer

_MOST_TESTS = 3
_ROUNDS_WITH_CHANCE = 8  # a coin can fall the same way a few times
_VARIANTS_FOR_ORDER = 5  # as can the order of a small set

Lead = tuple[str, list[Sighting], Observation]  # a test, its steady differences, and its run under the experiment


class Prover:
    def __init__(self, bench: Bench, observer: Observer, revert_all: Experiment | None) -> None:
        self.bench, self.observer, self.revert_all = bench, observer, revert_all

    def witnesses(self, studies: Sequence[Study]) -> dict[str, tuple[str, Sighting]]:
        """By experiment id: a test, and what it could have seen."""
        leads = self.bench.map(self._steady, studies)
        pending = [(study.subject.experiment, lead) for study, lead in zip(studies, leads, strict=True) if lead]
        # Forks share what was made at import, addresses, and the order of sets. A new process does not.
        tests = sorted({lead[0] for _, lead in pending})
        elsewhere = self._in_new_process(tests, 1)

        def decide(experiment: Experiment, lead: Lead) -> Sighting | None:
            test, found, altered = lead
            lasting = common(found, sightings(elsewhere.get(test), altered))
            if not lasting and len(tests) > 1:  # the other tests may have been the cause
                lasting = common(found, sightings(self._in_new_process([test], 1).get(test), altered))
            plain = next((each for each in lasting if not each.difference.is_reordering), None)
            return plain or next(iter(self._in_every_order(experiment, test, lasting)), None)

        decided = self.bench.map(lambda pair: decide(*pair), pending)
        return {each.id: (lead[0], seen) for (each, lead), seen in zip(pending, decided, strict=True) if seen}

    def _steady(self, study: Study) -> Lead | None:
        simplest = sorted(study.leads, key=lambda test: _complexity(study.leads[test][0]))
        attempts = (self._alone(study.subject.experiment, test, study.leads[test]) for test in simplest[:_MOST_TESTS])
        return next(filter(None, attempts), None)

    def _alone(self, experiment: Experiment, test: str, found: list[Sighting]) -> Lead | None:
        with self.bench.copy() as copy:

            def observe(under: Experiment | None = None) -> Observation | None:
                return self.observer.observe([test], under.edits if under else (), copy, reseed=True).get(test)

            head, altered = observe(), observe(experiment)
            if not head or not altered or not (found := common(found, sightings(head, altered))):
                return None
            whole = self.revert_all
            if not experiment.is_mutant and whole and whole.edits != experiment.edits:
                # Half of a refactor can differ from head although the merge base does not.
                found = _also_in(found, sightings(head, observe(whole)))
            for _ in range(_ROUNDS_WITH_CHANCE if head.drew or altered.drew else 0):
                found = found and common(found, sightings(observe(), observe(experiment)))
            found = found and common(found, sightings(observe(), altered))
        return (test, found, altered) if found else None

    def _in_every_order(self, experiment: Experiment, test: str, found: list[Sighting]) -> list[Sighting]:
        if experiment.is_mutant:  # not worth ten more processes
            return []
        for variant in range(2, 2 + _VARIANTS_FOR_ORDER):
            if found:
                runs = [self._in_new_process([test], variant, under).get(test) for under in (None, experiment)]
                found = common(found, sightings(*runs))
        return found

    def _in_new_process(self, tests: Sequence[str], variant: int, under: Experiment | None = None) -> Observations:
        with self.bench.copy() as copy:
            return self.observer.observe(tests, under.edits if under else (), copy, reseed=True, variant=variant)


def _also_in(found: Sequence[Sighting], others: Sequence[Sighting]) -> list[Sighting]:
    return [each for each in found if any(each.key == o.key and each.difference.touches(o.difference) for o in others)]


def _complexity(sighting: Sighting) -> tuple[bool, int]:
    return sighting.difference.is_reordering, sum(len(value.text) for _, _, value in sighting.call.arguments)

"""The order in which an experiment meets its tests. It changes how soon a kill comes, and never whether one does."""

from collections.abc import Sequence
from itertools import groupby

from reviewbot.lab.baseline import Baseline
from reviewbot.model.experiment import Experiment, Place
from reviewbot.model.ids import TestId, file_of

_SLOW_SECONDS = 0.1
_REMEMBERED_KILLERS = 12


class TestOrder:
    """A test that killed one edit of a function is likely to kill the next, so this remembers the latest killers."""

    def __init__(self) -> None:
        self._killers: dict[Place, tuple[TestId, ...]] = {}

    def remember(self, experiment: Experiment, killer: TestId) -> None:
        earlier = self._killers.get(experiment.place, ())
        self._killers[experiment.place] = tuple(dict.fromkeys([killer, *earlier]))[:_REMEMBERED_KILLERS]

    def arrange(self, baseline: Baseline, experiment: Experiment, tests: Sequence[TestId]) -> tuple[TestId, ...]:
        """Put the function's latest killers first, then the new tests, then the rest. Slow tests go last."""
        killers = self._killers.get(experiment.place, ())

        def rank(test: TestId) -> tuple[bool, int, bool]:
            latest = killers.index(test) if test in killers else len(killers)
            return baseline.tests[test].seconds > _SLOW_SECONDS, latest, test not in baseline.new

        return tuple(sorted(spread(tests), key=rank))


def spread(tests: Sequence[TestId]) -> list[TestId]:
    """Take from each file the first test, the middle one, the quarters and so on, since neighbours tend to agree.

    A file's tests stay together, since going back and forth would set its fixtures up again.
    """
    ordered = []
    for _, group in groupby(tests, key=file_of):
        in_file = list(group)
        ordered += [in_file[index] for index in sorted(range(len(in_file)), key=_reversed_bits)]
    return ordered


def _reversed_bits(index: int) -> str:
    return f"{index:032b}"[::-1]

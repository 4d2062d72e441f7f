"""The host's side of observing tests and trying inputs. The other side is `guest/observing`."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

import msgspec

from mutators.examples import Input
from mutators.model import Edits
from reviewbot.change.copy import Copy
from reviewbot.model.experiment import Place
from reviewbot.model.ids import TestId
from reviewbot.runners.observing import Answer, Observation
from reviewbot.runners.pytest.execution import Executor
from reviewbot.runners.pytest.guest.messages import InventedCall, Observed, ObserveTests, Started, TryInputs
from reviewbot.runners.scenario import Result, SomeTests


class PytestObserver:
    def __init__(
        self, executors: Mapping[Copy, Executor], test_files: Collection[str], functions: Collection[Place]
    ) -> None:
        self._executors = executors
        self._test_files, self._functions = sorted(test_files), sorted(functions)

    def observe(
        self, tests: Sequence[TestId], edits: Edits, copy: Copy, only: Place | None = None, variant: int = 0
    ) -> Mapping[TestId, Observation]:
        if not tests:
            return {}
        job = ObserveTests(tuple(tests), self._test_files, [only] if only else self._functions, True)
        if variant:
            with self._executors[copy].with_other_order(variant) as executor:
                _, log = executor.fresh(edits, job)
        else:
            _, log = self._executors[copy].quickest(edits, job, patient=True)
        observed: dict[TestId, Observation] = {}
        running = ""
        for event in log.events:
            if isinstance(event, Started):
                running = event.test
            elif isinstance(event, Observed):
                observed.setdefault(running, msgspec.convert(event.record, Observation))
        failure = "Its tests ran out of time or memory" if log.overrun else "Its tests did not run to their end"
        return {test: observed.get(test, Observation(failure=f"{failure} while they were watched.")) for test in tests}

    def answers(
        self, inputs: Sequence[Input], tests: Sequence[TestId], edits: Edits, copy: Copy, later: bool = False
    ) -> Mapping[Input, Answer]:
        if not inputs:
            return {}
        job = TryInputs(tuple(tests), self._test_files, [_as_call(given) for given in inputs], later)
        _, log = self._executors[copy].quickest(edits, job)
        return {inputs[answer.index]: answer for answer in msgspec.convert(log.observed, list[Answer])}

    @contextmanager
    def with_tests(self, edits: Edits, copy: Copy) -> Iterator[Callable[[SomeTests], Result]]:
        with copy.edited(edits), self._executors[copy].with_other_order(1) as executor:
            yield executor.run


def _as_call(given: Input) -> InventedCall:
    passed = [argument for argument in given.arguments if argument.passing != "default"]
    return given.module, given.function, [(argument.name, argument.passing, argument.text) for argument in passed]

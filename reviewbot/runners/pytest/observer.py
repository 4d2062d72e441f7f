"""The host's side of observing: see `guest/observing` for the other."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

import msgspec

from mutators.examples import Input
from mutators.model import Edits
from reviewbot.change.copy import Copy
from reviewbot.runners.observing import Answer, Observation
from reviewbot.runners.pytest.execution import Executor
from reviewbot.runners.pytest.jobs import Job
from reviewbot.runners.scenario import Result, SomeTests


class PytestObserver:
    def __init__(
        self, executors: Mapping[Copy, Executor], test_files: Collection[str], functions: Collection[str]
    ) -> None:
        self._executors = executors
        self.common = {"test_files": sorted(test_files), "functions": sorted(functions)}

    def observe(
        self, tests: Sequence[str], edits: Edits, copy: Copy, reseed: bool = False, variant: int = 0
    ) -> Mapping[str, Observation]:
        if not tests:
            return {}
        job = Job(tuple(tests), keep_going=True, observe={**self.common, "reseed": reseed})
        if variant:
            with self._executors[copy].with_other_order(variant) as executor:
                _, log = executor.fresh(edits, job)
        else:
            _, log = self._executors[copy].quickest(edits, job, patient=True)
        if len(log.ended) != len(log.observed):  # two tests share an id, or the process ended between the two events
            return {}
        return dict(zip(log.ended, msgspec.convert(log.observed, list[Observation]), strict=True))

    def answers(
        self, inputs: Sequence[Input], tests: Sequence[str], edits: Edits, copy: Copy, later: bool = False
    ) -> Mapping[Input, Answer]:
        if not inputs:
            return {}
        listed = [
            (
                each.module,
                each.function,
                [(a.name, a.passing, a.text) for a in each.arguments if a.passing != "default"],
            )
            for each in inputs
        ]
        job = Job(tuple(tests), skip=tuple(tests), observe={**self.common, "inputs": listed, "later": later})
        _, log = self._executors[copy].quickest(edits, job)
        return {inputs[answer.index]: answer for answer in msgspec.convert(log.observed, list[Answer])}

    @contextmanager
    def with_tests(self, edits: Edits, copy: Copy) -> Iterator[Callable[[SomeTests], Result]]:
        with copy.edited(edits), self._executors[copy].with_other_order(1) as executor:
            yield executor.run

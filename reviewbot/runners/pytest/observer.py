"""The host's side of observing: see `guest/observing` for the other."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import msgspec

from mutators.examples import Input
from mutators.model import Edits
from reviewbot.change.copy import Copy
from reviewbot.runners.observing import Answer, Observation
from reviewbot.runners.protocol import Result, Trial
from reviewbot.runners.pytest.jobs import Job

if TYPE_CHECKING:
    from reviewbot.runners.pytest.runner import PytestRunner


class PytestObserver:
    def __init__(self, runner: "PytestRunner", test_files: Collection[str], functions: Collection[str]) -> None:
        self.runner = runner
        self.common = {"test_files": sorted(test_files), "functions": sorted(functions)}

    def observe(
        self, tests: Sequence[str], edits: Edits, copy: Copy, reseed: bool = False, variant: int = 0
    ) -> Mapping[str, Observation]:
        if not tests:
            return {}
        job = Job(tuple(tests), keep_going=True, observe={**self.common, "reseed": reseed})
        trial = Trial(edits, fresh=variant > 0, patient=True)
        if variant:
            with closing(self.runner.twin(copy, variant)) as twin:
                _, log = twin.run_job(job, trial, copy)
        else:
            _, log = self.runner.run_job(job, trial, copy)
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
        _, log = self.runner.run_job(job, Trial(edits), copy)
        return {inputs[answer.index]: answer for answer in msgspec.convert(log.observed, list[Answer])}

    @contextmanager
    def with_tests(self, edits: Edits, copy: Copy) -> Iterator[Callable[[Trial], Result]]:
        with copy.edited(edits), closing(self.runner.twin(copy, 1)) as twin:
            yield lambda trial: twin.run(trial, copy)

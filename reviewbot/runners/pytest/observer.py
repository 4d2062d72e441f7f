"""The host's side of observing and varying tests. The other side is `guest/observing` and `guest/varying`."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial

import msgspec

from mutators.examples import Variation
from mutators.model import Edit, Edits
from reviewbot.change.copy import Copy
from reviewbot.model.experiment import Place
from reviewbot.model.ids import TestId
from reviewbot.runners.observing import Observation
from reviewbot.runners.pytest.execution import Executor
from reviewbot.runners.pytest.formatting import formatted
from reviewbot.runners.pytest.guest.messages import Observed, ObserveTests, Started, VaryTests
from reviewbot.runners.pytest.log import EventLog
from reviewbot.runners.scenario import Result, SomeTests

_MOST_STARTS = 3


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

    def vary(
        self, rewritten: Edits, variations: Sequence[Variation], edits: Edits, copy: Copy, elsewhere: bool = False
    ) -> Mapping[Variation, Observation]:
        """The guest swaps the code of each test, since edited test files would need a new import for every run."""
        has_unchanged = not all(variation.changes for variation in variations)
        whole = [(edit.path, _line_of(edit, copy), edit.text.decode()) for edit in rewritten if has_unchanged]
        numbered = []
        for index, variation in enumerate(variations):
            slots = dict(variation.changes)
            numbered.append((index, variation.test, slots.get("definition", ""), slots.get("fixtures") != ""))
        tests = tuple(dict.fromkeys(variation.test for variation in variations))
        numbered.sort(key=lambda variation: tests.index(variation[1]))
        job = VaryTests(tests, self._test_files, self._functions, whole, numbered, at_head=not edits)
        if elsewhere:
            with self._executors[copy].with_other_order(1) as executor:
                # A project may not even start with other values for all its variables.
                found = _observations(partial(executor.fresh, edits), job._replace(elsewhere="all"))
                if not any(call.seen for observation in found.values() for call in observation.calls):
                    found = _observations(partial(executor.fresh, edits), job._replace(elsewhere="secrets"))
        else:
            found = _observations(partial(self._executors[copy].quickest, edits), job)
        return {variations[index]: observation for index, observation in found.items()}

    def formatted(self, edits: Edits, copy: Copy) -> Edits:
        return formatted(edits, self._executors[copy].worker)

    @contextmanager
    def with_tests(self, edits: Edits, copy: Copy) -> Iterator[Callable[[SomeTests], Result]]:
        with self._executors[copy].with_other_order(1) as executor:

            def run(scenario: SomeTests) -> Result:
                with copy.edited(edits):  # each time, since cleaning up after a test that writes undoes them
                    return executor.run(scenario)

            yield run


def _line_of(edit: Edit, copy: Copy) -> int:
    return (copy.root / edit.path).read_bytes().count(b"\n", 0, edit.start) + 1


def _observations(run: Callable[[VaryTests], tuple[str, EventLog]], job: VaryTests) -> dict[int, Observation]:
    """Run a job, and go on after a variation that took the process down."""
    found = {}
    for _ in range(_MOST_STARTS):
        _, log = run(job)
        running = -1
        for event in log.events:
            if isinstance(event, Started):
                running = int(event.test)
            elif isinstance(event, Observed):
                with suppress(msgspec.ValidationError):  # a number may be too large for it
                    found[running] = msgspec.convert(event.record, Observation)
        if log.done or running < 0:
            break
        numbers = [variation[0] for variation in job.variations]
        job = job._replace(variations=job.variations[numbers.index(running) + 1 :])
    return found

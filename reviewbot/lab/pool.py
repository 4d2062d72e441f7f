"""The pool owns the copies and the threads: it gives each run a free copy, and spreads work over the workers."""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from copy import copy as shallow_copy
from functools import partial
from queue import LifoQueue
from typing import TypeVar

from mutators.model import Edits
from reviewbot.change.copy import Copy
from reviewbot.model.experiment import Place
from reviewbot.model.ids import TestId
from reviewbot.runners.clock import Clock, OutOfTimeError
from reviewbot.runners.observing import Observer
from reviewbot.runners.protocol import Session, Survey, Trace
from reviewbot.runners.scenario import AllTests, Build, PlainTests, Result, Scenario, SomeTests, WholeSuite

Item = TypeVar("Item")
Answer = TypeVar("Answer")
Second = TypeVar("Second")
Third = TypeVar("Third")


class Pool:
    def __init__(
        self,
        session: Session,
        copies: Sequence[Copy],
        clock: Clock,
        on_result: Callable[[Scenario, Result], None] | None = None,
    ) -> None:
        self.clock, self.width = clock, len(copies)
        self._session, self._on_result = session, on_result
        self._copies, self._serial = copies, threading.Event()
        self._among: tuple[TestId, ...] | None = None
        self._free: LifoQueue[Copy] = LifoQueue()
        self._taking = threading.Lock()
        for copy in reversed(copies):
            self._free.put(copy)

    @property
    def is_serial(self) -> bool:
        return self._serial.is_set() or not self._session.survey.parallel

    @property
    def workers(self) -> int:
        """Return how many runs go on at once."""
        return 1 if self.is_serial else self.width

    @property
    def scope(self) -> tuple[TestId, ...] | None:
        """Return the tests that stand in for the whole suite, or None where it is run whole."""
        survey = self._session.survey
        return tuple(test.id for test in survey.tests) if self._among is None and survey.rest else self._among

    def among(self, tests: tuple[TestId, ...]) -> "Pool":
        """Return a pool on the same copies, in which these tests stand in for the whole suite."""
        narrowed = shallow_copy(self)
        narrowed._among = tests
        return narrowed

    def extend_survey(self, tests: Sequence[TestId], seconds: float) -> Survey:
        with self.copy(alone=True):
            self._session.extend_survey(tests, seconds, self._copies[: self.workers])
        return self._session.survey

    def make_serial(self) -> None:
        """From now on, run one scenario at a time."""
        self._serial.set()

    def prepare(self, variants: Sequence[Edits]) -> None:
        self._session.prepare(variants)

    def observer(
        self, test_files: Collection[str], functions: Collection[Place], variants: Sequence[Edits]
    ) -> Observer | None:
        return self._session.observer(test_files, functions, variants)

    @contextmanager
    def copy(self, alone: bool = False) -> Iterator[Copy]:
        """Wait for a free copy. With `alone`, also wait until no other is in use, and keep it so."""
        with self._taking:  # whoever waits for every copy holds back those who come later
            held = [self._free.get() for _ in range(self.width if alone or self.is_serial else 1)]
        try:
            self.clock.check()
            yield held[0]
        finally:
            for copy in reversed(held):
                self._free.put(copy)

    def run(self, scenario: Scenario, alone: bool = False) -> Result:
        if isinstance(scenario, WholeSuite) and (scope := self.scope) is not None:
            scenario = PlainTests(scenario.edits, scope, scenario.keep_going, scenario.set_aside)
        elif isinstance(scenario, AllTests) and (scope := self.scope) is not None:
            scenario = SomeTests(scenario.edits, scope, set_aside=scenario.set_aside)
        if isinstance(scenario, SomeTests) and not scenario.tests:
            scenario = Build(scenario.edits)  # with no test to run, all that is left to learn is whether it compiles
        with self.copy(alone) as copy:
            result = self._session.run(scenario, copy)
        if self._on_result:
            self._on_result(scenario, result)
        return result

    def trace(self, edits: Edits, tests: Sequence[TestId]) -> Mapping[TestId, Trace]:
        if not tests:
            return {}
        with self.copy() as copy:
            return self._session.trace(edits, tests, copy)

    def collect(self, edits: Edits) -> Mapping[TestId, TestId]:
        with self.copy() as copy:
            return self._session.collect(edits, copy)

    def map(self, work: Callable[[Item], Answer], items: Sequence[Item]) -> list[Answer]:
        with self._threads(self.width) as threads:
            futures = [_submit(threads, partial(work, item)) for item in items]
            return [future.result() for future in futures]

    def side_by_side(
        self, first: Callable[[], Answer], second: Callable[[], Second], third: Callable[[], Third]
    ) -> tuple[Answer, Second, Third]:
        """Run three stages at once. They take turns on the same copies."""
        with self._threads(2) as threads:
            others = _submit(threads, second), _submit(threads, third)
            return first(), others[0].result(), others[1].result()

    @contextmanager
    def _threads(self, number: int) -> Iterator[ThreadPoolExecutor]:
        with ThreadPoolExecutor(number) as threads:
            try:
                yield threads
            except BaseException as error:
                if not isinstance(error, OutOfTimeError):  # that may be the end of a turn, and ends these runs anyway
                    self.clock.stop()  # or leaving the executor would wait for the runs under way
                threads.shutdown(cancel_futures=True)
                raise


def _submit(threads: ThreadPoolExecutor, work: Callable[[], Answer]) -> Future[Answer]:
    """The work stays within the caller's turn on the clock, which a new thread would not know of."""
    return threads.submit(copy_context().run, work)

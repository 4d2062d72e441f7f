"""Hands each trial a free copy, and spreads work over the workers."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import LifoQueue
from typing import TypeVar

from reviewbot.change.copy import Copy
from reviewbot.runners.clock import Clock, OutOfTimeError
from reviewbot.runners.protocol import Result, Runner, Trial

Item = TypeVar("Item")
Answer = TypeVar("Answer")


class Bench:
    def __init__(self, runner: Runner, copies: Sequence[Copy], clock: Clock) -> None:
        self.runner, self.clock = runner, clock
        self.record: Callable[[Trial, Result], None] | None = None
        self.width = len(copies)
        self.one_at_a_time = False
        self._free: LifoQueue[Copy] = LifoQueue()
        self._door = threading.Lock()
        for copy in reversed(copies):
            self._free.put(copy)

    @contextmanager
    def copy(self, alone: bool = False) -> Iterator[Copy]:
        with self._door:  # whoever waits for every copy holds back those who come later
            held = [self._free.get() for _ in range(self.width if alone or self.one_at_a_time else 1)]
        try:
            self.clock.check()
            yield held[0]
        finally:
            for copy in reversed(held):
                self._free.put(copy)

    def run(self, trial: Trial, alone: bool = False) -> Result:
        with self.copy(alone) as copy:
            result = self.runner.run(trial, copy)
        if self.record:
            self.record(trial, result)
        return result

    def run_within(self, seconds: float, trial: Trial) -> Result:
        """For a trial with no survey behind it, from which a runner would take its deadlines."""
        self.clock.restart(seconds)
        try:
            return self.run(trial)
        except OutOfTimeError:
            return Result("timeout")
        finally:
            self.clock.restart(float("inf"))

    def map(self, work: Callable[[Item], Answer], items: Sequence[Item]) -> list[Answer]:
        with ThreadPoolExecutor(self.width) as pool:
            try:
                return list(pool.map(work, items))
            except BaseException:
                self.clock.stop()  # or leaving the pool would wait for the trials under way
                pool.shutdown(cancel_futures=True)
                raise

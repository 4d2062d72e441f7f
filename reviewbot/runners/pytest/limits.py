"""Deadlines for each test, taken from how long it took at head."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from reviewbot.runners.clock import Clock
from reviewbot.runners.process import MEMORY_LIMIT, POLL_SECONDS, usage
from reviewbot.runners.pytest.jobs import Log

_WAITING = 3  # a test that is not computing may be waiting for a core, so it gets this many times as long
_EXIT_SECONDS = 5.0  # for a process that has run all its tests, and that a stray thread may keep alive


@dataclass(frozen=True)
class Limits:
    """Without a survey there are none but the review's budget."""

    tests: Mapping[str, float] = field(default_factory=dict)
    start: float = float("inf")  # seconds until the first test
    fixtures: float = 0  # any test may be the one that pays for these
    memory: float = MEMORY_LIMIT

    def seconds(self, test: str | None, patient: bool) -> float:
        if test is None or test not in self.tests:
            return 5 + self.start * 5 + 5 * max(self.tests.values(), default=0)
        if patient:  # alone, it may also pay for an import that some slow test made at head
            return 3 + 10 * self.tests[test] + 2 * (self.fixtures + max(self.tests.values()))
        return 0.5 + 4 * self.tests[test] + 2 * self.fixtures


def supervise(
    pid: int, has_ended: Callable[[float], bool], log: Log, limits: Limits, patient: bool, clock: Clock
) -> int:
    """Wait for a process, or until it passes a limit, which goes in the log. Returns its peak of memory."""
    step: object = None
    since, computed_before, peak = time.monotonic(), 0.0, 0
    while not has_ended(2 * POLL_SECONDS):
        clock.check()
        log.update()
        computed, resident = usage(pid)
        peak = max(peak, resident)
        if step != (step := (log.running, len(log.ended), log.done)):
            since, computed_before = time.monotonic(), computed
        waited, allowed = time.monotonic() - since, limits.seconds(log.running, patient)
        if log.done:
            if waited > _EXIT_SECONDS:
                break
        elif resident > limits.memory or min(waited, computed - computed_before) > allowed:
            log.limit = "busy"
            break
        elif waited > _WAITING * allowed:
            log.limit = "idle"
            break
    return peak

"""Limits each test's time by how long it took at head, and watches a process for an overrun."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from reviewbot.model.ids import TestId
from reviewbot.runners.clock import Clock
from reviewbot.runners.process import MEMORY_LIMIT, POLL_SECONDS, Meter
from reviewbot.runners.pytest.log import EventLog, Overrun

_IDLE_FACTOR = 3  # a test that is not computing may be waiting for a busy server, so it gets this many times as long
_EXIT_SECONDS = 5.0  # for a process that has run all its tests, and that a stray thread may keep alive


@dataclass(frozen=True)
class Limits:
    """With the defaults, only the clock limits the time."""

    tests: Mapping[TestId, float] = field(default_factory=dict)  # seconds at head
    start: float = float("inf")  # seconds until the first test
    fixtures: float = 0  # seconds of those that serve many tests; any test may be the one that pays for them
    memory: float = MEMORY_LIMIT
    is_overdue: Callable[[EventLog], bool] = lambda log: False  # the run as a whole has had its time

    def seconds(self, test: TestId | None, patient: bool) -> float:
        if test is None or test not in self.tests:
            return 5 + self.start * 5 + 5 * max(self.tests.values(), default=0)
        if patient:  # alone, it may also pay for an import that some slow test made at head
            return 3 + 10 * self.tests[test] + 2 * (self.fixtures + max(self.tests.values()))
        return 0.5 + 4 * self.tests[test] + 2 * self.fixtures


def supervise(
    meter: Meter, has_ended: Callable[[float], bool], log: EventLog, limits: Limits, patient: bool, clock: Clock
) -> Overrun | None:
    """Wait until a process ends or passes a limit, and return the overrun, if any."""
    last_step: object = None
    began, computed_before = 0.0, 0.0
    while not has_ended(2 * POLL_SECONDS):
        clock.check()
        step = _step(log)
        meter.read()
        if limits.is_overdue(log):
            return "idle"
        if step != last_step:
            last_step, began, computed_before = step, meter.seconds, meter.computed
        if not log.done and meter.resident > limits.memory:
            return "busy"
        if _step(log) != step:  # the reading may include the next step
            continue
        waited, allowed = meter.seconds - began, limits.seconds(log.running, patient)
        if log.done:
            if waited > _EXIT_SECONDS:
                break
        elif min(waited, meter.computed - computed_before) > allowed:
            return "busy"
        elif waited > _IDLE_FACTOR * allowed:
            return "idle"
    return None


def _step(log: EventLog) -> object:
    log.update()
    return log.running, len(log.ended), log.done

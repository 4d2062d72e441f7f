"""Tells when a run at head has had its time, and shows how far it has come."""

import threading
import time
from collections.abc import Hashable

from reviewbot.runners.protocol import Setup

STAGE = "Running the tests at head"
_GLANCE = 1 / 8  # of the time; the pace shows by then
LONGEST_OVERRUN = 1 / 2  # of the time, for a test that is under way when it is over
_LEAST_GRACE = 1.0  # seconds


class Pace:
    """A pace follows one run, which several workers may share. Its time counts from the first test.

    A run that is only of use `as_a_whole` is over as soon as it is plain that it will not end in time.
    """

    def __init__(self, setup: Setup, seconds: float, as_a_whole: bool = False) -> None:
        self.total = 0  # of tests
        self._setup, self._seconds, self._as_a_whole = setup, seconds, as_a_whole
        self._began: float | None = None
        self._over_since = time.monotonic() if seconds <= 0 else None
        self._ended: dict[Hashable, int] = {}
        self._lock = threading.Lock()

    @property
    def is_over(self) -> bool:
        """Tell whether no further test is to start."""
        return self._over_since is not None

    @property
    def is_overdue(self) -> bool:
        """Tell whether a test that is still running is to be cut off."""
        grace = max(_LEAST_GRACE, self._seconds * (_GLANCE if self._as_a_whole else LONGEST_OVERRUN))
        return self._over_since is not None and time.monotonic() > self._over_since + grace

    def note(self, process: Hashable, ended: int) -> None:
        """Take the number of tests that one process has ended, from when its first test starts."""
        with self._lock:
            now = time.monotonic()
            if self._began is None:
                self._began = now
                self._setup.stage(STAGE, self.total)
            for _ in range(ended - self._ended.get(process, 0)):
                self._setup.advance()
            self._ended[process] = ended
            elapsed = now - self._began
            expected = elapsed * self.total / max(1, sum(self._ended.values()))
            is_hopeless = self._as_a_whole and elapsed > _GLANCE * self._seconds and expected > 2 * self._seconds
            if not self.is_over and (elapsed > self._seconds or is_hopeless):
                self._over_since = now

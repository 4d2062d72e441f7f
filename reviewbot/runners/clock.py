"""The review's time budget, which every wait consults."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class OutOfTimeError(Exception):
    pass


class Clock:
    """A clock runs out at its own deadline, or when the clock that it is `within` does."""

    def __init__(self, seconds: float = float("inf"), within: "Clock | None" = None) -> None:
        self._within = within
        self._end_of_turn = ContextVar("end of turn", default=float("inf"))
        self.restart(seconds)

    def restart(self, seconds: float) -> None:
        self._deadline = self.now() + seconds

    def now(self) -> float:
        return time.monotonic()

    @property
    def left(self) -> float:
        own = min(self._deadline, self._end_of_turn.get()) - self.now()
        return min(own, self._within.left) if self._within else own

    def check(self) -> None:
        if self.left <= 0:
            raise OutOfTimeError

    def stop(self) -> None:
        """End every wait on this clock, in every thread. The clock that it is within goes on."""
        self._deadline = float("-inf")

    @contextmanager
    def turn(self, seconds: float) -> Iterator[None]:
        """Let the clock run out after these seconds for the work in this block, and for no other."""
        with self._ending_at(min(self._end_of_turn.get(), self.now() + seconds)):
            yield

    @contextmanager
    def beyond_the_turn(self) -> Iterator[None]:
        """Let the work in this block outlast a turn, as it would leave something half done."""
        with self._ending_at(float("inf")):
            yield

    @contextmanager
    def _ending_at(self, end: float) -> Iterator[None]:
        token = self._end_of_turn.set(end)
        try:
            yield
        finally:
            self._end_of_turn.reset(token)

"""The review's time budget, which every wait consults."""

import time


class OutOfTimeError(Exception):
    pass


class Clock:
    """A clock runs out at its own deadline, or when the clock that it is `within` does."""

    def __init__(self, seconds: float = float("inf"), within: "Clock | None" = None) -> None:
        self._within = within
        self.restart(seconds)

    def restart(self, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds

    @property
    def left(self) -> float:
        own = self._deadline - time.monotonic()
        return min(own, self._within.left) if self._within else own

    def check(self) -> None:
        if self.left <= 0:
            raise OutOfTimeError

    def stop(self) -> None:
        """End every wait on this clock, in every thread. The clock that it is within goes on."""
        self._deadline = float("-inf")

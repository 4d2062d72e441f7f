"""The review's time budget, which every wait consults."""

import time


class OutOfTimeError(Exception):
    pass


class Clock:
    def __init__(self, seconds: float = float("inf")) -> None:
        self.restart(seconds)

    def restart(self, seconds: float) -> None:
        self.deadline = time.monotonic() + seconds

    @property
    def left(self) -> float:
        return self.deadline - time.monotonic()

    def check(self) -> None:
        if self.left <= 0:
            raise OutOfTimeError

    def stop(self) -> None:
        """End every wait in every thread."""
        self.deadline = float("-inf")

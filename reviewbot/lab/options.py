"""The options with which a caller steers a review, and the listener through which it follows one."""

import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from reviewbot.config import Overrides
from reviewbot.model.finding import FailOn


@dataclass(frozen=True)
class Options:
    python: Path | None = None
    jobs: int | None = None  # None for one a core
    budget: float | None = None  # this and `fail_on` override the configuration
    fail_on: FailOn | None = None
    quick: bool = False  # the configuration may ask for it too
    cache: bool = True
    overrides: Overrides = field(default_factory=Overrides)
    run_tests: bool = True  # else the report is the plan
    shard: tuple[int, int] | None = None  # which, from 1, and of how many
    logs: Path | None = None  # a folder for each experiment's log


class Listener(Protocol):
    def stage(self, name: str, total: int | None = None) -> None: ...

    def advance(self) -> None: ...

    def say(self, prose: str) -> None: ...

    def detail(self, prose: str) -> None: ...


class Stopwatch:
    """A stopwatch passes everything on to another listener, and times the stages."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self.advance, self.say, self.detail = listener.advance, listener.say, listener.detail
        self._starts: list[tuple[str, float]] = []

    def stage(self, name: str, total: int | None = None) -> None:
        self._starts.append((name, time.monotonic()))
        if total != 0:
            self._listener.stage(name, total)

    def stop(self) -> dict[str, float]:
        seconds: defaultdict[str, float] = defaultdict(float)
        ends = [start for _, start in self._starts[1:]] + [time.monotonic()]
        for (name, start), end in zip(self._starts, ends, strict=True):
            seconds[name] += end - start
        return {name: round(spent, 3) for name, spent in seconds.items()}

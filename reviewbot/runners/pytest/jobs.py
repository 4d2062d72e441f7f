"""What the host asks of the guest, and the log in which the guest answers."""

import json
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from reviewbot.model.experiment import Failure
from reviewbot.runners.protocol import Colour

Stage = Literal["collected", "before-import"]


@dataclass(frozen=True)
class Job:
    tests: tuple[str, ...] | None = None
    skip: tuple[str, ...] = ()
    set_aside: tuple[str, ...] = ()
    keep_going: bool = False
    exact: bool = False  # all `tests` are named plainly, so no other function need be collected
    trace: bool = False
    watch: tuple[tuple[str, int, int], ...] | None = None  # the spans to trace; else every line of the changed files
    claims: str | None = None  # a folder through which several workers share out the suite
    backwards: bool = False
    observe: dict[str, Any] | None = None  # for the guest's observer
    hunks: dict[str, list[tuple[int, int, int]]] = field(default_factory=dict)


class Log:
    """One process's events, read as they come."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self._position = 0
        self.collected: dict[str, str] | None = None  # each test's definition
        self.named_plainly: frozenset[str] = frozenset()  # the ids that end with their function's name and parameters
        self.forkable = True  # no thread was started at import
        self.running: str | None = None
        self.ended: dict[str, tuple[Colour, float]] = {}
        self.failures: list[Failure] = []
        self.done = False
        self.random_state = ""
        self.reached: defaultdict[int, set[str]] = defaultdict(set)  # by the index of the span
        self.shared: set[int] = set()
        self.lines: set[tuple[str, int]] = set()  # that ran, where no spans were named
        self.start_seconds = 0.0
        self.untraced: set[str] = set()
        self.fixtures: dict[str, float] = {}  # seconds of those that serve many tests
        self.started_program = False
        self.wrote = False
        self.outside: set[str] = set()  # files written beyond the worker's own folder
        self.port: str | None = None
        self.elsewhere: dict[str, str] = {}
        self.limit: Literal["busy", "idle"] | None = None  # how it stood when a limit ended it
        self.observed: list[Any] = []
        self.output = ""
        file.touch()

    def update(self) -> None:
        with self.file.open("rb") as stream:
            stream.seek(self._position)
            for line in stream:
                if line.endswith(b"\n"):
                    self._position += len(line)
                    self._take(json.loads(line))

    def _take(self, event: list[Any]) -> None:
        match event:
            case ["ran", spans, shared]:
                self.shared.update(spans if shared or not self.running else ())
                for span in spans if self.running else ():
                    self.reached[span].add(self.running or "")
            case ["line", path, line]:
                self.lines.add((path, line))
            case ["start", test]:
                self.running = sys.intern(test)
            case ["end", test, colour, seconds]:
                self.ended[test], self.running = (colour, seconds), None
            case ["failed", test, by_check, message, signature_error]:
                self.failures.append(Failure(test, by_check, message, signature_error))
            case ["collected", tests, forkable, seconds]:
                self.collected = {test: definition for test, definition, _ in tests}
                self.named_plainly = frozenset(test for test, _, plain in tests if plain)
                self.forkable, self.start_seconds = forkable, seconds
            case ["fixture", name, seconds]:
                self.fixtures[name] = max(seconds, self.fixtures.get(name, 0))
            case ["untraced"] if self.running:
                self.untraced.add(self.running)
            case ["program"]:
                self.started_program = True
            case ["wrote"]:
                self.wrote = True
            case ["outside", path]:
                self.outside.add(path)
            case ["port", port]:
                self.port = port
            case ["elsewhere", path, file]:
                self.elsewhere[path] = file
            case ["observed", observation]:
                self.observed.append(observation)
            case ["done", random_state]:
                self.done, self.random_state = True, random_state

"""Gathers the events of one guest process as they come."""

import sys
from collections import defaultdict
from pathlib import Path
from typing import Any, Literal

from reviewbot.model.experiment import Failure
from reviewbot.model.ids import TestId
from reviewbot.runners.pytest.guest import messages

Overrun = Literal["busy", "idle"]  # what a process was doing when a limit ended it


class EventLog:
    def __init__(self, file: Path) -> None:
        self.file = file
        self._position = 0
        self.collected: dict[TestId, TestId] | None = None  # each test's definition
        self.named_plainly: frozenset[TestId] = frozenset()
        self.forkable = True
        self.start_seconds = 0.0

        self.running: TestId | None = None
        self.ended: dict[TestId, messages.Ended] = {}
        self.failures: list[Failure] = []
        self.observed: list[dict[str, Any]] = []
        self.done = False
        self.random_state = ""

        self.reached: defaultdict[int, set[TestId]] = defaultdict(set)  # by the index of the span
        self.shared: set[int] = set()
        self.lines: set[tuple[str, int]] = set()  # those that ran while no spans were named
        self.untraced: set[TestId] = set()
        self.fixture_seconds: dict[str, float] = {}
        self.imported_elsewhere: dict[str, str] = {}

        self.may_have_written = False  # in the copy's tree
        self.written_outside: set[str] = set()
        self.port: str | None = None

        self.output = ""
        self.overrun: Overrun | None = None
        file.touch()

    @property
    def passed(self) -> set[TestId]:
        return {test for test, end in self.ended.items() if end.colour == "green"}

    def update(self) -> None:
        with self.file.open("rb") as stream:
            stream.seek(self._position)
            for line in stream:
                if line.endswith(b"\n"):
                    self._position += len(line)
                    self._take(messages.decode(line))

    def close(self, output: str, overrun: Overrun | None = None) -> None:
        """Read the last events, and note how the process ended."""
        self.update()
        self.file.unlink()
        self.output, self.overrun = output, overrun

    def _take(self, event: object) -> None:
        match event:  # the most frequent first
            case messages.Started(test):
                self.running = sys.intern(test)
            case messages.Ended():
                self.ended[event.test], self.running = event, None
            case messages.SpansRan(indexes, shared):
                if shared or not self.running:
                    self.shared.update(indexes)
                if self.running:
                    for index in indexes:
                        self.reached[index].add(self.running)
            case messages.LineRan(path, line):
                self.lines.add((path, line))
            case messages.Failed(test, by_check, message, signature_error):
                self.failures.append(Failure(test, by_check, message, signature_error))
            case messages.Observed(record):
                self.observed.append(record)
            case messages.Done(random_state):
                self.done, self.random_state = True, random_state
            case messages.Collected(definitions, named_plainly, forkable, seconds):
                self.collected, self.named_plainly = definitions, frozenset(named_plainly)
                self.forkable, self.start_seconds = forkable, seconds
            case messages.FixtureTimed(name, seconds):
                self.fixture_seconds[name] = max(seconds, self.fixture_seconds.get(name, 0))
            case messages.Untraced() if self.running:
                self.untraced.add(self.running)
            case messages.WroteInCopy() | messages.StartedProgram():
                self.may_have_written = True
            case messages.WroteOutside(path):
                self.written_outside.add(path)
            case messages.BoundPort(port):
                self.port = port
            case messages.ImportedElsewhere(path, file):
                self.imported_elsewhere[path] = file

"""Gathers the events of one guest process as they come."""

import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, Literal

from reviewbot.model.experiment import Failure
from reviewbot.model.ids import TestId
from reviewbot.runners.pytest.guest import messages, naming

Overrun = Literal["busy", "idle"]  # what a process was doing when a limit ended it


class EventLog:
    def __init__(self, file: Path) -> None:
        self.file = file
        self._position = 0
        self.events: list[object] = []
        self.collected: dict[TestId, TestId] | None = None  # each test's definition
        self.named_plainly: frozenset[TestId] = frozenset()
        self.narrowed = False
        self.exit_hook: TestId | None = None
        self.forkable = True
        self.start_seconds = 0.0

        self.running: TestId | None = None
        self.ended: dict[TestId, messages.Ended] = {}
        self.failures: list[Failure] = []
        self.reasons: dict[TestId, messages.Failed | messages.Skipped] = {}  # why each is not green
        self.observed: list[dict[str, Any]] = []
        self.done = False
        self.random_state = ""

        self.reached: defaultdict[int, set[TestId]] = defaultdict(set)  # by the index of the span
        self.shared: set[int] = set()
        self.lines: set[tuple[str, int]] = set()  # those that ran while no spans were named
        self.loaded: set[str] = set()
        self.broken_by_tracing: set[TestId] = set()
        self.read_outside: set[str] = set()
        # In these, None stands for all that happens while no test runs.
        self.opened: defaultdict[str, set[TestId | None]] = defaultdict(set)  # by the path of the changed file
        self.with_traced_children: set[TestId | None] = set()
        self._untraced: set[TestId | None] = set()
        self._children_due: Counter[TestId | None] = Counter()
        self._with_doubtful_children: set[TestId | None] = set()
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

    @property
    def untraced(self) -> set[TestId | None]:
        with_lost_children = {test for test in self._with_doubtful_children if self._children_due[test] > 0}
        return self._untraced | self.broken_by_tracing | with_lost_children

    def update(self) -> None:
        """Take the whole lines that have come. The rest of the last one may still be on its way."""
        with self.file.open("rb") as stream:
            stream.seek(self._position)
            lines, newline, _ = stream.read().rpartition(b"\n")
        self._position += len(lines) + len(newline)
        for line in filter(None, lines.split(b"\n")):
            try:
                event = messages.decode(line)
            except (ValueError, TypeError, KeyError):  # its writer was killed in the middle of it
                continue
            self.events.append(event)
            self._take(event)

    def close(self, output: str, overrun: Overrun | None = None, status: int | None = None) -> None:
        """Read the last events, and note how the process ended."""
        self.update()
        self.file.unlink()
        self.output, self.overrun = output, overrun
        if self.running and naming.is_exit_hook(self.running) and status is not None and status >= 0:
            self._end_exit_hook(self.running, status)

    def pass_untraced(self, test: TestId) -> None:
        """Take back a failure that the tracer caused."""
        self.ended[test] = self.ended[test]._replace(colour="green")
        self.failures = [failure for failure in self.failures if failure.test != test]
        self.broken_by_tracing.add(test)

    def _end_exit_hook(self, test: TestId, status: int) -> None:
        """Judge a hook that left by `os._exit`, so that the guest could not."""
        if status:
            self._take(messages.Failed(test, True, f"the run ends with exit status {status}"))
        self._take(messages.Ended(test, "red" if status else "green", 0))
        self.done = True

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
                self.reasons.setdefault(test, event)
            case messages.Skipped(test):
                self.reasons.setdefault(test, event)
            case messages.Observed(record):
                self.observed.append(record)
            case messages.Done(random_state):
                self.done, self.random_state = True, random_state
            case messages.Collected(definitions, named_plainly, seconds, narrowed, exit_hook):
                self.collected, self.named_plainly = definitions, frozenset(named_plainly)
                self.start_seconds, self.narrowed, self.exit_hook = seconds, narrowed, exit_hook
            case messages.Unforkable():
                self.forkable = False
            case messages.Loaded(path):
                self.loaded.add(path)
            case messages.SourceOpened(path):
                self.opened[path].add(self.running)
            case messages.ReadOutside(file):
                self.read_outside.add(file)
            case messages.FixtureTimed(name, seconds):
                self.fixture_seconds[name] = max(seconds, self.fixture_seconds.get(name, 0))
            case messages.Untraced():
                self._untraced.add(self.running)
            case messages.ChildrenExpected(number, certain):
                self._children_due[self.running] += number
                if not certain:
                    self._with_doubtful_children.add(self.running)
            case messages.ChildBegan():
                self._children_due[self.running] -= 1
                self.with_traced_children.add(self.running)
            case messages.WroteInCopy() | messages.StartedProgram():
                self.may_have_written = True
            case messages.WroteOutside(path):
                self.written_outside.add(path)
            case messages.BoundPort(port):
                self.port = port
            case messages.ImportedElsewhere(path, file):
                self.imported_elsewhere[path] = file

"""The messages between the host and the guest. Both sides import this module.

A message travels as one line of JSON, `["Started", "test_a.py::test_one"]`, so a tuple in a field arrives as a list.
A new process reads `Settings`, a `Launch` and a job from a file. A fork server reads a `Fork` and a job from its
socket, and replies there. Every process appends its events to a file, which the host reads as it grows.
"""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, Union

Stage = Literal["collected", "before-import"]  # where a fork server stops
Phase = Literal["collection", "set-up", "call"]  # tear-down counts as set-up
Span = tuple[str, int, int]  # a path, and the first and last line
Hunks = Mapping[str, Sequence[tuple[int, int, int]]]  # by path: each edit's first and last line, and the lines it adds


class Settings(NamedTuple):
    """These are the same for every process of a worker."""

    root: str  # of the worker's copy
    temporary: str  # its folder for temporary files
    checkout: str | None  # the user's own
    known_ids: str  # a JSON file that, once it exists, lists the ids that tests with parameters have at head
    databases: str  # a file that lists the databases which have been made on a server
    framework: str  # "pytest", "django" or "unittest"
    command: Sequence[str]  # what follows `python` in the project's own, unless that is pytest
    arguments: Sequence[str]  # for the test runner
    changed: Sequence[str]
    production: Sequence[str]  # those of `changed` that are not tests
    tentative: Sequence[str]  # those that are production code if the tests load them
    texts: Sequence[str]  # changed templates and data files
    verbose: bool


class Launch(NamedTuple):
    events: str  # the file to append them to
    stage: Stage | None = None  # with a stage, the process stops there and becomes a fork server
    socket: int | None = None


class Fork(NamedTuple):
    events: str
    hunks: Hunks


# Jobs. With `exact`, each of `tests` ends with its function's name, so no other function need be collected.


class TraceSuite(NamedTuple):
    """Run tests at head, and report the watched spans that each one runs."""

    watch: Sequence[Span] | None = None  # None for every line of the changed files
    skip: Sequence[str] = ()
    claims: str | None = None  # a folder through which several workers share out the suite
    backwards: bool = False  # claim from the end of the suite
    only_collect: bool = False
    every_line: bool = False  # with no `watch`: those of every Python file of the repository
    tests: Sequence[str] | None = None  # None for the whole suite
    stop: str | None = None  # a file; once it exists, no further test starts


class RunTests(NamedTuple):
    tests: Sequence[str] | None = None  # None for the whole suite
    keep_going: bool = False
    set_aside: Sequence[str] = ()  # their failures stop nothing
    skip: Sequence[str] = ()
    exact: bool = False
    exit_hook: str | None = None  # the id under which to judge the exit status, even if the project has no such hook
    purpose: Literal["run", "trace", "collect"] = "run"  # to trace is to report every line; to collect runs nothing
    other_tests: bool = False  # the edits replace whole files, so a new id may be a new test and not a drawn id


class ObserveTests(NamedTuple):
    """Run these tests, and report what each one could have seen."""

    tests: Sequence[str]
    test_files: Sequence[str]
    functions: Sequence[tuple[str, str]]  # the path and dotted name of those to watch
    reseed: bool
    exact: bool = False


class VaryTests(NamedTuple):
    """Run these tests once for each variation, with other code in place of their functions."""

    tests: Sequence[str]
    test_files: Sequence[str]
    functions: Sequence[tuple[str, str]]
    rewritten: Sequence[tuple[str, int, str]]  # a test's path and first line, and its code for a run with no change
    variations: Sequence[tuple[int, str, str, bool]]  # its number, test, code or "", and whether it uses fixtures
    at_head: bool
    elsewhere: Literal["", "secrets", "all"] = ""  # how much of the environment to change, with the clock
    exact: bool = False


EditedJob = Union[RunTests, ObserveTests, VaryTests]  # those that may run under edits
Job = Union[TraceSuite, EditedJob]

# A fork server's replies.


class Idle(NamedTuple):
    """The server waits for a job: it has just started, its fork has ended, or it has refused the edits."""


class Forked(NamedTuple):
    pid: int


# Events.


class Collected(NamedTuple):
    definitions: dict[str, str]  # by each test's id; filled in only by a survey, or to collect
    named_plainly: Sequence[str]  # the ids that end with their function's name and parameters
    seconds: float  # since the process started
    narrowed: bool  # `Settings.arguments` leave out tests
    exit_hook: str | None  # the id of the project's hook that may fail the run after its tests


class Unforkable(NamedTuple):
    """Start-up made something that a fork would lack, such as a thread, or would share, such as a database."""


class Started(NamedTuple):
    test: str


class Failed(NamedTuple):
    test: str
    by_check: bool
    message: str
    signature_error: bool = False
    phase: Phase = "call"
    origin: str = ""  # the file of the innermost frame that is in the repository


class Skipped(NamedTuple):
    test: str  # or a file that skips itself
    reason: str
    expected_to_fail: bool = False


class Ended(NamedTuple):
    test: str
    colour: Literal["green", "red", "skipped"]
    seconds: float


class Done(NamedTuple):
    random_state: str  # "" unless the tests drew random numbers


class SpansRan(NamedTuple):
    indexes: Sequence[int]  # into `TraceSuite.watch`
    shared: bool  # what ran them can serve more than one test


class LineRan(NamedTuple):
    """This takes the place of `SpansRan` while no spans are named."""

    path: str
    line: int


class Untraced(NamedTuple):
    """The running test may have run code that the tracer did not see."""


class ChildrenExpected(NamedTuple):
    """The running test starts a program, from which this many `ChildBegan` are due if the tracer can follow it."""

    number: int
    certain: bool  # it is Python itself, started so that it will be traced


class ChildBegan(NamedTuple):
    """The tracer has started in a child process."""


class Loaded(NamedTuple):
    path: str  # a traced file whose code has begun to run, or a changed template or data file that is read


class SourceOpened(NamedTuple):
    path: str  # a traced file whose code has not run yet, and may be about to run from its text or from a copy


class ReadOutside(NamedTuple):
    file: str  # beyond the worker's folders and the toolchain


class ReadData(NamedTuple):
    """While every line is traced, a file of the repository that is not source has been opened."""


class FixtureBegan(NamedTuple):
    fixture: int  # one that serves many tests


class FixtureEnded(NamedTuple):
    """The fixture that began last has been set up."""


class FixturesUsed(NamedTuple):
    fixtures: Sequence[int]  # by the running test, whoever set them up


class FixtureTimed(NamedTuple):
    name: str  # of one that serves many tests
    seconds: float


class ImportedElsewhere(NamedTuple):
    path: str
    file: str  # outside the copy, and imported in place of `path`


class StartedProgram(NamedTuple):
    """The tests started or forked a process, whose writes are not seen."""


class WroteInCopy(NamedTuple):
    """The tests wrote in the copy's tree."""


class WroteOutside(NamedTuple):
    path: str  # beyond the worker's own folder


class BoundPort(NamedTuple):
    port: str


class Observed(NamedTuple):
    record: dict[str, Any]  # the host's `Observation`


_KINDS = {name: kind for name, kind in globals().items() if hasattr(kind, "_fields")}  # all the classes above


def encode(*messages: tuple[object, ...]) -> bytes:
    return "".join(json.dumps((type(message).__name__, *message)) + "\n" for message in messages).encode()


def decode(line: bytes) -> Any:
    kind, *fields = json.loads(line)
    return _KINDS[kind](*fields)


def read_launch_file(path: str) -> tuple[Settings, Launch, Job]:
    with open(path, "rb") as file:
        settings, launch, job = map(decode, file)
    return settings, launch, job


class EventWriter:
    """Several processes append to one file, so an event is one write. Its first newline ends any half-written line."""

    def __init__(self, path: str) -> None:
        self._open, self._write, self._encode = os.open, os.write, json.JSONEncoder().encode  # a test may patch these
        self.switch(path)

    def switch(self, path: str) -> None:
        self.path = path
        self._file = self._open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)

    def send(self, event: tuple[object, ...]) -> None:
        line = f"\n{self._encode((type(event).__name__, *event))}\n".encode()
        try:
            if self._write(self._file, line) == len(line):
                return
        except OSError:  # a process that turns itself into a daemon closes every descriptor
            self.switch(self.path)
        self._write(self._file, line)

"""Runs tests at head with coverage, for a limited time, and sums up what they ran."""

import os
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from mutators.model import Lines
from mutators.prose import code
from reviewbot.cures import likely_cure
from reviewbot.errors import NoVerdictError
from reviewbot.model.ids import TestId
from reviewbot.runners.pace import Pace
from reviewbot.runners.protocol import Setup, Survey, TestCase
from reviewbot.runners.pytest.guest.messages import RunTests, TraceSuite
from reviewbot.runners.pytest.ids import publish
from reviewbot.runners.pytest.limits import Limits
from reviewbot.runners.pytest.log import EventLog
from reviewbot.runners.pytest.worker import Worker


class TracedRun:
    """Several workers may share one run. When its time is over they start no further test."""

    def __init__(self, setup: Setup, watch: Sequence[Lines], pace: Pace, tests: Sequence[TestId] | None = None) -> None:
        self.pace = pace
        self.cut_off: dict[TestId, float] = {}  # the tests that were ended, each with the seconds that it had run
        self._folder = Path(tempfile.mkdtemp(dir=setup.scratch))
        self._stop = self._folder / "stop"
        spans = [(span.path, span.first, span.last) for span in watch]
        self._job = TraceSuite(watch=spans, tests=tests, stop=str(self._stop))
        self._limits = Limits(memory=float("inf"), is_overdue=self._is_overdue)
        self._started: dict[TestId, float] = {}
        pace.total = len(tests or ())
        if pace.is_over:
            self._stop.touch()

    def forked_share(self, worker: Worker, backwards: bool = False) -> EventLog | None:
        job = self._job._replace(claims=str(self._folder), backwards=backwards)
        return worker.run_forked(worker.ready_server("collected"), job, {}, self._limits)

    def fresh_share(self, worker: Worker) -> EventLog:
        return worker.run_fresh(self._job._replace(claims=str(self._folder)), self._limits)

    def plainly(self, worker: Worker, known_fatal: Sequence[TestId] = ()) -> tuple[EventLog, list[TestId]]:
        """Return the log of a run in a new process, and the tests left out because they take the process down."""
        fatal = list(known_fatal)
        while True:
            log = worker.run_fresh(self._job._replace(skip=fatal), self._limits)
            worker.clean_up(restore=True)
            if log.collected is None:
                raise does_not_start(log)
            if log.done or not log.running or log.overrun:
                return log, fatal
            fatal.append(log.running)
            publish(worker, log.collected)  # or a test with a drawn id would never be left out

    def _is_overdue(self, log: EventLog) -> bool:
        if log.running or log.ended:
            self.pace.total = self.pace.total or len(log.collected or ())
            self.pace.note(log, len(log.ended))
        if self.pace.is_over:
            self._stop.touch()
        if not log.running:
            return False
        seconds = time.monotonic() - self._started.setdefault(log.running, time.monotonic())
        if is_overdue := self.pace.is_overdue:
            self.cut_off[log.running] = seconds
        return is_overdue


def pass_what_tracing_broke(
    worker: Worker, plain: EventLog, fatal: Sequence[TestId], tests: Sequence[TestId] | None
) -> None:
    """A test may be red only because its child is traced, as when it checks which modules an import loads."""
    if suspects := plain.with_traced_children.intersection(failure.test for failure in plain.failures):
        publish(worker, plain.collected or ())
        untraced = worker.run_fresh(RunTests(tests, keep_going=True, skip=fatal), Limits(memory=float("inf")))
        worker.clean_up(restore=True)
        for test in untraced.passed & suspects:
            plain.pass_untraced(test)


def lost_tests(logs: Sequence[EventLog]) -> set[TestId]:
    """Return the tests that failed, or were running when a process ended by itself."""
    crashed = {log.running for log in logs if log.running and not log.overrun}
    return crashed | {failure.test for log in logs for failure in log.failures}


def summarise(
    setup: Setup, logs: Sequence[EventLog], tests: Sequence[TestCase], watch: Sequence[Lines], engine: str
) -> Survey:
    listed = {test.id for test in tests}
    reached = {}
    for index, span in enumerate(watch):
        reached[span] = frozenset(test for log in logs for test in log.reached.get(index, ()) if test in listed)
    shared = {watch[index] for log in logs for index in log.shared}
    shared |= {span for span in watch if span.path in setup.texts or _ran_at_start_up(span, logs[0])}
    collides = collision(logs)
    return Survey(
        tests=tuple(tests),
        reached=reached,
        shared=frozenset(shared),
        seconds=logs[0].start_seconds + sum(test.seconds for test in tests),
        engine=engine,
        parallel=not collides,
        caveats=(f"Experiments ran one at a time, because the tests {collides}.",) if collides else (),
        loaded=frozenset(path for log in logs for path in log.loaded if path in setup.tentative + setup.texts),
        narrowed_by=setup.config.source_of("pytest-args") if logs[0].narrowed else "",
        has_exit_hook=logs[0].exit_hook is not None,
        outside_files=frozenset(Path(file) for log in logs for file in log.read_outside),
    )


def _ran_at_start_up(span: Lines, log: EventLog) -> bool:
    return any((span.path, line) in log.lines for line in range(span.first, span.last + 1))


def collision(logs: Sequence[EventLog]) -> str | None:
    """Complete "The tests ..." with something that two workers could not do at once, if there is any."""
    for log in logs:
        if log.port:
            return f"listen on port {code(log.port)}"
        # Tests of error paths try to write where there is no folder.
        if written := sorted(path for path in log.written_outside if os.path.isdir(os.path.dirname(path))):
            return f"write to {code(written[0])}"
    return None


def check_imports(logs: Sequence[EventLog]) -> None:
    for log in logs:
        for path, file in log.imported_elsewhere.items():
            raise NoVerdictError(
                "copy-not-imported",
                f"The tests import {code(file, 300)} instead of reviewbot's copy of {code(path)}.",
                "Remove whatever puts that folder first on `sys.path`, or install the project with `pip install -e`.",
            )


def does_not_start(log: EventLog) -> NoVerdictError:
    why = f": {code(log.failures[0].message, 200)}" if log.failures else ""
    return NoVerdictError(
        "suite-does-not-start",
        f"The test runner stopped before it ran a test{why}.",
        likely_cure(why or log.output)
        or "Install what it needs, or name an interpreter that has it with `--python`. `reviewbot doctor` shows which "
        "one was chosen.",
        log.output[-4000:],
    )

"""The first run of the whole suite at head, with coverage."""

import os
import threading
import time
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from mutators.model import Lines
from mutators.prose import code
from reviewbot.errors import NoVerdictError
from reviewbot.model.ids import TestId
from reviewbot.runners.protocol import Survey, TestCase
from reviewbot.runners.pytest.execution import SuiteProfile
from reviewbot.runners.pytest.guest.messages import Stage, TraceSuite
from reviewbot.runners.pytest.limits import Limits
from reviewbot.runners.pytest.log import EventLog
from reviewbot.runners.pytest.worker import Worker

ALONE_SECONDS = 1.0  # a suite that ends this soon is not shared out, and so runs in its own order
SMALLEST_MEMORY_LIMIT = 2 << 30
_UNLIMITED = Limits(memory=float("inf"))


@dataclass(frozen=True)
class _ForkedRun:
    start_up: EventLog  # of the first worker's server
    shares: list[EventLog]  # of each worker that took part
    wrote: bool  # the tests left files in a tree

    @property
    def green(self) -> bool:
        return bool(self.shares) and all(log.done and not log.failures for log in self.shares)


def survey_suite(
    workers: Sequence[Worker], watch: Sequence[Lines], scratch: Path, versions: str, may_fork: bool
) -> tuple[Survey, SuiteProfile]:
    """Run the suite in forks. A test may be red only because it was forked or parted, so a plain run then decides."""
    job = TraceSuite(watch=[(span.path, span.first, span.last) for span in watch])
    forked = _run_forked(workers, job, scratch / "claims") if may_fork else None
    fatal: list[TestId] = []
    if forked and forked.green:
        logs, overturned = [forked.start_up, *forked.shares], []
    else:
        plain, fatal = _run_plainly(workers[0], job)
        logs, overturned = [plain], [forked.start_up, *forked.shares] if forked else []

    stages: tuple[Stage, ...]
    if not forked:
        stages, how, writes = (), "a new process for each run", True
    elif logs[0].forkable and (forked.green or not _forking_is_to_blame(forked, logs[0])):
        stages, how, writes = ("collected", "before-import"), "forking", forked.wrote
    else:
        stages, how, writes = ("before-import",), "forking before the import", True
        overturned = []

    _check_imports(logs)
    survey = _summarise(logs, _test_cases(logs, overturned, fatal), watch, f"{versions}, {how}")
    fixtures = {name: seconds for log in logs for name, seconds in log.fixture_seconds.items()}
    limits = Limits(
        tests={test.id: test.seconds for test in survey.tests},
        start=max(log.start_seconds for log in logs + overturned),
        fixtures=sum(fixtures.values()),
        memory=max(SMALLEST_MEMORY_LIMIT, *(2 * worker.peak_memory for worker in workers)),
    )
    return survey, SuiteProfile(limits, stages, tuple(fatal), writes, logs[0].named_plainly)


def _run_forked(workers: Sequence[Worker], job: TraceSuite, claims: Path) -> _ForkedRun:
    """Start the suite on the first worker, and let the others join in if it takes long."""
    claims.mkdir()
    leader = workers[0]
    leader_began, leader_ended = threading.Event(), threading.Event()
    others_join_at = 0.0

    def run_share(worker: Worker) -> tuple[EventLog, bool] | None:
        share = job._replace(claims=str(claims), backwards=worker is not leader)
        log = worker.run_forked(worker.ready_server("collected"), share, {}, _UNLIMITED)
        return (log, worker.clean_up(restore=True)) if log else None

    def lead() -> tuple[EventLog, bool] | None:
        nonlocal others_join_at
        try:
            leader.ready_server("collected")
            others_join_at = time.monotonic() + ALONE_SECONDS
            leader_began.set()
            return run_share(leader)
        finally:
            leader_ended.set()
            leader_began.set()

    def join(worker: Worker) -> tuple[EventLog, bool] | None:
        collected = worker.ready_server("collected").log.collected
        leader_began.wait()
        if leader_ended.wait(max(0, others_join_at - time.monotonic())):
            return None
        return run_share(worker) if collected == leader.ready_server("collected").log.collected else None

    with ThreadPoolExecutor(len(workers)) as pool:
        try:
            futures = [pool.submit(lead), *(pool.submit(join, worker) for worker in workers[1:])]
            shares = [share for future in futures if (share := future.result())]
        except BaseException:
            leader.clock.stop()  # or leaving the pool would wait for the tests
            raise
    start_up = leader.ready_server("collected").log
    if start_up.collected is None:
        raise _does_not_start(start_up)
    return _ForkedRun(start_up, [log for log, _ in shares], any(wrote for _, wrote in shares))


def _run_plainly(worker: Worker, job: TraceSuite) -> tuple[EventLog, list[TestId]]:
    """Return the log of a run in a new process, and the tests that it left out because they take the process down."""
    fatal: list[TestId] = []
    while True:
        log = worker.run_fresh(job._replace(skip=fatal), _UNLIMITED)
        worker.clean_up(restore=True)
        if log.collected is None:
            raise _does_not_start(log)
        if log.done or not log.running:
            return log, fatal
        fatal.append(log.running)


def _forking_is_to_blame(forked: _ForkedRun, plain: EventLog) -> bool:
    """Tell whether one fork ran the whole suite in order, and still lost a test that a plain run passes."""
    return len(forked.shares) == 1 and not plain.passed.isdisjoint(_lost_tests(forked.shares))


def _lost_tests(logs: Sequence[EventLog]) -> set[TestId]:
    """Return the tests that failed, or that were running when their process ended."""
    return {failure.test for log in logs for failure in log.failures} | {log.running for log in logs if log.running}


def _check_imports(logs: Sequence[EventLog]) -> None:
    for log in logs:
        for path, file in log.imported_elsewhere.items():
            raise NoVerdictError(
                "copy-not-imported",
                f"The tests import {code(file, 300)} instead of reviewbot's copy of {code(path)}.",
                "Remove whatever puts that folder first on `sys.path`, or install the project with `pip install -e`.",
            )


def _test_cases(logs: Sequence[EventLog], overturned: Sequence[EventLog], fatal: Collection[TestId]) -> list[TestCase]:
    collected = logs[0].collected or {}
    ended = {test: end for log in logs for test, end in log.ended.items()}
    untraced = {test for log in logs for test in log.untraced}
    order_dependent = _lost_tests(overturned)
    uncollected = [failure.test for failure in logs[0].failures if failure.test not in collected]
    tests = [TestCase(file, file, "red", 0) for file in uncollected]
    for test, definition in collected.items():
        if end := ended.get(test):
            colour, seconds = end.colour, end.seconds
        else:
            colour, seconds = "red" if test in fatal else "skipped", 0
        tests.append(TestCase(test, definition, colour, seconds, test in order_dependent, test in untraced))
    return tests


def _summarise(logs: Sequence[EventLog], tests: Sequence[TestCase], watch: Sequence[Lines], engine: str) -> Survey:
    reached = {}
    for index, span in enumerate(watch):
        reached[span] = frozenset(test for log in logs for test in log.reached.get(index, ()))
    shared = {watch[index] for log in logs for index in log.shared}
    shared |= {span for span in watch if _ran_at_start_up(span, logs[0])}
    collision = _collision(logs)
    caveats = (f"Experiments ran one at a time, because the tests {collision}.",) if collision else ()
    seconds = logs[0].start_seconds + sum(test.seconds for test in tests)
    return Survey(tuple(tests), reached, frozenset(shared), seconds, engine, parallel=not collision, caveats=caveats)


def _ran_at_start_up(span: Lines, log: EventLog) -> bool:
    return any((span.path, line) in log.lines for line in range(span.first, span.last + 1))


def _collision(logs: Sequence[EventLog]) -> str | None:
    """Complete "The tests ..." with something that two workers could not do at once, if there is any."""
    for log in logs:
        if log.port:
            return f"listen on port {code(log.port)}"
        # Tests of error paths try to write where there is no folder.
        if written := sorted(path for path in log.written_outside if os.path.isdir(os.path.dirname(path))):
            return f"write to {code(written[0])}"
    return None


def _does_not_start(log: EventLog) -> NoVerdictError:
    why = f": {code(log.failures[0].message, 200)}" if log.failures else ""
    return NoVerdictError(
        "suite-does-not-start",
        f"pytest stopped before it ran a test{why}.",
        "Install what it needs, or name an interpreter that has it with `--python`. `reviewbot doctor` shows which "
        "one was chosen.",
        log.output[-4000:],
    )

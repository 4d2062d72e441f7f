"""The run of the whole suite at head, with coverage."""

import os
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from mutators.model import Lines
from mutators.prose import code
from reviewbot.errors import NoVerdictError
from reviewbot.runners.protocol import Colour, Survey, TestCase
from reviewbot.runners.pytest.execution import SuiteProfile
from reviewbot.runners.pytest.jobs import Job, Log, Stage
from reviewbot.runners.pytest.limits import Limits
from reviewbot.runners.pytest.worker import Worker

_ALONE_SECONDS = 1.0  # a suite that ends this soon is not shared out, and so runs in its own order
_SMALLEST_MEMORY_LIMIT = 2 << 30
_UNLIMITED = Limits(memory=float("inf"))


def survey_suite(
    workers: Sequence[Worker], watch: Sequence[Lines], claims: Path, versions: str
) -> tuple[Survey, SuiteProfile]:
    logs, overturned = run_at_head(workers, watch, claims)
    stages: tuple[Stage, ...]
    if not hasattr(os, "fork"):
        stages, how = (), "a new process for each run"
    elif logs[0].forkable and not forking_is_to_blame(logs, overturned):
        stages, how = ("collected", "before-import"), "forking"
    else:
        stages, how, overturned = ("before-import",), "forking before the import", []
    survey = summarise(logs, overturned, watch, f"{versions}, {how}")
    fixtures = {name: seconds for log in logs for name, seconds in log.fixtures.items()}
    limits = Limits(
        tests={test.id: test.seconds for test in survey.tests},
        start=max(log.start_seconds for log in logs + overturned),
        fixtures=sum(fixtures.values()),
        memory=max(_SMALLEST_MEMORY_LIMIT, *(2 * worker.peak_memory for worker in workers)),
    )
    return survey, SuiteProfile(
        limits,
        stages,
        fatal=tuple(test for test, (_, seconds) in logs[0].ended.items() if seconds == float("inf")),
        writes=any(log.wrote for log in (overturned or logs)),
        named_plainly=logs[0].named_plainly,
    )


def run_at_head(workers: Sequence[Worker], watch: Sequence[Lines], claims: Path) -> tuple[list[Log], list[Log]]:
    """The logs that describe a plain run, and those of a quicker attempt that something in them overturned."""
    job = Job(trace=True, keep_going=True, watch=tuple((span.path, span.first, span.last) for span in watch))
    attempt = _shared_out(workers, job, claims) if hasattr(os, "fork") else []
    if attempt and all(log.done and not log.failures for log in attempt[1:]) and len(attempt) > 1:
        return attempt, []
    # A test may be red only because it was forked or parted from its neighbours, so a plain run decides.
    fatal: list[str] = []
    while True:
        log = workers[0].fresh(replace(job, skip=tuple(fatal)), _UNLIMITED)
        workers[0].clean_up(restore=True)
        if log.collected is None:
            raise _does_not_start(log)
        if log.done or not log.running:
            log.ended.update(dict.fromkeys(fatal, ("red", float("inf"))))
            return [log], attempt
        fatal.append(log.running)


def _shared_out(workers: Sequence[Worker], job: Job, claims: Path) -> list[Log]:
    """The first worker's start-up, then each worker's share of the tests."""
    claims.mkdir()
    first_ended, first_began = threading.Event(), threading.Event()
    others_join = 0.0

    def take_share(worker: Worker) -> Log | None:
        nonlocal others_join
        leads = worker is workers[0]
        try:
            collected = worker.server("collected").log.collected
            if leads:
                others_join = time.monotonic() + _ALONE_SECONDS
                first_began.set()
            else:
                first_began.wait()
                if first_ended.wait(max(0, others_join - time.monotonic())) or collected != start_up().collected:
                    return None
            if log := worker.fork("collected", replace(job, claims=str(claims), backwards=not leads), _UNLIMITED):
                log.wrote = worker.clean_up(restore=True)
            return log
        finally:
            if leads:
                first_ended.set()
                first_began.set()

    def start_up() -> Log:
        return workers[0].server("collected").log

    with ThreadPoolExecutor(len(workers)) as pool:
        try:
            shares = [log for log in pool.map(take_share, workers) if log]
        except BaseException:
            workers[0].clock.stop()
            raise
    if start_up().collected is None:
        raise _does_not_start(start_up())
    return [start_up(), *shares]


def forking_is_to_blame(logs: list[Log], overturned: list[Log]) -> bool:
    """Whether one fork ran the whole suite in order, and still lost a test that a plain run passes."""
    if len(overturned) != 2:
        return False
    lost = [overturned[1].running, *(failure.test for failure in overturned[1].failures)]
    return any(logs[0].ended.get(test or "", ("red", 0))[0] == "green" for test in lost)


def summarise(logs: list[Log], overturned: list[Log], watch: Sequence[Lines], engine: str) -> Survey:
    for log in logs:
        for path, file in log.elsewhere.items():
            raise NoVerdictError(
                "copy-not-imported",
                f"The tests import {code(file, 300)} instead of reviewbot's copy of {code(path)}.",
                "Remove whatever puts that folder first on `sys.path`, or install the project with `pip install -e`.",
            )
    collected = logs[0].collected or {}
    ended: dict[str, tuple[Colour, float]] = {test: end for log in logs for test, end in log.ended.items()}
    red_apart = {failure.test for log in overturned for failure in log.failures} | {log.running for log in overturned}
    untraced = {test for log in logs for test in log.untraced}
    tests = [TestCase(file.test, file.test, "red", 0) for file in logs[0].failures if file.test not in collected]
    for test, definition in collected.items():
        colour, seconds = ended.get(test, ("skipped", 0))
        seconds = seconds if seconds < float("inf") else 0
        tests.append(TestCase(test, definition, colour, seconds, test in red_apart, test in untraced))
    reached = {
        span: frozenset(test for log in logs for test in log.reached.get(index, ())) for index, span in enumerate(watch)
    }
    shared = frozenset(watch[index] for log in logs for index in log.shared)
    shared |= {span for span in watch if _ran_at_start_up(span, logs[0])}
    collision = _collision(logs)
    caveats = (f"Experiments ran one at a time, because the tests {collision}.",) if collision else ()
    seconds = logs[0].start_seconds + sum(test.seconds for test in tests)
    return Survey(tuple(tests), reached, shared, seconds, engine, parallel=not collision, caveats=caveats)


def _ran_at_start_up(span: Lines, log: Log) -> bool:
    return any((span.path, line) in log.lines for line in range(span.first, span.last + 1))


def _collision(logs: list[Log]) -> str | None:
    for log in logs:
        if log.port:
            return f"listen on port {code(log.port)}"
        # Tests of error paths try to write where there is no folder.
        if written := sorted(path for path in log.outside if os.path.isdir(os.path.dirname(path))):
            return f"write to {code(written[0])}"
    return None


def _does_not_start(log: Log) -> NoVerdictError:
    why = f": {code(log.failures[0].message, 200)}" if log.failures else ""
    return NoVerdictError(
        "suite-does-not-start",
        f"pytest stopped before it ran a test{why}.",
        "Install what it needs, or name an interpreter that has it with `--python`. `reviewbot doctor` shows which "
        "one was chosen.",
        log.output[-4000:],
    )

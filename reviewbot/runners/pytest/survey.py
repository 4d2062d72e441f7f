"""The first run of the whole suite at head, with coverage."""

import os
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from mutators.model import Lines
from mutators.prose import code
from reviewbot.cures import likely_cure
from reviewbot.errors import NoVerdictError
from reviewbot.model.ids import TestId, is_within
from reviewbot.runners.process import POLL_SECONDS
from reviewbot.runners.protocol import Setup, Survey, TestCase
from reviewbot.runners.pytest.cases import list_cases
from reviewbot.runners.pytest.execution import SuiteProfile
from reviewbot.runners.pytest.guest.messages import RunTests, Stage, TraceSuite
from reviewbot.runners.pytest.guest.naming import matched, positional
from reviewbot.runners.pytest.ids import collect, publish
from reviewbot.runners.pytest.limits import Limits
from reviewbot.runners.pytest.log import EventLog
from reviewbot.runners.pytest.unseen import among, files_that_run
from reviewbot.runners.pytest.worker import Worker

ALONE_SECONDS = 1.0  # a suite that ends this soon is not shared out, and so runs in its own order
SMALLEST_MEMORY_LIMIT = 2 << 30
_UNLIMITED = Limits(memory=float("inf"))


@dataclass(frozen=True)
class _ForkedRun:
    start_ups: list[EventLog]  # of each worker's server, the leader's first
    shares: list[EventLog]  # of each worker that took part
    wrote: bool  # the tests left files in a tree

    @property
    def logs(self) -> list[EventLog]:
        return [self.start_ups[0], *self.shares]

    @property
    def green(self) -> bool:
        return bool(self.shares) and all(log.done and not log.failures for log in self.shares)

    @property
    def forkable(self) -> bool:
        return _may_fork(self.start_ups[0]) and all(log.forkable for log in self.shares)


def survey_suite(
    setup: Setup, workers: Sequence[Worker], watch: Sequence[Lines], versions: str, may_fork: bool
) -> tuple[Survey, SuiteProfile]:
    """Run the suite in forks. A test may be red only because it was forked or parted, so a plain run then decides."""
    leader, job = workers[0], TraceSuite(watch=[(span.path, span.first, span.last) for span in watch])
    leader.known_ids.unlink(missing_ok=True)
    forked = _run_forked(workers, job, setup.scratch / "claims") if may_fork else None
    if forked and not forked.forkable:
        _end_servers(workers)
    fatal: list[TestId] = []
    if forked and forked.green:
        logs, overturned = forked.logs, []
    else:
        plain, fatal = _run_plainly(leader, job)
        _pass_what_tracing_broke(leader, plain, fatal)
        logs, overturned = [plain], forked.logs if forked else []

    stages: tuple[Stage, ...]
    if not forked:
        stages, how, writes = (), "a new process for each run", True
    elif forked.forkable and logs[0].forkable and (forked.green or not _forking_is_to_blame(forked, logs[0])):
        stages, how, writes = ("collected", "before-import"), "forking", forked.wrote or not forked.shares
    else:
        stages, how, writes = ("before-import",), "forking before the import", True
        overturned = []

    _check_imports(logs)
    tests = list_cases(setup, logs, _lost_tests(overturned, logs[0]), fatal)
    names = _stable_ids(leader, logs[0], forked.start_ups if forked else [], tests)
    survey = _with_ids(_summarise(setup, logs, tests, watch, f"{versions}, {how}"), names)
    fixtures = {name: seconds for log in logs for name, seconds in log.fixture_seconds.items()}
    limits = Limits(
        tests={test.id: test.seconds for test in survey.tests},
        start=max(log.start_seconds for log in logs + overturned),
        fixtures=sum(fixtures.values()),
        memory=max(SMALLEST_MEMORY_LIMIT, *(2 * worker.peak_memory for worker in workers)),
    )
    named_plainly = frozenset(names.get(test, test) for test in logs[0].named_plainly)
    fatal = [names.get(test, test) for test in fatal]
    profile = SuiteProfile(limits, stages, tuple(fatal), writes, named_plainly, _heirs(survey.tests))
    return _with_unseen_files(survey, setup, logs, names, leader, profile), profile


def _heirs(tests: Sequence[TestCase]) -> dict[TestId, list[TestId]]:
    listed = {test.id for test in tests}
    heirs: dict[TestId, list[TestId]] = {}
    for test in tests:
        if test.defined_as not in listed and not is_within(test.id, test.defined_as):
            heirs.setdefault(test.defined_as, []).append(test.id)
    return heirs


def _run_forked(workers: Sequence[Worker], job: TraceSuite, claims: Path) -> _ForkedRun:
    """Start the suite on the first worker, and let the others join in if it takes long."""
    claims.mkdir()
    leader = workers[0]
    leader.meter = None
    leader_began, leader_ended = threading.Event(), threading.Event()

    def run_share(worker: Worker) -> tuple[EventLog, bool] | None:
        share = job._replace(claims=str(claims), backwards=worker is not leader)
        log = worker.run_forked(worker.ready_server("collected"), share, {}, _UNLIMITED)
        return (log, worker.clean_up(restore=True)) if log else None

    def lead() -> tuple[EventLog, bool] | None:
        try:
            start_up = leader.ready_server("collected").log
            if start_up.exit_hook or not _may_fork(start_up):  # such a hook judges a whole run in one process
                leader.clean_up(restore=True)
                return None
            leader_began.set()
            return run_share(leader)
        finally:
            leader_ended.set()
            leader_began.set()

    def join(worker: Worker) -> tuple[EventLog, bool] | None:
        collected = list(worker.ready_server("collected").log.collected or ())
        leader_began.wait()
        # By the wall clock, whether a small suite keeps its order would depend on the machine's load.
        while not leader_ended.is_set() and (leader.meter.seconds if leader.meter else 0) < ALONE_SECONDS:
            leader_ended.wait(POLL_SECONDS)
        if leader_ended.is_set() or collected != list(leader.ready_server("collected").log.collected or ()):
            return None
        return run_share(worker)

    with ThreadPoolExecutor(len(workers)) as pool:
        try:
            futures = [pool.submit(lead), *(pool.submit(join, worker) for worker in workers[1:])]
            shares = [share for future in futures if (share := future.result())]
        except BaseException:
            leader.clock.stop()  # or leaving the pool would wait for the tests
            raise
    start_ups = [worker.ready_server("collected").log for worker in workers]
    if start_ups[0].collected is None and not _collision(start_ups[:1]):
        raise _does_not_start(start_ups[0])
    return _ForkedRun(start_ups, [log for log, _ in shares], any(wrote for _, wrote in shares))


def _may_fork(start_up: EventLog) -> bool:
    """A server that took a port as it started may have lost it to another worker's."""
    return start_up.forkable and not _collision([start_up])


def _end_servers(workers: Sequence[Worker]) -> None:
    """End the servers that will not be forked, as they would keep a port or a database from later runs."""
    for worker in workers:
        worker.end_servers()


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
        publish(worker, log.collected)  # or a test with a drawn id would never be left out


def _pass_what_tracing_broke(worker: Worker, plain: EventLog, fatal: Sequence[TestId]) -> None:
    """A test may be red only because its child is traced, as when it checks which modules an import loads."""
    if suspects := plain.with_traced_children.intersection(failure.test for failure in plain.failures):
        publish(worker, plain.collected or ())
        untraced = worker.run_fresh(RunTests(keep_going=True, skip=fatal), _UNLIMITED)
        worker.clean_up(restore=True)
        for test in untraced.passed & suspects:
            plain.pass_untraced(test)


def _forking_is_to_blame(forked: _ForkedRun, plain: EventLog) -> bool:
    """Tell whether one fork ran the whole suite in order, and still lost a test that a plain run passes."""
    return len(forked.shares) == 1 and not plain.passed.isdisjoint(_lost_tests(forked.logs, plain))


def _lost_tests(forked: Sequence[EventLog], plain: EventLog) -> set[TestId]:
    """Return the tests that failed in the forks, or were running when one ended, by their ids in the plain run."""
    lost = {failure.test for log in forked for failure in log.failures} | {log.running for log in forked if log.running}
    names = matched(forked[0].collected or (), plain.collected or ()) if lost else {}
    return {names.get(test, test) for test in lost} - plain.broken_by_tracing


def _check_imports(logs: Sequence[EventLog]) -> None:
    for log in logs:
        for path, file in log.imported_elsewhere.items():
            raise NoVerdictError(
                "copy-not-imported",
                f"The tests import {code(file, 300)} instead of reviewbot's copy of {code(path)}.",
                "Remove whatever puts that folder first on `sys.path`, or install the project with `pip install -e`.",
            )


def _stable_ids(
    worker: Worker, log: EventLog, start_ups: Sequence[EventLog], tests: Sequence[TestCase]
) -> dict[TestId, TestId]:
    """Compare the ids with those of other processes, and return a stable one for each that differs."""
    others = [list(other.collected) for other in start_ups if other is not log and other.collected]
    # A red test will be looked for at the merge base, where only an id that tells its place can find it.
    if not others and any(test.colour == "red" and "[" in test.id for test in tests):
        others.append(collect(worker))
    names = positional(log.collected or (), others)
    publish(worker, (names.get(test, test) for test in log.collected or ()))
    return names


def _with_ids(survey: Survey, names: Mapping[TestId, TestId]) -> Survey:
    if not names:
        return survey
    tests = tuple(replace(test, id=names.get(test.id, test.id)) for test in survey.tests)
    reached = {span: frozenset(names.get(test, test) for test in own) for span, own in survey.reached.items()}
    return replace(survey, tests=tests, reached=reached)


def _with_unseen_files(
    survey: Survey,
    setup: Setup,
    logs: Sequence[EventLog],
    names: Mapping[TestId, TestId],
    worker: Worker,
    profile: SuiteProfile,
) -> Survey:
    """Settle, by one more run, whether the tests ran a file of which the tracer saw nothing although they may have."""
    loaded = {path for log in logs for path in log.loaded}
    untraced: set[TestId | None] = {test.id for test in survey.tests if test.untraced}
    suspects: dict[str, set[TestId | None]] = {}
    for path in (*setup.production, *setup.tentative):
        openers = {test and names.get(test, test) for log in logs for test in log.opened.get(path, ())}
        if path not in loaded and (own := openers | untraced if path in setup.tentative else openers):
            suspects[path] = own
    if not suspects:
        return survey
    all_tests = [test.id for test in survey.tests]
    job = RunTests(among(all_tests, set().union(*suspects.values())), keep_going=True, skip=profile.fatal)
    ran = files_that_run(worker, list(suspects), job, profile.limits)
    blind = set(among(all_tests, set().union(*(suspects[path] for path in ran))))
    tests = tuple(replace(test, untraced=True) if test.id in blind else test for test in survey.tests)
    return replace(survey, tests=tests, loaded=survey.loaded | ran.intersection(setup.tentative))


def _summarise(
    setup: Setup, logs: Sequence[EventLog], tests: Sequence[TestCase], watch: Sequence[Lines], engine: str
) -> Survey:
    listed = {test.id for test in tests}
    reached = {}
    for index, span in enumerate(watch):
        reached[span] = frozenset(test for log in logs for test in log.reached.get(index, ()) if test in listed)
    shared = {watch[index] for log in logs for index in log.shared}
    shared |= {span for span in watch if span.path in setup.texts or _ran_at_start_up(span, logs[0])}
    collision = _collision(logs)
    return Survey(
        tests=tuple(tests),
        reached=reached,
        shared=frozenset(shared),
        seconds=logs[0].start_seconds + sum(test.seconds for test in tests),
        engine=engine,
        parallel=not collision,
        caveats=(f"Experiments ran one at a time, because the tests {collision}.",) if collision else (),
        loaded=frozenset(path for log in logs for path in log.loaded if path in setup.tentative + setup.texts),
        narrowed_by="pytest-args" if logs[0].narrowed else "",
        has_exit_hook=logs[0].exit_hook is not None,
        outside_files=frozenset(Path(file) for log in logs for file in log.read_outside),
    )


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
        f"The test runner stopped before it ran a test{why}.",
        likely_cure(why or log.output)
        or "Install what it needs, or name an interpreter that has it with `--python`. `reviewbot doctor` shows which "
        "one was chosen.",
        log.output[-4000:],
    )

"""The first run of the suite at head, with coverage."""

import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from mutators.model import Lines
from reviewbot.model.ids import TestId, is_within
from reviewbot.runners.pace import Pace
from reviewbot.runners.process import POLL_SECONDS
from reviewbot.runners.protocol import Setup, Survey, TestCase, WaitingTest
from reviewbot.runners.pytest.cases import definitions_in, files_with_tests, list_cases
from reviewbot.runners.pytest.execution import SuiteProfile
from reviewbot.runners.pytest.guest.messages import Stage
from reviewbot.runners.pytest.guest.naming import matched, positional
from reviewbot.runners.pytest.ids import collect, publish
from reviewbot.runners.pytest.limits import Limits
from reviewbot.runners.pytest.log import EventLog
from reviewbot.runners.pytest.traced_run import (
    TracedRun,
    check_imports,
    collision,
    does_not_start,
    lost_tests,
    pass_what_tracing_broke,
    summarise,
)
from reviewbot.runners.pytest.unseen import with_unseen_files
from reviewbot.runners.pytest.worker import Worker

ALONE_SECONDS = 1.0  # a suite that ends this soon is not shared out, and so runs in its own order
SMALLEST_MEMORY_LIMIT = 2 << 30
_PLAIN_FACTOR = 1.5  # a plain run gets more time than a shared one, as it has one worker and the last word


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
    def seconds(self) -> float:
        return sum(end.seconds for log in self.shares for end in log.ended.values())

    @property
    def forkable(self) -> bool:
        return _may_fork(self.start_ups[0]) and all(log.forkable for log in self.shares)


def survey_suite(
    setup: Setup, workers: Sequence[Worker], watch: Sequence[Lines], versions: str, may_fork: bool, seconds: float
) -> tuple[Survey, SuiteProfile]:
    """Run the suite in forks. A test may be red only because it was forked or parted, so a plain run then decides.

    What does not fit these seconds is left in the survey's rest. So are those red tests, if that plain run does not.
    """
    leader, run = workers[0], TracedRun(setup, watch, Pace(setup, seconds, as_a_whole=True))
    leader.known_ids.unlink(missing_ok=True)
    forked = _run_forked(workers, run) if may_fork else None
    if forked and not forked.forkable:
        _end_servers(workers)
    fatal: list[TestId] = []
    doubtful: set[TestId] = set()
    if forked and forked.shares and (forked.green or run.pace.is_over or forked.seconds > seconds):
        logs, overturned, doubtful = forked.logs, [], lost_tests(forked.shares)
    else:
        run = TracedRun(setup, watch, Pace(setup, _PLAIN_FACTOR * seconds, as_a_whole=True))
        plain, fatal = run.plainly(leader)
        pass_what_tracing_broke(leader, plain, fatal, list(plain.ended) if run.pace.is_over else None)
        logs, overturned = [plain], forked.logs if forked else []

    stages: tuple[Stage, ...]
    if not forked:
        stages, how, writes = (), "a new process for each run", True
    elif forked.forkable and logs[0].forkable and (forked.green or not _forking_is_to_blame(forked, logs[0])):
        stages, how, writes = ("collected", "before-import"), "forking", forked.wrote or not forked.shares
    else:
        stages, how, writes = ("before-import",), "forking before the import", True
        overturned = []

    check_imports(logs)
    test_files = files_with_tests(logs[0])
    cases = list_cases(setup, logs, definitions_in(logs), test_files, _lost_tests(overturned, logs[0]), fatal)
    names = _stable_ids(leader, logs[0], forked.start_ups if forked else [], cases)
    waiting = doubtful | (_not_ended(logs) - set(fatal) if run.pace.is_over or doubtful else set())
    tests = [case for case in cases if case.id not in waiting]
    rest = (
        WaitingTest(names.get(case.id, case.id), case.defined_as, case.id in doubtful, run.cut_off.get(case.id, 0))
        for case in cases
        if case.id in waiting and case.id != logs[0].exit_hook
    )
    survey = _with_ids(summarise(setup, logs, tests, watch, f"{versions}, {how}"), names)
    fixtures = {name: spent for log in logs for name, spent in log.fixture_seconds.items()}
    limits = Limits(
        tests={test.id: test.seconds for test in survey.tests},
        start=max(log.start_seconds for log in logs + overturned),
        fixtures=sum(fixtures.values()),
        memory=max(SMALLEST_MEMORY_LIMIT, *(2 * worker.peak_memory for worker in workers)),
    )
    named_plainly = frozenset(names.get(test, test) for test in logs[0].named_plainly)
    fatal = [names.get(test, test) for test in fatal]
    cases = [replace(case, id=names.get(case.id, case.id)) for case in cases]
    order = tuple(case.id for case in cases)
    profile = SuiteProfile(limits, stages, tuple(fatal), writes, named_plainly, _heirs(cases), order, test_files)
    survey = with_unseen_files(survey, setup, logs, names, leader, limits, profile.fatal)
    return replace(survey, rest=tuple(rest)), profile


def _not_ended(logs: Sequence[EventLog]) -> set[TestId]:
    listed = {*(logs[0].collected or ()), *filter(None, [logs[0].exit_hook])}
    return listed.difference(*(log.ended for log in logs))


def _heirs(tests: Sequence[TestCase]) -> dict[TestId, list[TestId]]:
    listed = {test.id for test in tests}
    heirs: dict[TestId, list[TestId]] = {}
    for test in tests:
        if test.defined_as not in listed and not is_within(test.id, test.defined_as):
            heirs.setdefault(test.defined_as, []).append(test.id)
    return heirs


def _run_forked(workers: Sequence[Worker], run: TracedRun) -> _ForkedRun:
    """Start the suite on the first worker, and let the others join in if it takes long."""
    leader = workers[0]
    leader.meter = None
    leader_began, leader_ended = threading.Event(), threading.Event()

    def run_share(worker: Worker) -> tuple[EventLog, bool] | None:
        log = run.forked_share(worker, backwards=worker is not leader)
        return (log, worker.clean_up(restore=True)) if log else None

    def lead() -> tuple[EventLog, bool] | None:
        try:
            start_up = leader.ready_server("collected").log
            if start_up.exit_hook or not _may_fork(start_up):  # such a hook judges a whole run in one process
                leader.clean_up(restore=True)
                return None
            run.pace.total = len(start_up.collected or ())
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
    if start_ups[0].collected is None and not collision(start_ups[:1]):
        raise does_not_start(start_ups[0])
    return _ForkedRun(start_ups, [log for log, _ in shares], any(wrote for _, wrote in shares))


def _may_fork(start_up: EventLog) -> bool:
    """A server that took a port as it started may have lost it to another worker's."""
    return start_up.forkable and not collision([start_up])


def _end_servers(workers: Sequence[Worker]) -> None:
    """End the servers that will not be forked, as they would keep a port or a database from later runs."""
    for worker in workers:
        worker.end_servers()


def _forking_is_to_blame(forked: _ForkedRun, plain: EventLog) -> bool:
    """Tell whether one fork ran the whole suite in order, and still lost a test that a plain run passes."""
    return len(forked.shares) == 1 and not plain.passed.isdisjoint(_lost_tests(forked.logs, plain))


def _lost_tests(forked: Sequence[EventLog], plain: EventLog) -> set[TestId]:
    """Return the tests that the forks lost, by their ids in the plain run."""
    lost = lost_tests(forked)
    names = matched(forked[0].collected or (), plain.collected or ()) if lost else {}
    return {names.get(test, test) for test in lost} - plain.broken_by_tracing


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

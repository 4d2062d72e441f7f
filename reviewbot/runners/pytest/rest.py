"""Runs at head some of the tests that the first run had no time for."""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import groupby

from mutators.model import Lines
from reviewbot.model.ids import TestId, file_of, is_whole_file
from reviewbot.runners.pace import Pace
from reviewbot.runners.protocol import Setup, Survey
from reviewbot.runners.pytest.cases import list_cases
from reviewbot.runners.pytest.execution import SuiteProfile
from reviewbot.runners.pytest.log import EventLog
from reviewbot.runners.pytest.traced_run import (
    TracedRun,
    check_imports,
    does_not_start,
    lost_tests,
    pass_what_tracing_broke,
    summarise,
)
from reviewbot.runners.pytest.unseen import with_unseen_files
from reviewbot.runners.pytest.worker import Worker

# Of the time that is left, for a plain run of what comes before red tests. The last try may decide the verdict.
_SHARE_FOR_THEIR_FILES, _SHARE_FOR_A_LAST_TRY = 0.1, 0.6


@dataclass(frozen=True)
class Surveyed:
    setup: Setup
    watch: Sequence[Lines]
    survey: Survey
    profile: SuiteProfile


def extend(before: Surveyed, workers: Sequence[Worker], tests: Sequence[TestId], seconds: float) -> Surveyed:
    """Share the tests out. A test may be red only because it was forked or parted, so a plain run then decides."""
    setup, profile = before.setup, before.profile
    for worker in workers:
        worker.recover()
    run = TracedRun(setup, before.watch, Pace(setup, seconds), tests)
    shares, wrote = _run_shares(run, workers, may_fork="collected" in profile.stages)
    if not any(log.done or log.running or log.ended for log in shares):
        raise does_not_start(shares[0])
    waiting = {test.id: test.defined_as for test in before.survey.rest}
    lost = lost_tests(shares) & waiting.keys()
    plain, fatal = _run_red_tests_plainly(before, workers[0], lost, is_due=seconds == float("inf"))
    logs = [*shares, *plain]
    check_imports(logs)

    ended = {test for log in logs for test in log.ended}
    fatal += sorted(lost - ended - set(fatal))  # they took a share down, and no plain run came as far
    ended.update(fatal)
    if not (run.pace.is_over or any(log.running for log in shares)):
        ended.update(tests)  # one that no process collected is listed as not run, or it would be asked for again
    definitions = {test: definition for test, definition in waiting.items() if test in ended}
    cases = list_cases(setup, logs, definitions, profile.test_files, lost, fatal)
    limits = replace(
        profile.limits,
        tests={**profile.limits.tests, **{case.id: case.seconds for case in cases}},
        fixtures=max(profile.limits.fixtures, *(sum(log.fixture_seconds.values()) for log in logs)),
        memory=max(profile.limits.memory, *(2 * worker.peak_memory for worker in workers)),
    )
    part = summarise(setup, logs, cases, before.watch, before.survey.engine)
    part = with_unseen_files(part, setup, logs, {}, workers[0], limits, fatal)
    position = {test: index for index, test in enumerate(profile.order)}
    return replace(
        before,
        survey=before.survey.extended(part, lambda case: position[case.id], run.cut_off),
        profile=replace(profile, limits=limits, fatal=tuple(fatal), writes=profile.writes or wrote),
    )


def _run_shares(run: TracedRun, workers: Sequence[Worker], may_fork: bool) -> tuple[list[EventLog], bool]:
    """Return each worker's log, and whether the tests left files in a tree."""

    def run_share(worker: Worker) -> tuple[EventLog, bool]:
        log = (run.forked_share(worker) if may_fork else None) or run.fresh_share(worker)
        return log, worker.clean_up(restore=True)

    with ThreadPoolExecutor(len(workers)) as pool:
        try:
            shares = list(pool.map(run_share, workers))
        except BaseException:
            workers[0].clock.stop()  # or leaving the pool would wait for the tests
            raise
    return [log for log, _ in shares], any(wrote for _, wrote in shares)


def _run_red_tests_plainly(
    before: Surveyed, worker: Worker, red: set[TestId], is_due: bool
) -> tuple[list[EventLog], list[TestId]]:
    """Run these tests after all that precede them in their files, as far as there is time.

    Tests that are due, and so may fail the gate by being red, get a last try after all that precede them in the suite.
    Return the logs, and all the tests that are known to take the process down.
    """
    setup, logs, fatal = before.setup, [], list(before.profile.fatal)
    suite = [test for test in before.profile.order if not is_whole_file(test)]
    files = [list(tests) for _, tests in groupby(suite, key=file_of)]
    tries = [(files, _SHARE_FOR_THEIR_FILES), ([suite], _SHARE_FOR_A_LAST_TRY)]
    for parts, share in tries if is_due else tries[:1]:
        if not (tests := [test for part in parts for test in _up_to_the_last(part, red)]):
            break
        pace = Pace(setup, share * setup.clock.left, as_a_whole=True)
        log, fatal = TracedRun(setup, before.watch, pace, tests).plainly(worker, fatal)
        pass_what_tracing_broke(worker, log, fatal, list(log.ended))
        logs.append(log)
        red = red - log.passed
    return logs, fatal


def _up_to_the_last(tests: Sequence[TestId], wanted: Collection[TestId]) -> Sequence[TestId]:
    return tests[: max((index + 1 for index, test in enumerate(tests) if test in wanted), default=0)]

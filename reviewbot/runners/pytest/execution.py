"""Runs a scenario on one worker, by the quickest engine that is faithful to its edits.

From the quickest to the slowest, the engines are a fork that swaps the code of live functions ("collected"), a fork
that imports the project anew ("before-import"), and a new process ("fresh"). The edits are on disk for all three.
"""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from mutators.edits import by_path
from mutators.model import Edits
from reviewbot.change.copy import Copy
from reviewbot.model.experiment import Failure
from reviewbot.model.ids import TestId, is_whole_file, is_within
from reviewbot.runners.protocol import Trace
from reviewbot.runners.pytest.guest.messages import EditedJob, Hunks, RunTests, Stage
from reviewbot.runners.pytest.guest.naming import is_exit_hook
from reviewbot.runners.pytest.limits import Limits
from reviewbot.runners.pytest.log import EventLog
from reviewbot.runners.pytest.traces import traces_in
from reviewbot.runners.pytest.worker import Worker
from reviewbot.runners.scenario import AllTests, Build, Control, PlainTests, Result, Scenario, SomeTests, WholeSuite

_DOES_NOT_COMPILE = re.compile(r"(?:Syntax|Indentation|Tab)Error: .*\((?P<file>[^()]+\.py), line \d+\)")


@dataclass(frozen=True)
class SuiteProfile:
    """A profile holds what the first run taught about a suite. The defaults suit one that has not run."""

    limits: Limits = field(default_factory=Limits)
    stages: tuple[Stage, ...] = ()  # those that are safe to fork from, the quickest first
    fatal: tuple[TestId, ...] = ()  # the tests that take the process down at head
    writes: bool = False  # the tests leave files in the tree
    named_plainly: frozenset[TestId] = frozenset()  # the ids that end with their function's name and parameters
    heirs: Mapping[TestId, Sequence[TestId]] = field(default_factory=dict)  # by a definition that is no test itself
    order: tuple[TestId, ...] = ()  # all the tests, with those that have not run
    test_files: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Executor:
    worker: Worker
    profile: SuiteProfile

    def run(self, scenario: Scenario) -> Result:
        match scenario:
            case Build():
                return Result("finished")
            case SomeTests(edits, tests, keep_going, patient):
                job, attempt = RunTests(tests, keep_going), partial(self.quickest, edits, patient=patient)
            case AllTests(edits):
                job, attempt = RunTests(), partial(self.quickest, edits)
            case Control(edits, tests, engine):
                job, attempt = RunTests(tests, keep_going=True), partial(self._control, edits, engine)
            case PlainTests(edits, tests, keep_going):
                job, attempt = RunTests(self._with_heirs(tests), keep_going), partial(self.fresh, edits)
            case WholeSuite(edits, keep_going):
                job, attempt = RunTests(None, keep_going), partial(self.fresh, edits)
        job = job._replace(set_aside=tuple(scenario.set_aside), skip=self.profile.fatal)
        job = job._replace(other_tests=_replaces_a_file(edits, self.worker.copy))
        if any(map(is_exit_hook, job.tests or ())):
            result = self._run_with_exit_hook(job, () if isinstance(scenario, Control) else edits)
        else:
            result = self._run_to_end(job, attempt)
        if result.status != "timeout" and _does_not_compile(result.failures, edits):
            return replace(result, status="unbuilt", failures=(), output=result.failures[0].message)
        return result

    def trace(self, edits: Edits, tests: Sequence[TestId]) -> dict[TestId, Trace]:
        copy, stages = self.worker.copy, self.profile.stages
        hunks = _hunks(edits, copy)
        if any(added for own in hunks.values() for _, _, added in own):  # a swap does not move the lines below it
            stages = tuple(stage for stage in stages if stage != "collected")
        job = RunTests(self._with_heirs(tests), True, purpose="trace", other_tests=_replaces_a_file(edits, copy))
        traces: dict[TestId, Trace] = {}
        while tests:
            _, log = self._step_down(job._replace(skip=(*self.profile.fatal, *traces)), stages, edits, hunks, True)
            traces |= traces_in(log)
            if log.done or not log.running:
                break
        return traces

    def collect(self, edits: Edits) -> dict[TestId, TestId]:
        stages = [stage for stage in self.profile.stages if stage != "collected"]
        job = RunTests(keep_going=True, purpose="collect", other_tests=_replaces_a_file(edits, self.worker.copy))
        _, log = self._step_down(job, stages, edits, _hunks(edits, self.worker.copy), patient=True)
        return log.collected or {}

    def quickest(self, edits: Edits, job: EditedJob, patient: bool = False) -> tuple[str, EventLog]:
        """Run a job on the first engine that accepts the edits, and return that engine's name and the log."""
        return self._step_down(job, self.profile.stages, edits, _hunks(edits, self.worker.copy), patient)

    def fresh(self, edits: Edits, job: EditedJob) -> tuple[str, EventLog]:
        return self._step_down(job, (), edits, {}, patient=True)

    @contextmanager
    def with_other_order(self, variant: int) -> Iterator["Executor"]:
        """Give an executor with processes of its own, in which sets come in another order."""
        with closing(self.worker.with_hash_seed(1 + variant)) as worker:
            yield Executor(worker, self.profile)

    def _with_heirs(self, tests: Sequence[TestId]) -> tuple[TestId, ...]:
        """Add the tests that inherit these definitions, since the guest collects only the files that are named."""
        heirs = [heir for test in tests for heir in self.profile.heirs.get(test, ())]
        return (*tests, *(heir for heir in heirs if not any(is_within(heir, test) for test in tests)))

    def _control(self, edits: Edits, engine: str, job: EditedJob) -> tuple[str, EventLog]:
        """Swap or import the same lines as `engine` did for the edits, but leave their text as it is."""
        stages = [stage for stage in self.profile.stages if stage == engine]
        hunks = _hunks(edits, self.worker.copy)
        unchanged = {path: [(first, last, 0) for first, last, _ in own] for path, own in hunks.items()}
        return self._step_down(job, stages, (), unchanged, patient=True)

    def _step_down(
        self, job: EditedJob, stages: Sequence[Stage], edits: Edits, hunks: Hunks, patient: bool
    ) -> tuple[str, EventLog]:
        worker, limits = self.worker, self.profile.limits
        worker.recover()
        job = job._replace(exact=job.tests is not None and self.profile.named_plainly.issuperset(job.tests))
        for stage in stages:
            server = worker.ready_server(stage)
            with worker.copy.edited(edits):
                log = worker.run_forked(server, job, hunks, limits, patient)
            if log:
                worker.clean_up(restore=log.may_have_written or self.profile.writes)
                return stage, log
        with worker.copy.edited(edits):
            log = worker.run_fresh(job, limits, patient)
        worker.clean_up(restore=True)  # nothing watched what it wrote
        return "fresh", log

    def _run_with_exit_hook(self, job: RunTests, edits: Edits) -> Result:
        """Run the whole suite plainly, since that is what the hook judges, and report only on the job's own tests."""
        named = job.tests or ()

        def is_named(test: TestId) -> bool:
            return any(is_within(test, name) or is_within(name, test) for name in named)

        whole = job._replace(tests=None, keep_going=True, exit_hook=next(filter(is_exit_hook, named)))
        result = self._run_to_end(whole, partial(self.fresh, edits))
        failures = tuple(failure for failure in result.failures if is_named(failure.test))
        return replace(result, failures=failures, passed=frozenset(filter(is_named, result.passed)))

    def _run_to_end(self, job: RunTests, attempt: Callable[[RunTests], tuple[str, EventLog]]) -> Result:
        """Run a job, and start again without a test that took the process down if the rest are still wanted."""
        failures: list[Failure] = []
        passed: set[TestId] = set()
        while True:
            engine, log = attempt(job)
            failures += [failure for failure in log.failures if failure.test not in job.set_aside]
            passed |= log.passed
            cut_off = None if log.done else log.running or self._first_test_if_none_ran(log, job)
            if cut_off and cut_off not in job.set_aside and all(failure.test != cut_off for failure in failures):
                failures.append(Failure(cut_off, False, _why_it_ended(log)))
            result = Result("finished", tuple(failures), frozenset(passed), engine, log.overrun == "busy", log.output)
            if log.done:
                return replace(result, random_state=log.random_state)
            if log.overrun and cut_off not in job.set_aside:
                return replace(result, status="timeout")
            if not log.running or not (job.keep_going or cut_off in job.set_aside):
                return result if failures else replace(result, status="broken")
            job = job._replace(skip=(*job.skip, log.running, *(failure.test for failure in failures)))

    def _first_test_if_none_ran(self, log: EventLog, job: RunTests) -> TestId | None:
        """A process that ends before it has collected leaves every test unable to run, so the first is blamed."""
        if log.collected is not None or log.failures:
            return None
        listed = (test for test in self.profile.limits.tests if not is_whole_file(test))
        candidates = listed if job.tests is None else job.tests
        return next((test for test in candidates if test not in job.set_aside), None)


def _why_it_ended(log: EventLog) -> str:
    if log.overrun:
        return "ran out of time or memory"
    last_line = log.output.strip().rpartition("\n")[2][:200]
    return last_line if last_line and log.collected is None else "the process ended"


def _does_not_compile(failures: Sequence[Failure], edits: Edits) -> bool:
    found = _DOES_NOT_COMPILE.match(failures[0].message) if failures else None
    return found is not None and any(os.path.basename(edit.path) == found["file"] for edit in edits)


def _replaces_a_file(edits: Edits, copy: Copy) -> bool:
    files = ((copy.root / edit.path, edit.end) for edit in edits if edit.start == 0)
    return any(not file.exists() or file.stat().st_size == end for file, end in files)


def _hunks(edits: Edits, copy: Copy) -> Hunks:
    hunks: dict[str, list[tuple[int, int, int]]] = {}
    for path, own in by_path(edits).items():
        file = copy.root / path
        source = file.read_bytes() if file.exists() else b""
        hunks[path] = []
        for edit in own:
            first = source.count(b"\n", 0, edit.start) + 1
            last = source.count(b"\n", 0, edit.end - 1) + 1 if edit.end else 0
            added = edit.text.count(b"\n") - source.count(b"\n", edit.start, edit.end)
            hunks[path].append((first, last, added))
    return hunks

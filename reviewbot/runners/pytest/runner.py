"""Runs each trial by the quickest path that is faithful to it."""

import os
import re
from collections.abc import Collection, Sequence
from copy import copy as shallow_copy
from dataclasses import replace

from mutators.edits import by_path
from mutators.model import Edits, Lines
from reviewbot.change.copy import Copy
from reviewbot.model.experiment import Failure
from reviewbot.runners.observing import Observer
from reviewbot.runners.protocol import Result, Setup, Survey, Trial
from reviewbot.runners.pytest.environment import find_environment
from reviewbot.runners.pytest.jobs import Job, Log, Stage
from reviewbot.runners.pytest.limits import Limits
from reviewbot.runners.pytest.observer import PytestObserver
from reviewbot.runners.pytest.survey import forking_is_to_blame, run_at_head, summarise
from reviewbot.runners.pytest.worker import Worker, install_guest

_SMALLEST_MEMORY_LIMIT = 2 << 30
_DOES_NOT_COMPILE = re.compile(r"(?:Syntax|Indentation|Tab)Error: .*\((?P<file>[^()]+\.py), line \d+\)")


class PytestRunner:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.environment = find_environment(setup)
        self.limits = Limits()
        self.stages: tuple[Stage, ...] = ()  # the forks to try, the quickest first; they need a survey
        self.fatal: tuple[str, ...] = ()  # tests that take the process down at head
        self.suite_writes = False
        self.named_plainly: frozenset[str] = frozenset()
        self.read: frozenset[str] | None = None
        command = [str(self.environment.python), str(install_guest(setup.scratch))]
        self.workers = {copy: self._worker(copy, command) for copy in setup.copies}

    def _worker(self, copy: Copy, command: list[str]) -> Worker:
        # One seed, so that parameters that come from a set have the same ids in every process.
        env = {"PYTHONHASHSEED": "1", **self.environment.variables(copy)}
        for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONSAFEPATH"):
            env.pop(name, None)
        worker = Worker(copy, copy.root / self.setup.project, command, env, self.setup.clock)
        worker.common = {
            "checkout": self.setup.checkout and str(self.setup.checkout),
            "arguments": self.setup.config.pytest_args,
            "files": self.setup.changed,
            "production": self.setup.production,
        }
        return worker

    def fingerprint(self) -> str:
        return self.environment.fingerprint

    def warm_up(self) -> None:
        """But for the last of several, whose core does the planning. It joins the survey late in any case."""
        workers = list(self.workers.values()) if hasattr(os, "fork") else []
        for worker in workers[:-1] or workers:
            worker.start("collected")

    def survey(self, watch: Collection[Lines]) -> Survey:
        spans, workers = sorted(watch), list(self.workers.values())
        logs, overturned = run_at_head(workers, spans, self.setup.scratch / "claims")
        if hasattr(os, "fork"):
            self.stages = ("collected", "before-import")
            if not logs[0].forkable or forking_is_to_blame(logs, overturned):
                self.stages, overturned = ("before-import",), []
        how = {2: "forking", 1: "forking before the import", 0: "a new process for each run"}[len(self.stages)]
        engine = f"pytest {self.environment.pytest_version} on Python {self.environment.version}, {how}"
        survey = summarise(logs, overturned, spans, engine)
        self.fatal = tuple(test for test, (_, seconds) in logs[0].ended.items() if seconds == float("inf"))
        self.read, self.named_plainly = survey.read, logs[0].named_plainly
        self.suite_writes = any(log.wrote for log in (overturned or logs))
        self.limits = Limits(
            tests={test.id: test.seconds for test in survey.tests},
            start=max(log.start_seconds for log in logs + overturned),
            fixtures=sum({name: seconds for log in logs for name, seconds in log.fixtures.items()}.values()),
            memory=max(_SMALLEST_MEMORY_LIMIT, *(2 * worker.peak_memory for worker in workers)),
        )
        return survey

    def prepare(self, variants: Sequence[Edits]) -> None:
        """There is nothing to build."""

    def run(self, trial: Trial, copy: Copy) -> Result:
        if trial.tests == ():
            return Result("finished")
        job = Job(trial.tests, self.fatal, tuple(trial.set_aside), trial.keep_going, trial.verbose, trial.note_what_ran)
        failures: list[Failure] = []
        passed: set[str] = set()
        while True:
            engine, log = self.run_job(job, trial, copy)
            failures += [failure for failure in log.failures if failure.test not in trial.set_aside]
            passed.update(test for test, (colour, _) in log.ended.items() if colour == "green")
            result = Result("finished", (), frozenset(passed), engine, log.limit == "busy", log.output)
            if log.done:
                saw_everything = (
                    job.skip == self.fatal and not log.started_program and (self.read is None or log.read <= self.read)
                )
                result = replace(result, ran=log.entered if saw_everything else None, dice=log.dice)
                break
            cut_off = log.running or self._culprit(log, trial)
            if cut_off and cut_off not in trial.set_aside and not any(each.test == cut_off for each in failures):
                last_words = log.output.strip().rpartition("\n")[2][:200] if log.collected is None else ""
                what = "ran out of time or memory" if log.limit else last_words or "the process ended"
                failures.append(Failure(cut_off, False, what))
            if log.limit and cut_off not in trial.set_aside:
                return replace(result, status="timeout", failures=tuple(failures))
            if not log.running or not (trial.keep_going or cut_off in trial.set_aside):
                result = replace(result, status="finished" if failures else "broken")
                break
            job = replace(job, skip=(*job.skip, log.running, *(failure.test for failure in failures)))
        if self._does_not_compile(failures, trial.edits):
            return replace(result, status="unbuilt", output=failures[0].message)
        return replace(result, failures=tuple(failures))

    def run_job(self, job: Job, trial: Trial, copy: Copy) -> tuple[str, Log]:
        """Step down from a swap of code, to a new import, to a new process. The edit is on disk for all three."""
        worker = self.workers[copy]
        edits = () if trial.control else trial.edits
        exact = job.tests is not None and self.named_plainly.issuperset(job.tests)
        job = replace(job, exact=exact, hunks=_hunks(trial.edits, copy, bool(trial.control)))
        patient = trial.patient or trial.fresh
        log: Log | None = None
        try:
            for stage in () if trial.fresh or trial.verbose else self.stages:
                if trial.control not in ("", stage):
                    continue
                worker.server(stage)
                with copy.edited(edits):
                    if log := worker.fork(stage, job, self.limits, patient):
                        return stage, log
            with copy.edited(edits):
                log = worker.fresh(job, self.limits, patient)
            return "fresh", log
        finally:
            if log:
                worker.tidy(restore=log.wrote or log.started_program or self.suite_writes)

    def observer(self, test_files: Collection[str], functions: Collection[str]) -> Observer:
        return PytestObserver(self, test_files, functions)

    def twin(self, copy: Copy, variant: int) -> "PytestRunner":
        """A runner for one copy, with processes of its own and another order of sets. The caller closes it."""
        twin, original = shallow_copy(self), self.workers[copy]
        env = {**original.env, "PYTHONHASHSEED": str(1 + variant)}
        twin.workers = {copy: original.with_environment(env)}
        return twin

    def close(self) -> None:
        for worker in self.workers.values():
            worker.close()

    def _culprit(self, log: Log, trial: Trial) -> str | None:
        """A process that ends before it has collected leaves every test unable to run, so name the first."""
        if log.collected is not None or log.failures:
            return None
        candidates = self.limits.tests if trial.tests is None else trial.tests
        return next((test for test in candidates if test not in trial.set_aside), None)

    @staticmethod
    def _does_not_compile(failures: list[Failure], edits: Edits) -> bool:
        found = _DOES_NOT_COMPILE.match(failures[0].message) if failures else None
        return found is not None and any(os.path.basename(edit.path) == found["file"] for edit in edits)


def _hunks(edits: Edits, copy: Copy, control: bool) -> dict[str, list[tuple[int, int, int]]]:
    """For each edit, the first and last line that it touches, and how many lines it adds."""
    hunks: dict[str, list[tuple[int, int, int]]] = {}
    for path, own in by_path(edits).items():
        file = copy.root / path
        source = file.read_bytes() if file.exists() else b""
        hunks[path] = [
            (
                source.count(b"\n", 0, edit.start) + 1,
                source.count(b"\n", 0, edit.end - 1) + 1 if edit.end else 0,
                0 if control else edit.text.count(b"\n") - source.count(b"\n", edit.start, edit.end),
            )
            for edit in own
        ]
    return hunks

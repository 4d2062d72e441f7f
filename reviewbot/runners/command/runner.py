"""Runs the configured command on a copy, and says what its ending means."""

import os
import re
import threading
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from mutators.model import Edit, Edits, Lines
from mutators.prose import code, listing
from reviewbot.change.copy import Copy
from reviewbot.change.listing import tracked
from reviewbot.errors import NoVerdictError
from reviewbot.model.experiment import Failure
from reviewbot.runners import process
from reviewbot.runners.command import signs
from reviewbot.runners.command.junit import Case, Names, read_cases
from reviewbot.runners.command.surroundings import Surroundings
from reviewbot.runners.fingerprint import digest
from reviewbot.runners.protocol import Result, Setup, Survey, TestCase, Trial

ENGINE = "test-command"
SPARE_SECONDS = 5
_SHELL = ("cmd", "/c") if os.name == "nt" else ("/bin/sh", "-c")
_GIBBERISH = b") reviewbot checks that this file is read (\n"
_COMPILED = (".c", ".cc", ".cpp", ".cs", ".f90", ".h", ".hpp", ".java", ".kt", ".pxd", ".pyx", ".rs", ".swift")


@dataclass(frozen=True)
class Run:
    ended: process.Finished
    output: str
    cases: list[Case] | None  # None without XML

    def having(self, colour: str) -> frozenset[str]:
        return frozenset(case.id for case in self.cases or () if case.colour == colour)


class CommandRunner:
    def __init__(self, setup: Setup) -> None:
        assert setup.config.test_command
        self._setup = setup
        self._command = setup.config.test_command
        self._junit_xml = setup.config.junit_xml
        self._suite = f"{setup.project}/{ENGINE}".lstrip("/")  # the one test, where no XML names them
        self._names = Names(tracked(setup.copies[0].root), setup.project)
        self._surroundings = Surroundings(setup, self._command)
        self.environment = self._surroundings.python
        self._at_head: Run | None = None
        self._lock = threading.Lock()

    def fingerprint(self) -> str:
        return digest([self._command, self._junit_xml, self._surroundings.fingerprint()])

    def warm_up(self) -> None:
        """Each run is a new process."""

    def survey(self, watch: Collection[Lines]) -> Survey:
        copy = self._setup.copies[0]
        head = self._head(copy)
        cases = head.cases or [Case(self._suite, "green", head.ended.seconds)]
        caveats = self._prove_that_it_reads(list(self._setup.production), copy, head)
        sees_edits = not caveats
        if head.cases is None:
            caveats.append("`test-command` counts as one test, so no single test was judged. Set `junit-xml` for that.")
        elif head.ended.status and not head.having("red"):
            caveats.append("`test-command` fails at head with no red test, so only its JUnit XML was believed.")
        python = self.environment
        return Survey(
            tests=tuple(TestCase(case.id, case.defined_as, case.colour, case.seconds, unseen=True) for case in cases),
            reached={},
            shared=frozenset(),
            sees_edits=sees_edits,
            seconds=head.ended.seconds,
            engine=f"{code(self._command)}{f' on Python {python.version}' if python else ''}, a new process each time",
            caveats=tuple(caveats),
        )

    def prepare(self, variants: Sequence[Edits]) -> None:
        """There is nothing to share between runs."""

    def run(self, trial: Trial, copy: Copy) -> Result:
        head = self._head(copy)
        run = self._run(() if trial.control else trial.edits, copy, self._limit(head, trial.patient))
        failed = run.ended.status or run.having("red")
        # A suite that tests a compiler prints such errors as a matter of course.
        could_tell = not signs.does_not_build(head.output) and not run.having("red") & head.having("green")
        if failed and could_tell and signs.does_not_build(run.output):
            return Result("unbuilt", engine=ENGINE, output=run.output)
        if trial.tests == ():  # only running the command shows whether an edit builds
            return Result("finished", engine=ENGINE)
        if run.ended.status is None:
            return Result("timeout", engine=ENGINE, busy=run.ended.busy, output=run.output)
        return _by_xml(run, head, trial) if self._junit_xml else self._by_status(run, trial)

    def close(self) -> None:
        """No process outlives its run."""

    def _by_status(self, run: Run, trial: Trial) -> Result:
        if signs.ran_no_tests(run.output) or (run.ended.status and signs.only_misses_coverage(run.output)):
            return Result("broken", engine=ENGINE, output=run.output)
        if not run.ended.status:
            return Result("finished", passed=frozenset([self._suite]), engine=ENGINE, output=run.output)
        misfit, check = signs.misfit(run.output), signs.failed_check(run.output)
        message = misfit or check or f"exit status {run.ended.status}"
        failure = Failure(self._suite, bool(check and not misfit), message, bool(misfit))
        return Result(
            "finished", () if self._suite in trial.set_aside else (failure,), engine=ENGINE, output=run.output
        )

    def _limit(self, head: Run, patient: bool) -> float:
        """The run at head had every core to itself, and a trial shares them with the other workers."""
        seconds = (2 + len(self._setup.copies)) * head.ended.seconds + SPARE_SECONDS
        return 3 * seconds if patient else seconds

    def _head(self, copy: Copy) -> Run:
        with self._lock:
            if not self._at_head:
                self._at_head = self._usable(self._run((), copy, float("inf")))
            return self._at_head

    def _usable(self, run: Run) -> Run:
        command, cure = code(self._command), "Make it pass in a fresh clone, run from the project's folder."
        if run.ended.status is None:
            cause = f"{command} needs more than {process.MEMORY_LIMIT >> 30} GiB of memory."
            raise NoVerdictError(
                "command-failed", cause, "Give `test-command` a smaller part of the suite.", run.output
            )
        if run.ended.status and not run.having("green"):
            cure += "" if self._junit_xml else " With `junit-xml`, tests that are red at head can be set aside."
            raise NoVerdictError("command-failed", f"{command} fails with no edit made.", cure, run.output)
        if self._junit_xml and run.cases is None:
            cause = f"{command} wrote no readable JUnit XML to {code(self._junit_xml)}."
            cure = "Have the command write it there, from the project's folder, or correct `junit-xml`."
            raise NoVerdictError("no-junit-xml", cause, cure, run.output)
        if not run.having("green") if self._junit_xml else signs.ran_no_tests(run.output):
            raise NoVerdictError("command-failed", f"No test passes under {command}.", cure, run.output)
        return run

    def _prove_that_it_reads(self, paths: list[str], copy: Copy, head: Run) -> list[str]:
        """With no coverage, the one sign that the copy's files are what runs is that ruining them is noticed."""
        files = {path: copy.root / path for path in paths if (copy.root / path).is_file()}
        ruined = tuple(Edit(path, 0, file.stat().st_size, _GIBBERISH) for path, file in files.items())
        if not ruined:
            return []
        run = self._run(ruined, copy, self._limit(head, patient=False))
        if (run.ended.status, run.having("green")) != (head.ended.status, head.having("green")):
            return []
        cause = f"{code(self._command)} passes even with {listing(list(files))} replaced by gibberish."
        checkout = self._setup.checkout
        elsewhere = re.search(r"\b(docker|podman|ssh)\b", self._command) or (
            checkout and str(checkout) in self._command
        )
        if elsewhere or any(path.endswith(_COMPILED) for path in files):
            cure = (
                "Have it build and test the files in the folder where it starts, or `exclude` those that it does not."
            )
            raise NoVerdictError("command-ignores-edits", cause, cure, run.output)
        return [f"{cause} Either no test loads that code, or the command takes it from another place."]

    def _run(self, edits: Edits, copy: Copy, seconds: float) -> Run:
        folder = copy.root / self._setup.project
        variables = self._surroundings.variables(copy)
        before = self._reports(folder)
        try:
            with copy.edited(edits):
                _touch(edits, copy)
                ended = process.run(
                    [*_SHELL, self._command], folder, variables, self._setup.clock, seconds, process.MEMORY_LIMIT
                )
            written = [file for file, stamp in self._reports(folder).items() if before.get(file) != stamp]
            output = signs.plain(ended.output).replace(f"{copy.root}{os.sep}", "")  # the same from every copy
            return Run(ended, output, read_cases(written, self._names, copy.root))
        finally:
            copy.restore()
            _touch(edits, copy)

    def _reports(self, folder: Path) -> dict[Path, int]:
        """With their times, since a report that was committed says nothing of this run."""
        found = sorted(folder.glob(self._junit_xml)) if self._junit_xml else []
        files = [file for path in found for file in (sorted(path.rglob("*.xml")) if path.is_dir() else [path])]
        return {file: file.stat().st_mtime_ns for file in files if file.is_file()}


def _by_xml(run: Run, head: Run, trial: Trial) -> Result:
    failures = tuple(
        Failure(case.id, case.by_check, case.message, bool(signs.misfit(case.details)))
        for case in run.cases or ()
        if case.colour == "red" and case.id not in trial.set_aside
    )
    cut_short = len(run.cases or ()) < len(head.cases or ())
    unexplained = run.ended.status not in (0, head.ended.status) and not run.having("red")
    if not failures and (not run.cases or unexplained or (run.ended.status and cut_short)):
        return Result("broken", engine=ENGINE, output=run.output)
    return Result("finished", failures, run.having("green"), ENGINE, output=run.output)


def _touch(edits: Edits, copy: Copy) -> None:
    """Build tools redo only what is older than its source. Python's bytecode goes by the times that `edited` sets."""
    for file in {copy.root / edit.path for edit in edits}:
        if file.suffix != ".py" and file.exists():
            file.touch()

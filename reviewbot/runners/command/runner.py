"""Runs scenarios with `test-command`, and judges each run by how it differs from a run with no edits."""

import re
import threading
from collections.abc import Collection, Mapping, Sequence
from math import inf

from mutators.model import Edit, Edits, Lines
from mutators.prose import code, listing
from reviewbot.change.copy import Copy
from reviewbot.cures import likely_cure
from reviewbot.errors import NoVerdictError
from reviewbot.model.experiment import Failure, Place
from reviewbot.model.ids import TestId, file_of
from reviewbot.runners import process
from reviewbot.runners.command.junit import JUnitCase
from reviewbot.runners.command.shell import CommandRun, ShellCommand
from reviewbot.runners.command.signs import (
    does_not_build,
    failed_check_line,
    only_misses_coverage,
    ran_no_tests,
    signature_error_line,
)
from reviewbot.runners.fingerprint import digest
from reviewbot.runners.pace import STAGE
from reviewbot.runners.protocol import Setup, Survey, TestCase, Trace
from reviewbot.runners.pytest.guest.naming import at_positions, matched, positional
from reviewbot.runners.roles import call_stop
from reviewbot.runners.scenario import (
    AllTests,
    Build,
    Control,
    PlainScenario,
    PlainTests,
    Result,
    Scenario,
    SomeTests,
    WholeSuite,
)

ENGINE = "test-command"
SPARE_SECONDS = 5
_GIBBERISH = b") reviewbot checks that this file is read (\n"
_COMPILED = (".c", ".cc", ".cpp", ".cs", ".f90", ".h", ".hpp", ".java", ".kt", ".pxd", ".pyx", ".rs", ".swift")
_RUNS_ELSEWHERE = re.compile(r"\b(docker|podman|ssh)\b")


class CommandRunner:
    def __init__(self, setup: Setup) -> None:
        self._command = ShellCommand(setup)
        self.environment = self._command.dependencies.python
        self._without_session: Reference | None = None
        self._lock = threading.Lock()

    def fingerprint(self) -> str:
        command = self._command
        return digest([command.text, command.junit_xml, command.dependencies.fingerprint()])

    def warm_up(self) -> None:
        """There is nothing to start, as each run is a new process."""

    def start(self, watch: Collection[Lines], rows: Collection[TestId] = (), seconds: float = inf) -> "CommandSession":
        self._command.setup.stage(STAGE, None)
        return CommandSession(Reference(self._command, self._command.setup.copies[0]))

    def run(self, scenario: PlainScenario, copy: Copy) -> Result:
        with self._lock:  # an exit status means little until it can be compared with that of the unedited code
            if self._without_session is None:
                self._without_session = Reference(self._command, copy)
        return self._without_session.run(scenario, copy)

    def close(self) -> None:
        """There is nothing to end, as no process outlives its run."""


class Reference:
    """A reference is a run of the command with no edits. It gives later runs their time limit and their meaning."""

    def __init__(self, command: ShellCommand, copy: Copy) -> None:
        self.command = command
        self.head = command.run((), copy, float("inf"))
        self.suite_id = f"{command.setup.project}/{ENGINE}".lstrip("/")  # the one test, where no XML names them
        _check_usable(command, self.head)
        # A red test will be looked for at the merge base, where a parameter that is drawn has another value.
        if any("[" in test for test in self.head.tests("red")):
            again = command.run((), copy, float("inf"))
            self.head = self.head.renamed(positional(self.head.ids, [again.ids]))

    def time_limit(self, patient: bool) -> float:
        # The run at head had every core to itself, and later runs share them with the other workers.
        seconds = (2 + len(self.command.setup.copies)) * self.head.ended.seconds + SPARE_SECONDS
        return 3 * seconds if patient else seconds

    def run(self, scenario: Scenario, copy: Copy) -> Result:
        """Run the whole command whichever tests the scenario names, since it cannot be told to run fewer."""
        match scenario:
            case Build(edits) | AllTests(edits) | WholeSuite(edits):
                patient = False
            case SomeTests(edits):
                patient = scenario.patient
            case PlainTests(edits):
                patient = True
            case Control():
                edits, patient = (), True
        run = self.command.run(edits, copy, self.time_limit(patient))
        if self._did_not_build(run):
            return Result("unbuilt", engine=ENGINE, output=run.output)
        if isinstance(scenario, Build):
            return Result("finished", engine=ENGINE)
        if run.ended.status is None:
            return Result("timeout", engine=ENGINE, busy=run.ended.busy, output=run.output)
        if self.command.junit_xml:
            named = scenario.tests if isinstance(scenario, SomeTests | PlainTests | Control) else ()
            names = matched(run.ids, self.head.ids) | at_positions(run.ids, [*named, *scenario.set_aside])
            return self._judge_by_xml(run.renamed(names), scenario.set_aside)
        return self._judge_by_status(run, scenario.set_aside)

    def _did_not_build(self, run: CommandRun) -> bool:
        if not (run.ended.status or run.tests("red")):
            return False
        # A suite that tests a compiler prints build errors as a matter of course.
        if does_not_build(self.head.output) or run.tests("red") & self.head.tests("green"):
            return False
        return does_not_build(run.output)

    def _judge_by_status(self, run: CommandRun, set_aside: Collection[TestId]) -> Result:
        if ran_no_tests(run.output) or (run.ended.status and only_misses_coverage(run.output)):
            return Result("broken", engine=ENGINE, output=run.output)
        if not run.ended.status:
            return Result("finished", passed=frozenset([self.suite_id]), engine=ENGINE, output=run.output)
        if self.suite_id in set_aside:
            return Result("finished", engine=ENGINE, output=run.output)
        if line := signature_error_line(run.output):
            failure = Failure(self.suite_id, by_check=False, message=line, signature_error=True)
        elif line := failed_check_line(run.output):
            failure = Failure(self.suite_id, by_check=True, message=line)
        else:
            failure = Failure(self.suite_id, by_check=False, message=f"exit status {run.ended.status}")
        return Result("finished", (failure,), engine=ENGINE, output=run.output)

    def _judge_by_xml(self, run: CommandRun, set_aside: Collection[TestId]) -> Result:
        failures = tuple(
            Failure(case.id, case.by_check, case.message, bool(signature_error_line(case.details)))
            for case in run.cases or ()
            if case.colour == "red" and case.id not in set_aside
        )
        cut_short = run.ended.status and len(run.cases or ()) < len(self.head.cases or ())
        unexplained = run.ended.status not in (0, self.head.ended.status) and not run.tests("red")
        if not failures and (not run.cases or unexplained or cut_short):
            return Result("broken", engine=ENGINE, output=run.output)
        return Result("finished", failures, run.tests("green"), ENGINE, output=run.output)


class CommandSession:
    def __init__(self, reference: Reference) -> None:
        self._reference = reference
        self.survey = _survey(reference)

    def extend_survey(self, tests: Sequence[TestId], seconds: float, copies: Sequence[Copy]) -> None:
        """A command runs whole, so it leaves no rest."""

    def prepare(self, variants: Sequence[Edits]) -> None:
        """There is nothing that runs could share."""

    def run(self, scenario: Scenario, copy: Copy) -> Result:
        return self._reference.run(scenario, copy)

    def trace(self, edits: Edits, tests: Sequence[TestId], copy: Copy) -> Mapping[TestId, Trace]:
        return {}

    def collect(self, edits: Edits, copy: Copy) -> Mapping[TestId, TestId]:
        return {}

    def observer(self, test_files: Collection[str], functions: Collection[Place], variants: Sequence[Edits]) -> None:
        """Return None, as there is no way to see into an arbitrary command."""


def _check_usable(command: ShellCommand, head: CommandRun) -> None:
    name, cure = code(command.text), "Make it pass in a fresh clone, run from the project's folder."
    if head.ended.status is None:
        cause = f"{name} needs more than {process.MEMORY_LIMIT >> 30} GiB of memory."
        raise NoVerdictError("command-failed", cause, "Give `test-command` a smaller part of the suite.", head.output)
    if head.ended.status and not head.tests("green"):
        if not command.junit_xml:
            cure += " With `junit-xml`, tests that are red at head can be set aside."
        raise NoVerdictError(
            "command-failed", f"{name} fails with no edit made.", likely_cure(head.output) or cure, head.output
        )
    if command.junit_xml and head.cases is None:
        cause = f"{name} wrote no readable JUnit XML to {code(command.junit_xml)}."
        cure = "Have the command write it there, from the project's folder, or correct `junit-xml`."
        raise NoVerdictError("no-junit-xml", cause, cure, head.output)
    nothing_passed = not head.tests("green") if command.junit_xml else ran_no_tests(head.output)
    if nothing_passed:
        raise NoVerdictError("command-failed", f"No test passes under {name}.", cure, head.output)


def _survey(reference: Reference) -> Survey:
    command, head = reference.command, reference.head
    ignores_edits = _check_reads_the_copy(reference)
    caveats = [ignores_edits] if ignores_edits else []
    if head.cases is None:
        caveats.append("`test-command` counts as one test, so no single test was judged. Set `junit-xml` for that.")
    elif head.ended.status and not head.tests("red"):
        caveats.append("`test-command` fails at head with no red test, so only its JUnit XML was believed.")
    cases = head.cases or [JUnitCase(reference.suite_id, "green", head.ended.seconds)]
    python = command.dependencies.python
    on_python = f" on Python {python.version}" if python else ""
    test_files = {file_of(case.id) for case in cases}
    return Survey(
        tests=tuple(_test_case(command.setup, case, test_files) for case in cases),
        reached={},
        shared=frozenset(),
        sees_edits=not ignores_edits,
        seconds=head.ended.seconds,
        engine=f"{code(command.text)}{on_python}, a new process each time",
        caveats=(*(python.caveats if python else ()), *caveats),
        loaded=_loaded(reference, command.setup.tentative),
    )


def _test_case(setup: Setup, case: JUnitCase, test_files: Collection[str]) -> TestCase:
    stop = case.stop
    if case.colour == "red" and not stop:
        stop = call_stop(setup, case.origin, case.by_check, test_files)
    return TestCase(case.id, case.defined_as, case.colour, case.seconds, untraced=True, stop=stop, error=case.message)


def _loaded(reference: Reference, paths: Sequence[str]) -> frozenset[str]:
    """Return those of these files that the command misses when they are ruined. For none, one run is enough."""
    if not paths or not _notices(reference, _run_ruined(reference, paths)):
        return frozenset()
    if len(paths) == 1:
        return frozenset(paths)
    half = len(paths) // 2
    return _loaded(reference, paths[:half]) | _loaded(reference, paths[half:])


def _run_ruined(reference: Reference, paths: Sequence[str]) -> CommandRun:
    copy = reference.command.setup.copies[0]
    ruined = tuple(Edit(path, 0, (copy.root / path).stat().st_size, _GIBBERISH) for path in paths)
    # A time-out counts as noticing, so a busy machine must not cause one.
    return reference.command.run(ruined, copy, reference.time_limit(patient=True))


def _notices(reference: Reference, run: CommandRun) -> bool:
    head = reference.head
    green = run.renamed(matched(run.ids, head.ids)).tests("green")
    return (run.ended.status, green) != (head.ended.status, head.tests("green"))


def _check_reads_the_copy(reference: Reference) -> str | None:
    """Ruin the changed files, and return a caveat if the command does not notice."""
    command, setup = reference.command, reference.command.setup
    copy = setup.copies[0]
    paths = [path for path in setup.production if (copy.root / path).is_file()]
    if not paths:
        return None
    run = _run_ruined(reference, paths)
    if _notices(reference, run):
        return None
    cause = f"{code(command.text)} passes even with {listing(paths)} replaced by gibberish."
    names_checkout = setup.checkout and str(setup.checkout) in command.text
    if names_checkout or _RUNS_ELSEWHERE.search(command.text) or any(path.endswith(_COMPILED) for path in paths):
        cure = "Have it build and test the files in the folder where it starts, or `exclude` those that it does not."
        raise NoVerdictError("command-ignores-edits", cause, cure, run.output)
    return f"{cause} Either no test loads that code, or the command takes it from another place."

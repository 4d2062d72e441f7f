"""Runs one package's test binary to a verdict, and again for the tests that a crash cut off."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from mutators.go.tests.ginkgo.specs import is_spec_name
from reviewbot.model.experiment import Failure
from reviewbot.model.ids import TestId, name_of
from reviewbot.runners import process
from reviewbot.runners.clock import Clock
from reviewbot.runners.go.failures import explain, explain_spec, failure_outside_specs, spec_stack_files, stack_files
from reviewbot.runners.go.flags import Flags
from reviewbot.runners.go.names import GoTestIds, SteadyIds, top_level
from reviewbot.runners.go.packages import GoPackage
from reviewbot.runners.go.specs import FLAGS, SpecRun, read_specs, spec_pattern, with_needed_specs
from reviewbot.runners.go.testlog import opened_files
from reviewbot.runners.go.toolchain import OUTPUT_LIMIT
from reviewbot.runners.go.transcript import GoTestRun, Transcript, plain, read_transcript

# What `go test` passes. Tests can read the time-out, so it stays although reviewbot's own limit is shorter.
_AS_GO_TEST = ("-test.paniconexit0", "-test.timeout=10m0s")
_LONGEST_PATTERN = 30_000  # fits in one argument everywhere


@dataclass
class Verdicts:
    runs: dict[TestId, GoTestRun] = field(default_factory=dict)
    specs: dict[TestId, SpecRun] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)
    hung: list[Failure] = field(default_factory=list)
    busy: bool = False
    sound: bool = True  # nothing failed outside the tests
    seconds: float = 0
    output: str = ""
    stacks: dict[TestId, list[str]] = field(default_factory=dict)  # the files on the stack of each crash
    opened: set[Path] = field(default_factory=set)  # known only with a `testlog`
    cut_off: list[TestId] | None = None  # if the run was overdue: the top-level tests that were running

    @property
    def passed(self) -> set[TestId]:
        specs = {test for test, spec in self.specs.items() if spec.passed}
        return specs | {test for test, run in self.runs.items() if run.state == "PASS"}

    @property
    def tests(self) -> set[str]:
        """These are the names of the top-level tests that have a verdict."""
        return {top_level(run.name) for run in self.runs.values()}

    def of(self, tests: Collection[str]) -> "Verdicts":
        """Keep what concerns these top-level tests, or the package as a whole."""
        others = {test for test, run in self.runs.items() if top_level(run.name) not in tests}
        others |= {test for test, spec in self.specs.items() if spec.suite in others}
        return replace(
            self,
            runs={test: run for test, run in self.runs.items() if test not in others},
            specs={test: spec for test, spec in self.specs.items() if test not in others},
            failures=[failure for failure in self.failures if failure.test not in others],
            hung=[failure for failure in self.hung if failure.test not in others],
        )

    def followed_by(self, later: "Verdicts") -> "Verdicts":
        """Add the verdicts of a later run. They replace those of the same tests."""
        earlier = self.of(self.tests - later.tests)
        return Verdicts(
            runs=earlier.runs | later.runs,
            specs=earlier.specs | later.specs,
            failures=earlier.failures + later.failures,
            hung=earlier.hung + later.hung,
            sound=earlier.sound and later.sound,
            seconds=earlier.seconds + later.seconds,
            stacks=earlier.stacks | later.stacks,
            opened=earlier.opened | later.opened,
        )


@dataclass(frozen=True)
class Binary:
    path: Path
    package: GoPackage
    ids: GoTestIds
    folder: Path
    environment: Mapping[str, str]
    flags: Flags
    clock: Clock
    testlog: Path | None = None
    steady: SteadyIds = field(default_factory=SteadyIds)
    is_overdue: Callable[[], bool] = lambda: False  # ends a run, and leaves its unfinished tests without a verdict

    def run(
        self,
        tests: Collection[str] | None = None,
        seconds: float = float("inf"),
        keep_going: bool = True,
        counts: Callable[[TestId], bool] = lambda test: True,
        fail_fast: bool = False,
    ) -> Verdicts:
        """Run the tests and specs with these names. A failure that does not count is not reported and stops nothing."""
        verdicts = self._run(tests, seconds, keep_going, counts, fail_fast)
        if not tests or verdicts.cut_off is not None:
            return verdicts
        wider = with_needed_specs(tests, verdicts.specs)
        if keep_going or not (verdicts.failures or verdicts.hung):
            # A subtest whose name differs from run to run can only be reached through the test around it.
            absent = {name for name in tests if not is_spec_name(name) and self.ids.id_of(name) not in verdicts.runs}
            wider = {top_level(name) if name in absent else name for name in wider}
        return verdicts if wider == set(tests) else self._run(wider, seconds, keep_going, counts, fail_fast)

    def _run(
        self,
        tests: Collection[str] | None,
        seconds: float,
        keep_going: bool,
        counts: Callable[[TestId], bool],
        fail_fast: bool,
    ) -> Verdicts:
        verdicts = Verdicts()
        extra = ["-test.failfast"] if fail_fast else []
        if self.package.has_specs:
            tests, focus = self._focus(tests)
            extra += [*focus, f"-ginkgo.fail-fast={fail_fast}"]
        wanted = {top_level(name) for name in tests or ()}
        settled: set[str] = set()  # the top-level tests that a new attempt leaves out
        if self.testlog:
            extra.append(f"-test.testlogfile={self.testlog}")
        while True:
            done, transcript, culprits = self._attempt(self._selection(tests, settled) + extra, seconds)
            cut_off = self._record(verdicts, done, transcript, culprits, counts)
            if done.overdue:
                return self._without_unfinished(verdicts, transcript)
            # A suite starts again without the spec that ended the process.
            extra += [f"-ginkgo.skip={spec_pattern(name_of(test))}" for test in cut_off]
            culprits = [] if cut_off else culprits
            ended = {name for name, run in transcript.runs.items() if run.ended and "/" not in name}
            newly_settled = (ended | {top_level(run.name) for run in culprits}) - settled
            settled |= newly_settled
            stopped = not keep_going and (verdicts.failures or verdicts.hung)
            nothing_left = done.status == 0 or transcript.complete or (wanted and settled >= wanted)
            if stopped or nothing_left or not (newly_settled or cut_off):
                return verdicts

    def _without_unfinished(self, verdicts: Verdicts, last: Transcript) -> Verdicts:
        unfinished = {name for name, run in last.runs.items() if "/" not in name and not run.ended}
        kept = verdicts.of(verdicts.tests - unfinished)
        hung = [failure for failure in kept.hung if failure.test != self.package.id]
        running = {self.ids.id_of(top_level(run.name)) for run in last.innermost("RUN")}
        return replace(kept, hung=hung, sound=True, cut_off=sorted(running))

    def _focus(self, tests: Collection[str] | None) -> tuple[Collection[str] | None, list[str]]:
        """Return the Go tests to run for these names, and the flags that leave out the other specs."""
        specs = sorted(filter(is_spec_name, tests or ()))
        if not tests or not specs:
            return tests, []
        suites, focus = self.ids.specs.suites, "|".join(map(spec_pattern, specs))
        go_tests = suites.union(tests).difference(specs) if suites else None
        return go_tests, [f"-ginkgo.focus={focus}"] if suites.isdisjoint(tests) and len(
            focus
        ) < _LONGEST_PATTERN else []

    def _attempt(self, arguments: list[str], seconds: float) -> tuple[process.Finished, Transcript, list[GoTestRun]]:
        done = self._start(arguments, seconds)
        transcript = read_transcript(done.output)
        culprits = _culprits(transcript, done.status)
        if done.status and culprits and transcript.had_parallel:
            # Which parallel tests are running when one takes the process down is chance. Alone, the culprit shows.
            if self.package.has_specs:  # Ginkgo refuses the flag, whose default this sets
                again = replace(self, environment={**self.environment, "GOMAXPROCS": "1"})._start(arguments, seconds)
            else:
                again = self._start([*arguments, "-test.parallel=1"], seconds)
            if again.overdue:
                return again, read_transcript(again.output), []
            if not again.status:
                return done, transcript, culprits if len({top_level(run.name) for run in culprits}) == 1 else []
            done, transcript = again, read_transcript(again.output)
            # A parallel test hands on its turn before it prints its verdict, so it may seem to be running still.
            culprits = sorted(_culprits(transcript, done.status), key=lambda run: run.resumed_at)[-1:]
        return done, transcript, culprits

    def _start(self, arguments: list[str], seconds: float) -> process.Finished:
        for_specs = FLAGS if self.package.has_specs else ()
        command = [str(self.path), *_AS_GO_TEST, "-test.v=test2json", *for_specs, *self.flags.test, *arguments]
        return process.run(
            command,
            self.folder,
            self.environment,
            self.clock,
            seconds,
            process.MEMORY_LIMIT,
            OUTPUT_LIMIT,
            self.is_overdue,
        )

    def _selection(self, tests: Collection[str] | None, settled: Collection[str]) -> list[str]:
        arguments = []
        _, slash, subtests = self.flags.last("-test.run").partition("/")
        # Where the project's own -run chooses among subtests, that still holds within each top-level test.
        wanted = "|".join(_pattern(name) + ("" if "/" in name else slash + subtests) for name in sorted(tests or ()))
        if 0 < len(wanted) < _LONGEST_PATTERN:
            arguments.append(f"-test.run={wanted}")
        if settled:
            unwanted = [self.flags.last("-test.skip"), *map(_pattern, sorted(settled))]
            arguments.append("-test.skip=" + "|".join(pattern for pattern in unwanted if pattern))
        return arguments

    def _record(
        self,
        verdicts: Verdicts,
        done: process.Finished,
        transcript: Transcript,
        culprits: list[GoTestRun],
        counts: Callable[[TestId], bool],
    ) -> list[TestId]:
        """Add one attempt to the verdicts, and return the specs that it was the first to leave unfinished."""
        verdicts.seconds += done.seconds
        verdicts.output = (verdicts.output + plain(done.output[-process.OUTPUT_LIMIT :]))[-process.OUTPUT_LIMIT :]
        steady = self.steady.of(map(self.ids.id_of, transcript.runs))
        ids = {name: steady[self.ids.id_of(name)] for name in transcript.runs}
        verdicts.runs |= {ids[name]: run for name, run in transcript.runs.items()}
        specs = read_specs(transcript, self.ids.specs, ids)
        fresh = {test: spec for test, spec in specs.items() if test not in verdicts.specs}
        verdicts.specs |= fresh
        if self.testlog:
            verdicts.opened |= opened_files(self.testlog)
        # The exit status has the last word, as under `go test`: a TestMain may forgive a failure, or add its own.
        if done.status == 0:
            return []
        cut_off = [test for test, spec in fresh.items() if not spec.ended]
        failed = transcript.innermost("FAIL") + (culprits if done.status is not None else [])
        # The test that runs a suite answers only for what fails outside its specs.
        suites = {spec.suite for test, spec in specs.items() if test in cut_off or spec.last.failed}
        excused = [run for run in failed if ids[run.name] in suites and (cut_off or run.ended)]
        excused = [run for run in excused if not (run.panicked or failure_outside_specs(run))]
        for run in excused:
            run.state = "PASS" if run.ended else run.state
        failed = [run for run in failed if run not in excused]
        red = {test: spec for test, spec in fresh.items() if spec.last.failed or (test in cut_off and done.status)}
        failures = [explain_spec(test, spec, transcript.last_words) for test, spec in red.items()]
        failures += [explain(ids[run.name], run, self.folder, transcript.last_words) for run in failed]
        verdicts.stacks |= {test: spec_stack_files(spec, transcript.stacks) for test, spec in red.items()}
        verdicts.stacks |= {ids[run.name]: stack_files(run, transcript.stacks) for run in failed}
        if done.status is None:
            suspects = cut_off or [ids[run.name] for run in culprits] or [self.package.id]
            hung = [Failure(test, False, "it ran out of time or memory") for test in suspects if counts(test)]
            verdicts.hung += hung
            verdicts.sound &= bool(culprits)
            verdicts.busy |= bool(hung) and done.busy
        elif not (failures or excused):
            message = transcript.last_words or "the test binary failed outside any test"
            failures, verdicts.sound = [Failure(self.package.id, False, message)], False
        verdicts.failures += [failure for failure in failures if counts(failure.test)]
        return cut_off


def _culprits(transcript: Transcript, status: int | None) -> list[GoTestRun]:
    """List the tests that were running when the process ended, unless one of them is known to have panicked."""
    if status == 0 or any(run.panicked for run in transcript.runs.values()):
        return []
    running = transcript.innermost("RUN")
    # A test that waits for its parallel subtests to get their turn is doing nothing.
    waiting = {run.name.rpartition("/")[0] for run in transcript.innermost("PAUSE")}
    return [run for run in running if run.name not in waiting] or running


def _pattern(name: str) -> str:
    return "/".join(f"^{re.escape(part)}$" for part in name.split("/"))

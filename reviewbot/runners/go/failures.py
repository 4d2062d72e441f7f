"""Tells why a test did not pass: by one of its checks, by a crash, or by a skip."""

import re
from contextlib import suppress
from pathlib import Path

from reviewbot.model.experiment import Failure
from reviewbot.model.ids import TestId
from reviewbot.runners.go.specs import SpecEvent, SpecRun, events_of
from reviewbot.runners.go.transcript import GoTestRun, plain

_REPORT = re.compile(r"^(?: {4})+(\S+\.go):(\d+): ?(.*(?:\n {8}.*)*)", re.MULTILINE)
_ONLY_LOGS = re.compile(r"\.Logf?\(")
# Panics that testify's suites and Ginkgo recover from.
_CRASH = re.compile(r"test panicked: .*|\[PANICKED!?\].*")
_RACE = "race detected during execution of test"
_TRACE = re.compile(r"Error Trace:.*?Error:", re.DOTALL)
_FRAME = re.compile(r"^\s+(\S.*\.go):\d+(?: \+0x.*)?$", re.MULTILINE)
_FOCUSED = "PASS | FOCUSED"
_LONGEST = 200


def explain(test: TestId, run: GoTestRun, folder: Path, last_words: str) -> Failure:
    if event := failure_outside_specs(run):
        return Failure(test, False, _one_line(f"{event.during} failed: {_spec_message(event)}"))
    if last_words == _FOCUSED and not run.ended:
        return Failure(test, False, "a spec is focused, so Ginkgo leaves out the others and fails the run")
    output = plain("".join(run.output))
    if crash := _CRASH.search(output):
        return Failure(test, False, _one_line(crash[0]))
    if _RACE in output and not run.panicked:
        return Failure(test, True, _RACE)
    for file, line, text in _REPORT.findall(output):
        # The output does not tell `t.Log` from `t.Error`, but the line that wrote it does.
        if not _ONLY_LOGS.search(_source_line(folder / file, int(line))):
            if run.panicked and not (folder / file).exists():
                continue
            return Failure(test, True, _one_line(f"{file}:{line}: {_TRACE.sub('', text)}"))
    if run.panicked or not run.ended:
        return Failure(test, False, _one_line(last_words) or "the process ended during the test")
    start = max(output.find("[FAILED]"), 0)  # Ginkgo's mark
    return Failure(test, True, _one_line(output[start:]) or "the test failed")


def explain_spec(test: TestId, spec: SpecRun, last_words: str) -> Failure:
    if not spec.ended:
        return Failure(test, False, _one_line(last_words) or "the process ended during the spec")
    return Failure(test, spec.last.state == "failed", _one_line(_spec_message(spec.last)))


def failure_outside_specs(run: GoTestRun) -> SpecEvent | None:
    return next((event for event in events_of(run.spec_frames) if event.event == "suite" and event.failed), None)


def _spec_message(event: SpecEvent) -> str:
    return f"panic: {event.panic}" if event.panic else f"{event.file}:{event.line}: {event.message}"


def spec_stack_files(spec: SpecRun, stacks: str) -> list[str]:
    return _FRAME.findall(spec.last.stack if spec.ended else stacks)


def spec_skip_message(spec: SpecRun) -> str:
    if spec.last.state == "pending":
        return "it is pending"
    return _one_line(spec.last.message) or "Ginkgo left it out, as for a focus on other specs"


def stack_files(run: GoTestRun, stacks: str) -> list[str]:
    """List the files on the stack of a test that crashed, the innermost first."""
    if event := failure_outside_specs(run):
        return _FRAME.findall(event.stack) if event.panic else []
    output = plain("".join(run.output))
    if _CRASH.search(output):
        return _FRAME.findall(output)
    return _FRAME.findall(stacks) if run.panicked or not run.ended else []


def skip_message(run: GoTestRun) -> str:
    reports = _REPORT.findall(plain("".join(run.output)))
    return _one_line(reports[-1][2]) if reports else ""


def not_built(test: TestId, output: str) -> Failure:
    """Make the failure of a whole package from the output of the command that could not build it."""
    chatter = ("#", "FAIL", "go: downloading", "go: finding")
    errors = [line for line in output.splitlines() if line.strip() and not line.startswith(chatter)]
    return Failure(test, False, _one_line(errors[0] if errors else "it does not build"))


def _source_line(file: Path, number: int) -> str:
    with suppress(OSError, IndexError):
        return file.read_bytes().split(b"\n")[number - 1].decode(errors="replace")
    return ""


def _one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST else f"{line[: _LONGEST - 1]}…"

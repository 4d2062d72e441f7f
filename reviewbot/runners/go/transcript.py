"""Reads what a test binary printed under `-test.v=test2json`, which marks the lines that frame each test."""

import re
from dataclasses import dataclass, field

_FRAME = re.compile(
    r"\x16 *(?:=== (RUN|PAUSE|CONT|NAME) *(\S*)|--- (PASS|FAIL|SKIP): (\S+) \(([\d.]+)s\)|(PASS|FAIL)$"
    r"|=== SPEC (.*))?.*\n?",
    re.MULTILINE,
)
_CONTROL = re.compile(r"[\x0e\x0f\x16]")
_PANIC = re.compile(r"^(panic|fatal error): .*", re.MULTILINE)


@dataclass
class GoTestRun:
    """This is what became of one test or subtest."""

    name: str
    state: str = "RUN"  # or PAUSE, PASS, FAIL, SKIP
    seconds: float = 0
    output: list[str] = field(default_factory=list)
    panicked: bool = False
    resumed_at: int = 0  # where in the output it last got its turn after `t.Parallel`, or else began
    spec_frames: list[str] = field(default_factory=list)  # of the Ginkgo suite that it runs

    @property
    def ended(self) -> bool:
        return self.state not in ("RUN", "PAUSE")


@dataclass(frozen=True)
class Transcript:
    runs: dict[str, GoTestRun]  # by name, in the order in which they started
    complete: bool  # the binary gave its own last word, and so was not cut off
    last_words: str  # the panic, else the last line
    stacks: str  # what followed the panic
    had_parallel: bool  # some test called `t.Parallel`

    def innermost(self, state: str) -> list[GoTestRun]:
        """List the runs that are in this state and have no subtest in it."""
        found = [run for run in self.runs.values() if run.state == state]
        parents = {parent for run in found for parent in parent_names(run.name)}
        return [run for run in found if run.name not in parents]


def parent_names(name: str) -> list[str]:
    """List the names of the tests around a subtest, the nearest first."""
    words = name.split("/")
    return ["/".join(words[:count]) for count in range(len(words) - 1, 0, -1)]


def plain(output: str) -> str:
    return _CONTROL.sub("", output)


def read_transcript(output: str) -> Transcript:
    runs: dict[str, GoTestRun] = {}
    speaker, position, complete, had_parallel = None, 0, False, False
    failing: list[GoTestRun] = []  # the latest failure, and the tests around it that failed with it
    for frame in _FRAME.finditer(output):
        if speaker:
            speaker.output.append(output[position : frame.start()])
        position = frame.end()
        event, name, verdict, ended, seconds, last_word, spec = frame.groups()
        if speaker and spec:
            speaker.spec_frames.append(spec)
        if event == "RUN":
            complete, failing = False, []
            # With -cpu a test runs several times, and one failure is enough.
            if name not in runs or runs[name].state != "FAIL":
                runs[name] = GoTestRun(name)
        speaker = runs.get(name or ended) if event or verdict else speaker
        if speaker and event in ("PAUSE", "CONT") and not speaker.ended:
            speaker.state = "PAUSE" if event == "PAUSE" else "RUN"
        if speaker and event in ("RUN", "CONT"):
            speaker.resumed_at = position
        if speaker and verdict and speaker.state != "FAIL":
            speaker.state, speaker.seconds = verdict, float(seconds)
            if verdict == "FAIL":
                around = failing and failing[-1].name.startswith(f"{ended}/")
                failing = [*failing, speaker] if around else [speaker]
        complete = complete or bool(last_word)
        had_parallel = had_parallel or event == "CONT"
    rest = plain(output[position:])
    panic = _PANIC.search(rest)
    if panic and "[recovered" in panic[0] and failing:
        failing[0].panicked = True
    elif speaker and not complete:
        speaker.output.append(rest)
    last_words = re.sub(r" \[recovered.*", "", panic[0]) if panic else rest.strip().rpartition("\n")[2].strip()
    return Transcript(runs, complete, last_words, rest[panic.end() :] if panic else "", had_parallel)

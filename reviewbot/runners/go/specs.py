"""Ginkgo's specs as tests of their own: their ids, what became of each, and the flags that choose among them."""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Literal

import msgspec

from mutators.go.instrument.probes import entry_points
from mutators.go.syntax.source import Source
from mutators.go.tests.ginkgo.specs import ADDRESS, ANY_ADDRESS, BLANKS, is_spec_name, spec_name, specs_in
from reviewbot.model.ids import TestId, in_file, name_of
from reviewbot.runners.go.packages import GoPackage
from reviewbot.runners.go.transcript import Transcript

# Ginkgo shuffles its top-level containers, by a seed that it takes from the clock.
FLAGS = ("-reviewbot.specs", "-ginkgo.seed=1", "-ginkgo.no-color")
_NOT_FAILED = ("passed", "skipped", "pending")


class SpecEvent(msgspec.Struct, frozen=True):
    """This is one frame that `guest/spec_events.go` wrote."""

    event: Literal["begin", "end", "suite"]  # the last is for a node outside the specs, such as `BeforeSuite`
    nodes: tuple[tuple[str, int, str], ...]  # the file, line and text of each container, and then of the spec
    ordered: bool
    state: str
    seconds: float
    message: str
    panic: str
    file: str  # with `line`, where it failed
    line: int
    stack: str
    during: str  # the kind of node that failed

    @property
    def failed(self) -> bool:
        return self.event != "begin" and self.state not in _NOT_FAILED


@dataclass
class SpecRun:
    """This is what became of one spec, or of several that one loop makes with the same text."""

    suite: TestId  # the Go test that ran it
    defined_as: TestId
    last: SpecEvent
    places: list[int] = field(default_factory=list)  # in the suite's order, from 1
    seconds: float = 0

    @property
    def ended(self) -> bool:
        return self.last.event == "end"

    @property
    def passed(self) -> bool:
        return self.ended and self.last.state == "passed"

    def may_depend_on(self, other: "SpecRun") -> bool:
        """Tell whether the other may come earlier in the same `Ordered` container, which Ginkgo does not name."""
        same_tree = self.last.nodes[0] == other.last.nodes[0]
        return self.last.ordered and other.last.ordered and same_tree and other.places[0] < self.places[0]


@dataclass(frozen=True)
class _File:
    definitions: Mapping[int, tuple[str, int]]  # the name and number of the spec that starts on each line
    suites: tuple[str, ...]  # the tests that call `RunSpecs`


class SpecIds:
    def __init__(self, root: Path, package: GoPackage, test_files: Iterable[str]) -> None:
        self._package = package
        paths = test_files if package.has_specs else ()
        self._files = {posixpath.basename(path): _read((root / path).read_bytes()) for path in paths}

    @property
    def suites(self) -> set[str]:
        """These Go tests plainly run the specs. One that leaves it to a helper is not among them."""
        return {name for file in self._files.values() for name in file.suites}

    def of(self, event: SpecEvent) -> tuple[TestId, TestId]:
        """Return the ids of a spec and of its definition. One from another package goes by its container's file."""
        own = [file for file, _, _ in event.nodes if file in self._files]
        path = posixpath.join(self._package.folder, own[-1]) if own else self._package.id
        text = " ".join(text for _, _, text in event.nodes)
        file, line, _ = event.nodes[-1]
        definitions = self._files[file].definitions if file in self._files else {}
        definition, number = definitions.get(line, (spec_name(text), 1))
        return in_file(path, spec_name(text, number)), in_file(path, definition)


@lru_cache(maxsize=512)
def _read(data: bytes) -> _File:
    source = Source("", data)
    definitions = {source.lines(spec.call).first: (spec.name, spec.number) for spec in reversed(specs_in(source))}
    return _File(definitions, tuple(test.name for test in entry_points(source) if b"RunSpecs" in source.raw(test.node)))


def events_of(frames: Iterable[str]) -> list[SpecEvent]:
    events = []
    for frame in frames:
        try:
            events.append(msgspec.json.decode(frame, type=SpecEvent))
        except (msgspec.DecodeError, UnicodeError):
            continue  # the process was killed while it wrote
    return events


def read_specs(transcript: Transcript, ids: SpecIds, suite_ids: Mapping[str, TestId]) -> dict[TestId, SpecRun]:
    """Return the specs of one run of a binary, in the order in which Ginkgo came to them."""
    specs: dict[TestId, SpecRun] = {}
    for run in transcript.runs.values():
        place = 0
        for event in events_of(run.spec_frames):
            if event.event == "suite":
                continue
            test, definition = ids.of(event)
            spec = specs.setdefault(test, SpecRun(suite_ids[run.name], definition, event))
            if event.event == "begin":
                place += 1
                spec.places.append(place)
            spec.seconds += event.seconds
            is_passed_over = spec.passed and event.state in ("skipped", "pending")
            if not (spec.last.failed or is_passed_over):
                spec.last = event
    return specs


def with_needed_specs(names: Collection[str], known: Mapping[TestId, SpecRun]) -> set[str]:
    """Add the specs that a named definition or Go test stands for, and those that an ordered spec builds on."""
    if not any(map(is_spec_name, names)):
        return set(names)
    wanted = {
        test: spec
        for test, spec in known.items()
        if any(name_of(owner) in names for owner in (test, spec.defined_as, spec.suite))
    }
    ordered = [spec for spec in wanted.values() if spec.last.ordered]
    earlier = [test for test, other in known.items() if any(spec.may_depend_on(other) for spec in ordered)]
    return {*names, *map(name_of, [*wanted, *earlier])}


def spec_pattern(name: str) -> str:
    """Return what `-ginkgo.focus` needs to find a spec. Ginkgo puts the suite's own description before its text."""
    text, numbered, number = name.rpartition(" #")
    if not (numbered and number.isdecimal()):
        text, number = name, ""
    words = [ADDRESS.join(map(re.escape, word.split(ANY_ADDRESS))) for word in text.split(" ")]
    own_number = f"({BLANKS}#{number})?" if number else ""
    return f"{BLANKS}{BLANKS.join(words)}{own_number}({BLANKS})?$"

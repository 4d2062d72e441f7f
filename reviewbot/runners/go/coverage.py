"""Puts probes into the module, and reads what they recorded."""

import re
import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from mutators.go.instrument import import_guest, joined
from mutators.go.instrument.probes import announce, announce_methods, announce_subtests, entry_points, probes
from mutators.go.syntax.source import Source
from mutators.model import Edit, Edits, Lines
from reviewbot.model.ids import TestId, file_of, in_file, name_of
from reviewbot.runners.go.guest import spec_hooks
from reviewbot.runners.go.names import GoTestIds, with_parents
from reviewbot.runners.go.packages import GoPackage
from reviewbot.runners.go.project import GoProject
from reviewbot.runners.go.specs import SpecRun
from reviewbot.runners.go.testlog import finished_lines
from reviewbot.runners.pace import Pace
from reviewbot.runners.protocol import TestCase

_NO_TEST = ("",)
_END_OF_A_TEST = re.compile(rb"^end\t[^\t\n]*\n", re.MULTILINE)


@dataclass(frozen=True)
class Child:
    """A test binary started this process, itself or through others, and it has the project's code in it."""

    binary: Path
    was_built: bool  # from the copy's files, by a test; else it is the test binary again, or a copy of that
    inherits: bool  # it got the test binary's environment
    is_in_a_test: bool  # some test was running when it started


def instrument(
    project: GoProject, watch: Sequence[Lines], packages: Sequence[GoPackage], rows: Collection[TestId]
) -> tuple[Edits, list[Lines]]:
    """Return the edits that add the probes, and the span of each probe in the order of their numbers."""
    root = project.setup.copies[0].root
    watched = defaultdict[str, list[Lines]](list)
    for span in watch:
        watched[span.path].append(span)
    test_files: dict[str, GoTestIds] = {}
    for package in packages:
        test_files |= dict.fromkeys(package.test_files, GoTestIds(root, package, package.test_files))
    with_rows = {path for row in rows if (own := project.suite.package_of(row)) for path in own.test_files}
    go_files = {path for path in watched if path.endswith(".go") and (root / path).is_file()}
    edits = [spec_hooks(package, "spec_probes", project.guest_import_path) for package in packages if package.has_specs]
    spans: list[Lines] = []
    for path in sorted(test_files.keys() | go_files):
        source = Source(path, (root / path).read_bytes())
        own_edits: list[Edit] = []
        if ids := test_files.get(path):
            for function in entry_points(source):
                own_edits += announce(source, function, ids.id_of(function.name))
            own_edits += announce_methods(source)
            if path in with_rows:
                own_edits += announce_subtests(source)
        for span in watched[path]:
            if found := probes(source, span, len(spans)):
                own_edits += found
                spans.append(span)
        if own_edits:
            edits += joined([import_guest(source, project.guest_import_path), *own_edits])
    return tuple(edits), spans


class EndedTests:
    """This follows a package's log as it grows, and tells the pace how many top-level tests have ended."""

    def __init__(self, log: Path, pace: Pace) -> None:
        self.stalled_for = 0.0  # seconds since a test last ended
        self._log, self._pace = log, pace
        self._position, self._ended, self._ended_at = 0, 0, time.monotonic()

    def count(self) -> int:
        """Return how many have ended since the last call."""
        with self._log.open("rb") as stream:
            stream.seek(self._position)
            lines, newline, _ = stream.read().rpartition(b"\n")
        news = len(_END_OF_A_TEST.findall(lines + newline))
        if news or not self._position:
            self._ended_at = time.monotonic()
        self._position, self._ended = self._position + len(lines + newline), self._ended + news
        self._pace.note(self, self._ended)
        return news

    def is_overdue(self) -> bool:
        """A test binary cannot be told to stop. Once the time is over, it is ended as soon as one of its tests is."""
        news = self.count()
        self.stalled_for = time.monotonic() - self._ended_at
        return self._pace.is_overdue or (self._pace.is_over and bool(news))


class Coverage:
    """Each package has a log. An owner there is a top-level test, any method or spec of its suite, and any subtest."""

    def __init__(self, spans: Sequence[Lines], specs: Mapping[TestId, SpecRun]) -> None:
        """Take the specs as the binaries with the probes ran them, since a log names a spec by its place."""
        self._spans, self._specs = spans, specs
        self._hits: dict[Lines, set[tuple[str, ...]]] = {span: set() for span in spans}
        self._methods: dict[tuple[str, str], str] = {}

    def read(self, log: Path) -> list[Child]:
        """Add what a log recorded, and return the child processes that had probes in them."""
        running: set[tuple[str, ...]] = set()
        children = []
        for line in finished_lines(log):
            match line.split("\t"):
                case ["start"]:
                    running.clear()
                case ["begin", test, method] if not method.startswith("/"):
                    running.add((test, method))
                    suite_and_name = name_of(method)
                    self._methods[test, name_of(suite_and_name)] = method
                case ["begin", *owner]:
                    running.add(tuple(owner))
                case ["end", *owner]:
                    running.discard(tuple(owner))
                case ["child", origin, inherits, binary]:
                    children.append(Child(Path(binary), origin == "source", inherits == "true", bool(running)))
                case ["hit in child", probe]:
                    # A child reports a probe once, and may live on to serve later tests.
                    self._hits[self._spans[int(probe)]] |= {*running, _NO_TEST}
                case [probe, *owner] if probe.isdecimal():
                    self._hits[self._spans[int(probe)]].add(tuple(owner))
        return children

    def method(self, test: TestId) -> TestId | None:
        """Return the id of the suite's method that this subtest runs, if it runs one."""
        return self._methods.get((with_parents(test)[-1], name_of(test).rpartition("/")[2]))

    def reached(self, tests: Sequence[TestCase]) -> dict[Lines, frozenset[TestId]]:
        """What a test runs outside its suite's methods or specs, such as their set-up, counts for each of them."""
        owned = defaultdict[tuple[str, ...], list[str]](list)
        listed = {test.id for test in tests}
        for test, spec in self._specs.items():
            if test in listed:
                top = with_parents(spec.suite)[-1]
                owned[(top,)].append(test)
                # `BeforeAll` runs as part of the first spec of an ordered container.
                earlier = filter(spec.may_depend_on, self._specs.values()) if spec.last.ordered else ()
                for place in {place for own in (spec, *earlier) if own.suite == spec.suite for place in own.places}:
                    owned[top, str(place)].append(test)
        for test in listed - self._specs.keys():
            parents = with_parents(test)
            owned[(parents[-1],)].append(test)
            for method in filter(None, map(self.method, parents)):
                owned[parents[-1], method].append(test)

        @cache
        def credited(owner: tuple[str, ...]) -> list[TestId]:
            if len(owner) == 1 or not owner[-1].startswith("/"):
                # A method that is merely called is not listed, and what it runs goes to its caller.
                return owned[owner] or owned[owner[:1]]
            # What a subtest runs counts for those in it, and for the nearest listed test of which it is a part.
            subtest, around = in_file(file_of(owner[0]), owner[-1][1:]), credited(owner[:-1])
            nearest = [outer for outer in with_parents(subtest) if outer in around][:1]
            return [*nearest, *(test for test in around if test.startswith(f"{subtest}/"))] or around

        return {
            span: frozenset(test for owner in owners for test in credited(owner)) for span, owners in self._hits.items()
        }

    @property
    def shared(self) -> frozenset[Lines]:
        return frozenset(span for span, owners in self._hits.items() if _NO_TEST in owners)

    @property
    def files_run(self) -> set[str]:
        return {span.path for span, owners in self._hits.items() if owners}

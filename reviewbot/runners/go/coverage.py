"""Putting probes into the module, and reading what they recorded."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mutators.go.instrument import import_guest
from mutators.go.instrument.probes import announce, announce_methods, entry_points, probes
from mutators.go.syntax.source import Source
from mutators.model import Edit, Edits, Lines
from reviewbot.runners.go.guest import guest_file
from reviewbot.runners.go.names import GoTestIds, with_parents
from reviewbot.runners.go.packages import GoPackage
from reviewbot.runners.go.project import GoProject
from reviewbot.runners.protocol import TestCase


def instrument(project: GoProject, watch: Sequence[Lines], packages: Sequence[GoPackage]) -> tuple[Edits, list[Lines]]:
    """The edits, and the spans that got a probe, by its number."""
    root = project.setup.copies[0].root
    watched = defaultdict[str, list[Lines]](list)
    for span in watch:
        watched[span.path].append(span)
    names = {
        path: each
        for package in packages
        for each in [GoTestIds(root, package, package.test_files)]
        for path in package.test_files
    }
    edits: list[Edit] = []
    spans: list[Lines] = []
    for path in sorted(names.keys() | {path for path in watched if path.endswith(".go") and (root / path).is_file()}):
        source, own = Source(path, (root / path).read_bytes()), list[Edit]()
        for function in entry_points(source) if path in names else ():
            own += announce(source, function, names[path].id_of(function.name))
        own += announce_methods(source) if path in names else []
        for span in watched[path]:
            if found := probes(source, span, len(spans)):
                own += found
                spans.append(span)
        edits += _joined([import_guest(source, project.guest_import_path), *own]) if own else []
    return (*edits, guest_file(project.setup.project, "probes", len(spans))), spans


def _joined(edits: Sequence[Edit]) -> list[Edit]:
    """Two closing braces at one place are both meant, where `apply` would take them for one edit given twice."""
    texts = defaultdict[Edit, bytes](bytes)
    for edit in edits:
        texts[replace(edit, text=b"")] += edit.text
    return [replace(place, text=text) for place, text in texts.items()]


class Coverage:
    """The guest's log. A line holds a probe's number or "enter", then any top-level test, then any suite's method."""

    def __init__(self, log: Path, spans: Sequence[Lines]) -> None:
        self._hits: dict[Lines, set[tuple[str, ...]]] = {span: set() for span in spans}
        self._methods: dict[tuple[str, str], str] = {}
        for line in log.read_text(encoding="utf-8", errors="surrogateescape").splitlines():
            event, *owner = line.split("\t")
            if event == "enter":
                self._methods[owner[0], owner[1].rpartition("::")[2]] = owner[1]
            else:
                self._hits[spans[int(event)]].add(tuple(owner))

    def method(self, test: str) -> str | None:
        """The id of the suite's method that a subtest is."""
        return self._methods.get((with_parents(test)[-1], test.rpartition("/")[2]))

    def reached(self, tests: Sequence[TestCase]) -> dict[Lines, frozenset[str]]:
        """What a test runs outside its suite's methods, such as their set-up, counts for each of them."""
        owned = defaultdict[tuple[str, ...], list[str]](list)
        for test in tests:
            top = with_parents(test.id)[-1]
            owned[(top,)].append(test.id)
            owned[top, test.defined_as].append(test.id)
        # A method that is merely called is not listed, and what it runs goes to its caller.
        return {
            span: frozenset(test for owner in owners for test in owned[owner] or owned[owner[:1]])
            for span, owners in self._hits.items()
        }

    @property
    def shared(self) -> frozenset[Lines]:
        return frozenset(span for span, owners in self._hits.items() if ("",) in owners)

"""Turns the name that Go knows a test by into its id, which also holds the file that defines it."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from mutators.go.instrument.probes import entry_points
from mutators.go.syntax.source import Source
from reviewbot.model.ids import TestId, file_of, in_file, name_of
from reviewbot.runners.go.packages import GoPackage
from reviewbot.runners.go.specs import SpecIds
from reviewbot.runners.go.transcript import parent_names

_VARYING = "(varying name "  # no real name has a space, as Go puts "_" for it


class GoTestIds:
    def __init__(self, root: Path, package: GoPackage, test_files: Collection[str]) -> None:
        self.specs = SpecIds(root, package, test_files)
        self._fallback = package.id
        self._files: dict[str, str] = {}
        for path in test_files:
            for name in _defined_in((root / path).read_bytes()):
                self._files.setdefault(name, path)

    @property
    def names(self) -> list[str]:
        """List the package's top-level tests, in the order of their files."""
        return list(self._files)

    def id_of(self, name: str) -> TestId:
        return in_file(self._files.get(top_level(name), self._fallback), name)


class SteadyIds:
    """A subtest that one run had and another has not may be named after a drawn value. It goes by its place instead."""

    def __init__(self, known: Collection[TestId] = (), folders: Sequence[Path] = ()) -> None:
        """Take the tests of one run. A name that holds one of these folders would be another in another copy."""
        paths = [str(folder).replace(" ", "_") for folder in folders]
        self._steady = {test for test in known if not any(path in name_of(test) for path in paths)}
        self._with_subtests = {outer for test in known for outer in with_parents(test)[1:]}

    def of(self, tests: Iterable[TestId]) -> dict[TestId, TestId]:
        """Map the tests of another run, in the order in which they started, to the ids that they go by."""
        ids: dict[TestId, TestId] = {}
        places = Counter[TestId]()
        for test in tests:
            parent = next((outer for outer in with_parents(test)[1:] if outer in ids), None)
            if parent and ids[parent] != parent:
                ids[test] = ids[parent] + test.removeprefix(parent)
            elif parent and parent in self._with_subtests and test not in self._steady:
                places[parent] += 1
                ids[test] = f"{parent}/{_VARYING}{places[parent]})"
            else:
                ids[test] = test
        return ids


def has_varying_name(test: TestId) -> bool:
    return _VARYING in name_of(test)


def top_level(name: str) -> str:
    return name.partition("/")[0]


def with_parents(test: TestId) -> list[TestId]:
    """List a test, then the tests around it. Unlike `lineage`, this takes "[" for part of a subtest's name."""
    path = file_of(test)
    return [test, *(in_file(path, name) for name in parent_names(name_of(test)))]


@lru_cache(maxsize=512)
def _defined_in(data: bytes) -> tuple[str, ...]:
    return tuple(function.name for function in entry_points(Source("", data)))

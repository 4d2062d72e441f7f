"""Turns the name that Go knows a test by into its id, which also holds the file that defines it."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from mutators.go.instrument.probes import entry_points
from mutators.go.syntax.source import Source
from reviewbot.model.ids import TestId, file_of, in_file, name_of
from reviewbot.runners.go.packages import GoPackage
from reviewbot.runners.go.transcript import parent_names


class GoTestIds:
    def __init__(self, root: Path, package: GoPackage, test_files: Iterable[str]) -> None:
        self._fallback = package.id
        self._files: dict[str, str] = {}
        for path in test_files:
            for name in _defined_in((root / path).read_bytes()):
                self._files.setdefault(name, path)

    def id_of(self, name: str) -> TestId:
        return in_file(self._files.get(top_level(name), self._fallback), name)


def top_level(name: str) -> str:
    return name.partition("/")[0]


def with_parents(test: TestId) -> list[TestId]:
    """List a test, then the tests around it. Unlike `lineage`, this takes "[" for part of a subtest's name."""
    path = file_of(test)
    return [test, *(in_file(path, name) for name in parent_names(name_of(test)))]


@lru_cache(maxsize=512)
def _defined_in(data: bytes) -> tuple[str, ...]:
    return tuple(function.name for function in entry_points(Source("", data)))

"""A test's id, which adds the file that defines it to the name that Go knows it by."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from mutators.go.instrument.probes import entry_points
from mutators.go.syntax.source import Source
from reviewbot.runners.go.packages import Package
from reviewbot.runners.go.transcript import lineage


class Names:
    def __init__(self, root: Path, package: Package, test_files: Iterable[str]) -> None:
        self._fallback = package.id
        self._files: dict[str, str] = {}
        for path in test_files:
            for name in _defined_in((root / path).read_bytes()):
                self._files.setdefault(name, path)

    def id(self, name: str) -> str:
        return f"{self._files.get(top_level(name), self._fallback)}::{name}"


def top_level(name: str) -> str:
    return name.partition("/")[0]


def go_name(test: str) -> str:
    """Empty for the id of a whole package."""
    return test.partition("::")[2]


def holders(test: str) -> list[str]:
    """A subtest's id, then those of the tests around it."""
    path, separator, name = test.partition("::")
    return [path + separator + each for each in lineage(name)]


@lru_cache(maxsize=512)
def _defined_in(data: bytes) -> tuple[str, ...]:
    return tuple(function.name for function in entry_points(Source("", data)))

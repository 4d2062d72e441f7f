"""Undoes what tests write. On a large repository, cleaning the whole copy costs more than a quick run of tests."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from reviewbot.change.copy import Copy
from reviewbot.runners.go.packages import GoPackage


class Cleaner:
    def __init__(self) -> None:
        self._maybe_dirty: set[Copy] = set()

    @contextmanager
    def thorough(self, copy: Copy) -> Iterator[None]:
        """Make sure that the whole copy is clean, both before and after a run."""
        if copy in self._maybe_dirty:
            clean(copy)
            self._maybe_dirty.discard(copy)
        try:
            yield
        finally:
            clean(copy)

    @contextmanager
    def quick(self, copy: Copy, packages: Collection[GoPackage], tests_write: bool) -> Iterator[None]:
        """Clean up only if these packages' own files show a need. Anything else waits for the next thorough run."""
        before = _time_stamps(copy, packages)
        try:
            yield
        finally:
            self._maybe_dirty.add(copy)
            if tests_write or _time_stamps(copy, packages) != before or any(copy.temporary.iterdir()):
                clean(copy)

    def close(self) -> None:
        while self._maybe_dirty:
            clean(self._maybe_dirty.pop())


def clean(copy: Copy) -> bool:
    """Restore a copy, and tell whether its tree had been written to."""
    copy.clear_temporary()  # a test that crashes leaves its temporary files
    return copy.restore()


def _time_stamps(copy: Copy, packages: Collection[GoPackage]) -> dict[Path, int]:
    stamps = {}
    for package in packages:
        folder = copy.root / package.folder
        for path in (*folder.glob("*"), *folder.glob("testdata/**/*")):
            stamps[path] = path.lstat().st_mtime_ns if os.path.isfile(path) else 0
    return stamps

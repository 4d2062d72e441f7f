"""Undoing what tests write. On a large repository a full sweep costs more than a quick trial."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from reviewbot.change.copy import Copy
from reviewbot.runners.go.packages import Package


class Tidiness:
    def __init__(self) -> None:
        self.tests_write = True  # until a run at head shows that they leave nothing behind
        self._unswept: set[Copy] = set()

    @contextmanager
    def thorough(self, copy: Copy) -> Iterator[None]:
        if copy in self._unswept:
            sweep(copy)
            self._unswept.discard(copy)
        try:
            yield
        finally:
            sweep(copy)

    @contextmanager
    def quick(self, copy: Copy, packages: Collection[Package]) -> Iterator[None]:
        """Looks only at the packages' own files. The rest waits for the next thorough run."""
        before = _stamps(copy, packages)
        try:
            yield
        finally:
            self._unswept.add(copy)
            if self.tests_write or _stamps(copy, packages) != before or any(copy.temporary.iterdir()):
                sweep(copy)

    def close(self) -> None:
        while self._unswept:
            sweep(self._unswept.pop())


def sweep(copy: Copy) -> bool:
    """Says whether the tree had been written to. A test that crashes also leaves its temporary files."""
    shutil.rmtree(copy.temporary, ignore_errors=True)
    copy.temporary.mkdir(exist_ok=True)
    return copy.restore()


def _stamps(copy: Copy, packages: Collection[Package]) -> set[tuple[Path, int]]:
    folders = [copy.root / package.folder for package in packages]
    paths = (path for folder in folders for pattern in ("*", "testdata/**/*") for path in folder.glob(pattern))
    return {(path, path.lstat().st_mtime_ns if path.is_file() else 0) for path in paths}

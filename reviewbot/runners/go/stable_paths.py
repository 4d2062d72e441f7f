"""Gives each copy a path that Go has seen before.

Go's build cache is keyed on a package's directory, so a new temporary folder would compile the whole module, and
its `vendor`, in every review. `-trimpath` cures that, but breaks tests that find their files with `runtime.Caller`.
Instead a copy is reached through a link whose path is the same from one review to the next.
"""

import itertools
import sys
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

from reviewbot.change.copy import Copy
from reviewbot.folders import cache_folder


class StablePaths:
    def __init__(self) -> None:
        self._roots: dict[Path, Path] = {}
        self._held = ExitStack()
        self._lock = threading.Lock()

    def root(self, copy: Copy) -> Path:
        with self._lock:
            if copy.root not in self._roots:
                self._roots[copy.root] = self._link(copy.root)
            return self._roots[copy.root]

    def close(self) -> None:
        self._held.close()

    def _link(self, root: Path) -> Path:
        if sys.platform == "win32":
            return root
        import fcntl

        folder = cache_folder("go")
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            for number in itertools.count():
                lock = self._held.enter_context((folder / f"{number}.lock").open("w"))
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    continue
                link = folder / str(number)
                link.unlink(missing_ok=True)
                # To the parent, because `filepath.Walk` does not enter a root that is a link.
                link.symlink_to(root.parent)
                self._held.callback(link.unlink, missing_ok=True)
                return link / root.name
        return root

"""The tests as they were at the merge base. Most reviews never need them, so nothing starts until one does."""

import threading
from contextlib import ExitStack

from reviewbot.change.projects import Project
from reviewbot.change.tree import GitTree
from reviewbot.errors import NoVerdictError
from reviewbot.lab.bench import Bench
from reviewbot.lab.workshop import Workshop
from reviewbot.runners.protocol import Trial


class MergeBase(ExitStack):
    def __init__(self, workshop: Workshop, project: Project, tree: GitTree) -> None:
        super().__init__()
        self._workshop, self._project, self._tree = workshop, project, tree
        self._bench: Bench | None = None
        self._lock = threading.Lock()

    def passing(self, tests: tuple[str, ...] | None) -> frozenset[str]:
        """Of these tests, or of the whole suite."""
        with self._lock:
            try:
                if self._bench is None:
                    copies = self._workshop.copies(self._tree, 1)
                    self._bench = self.enter_context(self._workshop.bench(self._project, copies))
                return self._bench.run(Trial(tests=tests, fresh=True, keep_going=True)).passed
            except (NoVerdictError, FileNotFoundError):  # the project is new, or did not start then
                return frozenset()

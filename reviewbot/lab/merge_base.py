"""The tests as they were at the merge base. Most reviews never need them, so nothing starts until one does."""

import threading
from contextlib import ExitStack

from reviewbot.change.copy import Copy
from reviewbot.change.projects import Project
from reviewbot.change.tree import GitTree
from reviewbot.errors import NoVerdictError
from reviewbot.lab.workspace import Workspace
from reviewbot.model.ids import TestId
from reviewbot.runners.protocol import Runner
from reviewbot.runners.scenario import PlainScenario, PlainTests, Result, WholeSuite


class MergeBase:
    def __init__(self, workspace: Workspace, project: Project, tree: GitTree) -> None:
        self._workspace, self._project, self._tree = workspace, project, tree
        self._opened: tuple[Runner, Copy] | None = None
        self._closers = ExitStack()
        self._lock = threading.Lock()

    def run(self, tests: tuple[TestId, ...]) -> Result:
        return self._run(PlainTests((), tests, keep_going=True)) if tests else Result("finished")

    def passing_in_the_suite(self, scope: tuple[TestId, ...] | None) -> frozenset[TestId]:
        """Run the whole suite, or the tests that stand in for it."""
        return (self._run(WholeSuite((), keep_going=True)) if scope is None else self.run(scope)).passed

    def close(self) -> None:
        self._closers.close()

    def _run(self, scenario: PlainScenario) -> Result:
        with self._lock:
            try:
                if self._opened is None:
                    (copy,) = self._workspace.copies(self._tree, 1)
                    self._opened = self._closers.enter_context(self._workspace.runner(self._project, [copy])), copy
                runner, copy = self._opened
                return runner.run(scenario, copy)
            except (NoVerdictError, FileNotFoundError):  # the project is new, or its suite did not start then
                return Result("broken")

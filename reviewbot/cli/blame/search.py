"""Traces a bug, through a test that reproduces it, to a commit and then to its sites."""

import time
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from mutators.model import Site, Sources
from mutators.prose import code
from reviewbot.change.layout import project_folder
from reviewbot.change.model import Target
from reviewbot.change.partial import with_all_files
from reviewbot.change.patches import patch
from reviewbot.change.projects import Project
from reviewbot.change.reading import first_parents, read_change
from reviewbot.change.tree import GitTree
from reviewbot.config import load_config
from reviewbot.errors import UsageError
from reviewbot.lab.options import Listener, Options
from reviewbot.lab.plan import putting_back
from reviewbot.lab.tests.regressions import culprit_sites
from reviewbot.lab.workspace import Workspace
from reviewbot.languages import language_of
from reviewbot.model.ids import file_of
from reviewbot.review import read
from reviewbot.runners.clock import Clock
from reviewbot.runners.janitor import scratch_folder, watched
from reviewbot.runners.scenario import PlainTests, Result

_SLACK_SECONDS = 30


@dataclass(frozen=True)
class Culprit:
    commit: str
    subject: str
    failure: str
    sites: list[Site]
    revert: str  # a patch at that commit


def blame(test: str, target: Target, python: Path | None, listener: Listener) -> Culprit:
    """Find the culprit, running the working tree's version of the test's file at each commit."""
    with scratch_folder() as scratch, watched(scratch):
        change = read_change(target, scratch)
        search = _Search(test, target, change.head, Workspace(scratch, target.checkout, python, Clock(), listener))
        commits = first_parents(change)
        listener.stage("Running the test at both ends")
        began = time.monotonic()
        at_base = search.run_at(change.base.commit)
        search.limit = _SLACK_SECONDS + 5 * (time.monotonic() - began)
        at_head = search.run_at(change.head.commit)
        if at_head.green:
            cause = f"{code(test)} {'passes' if at_head.passed else 'was not found, or is skipped,'} at the head."
            raise UsageError("not-a-regression", cause, "Name a test that shows the bug.", at_head.output)
        if not at_base.green or not at_base.passed:
            cause = f"{code(test)} does not pass at {code(target.base_name)} either."
            raise UsageError("not-a-regression", cause, "Name an earlier base, where it worked.", at_base.output)
        listener.stage("Bisecting the commits")
        ids = [commit for commit, _ in commits]
        first_red = bisect_left(ids, True, hi=len(ids) - 1, key=lambda commit: not search.run_at(commit).green)
        commit, subject = commits[first_red]
        listener.stage("Putting that commit's sites back")
        parent = ids[first_red - 1] if first_red else change.base.commit
        sites, revert = search.sites(replace(target, base=parent, head=commit))
        return Culprit(
            commit, subject, at_head.failures[0].message if at_head.failures else "a time-out", sites, revert
        )


class _Search:
    def __init__(self, test: str, target: Target, head: GitTree, workspace: Workspace) -> None:
        self.test, self.target, self.workspace = test, target, workspace
        self.path = file_of(test)
        language = language_of(self.path)
        if language is None or not (target.repository / self.path).is_file():
            cure = "Name it as `path/to/test_file.py::test_name` or `pkg/file_test.go::TestName`."
            raise UsageError("unknown-test", f"{code(self.path)} is not a test file in this checkout.", cure)
        folder = project_folder(head, str(Path(self.path).parent), language)
        unchanged = Sources(folder, (), (), head, head, is_test=lambda path: path == self.path)
        self.project = Project(folder, language, load_config(head.read, folder), unchanged)
        self.limit = self.project.config.budget  # for one run

    def run_at(self, commit: str) -> Result:
        repository = with_all_files(self.target.repository, [commit], self.workspace.scratch)
        with self._running(self.project, GitTree(repository, commit)) as run:
            return run(PlainTests((), (self.test,)))

    def sites(self, commit: Target) -> tuple[list[Site], str]:
        change, files, _ = read(commit, Options(), self.workspace.folder())
        for project in files.projects:
            if project.language == self.project.language:
                analysis = project.language.mutators().analyse(project.sources)
                with self._running(replace(project, folder=self.project.folder), change.head) as run:
                    if sites := culprit_sites(run, analysis, self.test):
                        return sites, patch(change.head, putting_back(analysis, sites))
        return [], ""

    @contextmanager
    def _running(self, project: Project, tree: GitTree) -> Iterator[Callable[[PlainTests], Result]]:
        (copy,) = self.workspace.copies(tree, 1)
        (copy.root / self.path).unlink(missing_ok=True)
        copy.carry({self.path: self.target.repository / self.path})
        with self.workspace.runner(project, [copy]) as runner:
            yield partial(self.workspace.run_within, self.limit, runner, copy)

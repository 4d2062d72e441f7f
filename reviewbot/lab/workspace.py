"""Makes private copies of a commit, and opens runners in them."""

import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from reviewbot.change.copy import Copy
from reviewbot.change.projects import Project
from reviewbot.change.tree import GitTree
from reviewbot.change.untracked import needed_from
from reviewbot.lab.options import Listener
from reviewbot.runners.clock import Clock, OutOfTimeError
from reviewbot.runners.janitor import temporary_folder
from reviewbot.runners.protocol import Runner, Setup
from reviewbot.runners.registry import open_runner
from reviewbot.runners.scenario import PlainScenario, Result


@dataclass(frozen=True)
class Workspace:
    scratch: Path
    checkout: Path | None
    python: Path | None
    clock: Clock
    listener: Listener
    environments: dict[str, Path] = field(default_factory=dict)  # as in `Setup`

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch, prefix=""))

    def carried_files(self, tree: GitTree) -> dict[str, Path]:
        """Return the files of the user's checkout that a copy of `tree` gets although no commit holds them."""
        return needed_from(self.checkout, tree, self.scratch) if self.checkout else {}

    def copies(self, tree: GitTree, number: int) -> list[Copy]:
        carried = self.carried_files(tree)

        def make_copy(_: int) -> Copy:
            copy = Copy(tree.repository, tree.commit, self.folder(), temporary_folder(self.scratch))
            copy.carry(carried)
            return copy

        with ThreadPoolExecutor(number) as threads:
            return list(threads.map(make_copy, range(number)))

    @contextmanager
    def runner(self, project: Project, copies: list[Copy], verbose: bool = False) -> Iterator[Runner]:
        changed = tuple(path for path in project.changed if (copies[0].root / path).exists())
        files = (*project.sources.production, *project.sources.tests)
        production = [file.path for file in project.sources.production if file.path in changed]
        setup = Setup(
            project=project.folder,
            changed=changed,
            production=tuple(path for path in production if path not in project.tentative),
            tentative=tuple(path for path in production if path in project.tentative),
            texts=tuple(file.path for file in project.texts),
            changed_data=(*project.data, *(file.path for file in files if file.path not in changed)),
            copies=copies,
            checkout=self.checkout,
            scratch=self.folder(),
            config=project.config,
            python=self.python,
            clock=self.clock,
            say=self.listener.say,
            environments=self.environments,
            verbose=verbose,
            stage=self.listener.stage,
            advance=self.listener.advance,
        )
        with closing(open_runner(project.language, setup)) as runner:
            yield runner

    def run_within(self, seconds: float, runner: Runner, copy: Copy, scenario: PlainScenario) -> Result:
        """Run with a time limit of the caller's own, since a runner with no session has none."""
        self.clock.restart(seconds)
        try:
            return runner.run(scenario, copy)
        except OutOfTimeError:
            return Result("timeout")
        finally:
            self.clock.restart(float("inf"))

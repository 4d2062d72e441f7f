"""Private copies, and the runners that work in them."""

import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from reviewbot.change.copy import Copy
from reviewbot.change.projects import Project
from reviewbot.change.tree import GitTree
from reviewbot.change.untracked import needed_from
from reviewbot.lab.bench import Bench
from reviewbot.lab.options import Listener
from reviewbot.runners.clock import Clock
from reviewbot.runners.protocol import Setup


@dataclass(frozen=True)
class Workshop:
    scratch: Path
    checkout: Path | None
    python: Path | None
    clock: Clock
    listener: Listener

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch, prefix=""))

    def carried(self, tree: GitTree) -> dict[str, Path]:
        return needed_from(self.checkout, tree) if self.checkout else {}

    def copies(self, tree: GitTree, number: int) -> list[Copy]:
        extra = self.carried(tree)

        def make(_: int) -> Copy:
            copy = Copy(tree.repository, tree.commit, self.folder())
            copy.carry(extra)
            return copy

        with ThreadPoolExecutor(number) as pool:
            return list(pool.map(make, range(number)))

    @contextmanager
    def bench(self, project: Project, copies: list[Copy]) -> Iterator[Bench]:
        changed = tuple(path for path in project.changed if (copies[0].root / path).exists())
        setup = Setup(
            project=project.folder,
            changed=changed,
            production=tuple(file.path for file in project.sources.production if file.path in changed),
            copies=copies,
            checkout=self.checkout,
            scratch=self.folder(),
            config=project.config,
            python=self.python,
            clock=self.clock,
            say=self.listener.say,
        )
        with closing(project.language.open_runner(setup)) as runner:
            yield Bench(runner, copies, self.clock)

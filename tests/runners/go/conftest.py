from dataclasses import dataclass

import pytest

from mutators.model import Edit, Lines
from reviewbot.change.copy import Copy
from reviewbot.config import Config
from reviewbot.runners.clock import Clock
from reviewbot.runners.go import open_runner
from reviewbot.runners.protocol import Runner, Setup, Trial


@dataclass
class Bench:
    """A runner on a committed module."""

    runner: Runner
    copies: list[Copy]

    def edit(self, path, old, new):
        data = (self.copies[0].root / path).read_bytes()
        assert data.count(old.encode()) == 1, old
        start = data.index(old.encode())
        return (Edit(path, start, start + len(old.encode()), new.encode()),)

    def line(self, path, text):
        lines = (self.copies[0].root / path).read_text().splitlines()
        (number,) = (number for number, line in enumerate(lines, 1) if text in line)
        return Lines(path, number, number)

    def run(self, edits=(), tests=None, worker=0, **options):
        return self.runner.run(Trial(edits, tests, **options), self.copies[worker])

    def colours(self):
        return {test.id: test.colour for test in self.runner.survey([]).tests}


@pytest.fixture
def go_module(repo, tmp_path):
    runners = []

    def make(files, changed=None, project="", workers=1, **settings):
        commit = repo.commit({f"{project}/go.mod".lstrip("/"): "module example.com/m\n\ngo 1.21\n", **files})
        copies = [Copy(repo.root, commit, tmp_path / f"copy{len(runners)}-{number}") for number in range(workers)]
        changed = changed or [path for path in files if path.endswith(".go")]
        scratch = tmp_path / f"scratch{len(runners)}"
        setup = Setup(project, tuple(changed), copies, repo.root, scratch, Config(**settings), None, Clock(300), print)
        runners.append(open_runner(setup))
        return Bench(runners[-1], copies)

    yield make
    for runner in runners:
        runner.close()

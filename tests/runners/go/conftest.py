from dataclasses import replace

import pytest

from reviewbot.change.copy import Copy
from reviewbot.config import Config
from reviewbot.runners.clock import Clock
from reviewbot.runners.go import open_runner
from reviewbot.runners.protocol import Setup
from tests.runners.support import Driver


@pytest.fixture
def go_module(repo, tmp_path):
    runners = []

    def make(files, changed=None, project="", workers=1, data=(), tentative=(), **settings):
        commit = repo.commit({f"{project}/go.mod".lstrip("/"): "module example.com/m\n\ngo 1.21\n", **files})
        copies = [Copy(repo.root, commit, tmp_path / f"copy{len(runners)}-{number}") for number in range(workers)]
        if changed is None:
            changed = [path for path in files if path.endswith(".go")]
        scratch = tmp_path / f"scratch{len(runners)}"
        setup = Setup(project, tuple(changed), copies, repo.root, scratch, Config(**settings), None, Clock(300), print)
        runners.append(open_runner(replace(setup, changed_data=tuple(data), tentative=tuple(tentative))))
        return Driver(runners[-1], copies)

    yield make
    for runner in runners:
        runner.close()

"""Drives a runner directly, as the lab would."""

import sys
from contextlib import closing, contextmanager
from pathlib import Path

from mutators.model import Edit, Lines
from reviewbot.runners import pytest as python_runner
from tests.python_support import setup_for


class Driver:
    def __init__(self, runner, copies):
        self.runner, self.copies = runner, copies
        self.session = None

    def edit(self, path, old, new):
        data = (self.copies[0].root / path).read_bytes()
        assert data.count(old.encode()) == 1, old
        start = data.index(old.encode())
        return (Edit(path, start, start + len(old.encode()), new.encode()),)

    def line(self, path, text):
        lines = (self.copies[0].root / path).read_text().splitlines()
        (number,) = (number for number, line in enumerate(lines, 1) if text in line)
        return Lines(path, number, number)

    def start(self, watch=(), rows=()):
        self.session = self.runner.start(watch, rows)
        return self.session.survey

    def run(self, scenario, worker=0):
        """Run in the session if one has been started, and else without."""
        return (self.session or self.runner).run(scenario, self.copies[worker])


def colours(survey):
    return {test.id: test.colour for test in survey.tests}


def red_tests(result):
    return [failure.test for failure in result.failures]


@contextmanager
def drive_pytest(repo, files, python=sys.executable, changed=None, **options):
    """Commit these files. By default, each Python file among them that is not a test counts as changed."""
    repo.commit(files)
    if changed is None:
        changed = tuple(path for path in files if path.endswith(".py") and not path.startswith(("test_", "conftest")))
    setup = setup_for(repo, Path(python), changed=changed, **options)
    with closing(python_runner.open_runner(setup)) as runner:
        yield Driver(runner, setup.copies)

from contextlib import ExitStack

import pytest

from tests.python_support import start_afresh
from tests.runners.support import drive_pytest


@pytest.fixture(autouse=True)
def no_active_environment(monkeypatch):
    start_afresh(monkeypatch)


@pytest.fixture
def python_project(repo):
    with ExitStack() as stack:
        yield lambda files, **options: stack.enter_context(drive_pytest(repo, files, **options))

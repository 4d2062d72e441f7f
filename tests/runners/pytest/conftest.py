from contextlib import ExitStack

import pytest

from tests.python_support import start_afresh
from tests.runners.support import drive_pytest
from tests.support import Repo


@pytest.fixture(autouse=True)
def no_active_environment(monkeypatch):
    start_afresh(monkeypatch)


@pytest.fixture
def python_project(repo):
    with ExitStack() as stack:
        yield lambda files, **options: stack.enter_context(drive_pytest(repo, files, **options))


@pytest.fixture(scope="module")
def shared_project(tmp_path_factory):
    """Open projects that serve a whole module of tests."""
    with ExitStack() as stack:
        start_afresh(stack.enter_context(pytest.MonkeyPatch.context()))

        def open_project(files, **options):
            return stack.enter_context(drive_pytest(Repo(tmp_path_factory.mktemp("shared") / "repo"), files, **options))

        yield open_project

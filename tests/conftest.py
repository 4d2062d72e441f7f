import os

import pytest

from tests.support import Repo


@pytest.fixture(autouse=True, scope="session")
def no_plugins():
    """This suite's own plugins would slow every start of the pytest under review."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        yield


@pytest.fixture(autouse=True)
def private_environment(tmp_path_factory, monkeypatch):
    """No test reads the developer's cache or tokens, or takes itself to be a step of a workflow."""
    monkeypatch.setenv("GOCACHE", os.environ.get("GOCACHE") or os.path.expanduser("~/.cache/go-build"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
    for name in [name for name in os.environ if name.startswith(("GITHUB_", "GH_"))]:
        monkeypatch.delenv(name)


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")

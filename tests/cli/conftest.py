import pytest

from tests.python_support import start_afresh
from tests.support import InProcessRepo


@pytest.fixture(autouse=True)
def no_active_environment(monkeypatch):
    start_afresh(monkeypatch)


@pytest.fixture
def repo(tmp_path):
    return InProcessRepo(tmp_path / "repo")

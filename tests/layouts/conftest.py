import pytest

from tests.python_support import start_afresh


@pytest.fixture(autouse=True)
def no_active_environment(monkeypatch):
    start_afresh(monkeypatch)

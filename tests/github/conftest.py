import json
import os
from dataclasses import dataclass

import pytest

from reviewbot.github import client, server
from tests.github.fake import FakeGitHub
from tests.in_process import reviewbot


@pytest.fixture(autouse=True)
def no_login_and_no_pauses(monkeypatch, tmp_path):
    monkeypatch.setenv("GH_CONFIG_DIR", str(tmp_path / "gh"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(client, "PAUSES", (0, 0))
    server._token_from_gh.cache_clear()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    fake = FakeGitHub(tmp_path / "hub")
    monkeypatch.setenv("GITHUB_API_URL", fake.api)
    yield fake
    fake.close()


@pytest.fixture
def in_actions(hub, tmp_path, monkeypatch):
    """Makes the test a step of a workflow that the given event started."""

    def enter(name, **event):
        (tmp_path / "event.json").write_text(json.dumps(event))
        for variable, value in {
            "ACTIONS": "true",
            "EVENT_NAME": name,
            "EVENT_PATH": tmp_path / "event.json",
            "REPOSITORY": hub.name,
            "SERVER_URL": hub.web,
            "OUTPUT": tmp_path / "output",
            "STEP_SUMMARY": tmp_path / "summary",
        }.items():
            monkeypatch.setenv(f"GITHUB_{variable}", str(value))

    return enter


@dataclass
class Done:
    status: int
    output: str


@pytest.fixture
def command():
    def run(*args):
        done = reviewbot(*args)
        return Done(done.returncode, done.stdout + done.stderr)

    return run

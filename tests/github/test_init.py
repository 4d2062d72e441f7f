import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
import yaml

from reviewbot.github import workflows
from tests.github.runner import ACTION, ROOT


@pytest.fixture
def init(repo, command, monkeypatch):
    repo.commit({"src/a.py": ""})
    monkeypatch.chdir(repo.root / "src")
    return lambda *options: command("init", *options)


def written(repo):
    return {path.name: path.read_text() for path in repo.root.glob(".github/workflows/*")}


def installed_from(monkeypatch, origin):
    found = SimpleNamespace(read_text=lambda name: origin and json.dumps(origin))
    monkeypatch.setattr(workflows, "distribution", lambda name: found)


def test_the_action_is_the_commit_that_was_installed(repo, init, monkeypatch):
    origin = {"url": "https://me:secret@github.com/someone/reviewbot.git", "vcs_info": {"commit_id": "a" * 40}}
    installed_from(monkeypatch, origin)
    assert init().status == 0
    assert sorted(written(repo)) == ["reviewbot-comment.yml", "reviewbot-reply.yml", "reviewbot.yml"]
    assert f"uses: {ACTION}\n" in written(repo)["reviewbot.yml"]


@pytest.mark.parametrize(
    "origin",
    [None, {"url": "file:///src/reviewbot"}, {"url": "https://git.example/a/b", "vcs_info": {"commit_id": "a"}}],
)
def test_no_home_is_invented_for_the_action(repo, init, monkeypatch, origin):
    installed_from(monkeypatch, origin)
    done = init()
    assert (done.status, "--action owner/repo@" in done.output, written(repo)) == (2, True, {})


@pytest.mark.parametrize("action", ["someone/reviewbot", "a/b@c\nrun: d", "reviewbot@v1"])
def test_a_malformed_action_is_refused(init, action):
    assert "error[bad-action]" in init("--action", action).output


def test_nothing_is_overwritten_unasked(repo, init):
    init("--action", ACTION)
    assert init("--action", ACTION).status == 0
    before = written(repo)
    assert (init("--action", ACTION, "--forks").status, written(repo)) == (2, before)
    assert init("--action", ACTION, "--forks", "--force").status == 0
    assert "reviewbot-post.yml" in written(repo)
    assert "Delete `reviewbot-post.yml`" in init("--action", ACTION, "--force").output


def test_a_place_that_cannot_hold_workflows_is_named(repo, init, tmp_path, monkeypatch):
    repo.write({".github": ""})
    assert "error[unwritable-workflows]" in init("--action", ACTION).output
    monkeypatch.chdir(tmp_path)
    assert "error[init-outside-checkout]" in init("--action", ACTION).output


@pytest.mark.parametrize(
    ("line", "setting"),
    [
        ("go 1.21.0", {"go-version-file": "my: service/go.mod"}),
        ("go 1.15", {"go-version": "stable"}),
        ("go 1.9", {"go-version": "stable"}),
        ("", {"go-version": "stable"}),
    ],
)
def test_go_is_set_up_from_the_topmost_module_unless_that_is_too_old(repo, init, line, setting):
    repo.commit({"a/b/go.mod": "", "my: service/go.mod": f"module m\n\n{line}\n"})
    init("--action", ACTION)
    steps = yaml.safe_load(written(repo)["reviewbot.yml"])["jobs"]["review"]["steps"]
    assert steps[1]["with"] == {**setting, "cache-dependency-path": "**/go.sum"}


def test_this_repository_posts_with_the_workflows_that_init_writes():
    texts = workflows.workflows("./", forks=True, shards=1, go_module=None)
    for name in ("reviewbot-post.yml", "reviewbot-comment.yml", "reviewbot-reply.yml"):
        assert (ROOT / workflows.FOLDER / name).read_text() == texts[name]


@pytest.mark.parametrize("linter", [["actionlint"], ["zizmor", "--offline", "--strict-collection"]], ids=lambda c: c[0])
def test_every_shipped_workflow_passes(linter, repo):
    program = shutil.which(linter[0], path=os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]))
    if not program and not os.environ.get("REVIEWBOT_REQUIRE_LINTERS"):
        pytest.skip(f"{linter[0]} is not installed")
    assert program, f"{linter[0]} is not installed"
    files = {f"own-{path.name}": path.read_text() for path in (ROOT / workflows.FOLDER).iterdir()}
    for forks in (False, True):
        for shards in (1, 4):
            texts = workflows.workflows(ACTION, forks=forks, shards=shards, go_module="go.mod")
            files |= {f"{forks}-{shards}-{name}": text for name, text in texts.items()}
    repo.write({workflows.FOLDER / name: text for name, text in files.items()})
    shutil.copy(ROOT / "action.yml", repo.root)
    places = ["."] if linter[0] == "zizmor" else []  # actionlint reads action.yml only through `uses: ./`
    done = subprocess.run([program, *linter[1:], *places], cwd=repo.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr

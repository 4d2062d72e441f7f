import os
import subprocess

from reviewbot.change.targets import checkout_root
from reviewbot.runners.process import child_environment


def test_children_see_the_users_variables_for_git_after_reviewbot_has_run_it(repo, monkeypatch):
    variables = {"GIT_AUTHOR_NAME": "Ada", "GIT_SSH_COMMAND": "ssh -4", "GIT_CONFIG_PARAMETERS": "'a.b'='c'"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    before = dict(os.environ)
    checkout_root(repo.root)

    assert os.environ == before
    assert variables.items() <= child_environment().items()


def test_no_variable_points_a_childs_git_at_the_users_repository(repo, monkeypatch):
    names = set(repo.git("rev-parse", "--local-env-vars").split()) - {"GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS"}
    for name in names:
        monkeypatch.setenv(name, "set by a hook")

    assert names & child_environment().keys() == set()


def test_children_get_gits_settings_except_those_with_a_credential(tmp_path, monkeypatch):
    settings = {
        "http.extraheader": "Authorization: Basic c2VjcmV0",
        "user.name": "Ada",
        "url.https://me:secret@example.com/.insteadof": "https://example.com/",
        "credential.helper": "!echo password=not-a-real-token",
        "init.defaultbranch": "trunk",
    }
    monkeypatch.setenv("GITHUB_TOKEN", "not-a-real-token")
    monkeypatch.setenv("GIT_CONFIG_COUNT", str(len(settings)))
    for number, (key, value) in enumerate(settings.items()):
        monkeypatch.setenv(f"GIT_CONFIG_KEY_{number}", key)
        monkeypatch.setenv(f"GIT_CONFIG_VALUE_{number}", value)
    variables = child_environment(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")

    listed = subprocess.check_output(["git", "config", "--list"], cwd=tmp_path, env=variables, text=True)
    assert listed.split() == ["user.name=Ada", "init.defaultbranch=trunk"]

"""Settings that come from the command line."""

import json
from dataclasses import replace

import pytest

from reviewbot.change.reading import read_change
from reviewbot.change.settings import ChangeSettings
from reviewbot.change.targets import resolve
from reviewbot.config import Overrides
from reviewbot.errors import UsageError
from tests.support import InProcessRepo

STRICT, LAX = 'fail-on = "minor"\nexclude = ["old/"]\n', 'fail-on = "never"\n'


@pytest.fixture
def repo(tmp_path):
    return InProcessRepo(tmp_path / "repo")


def settings(repo, file=None, arguments=(), gated=False):
    target = replace(resolve("main...pr", repo.root), gated=gated)
    return ChangeSettings(read_change(target, repo.root.parent), Overrides(file and repo.root / file, arguments))


@pytest.mark.parametrize("gated", [False, True])
def test_a_given_file_overrides_only_the_keys_that_it_has(repo, tmp_path, gated):
    repo.change({"reviewbot.toml": STRICT + 'test-command = "make test"'}, {"a.py": ""})
    (tmp_path / "trial.toml").write_text('budget = 5\nexclude = ["new/"]\npytest-args = ["-q"]')
    given = settings(repo, tmp_path / "trial.toml", ("-k", "a b"), gated)
    config = given.of("")
    assert (config.fail_on, config.budget, config.exclude) == ("minor", 5, ("old/", "new/"))
    assert (config.pytest_args, config.test_command) == (("-q", "-k", "a b"), "make test -k 'a b'")
    assert list(given.caveats()) == [
        "`--config` set `budget`, `exclude` and `pytest-args`, from `trial.toml`.",
        "The test runner was given `-k 'a b'`.",
    ]


def test_a_pull_request_cannot_loosen_its_gate_through_the_given_file(repo, tmp_path):
    (tmp_path / "lax.toml").write_text(LAX)
    repo.change({"ci/gate.toml": STRICT, "linked.toml": STRICT}, {"ci/gate.toml": LAX, "new.toml": LAX})
    (repo.root / "linked.toml").unlink()
    (repo.root / "linked.toml").symlink_to(tmp_path / "lax.toml")
    (repo.root / "out").symlink_to(tmp_path)
    repo.commit({})
    assert settings(repo, "ci/gate.toml").of("").fail_on == "never"
    for file in ("ci/gate.toml", "linked.toml"):
        assert settings(repo, file, gated=True).of("").fail_on == "minor"
    for file in ("new.toml", "out/lax.toml"):
        with pytest.raises(UsageError, match="is not a file of `main`"):
            settings(repo, file, gated=True).of("")


def test_settings_of_the_working_tree_that_do_not_apply_are_named(repo, monkeypatch):
    monkeypatch.chdir(repo.change({"reviewbot.toml": STRICT}, {"a.py": ""}).root)
    assert list(settings(repo).ignored("")) == []
    repo.write({"reviewbot.toml": LAX})
    assert "pass `--config reviewbot.toml`" in repo.reviewbot("run", "pr", "--list").stderr.replace("\n", " ")
    assert list(settings(repo, "reviewbot.toml").ignored("")) == []
    (notice,) = settings(repo, "reviewbot.toml", gated=True).ignored("")
    assert notice.endswith("is reviewed with those of `main`.")


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["--config", "absent.toml"], 2, "cannot be read: No such file"),
        (["--config", "a.py"], 2, "unknown key: `a`"),
        (["--", "-x"], 2, "different test runners"),
        (["--", "app.tests"], 2, "different test runners"),
        (["--", "main...main"], 0, ""),
    ],
)
def test_mistakes_are_named_and_a_target_may_still_follow_two_dashes(repo, words, status, said):
    repo.change({"go.mod": "module m", "setup.py": "", "app/tests.py": ""}, {"a.py": "a = 1", "m.go": "package m"})
    done = repo.reviewbot("run", "--list", *words)
    assert (done.returncode, said in " ".join(done.stderr.split())) == (status, True)


def test_the_runner_gets_what_follows_two_dashes_also_in_a_rerun(repo):
    test = "from a import f\n\ndef test_{}():\n    assert f() {}\n"
    head = {"a.py": "def f():\n    return 2\n", "test_tight.py": test.format("tight", "== 2")}
    repo.change({"a.py": "def f():\n    return 1\n", "test_loose.py": test.format("loose", "> 0")}, head)
    repo.reviewbot("run", "--json", repo.root.parent / "out.json", "--", "test_loose.py")
    experiments = json.loads((repo.root.parent / "out.json").read_text())["experiments"]
    revert = next(experiment for experiment in experiments if experiment["kind"] == "revert")
    assert revert["outcome"] == "survived"
    assert json.loads((repo.root.parent / "out.json").read_text())["suites"][0]["narrowed_by"] == "test_loose.py"
    assert "Green, as in the review" in repo.reviewbot("rerun", revert["id"]).stdout


def test_arguments_that_keep_the_suite_from_starting_are_the_first_suspect(repo):
    repo.change({"a.py": "X = 1\n", "test_a.py": "def test_a():\n    pass\n"}, {"a.py": "X = 2\n"})
    result = repo.reviewbot("run", "--", "--no-such-option")

    assert result.returncode == 3
    assert "Check the arguments after `--`" in result.stdout

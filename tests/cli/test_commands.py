import json
import os
import shutil
import sys
from functools import partial
from pathlib import Path

import pytest
import yaml
from msgspec.structs import replace

from reviewbot.change import targets
from reviewbot.cli import last_review
from reviewbot.cli.commands import COMMANDS
from reviewbot.config import Overrides
from tests.in_process import reviewbot
from tests.python_support import start_afresh
from tests.report.samples import FAILING
from tests.support import InProcessRepo

BASE = {"opts.py": "def apply(opts):\n    opts['mode'] = 'w'\n    return dict(opts)\n"}
HEAD = {
    "opts.py": "def apply(opts):\n    opts.setdefault('mode', 'w')\n    return dict(opts)\n",
    "test_opts.py": """
    from opts import apply


    def test_read():
        want = {"mode": "r"}
        got = apply(want)
        assert got == want


    def test_append():
        want = {"mode": "a"}
        got = apply(want)
        assert got == want
    """,
    "more.py": "def sign(n):\n    if n < 0:\n        return -1\n    return 1\n",
    "test_more.py": "from more import sign\n\n\ndef test_sign():\n    assert sign(2) > -9\n",
}


@pytest.fixture(scope="module")
def shared_review(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reviewed")
    repo = InProcessRepo(folder / "repo").change(BASE, HEAD)
    with pytest.MonkeyPatch.context() as monkeypatch:  # the fixtures that do this for each test come later
        start_afresh(monkeypatch)
        monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
        return repo, repo.review("--logs", folder / "logs")


@pytest.fixture
def reviewed(shared_review):
    """Give a checkout and its last review. What a test edits or reviews there is forgotten afterwards."""
    repo, review = shared_review
    shutil.copytree(repo.root.parent / "cache", os.environ["XDG_CACHE_HOME"], dirs_exist_ok=True)
    yield repo, review
    repo.git("checkout", "-q", ".")


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_explains_itself(name):
    assert reviewbot(name, "--help").stdout.startswith(f"Usage: reviewbot {name}")


def test_the_demo_finds_its_aliasing_test(repo):
    done = repo.reviewbot("demo", "--json", "demo.json")

    assert done.returncode == 0
    assert json.loads((repo.root / "demo.json").read_text())["findings"][0]["kind"] == "aliasing-test"


@pytest.mark.parametrize("args", [["--jobs", "0"], ["--shard", "3/2"], ["--python", "no-such-python"], ["nowhere"]])
def test_bad_arguments_exit_2(repo, args):
    done = repo.change(BASE, HEAD).reviewbot("run", *args)

    assert done.returncode == 2
    assert "Traceback" not in done.stderr


def offered(repo, line):
    words = {"COMP_WORDS": f"reviewbot {line}", "COMP_CWORD": str(len(line.split(" ")))}
    done = repo.reviewbot(env={**words, "_REVIEWBOT_COMPLETE": "bash_complete"})
    assert not done.stderr
    return [word.removeprefix("plain,") for word in done.stdout.split()]


def test_a_shell_completes_commands_and_branches(repo):
    repo.change(BASE, HEAD).git("branch", "p$(id)")
    assert offered(repo, "do") == ["doctor"]
    assert offered(repo, "run main...p") == ["main...pr"]
    assert offered(repo, "fix ") == []


def test_a_shell_completes_the_findings_of_the_last_review(reviewed):
    repo, review = reviewed
    assert offered(repo, "fix ") == [finding["id"] for finding in review.findings() if finding["fix"]]
    assert offered(repo, "rerun ") == [finding["id"] for finding in review.findings()]


def test_a_mistyped_command_gets_a_suggestion():
    assert "Did you mean 'run'?" in reviewbot("rnu").stderr


def test_list_shows_the_plan_and_runs_nothing(repo):
    done = repo.change(BASE, {**HEAD, "conftest.py": "raise SystemExit"}).reviewbot("run", "--list")

    assert done.returncode == 0
    assert "opts.py:2" in done.stdout


def test_fixes_that_share_an_import_apply_one_by_one_and_close_the_findings(reviewed):
    repo, review = reviewed
    first, second = review.findings("aliasing-test")

    done = repo.reviewbot("fix", second["id"])
    assert (done.returncode, done.stdout.partition(":")[0]) == (0, f"Fixed `{second['id']}`")
    assert (repo.root / "test_opts.py").read_text().count("deepcopy") == 1
    assert repo.reviewbot("fix", first["id"][:5]).returncode == 0
    fixed = (repo.root / "test_opts.py").read_text()
    assert (fixed.count("import copy"), fixed.count("deepcopy")) == (1, 2)
    again = repo.review(target=None)
    assert (again.status, again.report["uncommitted"], again.findings("aliasing-test")) == (0, True, [])


def test_a_run_says_what_closed_since_the_last_run_of_the_same_change(repo, monkeypatch):
    monkeypatch.chdir(repo.change(BASE, HEAD).root)
    last_review.remember(FAILING, targets.resolve(None, repo.root), None)
    now = replace(FAILING, findings=FAILING.findings[1:])

    since = partial(last_review.since, overrides=Overrides())
    assert last_review.since(now, None, Overrides(runner_args=("-k", "other"))) == ""
    assert since(now, None).startswith("Since the last run: 1 finding closed (`test_create`); 2 still open")
    assert since(now, "HEAD") == since(replace(now, merge_base="other"), None) == ""
    repo.git("checkout", "-qb", "another")
    assert since(now, None) == ""


def test_the_hook_reviews_the_pushed_commit_and_prints_only_what_to_do(repo):
    pushed = repo.change({"README.md": "a"}, {"README.md": "b"}).git("rev-parse", "HEAD").strip()
    repo.commit({"later.py": "def ("})
    repo.write({"uncommitted.py": "def ("})
    (hook,) = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    done = repo.reviewbot(*hook["entry"].split()[1:], env={"PRE_COMMIT_TO_REF": pushed})

    assert (done.returncode, done.stdout.splitlines()[1:], done.stderr) == (0, ["Nothing to do."], "")


def test_fix_refuses_a_file_that_has_moved_on(reviewed):
    repo, _ = reviewed
    edited = (repo.root / "test_opts.py").read_text() + "# mine\n"
    repo.write({"test_opts.py": edited})
    done = repo.reviewbot("fix")

    assert (done.returncode, (repo.root / "test_opts.py").read_text()) == (2, edited)
    assert "has changed since the review" in done.stderr


def test_rerun_shows_the_patch_and_the_tests_output(reviewed):
    repo, review = reviewed
    finding = review.findings("aliasing-test")[0]
    done = repo.reviewbot("rerun", finding["id"])

    assert done.returncode == 0
    assert "+    opts['mode'] = 'w'" in done.stdout
    assert done.stdout.index("1 passed") < done.stdout.index("1 failed")
    assert "the whole suite" in (repo.root.parent / "logs" / f"{finding['experiments'][0]}.log").read_text()
    assert repo.reviewbot("rerun", "zzz").returncode == 2


def test_blame_finds_the_commit_and_then_the_site(repo):
    code = "def mean(values):\n    total = sum(values)\n    return total / len(values)\n"
    repo.change({"stats.py": code}, {"NEWS": "1"})
    culprit = repo.commit(
        {"stats.py": code.replace("sum(values)", "sum(list(values))").replace(" / ", " // ")}, "Speed up"
    )
    repo.commit({"NEWS": "2"})
    repo.write({"test_bug.py": "from stats import mean\n\n\ndef test_half():\n    assert mean([1, 2]) == 1.5\n"})
    done = repo.reviewbot("blame", "test_bug.py::test_half", "main...pr", "--python", sys.executable)

    assert culprit[:10] in done.stdout
    assert "Putting back `stats.py:3` alone" in done.stdout
    assert repo.reviewbot("blame", "test_bug.py::test_half", "pr~1...pr", "--python", sys.executable).returncode == 2


def test_merged_shards_equal_one_review_and_an_incomplete_set_is_no_pass(reviewed, tmp_path):
    repo, whole = reviewed
    files = [tmp_path / f"{index}.json" for index in (1, 2, 3)]
    for index, file in enumerate(files, 1):
        shard = repo.review("--shard", f"{index}/3")
        assert (shard.status, shard.report["verdict"]) == (0, "inconclusive")
        file.write_text(json.dumps(shard.report))
    (tmp_path / "whole.json").write_text(json.dumps(whole.report))

    assert repo.reviewbot("merge", *reversed(files), "--json", tmp_path / "merged.json").returncode == 1
    assert json.loads((tmp_path / "merged.json").read_text())["findings"] == whole.findings()
    for given, words in [
        (files[:2], "missing"),
        ([*files, files[0]], "twice"),
        ([*files, tmp_path / "whole.json"], "not a shard"),
    ]:
        done = repo.reviewbot("merge", *given)
        assert done.returncode == 3
        assert words in done.stderr

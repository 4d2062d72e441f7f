import os
import time
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

from reviewbot.change.targets import resolve
from reviewbot.lab.cache import CachedReview
from reviewbot.lab.options import Options
from reviewbot.lab.workspace import Workspace
from reviewbot.review import read
from reviewbot.runners.clock import Clock
from tests.findings.evidence import project
from tests.scripted import SILENT

FILES = {
    "lib.py": "def fee(amount):\n    return amount if amount > 10 else 1\n",
    "test_lib.py": "from lib import fee\n\n\ndef test_fee():\n    assert fee(int(open('amount.txt').read())) == 1\n",
    "amount.txt": "5",
}
EDITS = {
    "source": {"lib.py": FILES["lib.py"].replace("10", "20")},
    "test": {"test_lib.py": FILES["test_lib.py"].replace("== 1", "> 0")},
    "data": {"amount.txt": "10"},
    "configuration": {"reviewbot.toml": 'pytest-args = ["-k", "fee"]'},
}


def essence(review):
    outcomes = {
        experiment["id"]: (experiment["outcome"], experiment["patch"]) for experiment in review.report["experiments"]
    }
    return review.status, outcomes, review.findings()


def cache_of(repo, scratch):
    change, files, _ = read(resolve("main...pr", repo.root), Options(), scratch)
    workspace = Workspace(scratch, repo.root, None, Clock(), SILENT)
    return CachedReview(change, files.projects[0], workspace, None)


def key_of(repo, scratch):
    """Return the name of the file in which the branch's review would be kept."""
    return cache_of(repo, scratch).file


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_to_any_file_asks_for_a_new_review_and_undoing_it_does_not(repo, tmp_path, edit):
    before = key_of(repo.change({"README": ""}, FILES), tmp_path)
    repo.commit(EDITS[edit])
    assert key_of(repo, tmp_path) != before

    repo.git("revert", "--no-edit", "HEAD")
    assert key_of(repo, tmp_path) == before


def test_an_edit_to_an_ignored_build_output_asks_for_a_new_review(repo, tmp_path):
    repo.change({".gitignore": "_version.py"}, FILES).write({"_version.py": "V = 1"})
    before = key_of(repo, tmp_path)
    repo.write({"_version.py": "V = 2"})

    assert key_of(repo, tmp_path) != before


def test_any_variable_asks_for_a_new_review_unless_it_only_names_the_run(repo, tmp_path, monkeypatch):
    repo.change({"README": ""}, FILES)

    def matters(name, first, second):
        keys = set()
        for value in (first, second):
            monkeypatch.setenv(name, value)
            keys.add(key_of(repo, tmp_path))
        return len(keys) == 2

    steering = ["SYSTEM_MODE", "CI_SLOW", "BUILD_TYPE", "GIT_AUTHOR_NAME", "XDG_DATA_HOME", "_DEBUG", "USER_SESSION"]
    assert [name for name in [*steering, "GITHUB_RUN_ID", "TMUX_PANE"] if matters(name, "1", "2")] == steering
    assert matters("PATH", os.environ["PATH"], os.environ["PATH"] + os.pathsep + "tools")


def test_a_changed_program_on_the_same_path_asks_for_a_new_review(repo, tmp_path, monkeypatch):
    (tools := tmp_path / "tools").mkdir()
    monkeypatch.setenv("PATH", f"{tools}{os.pathsep}{os.environ['PATH']}")
    keys = [key_of(repo.change({"README": ""}, FILES), tmp_path)]
    for text in ("echo 1", "echo 2", "echo 2"):
        (tools / "rate").write_text(text)
        keys.append(key_of(repo, tmp_path))

    assert len(set(keys)) == 3
    assert keys[-1] == keys[-2]


@pytest.fixture
def outside(repo, tmp_path, monkeypatch):
    """Give a folder outside a repository with a change, whose runner always has the fingerprint "same"."""
    repo.change({"README": ""}, FILES)
    monkeypatch.setattr(Workspace, "copies", lambda *_: [])
    monkeypatch.setattr(Workspace, "runner", lambda *_: nullcontext(SimpleNamespace(fingerprint=lambda: "same")))
    (tmp_path / "scratch").mkdir()
    (folder := tmp_path / "outside").mkdir()
    (folder / "rates").write_text("1")
    return folder


@pytest.mark.parametrize(
    ("read", "written", "stands"),
    [("rates", "rates", False), ("absent", "absent", False), (".", "absent", False), ("rates", "absent", True)],
)
def test_a_review_stands_while_what_the_tests_read_outside_is_the_same(repo, tmp_path, outside, read, written, stands):
    cache = cache_of(repo, tmp_path / "scratch")
    cache.save(project(), "same", [outside / read])
    assert cache.load() == project()

    (outside / written).write_text("2")
    assert (cache.load() is not None) == stands


def test_a_review_is_not_kept_if_an_outside_file_changed_under_it(repo, tmp_path, outside):
    cache, began = cache_of(repo, tmp_path / "scratch"), time.time_ns()
    while (outside / "rates").stat().st_ctime_ns < began:  # the clock of files is coarse
        (outside / "rates").write_text("2")
    cache.save(project(), "same", [outside / "rates"])

    assert cache.load() is None


def test_an_unchanged_review_runs_no_test_until_the_cache_is_corrupt_or_the_environment_differs(repo, monkeypatch):
    first = repo.change({"README": ""}, FILES).review()
    again = repo.review()
    assert essence(again) == essence(first)
    assert "Collecting the tests" not in again.report["timings"]

    for file in Path(os.environ["XDG_CACHE_HOME"], "reviewbot/outcomes").iterdir():
        file.write_bytes(file.read_bytes().replace(b"survived", b"killed"))
    assert essence(repo.review()) == essence(first)

    monkeypatch.setenv("FEATURE_FLAG", "on")
    assert "Collecting the tests" in repo.review().report["timings"]

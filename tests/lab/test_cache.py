import os
from pathlib import Path

import pytest

from reviewbot.change.targets import resolve
from reviewbot.lab.cache import CachedReview
from reviewbot.lab.options import Options
from reviewbot.lab.workspace import Workspace
from reviewbot.review import read
from reviewbot.runners.clock import Clock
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


def key_of(repo, scratch):
    """Return the name of the file in which the branch's review would be kept."""
    change, files, _ = read(resolve("main...pr", repo.root), Options(), scratch)
    workspace = Workspace(scratch, repo.root, None, Clock(), SILENT)
    return CachedReview(change, files.projects[0], workspace, None).file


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


def test_an_unchanged_review_runs_no_test_until_the_cache_is_corrupt_or_the_environment_differs(repo, monkeypatch):
    first = repo.change({"README": ""}, FILES).review()
    again = repo.review()
    assert essence(again) == essence(first)
    assert "Running the tests at head" not in again.report["timings"]

    for file in Path(os.environ["XDG_CACHE_HOME"], "reviewbot/outcomes").iterdir():
        file.write_bytes(file.read_bytes().replace(b"survived", b"killed"))
    assert essence(repo.review()) == essence(first)

    monkeypatch.setenv("FEATURE_FLAG", "on")
    assert "Running the tests at head" in repo.review().report["timings"]

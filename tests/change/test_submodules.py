import shutil

import pytest

from reviewbot.change.reading import read_change
from reviewbot.change.submodules import require_submodules
from reviewbot.change.targets import resolve
from reviewbot.change.untracked import needed_from
from reviewbot.errors import NoVerdictError
from tests.support import Repo

UNKNOWN = "1" * 40


@pytest.fixture
def moved(repo, tmp_path):
    """On the branch, the submodule `rates` is moved from a commit whose file says "old" to one where it says "new"."""
    rates = Repo(tmp_path / "rates")
    old, new = rates.commit({"rate": "old"}), rates.commit({"rate": "new"})
    repo.git("submodule", "add", "-q", str(rates.root), "rates")
    repo.git("-C", "rates", "checkout", "-q", old)
    repo.commit({})
    repo.git("checkout", "-qb", "pr")
    repo.git("-C", "rates", "checkout", "-q", new)
    repo.commit({})
    return repo


def carried(repo, spec, scratch):
    """Return the text of each file that the copy of the merge base carries, and the same for the head."""
    change = read_change(resolve(spec, repo.root), scratch)
    return [
        {path: file.read_text() for path, file in needed_from(repo.root, tree, scratch).items() if "/." not in path}
        for tree in (change.base, change.head)
    ]


def record(repo, commit):
    repo.git("update-index", "--cacheinfo", f"160000,{commit},rates")
    repo.git("commit", "-q", "-m", "Move")


def has_verdict(change, has_red_tests):
    try:
        require_submodules(change, has_red_tests)
    except NoVerdictError:
        return False
    return True


@pytest.mark.parametrize("command", ["status", "-C rates checkout -q HEAD^", "submodule deinit -q rates"])
def test_each_copy_gets_the_commit_that_its_tree_records(moved, tmp_path, command):
    moved.git(*command.split())
    assert carried(moved, "main...pr", tmp_path) == [{"rates/rate": "old"}, {"rates/rate": "new"}]


def test_edits_in_a_submodule_count_only_as_uncommitted_work(moved, tmp_path):
    moved.write({"rates/rate": "edited"})

    assert carried(moved, "main...pr", tmp_path) == [{"rates/rate": "old"}, {"rates/rate": "new"}]
    assert carried(moved, None, tmp_path) == [{"rates/rate": "old"}, {"rates/rate": "edited"}]


def test_a_removed_submodule_is_still_there_at_the_merge_base(moved, tmp_path):
    moved.git("rm", "-q", "rates")
    moved.commit({})
    assert carried(moved, "main...pr", tmp_path) == [{"rates/rate": "old"}, {}]


def test_a_submodules_own_submodule_follows_it(moved, tmp_path):
    (zones := Repo(tmp_path / "zones")).commit({"zone": "old"})
    moved.git("-C", "rates", "submodule", "add", "-q", str(zones.root), "zones")
    for text in ("first", "second"):
        moved.write({"rates/zones/zone": text})
        for folder in ("rates/zones", "rates", "."):
            moved.git("-C", folder, "commit", "-qam", "Move")

    assert [files["rates/zones/zone"] for files in carried(moved, "HEAD", tmp_path)] == ["first", "second"]


@pytest.mark.parametrize(
    ("spec", "is_checked_out", "when_green", "when_red"),
    [
        ("pr^...pr", True, False, False),  # the head's commit is missing
        ("pr^...pr", False, True, False),
        ("pr...back", True, True, False),  # the merge base's is
        ("pr...elsewhere", True, True, True),  # both are, as the submodule does not move
    ],
)
def test_a_missing_commit_is_known_and_leaves_no_verdict_that_would_rest_on_it(
    moved, tmp_path, spec, is_checked_out, when_green, when_red
):
    record(moved, UNKNOWN)
    moved.git("checkout", "-qb", "elsewhere")
    moved.git("commit", "-q", "--allow-empty", "-m", "Other")
    moved.git("checkout", "-qb", "back")
    record(moved, moved.git("rev-parse", "main:rates"))
    if not is_checked_out:
        shutil.rmtree(moved.root / "rates")
    change = read_change(resolve(spec, moved.root), tmp_path)

    assert [(submodule.path, submodule.commit) for submodule in change.missing_submodules] == [("rates", UNKNOWN)]
    assert (has_verdict(change, False), has_verdict(change, True)) == (when_green, when_red)

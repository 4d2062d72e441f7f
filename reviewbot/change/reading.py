"""From a target to the change between its merge base and its head."""

import os
import shutil
from pathlib import Path

from mutators.prose import code
from reviewbot.change.copy import borrow
from reviewbot.change.git import fields, git, git_or_none
from reviewbot.change.model import Change, Target
from reviewbot.change.tree import GitTree
from reviewbot.errors import NoVerdictError

_NEVER_SOURCE = ("__pycache__", ".pytest_cache", "node_modules")


def read_change(target: Target, scratch: Path) -> Change:
    repository, head = target.repository, target.head
    merge_base = git_or_none(repository, "merge-base", target.base, head)
    if merge_base is None:
        raise NoVerdictError(
            "no-merge-base",
            f"{code(target.base_name)} and the head have no history in common.",
            "In a shallow clone, run `git fetch --unshallow`. Otherwise name another base.",
        )
    log = fields(git(repository, "log", "-z", "--reverse", "--no-merges", "--format=%H %B", f"{merge_base}..{head}"))
    messages = {commit: message.strip() for commit, _, message in (entry.partition(" ") for entry in log)}
    behind = int(git(repository, "rev-list", "--count", f"{head}..{target.base}"))
    if target.uncommitted:
        repository, head = _snapshot(repository, head, scratch / "snapshot")
    paths = _changed_paths(repository, merge_base, head)
    base_tree, base_tip, head_tree = (GitTree(repository, commit) for commit in (merge_base, target.base, head))
    return Change(target, base_tree, base_tip, head_tree, paths, messages, behind)


def first_parents(change: Change) -> list[tuple[str, str]]:
    """The change's own line of commits with their subjects, the oldest first."""
    span = f"{change.base.commit}..{change.head.commit}"
    log = git(change.head.repository, "log", "-z", "--reverse", "--first-parent", "--format=%H %s", span)
    return [(commit, subject) for commit, _, subject in (entry.partition(" ") for entry in fields(log))]


def _changed_paths(repository: Path, base: str, head: str) -> dict[str, str]:
    entries = iter(fields(git(repository, "diff-tree", "-r", "-z", "-M", "--name-status", base, head)))
    paths = {}
    for status in entries:
        old = next(entries)
        paths[next(entries) if status.startswith("R") else old] = old
    return paths


def _snapshot(checkout: Path, parent: str, folder: Path) -> tuple[Path, str]:
    """Commit the working tree, by the checkout's own ignore rules, into a repository of ours."""
    borrow(checkout, folder)
    index = folder / "working-index"
    if (own_index := checkout / git(checkout, "rev-parse", "--git-path", "index")).exists():
        shutil.copy2(own_index, index)
    env = {"GIT_INDEX_FILE": str(index), "GIT_OBJECT_DIRECTORY": str(folder / ".git/objects")}
    untracked = fields(git(checkout, "ls-files", "-z", "--others", "--exclude-standard"))
    environments = tuple(path.removesuffix("pyvenv.cfg") for path in untracked if path.endswith("/pyvenv.cfg"))
    names = b"".join(
        os.fsencode(path) + b"\0"
        for path in untracked
        if not path.startswith(environments)
        and not path.endswith("/")
        and set(path.split("/")).isdisjoint(_NEVER_SOURCE)
    )
    git(checkout, "add", "--update", env=env)
    git(checkout, "update-index", "--add", "--replace", "-z", "--stdin", stdin=names, env=env)
    tree = git(checkout, "write-tree", env=env)
    if tree == git(checkout, "rev-parse", f"{parent}^{{tree}}"):
        return checkout, parent
    return folder, git(folder, "commit-tree", tree, "-p", parent, "-m", "Uncommitted work")

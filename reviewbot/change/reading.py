"""A target is read into the change between its merge base and its head."""

import shutil
from pathlib import Path

from mutators.prose import code
from reviewbot.change.copy import init_with_alternates
from reviewbot.change.git import fields, git, git_or_none, nul_terminated
from reviewbot.change.model import Change, Target
from reviewbot.change.partial import with_all_files
from reviewbot.change.submodules import missing_submodules
from reviewbot.change.tree import GitTree
from reviewbot.errors import NoVerdictError

_NEVER_SOURCE = ("__pycache__", ".pytest_cache", "node_modules")


def merge_base_of(target: Target) -> str | None:
    return git_or_none(target.repository, "merge-base", target.base, target.head)


def read_change(target: Target, scratch: Path) -> Change:
    repository, head = target.repository, target.head
    merge_base = merge_base_of(target)
    if merge_base is None:
        raise NoVerdictError(
            "no-merge-base",
            f"{code(target.base_name)} and the head have no history in common.",
            "In a shallow clone, run `git fetch --unshallow`. Otherwise name another base.",
        )
    log = _log(repository, f"{merge_base}..{head}", "--no-merges", "%B")
    messages = {commit: message.strip() for commit, message in log}
    behind = int(git(repository, "rev-list", "--count", f"{head}..{target.base}"))
    # The base's tip is read only for the configuration of a gate.
    needed = (merge_base, head, target.base) if target.gated else (merge_base, head)
    repository = with_all_files(repository, needed, scratch)
    if target.uncommitted:
        repository, head = _commit_working_tree(target.repository, repository, head, scratch / "snapshot")
    paths = _changed_paths(repository, merge_base, head)
    base_tree, base_tip = GitTree(repository, merge_base), GitTree(repository, target.base)
    head_tree = GitTree(repository, head, is_working_tree=target.uncommitted)
    missing = missing_submodules(target.checkout, base_tree, head_tree, scratch)
    return Change(target, base_tree, base_tip, head_tree, paths, messages, behind, missing)


def first_parents(change: Change) -> list[tuple[str, str]]:
    """List the change's own line of commits with their subjects, the oldest first."""
    return _log(change.head.repository, f"{change.base.commit}..{change.head.commit}", "--first-parent", "%s")


def _log(repository: Path, span: str, selection: str, placeholder: str) -> list[tuple[str, str]]:
    """List commits, the oldest first, each with what a placeholder of git's `--format` stands for."""
    commits = []
    for entry in fields(git(repository, "log", "-z", "--reverse", selection, f"--format=%H {placeholder}", span)):
        commit, _, text = entry.partition(" ")
        commits.append((commit, text))
    return commits


def _changed_paths(repository: Path, base: str, head: str) -> dict[str, str]:
    """Map each changed file to the path that it had at `base`."""
    entries = iter(fields(git(repository, "diff-tree", "-r", "-z", "-M", "--name-status", base, head)))
    paths = {}
    for status in entries:
        old_path = next(entries)
        new_path = next(entries) if status.startswith("R") else old_path
        paths[new_path] = old_path
    return paths


def _commit_working_tree(checkout: Path, repository: Path, parent: str, folder: Path) -> tuple[Path, str]:
    """Commit the working tree into a private repository that borrows from `repository`, and return it and the commit.

    The checkout's own ignore rules apply. If nothing is uncommitted, `repository` and `parent` are returned.
    """
    init_with_alternates(repository, folder)
    index = folder / "working-index"
    if (own_index := checkout / git(checkout, "rev-parse", "--git-path", "index")).exists():
        shutil.copy2(own_index, index)
    env = {"GIT_INDEX_FILE": str(index), "GIT_OBJECT_DIRECTORY": str(folder / ".git/objects")}
    names = nul_terminated(_new_files(checkout))
    git(checkout, "add", "--update", env=env)
    git(checkout, "update-index", "--add", "--replace", "-z", "--stdin", stdin=names, env=env)
    tree = git(checkout, "write-tree", env=env)
    if tree == git(repository, "rev-parse", f"{parent}^{{tree}}"):
        return repository, parent
    return folder, git(folder, "commit-tree", tree, "-p", parent, "-m", "Uncommitted work")


def _new_files(checkout: Path) -> list[str]:
    """List the untracked files, without virtualenvs, nested repositories and caches that nobody has ignored."""
    untracked = fields(git(checkout, "ls-files", "-z", "--others", "--exclude-standard"))
    virtualenvs = tuple(path.removesuffix("pyvenv.cfg") for path in untracked if path.endswith("/pyvenv.cfg"))
    return [
        path
        for path in untracked
        if not path.startswith(virtualenvs)
        and not path.endswith("/")
        and set(path.split("/")).isdisjoint(_NEVER_SOURCE)
    ]

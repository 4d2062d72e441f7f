"""A copy holds each submodule at the commit that its tree records, from the objects in the user's checkout."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from mutators.prose import code
from reviewbot.change.copy import init_with_alternates
from reviewbot.change.git import GitError, fields, git, git_or_none
from reviewbot.change.model import Change, MissingSubmodule
from reviewbot.change.partial import missing_objects
from reviewbot.change.tree import GitTree
from reviewbot.errors import NoVerdictError


@dataclass(frozen=True)
class _Submodule:
    path: str  # from the root of the outermost repository
    commit: str
    tree: GitTree | None  # None if the checkout lacks that commit
    checked_out: Path | None  # at any commit


def submodule_files(checkout: Path, tree: GitTree, scratch: Path) -> dict[str, Path]:
    """Return the files of a tree's submodules, by their path in a copy.

    Where the recorded commit is missing, what is checked out stands in.
    """
    files: dict[str, Path] = {}
    for submodule in _submodules(checkout, tree, scratch):
        folder = submodule.checked_out
        if submodule.tree and not (folder and (tree.is_working_tree or _is_clean_at(folder, submodule.commit))):
            folder, names = _export(submodule.tree, scratch), submodule.tree.paths()
        elif folder:
            # The submodules of a tree that can be read have their own turn.
            names = fields(git(folder, "ls-files", "-z", *(() if submodule.tree else ("--recurse-submodules",))))
        else:
            continue
        files |= {f"{submodule.path}/{name}": folder / name for name in names}
    return files


def missing_submodules(
    checkout: Path | None, base: GitTree, head: GitTree, scratch: Path
) -> tuple[MissingSubmodule, ...]:
    """List the submodules that a copy of either tree cannot hold as recorded, except those that nobody would miss."""
    at_base, at_head = _submodules(checkout, base, scratch), _submodules(checkout, head, scratch)
    in_both = {(old.path, old.commit) for old in at_base} & {(new.path, new.commit) for new in at_head}
    missing = []
    for submodules, is_head in ((at_head, True), (at_base, False)):
        for submodule in submodules:
            is_moved, is_checked_out = (submodule.path, submodule.commit) not in in_both, bool(submodule.checked_out)
            if not submodule.tree and (is_moved or (is_head and is_checked_out)):
                missing.append(MissingSubmodule(submodule.path, submodule.commit, is_head, is_moved, is_checked_out))
    return tuple(missing)


def require_submodules(change: Change, has_red_tests: bool) -> None:
    """Give no verdict where it would rest on a submodule that the change moves, and that a copy could not be given.

    That is so if the tests ran another commit of it, or if red ones must be compared with the merge base.
    """
    for submodule in change.missing_submodules:
        if submodule.is_moved and (has_red_tests or (submodule.at_head and submodule.is_checked_out)):
            raise NoVerdictError(
                "submodule-missing",
                f"The change moves the submodule {code(submodule.path)}, and the checkout lacks the commit that the"
                f" {'head' if submodule.at_head else 'merge base'} records for it.",
                "Run `git submodule update --init --recursive`, and then, in the submodule,"
                f" `git fetch origin {submodule.commit}`.",
            )


@cache
def _submodules(checkout: Path | None, tree: GitTree, scratch: Path) -> list[_Submodule]:
    """List a tree's submodules, and theirs."""
    if not (pending := list(tree.submodules().items())):
        return []
    if not checkout:
        return [_Submodule(path, commit, None, None) for path, commit in pending]
    # One private repository borrows from all of theirs, since a submodule may have been renamed or removed.
    private = Path(tempfile.mkdtemp(dir=scratch), "submodules")
    init_with_alternates(checkout, private)
    _borrow(checkout, private)
    found = []
    while pending:
        path, commit = pending.pop(0)
        checked_out = checkout / path if _is_checkout(checkout / path) else None
        if checked_out:
            _borrow(checked_out, private)
        recorded = None
        with suppress(GitError):  # the commit itself is missing
            if not missing_objects(private, [commit]):
                recorded = GitTree(private, commit)
                pending += [(f"{path}/{inner}", its_commit) for inner, its_commit in recorded.submodules().items()]
        found.append(_Submodule(path, commit, recorded, checked_out))
    return found


def _is_checkout(folder: Path) -> bool:
    return (folder / ".git").exists() and git_or_none(folder, "rev-parse", "--show-prefix") == ""


def _borrow(checkout: Path, private: Path) -> None:
    """Let `private` read the objects of a checkout, and of the submodules that git keeps for it."""
    with (private / ".git/objects/info/alternates").open("ab") as alternates:
        # In a linked worktree the two differ, and either may hold a submodule.
        for git_folder in set(git(checkout, "rev-parse", "--git-dir", "--git-common-dir").split("\n")):
            for objects in _object_folders((checkout / git_folder).resolve()):
                alternates.write(os.fsencode(objects) + b"\n")


def _object_folders(git_folder: Path) -> Iterator[Path]:
    for folder, inner, files in os.walk(git_folder):
        if "HEAD" in files:
            if "objects" in inner:
                yield Path(folder, "objects")
            inner[:] = [name for name in inner if name == "modules"]


def _is_clean_at(folder: Path, commit: str) -> bool:
    """Tell whether a submodule's checked-out files will do. Unlike its objects, they have what Git LFS filled in."""
    if git_or_none(folder, "rev-parse", "HEAD") != commit:
        return False
    options = ("--porcelain", "--untracked-files=no", "--ignore-submodules=all", "--no-renames")
    return git_or_none(folder, "status", *options) == ""


def _export(tree: GitTree, scratch: Path) -> Path:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    env = {"GIT_INDEX_FILE": str(folder / "index")}
    git(tree.repository, "read-tree", tree.commit, env=env)
    git(tree.repository, "checkout-index", "--all", f"--prefix={folder / 'files'}/", env=env)
    return folder / "files"

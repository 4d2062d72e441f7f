"""Runners ask git about a private copy through here. Paths and patterns count from the folder that is given."""

import os
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from reviewbot.change.git import GitError, fields, git, git_or_none

_MOST_PATHSPECS = 200


def tracked(folder: Path, *patterns: str) -> list[str]:
    return fields(git(folder, "ls-files", "-z", "--", *patterns))


def versions_of(folder: Path, *patterns: str) -> list[str]:
    """List git's index entry for each matching file. An entry changes whenever the file's content does."""
    return fields(git(folder, "ls-files", "-z", "--stage", "--", *patterns))


def lines_matching(folder: Path, expression: str, *patterns: str) -> list[str]:
    """List the lines of the matching files that hold an extended regular expression, in any case."""
    options = ("-hiE", "--no-line-number", "--no-color")
    return (git_or_none(folder, "grep", *options, expression, "--", *patterns) or "").splitlines()


def once_deleted(root: Path, paths: Sequence[str]) -> set[str]:
    """Return those of `paths` that some commit in the history of HEAD deleted."""
    if not paths:
        return set()
    pathspecs = [f":(literal){path}" for path in paths] if len(paths) <= _MOST_PATHSPECS else []
    log = ("log", "-z", "--format=", "--name-only", "--no-renames", "--diff-filter=D", "HEAD", "--")
    return set(fields(git_or_none(root, *log, *pathspecs))).intersection(paths)


def committed_at(folder: Path) -> datetime:
    return datetime.fromtimestamp(int(git(folder, "log", "-1", "--format=%ct")), UTC)


def bring_tags(checkout: Path, root: Path) -> None:
    """Give the copy at `root` the checkout's tags, from which a build may work out its version."""
    if tags := git(checkout, "for-each-ref", "--format=update %(refname) %(objectname)", "refs/tags"):
        with suppress(GitError):  # the copy may borrow from another repository, which lacks them
            git(root, "update-ref", "--stdin", stdin=os.fsencode(tags + "\n"))

"""A partial clone lacks the files of most commits. Those that a review needs are fetched into a private repository."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from mutators.prose import listing
from reviewbot.change.copy import init_with_alternates
from reviewbot.change.git import GitError, git, git_or_none
from reviewbot.errors import NoVerdictError


def with_all_files(repository: Path, commits: Sequence[str], scratch: Path) -> Path:
    """Return a repository that has all the files of these commits. That is `repository`, unless it lacks some."""
    if not (remotes := promisor_remotes(repository)):
        return repository
    private = Path(tempfile.mkdtemp(dir=scratch), "fetched")
    init_with_alternates(repository, private)
    missing, output = missing_objects(private, commits), ""
    for remote in remotes:
        asked: set[str] = set()
        try:
            # A treeless clone takes two rounds, as only the trees tell which blobs are missing.
            while wanted := missing - asked:
                _fetch(repository, remote, wanted, private)
                asked |= wanted
                missing = missing_objects(private, commits)
        except GitError as error:
            output = error.output
    if missing:
        raise NoVerdictError(
            "fetch-failed",
            f"This is a partial clone, and git could not fetch the files that it lacks from {listing(remotes)}.",
            "Check the network and that `git fetch` works without a prompt, or review in a full clone.",
            output,
        )
    return private


def promisor_remotes(repository: Path) -> list[str]:
    """Name the remotes that hold what a partial clone lacks. A full clone has none."""
    older = git_or_none(repository, "config", "extensions.partialClone")
    names = [older] if older else []
    settings = git_or_none(repository, "config", "--type=bool", "--get-regexp", r"^remote\..*\.promisor$") or ""
    for setting in settings.splitlines():
        if setting.endswith(" true"):
            names.append(setting.removeprefix("remote.").removesuffix(".promisor true"))
    return list(dict.fromkeys(names))


def missing_objects(repository: Path, commits: Sequence[str]) -> set[str]:
    """Return the ids of the trees and blobs of these commits that the repository lacks."""
    listed = git(repository, "rev-list", "--objects", "--no-object-names", "--no-walk", "--missing=print", *commits)
    return {line.removeprefix("?") for line in listed.splitlines() if line.startswith("?")}


def _fetch(repository: Path, remote: str, objects: set[str], private: Path) -> None:
    """Fetch as git itself does for a partial clone, with the clone's settings and logins, but into `private`."""
    settings = (
        *("-c", "fetch.negotiationAlgorithm=noop"),  # or the server would leave out all that our commits lead to
        *("-c", "fetch.writeCommitGraph=false"),
        *("-c", f"remote.{remote}.partialCloneFilter=blob:none"),  # where it is not set, git would write it
    )
    options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-prune", "--stdin")
    env = {"GIT_OBJECT_DIRECTORY": str(private / ".git/objects")}
    stdin = "".join(f"{name}\n" for name in sorted(objects)).encode()
    git(repository, *settings, "fetch", *options, "--filter=blob:none", "--", remote, stdin=stdin, env=env)

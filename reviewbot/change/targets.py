"""A local target is `BASE...HEAD`, a branch, a commit, or the working tree."""

import re
from pathlib import Path

from mutators.prose import code
from reviewbot.change.git import GitError, git, git_or_none
from reviewbot.change.model import Target
from reviewbot.errors import UsageError

_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")


def checkout_root(folder: Path) -> Path:
    try:
        return Path(git(folder, "rev-parse", "--show-toplevel"))
    except GitError as error:
        raise UsageError(
            "not-a-repository",
            f"{code(str(folder))} is not in a git checkout.",
            "Run reviewbot inside one, or name a pull request as `owner/repo#123`.",
            error.output,
        ) from error


def enclosing_checkout(folder: Path) -> Path | None:
    root = git_or_none(folder, "rev-parse", "--show-toplevel")
    return Path(root) if root else None


def resolve(spec: str | None, folder: Path) -> Target:
    root = checkout_root(folder)
    if spec is None:
        name = _default_branch(root)
        return Target(root, root, _require_commit(root, name), _require_commit(root, "HEAD"), name, uncommitted=True)
    if ".." in spec:
        base, head = (side or "HEAD" for side in re.split(r"\.\.\.?", spec, maxsplit=1))
    elif _is_branch(root, spec):
        base, head = _default_branch(root), spec
    else:
        base, head = f"{spec}^", spec
        if find_commit(root, head) and not find_commit(root, base):
            cure = "Name a later commit. In a shallow clone, run `git fetch --deepen=1` first."
            raise UsageError("no-parent", f"{code(spec)} has no parent to compare it with.", cure)
    head_commit = _require_commit(root, head)
    return Target(root, root, _require_commit(root, base), head_commit, base)


def against_default(commit: str, folder: Path) -> Target:
    """Name all that a commit adds to the default branch, with no uncommitted work."""
    root = checkout_root(folder)
    return resolve(f"{_default_branch(root)}...{commit}", root)


def current_branch(folder: Path) -> str | None:
    return git_or_none(folder, "symbolic-ref", "-q", "--short", "HEAD")


def branch_names(folder: Path) -> list[str]:
    """List the branches whose names are safe to complete, as a shell puts them on the command line unquoted."""
    names = git_or_none(folder, "for-each-ref", "--format=%(refname:short)", "refs/heads", "refs/remotes") or ""
    return [name for name in names.split("\n") if re.fullmatch(r"[\w./+@-]+", name)]


def _is_branch(root: Path, name: str) -> bool:
    full = git_or_none(root, "rev-parse", "--verify", "-q", "--symbolic-full-name", "--end-of-options", name) or ""
    return name not in ("HEAD", "@") and full.startswith(("refs/heads/", "refs/remotes/"))


def find_commit(root: Path, name: str) -> str | None:
    return git_or_none(root, "rev-parse", "--verify", "-q", "--end-of-options", f"{name}^{{commit}}")


def is_in_history(root: Path, commit: str) -> bool:
    return git_or_none(root, "merge-base", "--is-ancestor", commit, "HEAD") is not None


def _require_commit(root: Path, name: str) -> str:
    if commit := find_commit(root, name):
        return commit
    cure = "Check the spelling, or fetch it first."
    raise UsageError("unknown-revision", f"{code(name)} is not a commit or branch of this repository.", cure)


def _default_branch(root: Path) -> str:
    """Name the default branch: of the local one and those on remotes, the one that leaves the least to review."""
    declared = git(root, "for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD").split()
    for name in [*declared, *_USUAL_DEFAULTS]:
        refs = (f"refs/heads/{name}", f"refs/remotes/origin/{name}", f"refs/remotes/upstream/{name}")
        branches = git(root, "for-each-ref", "--format=%(refname:short)", *refs).split()
        if len(branches) > 1 and current_branch(root) == name:
            branches.remove(name)  # on the default branch itself, the change is what has not been pushed
        if branches:
            return min(
                branches, key=lambda branch: int(git_or_none(root, "rev-list", "--count", f"{branch}..HEAD") or 0)
            )
    cure = "Name both ends, as in `reviewbot run BASE...HEAD`."
    raise UsageError("no-default-branch", "There is no default branch to compare with.", cure)

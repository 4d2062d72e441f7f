"""A target names what is to be reviewed, and a change is what git finds there."""

from dataclasses import dataclass
from pathlib import Path

from reviewbot.change.tree import GitTree
from reviewbot.model.change import Dismissal, PullRequest


@dataclass(frozen=True)
class Description:
    title: str = ""
    body: str = ""
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Target:
    repository: Path  # holds both commits and the history between them; it is only read
    checkout: Path | None  # the user's own, where the environment and the install's build outputs are
    base: str  # a commit; the merge base is taken with it
    head: str  # a commit
    base_name: str
    uncommitted: bool = False  # review the checkout's working tree, on top of `head`
    description: Description | None = None  # without one, the commit messages stand in
    pull_request: PullRequest | None = None
    gated: bool = False  # the configuration is read from `base`, so that the change cannot loosen it
    dismissals: tuple[Dismissal, ...] = ()


@dataclass(frozen=True)
class MissingSubmodule:
    """The checkout lacks the commit that the head or the merge base records for this submodule."""

    path: str
    commit: str
    at_head: bool
    is_moved: bool  # the change adds it, removes it, or gives it another commit
    is_checked_out: bool  # at some other commit, which the copies get instead


@dataclass(frozen=True)
class Change:
    target: Target
    base: GitTree  # the merge base
    base_tip: GitTree
    head: GitTree  # with the uncommitted work, where that is reviewed
    paths: dict[str, str]  # each changed file, with the path that it had at the merge base
    messages: dict[str, str]  # by commit, the oldest first; merges are left out
    behind: int  # commits of the base that the head lacks
    missing_submodules: tuple[MissingSubmodule, ...] = ()

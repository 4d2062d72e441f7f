"""These are the parts of GitHub's answers and events that reviewbot reads. A deleted account or fork is null."""

from typing import Annotated

import msgspec

from reviewbot.github.names import COMMIT

Sha = Annotated[str, msgspec.Meta(pattern=f"^{COMMIT}$")]


class User(msgspec.Struct, frozen=True):
    login: str


class Repository(msgspec.Struct):
    full_name: str
    clone_url: str = ""


class Branch(msgspec.Struct):
    ref: str
    sha: Sha
    repo: Repository | None = None


class Label(msgspec.Struct):
    name: str


class Pull(msgspec.Struct):
    number: int
    base: Branch
    head: Branch
    title: str = ""
    body: str | None = None
    labels: tuple[Label, ...] = ()
    html_url: str = ""

    @property
    def from_fork(self) -> bool:
        return not self.head.repo or not self.base.repo or self.head.repo.full_name != self.base.repo.full_name


class PullFile(msgspec.Struct):
    filename: str
    patch: str = ""  # left out for a large or binary file


class Comment(msgspec.Struct, frozen=True):
    id: int
    body: str | None = None
    user: User | None = None
    html_url: str = ""
    node_id: str = ""
    updated_at: str = ""  # GitHub's times sort as text
    pull_request_url: str = ""  # only in a thread
    in_reply_to_id: int | None = None  # the first comment of its thread

    @property
    def login(self) -> str:
        return self.user.login if self.user else ""


class Status(msgspec.Struct):
    context: str
    state: str
    description: str | None = None


class Permission(msgspec.Struct):
    permission: str


class WorkflowRun(msgspec.Struct):
    id: int
    head_sha: Sha
    event: str = ""
    head_branch: str | None = None
    head_repository: Repository | None = None
    status: str | None = None
    conclusion: str | None = None
    run_attempt: int = 1
    run_started_at: str = ""  # of the latest attempt
    display_title: str = ""

    def is_of(self, pull: Pull) -> bool:
        """Tell whether this run is of a pull request, by its branch, since two pull requests can share a commit."""
        if not self.head_repository or not pull.head.repo:
            return False
        return (self.head_repository.full_name, self.head_branch) == (pull.head.repo.full_name, pull.head.ref)


class WorkflowRuns(msgspec.Struct):
    workflow_runs: tuple[WorkflowRun, ...]


class MergeGroup(msgspec.Struct):
    base_sha: Sha
    head_sha: Sha
    base_ref: str
    head_ref: str = ""


class Issue(msgspec.Struct):
    number: int
    pull_request: dict[str, object] | None = None


class Event(msgspec.Struct):
    pull_request: Pull | None = None
    merge_group: MergeGroup | None = None
    workflow_run: WorkflowRun | None = None
    issue: Issue | None = None
    comment: Comment | None = None

"""A pull request's commits are brought onto this machine, with the base that it is measured from."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

import msgspec

from mutators.prose import code
from reviewbot.change.model import Description, Target
from reviewbot.change.remote import Mirror, Remote, base_before_merge, is_complete, remotes
from reviewbot.change.targets import enclosing_checkout, find_commit
from reviewbot.errors import NoVerdictError, UsageError
from reviewbot.github import actions
from reviewbot.github.names import PullSpec, parse_remote
from reviewbot.github.payloads import Event, MergeGroup, Pull
from reviewbot.github.server import GitHubServer, configured_server, find_token
from reviewbot.model.change import Dismissal, PullRequest
from reviewbot.report.terminal import print_notice

_SHORTEST_COMMIT = 7


@dataclass(frozen=True)
class Fetched:
    target: Target
    maybe_fork: bool


class _BaseRepository:
    """This is the repository that a pull request was opened on, with the user's checkout of it if there is one."""

    def __init__(self, server: GitHubServer, name: str, checkout: Path | None) -> None:
        self.server, self.name = server, name
        self.token = find_token(server)
        checkout_remotes = remotes(checkout) if checkout else []
        matching = [remote for url, remote in checkout_remotes if _is_remote_of(name, url, remote)]
        self.checkout = checkout if matching else None
        self.own_remote = matching[0] if matching else None

    def read(self, number: int) -> Pull:
        """Read a pull request. If the token is refused, try without it, which is enough for a public one."""
        from reviewbot.github.client import ApiError, Client

        try:
            return Client(self.server, self.name, self.token).pull(number)
        except ApiError as error:
            if error.status != 401 or not self.token:
                raise
            self.token = None
            try:
                pull = self.read(number)
            except ApiError:
                raise error from None
            print_notice(f"{error.cause} The pull request was read without it.")
            return pull

    def try_read(self, number: int, instead: str) -> Pull | None:
        """Read a pull request, or else print why that failed and what is done `instead`."""
        try:
            return self.read(number)
        except NoVerdictError as error:
            print_notice(f"{error.cause} {instead}")
            return None

    def dismissals(self, pull: Pull) -> tuple[Dismissal, ...]:
        """Read the dismissals. If they cannot be read or checked, there are none, and their findings block."""
        from reviewbot.github.client import ApiError, Client
        from reviewbot.github.discussion import read_discussion
        from reviewbot.github.dismissals import standing

        if not self.token:  # GitHub tells only those who log in who may write
            return ()
        try:
            return tuple(standing(read_discussion(Client(self.server, self.name, self.token), pull.number)).values())
        except ApiError as error:
            print_notice(f"{error.cause} No finding counts as dismissed.")
            return ()

    def remote(self, clone_url: str = "") -> Remote:
        remote = Remote.parse(clone_url or f"{self.server.web}/{self.name}.git")
        if self.token and self.server.may_have_token(remote.url):
            return Remote(remote.url, f"x-access-token:{self.token}")
        return remote


def fetch_spec(spec: PullSpec, folder: Path) -> Fetched | None:
    """Fetch the pull request that the user named. Return None for a number that is a commit's name."""
    server, checkout = configured_server(), enclosing_checkout(folder)
    if spec.host and not server.serves(spec.host):
        raise UsageError(
            "other-server",
            f"The pull request is on {code(spec.host)}, and reviewbot is set up for {code(server.host)}.",
            "Set `GITHUB_API_URL` to that server's API, `https://HOST/api/v3`, or unset it for github.com.",
        )
    if spec.repository:
        return _fetch_number(_BaseRepository(server, spec.repository, checkout), spec.number)
    if checkout and len(spec.digits) >= _SHORTEST_COMMIT and find_commit(checkout, spec.digits):
        return None
    checkout_remotes = remotes(checkout) if checkout else []
    if not checkout_remotes:
        raise UsageError(
            "no-remote",
            f"There is no checkout with a remote here, so {code(spec.digits)} does not say whose pull request it is.",
            f"Name it as {code(f'owner/repo#{spec.number}')} or by its URL.",
        )
    for url, remote in checkout_remotes:
        for host, name in _hosts_and_names(url, remote):
            if server.serves(host):
                return _fetch_number(_BaseRepository(server, name, checkout), spec.number)
    _, first_remote = checkout_remotes[0]
    fetched = _fetch_without_api(first_remote, checkout, spec.number, None)
    print_notice(f"No remote of this checkout is on {code(server.host)}. {_git_alone_note(fetched)}")
    return fetched


def fetch_event(event: Event, folder: Path) -> Fetched | None:
    """Fetch the event's pull request or merge group. Return None if it has neither."""
    if not event.pull_request and not event.merge_group:
        return None
    base_repo = _BaseRepository(configured_server(), actions.repository(), enclosing_checkout(folder))
    if event.merge_group:
        return Fetched(_fetch_merge_group(base_repo, event.merge_group), maybe_fork=False)
    assert event.pull_request
    pull = event.pull_request
    # A rerun replays the old event. The commit stays the event's, but the title and the labels may have been mended.
    if base_repo.token and (current := base_repo.try_read(pull.number, "The event's title and labels are used.")):
        pull = msgspec.structs.replace(current, head=pull.head)
    return _target_of_pull(base_repo, pull, _in_fresh_checkout(base_repo.checkout, pull) or _in_mirror(base_repo, pull))


def _fetch_number(base_repo: _BaseRepository, number: int) -> Fetched:
    if sys.stderr.isatty():  # a first fetch can take minutes
        print_notice(f"Fetching {code(f'{base_repo.name}#{number}')}.")
    try:
        pull = base_repo.read(number)
    except NoVerdictError as error:
        named = PullRequest(
            repository=base_repo.name, number=number, url=f"{base_repo.server.web}/{base_repo.name}/pull/{number}"
        )
        try:
            fetched = _fetch_without_api(base_repo.own_remote or base_repo.remote(), base_repo.checkout, number, named)
        except NoVerdictError as failure:
            raise (error if failure.name == "fetch-failed" else failure) from None
        print_notice(f"{error.cause} {_git_alone_note(fetched)}")
        return fetched
    return _target_of_pull(base_repo, pull, _in_mirror(base_repo, pull))


def _target_of_pull(base_repo: _BaseRepository, pull: Pull, found: tuple[Path, str]) -> Fetched:
    repository, base = found
    target = Target(
        repository,
        base_repo.checkout,
        base,
        pull.head.sha,
        pull.base.ref,
        description=_description(pull),
        pull_request=PullRequest(repository=base_repo.name, number=pull.number, url=pull.html_url),
        gated=True,
        dismissals=base_repo.dismissals(pull),
    )
    return Fetched(target, pull.from_fork)


def _in_fresh_checkout(checkout: Path | None, pull: Pull) -> tuple[Path, str] | None:
    """Return the checkout and the base if it holds all that a fetch would bring, as with `fetch-depth: 0`."""
    if not checkout or not is_complete(checkout) or not find_commit(checkout, pull.head.sha):
        return None
    tip = find_commit(checkout, f"refs/remotes/origin/{pull.base.ref}")
    base = tip and base_before_merge(checkout, tip, pull.head.sha)
    return (checkout, base) if base else None


def _in_mirror(base_repo: _BaseRepository, pull: Pull) -> tuple[Path, str]:
    """Fetch into a mirror, and return its folder and the base.

    If HTTPS with the token fails, the checkout's own remote is tried, which may use SSH.
    """
    clone_url = pull.base.repo.clone_url if pull.base.repo else ""
    try:
        return _fetch_pull(Mirror(base_repo.remote(clone_url), base_repo.checkout, pull.head.sha), pull)
    except NoVerdictError as error:
        if error.name not in ("fetch-failed", "git-too-old") or not base_repo.own_remote:
            raise
        return _fetch_pull(Mirror(base_repo.own_remote, base_repo.checkout, pull.head.sha), pull)


def _fetch_pull(mirror: Mirror, pull: Pull) -> tuple[Path, str]:
    tip = mirror.fetch(f"refs/heads/{pull.base.ref}")
    head = _require_commit(mirror, pull.head.sha)
    base = base_before_merge(mirror.folder, tip, head) if tip else None
    # `base.sha` may be older than commits that the pull request has merged in, so it is the last resort.
    return mirror.folder, base or _require_commit(mirror, pull.base.sha)


def _fetch_without_api(remote: Remote, checkout: Path | None, number: int, named: PullRequest | None) -> Fetched:
    """Fetch a pull request without the API. GitHub's trial merge, if it is current, tells the base branch."""
    ref = f"refs/pull/{number}/head"
    mirror = Mirror(remote, checkout, listed) if (listed := remote.look_up(ref)) else None
    if not mirror or not (head := mirror.fetch(ref)):
        raise NoVerdictError(
            "no-pull-request",
            f"{code(remote.url)} has no pull request {number}.",
            "Check the number, and that it is not an issue's or another repository's.",
        )
    trial_merge = mirror.fetch(f"refs/pull/{number}/merge")
    if trial_merge and find_commit(mirror.folder, f"{trial_merge}^2") == head:
        tip, base_name = find_commit(mirror.folder, f"{trial_merge}^"), "the base branch"
    else:
        tip, base_name = mirror.fetch("HEAD"), "the default branch"
    if not (base := tip and base_before_merge(mirror.folder, tip, head)):
        raise NoVerdictError(
            "unknown-base",
            f"Without GitHub's API, history alone does not tell where pull request {number} began.",
            "Make the API reachable, or review `BASE...HEAD` in a checkout.",
        )
    return Fetched(
        Target(mirror.folder, checkout, base, head, base_name, pull_request=named, gated=True), maybe_fork=True
    )


def _git_alone_note(fetched: Fetched) -> str:
    return (
        f"The pull request was fetched with git alone: it is compared with {fetched.target.base_name},"
        " and its commit messages stand in for its title and labels."
    )


def _fetch_merge_group(base_repo: _BaseRepository, group: MergeGroup) -> Target:
    checkout, commits = base_repo.checkout, (group.base_sha, group.head_sha)
    if checkout and is_complete(checkout) and all(find_commit(checkout, commit) for commit in commits):
        repository = checkout
    else:
        mirror = Mirror(base_repo.remote(), checkout, group.head_sha)
        repository = mirror.folder
        for commit in commits:
            _require_commit(mirror, commit)
    # The queue must judge a change by the same title and dismissals as its pull request was judged by.
    queued = re.search(r"/pr-(\d+)-[0-9a-f]+$", group.head_ref)
    pull = base_repo.try_read(int(queued[1]), "Commit messages stand in for the title.") if queued else None
    description, dismissals = (_description(pull), base_repo.dismissals(pull)) if pull else (None, ())
    base_name = group.base_ref.removeprefix("refs/heads/")
    return Target(repository, checkout, *commits, base_name, description=description, gated=True, dismissals=dismissals)


def _require_commit(mirror: Mirror, commit: str) -> str:
    if not mirror.fetch_commit(commit):
        cure = "If the branch was just pushed to, run the review again."
        raise NoVerdictError("commit-gone", f"The server does not have commit {code(commit)}.", cure)
    return commit


def _description(pull: Pull) -> Description:
    return Description(pull.title, pull.body or "", tuple(label.name for label in pull.labels))


def _is_remote_of(name: str, url: str, remote: Remote) -> bool:
    return any(repository.lower() == name.lower() for _, repository in _hosts_and_names(url, remote))


def _hosts_and_names(url: str, remote: Remote) -> list[tuple[str, str]]:
    """List a remote's host and repository, by its URL as written and as git rewrites it."""
    return [found for found in (parse_remote(url), parse_remote(remote.url)) if found]

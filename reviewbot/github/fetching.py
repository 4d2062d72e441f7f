"""Brings a pull request's commits onto this machine and finds the base that it is measured from."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

import msgspec

from mutators.prose import code
from reviewbot.change.model import Description, Target
from reviewbot.change.remote import Mirror, Remote, base_without, checkout_at, commit_of, is_complete, remotes
from reviewbot.errors import NoVerdictError, UsageError
from reviewbot.github import actions
from reviewbot.github.credentials import find_token
from reviewbot.github.names import Server, Spec, configured_server, parse_remote
from reviewbot.github.notices import tell
from reviewbot.github.payloads import Event, MergeGroup, Pull
from reviewbot.model.change import PullRequest

_SHORTEST_COMMIT = 7


@dataclass(frozen=True)
class Fetched:
    target: Target
    maybe_fork: bool


class _Home:
    """The repository that a pull request was opened on."""

    def __init__(self, server: Server, name: str, checkout: Path | None) -> None:
        self.server, self.name = server, name
        self.token = find_token(server)
        own = [remote for url, remote in (remotes(checkout) if checkout else ()) if _is_of(name, url, remote)]
        self.checkout = checkout if own else None
        self.own_remote = own[0] if own else None

    def read(self, number: int) -> Pull:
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
            tell(f"{error.cause} The pull request was read without it.")
            return pull

    def read_or_tell(self, number: int, instead: str) -> Pull | None:
        try:
            return self.read(number)
        except NoVerdictError as error:
            tell(f"{error.cause} {instead}")
            return None

    def remote(self, clone_url: str = "") -> Remote:
        remote = Remote.parse(clone_url or f"{self.server.web}/{self.name}.git")
        if self.token and self.server.may_have_token(remote.url):
            return Remote(remote.url, f"x-access-token:{self.token}")
        return remote


def of_spec(spec: Spec, folder: Path) -> Fetched | None:
    """None for a number that is a commit's name."""
    server, checkout = configured_server(), checkout_at(folder)
    if spec.host and not server.serves(spec.host):
        raise UsageError(
            "other-server",
            f"The pull request is on {code(spec.host)}, and reviewbot is set up for {code(server.host)}.",
            "Set `GITHUB_API_URL` to that server's API, `https://HOST/api/v3`, or unset it for github.com.",
        )
    if spec.repository:
        return _of_number(_Home(server, spec.repository, checkout), spec.number)
    if checkout and len(spec.digits) >= _SHORTEST_COMMIT and commit_of(checkout, spec.digits):
        return None
    found = remotes(checkout) if checkout else []
    if not found:
        raise UsageError(
            "no-remote",
            f"There is no checkout with a remote here, so {code(spec.digits)} does not say whose pull request it is.",
            f"Name it as {code(f'owner/repo#{spec.number}')} or by its URL.",
        )
    for url, remote in found:
        for host, name in _names(url, remote):
            if server.serves(host):
                return _of_number(_Home(server, name, checkout), spec.number)
    fetched = _with_git_alone(found[0][1], checkout, spec.number, None)
    tell(f"No remote of this checkout is on {code(server.host)}. {_git_alone_note(fetched)}")
    return fetched


def of_event(event: Event, folder: Path) -> Fetched | None:
    """None for an event that is about neither a pull request nor a merge group."""
    if not event.pull_request and not event.merge_group:
        return None
    home = _Home(configured_server(), actions.repository(), checkout_at(folder))
    if event.merge_group:
        return Fetched(_of_merge_group(home, event.merge_group), maybe_fork=False)
    assert event.pull_request
    pull = event.pull_request
    # A rerun replays the old event. The commit stays the event's, but the title and the labels may have been mended.
    if home.token and (now := home.read_or_tell(pull.number, "The event's title and labels are used.")):
        pull = msgspec.structs.replace(now, head=pull.head)
    return _of_pull(home, pull, _in_fresh_checkout(home.checkout, pull) or _in_mirror(home, pull))


def _of_number(home: _Home, number: int) -> Fetched:
    if sys.stderr.isatty():  # a first fetch can take minutes
        tell(f"Fetching {code(f'{home.name}#{number}')}.")
    try:
        pull = home.read(number)
    except NoVerdictError as error:
        named = PullRequest(repository=home.name, number=number, url=f"{home.server.web}/{home.name}/pull/{number}")
        try:
            fetched = _with_git_alone(home.own_remote or home.remote(), home.checkout, number, named)
        except NoVerdictError as failure:
            raise (error if failure.name == "fetch-failed" else failure) from None
        tell(f"{error.cause} {_git_alone_note(fetched)}")
        return fetched
    return _of_pull(home, pull, _in_mirror(home, pull))


def _of_pull(home: _Home, pull: Pull, found: tuple[Path, str]) -> Fetched:
    repository, base = found
    target = Target(
        repository,
        home.checkout,
        base,
        pull.head.sha,
        pull.base.ref,
        description=_description(pull),
        pull_request=PullRequest(repository=home.name, number=pull.number, url=pull.html_url),
        gated=True,
    )
    return Fetched(target, pull.from_fork)


def _in_fresh_checkout(checkout: Path | None, pull: Pull) -> tuple[Path, str] | None:
    """A workflow's checkout with `fetch-depth: 0` already holds all that a fetch would bring."""
    if not checkout or not is_complete(checkout) or not commit_of(checkout, pull.head.sha):
        return None
    tip = commit_of(checkout, f"refs/remotes/origin/{pull.base.ref}")
    base = tip and base_without(checkout, tip, pull.head.sha)
    return (checkout, base) if base else None


def _in_mirror(home: _Home, pull: Pull) -> tuple[Path, str]:
    """The checkout's own remote may get through where HTTPS with the token does not, such as by SSH."""
    try:
        return _from(Mirror(home.remote(pull.base.repo.clone_url if pull.base.repo else ""), home.checkout), pull)
    except NoVerdictError as error:
        if error.name != "fetch-failed" or not home.own_remote:
            raise
        return _from(Mirror(home.own_remote, home.checkout), pull)


def _from(mirror: Mirror, pull: Pull) -> tuple[Path, str]:
    """`base.sha` may be older than commits that the pull request has merged in, so it is the last resort."""
    tip = mirror.fetch(f"refs/heads/{pull.base.ref}")
    head = _fetched(mirror, pull.head.sha)
    return mirror.folder, (tip and base_without(mirror.folder, tip, head)) or _fetched(mirror, pull.base.sha)


def _with_git_alone(remote: Remote, checkout: Path | None, number: int, named: PullRequest | None) -> Fetched:
    mirror = Mirror(remote, checkout)
    if not (head := mirror.fetch(f"refs/pull/{number}/head")):
        raise NoVerdictError(
            "no-pull-request",
            f"{code(remote.url)} has no pull request {number}.",
            "Check the number, and that it is not an issue's or another repository's.",
        )
    trial = mirror.fetch(f"refs/pull/{number}/merge")
    if trial and commit_of(mirror.folder, f"{trial}^2") == head:
        tip, name = commit_of(mirror.folder, f"{trial}^"), "the base branch"
    else:
        tip, name = mirror.fetch("HEAD"), "the default branch"
    if not (base := tip and base_without(mirror.folder, tip, head)):
        raise NoVerdictError(
            "unknown-base",
            f"Without GitHub's API, history alone does not tell where pull request {number} began.",
            "Make the API reachable, or review `BASE...HEAD` in a checkout.",
        )
    return Fetched(Target(mirror.folder, checkout, base, head, name, pull_request=named, gated=True), maybe_fork=True)


def _git_alone_note(fetched: Fetched) -> str:
    return (
        f"The pull request was fetched with git alone: it is compared with {fetched.target.base_name},"
        " and its commit messages stand in for its title and labels."
    )


def _of_merge_group(home: _Home, group: MergeGroup) -> Target:
    checkout, commits = home.checkout, (group.base_sha, group.head_sha)
    if checkout and is_complete(checkout) and all(commit_of(checkout, commit) for commit in commits):
        repository = checkout
    else:
        mirror = Mirror(home.remote(), checkout)
        repository = mirror.folder
        for commit in commits:
            _fetched(mirror, commit)
    # The queue must judge a change by the same title as its pull request was judged by.
    queued = re.search(r"/pr-(\d+)-[0-9a-f]+$", group.head_ref)
    pull = home.read_or_tell(int(queued[1]), "Commit messages stand in for the title.") if queued else None
    description = _description(pull) if pull else None
    base_name = group.base_ref.removeprefix("refs/heads/")
    return Target(repository, checkout, *commits, base_name, description=description, gated=True)


def _fetched(mirror: Mirror, commit: str) -> str:
    if not mirror.fetch_commit(commit):
        cure = "If the branch was just pushed to, run the review again."
        raise NoVerdictError("commit-gone", f"The server does not have commit {code(commit)}.", cure)
    return commit


def _description(pull: Pull) -> Description:
    return Description(pull.title, pull.body or "", tuple(label.name for label in pull.labels))


def _is_of(name: str, url: str, remote: Remote) -> bool:
    return any(each.lower() == name.lower() for _, each in _names(url, remote))


def _names(url: str, remote: Remote) -> list[tuple[str, str]]:
    """A remote's host and repository, by its URL as written and as git rewrites it."""
    return [found for found in (parse_remote(url), parse_remote(remote.url)) if found]

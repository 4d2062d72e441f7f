"""A server's commits are fetched into the cache. The user's checkout is only read."""

import hashlib
import os
import shutil
import tempfile
import uuid
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from mutators.prose import code
from reviewbot.change.git import GitError, git, git_or_none, refuse_old_git
from reviewbot.change.partial import promisor_remotes
from reviewbot.change.targets import find_commit
from reviewbot.errors import NoVerdictError
from reviewbot.folders import cache_folder

_VITAL_PARTS = ("HEAD", "objects", "refs")


@dataclass(frozen=True)
class Remote:
    url: str  # holds no secret
    login: str | None = field(default=None, repr=False)  # "user:password"

    @classmethod
    def parse(cls, url: str) -> "Remote":
        """Move credentials out of a URL, where a process list or an error would show them."""
        if not url.startswith(("http://", "https://")):
            return cls(url)
        parts = urlsplit(url)
        if "@" not in parts.netloc:
            return cls(url)
        bare = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        return cls(bare, f"{unquote(parts.username or '')}:{unquote(parts.password or '')}")

    def environment(self) -> dict[str, str]:
        settings = {"LC_ALL": "C"}  # `Mirror.fetch` reads git's messages in English
        if self.login:
            settings |= {
                "GIT_CONFIG_COUNT": "1",
                "GIT_CONFIG_KEY_0": f"http.{self.url}.extraHeader",
                "GIT_CONFIG_VALUE_0": f"Authorization: Basic {b64encode(self.login.encode()).decode()}",
            }
        return settings

    def look_up(self, ref: str) -> str | None:
        """Ask the server for the commit that a ref names."""
        try:
            listed = git(Path(os.sep), "ls-remote", "--", self.url, ref, env=self.environment())
        except GitError as error:
            raise _fetch_failed(self, error) from error
        return next((line.split()[0] for line in listed.splitlines() if line.endswith(f"\t{ref}")), None)


def _fetch_failed(remote: Remote, error: GitError) -> NoVerdictError:
    if remote.login:
        refuse_old_git()
    return NoVerdictError(
        "fetch-failed",
        f"git could not fetch from {code(remote.url)}.",
        "Check the address and the network. A private repository needs a token in `GITHUB_TOKEN`.",
        error.output,
    )


def remotes(checkout: Path) -> list[tuple[str, Remote]]:
    """List each remote's URL as it is written, with the remote that git reaches after `insteadOf` rules.

    The likeliest home of pull requests comes first.
    """
    names = sorted(git(checkout, "remote").split(), key=lambda name: (name != "upstream", name != "origin"))
    found = []
    for name in names:
        rewritten = git(checkout, "remote", "get-url", "--", name)
        written = git_or_none(checkout, "config", f"remote.{name}.url") or rewritten
        if ":" not in rewritten:  # a folder, which may be relative to the checkout
            rewritten = str((checkout / rewritten).resolve())
        found.append((written, Remote.parse(rewritten)))
    return found


def is_complete(checkout: Path) -> bool:
    """Tell whether a checkout is neither a shallow nor a partial clone."""
    return not promisor_remotes(checkout) and git(checkout, "rev-parse", "--is-shallow-repository") == "false"


def base_before_merge(repository: Path, tip: str, head: str) -> str | None:
    """Return the base branch's `tip` or, if the branch has merged `head`, its last commit before that.

    Return None if history cannot tell, as after a fast-forward.
    """
    merge_base = git_or_none(repository, "merge-base", tip, head)
    if merge_base != head:
        return tip if merge_base else None
    containing = set(git(repository, "rev-list", "--ancestry-path", f"{head}..{tip}").split())
    mainline = git(repository, "rev-list", "--first-parent", f"{head}..{tip}").split()
    merges = [commit for commit in mainline if commit in containing]
    before = find_commit(repository, f"{merges[-1]}^") if merges else None
    return None if before == head else before


class Mirror:
    """A mirror is a bare repository that only grows. Reviews share it with no lock, as each fetches to its own ref."""

    def __init__(self, remote: Remote, checkout: Path | None, commit: str) -> None:
        """`commit` is any of the server's. Its length tells the kind of hash, which the mirror must share."""
        self._remote, self._object_format = remote, "sha256" if len(commit) == 64 else "sha1"
        name = hashlib.sha256(os.fsencode(remote.url)).hexdigest()[:16]
        self.folder = cache_folder("repositories") / f"{name}-{self._object_format}".removesuffix("-sha1")
        # In what a cache cleaner has left, git would look further up, and might find a repository of the user's.
        if self.folder.exists() and not all((self.folder / ".git" / part).exists() for part in _VITAL_PARTS):
            shutil.rmtree(self.folder, ignore_errors=True)
        if not self.folder.exists():
            self._create(checkout)

    def fetch(self, source: str) -> str | None:
        """Fetch a ref or a commit with its history. Return its commit, or None if the server does not have it."""
        incoming = f"refs/incoming/{uuid.uuid4().hex}"
        options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--")
        try:
            git(
                self.folder, "fetch", *options, self._remote.url, f"{source}:{incoming}", env=self._remote.environment()
            )
        except GitError as error:
            if any(words in error.output for words in ("couldn't find remote ref", "not our ref", "unadvertised")):
                return None
            raise _fetch_failed(self._remote, error) from error
        commit = git(self.folder, "rev-parse", f"{incoming}^{{commit}}")
        with suppress(GitError):  # another review is keeping the same commit; the spare ref does no harm
            commands = f"update refs/kept/{commit} {incoming}\ndelete {incoming}\n"
            git(self.folder, "update-ref", "--stdin", stdin=commands.encode())
        return commit

    def fetch_commit(self, commit: str) -> str | None:
        """Fetch a commit, unless an earlier review has."""
        return find_commit(self.folder, f"refs/kept/{commit}") or self.fetch(commit)

    def _create(self, checkout: Path | None) -> None:
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.folder.parent) as scratch:
            draft = Path(scratch) / "repository"
            draft.mkdir()  # git's own files go in `.git`, where `safe.bareRepository` lets it find them
            if not (checkout and _try_local_clone(checkout, draft)):
                git(draft, "init", "-q", "--bare", "--template=", f"--object-format={self._object_format}", ".git")
            try:
                draft.rename(self.folder)
            except OSError:
                if not self.folder.exists():  # else another review was quicker
                    raise


def _try_local_clone(checkout: Path, folder: Path) -> bool:
    """Start from the objects that are already on this machine, so that only the rest is downloaded."""
    clone = ("clone", "-q", "--mirror", "--dissociate", "--template=", "--", str(checkout), ".git")
    return is_complete(checkout) and git_or_none(folder, *clone) is not None

"""A server's commits, kept in the cache. The user's checkout is only read."""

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
from reviewbot.change.git import GitError, fields, git, git_or_none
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
        if not url.startswith(("http://", "https://")) or "@" not in (parts := urlsplit(url)).netloc:
            return cls(url)
        bare = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        return cls(bare, f"{unquote(parts.username or '')}:{unquote(parts.password or '')}")

    def environment(self) -> dict[str, str]:
        # git's messages are read, and by itself it would wait for ever on a connection that has stalled.
        settings = {"LC_ALL": "C", "GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": "300"}
        if self.login:
            settings |= {
                "GIT_CONFIG_COUNT": "1",
                "GIT_CONFIG_KEY_0": f"http.{self.url}.extraHeader",
                "GIT_CONFIG_VALUE_0": f"Authorization: Basic {b64encode(self.login.encode()).decode()}",
            }
        return settings


def checkout_at(folder: Path) -> Path | None:
    root = git_or_none(folder, "rev-parse", "--show-toplevel")
    return Path(root) if root else None


def remotes(checkout: Path) -> list[tuple[str, Remote]]:
    """Each remote's URL as it is written, and as git rewrites it. The likeliest home of pull requests comes first."""
    names = sorted(git(checkout, "remote").split(), key=lambda name: (name != "upstream", name != "origin"))
    found = []
    for name in names:
        url = git(checkout, "remote", "get-url", "--", name)
        reached = str((checkout / url).resolve()) if ":" not in url else url
        found.append((git_or_none(checkout, "config", f"remote.{name}.url") or url, Remote.parse(reached)))
    return found


def tracked(checkout: Path, pattern: str) -> list[str]:
    return fields(git(checkout, "ls-files", "-z", "--", f":(glob){pattern}"))


def commit_of(repository: Path, name: str) -> str | None:
    return git_or_none(repository, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")


def is_complete(checkout: Path) -> bool:
    """Neither shallow nor partial."""
    partial = git_or_none(checkout, "config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$")
    return not partial and git(checkout, "rev-parse", "--is-shallow-repository") == "false"


def base_without(repository: Path, tip: str, head: str) -> str | None:
    """The branch at `tip` or, if it has merged `head`, just before it did. None if history cannot tell."""
    common = git_or_none(repository, "merge-base", tip, head)
    if common != head:
        return tip if common else None
    containing = set(git(repository, "rev-list", "--ancestry-path", f"{head}..{tip}").split())
    mainline = git(repository, "rev-list", "--first-parent", f"{head}..{tip}").split()
    merges = [commit for commit in mainline if commit in containing]
    before = commit_of(repository, f"{merges[-1]}^") if merges else None
    return None if before == head else before


class Mirror:
    """A bare repository that only grows. Reviews share it without a lock: each fetches to a ref of its own."""

    def __init__(self, remote: Remote, checkout: Path | None) -> None:
        self._remote = remote
        self.folder = cache_folder("repositories") / hashlib.sha256(os.fsencode(remote.url)).hexdigest()[:16]
        # In what a cache cleaner has left, git would look further up, and might find a repository of the user's.
        if self.folder.exists() and not all((self.folder / ".git" / part).exists() for part in _VITAL_PARTS):
            shutil.rmtree(self.folder, ignore_errors=True)
        if not self.folder.exists():
            self._create(checkout)

    def fetch(self, source: str) -> str | None:
        """The commit that a ref or a commit's name has on the server, with its history. None if there is none."""
        own = f"refs/incoming/{uuid.uuid4().hex}"
        options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--")
        try:
            git(self.folder, "fetch", *options, self._remote.url, f"{source}:{own}", env=self._remote.environment())
        except GitError as error:
            if any(words in error.output for words in ("couldn't find remote ref", "not our ref", "unadvertised")):
                return None
            raise NoVerdictError(
                "fetch-failed",
                f"git could not fetch from {code(self._remote.url)}.",
                "Check the address and the network. A private repository needs a token in `GITHUB_TOKEN`.",
                error.output,
            ) from error
        commit = git(self.folder, "rev-parse", f"{own}^{{commit}}")
        with suppress(GitError):  # another review is keeping the same commit; the spare ref does no harm
            git(self.folder, "update-ref", "--stdin", stdin=f"update refs/kept/{commit} {own}\ndelete {own}\n".encode())
        return commit

    def fetch_commit(self, commit: str) -> str | None:
        return commit_of(self.folder, f"refs/kept/{commit}") or self.fetch(commit)

    def _create(self, checkout: Path | None) -> None:
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.folder.parent) as scratch:
            made = Path(scratch) / "repository"
            made.mkdir()  # git's own files go in `.git`, where `safe.bareRepository` lets it find them
            if not (checkout and _copied(checkout, made)):
                git(made, "init", "-q", "--bare", "--template=", ".git")
            try:
                made.rename(self.folder)
            except OSError:
                if not self.folder.exists():  # else another review was quicker
                    raise


def _copied(checkout: Path, folder: Path) -> bool:
    """Start from the objects that are already on this machine, so that only the rest is downloaded."""
    clone = ("clone", "-q", "--mirror", "--dissociate", "--template=", "--", str(checkout), ".git")
    return is_complete(checkout) and git_or_none(folder, *clone) is not None

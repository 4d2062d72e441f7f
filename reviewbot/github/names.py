"""How pull requests, repositories and servers are named."""

import os
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from mutators.prose import code
from reviewbot.errors import UsageError

REPOSITORY = r"[A-Za-z0-9][A-Za-z0-9_.-]*/(?!\.\.?(?![A-Za-z0-9_.-]))[A-Za-z0-9_.-]+"
COMMIT = r"[0-9a-f]{40}(?:[0-9a-f]{24})?"
_NUMBER = r"(?P<number>[0-9]{1,10})"
_SPECS = (
    rf"#?{_NUMBER}",
    rf"(?P<repository>{REPOSITORY})#{_NUMBER}",
    rf"https?://(?:[^/@]*@)?(?:www\.)?(?P<host>[^/:]+)(?::\d+)?/(?P<repository>{REPOSITORY})/pull/{_NUMBER}([/?#].*)?",
)
_REMOTE = rf"(?:\w+://)?(?:[^/]*@)?(?P<host>[^/:]*)(?::\d+(?=/))?[:/](?:.*/)?(?P<repository>{REPOSITORY})"


@dataclass(frozen=True)
class Spec:
    digits: str
    repository: str | None = None
    host: str | None = None

    @property
    def number(self) -> int:
        return int(self.digits)


def parse_spec(text: str) -> Spec | None:
    for pattern in _SPECS:
        if found := re.fullmatch(pattern, text):
            parts = found.groupdict()
            return Spec(parts["number"], parts.get("repository"), parts.get("host"))
    return None


def parse_remote(url: str) -> tuple[str, str] | None:
    """The host and the "owner/name" of a git URL."""
    found = re.fullmatch(_REMOTE, url.rstrip("/").removesuffix(".git"))
    return (found["host"], found["repository"]) if found else None


@dataclass(frozen=True)
class Server:
    api: str
    web: str
    proxied: bool  # the API's address is not of GitHub's form, so it does not tell whose pull requests it serves

    @property
    def host(self) -> str:
        return urlsplit(self.web).hostname or ""

    def serves(self, host: str) -> bool:
        return self.proxied or host.lower() in (self.host, f"ssh.{self.host}")

    def may_have_token(self, url: str) -> bool:
        return urlsplit(url)[:2] in (urlsplit(self.web)[:2], urlsplit(self.api)[:2])


def configured_server() -> Server:
    api = (os.environ.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/")
    if not re.fullmatch(r"https?://[\w.-]+(:\d{1,5})?(/[\w./-]*)?", api):
        raise UsageError(
            "bad-api-url",
            "`GITHUB_API_URL` is not a plain `http` or `https` address.",
            f"Set it to something like {code('https://github.example.com/api/v3')}, or unset it for github.com.",
        )
    derived = api.removesuffix("/api/v3") if api.endswith("/api/v3") else api.replace("://api.", "://", 1)
    stated = os.environ.get("GITHUB_SERVER_URL", "").rstrip("/")
    return Server(api, stated or derived, proxied=derived == api and not stated)

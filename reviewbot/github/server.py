"""The environment says which GitHub server to use, and with which token."""

import os
import re
import subprocess
from dataclasses import dataclass
from functools import cache
from urllib.parse import urlsplit

from mutators.prose import code
from reviewbot.errors import UsageError


@dataclass(frozen=True)
class GitHubServer:
    api: str
    web: str
    proxied: bool  # the API's address is not of GitHub's form, so it does not tell whose pull requests it serves

    @property
    def host(self) -> str:
        return urlsplit(self.web).hostname or ""

    def serves(self, host: str) -> bool:
        """Tell whether a remote or a link on `host` belongs to this server."""
        return self.proxied or host.lower() in (self.host, f"ssh.{self.host}")

    def may_have_token(self, url: str) -> bool:
        """Tell whether the token may be sent to a URL, which must have this server's scheme, host and port."""
        return urlsplit(url)[:2] in (urlsplit(self.web)[:2], urlsplit(self.api)[:2])


def configured_server() -> GitHubServer:
    api = (os.environ.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/")
    if not re.fullmatch(r"https?://[\w.-]+(:\d{1,5})?(/[\w./-]*)?", api):
        raise UsageError(
            "bad-api-url",
            "`GITHUB_API_URL` is not a plain `http` or `https` address.",
            f"Set it to something like {code('https://github.example.com/api/v3')}, or unset it for github.com.",
        )
    web_from_api = api.removesuffix("/api/v3") if api.endswith("/api/v3") else api.replace("://api.", "://", 1)
    web_from_environment = os.environ.get("GITHUB_SERVER_URL", "").rstrip("/")
    return GitHubServer(
        api, web_from_environment or web_from_api, proxied=web_from_api == api and not web_from_environment
    )


def find_token(server: GitHubServer) -> str | None:
    token = os.environ.get("GITHUB_TOKEN", "").strip() or os.environ.get("GH_TOKEN", "").strip()
    token = token or _token_from_gh(server.host)
    if token and not re.fullmatch(r"[!-~]+", token):  # the HTTP library's own complaint would quote it
        raise UsageError(
            "malformed-token",
            "The GitHub token holds a space, a line break or a character that is not ASCII.",
            "Copy it into `GITHUB_TOKEN` again.",
        )
    return token or None


def require_token(server: GitHubServer) -> str:
    if token := find_token(server):
        return token
    raise UsageError("no-token", "Posting needs a GitHub token.", "Set `GITHUB_TOKEN`, or log in with `gh auth login`.")


@cache
def _token_from_gh(host: str) -> str:
    command = ["gh", "auth", "token", "--hostname", host]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout.strip()

"""Where the token comes from."""

import os
import re
import subprocess
from functools import cache

from reviewbot.errors import UsageError
from reviewbot.github.names import Server


def find_token(server: Server) -> str | None:
    token = os.environ.get("GITHUB_TOKEN", "").strip() or os.environ.get("GH_TOKEN", "").strip() or _of_gh(server.host)
    if token and not re.fullmatch(r"[!-~]+", token):  # the HTTP library's own complaint would quote it
        raise UsageError(
            "malformed-token",
            "The GitHub token holds a space, a line break or a character that is not ASCII.",
            "Copy it into `GITHUB_TOKEN` again.",
        )
    return token or None


def require_token(server: Server) -> str:
    if token := find_token(server):
        return token
    raise UsageError("no-token", "Posting needs a GitHub token.", "Set `GITHUB_TOKEN`, or log in with `gh auth login`.")


@cache
def _of_gh(host: str) -> str:
    command = ["gh", "auth", "token", "--hostname", host]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout.strip()

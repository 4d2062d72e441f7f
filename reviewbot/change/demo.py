"""The demo is a tiny repository with a bug fix, whose new test aliases its expected value."""

from pathlib import Path

from reviewbot.change.git import git

_BUGGY = """\
def send(transport, path, headers):
    headers["Accept"] = "application/json"
    return transport(path, dict(headers))
"""
_FIXED = """\
def send(transport, path, headers):
    headers.setdefault("Accept", "application/json")
    return transport(path, dict(headers))
"""
_TEST = """\
from client import send


def echo(path, headers):
    return headers


def test_callers_accept_header_is_kept():
    want = {"Accept": "text/csv"}
    got = send(echo, "/report", want)
    assert got == want
"""


def build(folder: Path) -> None:
    """Create the repository in `folder`, with the bug on `main` and its fix on the branch `fix`."""
    git(folder, "init", "-q", "--initial-branch=main")
    _commit(folder, "Add a client", {"client.py": _BUGGY})
    git(folder, "checkout", "-q", "-b", "fix")
    _commit(folder, "fix: keep the caller's Accept header", {"client.py": _FIXED, "test_client.py": _TEST})


def _commit(folder: Path, subject: str, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    git(folder, "add", "--force", "--", *files)
    git(folder, "commit", "-q", "-m", subject)

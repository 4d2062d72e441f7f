"""All git commands run through here, without the user's hooks, diff drivers or repository variables."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from reviewbot.errors import NoVerdictError

OLDEST = (2, 31)  # the first to read settings, and so a token, from its environment
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "core.splitIndex=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "commit.gpgSign=false",
    "log.showSignature=false",
    "user.name=reviewbot",
    "user.email=reviewbot@localhost",
)
# These say how to reach a server or where the settings are. Others, such as a hook's GIT_DIR, point at a repository.
_KEPT_VARIABLES = (
    "GIT_SSH",
    "GIT_SSL",
    "GIT_ASKPASS",
    "GIT_PROXY",
    "GIT_EXEC_PATH",
    "GIT_ALLOW_PROTOCOL",
    "GIT_CONFIG_",
)
_TRANSFERS = ("fetch", "clone", "ls-remote")
_STALL_LIMIT = {"GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": "300"}  # or a dead connection hangs git


class GitError(NoVerdictError):
    def __init__(self, command: str, output: str) -> None:
        cure = "Free some disk space." if "No space left" in output else "Its own message says why."
        super().__init__("git-failed", f"`git {command}` failed.", cure, output)


def refuse_old_git() -> None:
    from git import Git

    if (version := Git().version_info[:2]) < OLDEST:
        found, needed = (".".join(map(str, numbers)) for numbers in (version, OLDEST))
        raise NoVerdictError(
            "git-too-old", f"git {found} fetches without the token.", f"Install git {needed} or later."
        )


def git_bytes(folder: Path, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
    try:
        from git import Git, GitCommandNotFound
    except ImportError as error:  # GitPython runs git as it is imported
        raise _no_git() from error

    variables = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", **(env or {})}
    verb = next(word for word in args[::2] if word != "-c")
    if verb in _TRANSFERS:
        variables |= _STALL_LIMIT
    else:
        variables["GIT_ALLOW_PROTOCOL"] = "none"  # or a partial clone would fetch what it lacks into the user's `.git`
    command = [*_unsetting(variables), "git"]
    for setting in _SETTINGS:
        command += ["-c", setting]
    command += args
    with tempfile.TemporaryFile() as input_file:
        input_file.write(stdin)
        input_file.seek(0)
        try:
            status, output, errors = Git(folder).execute(
                command,
                istream=input_file,
                with_extended_output=True,
                with_exceptions=False,
                stdout_as_string=False,
                strip_newline_in_stdout=False,
                env=variables,
            )
        except GitCommandNotFound as error:
            raise _no_git() from error
    if status:
        raise GitError(verb, errors)
    return bytes(output)


def _unsetting(own: Mapping[str, str]) -> list[str]:
    """Return the words that start a command without the user's variables for git. GitPython can only add variables."""
    words = []
    for name in os.environ:
        if name.startswith("GIT_") and not name.startswith(_KEPT_VARIABLES) and name not in own:
            words += ["-u", name]
    return ["env", *words] if words else []


def _no_git() -> NoVerdictError:
    return NoVerdictError("no-git", "git is not installed.", "Install it and put it on the PATH.")


def git(folder: Path, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
    return os.fsdecode(git_bytes(folder, *args, stdin=stdin, env=env)).removesuffix("\n")


def git_or_none(folder: Path, *args: str) -> str | None:
    """Return None if the command fails. Use it for those that answer "no" with their exit status."""
    try:
        return git(folder, *args)
    except GitError:
        return None


def fields(output: str | None) -> list[str]:
    """Split the output of a command that was run with `-z`."""
    return output.removesuffix("\0").split("\0") if output else []


def nul_terminated(paths: Iterable[str]) -> bytes:
    """Join paths for a command that is run with `-z --stdin`."""
    return b"".join(os.fsencode(path) + b"\0" for path in paths)

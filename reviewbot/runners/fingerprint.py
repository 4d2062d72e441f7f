"""Helps to digest what outcomes depend on outside the repository."""

import hashlib
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from reviewbot.runners.janitor import MARK
from reviewbot.runners.process import child_environment

_REPLACED = frozenset({"PWD", "TMPDIR", MARK})  # the tests get another value
# Any variable may steer a test. These only name this run or this terminal, so all that counts is that they are set.
_INCIDENTAL = frozenset(
    {
        *("_", "OLDPWD", "SHLVL", "PYTEST_CURRENT_TEST", "INVOCATION_ID", "JOURNAL_STREAM", "SYSTEMD_EXEC_PID"),
        *("GITHUB_RUN_ID", "GITHUB_RUN_NUMBER", "GITHUB_RUN_ATTEMPT", "RUNNER_NAME", "RUNNER_TRACKING_ID"),
        *("TERM_SESSION_ID", "ITERM_SESSION_ID", "XDG_SESSION_ID", "SECURITYSESSIONID", "WT_SESSION", "WINDOWID"),
        *("KITTY_WINDOW_ID", "WEZTERM_PANE", "TMUX_PANE", "STY", "GPG_TTY", "SSH_TTY", "SSH_CLIENT", "SSH_CONNECTION"),
    }
)
_LARGEST_READ = 8 << 20
_LARGEST_SCRIPT = 4 << 10


def relevant_variables() -> list[str]:
    """List, as NAME=value, the environment variables that may steer a test."""
    return [
        name if name in _INCIDENTAL else f"{name}={value}"
        for name, value in sorted(child_environment().items())
        if name not in _REPLACED
    ]


def programs_in(folders: Iterable[str]) -> list[tuple[str, str]]:
    """List the files in the folders of a PATH, each with its state."""
    programs = []
    for folder in dict.fromkeys(folders):
        if os.path.isabs(folder):  # a relative one leads into the copy
            with suppress(OSError):
                paths = sorted(entry.path for entry in os.scandir(folder) if not entry.is_dir())
                # An install writes the same small scripts anew in every CI job, so those are read.
                programs += [(path, file_state(Path(path), _LARGEST_SCRIPT)) for path in paths]
    return programs


def file_state(path: Path, largest_read: int = _LARGEST_READ) -> str:
    """Describe what a reader finds at a path: an error, a folder's names, or a file's content or else its time."""
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            return digest([status.st_mode, *sorted(os.listdir(path))])
        if not stat.S_ISREG(status.st_mode):  # reading a pipe or a device might never end
            return f"{status.st_mode}"
        if status.st_size > largest_read:
            return f"{status.st_mode} {status.st_size} {status.st_mtime_ns}"
        return f"{status.st_mode} {hashlib.sha256(path.read_bytes()).hexdigest()}"
    except OSError as error:
        return f"error {error.errno}"


def digest(facts: Iterable[object]) -> str:
    return hashlib.sha256(ascii(list(facts)).encode()).hexdigest()

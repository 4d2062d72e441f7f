"""Helps a runner to digest what outcomes depend on outside the repository."""

import hashlib
import re
from collections.abc import Iterable

from reviewbot.runners.process import child_environment

# Any variable may steer a test, but for those that only name this run, this machine or this terminal.
_INCIDENTAL = re.compile(
    r"(GITHUB|RUNNER|GITLAB|CI|CIRCLE|BUILDKITE|TRAVIS|JENKINS|AGENT|BUILD|SYSTEM|STATS|SSH|XDG|DBUS|GNOME|KONSOLE"
    r"|TMUX|ITERM|KITTY|WEZTERM|WT|VSCODE|TERM|DIRENV|STARSHIP|SYSTEMD|JOURNAL|MEMORY_PRESSURE|REVIEWBOT|GIT)_.*"
    r"|.*_(PID|SESSION|SESSION_ID)|_.*|Image(OS|Version)|INVOCATION_ID|HOSTNAME|CONTAINER_(ID|NAME)|(OLD)?PWD|SHLVL"
    r"|TMUX|STY|WINDOWID|GPG_TTY|SECURITYSESSIONID|PS1|LS_COLORS|TMPDIR|TE?MP|PATH|VIRTUAL_ENV(_PROMPT)?"
    r"|PYTEST_(CURRENT_TEST|XDIST_.*)"
)


def relevant_variables() -> list[str]:
    """List, as NAME=value, the environment variables that may steer a test."""
    return sorted(f"{name}={value}" for name, value in child_environment().items() if not _INCIDENTAL.fullmatch(name))


def digest(facts: Iterable[object]) -> str:
    return hashlib.sha256(ascii(list(facts)).encode()).hexdigest()

"""Stops a varied test before it reaches a network, starts a program, writes outside its copy or takes too much."""

from __future__ import annotations

import _posixsubprocess
import os
import resource
import signal
import socket
import stat
import sys
import threading
from contextlib import suppress
from typing import Any

from ..messages import Settings
from ..places import Places
from .seccomp import trap_connect

_CPU_SECONDS, _SECONDS = 0.25, 1.5
_FATAL_CPU_SECONDS = 2.0  # for a loop in C, in which no handler of a signal runs
_MORE_MEMORY = 1 << 30
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_NETWORK = ("connect", "bind", "sendto", "sendmsg", "getaddrinfo", "gethostbyname", "gethostbyaddr", "getnameinfo")
_PROGRAMS = ("system", "exec", "spawn", "posix_spawn", "fork", "forkpty", "kill", "killpg")
_FORBIDDEN = {
    **dict.fromkeys([f"socket.{name}" for name in _NETWORK] + ["syslog.syslog"], "It used the network."),
    **dict.fromkeys([f"os.{name}" for name in _PROGRAMS] + ["subprocess.Popen"], "It started a program."),
}
# For each audit event, the indexes of the paths that it writes to, and of the folder from which each counts.
_WRITES: dict[str, list[tuple[int, int | None]]] = {
    **{f"os.{name}": [(0, -1)] for name in ("mkdir", "remove", "rmdir", "chmod", "chown", "utime")},
    **{name: [(0, None)] for name in ("os.truncate", "os.setxattr", "os.removexattr", "sqlite3.connect")},
    "os.rename": [(0, 2), (1, 3)],
    "os.link": [(0, 2), (1, 3)],
    "os.symlink": [(1, 2)],
}


class Stopped(BaseException):
    pass


class Fence:
    """This context manager keeps honest code from accidents. It is no defence against any other."""

    def __init__(self, places: Places) -> None:
        self.stopped = ""  # why; the code may have swallowed the exception
        self.was_slow = False
        self._thread = threading.get_ident()
        self._depth, self._is_timing, self._is_late = 0, False, False
        self._allowed = (*places.tree, *places.temporary)
        self._forbidden = tuple(os.path.join(tree, ".git", "") for tree in places.tree)
        self._realpath, self._set_timer = os.path.realpath, signal.setitimer  # a test may patch these
        sys.dont_write_bytecode = True
        sys.addaudithook(self._on_audit)
        signal.signal(signal.SIGPROF, self._on_slow)
        signal.signal(signal.SIGALRM, self._on_alarm)
        signal.signal(signal.SIGSYS, self._on_connect)
        trap_connect()
        # `multiprocessing` calls this with no audit event.
        vars(_posixsubprocess)["fork_exec"] = lambda *arguments: self._stop("It started a program.")
        _limit_memory()

    def __enter__(self) -> None:
        self._depth += 1

    def __exit__(self, *error: object) -> None:
        self._depth -= 1

    def reset(self) -> None:
        self.stopped, self.was_slow = "", False

    def start_timing(self, factor: float) -> None:
        self._is_timing, self._is_late = True, False
        self._set_timer(signal.ITIMER_PROF, factor * _CPU_SECONDS, _CPU_SECONDS)
        self._set_timer(signal.ITIMER_REAL, factor * _SECONDS, _SECONDS)
        self._set_timer(signal.ITIMER_VIRTUAL, factor * _FATAL_CPU_SECONDS)

    def stop_timing(self) -> None:
        self._is_timing = False
        for timer in (signal.ITIMER_PROF, signal.ITIMER_REAL, signal.ITIMER_VIRTUAL):
            self._set_timer(timer, 0)

    def refuse_connections(self) -> None:
        """Stop a test that holds a connection, which a driver written in C opens with no audit event."""
        for name in os.listdir("/dev/fd"):
            with suppress(OSError):
                if stat.S_ISSOCK(os.fstat(int(name)).st_mode):
                    with socket.socket(fileno=os.dup(int(name))) as held:
                        if held.getpeername():
                            self._stop("It used the network.")

    def _stop(self, why: str) -> None:
        self.stopped = why
        raise Stopped

    def _on_connect(self, *details: object) -> None:
        if self._depth:
            self._stop("It used the network.")

    def _on_slow(self, *details: object) -> None:
        if self._is_timing:
            self.was_slow = True
            self._stop("It took too long.")

    def _on_alarm(self, *details: object) -> None:
        if self._is_late:
            self._on_slow()
        self._is_late = True  # the first time, the process may only have been waiting for a core

    def _on_audit(self, event: str, details: tuple[Any, ...]) -> None:
        if not self._depth and threading.get_ident() == self._thread:  # another thread may outlive its variation
            return
        if event == "open":
            if details[2] & _WRITING:
                self._check_write(details[0], None)
        elif event in _FORBIDDEN:
            self._stop(_FORBIDDEN[event])
        elif event in _WRITES:
            for path, folder in _WRITES[event]:
                self._check_write(details[path], None if folder is None else details[folder])

    def _check_write(self, target: Any, folder: int | None) -> None:
        if isinstance(target, int) or (path := os.fsdecode(target)) in (os.devnull, ":memory:"):
            return
        if folder is not None and folder >= 0:
            path = os.path.join(f"/dev/fd/{folder}", path)
        path = os.path.join(self._realpath(path.removeprefix("file:")), "")
        if not path.startswith(self._allowed) or path.startswith(self._forbidden):
            self._stop("It wrote outside its copy.")


_fences: list[Fence] = []


def the_fence(settings: Settings) -> Fence:
    """Return this process's one fence, since an audit hook cannot be removed."""
    if not _fences:
        _fences.append(Fence(Places(settings)))
    return _fences[0]


def _limit_memory() -> None:
    """Where the system tells a process its size, allow it only so much more. Elsewhere the host's limit holds."""
    with suppress(OSError, ValueError), open("/proc/self/statm") as sizes:
        size = int(sizes.read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (size + _MORE_MEMORY, resource.getrlimit(resource.RLIMIT_AS)[1]))

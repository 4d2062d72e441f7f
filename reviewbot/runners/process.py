"""Child processes that see no token, keep within limits, and leave nothing running."""

import os
import re
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

from reviewbot.runners.clock import Clock

POLL_SECONDS = 0.05
_LONGEST_GAP = 5 * POLL_SECONDS  # after a longer one, this process was starved, and knows nothing of the time between
_SECONDS_BETWEEN_LISTINGS = 1
MEMORY_LIMIT = 4 << 30
_MOST_WAITS = 20  # a process that left its group can write for ever
OUTPUT_LIMIT = 64 << 10
# Tokens, and the files through which a step could steer the rest of its job.
_WITHHELD = re.compile(r"(GH|GITHUB)_(\w+_)?TOKEN|ACTIONS_\w+|INPUT_\w+|GITHUB_(ENV|OUTPUT|PATH|STATE|STEP_SUMMARY)")
# With these, which git sets for its hooks, a test's own git commands would work on the user's repository.
_OF_THE_REPOSITORY = re.compile(
    r"GIT_(DIR|COMMON_DIR|(IMPLICIT_)?WORK_TREE|(INDEX|GRAFT|SHALLOW)_FILE|OBJECT_DIRECTORY|QUARANTINE_PATH|CONFIG"
    r"|ALTERNATE_OBJECT_DIRECTORIES|NO_REPLACE_OBJECTS|REPLACE_REF_BASE|(INTERNAL_SUPER_)?PREFIX)"
)
_GIT_SETTING = re.compile(r"GIT_CONFIG_(COUNT|KEY_\d+|VALUE_\d+)")
_GIT_LOGIN = re.compile(r"authorization:|https?://[^/\s]+@", re.IGNORECASE)  # in a header, or in a URL
_SHORTEST_TOKEN = 8


def child_environment(**extra: str) -> dict[str, str]:
    """Return the user's variables, without credentials and without those that point git at the user's repository."""
    tokens = [value for name, value in os.environ.items() if _WITHHELD.fullmatch(name) and name.endswith("TOKEN")]
    kept = {}
    for name, value in os.environ.items():
        has_token = any(len(token) >= _SHORTEST_TOKEN and token in value for token in tokens)
        has_login = name.startswith("GIT_CONFIG_") and _GIT_LOGIN.search(value)
        if not (has_token or has_login or _WITHHELD.fullmatch(name) or _OF_THE_REPOSITORY.fullmatch(name)):
            kept[name] = value
    return {**_with_whole_git_settings(kept), **extra}


def _with_whole_git_settings(variables: dict[str, str]) -> dict[str, str]:
    """Renumber git's settings without those that have lost their key or value, since git refuses to run with a gap."""
    count = variables.get("GIT_CONFIG_COUNT", "")
    if not count.isdecimal():
        return variables
    renumbered = {name: value for name, value in variables.items() if not _GIT_SETTING.fullmatch(name)}
    whole = 0
    for number in range(min(int(count), len(os.environ))):
        key, value = variables.get(f"GIT_CONFIG_KEY_{number}"), variables.get(f"GIT_CONFIG_VALUE_{number}")
        if key is not None and value is not None:
            renumbered |= {f"GIT_CONFIG_KEY_{whole}": key, f"GIT_CONFIG_VALUE_{whole}": value}
            whole += 1
    return {**renumbered, "GIT_CONFIG_COUNT": str(whole)}


class Tail:
    """A tail keeps the end of a stream. It reads on a thread, so a flood neither blocks nor fills the disk."""

    def __init__(self, stream: IO[bytes], limit: int = OUTPUT_LIMIT) -> None:
        self._stream, self._kept = stream, bytearray()
        self._reader = threading.Thread(target=self._read, args=(stream, limit), daemon=True)
        self._reader.start()

    def _read(self, stream: IO[bytes], limit: int) -> None:
        with stream:
            while chunk := os.read(stream.fileno(), 1 << 16):
                self._kept += chunk
                del self._kept[:-limit]

    def take(self, wait: float = 0) -> str:
        """Return what has come since the last call. With `wait`, go on waiting for as long as more is to be read."""
        self._reader.join(wait)
        for _ in range(_MOST_WAITS if wait else 0):
            if not (self._reader.is_alive() and self._has_unread()):
                break
            self._reader.join(wait)
        text = bytes(self._kept)
        del self._kept[: len(text)]
        return text.decode(errors="replace")

    def _has_unread(self) -> bool:
        try:
            return bool(select.select([self._stream], [], [], 0)[0])
        except (OSError, ValueError):  # the reader has just closed it
            return False


class Child:
    """A child process runs in a group of its own, and closing it ends that group."""

    def __init__(
        self,
        command: Sequence[str],
        folder: Path,
        env: Mapping[str, str],
        pass_fds: Sequence[int] = (),
        output_limit: int = OUTPUT_LIMIT,
    ) -> None:
        self._process = subprocess.Popen(
            command,
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            pass_fds=pass_fds,
        )
        assert self._process.stdout
        self.pid = self._process.pid
        self.output = Tail(self._process.stdout, output_limit)
        self._waiter = threading.Thread(target=self._process.wait, daemon=True)  # `wait(timeout)` would poll
        self._waiter.start()

    @property
    def status(self) -> int | None:
        return self._process.returncode

    def has_ended(self, seconds: float) -> bool:
        self._waiter.join(seconds)
        return not self._waiter.is_alive()

    def close(self) -> None:
        end_group(self.pid)
        self._waiter.join()


def _family(pid: int) -> list[psutil.Process]:
    try:
        leader = psutil.Process(pid)
        return [leader, *leader.children(recursive=True)]
    except psutil.Error:
        return []


class Meter:
    """A meter measures a process and its descendants, and leaves out the time that they wait for a core."""

    def __init__(self, pid: int) -> None:
        self.seconds = 0.0  # computing or asleep, and so about the same on a quiet and on a busy machine
        self.computed = 0.0
        self.resident = self.peak = 0  # bytes, of the largest
        self._pid, self._read_at = pid, time.monotonic()
        self._members: list[psutil.Process] = []
        self._listed_at = self._read_at
        with suppress(psutil.Error):
            self._members = [psutil.Process(pid)]

    def read(self) -> None:
        computed, wants_a_core = self._read_members()
        # Finding descendants reads every process of the machine. While a known one is at work, that can wait.
        if not wants_a_core or time.monotonic() - self._listed_at > _SECONDS_BETWEEN_LISTINGS:
            self._members, self._listed_at = _family(self._pid), time.monotonic()
            computed, wants_a_core = self._read_members()
        now = time.monotonic()
        elapsed = now - self._read_at
        worked = min(elapsed, max(0, computed - self.computed))
        self.seconds += worked if wants_a_core else max(worked, min(elapsed, _LONGEST_GAP))
        self.computed, self.peak, self._read_at = computed, max(self.peak, self.resident), now

    def _read_members(self) -> tuple[float, bool]:
        """Return their CPU seconds, and whether one of them is running or waits for a core."""
        computed, wants_a_core, self.resident = 0.0, False, 0
        for member in self._members:
            with suppress(psutil.Error), member.oneshot():
                computed += sum(member.cpu_times()[:4])
                wants_a_core = wants_a_core or member.status() == psutil.STATUS_RUNNING
                self.resident = max(self.resident, member.memory_info().rss)
        return computed, wants_a_core


def end_group(pid: int) -> None:
    """Kill a group's leader and what it started. The janitor gets those that left the group."""
    if hasattr(os, "killpg"):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
        return
    for member in _family(pid):
        with suppress(psutil.Error):
            member.kill()


@dataclass(frozen=True)
class Finished:
    status: int | None  # None when a limit ended it
    output: str
    seconds: float
    busy: bool = False  # it ran out of memory, or of time while it computed
    overdue: bool = False  # its caller had no more time for it


def run(
    command: Sequence[str],
    folder: Path,
    env: Mapping[str, str],
    clock: Clock,
    seconds: float = float("inf"),
    memory: float = float("inf"),
    output_limit: int = OUTPUT_LIMIT,
    is_overdue: Callable[[], bool] = lambda: False,
) -> Finished:
    began, busy, overdue = time.monotonic(), False, False
    with closing(Child(command, folder, env, output_limit=output_limit)) as child:
        meter = Meter(child.pid)
        while not (ended := child.has_ended(2 * POLL_SECONDS)):
            clock.check()
            meter.read()
            if meter.resident > memory or meter.seconds > seconds:
                busy = meter.resident > memory or meter.computed > 0.8 * seconds
                break
            if overdue := is_overdue():
                break
    return Finished(
        child.status if ended else None, child.output.take(wait=0.5), time.monotonic() - began, busy, overdue
    )

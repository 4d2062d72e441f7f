"""The pytest processes of one private copy."""

import itertools
import json
import os
import select
import shutil
import socket
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from reviewbot.change.copy import Copy
from reviewbot.runners import process
from reviewbot.runners.clock import Clock
from reviewbot.runners.protocol import Setup
from reviewbot.runners.pytest.jobs import Job, Log, Stage
from reviewbot.runners.pytest.limits import Limits, supervise

_GUEST = "_reviewbot_guest"


def install_guest(scratch: Path) -> Path:
    """Returns the script that starts it. Its folder holds nothing else of reviewbot's."""
    home = scratch / "guest"
    shutil.copytree(Path(__file__).with_name("guest"), home / _GUEST, ignore=shutil.ignore_patterns("__pycache__"))
    script = home / f"{_GUEST}_main.py"
    script.write_text(f"from {_GUEST}.launch import main\n\nmain()\n")
    return script


class Server:
    """A pytest that has stopped at some stage, and forks from there."""

    def __init__(self, child: process.Child, connection: socket.socket, log: Log) -> None:
        self.child, self.connection, self.log = child, connection, log
        self.output = child.output
        self.alive, self.ready = True, False
        self._received = b""

    def has_answer(self, seconds: float) -> bool:
        while b"\n" not in self._received and self.alive:
            if not select.select([self.connection], [], [], seconds)[0]:
                return False
            chunk = b""
            with suppress(ConnectionError):
                chunk = self.connection.recv(4096)
            self._received += chunk
            self.alive = bool(chunk)
        return True

    def answer(self, clock: Clock) -> list[Any]:
        while not self.has_answer(process.POLL_SECONDS):
            clock.check()
        line, _, self._received = self._received.partition(b"\n")
        return list(json.loads(line or b'["gone"]'))

    def close(self) -> None:
        self.alive = False
        self.child.close()
        self.connection.close()


class Worker:
    def __init__(
        self, setup: Setup, copy: Copy, command: list[str], variables: Mapping[str, str], lasting: Iterable[str] = ()
    ) -> None:
        self.copy, self.clock = copy, setup.clock
        self.peak_memory = 0
        self._setup, self._command, self._variables = setup, command, variables
        self._servers: dict[Stage, Server] = {}
        self._lasting = set(lasting)  # the temporary files that a server made, and may still need
        self._numbers = itertools.count()
        self._messages = Path(tempfile.mkdtemp(dir=copy.root.parent, prefix="pytest-"))

    def with_hash_seed(self, seed: int) -> "Worker":
        """Make a worker with servers of its own, to use the same copy while this one rests."""
        variables = {**self._variables, "PYTHONHASHSEED": str(seed)}
        return Worker(self._setup, self.copy, self._command, variables, self._lasting)

    def start(self, stage: Stage) -> Server:
        """Without waiting for it. The copy must stay unedited until `server` has returned it."""
        if stage not in self._servers:
            ours, theirs = socket.socketpair()
            log = self._new_log()
            with theirs:
                child = self._start(Job(trace=stage == "collected", keep_going=True), log, stage, theirs.fileno())
            self._servers[stage] = Server(child, ours, log)
        return self._servers[stage]

    def server(self, stage: Stage) -> Server:
        server = self.start(stage)
        if not server.ready:
            server.answer(self.clock)
            server.log.update()
            server.log.output = server.output.take(wait=0 if server.alive else 1)
            server.ready = True
            self._lasting.update(os.listdir(self.copy.temporary))
        return server

    def fork(self, stage: Stage, job: Job, limits: Limits, patient: bool = False) -> Log | None:
        """None where a fork from this stage could not be faithful."""
        server = self._servers[stage]
        # A fork of a warm pytest prints no report for a person to read.
        if not server.alive or not server.log.forkable or self._setup.verbose:
            return None
        log = self._new_log()
        with suppress(ConnectionError):
            server.connection.sendall(json.dumps({**vars(job), "events": str(log.file)}).encode() + b"\n")
        word, *details = server.answer(self.clock)
        if word != "forked":
            log.file.unlink()
            return None
        try:
            self._note_peak(supervise(details[0], server.has_answer, log, limits, patient, self.clock))
        finally:
            process.end_group(details[0])
        server.answer(self.clock)
        return self._finish(log, server.output.take())

    def fresh(self, job: Job, limits: Limits, patient: bool = False) -> Log:
        log = self._new_log()
        with closing(self._start(job, log)) as child:
            self._note_peak(supervise(child.pid, child.has_ended, log, limits, patient, self.clock))
        log.wrote = True  # nothing watched it
        return self._finish(log, child.output.take(wait=0.5))

    def clean_up(self, restore: bool) -> bool:
        """Clear away what tests left. Returns whether any of it was in the tree."""
        for name in set(os.listdir(self.copy.temporary)) - self._lasting:
            left = self.copy.temporary / name
            if left.is_dir() and not left.is_symlink():
                shutil.rmtree(left, ignore_errors=True)
            else:
                left.unlink(missing_ok=True)
        return restore and self.copy.restore()

    def close(self) -> None:
        for server in self._servers.values():
            server.close()

    def _start(self, job: Job, log: Log, stage: Stage | None = None, fd: int | None = None) -> process.Child:
        setup = self._setup
        whole = {
            "checkout": setup.checkout and str(setup.checkout),
            "arguments": setup.config.pytest_args,
            "files": setup.changed,
            "production": setup.production,
            "verbose": setup.verbose,
            "root": str(self.copy.root),
            "events": str(log.file),
            **vars(job),
        }
        file = self._messages / f"{stage}.json"
        file.write_text(json.dumps({**whole, "serve": stage, "serve_from": stage, "socket": fd}))
        return process.Child(
            [*self._command, str(file)], self.copy.root / setup.project, self._variables, [] if fd is None else [fd]
        )

    def _new_log(self) -> Log:
        return Log(self._messages / f"{next(self._numbers)}.log")

    def _note_peak(self, memory: int) -> None:
        self.peak_memory = max(self.peak_memory, memory)

    def _finish(self, log: Log, output: str) -> Log:
        log.update()
        log.file.unlink()
        log.output = output
        return log

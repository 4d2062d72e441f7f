"""Starts, forks and ends the pytest processes of one private copy."""

import itertools
import os
import select
import shutil
import socket
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path

from reviewbot.change.copy import Copy
from reviewbot.runners import process
from reviewbot.runners.clock import Clock
from reviewbot.runners.process import Meter
from reviewbot.runners.protocol import Setup
from reviewbot.runners.pytest.frameworks import Framework
from reviewbot.runners.pytest.guest.messages import (
    Fork,
    Forked,
    Hunks,
    Job,
    Launch,
    RunTests,
    Settings,
    Stage,
    TraceSuite,
    decode,
    encode,
)
from reviewbot.runners.pytest.limits import Limits, supervise
from reviewbot.runners.pytest.log import EventLog, Overrun

_GUEST = "_reviewbot_guest"
_TOOL_SECONDS = 30
_HOME = "guest"  # in the scratch folder; what the guest reads there does not count as read by the tests


def install_guest(scratch: Path) -> Path:
    """Copy the guest to a folder that holds nothing else of reviewbot's, and return the script that starts it."""
    home = scratch / _HOME
    shutil.copytree(Path(__file__).with_name("guest"), home / _GUEST, ignore=shutil.ignore_patterns("__pycache__"))
    script = home / f"{_GUEST}_main.py"
    script.write_text(f"from {_GUEST}.launch import main\n\nmain()\n")
    return script


class ForkServer:
    """A fork server is a pytest that has stopped at some stage, and forks from there for each job."""

    def __init__(self, child: process.Child, connection: socket.socket, log: EventLog, clock: Clock) -> None:
        self.log = log  # of its own start-up
        self.output = child.output
        self.ready = False
        self._child, self._connection, self._clock = child, connection, clock
        self._alive = True
        self._received = b""

    def wait_until_ready(self) -> None:
        self.next_reply()
        self.log.close(self.output.take(wait=0 if self._alive else 1))
        self.ready = True

    @property
    def can_fork(self) -> bool:
        return self._alive and self.log.forkable

    def fork(self, request: Fork, job: Job) -> int | None:
        """Return the fork's process id, or None if the server refuses the edits or is gone."""
        with suppress(ConnectionError):
            self._connection.sendall(encode(request, job))
        reply = self.next_reply()
        return reply.pid if isinstance(reply, Forked) else None

    def has_replied(self, seconds: float) -> bool:
        """Wait for a reply, or for the server to end."""
        while b"\n" not in self._received and self._alive:
            if not select.select([self._connection], [], [], seconds)[0]:
                return False
            chunk = b""
            with suppress(ConnectionError):
                chunk = self._connection.recv(4096)
            self._received += chunk
            self._alive = bool(chunk)
        return True

    def next_reply(self) -> object:
        with self._clock.beyond_the_turn():  # or the next job would get this reply
            while not self.has_replied(process.POLL_SECONDS):
                self._clock.check()
        line, _, self._received = self._received.partition(b"\n")
        return decode(line) if line else None

    def close(self) -> None:
        self._alive = False
        self._child.close()
        self._connection.close()


class Worker:
    def __init__(
        self,
        setup: Setup,
        copy: Copy,
        framework: Framework,
        command: list[str],
        variables: Mapping[str, str],
        lasting: Iterable[str] = (),
    ) -> None:
        self.copy, self.clock = copy, setup.clock
        self.peak_memory = 0
        self.meter: Meter | None = None  # of the latest job
        self.known_ids = setup.scratch / _HOME / "ids.json"
        self._setup, self._command, self._variables = setup, command, variables
        self._framework = framework
        self._messages = Path(tempfile.mkdtemp(dir=copy.root.parent, prefix="pytest-"))
        self._settings = Settings(
            root=str(copy.root),
            temporary=str(copy.temporary),
            checkout=str(setup.checkout) if setup.checkout else None,
            known_ids=str(self.known_ids),
            databases=str(self._messages / "databases"),
            framework=framework.name,
            command=framework.command,
            arguments=setup.config.pytest_args,
            changed=setup.changed,
            production=setup.production,
            tentative=setup.tentative,
            texts=setup.texts,
            verbose=setup.verbose,
        )
        self._servers: dict[Stage, ForkServer] = {}
        self._lasting = set(lasting)  # the temporary files that a server made, and may still need
        self._was_cut_short = False  # the clock ended the latest job
        self._numbers = itertools.count()

    def with_hash_seed(self, seed: int) -> "Worker":
        """Make a worker with servers of its own, to use the same copy while this one rests."""
        variables = {**self._variables, "PYTHONHASHSEED": str(seed)}
        return Worker(self._setup, self.copy, self._framework, self._command, variables, self._lasting)

    def start_server(self, stage: Stage) -> ForkServer:
        """Start a server without waiting for it. The copy must stay unedited until `ready_server` has returned it."""
        if stage not in self._servers:
            ours, theirs = socket.socketpair()
            log = self._new_log()
            # Code that ran during collection cannot be swapped, so that server traces its own start-up.
            job = TraceSuite() if stage == "collected" else RunTests()
            with theirs:
                child = self._launch(Launch(str(log.file), stage, theirs.fileno()), job, [theirs.fileno()])
            self._servers[stage] = ForkServer(child, ours, log, self.clock)
        return self._servers[stage]

    def ready_server(self, stage: Stage) -> ForkServer:
        server = self.start_server(stage)
        if not server.ready:
            server.wait_until_ready()
            self._lasting.update(os.listdir(self.copy.temporary))
        return server

    def end_servers(self) -> None:
        """End the servers, and remove the files that they made as they started."""
        self.close()
        self._servers.clear()
        self._lasting.clear()
        self.clean_up(restore=True)

    def run_forked(
        self, server: ForkServer, job: Job, hunks: Hunks, limits: Limits, patient: bool = False
    ) -> EventLog | None:
        """Run a job in a fork, or return None if a fork of this server could not be faithful to the edits."""
        if not server.can_fork:
            return None
        log = self._new_log()
        if (pid := server.fork(Fork(str(log.file), hunks), job)) is None:
            log.file.unlink()
            return None
        try:
            overrun = self._supervise(pid, server.has_replied, log, limits, patient)
        finally:
            process.end_group(pid)
            server.next_reply()
        log.close(server.output.take(), overrun)
        return log

    def run_fresh(self, job: Job, limits: Limits, patient: bool = False) -> EventLog:
        log = self._new_log()
        with closing(self._launch(Launch(str(log.file)), job)) as child:
            overrun = self._supervise(child.pid, child.has_ended, log, limits, patient)
        log.close(child.output.take(wait=0.5), overrun, child.status)
        return log

    def run_module(self, arguments: Sequence[str]) -> bool:
        """Run a tool of the project's environment, and tell whether it is there and succeeded."""
        command, folder = [self._command[0], "-m", *arguments], self.copy.root / self._setup.project
        return process.run(command, folder, self._variables, self.clock, _TOOL_SECONDS).status == 0

    def clean_up(self, restore: bool) -> bool:
        """Remove the tests' temporary files. With `restore`, undo their writes too, and tell whether there were any."""
        self.copy.clear_temporary(kept=self._lasting)
        return restore and self.copy.restore()

    def recover(self) -> None:
        """Clean up after a job whose turn ended before it did."""
        if self._was_cut_short:
            self._was_cut_short = False
            self.clean_up(restore=True)

    def close(self) -> None:
        for server in self._servers.values():
            server.close()
        self._drop_databases()

    def _drop_databases(self) -> None:
        """Drop those that killed processes have left on a database server, also when the review's time is over."""
        if (listing := Path(self._settings.databases)).exists():
            command = [self._command[0], "-m", f"{_GUEST}.databases", str(listing)]
            process.run(command, self._setup.scratch / _HOME, self._variables, Clock(), _TOOL_SECONDS)
            listing.unlink()

    def _launch(self, launch: Launch, job: Job, pass_fds: Sequence[int] = ()) -> process.Child:
        file = self._messages / f"{launch.stage or 'fresh'}.jsonl"
        file.write_bytes(encode(self._settings, launch, job))
        folder = self.copy.root / self._setup.project / self._framework.folder
        return process.Child([*self._command, str(file)], folder, self._variables, pass_fds)

    def _new_log(self) -> EventLog:
        return EventLog(self._messages / f"{next(self._numbers)}.log")

    def _supervise(
        self, pid: int, has_ended: Callable[[float], bool], log: EventLog, limits: Limits, patient: bool
    ) -> Overrun | None:
        meter = self.meter = Meter(pid)
        self._was_cut_short = True
        overrun = supervise(meter, has_ended, log, limits, patient, self.clock)
        self._was_cut_short = False
        self.peak_memory = max(self.peak_memory, meter.peak)
        return overrun

"""Notices what a test does outside its process: writing files, binding ports, starting programs."""

from __future__ import annotations

import os
from typing import Any

from . import audit
from .messages import BoundPort, EventWriter, StartedProgram, WroteInCopy, WroteOutside
from .places import Places

_STARTS_A_PROGRAM = ("subprocess.Popen", "os.posix_spawn", "os.exec", "os.system", "os.fork")
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT


class SideEffects:
    def __init__(self, events: EventWriter, places: Places) -> None:
        self.events, self.places = events, places
        self._sent: set[type] = set()
        self._folder, self._absolute = os.getcwd, os.path.isabs
        self._exclusive: audit.Handlers = {
            "socket.bind": lambda socket, address: self._bound(address),
            "sqlite3.connect": lambda path: None if "memory" in str(path) else self._wrote(path),
        }

    def watch_start_up(self) -> None:
        """Notice only ports and databases. Many libraries write a log or a cache as they are imported."""
        audit.listen(self._exclusive)

    def start(self) -> None:
        handlers: dict[str, Any] = {
            **self._exclusive,
            "open": lambda path, mode, flags: self._wrote(path) if flags & _WRITING else None,
            "os.rename": lambda old, new, *rest: self._wrote(old, new),
            "os.mkdir": lambda path, *rest: self._wrote_one(path, can_collide=False),
            "os.link": lambda old, new, *rest: self._wrote(new),
            "os.symlink": lambda old, new, *rest: self._wrote(new),
        }
        for event in _STARTS_A_PROGRAM:
            handlers[event] = lambda *arguments: self._send_once(StartedProgram())
        for event in ("os.remove", "os.rmdir", "os.chmod", "os.truncate"):
            handlers[event] = lambda path, *rest: self._wrote(path)
        audit.listen(handlers)

    def _send_once(self, event: tuple[object, ...]) -> None:
        if type(event) not in self._sent:
            self._sent.add(type(event))
            self.events.send(event)

    def _wrote(self, *targets: Any) -> None:
        for target in targets:
            self._wrote_one(target, can_collide=True)

    def _wrote_one(self, target: Any, can_collide: bool) -> None:
        if isinstance(target, int):
            return
        path = os.fsdecode(target)
        if not path or "__pycache__" in path or path.startswith(("/dev/", "/proc/")):
            return
        if not self._absolute(path):
            if (self._folder() + os.sep).startswith(self.places.tree):
                self._send_once(WroteInCopy())
        elif (path + os.sep).startswith(self.places.tree):
            self._send_once(WroteInCopy())
        elif not (path + os.sep).startswith(self.places.private) and can_collide:
            self.events.send(WroteOutside(path))

    def _bound(self, address: Any) -> None:
        if isinstance(address, tuple) and address[1]:
            self._send_once(BoundPort(str(address[1])))

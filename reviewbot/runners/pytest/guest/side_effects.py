"""Notices what a test does outside its process: writing files, binding ports, starting programs."""

from __future__ import annotations

import os
import re
import sys
from typing import Any

from . import TEMPORARY_FOLDER
from .messages import BoundPort, EventWriter, StartedProgram, Untraced, WroteInCopy, WroteOutside

_STARTS_A_PROGRAM = ("subprocess.Popen", "os.posix_spawn", "os.exec", "os.system")
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
_WITHOUT_SITE = re.compile(r"-[A-Za-z]*[EIS]")


class SideEffects:
    def __init__(self, events: EventWriter, root: str, site_folder: str | None = None) -> None:
        self.events = events
        self.root = root
        self.own = (os.path.dirname(root), TEMPORARY_FOLDER)  # the worker's folders
        self.site_folder = site_folder  # while coverage is recorded, a child needs this on its PYTHONPATH
        self._sent: set[type] = set()
        self._folder, self._absolute = os.getcwd, os.path.isabs

    def start(self) -> None:
        handlers: dict[str, Any] = {
            "open": lambda path, mode, flags: self._wrote(path) if flags & _WRITING else None,
            "socket.bind": lambda socket, address: self._bound(address),
            "os.fork": lambda: self._send_once(StartedProgram()),
            "os.rename": lambda old, new, *rest: self._wrote(old, new),
            "os.mkdir": lambda path, *rest: self._wrote_one(path, can_collide=False),
            "os.link": lambda old, new, *rest: self._wrote(new),
            "os.symlink": lambda old, new, *rest: self._wrote(new),
            "sqlite3.connect": lambda path: None if "memory" in str(path) else self._wrote(path),
        }
        for event in _STARTS_A_PROGRAM:  # all but `os.system` have the words second and the environment last
            handlers[event] = lambda program, words=(), *rest: self._started(words, rest[-1] if rest else None)
        for event in ("os.remove", "os.rmdir", "os.chmod", "os.truncate"):
            handlers[event] = lambda path, *rest: self._wrote(path)

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event in handlers:
                try:  # noqa: SIM105 - `suppress` would be two more calls for the tracer to see
                    handlers[event](*arguments)
                except Exception:  # the test's own call must go on as it would have
                    pass

        sys.addaudithook(hook)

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
            if self._folder().startswith(self.root):
                self._send_once(WroteInCopy())
        elif path.startswith(self.root):
            self._send_once(WroteInCopy())
        elif not path.startswith(self.own) and can_collide:
            self.events.send(WroteOutside(path))

    def _bound(self, address: Any) -> None:
        if isinstance(address, tuple) and address[1]:
            self._send_once(BoundPort(str(address[1])))

    def _started(self, words: Any, env: Any) -> None:
        self._send_once(StartedProgram())
        if self.site_folder:
            search_path = (os.environ if env is None else env).get("PYTHONPATH", "")
            options = [str(word) for word in words[1:4]] if "python" in str(words[:1]) else []
            if self.site_folder not in search_path or any(map(_WITHOUT_SITE.fullmatch, options)):
                self.events.send(Untraced())

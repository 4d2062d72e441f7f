"""Notices the files that the suite opens: outside the copy, among the changed sources, or left by its start-up."""

from __future__ import annotations

import os
import sys
from importlib.util import source_from_cache
from typing import Any

from . import audit
from .messages import EventWriter, ReadData, ReadOutside, SourceOpened, Unforkable
from .places import Places, spellings
from .tracing import Tracer

_SYSTEM = ("/proc/", "/sys/", "/dev/")
_WRITING = os.O_WRONLY | os.O_RDWR
_STARTS_EMPTY = os.O_TRUNC | os.O_EXCL


class Reads:
    def __init__(self, places: Places, tracer: Tracer, events: EventWriter) -> None:
        self.starting_up = True
        self.sources: set[str] = set()  # the traced files that were opened before any of their code had run
        self._tracer, self._events, self._places, self._private = tracer, events, places, places.private
        folders = [os.path.dirname(os.__file__), os.path.dirname(os.path.dirname(__file__))]
        folders += [folder for folder in sys.path if folder.endswith(("-packages", "lib-dynload"))]
        if sys.prefix != sys.base_prefix:
            folders.append(sys.prefix)
        archive = os.path.join(os.path.dirname(folders[0]), "python{}{}.zip".format(*sys.version_info))
        self._toolchain = (*spellings(*folders), archive)
        self._seen: set[str] = set()
        self._written_at_start_up: set[str] = set()
        self._absolute, self._realpath, self._is_folder = os.path.abspath, os.path.realpath, os.path.isdir
        self._is_file = os.path.isfile
        self._handlers: audit.Handlers = {"open": self._on_open, "sqlite3.connect": self._on_connect}

    def start(self) -> None:
        audit.listen(self._handlers)

    def stop(self) -> None:
        audit.stop_listening(self._handlers)

    def follow_templates(self) -> None:
        """Django reads a template once, and tells of each later use by a signal."""
        if self._tracer.texts and (signals := sys.modules.get("django.test.signals")):
            signals.template_rendered.connect(self._on_template)

    def _on_template(self, template: Any, **rest: object) -> None:
        self._tracer.note_read(str(getattr(getattr(template, "origin", None), "name", "")))

    def _on_connect(self, database: Any) -> None:
        name = os.fsdecode(database)
        if name and not name.startswith((":memory:", "file::memory:")) and "mode=memory" not in name:
            path = name.removeprefix("file:").partition("?")[0]
            self._on_open(path, None, os.O_RDONLY if "mode=ro" in name else os.O_RDWR)

    def _on_open(self, target: Any, mode: object, flags: int) -> None:
        if isinstance(target, int):
            return
        file = self._absolute(os.fsdecode(target))
        if file.startswith(_SYSTEM) or (file.startswith(self._toolchain) and not file.startswith(self._private)):
            return
        if file.endswith(".pyc") or "__pycache__" in file:
            if not file.startswith(self._private) and not flags & _WRITING:
                self._note_read(source_from_cache(file))
            return
        if flags & _WRITING and self.starting_up and not self._is_folder(file):  # `TemporaryFile` opens the folder
            self._written_at_start_up.add(file)
        if flags & _STARTS_EMPTY:  # what it held before does not matter
            self._seen.add(file)
        if flags & os.O_WRONLY:
            return
        if not self.starting_up and file in self._written_at_start_up:  # a fork would find what earlier ones left there
            self._written_at_start_up.clear()
            self._events.send(Unforkable())
        if not flags & _STARTS_EMPTY:
            self._tracer.note_read(file)
        if (path := self._tracer.path_of(file)) and path not in self._tracer.loaded:
            self.sources.add(path)
            self._events.send(SourceOpened(path))
        if self._tracer.every_line and not flags & _STARTS_EMPTY and self._is_data(file):
            self._events.send(ReadData())
        self._note_read(file)

    def _is_data(self, file: str) -> bool:
        return bool(self._places.path_of(file)) and not file.endswith(".py") and self._is_file(file)

    def _note_read(self, file: str) -> None:
        if file not in self._seen:
            self._seen.add(file)
            real = self._realpath(file)
            if not real.startswith((*self._private, *self._toolchain, *_SYSTEM)) and not self._is_folder(real):
                self._events.send(ReadOutside(real if file.startswith(self._private) else file))

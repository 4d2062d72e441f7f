"""Which functions of the watched files a trial enters. It runs in every fork, so it does as little as it can."""

from __future__ import annotations

import sys
import threading
from types import CodeType, FrameType
from typing import Any

from .tracing import TOOL, Tracer


class Census:
    def __init__(self, tracer: Tracer) -> None:
        self._path_of = tracer.path_of
        self._codes: list[CodeType] = []
        self._monitoring: Any = getattr(sys, "monitoring", None)
        if monitoring := self._monitoring:
            monitoring.use_tool_id(TOOL, "reviewbot")
            monitoring.register_callback(TOOL, monitoring.events.PY_START, self._on_start)
            monitoring.set_events(TOOL, monitoring.events.PY_START)
        else:
            self._files = tracer.resolved
            self._entered: set[tuple[Any, int]] = set()
            self._on_call = self._call_tracer()
            threading.settrace(self._on_call)
            sys.settrace(self._on_call)

    def result(self) -> list[tuple[str, int]] | None:
        """The file and a line of each, or None if something put the count out."""
        if self._monitoring:
            entered = {(code.co_filename, code.co_firstlineno) for code in self._codes[:]}
        elif sys.gettrace() is self._on_call:
            entered = set(self._entered)
        else:
            return None
        return [(path, line) for file, line in entered if (path := self._path_of(file))]

    def _on_start(self, code: CodeType, offset: int) -> object:
        self._codes.append(code)
        return self._monitoring.DISABLE

    def _call_tracer(self) -> Any:
        files, entered = self._files, self._entered

        def on_call(frame: FrameType, event: str, argument: object) -> None:
            file = frame.f_globals.get("__file__")
            if files.get(file, "") is not None:
                entered.add((file, frame.f_lineno))

        return on_call

"""Tells a probe of the calls that may matter to it, and of the lines in those that it asks for."""

from __future__ import annotations

import sys
import threading
from types import CodeType, FrameType
from typing import Any, Callable

from ..tracing import TOOL


class _Tracer:
    def __init__(self, matters: Callable[[CodeType], bool], on_call: Callable[[FrameType], bool]) -> None:
        """`on_call` gets each call of code that `matters`, and says whether to note its lines."""
        self.lines: set[tuple[str, int]] = set()
        self.calls = 0  # of any code; whole only if it was asked to count
        self.is_on = False
        self._matters, self._on_call = matters, on_call
        self._known: dict[tuple[str, int, str], bool] = {}

    def _does_matter(self, code: CodeType) -> bool:
        key = code.co_filename, code.co_firstlineno, code.co_name
        if key not in self._known or key[0] == "<string>":
            self._known[key] = self._matters(code)
        return self._known[key]


class SettraceTracer(_Tracer):
    """This uses `sys.settrace`, before Python 3.12."""

    def begin(self, is_counting: bool) -> None:
        self.lines, self.calls = set(), 0

    def turn(self, is_on: bool) -> None:
        self.is_on = is_on
        tracer: Any = self._on_start if is_on else None
        threading.settrace(tracer)
        sys.settrace(tracer)

    def _on_start(self, frame: FrameType, event: str, argument: object) -> Any:
        self.calls += 1
        return self._on_line if self._does_matter(frame.f_code) and self._on_call(frame) else None

    def _on_line(self, frame: FrameType, event: str, argument: object) -> Any:
        self.lines.add((frame.f_code.co_filename, frame.f_lineno))
        return self._on_line


class MonitoringTracer(_Tracer):
    """This uses `sys.monitoring`. Its events stay on, since every function is instrumented anew when they change."""

    def __init__(self, matters: Callable[[CodeType], bool], on_call: Callable[[FrameType], bool]) -> None:
        super().__init__(matters, on_call)
        self._monitoring: Any = vars(sys)["monitoring"]
        self._is_counting, events = False, self._monitoring.events
        self._monitoring.use_tool_id(TOOL, "reviewbot")
        for event in (events.PY_START, events.PY_RESUME):
            self._monitoring.register_callback(TOOL, event, self._on_start)
        self._monitoring.register_callback(TOOL, events.LINE, self._on_line)
        self._monitoring.set_events(TOOL, events.PY_START | events.PY_RESUME)

    def begin(self, is_counting: bool) -> None:
        if is_counting and not self._is_counting:
            self._monitoring.restart_events()
        self.lines, self.calls, self._is_counting = set(), 0, is_counting

    def turn(self, is_on: bool) -> None:
        self.is_on = is_on

    def _on_start(self, code: CodeType, offset: int) -> object:
        self.calls += self.is_on
        if not self._does_matter(code):
            return None if self._is_counting else self._monitoring.DISABLE
        if self.is_on and self._on_call(sys._getframe(1)):
            self._monitoring.set_local_events(TOOL, code, self._monitoring.events.LINE)
        return None

    def _on_line(self, code: CodeType, line: int) -> None:
        if self.is_on:
            self.lines.add((code.co_filename, line))


Tracer = MonitoringTracer if hasattr(sys, "monitoring") else SettraceTracer

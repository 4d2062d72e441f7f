"""Tells a recorder of each call in this thread, and of how the one that it follows ends."""

from __future__ import annotations

import sys
from threading import get_ident
from types import CodeType, FrameType
from typing import Any, Callable

from ..tracing import TOOL

# What a recorder answers when a function starts.
PASS, MUTE, FOLLOW = range(3)  # MUTE: tell no more of this function until `unmute`


class SettraceFollower:
    """This follows calls with `sys.settrace`, before Python 3.12."""

    def __init__(self, started: Callable[[FrameType], int], ended: Callable[[Any, Any], None]) -> None:
        """`ended` gets the result, and the type of the latest exception with the instruction that it came from."""
        self._started, self._ended = started, ended
        self._settrace, self._gettrace = sys.settrace, sys.gettrace
        self._earlier: list[Any] = []
        self._muted: set[tuple[int, int]] = set()
        self._raised: tuple[type, int] | None = None

    def start(self) -> None:
        self._earlier.append(self._gettrace())
        self._settrace(self._on_call)

    def pause(self) -> None:
        self._settrace(None)

    def stop(self) -> bool:
        """Stop, and tell whether it was at work all along."""
        unbroken = self._gettrace() == self._on_call
        self._settrace(self._earlier.pop())
        return unbroken

    def unmute(self) -> None:
        self._muted.clear()

    def _on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        # This runs for every call in the process. It does not read `f_code`, which raises an audit event.
        if (start := (id(frame.f_globals), frame.f_lineno)) in self._muted:
            return None
        answer = self._started(frame)
        if answer == MUTE:
            self._muted.add(start)
        elif answer == FOLLOW:
            frame.f_trace_lines, self._raised = False, None
            return self._on_event
        return None

    def _on_event(self, frame: FrameType, event: str, argument: Any) -> Any:
        if event == "exception":
            self._raised = argument[0], frame.f_lasti
        elif event == "return":
            self._ended(argument, self._raised)
        return self._on_event


class MonitoringFollower:
    """This follows calls with `sys.monitoring`, since from Python 3.12 `sys.settrace` slows every line severalfold."""

    def __init__(self, started: Callable[[FrameType], int], ended: Callable[[Any, Any], None]) -> None:
        self._started, self._ended = started, ended
        self._monitoring: Any = vars(sys)["monitoring"]
        self._events, self._caller = self._monitoring.events, sys._getframe
        self._threads: list[int] = []
        self._followed: FrameType | None = None
        self.unmute = self._monitoring.restart_events
        self._monitoring.use_tool_id(TOOL, "reviewbot")
        for callback, names in (
            (self._on_start, ("PY_START", "PY_RESUME")),
            (self._on_throw, ("PY_THROW",)),
            (self._on_return, ("PY_RETURN", "PY_YIELD")),
            (self._on_unwind, ("PY_UNWIND",)),
        ):
            for name in names:
                self._monitoring.register_callback(TOOL, getattr(self._events, name), callback)

    def start(self) -> None:
        self._threads.append(get_ident())
        events = self._events
        self._monitoring.set_events(TOOL, events.PY_START | events.PY_RESUME | events.PY_THROW | events.PY_UNWIND)

    def pause(self) -> None:
        self._monitoring.set_events(TOOL, 0)

    def stop(self) -> bool:
        unbroken = bool(self._monitoring.get_events(TOOL))
        self._threads.pop()
        if not self._threads:
            self.pause()
        return unbroken

    def _on_start(self, code: CodeType, offset: int) -> object:
        return self._monitoring.DISABLE if self._ask(code, self._caller(1)) == MUTE else None

    def _on_throw(self, code: CodeType, offset: int, error: BaseException) -> None:
        self._ask(code, self._caller(1))

    def _ask(self, code: CodeType, frame: FrameType) -> int:
        answer = self._started(frame) if self._threads[-1:] == [get_ident()] else PASS
        if answer == FOLLOW:
            self._followed = frame
            self._monitoring.set_local_events(TOOL, code, self._events.PY_RETURN | self._events.PY_YIELD)
        return answer

    def _on_return(self, code: CodeType, offset: int, result: object) -> None:
        if self._caller(1) is self._followed:
            self._followed = None
            self._ended(result, None)

    def _on_unwind(self, code: CodeType, offset: int, error: BaseException) -> None:
        if (frame := self._caller(1)) is self._followed:
            self._followed = None
            self._ended(None, (type(error), frame.f_lasti))


Follower = MonitoringFollower if hasattr(sys, "monitoring") else SettraceFollower

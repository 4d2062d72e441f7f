"""Tells a recorder of each call in any thread, and of how those that it follows end."""

from __future__ import annotations

import dis
import gc
import inspect
import sys
import threading
from types import CodeType, FrameType
from typing import Any, Callable

from ..tracing import TOOL

# What a recorder answers when a frame starts or resumes.
PASS, MUTE, FOLLOW = range(3)  # MUTE: tell no more of this function until `unmute`
# How a frame that is followed stops running.
RETURNED, RAISED, YIELDED, WAITING = range(4)

RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
Started = Callable[[FrameType, CodeType, bool], int]  # the flag is false for a frame that resumes
Stopped = Callable[[FrameType, int, Any], None]  # it gets the result, the exception or the item


class SettraceFollower:
    """This follows calls with `sys.settrace`, before Python 3.12. It misses the threads that were there before it."""

    def __init__(self, started: Started, stopped: Stopped) -> None:
        self._started, self._stopped = started, stopped
        self._settrace, self._gettrace = sys.settrace, sys.gettrace
        self._earlier: list[Any] = []
        self._muted: set[tuple[object, int]] = set()
        self.unmute = self._muted.clear
        threading.settrace(self._on_call)

    def start(self) -> None:
        self._earlier.append(self._gettrace())
        self._settrace(self._on_call)

    def stop(self) -> None:
        self._settrace(self._earlier.pop())

    def _on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        # This runs for every call in the process. It avoids `f_code` and `id`, which raise audit events.
        if (start := (frame.f_globals.get("__file__"), frame.f_lineno)) in self._muted or not self._earlier:
            return None
        code = frame.f_code
        answer = self._started(frame, code, _is_new(frame, code))
        if answer == MUTE and not code.co_filename.startswith("<"):  # a doctest or a dataclass borrows its `__file__`
            self._muted.add(start)
        return self._tracer_of(frame) if answer == FOLLOW else None

    def _tracer_of(self, frame: FrameType) -> Any:
        frame.f_trace_lines = False
        error, raised_at = None, -1

        def on_event(frame: FrameType, event: str, argument: Any) -> Any:
            nonlocal error, raised_at
            if event == "exception":
                error, raised_at = argument[1], frame.f_lasti
            elif event == "return":  # a tracer is told the same whether the frame returns, yields or raises
                code, at = frame.f_code, frame.f_lasti
                is_thrown_in = raised_at == at and type(error) is not StopIteration
                if dis.opname[code.co_code[at]].startswith("RETURN_"):
                    self._stopped(frame, RETURNED, argument)
                elif code.co_flags & RESUMABLE and _is_at_a_yield(code, at) and not is_thrown_in:
                    self._stopped(frame, *_suspension(code, argument))
                else:
                    self._stopped(frame, RAISED, error)
                error = None
            return on_event

        return on_event


class MonitoringFollower:
    """This follows calls with `sys.monitoring`, since from Python 3.12 `sys.settrace` slows every line severalfold."""

    def __init__(self, started: Started, stopped: Stopped) -> None:
        self._started, self._stopped = started, stopped
        self._monitoring: Any = vars(sys)["monitoring"]
        self._events, self._caller = self._monitoring.events, sys._getframe
        self._depth = 0
        self._followed: set[FrameType] = set()
        self.unmute = self._monitoring.restart_events
        self._monitoring.use_tool_id(TOOL, "reviewbot")
        for name in ("start", "resume", "throw", "return", "yield", "unwind"):
            self._monitoring.register_callback(
                TOOL, getattr(self._events, f"PY_{name.upper()}"), getattr(self, f"_on_{name}")
            )

    def start(self) -> None:
        self._depth += 1
        events = self._events
        self._monitoring.set_events(TOOL, events.PY_START | events.PY_RESUME | events.PY_THROW | events.PY_UNWIND)

    def stop(self) -> None:
        self._depth -= 1
        if not self._depth:
            self._monitoring.set_events(TOOL, 0)

    def _on_start(self, code: CodeType, offset: int) -> object:
        return self._ask(code, self._caller(1), True)

    def _on_resume(self, code: CodeType, offset: int) -> object:
        return self._ask(code, self._caller(1), False)

    def _on_throw(self, code: CodeType, offset: int, error: BaseException) -> None:
        self._ask(code, self._caller(1), False)

    def _ask(self, code: CodeType, frame: FrameType, is_new: bool) -> object:
        answer = self._started(frame, code, is_new)
        if answer == FOLLOW:
            self._followed.add(frame)
            self._monitoring.set_local_events(TOOL, code, self._events.PY_RETURN | self._events.PY_YIELD)
        return self._monitoring.DISABLE if answer == MUTE else None

    def _on_return(self, code: CodeType, offset: int, result: object) -> None:
        self._tell(self._caller(1), RETURNED, result)

    def _on_yield(self, code: CodeType, offset: int, item: object) -> None:
        self._tell(self._caller(1), *_suspension(code, item))

    def _on_unwind(self, code: CodeType, offset: int, error: BaseException) -> None:
        self._tell(self._caller(1), RAISED, error)

    def _tell(self, frame: FrameType, how: int, value: object) -> None:
        if frame in self._followed:
            self._followed.discard(frame)
            self._stopped(frame, how, value)


def _is_new(frame: FrameType, code: CodeType) -> bool:
    if sys.version_info < (3, 11):
        return frame.f_lasti < 0
    at = frame.f_lasti
    return not code.co_flags & RESUMABLE or code.co_code[at : at + 2] == bytes([dis.opmap["RESUME"], 0])


def _is_at_a_yield(code: CodeType, at: int) -> bool:
    return any(dis.opname[near] in ("YIELD_VALUE", "YIELD_FROM", "RESUME") for near in code.co_code[at : at + 3 : 2])


def _suspension(code: CodeType, value: object) -> tuple[int, object]:
    """Tell a `yield` from an `await`. An asynchronous generator does both, and wraps the items that it yields."""
    if code.co_flags & inspect.CO_GENERATOR:
        return YIELDED, value
    if type(value).__name__ == "async_generator_wrapped_value":
        return YIELDED, gc.get_referents(value)[0]
    return WAITING, None


Follower = MonitoringFollower if hasattr(sys, "monitoring") else SettraceFollower

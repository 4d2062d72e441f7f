"""Records which test runs which watched span. Only a function that holds one is traced, and only until it is seen."""

from __future__ import annotations

import dis
import os
import sys
import threading
from types import CodeType, FrameType
from typing import Any

from .messages import EventWriter, LineRan, Loaded, Settings, SpansRan, TraceSuite
from .places import Places

# No kind of tool has these ids set aside for it. An outer review has the first, where reviewbot reviews itself.
TOOL = 3 if hasattr(sys, "monitoring") and sys.monitoring.get_tool(4) else 4
_FUNCTION = 1  # `inspect.CO_OPTIMIZED`; a test may check that its child has not imported that module
_IMPORTERS = (
    "importlib._bootstrap",
    "importlib._bootstrap_external",
    "_frozen_importlib",
    "_frozen_importlib_external",
)


class _TracedFunction:
    def __init__(self, spans: dict[int, set[Any]]) -> None:
        self.spans = spans  # by line
        self.all = {index for indexes in spans.values() for index in indexes}


class Tracer:
    def __init__(self, settings: Settings, job: TraceSuite, events: EventWriter) -> None:
        self.events, self._root, self._files = events, settings.root, frozenset(settings.changed)
        self._places, self.texts = Places(settings), frozenset(settings.texts)
        self.shared = True  # what runs now can serve more than one test
        self.entered: set[tuple[str, int, str]] = set()  # file, first line and name of each code object that ran
        self.loaded: set[str] = set()  # their files
        self._seen: set[Any] = set()
        self._finished: set[tuple[object, int]] = set()  # where functions start that have nothing more to show
        self._traced: list[CodeType] = []
        self._switched_off: dict[int, CodeType] = {}  # those with lines whose events are off
        self._monitoring: Any = getattr(sys, "monitoring", None)
        self.sees_running_threads = bool(self._monitoring)  # `sys.settrace` reaches only those that start later
        self._realpath, self._absolute = os.path.realpath, os.path.abspath
        self.watch(job)
        if hasattr(os, "register_at_fork"):  # a forked process may serve later tests, as those of a pool do
            os.register_at_fork(after_in_child=lambda: setattr(self, "shared", True))

    def watch(self, job: TraceSuite) -> None:
        """Name what to report. With no spans, as while the host still plans, every file's calls are noted too."""
        self._spans, self.every_line = job.watch, job.every_line
        paths = {*self._files, *(path for path, _, _ in job.watch or ())}
        self._paths = {self._realpath(os.path.join(self._root, path)): path for path in paths}
        self._names = {os.path.basename(file) for file in self._paths}
        self._resolved: dict[object, str | None] = {}
        self._functions: dict[tuple[str, int, str, bytes], _TracedFunction] = {}

    def path_of(self, file: object) -> str | None:
        """Return the watched file that a `__file__` or `co_filename` stands for, if any."""
        if file not in self._resolved:
            likely = isinstance(file, str) and file.replace("\\", "/").rpartition("/")[2] in self._names
            path = self._paths.get(self._realpath(str(file))) if likely else None
            self._resolved[file] = path or (self._source_in_tree(file) if self._spans is None else None)
        return self._resolved[file]

    def _source_in_tree(self, file: object) -> str | None:
        if isinstance(file, str) and file.endswith(".py") and self._places.path_of(self._absolute(file)):
            return self._places.path_of(self._realpath(file)) or None
        return None

    def start(self) -> None:
        if monitoring := self._monitoring:
            monitoring.use_tool_id(TOOL, "reviewbot")
            monitoring.register_callback(TOOL, monitoring.events.PY_START, self._on_start)
            monitoring.register_callback(TOOL, monitoring.events.LINE, self._on_line)
            monitoring.set_events(TOOL, monitoring.events.PY_START)
            monitoring.restart_events()
        else:
            self._on_call = self._call_tracer()
            threading.settrace(self._on_call)
            sys.settrace(self._on_call)

    def stop(self) -> None:
        if monitoring := self._monitoring:
            monitoring.set_events(TOOL, 0)
            for code in self._traced:
                monitoring.set_local_events(TOOL, code, 0)
            # A generator that has started does not start again, so its lines must be turned on for it.
            self._switched_off = {id(code): code for code in self._traced}
            monitoring.free_tool_id(TOOL)
        else:
            threading.settrace(None)  # type: ignore[arg-type,unused-ignore]
            sys.settrace(None)

    def begin(self, shared: bool) -> None:
        """From here on, report every span afresh."""
        self.shared = shared
        self._seen.clear()
        self._finished.clear()
        while self._switched_off:
            _, code = self._switched_off.popitem()
            self._monitoring.set_local_events(TOOL, code, 0)
            self._monitoring.set_local_events(TOOL, code, self._monitoring.events.LINE)

    def recover(self) -> bool:
        """Start the tracer again if something, such as a debugger under test, has replaced it, and say so."""
        if self._monitoring or sys.gettrace() is self._on_call:
            return False
        sys.settrace(self._on_call)
        return True

    def note_read(self, file: str) -> None:
        """Count all of a changed template or data file as run. What was read may be kept for later tests."""
        if self.texts and not self.every_line and (path := self._places.path_of(self._realpath(file))) in self.texts:
            if path not in self.loaded:
                self.loaded.add(path)
                self.events.send(Loaded(path))
            if fresh := {index for index, span in enumerate(self._spans or ()) if span[0] == path} - self._seen:
                self._seen |= fresh
                self.events.send(SpansRan(sorted(fresh), True))

    def _function(self, code: CodeType, path: str) -> _TracedFunction:
        key = (path, code.co_firstlineno, code.co_name, code.co_code)
        if key not in self._functions:
            self.entered.add(key[:3])
            if path not in self.loaded:
                self.loaded.add(path)
                self.events.send(Loaded(path))
            self._functions[key] = _TracedFunction(self._spans_by_line(path, self._lines_of(code, path)))
        return self._functions[key]

    def _lines_of(self, code: CodeType, path: str) -> set[int]:
        if self._spans is None and not self.every_line and path not in self._files:
            return set()
        lines = {line for _, line in dis.findlinestarts(code) if line}
        if self.every_line and len(lines) > 1 and _is_named_function(code):
            lines.discard(code.co_firstlineno)  # it never runs, so the function would be traced to the end
        return lines

    def _is_left_out(self, code: CodeType) -> bool:
        """Which test happens to import a module says nothing. A script that a test runs or reloads does."""
        return self.every_line and not _is_named_function(code) and _has_caller("_find_and_load")

    def _spans_by_line(self, path: str, lines: set[int]) -> dict[int, set[Any]]:
        """Give each line the indexes of the spans that hold it. While no spans are named, a line stands for itself."""
        if self._spans is None:
            return {line: {(path, line)} for line in lines}
        in_file = [(index, first, last) for index, (file, first, last) in enumerate(self._spans) if file == path]
        return {line: {index for index, first, last in in_file if first <= line <= last} for line in lines}

    def _hit(self, function: _TracedFunction, line: int) -> None:
        if fresh := function.spans.get(line, set()) - self._seen:
            self._seen |= fresh
            if self._spans is None:
                self.events.send(LineRan(*fresh.pop()))
            else:
                self.events.send(SpansRan(sorted(fresh), self.shared or is_importing()))

    def _on_start(self, code: CodeType, offset: int) -> object:
        path = self.path_of(code.co_filename)
        if path and self._function(code, path).all:
            if self._is_left_out(code):
                return None
            self._traced.append(code)
            self._monitoring.set_local_events(TOOL, code, self._monitoring.events.LINE)
        return self._monitoring.DISABLE

    def _on_line(self, code: CodeType, line: int) -> object:
        function = self._function(code, self.path_of(code.co_filename) or "")
        if function.spans.get(line):
            self._hit(function, line)
            self._switched_off[id(code)] = code
            if function.all <= self._seen:
                self._monitoring.set_local_events(TOOL, code, 0)
        return self._monitoring.DISABLE

    def _call_tracer(self) -> Any:
        resolved, finished = self._resolved, self._finished

        # This runs for every call in the process. It puts off reading `f_code`, which raises an audit event.
        def on_call(frame: FrameType, event: str, argument: object) -> Any:
            file = frame.f_globals.get("__file__")
            if resolved.get(file, "") is None or (file, frame.f_lineno) in finished or not self.path_of(file):
                return None
            code = frame.f_code
            if not (path := self.path_of(code.co_filename)):
                return None
            if (function := self._function(code, path)).all <= self._seen:
                if not code.co_name.startswith("<"):  # a lambda may share its line with another function
                    finished.add((file, frame.f_lineno))
                return None
            if self._is_left_out(code):
                return None

            def on_line(frame: FrameType, event: str, argument: object) -> Any:
                is_news = event == "line" and not function.spans.get(frame.f_lineno, self._seen) <= self._seen
                if is_news and not _only_leaves_a_with(frame):
                    self._hit(function, frame.f_lineno)
                return on_line

            return on_line

        return on_call


def _only_leaves_a_with(frame: FrameType) -> bool:
    """Tell whether an exception is leaving a `with`, which Python 3.9 reports as the last line of its body."""
    return sys.version_info < (3, 10) and dis.opname[frame.f_code.co_code[frame.f_lasti]] == "WITH_EXCEPT_START"


def _is_named_function(code: CodeType) -> bool:
    return bool(code.co_flags & _FUNCTION) and not code.co_name.startswith("<")


def _has_caller(name: str) -> bool:
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_name != name:
        frame = frame.f_back
    return frame is not None


def is_importing() -> bool:
    """Tell whether a module is being imported, since its effects then last beyond the test that is running."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__") not in _IMPORTERS:  # reading `f_code` would raise an audit event
        frame = frame.f_back
    return frame is not None

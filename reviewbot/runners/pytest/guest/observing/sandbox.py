"""Stops a call with an invented input before it reaches outside the process, draws random numbers, or takes long."""

from __future__ import annotations

import re
import signal
import sys
from types import FrameType, ModuleType
from typing import Any

_CPU_SECONDS, _SECONDS = 0.1, 1.0
_EVENTS = (
    *("open", "os.", "socket.", "subprocess.", "shutil.", "tempfile.", "glob.", "sqlite3.", "ctypes.", "mmap."),
    *("fcntl.", "pty.", "signal.", "syslog.", "webbrowser.", "winreg.", "builtins.input", "_thread.start"),
)
# Files and connections that are open already raise no audit event.
_BUILT_IN = re.compile(
    r"(?:posix|nt)\.(?!fspath|_path)|_?io\.(?!StringIO|BytesIO)|builtins\.(?:print|input)$|time\.sleep"
    r"|_?(?:socket|ssl|sqlite3|select|mmap|random|signal)\.|.*(?i:connection|cursor|socket)"
)


class Stopped(BaseException):
    pass


def is_input_or_output(event: str) -> bool:
    return event.startswith(_EVENTS) and not _is_importing()


def _is_importing() -> bool:
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    return frame is not None and frame.f_code.co_filename.startswith(("<frozen importlib", "<frozen zipimport"))


class Sandbox:
    """This context manager keeps honest code from accidents. It is no defence against any other."""

    def __init__(self) -> None:
        self.active = False
        self.stopped: str | None = None  # why; the code may have swallowed the exception
        self._is_impure: dict[object, bool] = {}
        sys.addaudithook(self._on_audit)
        self._is_late = False
        signal.signal(signal.SIGPROF, lambda *details: self._stop("slow"))
        signal.signal(signal.SIGALRM, self._on_alarm)

    def __enter__(self) -> None:
        self.stopped, self._is_late = None, False
        signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS, _CPU_SECONDS)
        signal.setitimer(signal.ITIMER_REAL, _SECONDS, _SECONDS)
        self.active = True
        sys.setprofile(self._on_profile)

    def __exit__(self, *error: object) -> None:
        self.active = False
        sys.setprofile(None)
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.setitimer(signal.ITIMER_REAL, 0)

    def _stop(self, why: str) -> None:
        if self.active:
            self.stopped = why
            raise Stopped

    def _on_alarm(self, *details: object) -> None:
        if self._is_late:
            self._stop("slow")
        self._is_late = True  # the first time, the process may only have been waiting for a core

    def _on_audit(self, event: str, details: tuple[Any, ...]) -> None:
        if self.active and is_input_or_output(event):
            self._stop("impure")

    def _on_profile(self, frame: FrameType, event: str, function: Any) -> None:
        if event != "c_call":
            return
        owner = function.__self__
        key = function if type(owner) is ModuleType else type(owner)
        if key not in self._is_impure:
            if key is function:
                names = [f"{owner.__name__}.{function.__name__}"]
            else:
                names = [f"{ancestor.__module__}.{ancestor.__name__}" for ancestor in type(owner).__mro__]
            is_buffer = not {"_io.StringIO", "_io.BytesIO"}.isdisjoint(names)
            self._is_impure[key] = not is_buffer and any(map(_BUILT_IN.match, names))
        if self._is_impure[key] and not _is_importing():
            self._stop("impure")

"""Turns SIGINT and SIGTERM into exceptions, so that a review clears up behind itself."""

import signal
import sys
import threading
from _thread import interrupt_main
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Self

_RETRY_SECONDS = 0.01


class Signals:
    """In this block, Ctrl-C always ends in a KeyboardInterrupt. After it, Ctrl-C ends the process at once."""

    def __init__(self) -> None:
        self.interrupted = False
        self._is_ignored = signal.getsignal(signal.SIGINT) == signal.SIG_IGN  # as in a script's background job
        self._usual_hook = sys.unraisablehook

    def __enter__(self) -> Self:
        signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
        sys.unraisablehook = self._on_unraisable
        if not self._is_ignored:
            signal.signal(signal.SIGINT, self._on_interrupt)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if not self._is_ignored:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
        sys.unraisablehook = self._usual_hook
        # An import that is cut short may raise another error, such as an extension module's ImportError.
        if self.interrupted:
            raise KeyboardInterrupt from error

    def _on_interrupt(self, number: int, frame: FrameType | None) -> None:
        self.interrupted = True
        raise KeyboardInterrupt

    def _on_unraisable(self, unraisable: "sys.UnraisableHookArgs") -> None:
        """Repeat a Ctrl-C that came in a finalizer, where Python would print it and go on. Each import runs one."""
        if isinstance(unraisable.exc_value, KeyboardInterrupt):
            threading.Timer(_RETRY_SECONDS, interrupt_main).start()
        else:
            self._usual_hook(unraisable)


@contextmanager
def winding_down(stop: Callable[[], None]) -> Iterator[None]:
    """In this block the first Ctrl-C only calls `stop`, so that the work can return what it has. A second ends it."""
    usual = signal.getsignal(signal.SIGINT)

    def on_interrupt(number: int, frame: FrameType | None) -> None:
        signal.signal(signal.SIGINT, usual)
        stop()

    if usual != signal.SIG_IGN:
        signal.signal(signal.SIGINT, on_interrupt)
    try:
        yield
    except Exception as error:
        if signal.getsignal(signal.SIGINT) == usual != signal.SIG_IGN:  # a terminal sends Ctrl-C to git too
            raise KeyboardInterrupt from error
        raise
    finally:
        signal.signal(signal.SIGINT, usual)

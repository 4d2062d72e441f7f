"""Runs the end of pytest's session as one more test, where the project's own hook can fail the run there."""

from __future__ import annotations

import dis
import time
from types import CodeType
from typing import Any

import pytest

from .failures import one_line
from .messages import Done, Ended, EventWriter, Failed, Started
from .naming import EXIT_HOOKS
from .places import Places


def find_exit_hook(config: Any, places: Places) -> str | None:
    """Return the id of the first such hook in the copy. It stands for all of them."""
    for name in EXIT_HOOKS:
        for hook in getattr(config.hook, name).get_hookimpls():
            code = getattr(hook.function, "__code__", None)
            path = places.path_of(code.co_filename) if code else ""
            if path and _can_fail_the_run(name, hook):
                return f"{path}::{name}"
    return None


def _can_fail_the_run(name: str, hook: Any) -> bool:
    if name in ("pytest_runtestloop", "pytest_cmdline_main"):  # only a wrapper runs after the tests
        return bool(hook.hookwrapper or getattr(hook, "wrapper", False))
    return name != "pytest_terminal_summary" or _does_more_than_print(hook.function.__code__)


def _does_more_than_print(code: CodeType) -> bool:
    raises = any(instruction.opname == "RAISE_VARARGS" for instruction in dis.get_instructions(code))
    return raises or not {"exitstatus", "exit", "_exit", "fail"}.isdisjoint(code.co_names)


class SessionEnd:
    """This plugin is made when the last test has run, and reports once pytest knows its exit status."""

    def __init__(self, test: str, done: Done, places: Places, events: EventWriter) -> None:
        self._test, self._done, self._places, self._events = test, done, places, events
        self._error: BaseException | None = None
        self._began = time.perf_counter()
        events.send(Started(test))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self) -> Any:
        outcome = yield
        if outcome.excinfo:
            self._error = outcome.excinfo[1]

    def pytest_internalerror(self, excinfo: Any) -> None:
        self._error = excinfo.value

    def pytest_keyboard_interrupt(self, excinfo: Any) -> None:  # `pytest.exit` comes here too
        self._error = excinfo.value

    def report(self, ending: BaseException) -> None:
        status = ending.code if isinstance(ending, SystemExit) else 1
        if status:
            error = self._error if isinstance(ending, SystemExit) else ending
            exited = f"the run ends with exit status {int(status) if isinstance(status, int) else 1}"
            message = one_line(error, self._places) if error else exited
            self._events.send(Failed(self._test, True, message))
        self._events.send(Ended(self._test, "red" if status else "green", time.perf_counter() - self._began))
        self._events.send(self._done)

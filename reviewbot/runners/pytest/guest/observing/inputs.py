"""Calls functions with invented inputs."""

from __future__ import annotations

import datetime
import decimal
import dis
import signal
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from types import CodeType
from typing import Any

from ..messages import InventedCall
from .roles import PRODUCTION, FileRoles
from .sandbox import Sandbox
from .snapshots import Snapshot, Snapshotter
from .time_travel import move_the_clock

_MOST_SLOW = 3  # calls of one function, before it is given up
_NAMES = {"datetime": datetime, "decimal": decimal}


def try_calls(calls: Sequence[InventedCall], roles: FileRoles, later: bool) -> Iterator[dict[str, Any]]:
    """Yield, in the shape of the host's `Answer`, what came of each call that ended soon and did no I/O."""
    if not hasattr(signal, "setitimer"):
        return
    modules = {}
    for module in dict.fromkeys(module for module, _, _ in calls):
        with suppress(Exception):  # a test may have loaded it from a path
            modules[module] = import_module(module)
    if later:
        move_the_clock(roles)
    sandbox, snapshotter = Sandbox(), Snapshotter(roles.private_folders)
    slow: list[str] = []
    for index, (module, name, arguments) in enumerate(calls):
        if slow.count(name) < _MOST_SLOW and (function := getattr(modules.get(module), name, None)):
            with warnings.catch_warnings(record=True) as warned:
                warnings.simplefilter("always")
                answer = _try(function, name, arguments, sandbox, snapshotter, roles)
            if sandbox.stopped == "slow":
                slow.append(name)
            elif answer and not sandbox.stopped and not warned:
                yield {"index": index, **answer}


def _try(
    function: Any, name: str, arguments: Sequence[Any], sandbox: Sandbox, snapshotter: Snapshotter, roles: FileRoles
) -> dict[str, Any] | None:
    try:
        given = [(label, how, eval(_compiled(text), _NAMES)) for label, how, text in arguments]
    except Exception:  # such as the 32nd of a month
        return None
    positional = [value for _, how, value in given if how == "positional"]
    keywords = {label: value for label, how, value in given if how == "keyword"}
    try:
        with sandbox:
            result = function(*positional, **keywords)
    except Exception as error:
        kind = type(error)
        seen = {"result": Snapshot("raised", f"raises {kind.__name__}", kind.__name__)}
        return {"seen": seen, "error": f"{kind.__module__}:{kind.__qualname__}", "meant": _is_meant(error, roles)}
    except BaseException:
        return None
    seen = {"result": snapshotter.take(result, name)}
    for label, _, value in given:
        if type(value) in (list, dict, set):
            seen[f"argument {label}"] = snapshotter.take(value, label)
    return {"seen": seen}


@cache
def _compiled(text: str) -> CodeType:
    return compile(text, "<input>", "eval")


def _is_meant(error: Exception, roles: FileRoles) -> bool:
    """Tell whether a `raise` in the project threw this error. Any other is a crash, which no test should pin."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    if not last or roles[last.tb_frame.f_code.co_filename] != PRODUCTION or isinstance(error, AssertionError):
        return False
    return dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"

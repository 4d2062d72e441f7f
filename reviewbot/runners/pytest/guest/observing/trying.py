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

from .later import move_the_clock
from .places import PRODUCTION, Places
from .sandbox import Sandbox
from .values import Camera, Value

_MOST_SLOW = 3  # for one function
_NAMES = {"datetime": datetime, "decimal": decimal}


def try_inputs(inputs: Sequence[Any], places: Places, later: bool) -> Iterator[dict[str, Any]]:
    """An input is a module, a function, and arguments as name, passing and source. Answers are the host's `Answer`."""
    if not hasattr(signal, "setitimer"):
        return
    modules = {}
    for module in dict.fromkeys(module for module, _, _ in inputs):
        with suppress(Exception):  # a test may have loaded it from a path
            modules[module] = import_module(module)
    if later:
        move_the_clock(places)
    sandbox, camera = Sandbox(), Camera(places.workplaces)
    slow: list[str] = []
    for index, (module, name, arguments) in enumerate(inputs):
        if slow.count(name) < _MOST_SLOW and (function := getattr(modules.get(module), name, None)):
            with warnings.catch_warnings(record=True) as warned:
                warnings.simplefilter("always")
                answer = _try(function, name, arguments, sandbox, camera, places)
            if sandbox.stopped == "slow":
                slow.append(name)
            elif answer and not sandbox.stopped and not warned:
                yield {"index": index, **answer}


def _try(
    function: Any, name: str, arguments: Sequence[Any], sandbox: Sandbox, camera: Camera, places: Places
) -> dict[str, Any] | None:
    try:
        given = [(label, how, eval(_compiled(text), _NAMES)) for label, how, text in arguments]
    except Exception:  # such as the 32nd of a month
        return None
    positional = [thing for _, how, thing in given if how == "positional"]
    keywords = {label: thing for label, how, thing in given if how == "keyword"}
    try:
        with sandbox:
            result = function(*positional, **keywords)
    except Exception as error:
        kind = type(error)
        seen = {"result": Value("raised", f"raises {kind.__name__}", kind.__name__)}
        return {"seen": seen, "error": f"{kind.__module__}:{kind.__qualname__}", "meant": _is_meant(error, places)}
    except BaseException:
        return None
    seen = {"result": camera.snapshot(result, name)}
    for label, _, thing in given:
        if type(thing) in (list, dict, set):
            seen[f"argument {label}"] = camera.snapshot(thing, label)
    return {"seen": seen}


@cache
def _compiled(text: str) -> CodeType:
    return compile(text, "<input>", "eval")


def _is_meant(error: Exception, places: Places) -> bool:
    """Whether a `raise` of the project's own threw it. Any other is a crash, which no test should pin."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    if not last or places[last.tb_frame.f_code.co_filename] != PRODUCTION or isinstance(error, AssertionError):
        return False
    return dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"

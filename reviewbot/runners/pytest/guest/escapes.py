"""Notices an exception that escapes a block which demands another, as that is a failed check and no crash."""

from __future__ import annotations

import inspect
import sys
import traceback
from functools import wraps
from types import CodeType
from typing import Any

_BLOCKS = {
    "_pytest.python_api": ("RaisesContext",),  # before pytest 8.4
    "_pytest.raises": ("RaisesExc", "RaisesGroup"),
    "_pytest.recwarn": ("WarningsChecker",),
    "unittest.case": ("_AssertRaisesContext", "_AssertWarnsContext"),
}
_CALLED_WITH_A_FUNCTION = ("_pytest.python_api", "raises")  # before pytest 8.4, this form opens no block

_Place = tuple[CodeType, int]
# By the error's address, its way up to the block. To keep the error itself would keep the test's objects alive.
_escaped: dict[int, list[_Place]] = {}


def watch_blocks() -> None:
    for module, names in _BLOCKS.items():
        for name in names:
            if block := getattr(sys.modules.get(module), name, None):
                block.__exit__ = _noticing(block.__exit__)


def has_escaped(error: BaseException) -> bool:
    way = _escaped.get(id(error))
    if way and _places(error)[-len(way) :] == way:  # a later error may have the same address
        return True
    callers = [frame for frame, _ in traceback.walk_tb(error.__traceback__)][:-1]
    return any((frame.f_globals.get("__name__"), frame.f_code.co_name) == _CALLED_WITH_A_FUNCTION for frame in callers)


def _noticing(leave: Any) -> Any:
    @wraps(leave)
    def leave_and_notice(block: Any, kind: Any, error: BaseException | None, frames: Any) -> Any:
        __tracebackhide__ = True
        is_caught = leave(block, kind, error, frames)
        if error is not None and not is_caught:
            way = _places(error)
            # `contextmanager` takes the frame of a helper that wraps the block out of the traceback.
            is_in_a_helper = len(way) > 1 and way[0][0].co_flags & inspect.CO_GENERATOR
            _escaped[id(error)] = way[1:] if is_in_a_helper else way
        return is_caught

    return leave_and_notice


def _places(error: BaseException) -> list[_Place]:
    return [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]

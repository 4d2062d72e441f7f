"""Notices an exception that escapes a block which demands another, as that is a failed check and no crash."""

from __future__ import annotations

import sys
import traceback
from functools import wraps
from typing import Any

_BLOCKS = {
    "_pytest.python_api": ("RaisesContext",),  # before pytest 8.4
    "_pytest.raises": ("RaisesExc", "RaisesGroup"),
    "_pytest.recwarn": ("WarningsChecker",),
    "unittest.case": ("_AssertRaisesContext", "_AssertWarnsContext"),
}
_CALLED_WITH_A_FUNCTION = ("_pytest.python_api", "raises")  # before pytest 8.4, this form opens no block

_escaped: set[object] = set()


def watch_blocks() -> None:
    for module, names in _BLOCKS.items():
        for name in names:
            if block := getattr(sys.modules.get(module), name, None):
                block.__exit__ = _noticing(block.__exit__)


def has_escaped(error: BaseException) -> bool:
    callers = [frame for frame, _ in traceback.walk_tb(error.__traceback__)][:-1]
    return _identity(error) in _escaped or any(
        (frame.f_globals.get("__name__"), frame.f_code.co_name) == _CALLED_WITH_A_FUNCTION for frame in callers
    )


def _noticing(leave: Any) -> Any:
    @wraps(leave)
    def leave_and_notice(block: Any, kind: Any, error: BaseException | None, frames: Any) -> Any:
        __tracebackhide__ = True
        is_caught = leave(block, kind, error, frames)
        if error is not None and not is_caught:
            _escaped.add(_identity(error))
        return is_caught

    return leave_and_notice


def _identity(error: BaseException) -> object:
    """Tell an error from a later one at its address. To keep the error itself would keep the test's objects alive."""
    places = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    return id(error), type(error).__name__, *places[-1:]

"""Tells a failed check from a crash, and a crash from a signature error, where parts of the code do not fit."""

from __future__ import annotations

import os
import re
import traceback
from typing import Callable

from .messages import Failed

_BAD_CALL = re.compile(
    r"unexpected keyword argument|required (?:positional|keyword-only) argument|positional arguments? but"
    r"|multiple values for|takes no arguments|values to unpack|cannot unpack non-iterable"
)
_CHECKS = ("AssertionError", "Failed", "DocTestFailure", "MultipleDoctestFailures")
_LONGEST_MESSAGE = 300


def describe_failure(
    test: str, error: BaseException | None, report_text: str, is_production: Callable[[str], bool], root: str
) -> Failed:
    """Describe a failure in one line that is the same in every copy. Without an error, pytest's report must do."""
    if error is None:
        return Failed(test, True, report_text.strip().rpartition("\n")[2][:_LONGEST_MESSAGE], False)
    error = _unwrapped(error)
    try:
        text = str(error).strip().partition("\n")[0]
    except Exception:
        text = ""
    files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
    is_check = any(kind.__name__ in _CHECKS for kind in type(error).__mro__)
    by_check = is_check and not (files and is_production(files[-1]))  # an `assert` in production code is a crash
    signature_error = (
        isinstance(error, (NameError, ImportError))
        or (isinstance(error, AttributeError) and "NoneType" not in text)
        or (isinstance(error, (TypeError, ValueError)) and bool(_BAD_CALL.search(text)))
    )
    message = f"{type(error).__name__}: {text.replace(os.path.join(root, ''), '')}"
    return Failed(test, by_check, message[:_LONGEST_MESSAGE], signature_error)


def _unwrapped(error: BaseException) -> BaseException:
    """Return the error that pytest or doctest has wrapped in one of its own."""
    while type(error).__name__ in ("CollectError", "ConftestImportFailure"):
        if not (cause := error.__cause__ or error.__context__):
            break
        error = cause
    if type(error).__name__ == "UnexpectedException" and (details := getattr(error, "exc_info", None)):
        error = details[1]
    return error

"""Tells a failed check from a crash, and a crash from code whose parts do not fit together."""

from __future__ import annotations

import os
import re
import traceback
from typing import Any

_BAD_CALL = re.compile(
    r"unexpected keyword argument|required (?:positional|keyword-only) argument|positional arguments? but"
    r"|multiple values for|takes no arguments|values to unpack|cannot unpack non-iterable"
)
_CHECKS = ("AssertionError", "Failed", "DocTestFailure", "MultipleDoctestFailures")


def describe(error: BaseException | None, fallback: str, is_production: Any, root: str) -> tuple[bool, str, bool]:
    """Whether a check failed, one line about it that is the same in every copy, and whether it is a signature error."""
    if error is None:
        return True, fallback.strip().rpartition("\n")[2][:300], False
    while type(error).__name__ in ("CollectError", "ConftestImportFailure") and (error.__cause__ or error.__context__):
        error = error.__cause__ or error.__context__ or error
    error = (
        (getattr(error, "exc_info", None) or [None, error])[1]
        if type(error).__name__ == "UnexpectedException"
        else error
    )
    try:
        text = str(error).strip().partition("\n")[0]
    except Exception:
        text = ""
    files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
    by_check = any(kind.__name__ in _CHECKS for kind in type(error).__mro__) and not (
        files and is_production(files[-1])
    )
    signature_error = (
        isinstance(error, (NameError, ImportError))
        or (isinstance(error, AttributeError) and "NoneType" not in text)
        or (isinstance(error, (TypeError, ValueError)) and bool(_BAD_CALL.search(text)))
    )
    return by_check, f"{type(error).__name__}: {text.replace(os.path.join(root, ''), '')}"[:300], signature_error

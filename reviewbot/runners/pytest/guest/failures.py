"""Tells a failed check from a crash, and a crash from a signature error, where parts of the code do not fit."""

from __future__ import annotations

import re
import traceback
from types import CodeType

from .escapes import has_escaped
from .messages import Failed, Phase, Settings
from .places import Places

_BAD_CALL = re.compile(
    r"unexpected keyword argument|required (?:positional|keyword-only) argument|positional arguments? but"
    r"|multiple values for|takes no arguments|values to unpack|cannot unpack non-iterable"
)
_CHECKS = ("AssertionError", "Failed", "DocTestFailure", "MultipleDoctestFailures")
_UNITTEST_FIXTURES = ("_callSetUp", "_callTearDown", "_callCleanup")  # pytest runs these as part of the call
_ADDRESS = re.compile(r"(?<= at 0x)[0-9a-fA-F]+|(?<= id=')\d+(?='>)")  # the second is a mock's
_LONGEST_MESSAGE = 300


def describe_failure(
    test: str, error: BaseException | None, report_text: str, phase: Phase, settings: Settings, places: Places
) -> Failed:
    """Describe a failure. Without an error, pytest's report must do."""
    if error is None:
        return Failed(test, True, stable(report_text.strip().rpartition("\n")[2], places), phase=phase)
    error = _unwrapped(error)
    text, stack = _first_line(error), _stack(error)
    is_check = any(kind.__name__ in _CHECKS for kind in type(error).__mro__)
    raised_in = places.path_of(stack[-1].co_filename) if stack else ""
    # An `assert` in production code is a crash.
    by_check = is_check and raised_in not in settings.production and raised_in not in settings.tentative
    signature_error = (
        isinstance(error, (NameError, ImportError))
        or (isinstance(error, AttributeError) and "NoneType" not in text)
        or (isinstance(error, (TypeError, ValueError)) and bool(_BAD_CALL.search(text)))
    )
    if any(code.co_name in _UNITTEST_FIXTURES for code in stack):
        phase = "set-up"
    if has_escaped(error):  # the check is at fault, wherever the error arose
        return Failed(test, True, one_line(error, places), signature_error, phase)
    return Failed(test, by_check, one_line(error, places), signature_error, phase, _origin(error, places))


def one_line(error: BaseException, places: Places) -> str:
    return stable(f"{type(error).__name__}: {_first_line(error)}", places)


def stable(text: str, places: Places) -> str:
    """Make of a text one short line that is the same in every copy and process."""
    return _ADDRESS.sub("...", places.portable(text.strip().partition("\n")[0]))[:_LONGEST_MESSAGE]


def _first_line(error: BaseException) -> str:
    try:
        return str(error).strip().partition("\n")[0]
    except Exception:
        return ""


def _stack(error: BaseException) -> list[CodeType]:
    return [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)]


def _origin(error: BaseException, places: Places) -> str:
    """Return the innermost file of the repository that an error came through, also from within a task group."""
    is_group = any(kind.__name__ == "BaseExceptionGroup" for kind in type(error).__mro__)
    if is_group and (path := _origin(error.exceptions[0], places)):  # type: ignore[attr-defined]
        return path
    for code in reversed(_stack(error)):
        if path := places.path_of(code.co_filename):
            return path
    return ""


def _unwrapped(error: BaseException) -> BaseException:
    """Return the error that pytest or doctest has wrapped in one of its own."""
    while type(error).__name__ in ("CollectError", "ConftestImportFailure"):
        if not (cause := error.__cause__ or error.__context__):
            break
        error = cause
    if type(error).__name__ == "UnexpectedException" and (details := getattr(error, "exc_info", None)):
        error = details[1]
    return error

"""Names the function that a frame runs."""

from __future__ import annotations

from collections.abc import Collection
from types import FrameType, FunctionType

from .arguments import function_of
from .classes import type_attribute


def watched_name(frame: FrameType, watched: Collection[str]) -> str:
    """Return the dotted name, among those that are watched in its file, of this frame's function. Else return ""."""
    candidates = [name for name in watched if name.rpartition(".")[2] == frame.f_code.co_name]
    if not candidates:
        return ""
    if not (own := _qualified_name(frame)):
        return max(candidates, key=lambda name: name.count("."))
    # Swapped code is compiled within its innermost class alone.
    return next((name for name in candidates if name == own or ("." in own and name.endswith(f".{own}"))), "")


def _qualified_name(frame: FrameType) -> str:
    """Before Python 3.11 code does not know its dotted name, which stays unknown for a nested function."""
    code = frame.f_code
    if name := getattr(code, "co_qualname", ""):
        return name.replace(".<locals>", "")
    if function_of(frame):
        return code.co_name
    for value in list(frame.f_globals.values()):
        if issubclass(type(value), type):
            member = type_attribute(value, "__dict__").get(code.co_name)
            functions = [member]
            if type(member) is property:
                functions = [member.fget, member.fset, member.fdel]
            elif type(member) in (classmethod, staticmethod):
                functions = [member.__func__]
            if any(type(function) is FunctionType and function.__code__ is code for function in functions):
                return f"{type_attribute(value, '__name__')}.{code.co_name}"
    return ""


def name_as_called(frame: FrameType, caller: FrameType) -> str:
    """Return the name by which a test called this frame, which for a decorator's wrapper is not its own."""
    code, named = frame.f_code, caller.f_code.co_names
    if code.co_name not in named:
        for value in map(frame.f_locals.get, code.co_freevars):
            if type(value) is FunctionType and value.__name__ in named:
                return value.__name__
    return code.co_name

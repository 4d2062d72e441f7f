"""Reads a call off the frame that it started."""

from __future__ import annotations

import inspect
from types import FrameType, FunctionType
from typing import Any

from .classes import class_info, members_named

POSITIONAL, KEYWORD, DEFAULT, RECEIVER = "positional", "keyword", "default", "receiver"
Argument = tuple[str, str, Any]  # its name, how it is passed, and the object


def function_of(frame: FrameType) -> FunctionType | None:
    """Return the function of this frame, if its module offers it under its own name."""
    found = frame.f_globals.get(frame.f_code.co_name)
    for _ in range(8):
        if type(found) is FunctionType and found.__code__ is frame.f_code:
            return found
        namespace = class_info(type(found)).namespace
        found = namespace.__get__(found).get("__wrapped__") if namespace else None
    return None


def arguments_of(frame: FrameType, function: FunctionType | None) -> list[Argument]:
    code, values = frame.f_code, frame.f_locals
    names = list(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
    rest = iter(code.co_varnames[len(names) :])
    extra = values[next(rest)] if code.co_flags & inspect.CO_VARARGS else ()
    extra_keywords = values[next(rest)] if code.co_flags & inspect.CO_VARKEYWORDS else {}
    defaults: dict[str, Any] = {}
    has_receiver = not function and names[:1] in (["self"], ["cls"])
    if has_receiver:
        function = _method_of(frame, values[names[0]])
    if function:
        defaults.update(zip(reversed(names[: code.co_argcount]), reversed(function.__defaults__ or ())))
        defaults.update(function.__kwdefaults__ or {})

    def passing(index: int, name: str) -> str:
        if index == 0 and has_receiver:
            return RECEIVER
        if index < code.co_argcount and (name not in defaults or extra or index < code.co_posonlyargcount):
            return POSITIONAL
        return DEFAULT if name in defaults and _is_default(values[name], defaults[name]) else KEYWORD

    found = [(name, passing(index, name), values[name]) for index, name in enumerate(names) if name.isidentifier()]
    starred = [(f"args[{index}]", POSITIONAL, value) for index, value in enumerate(extra)]
    found[code.co_argcount : code.co_argcount] = starred
    return found + [(name, KEYWORD, value) for name, value in extra_keywords.items()]


def _method_of(frame: FrameType, receiver: object) -> FunctionType | None:
    for member in members_named(receiver, frame.f_code.co_name):
        function = member.__func__ if type(member) is classmethod else member
        if type(function) is FunctionType and function.__code__ is frame.f_code:
            return function
    return None


def _is_default(value: object, default: object) -> bool:
    is_simple = type(value) is type(default) and any(type(value) is simple for simple in (str, int, float))
    return value is default or (is_simple and value == default)

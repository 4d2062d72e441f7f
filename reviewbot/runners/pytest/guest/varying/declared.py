"""Reads what functions declare: their parameters, and the types that these allow."""

from __future__ import annotations

import ast
import builtins
import inspect
import sys
import typing
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from types import CodeType, FrameType, FunctionType
from typing import Any

_HOMES = ("builtins", "collections.abc", "typing", "datetime", "decimal", "pathlib", "os", "fractions")
_MOST_ITEMS, _DEEPEST_ALIAS = 8, 5
_PROMOTED = {float: (float, int), complex: (complex, float, int), bytes: (bytes, bytearray)}


def parameters_of(callee: Any) -> Iterator[tuple[str, str, str, str]]:
    """Yield each parameter's name, passing, default and annotation. A class's `**` leads on to its bases'."""
    inits = [vars(base)["__init__"] for base in getattr(callee, "__mro__", ())[1:-1] if "__init__" in vars(base)]
    for depth, function in enumerate([callee, *inits]):
        try:
            parameters = list(inspect.signature(function).parameters.values())
        except (TypeError, ValueError):
            return
        for parameter in parameters:
            annotation = "" if parameter.annotation is parameter.empty else _text(parameter.annotation)
            is_positional = not depth and parameter.kind <= parameter.POSITIONAL_OR_KEYWORD
            if parameter.default is not parameter.empty:
                is_plain = type(parameter.default) in (bool, int, float, str, bytes, tuple, type(None))
                default = repr(parameter.default) if is_plain else "..."
                yield parameter.name, "default" if is_positional else "keyword", default, annotation
            elif is_positional:
                yield parameter.name, "positional", "", annotation
        if not any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters):
            return
    yield "**", "keyword", "", ""


def parameter_names(code: CodeType) -> tuple[str, ...]:
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]


class DeclaredTypes:
    def __init__(self) -> None:
        self._functions: dict[tuple[str, int], FunctionType | None] = {}

    def are_broken_by(self, frame: FrameType) -> bool:
        """Tell whether the arguments of a call that has just begun are plainly not what its annotations allow."""
        code = frame.f_code
        key = code.co_filename, code.co_firstlineno
        if key not in self._functions or code.co_filename.startswith("<"):
            self._functions[key] = _function_of(frame)
        function = self._functions[key]
        if not function or not (annotations := function.__annotations__):
            return False
        values = frame.f_locals
        defaults = (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
        for name in parameter_names(code):
            if name in annotations and name in values and not any(values[name] is default for default in defaults):
                with suppress(Exception):
                    if not _allows(_parsed(_text(annotations[name])), values[name], frame.f_globals, 0):
                        return True
        return False


def _function_of(frame: FrameType) -> FunctionType | None:
    code = frame.f_code
    candidates = [frame.f_globals.get(code.co_name)]
    if code.co_argcount:
        receiver = frame.f_locals.get(code.co_varnames[0])
        owner = receiver if isinstance(receiver, type) else type(receiver)
        candidates += [vars(base).get(code.co_name) for base in owner.__mro__]
    for candidate in filter(None, candidates):
        with suppress(Exception):
            function = inspect.unwrap(getattr(candidate, "__func__", candidate))
            if type(function) is FunctionType and function.__code__ is code:
                return function
    return None


def _text(annotation: Any) -> str:
    if isinstance(annotation, str):
        return annotation
    return annotation.__name__ if isinstance(annotation, type) and not typing.get_args(annotation) else repr(annotation)


@cache
def _parsed(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def _allows(node: ast.expr, value: object, names: dict[str, Any], depth: int) -> bool:
    if isinstance(node, ast.Constant):
        return _allows(_parsed(node.value), value, names, depth) if isinstance(node.value, str) else value is node.value
    if isinstance(node, ast.BinOp):
        return _allows(node.left, value, names, depth) or _allows(node.right, value, names, depth)
    if not isinstance(node, ast.Subscript):
        return _class_allows(node, value, names, depth)
    name = _last_name(node.value)
    inner = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    if name == "Literal":
        return any(not isinstance(choice, ast.Constant) or choice.value == value for choice in inner)
    if name in ("Union", "Optional", "Annotated"):
        choices = inner[:1] if name == "Annotated" else inner
        return (name == "Optional" and value is None) or any(_allows(one, value, names, depth) for one in choices)
    items = list(value)[:_MOST_ITEMS] if isinstance(value, (list, set)) and len(inner) == 1 else []
    allows_items = all(_allows(inner[0], item, names, depth) for item in items)
    return allows_items and _class_allows(node.value, value, names, depth)


def _class_allows(node: ast.expr, value: object, names: dict[str, Any], depth: int) -> bool:
    """A name that exists only for type checkers is sought in the usual modules, or else allows all but None."""
    name = _last_name(node)
    if any(base.__name__ == name for base in type(value).__mro__) or name in ("Any", "object"):
        return True
    homes = [names] if isinstance(node, ast.Name) else []
    homes += [vars(sys.modules.get(home, builtins)) for home in _HOMES]
    found = next((home[name] for home in homes if name in home), None)
    if (typing.get_args(found) or isinstance(found, str)) and depth < _DEEPEST_ALIAS:
        return _allows(_parsed(_text(found)), value, names, depth + 1)
    found = typing.get_origin(found) or found
    if isinstance(found, type) and not getattr(found, "_is_protocol", False):
        is_own_double = type(value).__module__ != "builtins" and found.__module__ != "builtins"
        return is_own_double or isinstance(value, _PROMOTED.get(found, found))
    return name != "NoneType" and (value is not None or isinstance(found, typing.TypeVar))


def _last_name(node: ast.expr) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")

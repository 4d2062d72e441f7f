"""Conditions that ask for the version, the platform or the interpreter, also through a named constant."""

import os
import platform
import re
import sys
from contextlib import suppress
from functools import cache
from typing import Literal

import libcst as cst

from mutators.model import Sources
from mutators.python.syntax.files import FileVersion, module_path
from mutators.python.syntax.nodes import Node, dotted
from mutators.python.syntax.queries import elements_of, reference, string_text
from mutators.python.syntax.source import UnreadableError, parse

# The project's interpreter runs on this machine, but its version need not be the one that runs the review.
Answer = bool | Literal["by version"] | None

_FACTS = {
    "sys.platform": sys.platform,
    "os.name": os.name,
    "platform.system": platform.system(),
    "platform.python_implementation": platform.python_implementation(),
    "sys.implementation.name": sys.implementation.name,
}
_VERSIONS = ("sys.version_info", "sys.version_info.major", "sys.version_info.minor", "sys.hexversion")
_MAY_ASK = re.compile(rb"\b(sys|os|platform)\b")
_MOST_STEPS = 4  # from one constant to another


class Platforms:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._module = cache(self._read_module)

    def answer(self, file: FileVersion, condition: Node, steps: int = _MOST_STEPS) -> Answer:
        """Return a condition's value on this machine, or None if it depends on more than the platform."""
        if type(condition) is cst.BooleanOperation:
            answers = [self.answer(file, operand, steps) for operand in (condition.left, condition.right)]
            decisive = type(condition.operator) is cst.Or
            if decisive in answers:
                return decisive
            if None in answers:
                return None
            return "by version" if "by version" in answers else not decisive
        if type(condition) is cst.UnaryOperation and type(condition.operator) is cst.Not:
            inner = self.answer(file, condition.expression, steps)
            return not inner if isinstance(inner, bool) else inner
        if type(condition) is cst.Comparison:
            return _compared(file, condition)
        if type(condition) is cst.Call:
            return _called(file, condition)
        constant = self._constant(file, reference(condition)) if steps else None
        return self.answer(*constant, steps - 1) if constant else None

    def _constant(self, file: FileVersion, name: str) -> tuple[FileVersion, Node] | None:
        """Return the value of a module's constant, and the file that assigns it."""
        if name not in file.definitions:
            module, _, name = file.referent(name).rpartition(".")
            if not (home := self._module(module)):
                return None
            file = home
        definition = file.definitions.get(name)
        value = definition.value if isinstance(definition, cst.Assign | cst.AnnAssign) else None
        return (file, value) if value else None

    def _read_module(self, module: str) -> FileVersion | None:
        path = module_path(module, self._sources) if module else None
        data = self._sources.head.read(path) if path else None
        with suppress(UnreadableError):
            if path and data and _MAY_ASK.search(data):
                return FileVersion(path, module, parse(data), exists=True)
        return None


def _compared(file: FileVersion, comparison: cst.Comparison) -> Answer:
    sides = [comparison.left, *(target.comparator for target in comparison.comparisons)]
    if any(_full_name(file, side) in _VERSIONS for side in sides):
        return "by version"
    if len(sides) != 2:
        return None
    sign = type(comparison.comparisons[0].operator)
    left, right = (_fact(file, side) for side in sides)
    if left and (literals := _strings(sides[1])):
        holds = left in literals
    elif right and (text := string_text(sides[0])):
        holds = text in right if sign in (cst.In, cst.NotIn) else text == right
    elif string_text(sides[0]) == "__pypy__" and _full_name(file, sides[1]) == "sys.builtin_module_names":
        holds = "__pypy__" in sys.builtin_module_names
    else:
        return None
    return {cst.Equal: holds, cst.In: holds, cst.NotEqual: not holds, cst.NotIn: not holds}.get(sign)


def _called(file: FileVersion, call: cst.Call) -> Answer:
    given = [argument.value for argument in call.args]
    if reference(call.func) == "hasattr" and len(given) == 2 and _full_name(file, given[0]) == "sys":
        name = string_text(given[1])
        return hasattr(sys, name) if name in ("pypy_version_info", "getwindowsversion") else None
    if type(call.func) is cst.Attribute and call.func.attr.value == "startswith" and len(given) == 1:
        fact, prefixes = _fact(file, call.func.value), _strings(given[0])
        return fact.startswith(prefixes) if fact and prefixes else None
    return None


def _fact(file: FileVersion, node: Node) -> str:
    if type(node) is cst.Call and type(node.func) is cst.Attribute and node.func.attr.value == "lower":
        return _fact(file, node.func.value).lower()
    return "" if type(node) is cst.Subscript else _FACTS.get(_full_name(file, node), "")


def _full_name(file: FileVersion, node: Node) -> str:
    return file.referent(dotted(node)) or dotted(node)


def _strings(node: Node) -> tuple[str, ...]:
    """Return the text of a string, or those of a collection that has only strings."""
    texts = tuple(map(string_text, elements_of(node) or [node]))
    return texts if all(texts) else ()

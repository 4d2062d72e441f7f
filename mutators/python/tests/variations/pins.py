"""Turns a difference into the check that pins the head's value."""

import ast
import re
from contextlib import suppress
from typing import NamedTuple

from mutators.examples import Difference, Snapshot
from mutators.python.tests.variations.code import NO_VALUE, Code, evaluate
from mutators.python.tests.variations.scenarios import respelt
from mutators.python.tests.variations.spelling import Imports
from mutators.python.tests.variations.values import spelt

_SHORT_ENOUGH, _LONGEST_EXPECTED, _EXACT_DIGITS = 60, 240, 12
_UNITTEST = {"==": "assertEqual", "is": "assertIs", "is not": "assertIsNot", "in": "assertIn", "not in": "assertNotIn"}


class Pin(NamedTuple):
    """A pin compares two sides, in one of which "{}" stands for the value that differs."""

    left: str
    operator: str
    right: str
    cost: int

    @property
    def expects_the_whole(self) -> bool:
        return self.left == "{}" and self.operator in ("==", "is")

    def statement(self, subject: str, is_unittest: bool) -> str:
        sides = [self.left, self.right]
        side = 1 if self.operator.endswith("in") else 0
        is_alone = sides[side] in ("{}", "len({})", "str({})", "type({}).__name__")
        is_bare = is_alone and (is_unittest or sides[side] != "{}" or subject.startswith("await "))
        sides[side] = sides[side].replace("{}", subject if is_bare or _is_primary(subject) else f"({subject})", 1)
        if is_unittest:
            return f"self.{_UNITTEST[self.operator]}({sides[0]}, {sides[1]})"
        return f"assert {sides[0]} {self.operator} {sides[1]}"


def pin(difference: Difference, imports: Imports) -> Pin | None:
    """Pin all of the value if that is short, or else the part that differs, or else its size or type."""
    root, *labels = difference.path
    if not (value := difference.call.seen.get(root)):
        return None
    way, cost = "{}", 0
    for label in labels:
        if difference.is_steady and value.literal and len(value.text) <= _SHORT_ENOUGH:
            break
        if label.startswith("{") or label not in value.parts:
            operator = "in" if label in value.parts else "not in"
            is_member = value.kind in ("set", "map")
            return Pin(_source(label[1:-1], imports), operator, way, cost + 6) if is_member else None
        if value.kind == "iterator":
            way = f"list({way})"
        way = f"str({way})" if label.startswith(":") else way + _in_quotes(label, imports)
        value, cost = value.parts[label], cost + (60 if label.startswith("._") else 3)
    if value.literal and len(value.text) <= _LONGEST_EXPECTED:
        expected = _source(value.text, imports)
        if value.kind == "number" and "." in expected and len(expected) > _EXACT_DIGITS and expected[-1].isdigit():
            return Pin(f"round({way}, 9)", "==", repr(round(float(expected), 9)), cost + 15)
        return Pin(way, "is" if expected in ("None", "True", "False") else "==", expected, cost + len(expected) // 8)
    return _outline(way, value, difference.altered, cost + 25, imports)


def _outline(way: str, value: Snapshot, altered: Snapshot, cost: int, imports: Imports) -> Pin | None:
    if altered.kind in ("none", "raised", "absent") and value.kind not in ("none", "raised"):
        return Pin(way, "is not", "None", cost)
    if value.kind in ("list", "tuple", "set") and isinstance(value.key, int) and value.key != altered.key:
        return Pin(f"len({way})", "==", str(value.key), cost)
    if value.kind in ("object", "error") and value.key != altered.key:
        return Pin(f"type({way}).__name__", "==", spelt(value.key, imports.file.quote), cost)
    if value.kind == "atom" and (member := re.fullmatch(r"\w+\.(\w+)", value.text)):
        return Pin(f"{way}.name", "==", spelt(member[1], imports.file.quote), cost - 20)
    return None


def _source(literal: str, imports: Imports) -> str:
    with suppress(SyntaxError, ValueError):
        value = evaluate(Code(literal).tree.body[0].value, {})  # type: ignore[attr-defined]
        return respelt(literal, imports) if value is NO_VALUE else spelt(value, imports.file.quote)
    return literal


def _in_quotes(label: str, imports: Imports) -> str:
    return f"[{_source(label[1:-1], imports)}]" if label.startswith("[") else label


def _is_primary(text: str) -> bool:
    node = Code(f"({text})").tree.body[0].value  # type: ignore[attr-defined]
    return isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.List | ast.ListComp | ast.Tuple)

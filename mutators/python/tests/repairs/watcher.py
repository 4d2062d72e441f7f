"""Runs inside a repaired test, to write down what became of the object that was copied.

Its text is put into the test, so it needs nothing but Python 3.9.
"""

from __future__ import annotations

import _io
from contextlib import suppress
from typing import Any, Callable  # noqa: UP035

_MOST_PARTS = 500


class Watcher:
    def __init__(self, subject: object) -> None:
        self.before = _one_line(subject)
        self.parts = [(part, _one_line(part)) for part in _mutable_parts([subject]).values()]
        self.actual: list[object] = []
        self.expected: list[object] = []

    def as_actual(self, value: object) -> object:
        self.actual.append(value)
        return value

    def as_expected(self, value: object) -> object:
        self.expected.append(value)
        return value

    def write(self, path: str, subject: object, more_sides: Callable[[], tuple[list[object], list[object]]]) -> None:
        """Append the subject's values, and "same" if both sides of the check hold a part of it that has changed."""
        text = f"before\t{self.before}\nafter\t{_one_line(subject)}\n"
        with suppress(Exception):  # under an experiment, a side may no longer be there
            actual, expected = more_sides()
            shared = _mutable_parts(self.actual + actual).keys() & _mutable_parts(self.expected + expected).keys()
            if any(id(part) in shared and _one_line(part) != before for part, before in self.parts):
                text += "same\n"
        with _io.FileIO(path, "a") as file:  # tests often replace `open`
            file.write(text.encode("utf-8", "backslashreplace"))


def _one_line(value: object) -> str:
    return " ".join(repr(value).splitlines())


def _mutable_parts(values: list[object]) -> dict[int, object]:
    """Return, by id, the objects in these values that can change and are compared by value."""
    found = {}
    pending: list[Any] = list(values)
    for index, value in enumerate(pending):
        if index == _MOST_PARTS:
            break
        is_mutable = type(value).__hash__ is None
        if is_mutable:
            found[id(value)] = value
        if isinstance(value, dict):
            pending += dict.values(value)
        elif isinstance(value, (list, tuple)):
            pending += value
        elif is_mutable:
            pending += getattr(value, "__dict__", {}).values()
    return found

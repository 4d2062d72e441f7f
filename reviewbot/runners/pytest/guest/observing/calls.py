"""Gathers what goes into one call and what comes out of it, in the shape of the host's `Call`."""

from __future__ import annotations

from types import FrameType
from typing import Any

from .arguments import DEFAULT, RECEIVER, arguments_of, function_of
from .classes import class_info
from .leavings import Disk, Variable
from .snapshots import Snapshot, Snapshotter, composed
from .tables import Table

_MOST_ITEMS, _MOST_RECEIVED, _MOST_VARIABLES, _MOST_FILES = 30, 30, 12, 5
_UNCHANGING = ("none", "moment", "path", "printable", "member", "pattern", "class", "unknown", "mock")


class OpenCall:
    """This is a call that has begun and not yet ended."""

    def __init__(self, frame: FrameType, snapshotter: Snapshotter, disk: Disk, with_private: bool) -> None:
        self._snapshotter, self._disk, self._with_private = snapshotter, disk, with_private
        self.cost = 0  # how many values its snapshots hold
        self.place = ""  # in the test, if the call is the test's own
        self.name, self.watched = frame.f_code.co_name, ("", "")
        self.entered: list[str] = []
        self.logged: list[str] = []
        self.warned: list[str] = []
        self.items: list[Snapshot] | None = None  # those of a generator
        self.item_count = 0
        self._received: dict[tuple[str, str], list[Snapshot]] = {}
        self._variables: dict[str, tuple[Variable, object, Snapshot | None]] = {}
        self._files: list[str] = []
        self._tables: dict[str, Table] = {}
        self._marks = disk.marks()

        code, function = frame.f_code, function_of(frame)
        self._arguments = arguments_of(frame, function)
        self._given = [(label, how, self._take(value, label)) for label, how, value in self._arguments]
        self._constructs = code.co_name == "__init__" and bool(self._arguments) and self._arguments[0][1] == RECEIVER
        if self._constructs:
            self.name = class_info(type(self._arguments[0][2])).name
        self._closure = {name: None for name in code.co_freevars if name != "__class__"}
        self._read_closure(frame)
        for name in self._closure:
            self.may_change((name, self._closure, name))

    def _take(self, value: object, name: str) -> Snapshot:
        snapshot, cost = self._snapshotter.take_counted(value, name, self._with_private)
        self.cost += cost
        return snapshot

    def _read_closure(self, frame: FrameType) -> None:
        if self._closure:
            local = frame.f_locals
            self._closure.update({name: local[name] for name in self._closure if name in local})

    def may_change(self, variable: Variable) -> None:
        label, namespace, key = variable
        if label not in self._variables and len(self._variables) < _MOST_VARIABLES:
            value = namespace[key]
            self._variables[label] = variable, value, self._take(value, key) if _can_change(value) else None

    def wrote(self, path: str) -> None:
        if path not in self._files and len(self._files) < _MOST_FILES:
            self._files.append(path)

    def will_write(self, connection: object, table: str) -> None:
        if table not in self._tables and len(self._tables) < _MOST_FILES:
            self._tables[table] = Table(connection, table)

    def gave(self, kind: str, name: str, call: Snapshot) -> None:
        """Note a call of a test double."""
        earlier = self._received.setdefault((kind, name), [])
        if len(earlier) <= _MOST_RECEIVED:
            earlier.append(call)

    def yielded(self, item: object) -> None:
        self.item_count += 1
        if self.items is not None and len(self.items) < _MOST_ITEMS:
            self.items.append(self._take(item, self.name))

    def returned(self, result: object, frame: FrameType) -> dict[str, Any]:
        self._read_closure(frame)
        if self.items is not None:
            return self._record(self._iterator(self.item_count))
        return self._record(self._take(self._arguments[0][2] if self._constructs else result, self.name))

    def raised(self, error: BaseException, frame: FrameType) -> dict[str, Any]:
        self._read_closure(frame)
        snapshot = self._take(error, "")
        return self._record(snapshot._replace(kind="raised", text=f"raises {snapshot.text}"))

    def abandoned(self) -> dict[str, Any]:
        """Record a generator that was not run to its end. How far it got says nothing of what it leaves behind."""
        return {**self._record(self._iterator(None)), "seen": {"result": self._iterator(None)}}

    def _iterator(self, count: int | None) -> Snapshot:
        parts = {f"[{index}]": item for index, item in enumerate(self.items or ())}
        whole = count == len(parts)
        shown = [part.text for part in parts.values()]
        return composed("iterator", "iter([{}])", shown if whole else [*shown, "…"], parts, key=count, whole=whole)

    def _record(self, result: Snapshot) -> dict[str, Any]:
        seen = {"result": result}
        for label, how, value in self._arguments:
            if how != DEFAULT and _can_change(value) and not (how == RECEIVER and self._constructs):
                seen[f"argument {label}"] = self._take(value, label)
        for (kind, name), received in self._received.items():
            parts = {f"[{index}]": call for index, call in enumerate(received)}
            seen[f"{kind} {name}"] = composed(kind, "{}", (call.text for call in received), parts, key=len(received))
        for label, ((_, namespace, key), value, before) in self._variables.items():
            now = namespace.get(key)
            if (before or now is not value) and (after := self._take(now, key)) != (before or self._take(value, key)):
                seen[f"global {label}"] = after
        for path in self._files:
            seen[f"file {self._snapshotter.portable(path)}"] = self._take(self._disk.content(path), path)
        for table in self._tables.values():
            if changes := table.changes():
                seen[f"table {table.name}"] = self._take(changes, table.name)
        printed = self._disk.printed_since(self._marks)
        for logged in self.logged:
            printed = printed.replace(logged, "", 1)
        if output := printed + "".join(self.warned):
            seen["output"] = self._take(output, "")
        return {
            "function": self.name,
            "arguments": self._given,
            "seen": seen,
            "place": self.place,
            "entered": self.entered,
        }


def _can_change(value: object) -> bool:
    info = class_info(type(value))
    if info.reader in ("number", "text"):
        return info.base is bytearray or not info.exact  # a subclass may have fields
    return info.reader not in _UNCHANGING

"""Takes snapshots of values, in the shape of the host's `Value`, without running any of the project's code."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Sequence
from hashlib import sha256
from itertools import islice
from typing import Any, NamedTuple

from .classes import ClassInfo, class_info
from .redaction import Secrets, is_secret_name

_MOST_NODES, _MOST_PARTS, _DEEPEST = 200, 100, 6
_LONGEST_TEXT, _LONGEST_SUMMARY = 4000, 300
_INCIDENTAL = re.compile(r"(?<= at )0x[0-9a-fA-F]{6,}|(?<=\.py:)\d+|(?<=\.py\", line )\d+|(?<= id=')\d{6,}")
_CACHE = re.compile(r"cache|memo(?!ry)", re.IGNORECASE)
_BRACKETS = {"list": "[{}]", "tuple": "({})", "deque": "deque([{}])"}


class Snapshot(NamedTuple):
    kind: str
    text: str
    key: Any = None
    parts: dict[str, Snapshot] = {}  # noqa: RUF012 - never changed
    literal: bool = False
    whole: bool = True


def unknown(name: str) -> Snapshot:
    return Snapshot("unknown", f"<{name}>", whole=False)


def composed(
    kind: str,
    form: str,
    shown: Iterable[str],
    parts: dict[str, Snapshot],
    key: object = None,
    whole: bool = True,
    literal: bool = False,
) -> Snapshot:
    """Make the snapshot of a container. Its text is `form`, with the texts that are `shown` in place of "{}"."""
    text = form.replace("{}", ", ".join(shown), 1)
    whole = whole and all(part.whole for part in parts.values())
    literal = literal and whole and all(part.literal for part in parts.values())
    if len(text) > _LONGEST_SUMMARY:
        text, literal = text[:_LONGEST_SUMMARY] + "…", False
    return Snapshot(kind, text, key, parts, literal, whole)


class Snapshotter:
    def __init__(self, private_folders: Sequence[str]) -> None:
        """The `private_folders` differ from one copy to the next, so they are cut out of every text."""
        self.private_folders, self.secrets = private_folders, Secrets()
        self._left = 0
        self._above: list[int] = []

    def take(self, value: object, name: str = "") -> Snapshot:
        self._left, self._above = _MOST_NODES, []
        return self._read(value, is_secret_name(name))

    def _read(self, value: object, secret: bool) -> Snapshot:
        info = class_info(type(value))
        self._left -= 1
        if self._left < 0 or len(self._above) > _DEEPEST or id(value) in self._above:
            return Snapshot("unseen", "…", whole=False)
        self._above.append(id(value))
        try:
            snapshot: Snapshot = getattr(self, f"_{info.reader}")(value, info, secret)
        except Exception:  # half built, closed, or changed by another thread
            snapshot = unknown(info.name)
        self._above.pop()
        return snapshot

    def _unknown(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        return unknown(info.name)

    def _none(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        return Snapshot("none", "None", literal=True)

    def _mock(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        return Snapshot("unknown", "<mock>")  # whole, since what it receives is recorded apart

    def _error(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        return Snapshot("error", f"{info.name}(…)", info.name, whole=False)

    def _member(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        name = f"{info.name}.{object.__getattribute__(value, '_name_')}"
        return Snapshot("atom", name, name)

    def _method(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        """Show the container of a bound method, since a test's simplest spy is one such as `seen.append`."""
        if class_info(type(value.__self__)).reader not in ("sequence", "map", "set"):
            return unknown(value.__name__)
        owner = self._read(value.__self__, secret)
        return composed("object", "{}." + value.__name__, [owner.text], {".__self__": owner}, key=value.__name__)

    def _number(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        text = info.base.__repr__(value)
        key = int.__add__(value, 0) if issubclass(info.base, int) else info.base.__float__(value)
        if len(text) > _LONGEST_SUMMARY:
            return unknown(info.name)
        if key - key != 0:  # infinite, or not a number
            return Snapshot("atom", text, repr(key))
        if secret and abs(key) > 999:
            return Snapshot("number", "<hidden>", key)
        return Snapshot("number", f"decimal.{text}" if text.startswith("Decimal") else text, key, literal=info.exact)

    def _text(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        start = info.base.__getitem__(value, slice(_LONGEST_TEXT))
        whole, is_str = info.base.__len__(value) <= _LONGEST_TEXT, info.base is str
        text = original = start if is_str else start.decode("latin-1")
        if "Traceback (most recent call last)" in text:
            return unknown("traceback")
        for folder in self.private_folders:
            text = text.replace(folder, "…")
        text = _INCIDENTAL.sub("…", text)
        name = "text" if is_str else "bytes"
        if secret:
            self.secrets.learn(text)
        if text and (secret or self.secrets.are_in(text)):
            return Snapshot(name, "<hidden>", sha256(ascii(text).encode()).hexdigest(), whole=whole)
        shown = repr(text if is_str else text.encode("latin-1", "replace"))
        literal = whole and info.exact and info.base is not bytearray and text == original
        return Snapshot(name, shown, shown, literal=literal, whole=whole)

    def _buffer(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        content = self._read(info.base.getvalue(value), secret)
        return composed("object", info.name + "({})", [content.text], {".getvalue()": content}, key=info.name)

    def _printable(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        inner = self._read(info.base.__str__(value), secret)
        return Snapshot("atom", f"{info.name}({inner.text})", f"{info.base.__name__} {inner.key}", whole=inner.whole)

    def _moment(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        text = f"datetime.{info.base.__name__}({info.base.__repr__(value).partition('(')[2]}"
        if "tzinfo=" not in text:
            return Snapshot("atom", text, text, literal=info.exact)
        if type(value.tzinfo).__name__ not in ("timezone", "ZoneInfo"):
            return unknown(info.name)
        return Snapshot("atom", text, f"instant {info.base.timestamp(value)}")

    def _sequence(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        items, size = list(islice(info.base.__iter__(value), _MOST_PARTS)), info.base.__len__(value)
        parts = {f"[{index}]": self._read(item, secret) for index, item in enumerate(items)}
        name = info.base.__name__
        form = "({},)" if (name, size) == ("tuple", 1) else _BRACKETS[name]
        shown = (part.text for part in parts.values())
        return composed(
            name, form, shown, parts, key=size, whole=size == len(items), literal=info.exact and name != "deque"
        )

    def _set(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        members = [self._read(item, secret) for item in list(islice(info.base.__iter__(value), _MOST_PARTS + 1))]
        if len(members) > _MOST_PARTS or not all(map(_can_be_key, members)):
            return unknown(info.name)
        shown, key = sorted(member.text for member in members), repr(sorted(map(_canonical, members)))
        literal = info.exact and all(member.literal for member in members)
        return composed("set", "{{}}" if members else "set({})", shown, {}, key=key, literal=literal)

    def _map(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        pairs = list(islice(dict.items(value), _MOST_PARTS + 1))
        keys = [self._read(key, False) for key, _ in pairs]
        if len(pairs) > _MOST_PARTS or not all(_can_be_key(key) and "<hidden>" not in key.text for key in keys):
            return unknown(info.name)
        items = [self._read(item, secret or is_secret_name(key.text)) for key, (_, item) in zip(keys, pairs)]
        parts = {f"[{_canonical(key)}]": item for key, item in zip(keys, items)}
        shown = (f"{key.text}: {item.text}" for key, item in zip(keys, items))
        return composed("map", "{{}}", shown, parts, literal=info.exact and all(key.literal for key in keys))

    def _object(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        fields = dict(info.namespace.__get__(value)) if info.namespace else {}
        for name, slot in info.slots.items():
            try:  # noqa: SIM105 - this runs for every slot of every object
                fields[name] = slot.__get__(value)
            except AttributeError:
                pass
        public = [name for name in fields if type(name) is str and name[:1] != "_" and not _CACHE.search(name)]
        parts = {f".{name}": self._read(fields[name], secret or is_secret_name(name)) for name in public[:_MOST_PARTS]}
        shown = [f"{label[1:]}={part.text}" for label, part in parts.items()] or ["…"]
        whole = bool(parts) and len(parts) == len(fields.keys() - {"__dict__"})
        return composed("object", info.name + "({})", shown, parts, key=info.name, whole=whole)


def _can_be_key(snapshot: Snapshot) -> bool:
    return (
        snapshot.whole
        and snapshot.kind not in ("object", "unknown", "unseen")
        and all(map(_can_be_key, snapshot.parts.values()))
    )


def _canonical(snapshot: Snapshot) -> str:
    """Return a text that is the same for equal values."""
    if snapshot.kind == "number":
        return repr(int(snapshot.key) if snapshot.key == int(snapshot.key) else snapshot.key)
    if snapshot.kind == "tuple":
        return f"({''.join(f'{_canonical(part)}, ' for part in snapshot.parts.values())})"
    return str(snapshot.key)


def output_position() -> object:
    """Return a value that changes when something is printed, provided that pytest captures it."""
    try:
        return sys.stdout.tell(), sys.stderr.tell()
    except Exception:
        return None

"""Snapshots of values, in the shape of the host's `Value`. Taking one runs none of the project's code."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Sequence
from hashlib import sha256
from itertools import islice
from typing import Any, NamedTuple

from .hiding import Secrets, is_secret_name
from .kinds import Kind, kind_of

_MOST_NODES, _MOST_PARTS, _DEEPEST = 200, 100, 6
_LONGEST_TEXT, _LONGEST_SUMMARY = 4000, 300
_INCIDENTAL = re.compile(r"(?<= at )0x[0-9a-fA-F]{6,}|(?<=\.py:)\d+|(?<=\.py\", line )\d+|(?<= id=')\d{6,}")
_CACHE = re.compile(r"cache|memo(?!ry)", re.IGNORECASE)
_BRACKETS = {"list": "[{}]", "tuple": "({})", "deque": "deque([{}])"}


class Value(NamedTuple):
    kind: str
    text: str
    key: Any = None
    parts: dict[str, Value] = {}  # noqa: RUF012 - never changed
    literal: bool = False
    whole: bool = True


def unknown(name: str) -> Value:
    return Value("unknown", f"<{name}>", whole=False)


def composed(kind: str, form: str, shown: Iterable[str], parts: dict[str, Value], **facts: Any) -> Value:
    text = form.replace("{}", ", ".join(shown), 1)
    whole = facts.get("whole", True) and all(part.whole for part in parts.values())
    literal = facts.get("literal", False) and whole and all(part.literal for part in parts.values())
    if len(text) > _LONGEST_SUMMARY:
        text, literal = text[:_LONGEST_SUMMARY] + "…", False
    return Value(kind, text, facts.get("key"), parts, literal, whole)


class Camera:
    def __init__(self, workplaces: Sequence[str]) -> None:
        """`workplaces` are the folders that differ from one private copy to the next."""
        self.workplaces, self.secrets = workplaces, Secrets()
        self._left = 0
        self._above: list[int] = []

    def snapshot(self, thing: object, name: str = "") -> Value:
        self._left, self._above = _MOST_NODES, []
        return self._take(thing, is_secret_name(name))

    def _take(self, thing: object, secret: bool) -> Value:
        kind = kind_of(type(thing))
        self._left -= 1
        if self._left < 0 or len(self._above) > _DEEPEST or id(thing) in self._above:
            return Value("unseen", "…", whole=False)
        self._above.append(id(thing))
        try:
            value: Value = getattr(self, f"_{kind.reader}")(thing, kind, secret)
        except Exception:  # half built, closed, or changed by another thread
            value = unknown(kind.name)
        self._above.pop()
        return value

    def _unknown(self, thing: Any, kind: Kind, secret: bool) -> Value:
        return unknown(kind.name)

    def _none(self, thing: Any, kind: Kind, secret: bool) -> Value:
        return Value("none", "None", literal=True)

    def _mock(self, thing: Any, kind: Kind, secret: bool) -> Value:
        return Value("unknown", "<mock>")  # whole, since what it receives is recorded apart

    def _error(self, thing: Any, kind: Kind, secret: bool) -> Value:
        return Value("error", f"{kind.name}(…)", kind.name, whole=False)

    def _member(self, thing: Any, kind: Kind, secret: bool) -> Value:
        name = f"{kind.name}.{object.__getattribute__(thing, '_name_')}"
        return Value("atom", name, name)

    def _method(self, thing: Any, kind: Kind, secret: bool) -> Value:
        """A test's simplest spy is a method such as `seen.append`."""
        if kind_of(type(thing.__self__)).reader not in ("sequence", "map", "set"):
            return unknown(thing.__name__)
        owner = self._take(thing.__self__, secret)
        return composed("object", "{}." + thing.__name__, [owner.text], {".__self__": owner}, key=thing.__name__)

    def _number(self, thing: Any, kind: Kind, secret: bool) -> Value:
        text = kind.base.__repr__(thing)
        key = int.__add__(thing, 0) if issubclass(kind.base, int) else kind.base.__float__(thing)
        if len(text) > _LONGEST_SUMMARY:
            return unknown(kind.name)
        if key - key != 0:
            return Value("atom", text, repr(key))
        if secret and abs(key) > 999:
            return Value("number", "<hidden>", key)
        return Value("number", f"decimal.{text}" if text.startswith("Decimal") else text, key, literal=kind.exact)

    def _text(self, thing: Any, kind: Kind, secret: bool) -> Value:
        start = kind.base.__getitem__(thing, slice(_LONGEST_TEXT))
        whole, is_str = kind.base.__len__(thing) <= _LONGEST_TEXT, kind.base is str
        text = original = start if is_str else start.decode("latin-1")
        if "Traceback (most recent call last)" in text:
            return unknown("traceback")
        for folder in self.workplaces:
            text = text.replace(folder, "…")
        text = _INCIDENTAL.sub("…", text)
        name = "text" if is_str else "bytes"
        if secret:
            self.secrets.learn(text)
        if text and (secret or self.secrets.are_in(text)):
            return Value(name, "<hidden>", sha256(ascii(text).encode()).hexdigest(), whole=whole)
        shown = repr(text if is_str else text.encode("latin-1", "replace"))
        literal = whole and kind.exact and kind.base is not bytearray and text == original
        return Value(name, shown, shown, literal=literal, whole=whole)

    def _buffer(self, thing: Any, kind: Kind, secret: bool) -> Value:
        content = self._take(kind.base.getvalue(thing), secret)
        return composed("object", kind.name + "({})", [content.text], {".getvalue()": content}, key=kind.name)

    def _printable(self, thing: Any, kind: Kind, secret: bool) -> Value:
        inner = self._take(kind.base.__str__(thing), secret)
        return Value("atom", f"{kind.name}({inner.text})", f"{kind.base.__name__} {inner.key}", whole=inner.whole)

    def _moment(self, thing: Any, kind: Kind, secret: bool) -> Value:
        text = f"datetime.{kind.base.__name__}({kind.base.__repr__(thing).partition('(')[2]}"
        if "tzinfo=" not in text:
            return Value("atom", text, text, literal=kind.exact)
        if type(thing.tzinfo).__name__ not in ("timezone", "ZoneInfo"):
            return unknown(kind.name)
        return Value("atom", text, f"instant {kind.base.timestamp(thing)}")

    def _sequence(self, thing: Any, kind: Kind, secret: bool) -> Value:
        items, size = list(islice(kind.base.__iter__(thing), _MOST_PARTS)), kind.base.__len__(thing)
        parts = {f"[{index}]": self._take(item, secret) for index, item in enumerate(items)}
        name = kind.base.__name__
        form = "({},)" if (name, size) == ("tuple", 1) else _BRACKETS[name]
        shown = (part.text for part in parts.values())
        facts = {"key": size, "whole": size == len(items), "literal": kind.exact and name != "deque"}
        return composed(name, form, shown, parts, **facts)

    def _set(self, thing: Any, kind: Kind, secret: bool) -> Value:
        members = [self._take(item, secret) for item in list(islice(kind.base.__iter__(thing), _MOST_PARTS + 1))]
        if len(members) > _MOST_PARTS or not all(map(_can_be_key, members)):
            return unknown(kind.name)
        shown, key = sorted(member.text for member in members), repr(sorted(map(_canonical, members)))
        literal = kind.exact and all(member.literal for member in members)
        return composed("set", "{{}}" if members else "set({})", shown, {}, key=key, literal=literal)

    def _map(self, thing: Any, kind: Kind, secret: bool) -> Value:
        pairs = list(islice(dict.items(thing), _MOST_PARTS + 1))
        keys = [self._take(key, False) for key, _ in pairs]
        if len(pairs) > _MOST_PARTS or not all(_can_be_key(key) and "<hidden>" not in key.text for key in keys):
            return unknown(kind.name)
        items = [self._take(item, secret or is_secret_name(key.text)) for key, (_, item) in zip(keys, pairs)]
        parts = {f"[{_canonical(key)}]": item for key, item in zip(keys, items)}
        shown = (f"{key.text}: {item.text}" for key, item in zip(keys, items))
        return composed("map", "{{}}", shown, parts, literal=kind.exact and all(key.literal for key in keys))

    def _object(self, thing: Any, kind: Kind, secret: bool) -> Value:
        fields = dict(kind.namespace.__get__(thing)) if kind.namespace else {}
        for name, slot in kind.slots.items():
            try:  # noqa: SIM105 - this runs for every slot of every object
                fields[name] = slot.__get__(thing)
            except AttributeError:
                pass
        public = [name for name in fields if type(name) is str and name[:1] != "_" and not _CACHE.search(name)]
        parts = {f".{name}": self._take(fields[name], secret or is_secret_name(name)) for name in public[:_MOST_PARTS]}
        shown = [f"{label[1:]}={part.text}" for label, part in parts.items()] or ["…"]
        whole = bool(parts) and len(parts) == len(fields.keys() - {"__dict__"})
        return composed("object", kind.name + "({})", shown, parts, key=kind.name, whole=whole)


def _can_be_key(value: Value) -> bool:
    return (
        value.whole
        and value.kind not in ("object", "unknown", "unseen")
        and all(map(_can_be_key, value.parts.values()))
    )


def _canonical(value: Value) -> str:
    """The same for equal values."""
    if value.kind == "number":
        return repr(int(value.key) if value.key == int(value.key) else value.key)
    if value.kind == "tuple":
        return f"({''.join(f'{_canonical(part)}, ' for part in value.parts.values())})"
    return str(value.key)


def output_position() -> object:
    """Changes when something is printed, where pytest captures it."""
    try:
        return sys.stdout.tell(), sys.stderr.tell()
    except Exception:
        return None

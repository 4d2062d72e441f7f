"""Takes snapshots of values, in the shape of the host's `Value`, without running any of the project's code."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from hashlib import sha256
from itertools import islice, repeat
from operator import is_
from typing import Any, NamedTuple

from .classes import ClassInfo, class_info, type_attribute
from .redaction import Secrets, is_secret_name

MESSAGE, MORE = ":message", ":more"  # as the host names them

_MOST_NODES, _MOST_PARTS, _DEEPEST = 150, 100, 6
_LONGEST_TEXT, _LONGEST_SUMMARY = 4000, 300
_ADDRESSES = range(1 << 44, 1 << 47, 8)  # what `id` gives on 64-bit machines
# Addresses, line numbers, and the folder of `tmp_path`, which is numbered by the tests that ran before.
_INCIDENTAL = re.compile(
    r"(?<= at )0x[0-9a-fA-F]{6,}|(?<=\.py:)\d+|(?<=\.py\", line )\d+|(?<= id=')\d{6,}|…/pytest-of-[^/]+/pytest-\d+/\w+"
    r"|(?<=[A-Za-z]_)(?:[78]\d{12}|1[2-4]\d{13})(?!\d)"  # a name made from an object's `hash` or `id`
)
_BRACKETS = {"list": "[{}]", "tuple": "({})", "deque": "deque([{}])"}


class Snapshot(NamedTuple):
    kind: str
    text: str
    key: Any = None
    parts: dict[str, Snapshot] = {}  # noqa: RUF012 - never changed
    literal: bool = False
    whole: bool = True
    private: bool = False


_UNSEEN = Snapshot("unseen", "…", whole=False)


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
        self._texts: dict[tuple[str, bool], tuple[str, bool]] = {}

    def take(self, value: object, name: str = "") -> Snapshot:
        return self.take_counted(value, name)[0]

    def take_counted(self, value: object, name: str, with_private: bool = True) -> tuple[Snapshot, int]:
        """Also return how many values were read."""
        walk = _Walk(self, with_private)
        return walk.read(value, is_secret_name(name)), walk.count

    def portable(self, text: str) -> str:
        for folder in self.private_folders:
            text = text.replace(folder, "…")
        return _INCIDENTAL.sub("…", text)

    def screen(self, text: str, secret: bool) -> tuple[str, bool]:
        """Return a text as it is in every copy, and whether it must be hidden."""
        if (found := self._texts.get((text, secret))) is None:
            portable = self.portable(text)
            if secret:
                self.secrets.learn(portable)
                self._texts.clear()
            found = self._texts[text, secret] = portable, bool(text) and (secret or self.secrets.are_in(portable))
        return found


class _Walk:
    """A walk takes one snapshot. Past its limit it still reads plain values, but opens no container or object."""

    def __init__(self, snapshotter: Snapshotter, with_private: bool) -> None:
        self.count, self._with_private = 0, with_private
        self._screen, self._limit = snapshotter.screen, _MOST_NODES
        self._above: list[object] = []

    def read(self, value: object, secret: bool) -> Snapshot:
        info = class_info(type(value))
        self.count += 1
        is_plain = info.exact and info.reader in ("none", "number", "text")
        if not is_plain and self._is_past_a_bound(value):
            return _UNSEEN
        self._above.append(value)
        try:
            snapshot: Snapshot = getattr(self, f"_{info.reader}")(value, info, secret)
            if info.reader in ("number", "text") and not info.exact and snapshot.kind != "unknown":
                snapshot = snapshot._replace(parts=self._fields(value, info, secret))
        except Exception:  # half built, closed, or changed by another thread
            snapshot = unknown(info.name)
        self._above.pop()
        return snapshot

    def _is_past_a_bound(self, value: object) -> bool:
        return self.count > self._limit or len(self._above) > _DEEPEST or any(map(is_, self._above, repeat(value)))

    def _unknown(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        return unknown(info.name)

    def _none(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        return Snapshot("none", "None", literal=True)

    def _mock(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        return Snapshot("unknown", "<mock>")  # whole, since what it receives is recorded apart

    def _error(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        given = vars(BaseException)["args"].__get__(value)
        parts = self._fields(value, info, secret)
        if given:
            parts[MESSAGE] = self.read(given[0] if len(given) == 1 else given, secret)
        shown = [parts[MESSAGE].text] if given else []
        return composed("error", info.name + "({})", shown, parts, key=info.name)

    def _class(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        name = type_attribute(value, "__name__")
        return Snapshot("atom", name, name)

    def _pattern(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        source = self.read(value.pattern, secret)
        return Snapshot("atom", f"re.compile({source.text})", f"{source.key} {value.flags}")

    def _member(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        name = f"{info.name}.{object.__getattribute__(value, '_name_')}"
        return Snapshot("atom", name, name)

    def _function(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        """Show the attributes that a decorator has given a function. What it would do stays unknown."""
        parts = {label: part for label, part in self._fields(value, info, secret).items() if not part.private}
        return composed("object", "<function>", (), parts, key=info.name, whole=False) if parts else unknown(info.name)

    def _method(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        """Show the container of a bound method, since a test's simplest spy is one such as `seen.append`."""
        if class_info(type(value.__self__)).reader not in ("sequence", "map", "set"):
            return unknown(value.__name__)
        owner = self.read(value.__self__, secret)
        return composed("object", "{}." + value.__name__, [owner.text], {".__self__": owner}, key=value.__name__)

    def _number(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        text = info.base.__repr__(value)
        key = int.__add__(value, 0) if issubclass(info.base, int) else info.base.__float__(value)
        if len(text) > _LONGEST_SUMMARY or (type(key) is int and key in _ADDRESSES):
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
        self.count += len(text) // 100
        text, is_hidden = self._screen(text, secret)
        name = "text" if is_str else "bytes"
        if is_hidden:
            return Snapshot(name, "<hidden>", sha256(ascii(text).encode()).hexdigest(), whole=whole)
        shown = repr(text if is_str else text.encode("latin-1", "replace"))
        literal = whole and info.exact and info.base is not bytearray and text == original
        return Snapshot(name, shown, text, literal=literal, whole=whole)

    def _buffer(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        content = self.read(info.base.getvalue(value), secret)
        return composed("object", info.name + "({})", [content.text], {".getvalue()": content}, key=info.name)

    def _path(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        inner = self.read(info.base.__str__(value), secret)
        return Snapshot("path", f"{info.name}({inner.text})", inner.key, whole=inner.whole)

    def _printable(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        inner = self.read(info.base.__str__(value), secret)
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
        parts = {f"[{index}]": self.read(item, secret) for index, item in enumerate(items)}
        name = info.base.__name__
        form = "({},)" if (name, size) == ("tuple", 1) else _BRACKETS[name]
        shown = (part.text for part in parts.values())
        return composed(
            name, form, shown, parts, key=size, whole=size == len(items), literal=info.exact and name != "deque"
        )

    def _view(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        items = list(islice(info.base.__iter__(value), _MOST_PARTS))
        parts = {f"[{index}]": self.read(item, secret) for index, item in enumerate(items)}
        size, shown = info.base.__len__(value), (part.text for part in parts.values())
        return composed("iterator", info.name + "([{}])", shown, parts, key=size, whole=size == len(items))

    def _set(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        size = info.base.__len__(value)
        members = [self.read(item, secret) for item in list(info.base.__iter__(value))] if size <= _MOST_PARTS else []
        if len(members) != size or not all(map(_can_be_key, members)):  # which of them were read depends on their order
            return Snapshot("set", f"<{size} in a set>", size, {MORE: _UNSEEN}, whole=False)
        parts = {f"{{{_canonical(member)}}}": member for member in sorted(members, key=_canonical)}
        shown = sorted(member.text for member in members)
        return composed("set", "{{}}" if members else "set({})", shown, parts, key=size, literal=info.exact)

    def _map(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        parts, shown, literal = {}, [], info.exact
        for key, item in list(islice(dict.items(value), _MOST_PARTS)):
            name = self.read(key, False)
            if _can_be_key(name) and "<hidden>" not in name.text:
                part = parts[f"[{_canonical(name)}]"] = self.read(item, secret or is_secret_name(name.text))
                shown.append(f"{name.text}: {part.text}")
                literal &= name.literal
        if len(parts) < dict.__len__(value):
            parts[MORE] = _UNSEEN
            shown.append("…")
        return composed("map", "{{}}", shown, parts, literal=literal)

    def _object(self, value: Any, info: ClassInfo, secret: bool) -> Snapshot:
        parts = self._fields(value, info, secret)
        reader = {dict: self._map, list: self._sequence, tuple: self._sequence}.get(info.base)
        if reader and self._with_private:
            parts[".copy()"] = reader(value, info, secret)._replace(private=True)
        shown = [f"{label[1:]}={part.text}" for label, part in parts.items() if not part.private] or ["…"]
        return composed("object", info.name + "({})", shown, parts, key=info.name)

    def _fields(self, value: Any, info: ClassInfo, secret: bool) -> dict[str, Snapshot]:
        fields = dict(info.namespace.__get__(value)) if info.namespace else {}
        for name, slot in info.slots.items():
            try:  # noqa: SIM105 - this runs for every slot of every object
                fields[name] = slot.__get__(value)
            except AttributeError:
                pass
        names = [name for name in fields if type(name) is str and not name.endswith("__") and name not in info.caches]
        private = [name for name in names if name.startswith("_")] if self._with_private else []
        names = [*(name for name in names if not name.startswith("_")), *private][:_MOST_PARTS]
        parts, limit = {}, self._limit
        for name in names:
            # One large field must leave room for those after it.
            self._limit = limit if name is names[-1] else limit - (limit - self.count) // 3
            part = self.read(fields[name], secret or is_secret_name(name))
            parts[f".{name}"] = Snapshot(*part[:-1], True) if name.startswith("_") else part
        self._limit = limit
        return parts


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
    if snapshot.text == "<hidden>":
        return str(snapshot.key)
    if snapshot.kind == "tuple":
        return f"({''.join(f'{_canonical(part)}, ' for part in snapshot.parts.values())})"
    return repr(snapshot.key) if snapshot.kind == "text" else snapshot.text

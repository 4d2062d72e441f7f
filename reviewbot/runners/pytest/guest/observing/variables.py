"""The global variables that a call could have changed without its caller seeing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from types import ModuleType
from typing import Any

from .kinds import kind_of
from .places import PRODUCTION, Places
from .values import Camera, Value


def fingerprint(namespaces: Sequence[dict[str, Any]], places: Places, camera: Camera) -> str | None:
    """Of these modules, their classes, and the project's modules that they name. None if some cannot be read."""
    values = {}
    for namespace in namespaces:
        for name, thing in _variables(namespace, places):
            value = values[namespace.get("__name__"), name] = camera.snapshot(thing, name)
            if value.kind == "unknown" or not _shows_its_data(value):
                return None
    return sha256(ascii(sorted(values.items())).encode()).hexdigest()


def _shows_its_data(value: Value) -> bool:
    """A table of functions does, though a function cannot be read."""
    if value.kind in ("map", "list", "tuple") and value.key in (None, len(value.parts)):
        return all(map(_shows_its_data, value.parts.values()))
    return value.whole or value.kind == "unknown"


def _variables(namespace: dict[str, Any], places: Places) -> Iterator[tuple[str, object]]:
    yield from _data(namespace, "")
    for name, thing in list(namespace.items()):
        is_own_class = type(thing) is type and thing.__module__ == namespace.get("__name__")
        if is_own_class or (type(thing) is ModuleType and places[str(vars(thing).get("__file__"))] == PRODUCTION):
            yield from _data(vars(thing), f"{name}.")


def _data(namespace: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, object]]:
    for name, thing in list(namespace.items()):
        if not name.startswith("__") and kind_of(type(thing)).reader not in ("unknown", "method"):
            yield prefix + name, thing

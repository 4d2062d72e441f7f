"""Digests the global variables that a call could have changed without its caller seeing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from types import ModuleType
from typing import Any

from .classes import class_info
from .roles import PRODUCTION, FileRoles
from .snapshots import Snapshot, Snapshotter


def digest_globals(namespaces: Sequence[dict[str, Any]], roles: FileRoles, snapshotter: Snapshotter) -> str | None:
    """Digest these modules, their classes and the project's modules that they name. None if any cannot be read."""
    snapshots = {}
    for namespace in namespaces:
        for name, value in _variables(namespace, roles):
            snapshot = snapshotter.take(value, name)
            if snapshot.kind == "unknown" or not _shows_its_data(snapshot):
                return None
            snapshots[namespace.get("__name__"), name] = snapshot
    return sha256(ascii(sorted(snapshots.items())).encode()).hexdigest()


def _shows_its_data(snapshot: Snapshot) -> bool:
    """Tell whether no data was left out. That holds for a table of functions, although they cannot be read."""
    if snapshot.kind in ("map", "list", "tuple") and snapshot.key in (None, len(snapshot.parts)):
        return all(map(_shows_its_data, snapshot.parts.values()))
    return snapshot.whole or snapshot.kind == "unknown"


def _variables(namespace: dict[str, Any], roles: FileRoles) -> Iterator[tuple[str, object]]:
    yield from _data(namespace, "")
    for name, value in list(namespace.items()):
        is_own_class = type(value) is type and value.__module__ == namespace.get("__name__")
        if is_own_class or (type(value) is ModuleType and roles[str(vars(value).get("__file__"))] == PRODUCTION):
            yield from _data(vars(value), f"{name}.")


def _data(namespace: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, object]]:
    for name, value in list(namespace.items()):
        if not name.startswith("__") and class_info(type(value)).reader not in ("unknown", "method"):
            yield prefix + name, value

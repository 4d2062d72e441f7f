"""Finds what a call leaves behind other than in its result and arguments: global variables, files and output."""

from __future__ import annotations

import io
import os
import stat
import sys
from collections.abc import Iterator, Mapping
from types import FrameType, ModuleType
from typing import Any

from .classes import class_info, type_attribute
from .roles import PRODUCTION, FileRoles

_MOST_BYTES = 8000
_NO_DATA = ("unknown", "method", "class", "mock")
_ABOUT_THE_MODULE = (
    *("__all__", "__annotations__", "__builtins__", "__cached__", "__doc__", "__file__", "__loader__", "__name__"),
    *("__package__", "__path__", "__spec__", "__warningregistry__"),
)
Variable = tuple[str, Mapping[str, Any], str]  # its dotted name, the namespace that holds it, and its key there


def variables_named_by(frame: FrameType, roles: FileRoles) -> Iterator[Variable]:
    """Yield the variables that a function may change: those of its module, and of the classes and modules it names."""
    code, namespace = frame.f_code, frame.f_globals
    names = [name for name in code.co_names if not name.startswith("__")]
    owners = [namespace[name] for name in names if name in namespace]
    if code.co_argcount and code.co_varnames[0] == "cls":
        owners.append(frame.f_locals.get("cls"))
    for name in names:
        if name in namespace and _is_data(namespace[name]):
            yield name, namespace, name
    for owner in owners:
        prefix, members = _own_members(owner, roles)
        yield from ((f"{prefix}.{name}", members, name) for name in names if _is_data(members.get(name, type)))


def variables_of(namespace: Mapping[str, Any]) -> Iterator[tuple[str, object]]:
    """Yield the variables and constants of a module and of its classes."""
    for name, value in list(namespace.items()):
        if name in _ABOUT_THE_MODULE:
            continue
        if _is_data(value):
            yield name, value
        elif issubclass(type(value), type) and type_attribute(value, "__module__") == namespace.get("__name__"):
            members = list(type_attribute(value, "__dict__").items())
            yield from ((f"{name}.{key}", member) for key, member in members if key[-1:] != "_" and _is_data(member))


def _is_data(value: object) -> bool:
    is_djangos = str(type_attribute(type(value), "__module__")).startswith("django.")  # reading one fills its caches
    return class_info(type(value)).reader not in _NO_DATA and not is_djangos


def _own_members(owner: Any, roles: FileRoles) -> tuple[str, Mapping[str, Any]]:
    """Return the name and namespace of a class or module of the project."""
    is_class = issubclass(type(owner), type)
    module = sys.modules.get(type_attribute(owner, "__module__")) if is_class else owner
    if type(module) is not ModuleType or roles[str(vars(module).get("__file__"))] != PRODUCTION:
        return "", {}
    if is_class:
        return type_attribute(owner, "__name__"), type_attribute(owner, "__dict__")
    return module.__name__.rpartition(".")[2], vars(module)


class Disk:
    """This reads files with the functions as they were before a test could patch them."""

    def __init__(self) -> None:
        self._stat, self._open, self._close, self._pread = os.stat, os.open, os.close, os.pread

    def content(self, path: str) -> str | bytes | None:
        """Return the start of a file, or None if it is gone or is no plain file."""
        try:
            if not stat.S_ISREG(self._stat(path).st_mode):
                return None
            descriptor = self._open(path, os.O_RDONLY)
        except OSError:
            return None
        try:
            data = self._pread(descriptor, _MOST_BYTES, 0)
        finally:
            self._close(descriptor)
        return data if b"\0" in data else data.decode(errors="replace")

    def marks(self) -> list[tuple[Any, int]]:
        """Return how far each standard stream has been written, provided that something captures it."""
        marks: list[tuple[Any, int]] = []
        for stream in (sys.stdout, sys.stderr):
            if (store := _store_of(stream)) and all(store is not other for other, _ in marks):
                marks.append((store, store.tell()))
        return marks

    def printed_since(self, marks: list[tuple[Any, int]]) -> str:
        self.marks()  # it flushes
        printed = ""
        for store, start in marks:
            if not store.closed and (size := min(store.tell() - start, _MOST_BYTES)) > 0:
                is_file = type(store) is io.FileIO
                data = self._pread(store.fileno(), size, start) if is_file else store.getvalue()[start : start + size]
                printed += data if isinstance(data, str) else data.decode(errors="replace")
        return printed


def _store_of(stream: Any) -> Any:
    """Return the buffer or the file behind a stream, if it can be read back."""
    try:
        if issubclass(type(stream), io.TextIOWrapper):
            io.TextIOWrapper.flush(stream)
            stream = vars(io.TextIOWrapper)["buffer"].__get__(stream)
        is_readable_file = type(stream) is io.FileIO and stream.readable() and stream.seekable()
        return stream if is_readable_file or (type(stream) in (io.BytesIO, io.StringIO) and not stream.closed) else None
    except (OSError, ValueError):
        return None

"""Works out how to read the instances of a class without running any of its code."""

from __future__ import annotations

import sys
from types import GetSetDescriptorType, MemberDescriptorType
from typing import Any, NamedTuple

from .roles import LIBRARY

_READERS = {
    **dict.fromkeys(["builtins.int", "builtins.bool", "builtins.float", "decimal.Decimal"], "number"),
    **dict.fromkeys(["builtins.str", "builtins.bytes", "builtins.bytearray"], "text"),
    **dict.fromkeys(["builtins.list", "builtins.tuple", "collections.deque"], "sequence"),
    **dict.fromkeys(["builtins.set", "builtins.frozenset"], "set"),
    **dict.fromkeys(["datetime.datetime", "datetime.date", "datetime.time", "datetime.timedelta"], "moment"),
    **dict.fromkeys(["pathlib.PurePath", "pathlib._local.PurePath", "uuid.UUID"], "printable"),
    **dict.fromkeys(["_io.StringIO", "_io.BytesIO"], "buffer"),
    **dict.fromkeys(["types.SimpleNamespace", "argparse.Namespace"], "object"),
    **dict.fromkeys(["unittest.mock.NonCallableMock", "mock.mock.NonCallableMock"], "mock"),
    "builtins.NoneType": "none",
    "builtins.dict": "map",
    "builtins.BaseException": "error",
    "builtins.builtin_function_or_method": "method",
    "enum.Enum": "member",
}
_OWN_VIEW = frozenset(["__eq__", "__getitem__", "__iter__", "__len__", "items"])
_CONTAINERS = ("number", "text", "sequence", "set", "map")


class ClassInfo(NamedTuple):
    reader: str  # names a method of `Snapshotter`
    name: str
    base: Any  # the class whose methods read it
    exact: bool  # it is that class itself
    namespace: Any  # the descriptor of `__dict__`
    slots: dict[str, Any]


_known: dict[int, tuple[type, ClassInfo]] = {}


def class_info(cls: type) -> ClassInfo:
    if id(cls) not in _known:
        _known[id(cls)] = cls, _inspect(cls)
    return _known[id(cls)][1]


def members_named(receiver: Any, name: str) -> list[Any]:
    """List the members with this name in the classes of an object, or in a class and its bases."""
    cls = receiver if issubclass(type(receiver), type) else type(receiver)
    return [_type_attribute(ancestor, "__dict__").get(name) for ancestor in _type_attribute(cls, "__mro__")]


def _type_attribute(cls: type, attribute: str) -> Any:
    """Read an attribute of a class without consulting its metaclass."""
    return vars(type)[attribute].__get__(cls)


def _inspect(cls: type) -> ClassInfo:
    ancestors = _type_attribute(cls, "__mro__")
    members = {
        name: member
        for ancestor in reversed(ancestors)
        for name, member in _type_attribute(ancestor, "__dict__").items()
    }
    namespace = members.get("__dict__")
    namespace = namespace if type(namespace) in (GetSetDescriptorType, MemberDescriptorType) else None
    slots = {name: member for name, member in members.items() if type(member) is MemberDescriptorType}
    reader, base = _reader(ancestors)
    if reader == "object" and "__next__" in members:
        reader = "unknown"
    return ClassInfo(reader, _type_attribute(cls, "__name__"), base, base is cls, namespace, slots)


def _reader(ancestors: tuple[type, ...]) -> tuple[str, Any]:
    has_own_view = False
    for ancestor in ancestors:
        if reader := _READERS.get(f"{_type_attribute(ancestor, '__module__')}.{_type_attribute(ancestor, '__name__')}"):
            # What such a class keeps in its base is its private business.
            return ("object", None) if has_own_view and reader in _CONTAINERS else (reader, ancestor)
        has_own_view |= not _is_standard(ancestor) and not _OWN_VIEW.isdisjoint(_type_attribute(ancestor, "__dict__"))
    return "unknown" if _is_standard(ancestors[0]) or type in ancestors else "object", None


def _is_standard(cls: type) -> bool:
    name = _type_attribute(cls, "__module__")
    file = str(getattr(sys.modules.get(name), "__file__", "")).replace("\\", "/")
    return name in sys.builtin_module_names or (file.startswith(LIBRARY) and "-packages/" not in file)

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
    **dict.fromkeys(["pathlib.PurePath", "pathlib._local.PurePath"], "path"),
    **dict.fromkeys(["uuid.UUID", "builtins.complex", "fractions.Fraction"], "printable"),
    **dict.fromkeys(["builtins.range", "builtins.dict_keys", "builtins.dict_values", "builtins.dict_items"], "view"),
    **dict.fromkeys(["logging.Filterer", "unittest.case.TestCase"], "unknown"),
    **dict.fromkeys(["django.db.models.query.QuerySet", "django.db.models.base.ModelState"], "unknown"),
    **dict.fromkeys(["_io.StringIO", "_io.BytesIO"], "buffer"),
    **dict.fromkeys(["types.SimpleNamespace", "argparse.Namespace"], "object"),
    **dict.fromkeys(["unittest.mock.NonCallableMock", "mock.mock.NonCallableMock"], "mock"),
    "builtins.NoneType": "none",
    "builtins.dict": "map",
    "builtins.BaseException": "error",
    "builtins.builtin_function_or_method": "method",
    "builtins.function": "function",
    "builtins.type": "class",
    "enum.Enum": "member",
    "re.Pattern": "pattern",
}
_OWN_VIEW = frozenset(["__eq__", "__getitem__", "__iter__", "__len__", "items"])
_CONTAINERS = ("number", "text", "sequence", "set", "map")


class ClassInfo(NamedTuple):
    reader: str  # names a method of `Snapshotter`
    name: str
    base: Any  # the class whose methods read it; for an object, the container that it extends
    exact: bool  # it is that class itself
    namespace: Any  # the descriptor of `__dict__`
    slots: dict[str, Any]
    caches: frozenset[str]  # the fields that Django fills in when they are first read


_known: dict[object, tuple[type, ClassInfo]] = {}


def class_info(cls: type) -> ClassInfo:
    key = cls if type(cls) is type else id(cls)  # a metaclass may define `__hash__`, but `id` raises an audit event
    if key not in _known:
        _known[key] = cls, _inspect(cls)
    return _known[key][1]


def members_named(receiver: Any, name: str) -> list[Any]:
    """List the members with this name in the classes of an object, or in a class and its bases."""
    cls = receiver if issubclass(type(receiver), type) else type(receiver)
    return [type_attribute(ancestor, "__dict__").get(name) for ancestor in type_attribute(cls, "__mro__")]


def type_attribute(cls: type, attribute: str) -> Any:
    """Read an attribute of a class without consulting its metaclass."""
    return vars(type)[attribute].__get__(cls)


def _inspect(cls: type) -> ClassInfo:
    ancestors = type_attribute(cls, "__mro__")
    members = {
        name: member
        for ancestor in reversed(ancestors)
        for name, member in type_attribute(ancestor, "__dict__").items()
    }
    namespace = members.get("__dict__")
    namespace = namespace if type(namespace) in (GetSetDescriptorType, MemberDescriptorType) else None
    slots = {name: member for name, member in members.items() if type(member) is MemberDescriptorType}
    slots = {name: member for name, member in slots.items() if not name.startswith("__")}
    reader, base = _reader(ancestors)
    if reader == "object" and "__next__" in members:
        reader = "unknown"
    makers = {name: type_attribute(type(member), "__module__") for name, member in members.items()}
    caches = frozenset(name for name, module in makers.items() if module == "django.utils.functional")
    return ClassInfo(reader, type_attribute(cls, "__name__"), base, base is cls, namespace, slots, caches)


def _reader(ancestors: tuple[type, ...]) -> tuple[str, Any]:
    has_own_view = False
    for ancestor in ancestors:
        if reader := _READERS.get(f"{type_attribute(ancestor, '__module__')}.{type_attribute(ancestor, '__name__')}"):
            # What such a class keeps in its base is its private business.
            return ("object", ancestor) if has_own_view and reader in _CONTAINERS else (reader, ancestor)
        has_own_view |= not _is_standard(ancestor) and not _OWN_VIEW.isdisjoint(type_attribute(ancestor, "__dict__"))
    is_pytests = str(type_attribute(ancestors[0], "__module__")).startswith("_pytest.")
    return "unknown" if _is_standard(ancestors[0]) or is_pytests else "object", None


def _is_standard(cls: type) -> bool:
    name = type_attribute(cls, "__module__")
    file = str(getattr(sys.modules.get(name), "__file__", "")).replace("\\", "/")
    return name in sys.builtin_module_names or (file.startswith(LIBRARY) and "-packages/" not in file)

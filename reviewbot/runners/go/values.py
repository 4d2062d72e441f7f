"""Turns the guest's snapshots into values, each with the Go source that makes it in one test file."""

import ast
import json
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from mutators.go.syntax.source import Source
from reviewbot.runners.observing import MESSAGE, Value, digest
from reviewbot.runners.pytest.guest.observing.redaction import Secrets, is_secret_name

_NAMED_TYPE = re.compile(r"\|([^|]*)\|(\w+)\.(\w+)")
_LONGEST_SUMMARY = 300
_DEFAULT_TYPES = ("int", "float64", "string", "bool", "complex128")  # an untyped constant gets these by itself
_ZERO_TIME = "time.Date(1, time.January, 1, 0, 0, 0, 0, time.UTC)"

NIL = Value("none", "nil", literal=True)


class Node(Struct, frozen=True):
    """This is one value as `guest/snapshots.go` logs it. Its parts are the hashes of other nodes."""

    form: Literal[
        "nil",
        "number",
        "atom",
        "text",
        "bytes",
        "time",
        "clock",  # a time that was read from the clock; its text is its distance from now
        "pointer",  # this and the next four have one part
        "interface",
        "error",
        "sentinel",  # an error that a package-level variable holds; its type is that variable, if it is known
        "stringer",
        "message",  # an error of the standard library: its text, and what it wraps
        "struct",
        "slice",
        "array",
        "map",  # keys and values in turn
        "lock",
        "unknown",
        "unseen",
    ]
    type: str = ""  # a named type is `|import/path|package.Name`
    text: str = ""
    labels: tuple[str, ...] = ()
    parts: tuple[int, ...] = ()
    cut: bool = False


@dataclass(frozen=True)
class _Written:
    value: Value
    short: str = ""  # the source where the type goes without saying, as in a field, if that is shorter
    is_zero: bool = False

    @property
    def text(self) -> str:
        return self.short or self.value.text

    @property
    def is_literal(self) -> bool:
        """Whether `text` is source code. An untyped constant is, even where its type could not be named."""
        return self.value.literal or bool(self.short)


def composed(kind: str, form: str, shown: Iterable[str], parts: Mapping[str, Value], key: int | str | None) -> Value:
    """Make a value that is no literal. Its text is `form`, with the texts that are `shown` in place of "\\0"."""
    text = form.replace("\0", ", ".join(shown))
    if len(text) > _LONGEST_SUMMARY:
        text = text[:_LONGEST_SUMMARY] + "…"
    return Value(kind, text, key, dict(parts), whole=all(part.whole for part in parts.values()))


class ValueWriter:
    def __init__(self, nodes: Mapping[int, Node], test_file: Source, import_path: str) -> None:
        """Take the import path of the package in whose folder the file is."""
        self._nodes = nodes
        self._own = f"{import_path}_test" if test_file.package.endswith("_test") else import_path
        self._aliases = {imported.path: imported.alias for imported in test_file.imports if imported.alias != "_"}
        self._secrets = Secrets()
        self._written: dict[tuple[int, bool], _Written] = {}

    def value(self, node: int, name: str = "") -> Value:
        """Return the value of a node, with its texts hidden if its name is that of a secret."""
        return self._write(node, is_secret_name(name)).value

    def panic(self, node: int) -> Value:
        thrown = self.value(node)
        key = thrown.key if thrown.kind in ("error", "object") else _plain(self._nodes[node].type)
        return composed("raised", "panic(\0)", [thrown.text], thrown.parts or {MESSAGE: thrown}, str(key))

    def output(self, printed: str) -> Value:
        return self._text(Node("text", "string", json.dumps(printed, ensure_ascii=False)), False).value

    def _write(self, node: int, secret: bool) -> _Written:
        if (node, secret) not in self._written:
            self._written[node, secret] = self._write_new(self._nodes[node], secret)
        return self._written[node, secret]

    def _write_new(self, node: Node, secret: bool) -> _Written:
        match node.form:
            case "nil":
                return self._nil(node)
            case "number" | "atom":
                return self._scalar(node)
            case "text" | "bytes":
                return self._text(node, secret)
            case "time":
                is_literal = self._aliases.get("time", "absent") is None and "time.Location(" not in node.text
                return _Written(Value("atom", node.text, node.text, literal=is_literal), "", node.text == _ZERO_TIME)
            case "clock":
                text = "time.Now()" if node.text == "0s" else f"time.Now().Add({node.text})"
                return _Written(Value("atom", text, text))
            case "struct":
                return self._struct(node, secret)
            case "slice" | "array":
                return self._sequence(node, secret)
            case "map":
                return self._map(node, secret)
            case "lock":
                return _Written(Value("unknown", f"<{_plain(node.type)}>"), is_zero=True)
            case "unknown":
                return _Written(Value("unknown", f"<{_plain(node.type) or 'unreadable'}>", whole=False))
            case "unseen":
                return _Written(Value("unseen", "…", whole=False))
        return _Written(self._wrapper(node, *(self._write(part, secret).value for part in node.parts)))

    def _wrapper(self, node: Node, inner: Value, wrapped: Value = NIL) -> Value:
        name = _plain(node.type)
        match node.form:
            case "pointer":
                has_braces = self._nodes[node.parts[0]].form in ("struct", "slice", "array", "map")
                text = inner.text if inner.kind in ("unknown", "unseen") else f"&{inner.text}"
                return replace(inner, text=text, literal=inner.literal and has_braces)
            case "interface":  # one that holds a nil pointer is not nil
                return replace(inner, key=_plain(self._nodes[node.parts[0]].type)) if inner.kind == "none" else inner
            case "error":
                return Value("error", inner.text, name, inner.parts or {MESSAGE: inner}, inner.literal, inner.whole)
            case "sentinel" if name:
                variable, can_be_named = self._type(node)
                return replace(inner, text=variable, key=name, literal=can_be_named)
            case "sentinel":
                return replace(inner, key=f"error {inner.parts[MESSAGE].key}")
            case "stringer":
                return composed("object", f"{name}(\0)", [inner.text], {".String()": inner}, name)
        form = f"{name}(\0)" if wrapped.kind == "none" else f"{name}(\0) wrapping {wrapped.text}"
        return composed("error", form, [inner.text], {MESSAGE: inner, ".Unwrap()": wrapped}, name)

    def _nil(self, node: Node) -> _Written:
        name, can_be_named = self._type(node)
        # A bare `nil` would read as no different from an empty slice or map.
        if name.startswith(("[]", "map[")):
            return _Written(Value("none", f"{name}(nil)", literal=can_be_named), "nil", is_zero=True)
        return _Written(NIL, is_zero=True)

    def _scalar(self, node: Node) -> _Written:
        text, is_zero = node.text, node.text in ("0", "false", "(0+0i)")
        if node.form == "atom":
            return self._constant(node, Value("atom", text, text, literal=True), is_zero)
        if not math.isfinite(float(text)):
            return _Written(Value("atom", text, text))
        is_whole = text.lstrip("-").isdecimal()
        if is_whole and node.type == "float64":
            text += ".0"
        key = int(node.text) if is_whole else float(text)
        return self._constant(node, Value("number", text, key, literal=True), is_zero)

    def _text(self, node: Node, secret: bool) -> _Written:
        content = ast.literal_eval(node.text)  # Python reads each escape that Go writes
        if content and (secret or self._secrets.are_in(content)):
            return _Written(Value(node.form, "<hidden>", digest(content)))
        value = Value(node.form, node.text, content, literal=not node.cut)
        written = self._constant(node, value, not content)
        return _Written(written.value) if node.form == "bytes" else written

    def _constant(self, node: Node, untyped: Value, is_zero: bool) -> _Written:
        if node.type in _DEFAULT_TYPES:
            return _Written(untyped, is_zero=is_zero)
        name, can_be_named = self._type(node)
        typed = replace(untyped, text=f"{name}({untyped.text})", literal=untyped.literal and can_be_named)
        return _Written(typed, untyped.text if untyped.literal else "", is_zero)

    def _struct(self, node: Node, secret: bool) -> _Written:
        declared = _NAMED_TYPE.match(node.type)
        is_own = bool(declared and declared[1] == self._own)
        parts, shown, is_literal = {}, [], True
        for label, part in zip(node.labels, node.parts, strict=True):
            field, is_private = self._write(part, secret or is_secret_name(label)), not label[0].isupper()
            parts[f".{label}"] = replace(field.value, private=True) if is_private else field.value
            if not field.is_zero:
                shown.append(f"{label}: {field.text}")
                is_literal = is_literal and field.is_literal and (is_own or not is_private)
        value = self._composite(node, "object", shown, parts, _plain(node.type), is_literal)
        return _Written(value, is_zero=not shown and not node.cut)

    def _sequence(self, node: Node, secret: bool) -> _Written:
        items = [self._write(part, secret) for part in node.parts]
        parts = {f"[{index}]": item.value for index, item in enumerate(items)}
        shown = [self._element(node, item) for item in items]
        value = self._composite(node, "list", shown, parts, int(node.text), all(item.is_literal for item in items))
        return _Written(value, is_zero=node.form == "array" and not node.cut and all(item.is_zero for item in items))

    def _map(self, node: Node, secret: bool) -> _Written:
        keys = [self._write(part, False) for part in node.parts[::2]]
        entries = sorted(zip(keys, node.parts[1::2], strict=True), key=lambda entry: _order(entry[0].value))
        parts, shown, is_literal = {}, [], "sync.Map" not in node.type
        for key, part in entries:
            item = self._write(part, secret or is_secret_name(key.text))
            label = f"[{key.text}]"
            while label in parts:  # pointers to equal values, or secrets
                label += "'"
            parts[label] = item.value
            shown.append(f"{key.text}: {self._element(node, item)}")
            is_literal = is_literal and key.is_literal and item.is_literal
        return _Written(self._composite(node, "map", shown, parts, None, is_literal))

    def _element(self, container: Node, item: _Written) -> str:
        """Leave out the type of a composite literal where `gofmt -s` would."""
        name = self._type(container)[0]
        element = name.partition("]")[2] if name.startswith(("[", "map[")) else ""
        written = element.replace("*", "&", 1) if element.startswith("*") else element
        return item.text.removeprefix(written) if item.text.startswith(f"{written}{{") else item.text

    def _composite(
        self, node: Node, kind: str, shown: list[str], parts: dict[str, Value], key: int | str | None, is_literal: bool
    ) -> Value:
        name, can_be_named = self._type(node)
        value = composed(kind, f"{name}{{\0}}", shown, parts, key)
        is_literal = is_literal and can_be_named and not node.cut and not value.text.endswith("…")
        return replace(value, literal=is_literal, whole=value.whole and not node.cut)

    def _type(self, node: Node) -> tuple[str, bool]:
        """Return a type as the test file would write it, and whether it can."""
        # The guest spells out no type arguments, and none of the types in a function's or an unnamed struct's.
        can_be_named = not re.search(r"[./]", _NAMED_TYPE.sub("", node.type))

        def qualified(named: re.Match[str]) -> str:
            nonlocal can_be_named
            path, package, name = named.groups()
            if path == self._own:
                return name
            can_be_named = can_be_named and path in self._aliases and name[0].isupper()
            alias = self._aliases.get(path) or package
            return name if alias == "." else f"{alias}.{name}"

        written = _NAMED_TYPE.sub(qualified, node.type)
        return written.replace("[]uint8", "[]byte").replace(" {}", "{}"), can_be_named


def _plain(type_name: str) -> str:
    return _NAMED_TYPE.sub(r"\2.\3", type_name)


def _order(key: Value) -> tuple[float, str]:
    return key.key if isinstance(key.key, int | float) else 0, key.text

"""A parsed Go file: its functions, its imports, and the means to walk its syntax."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import tree_sitter_go
from tree_sitter import Language, Node, Parser

from mutators.go.syntax.masks import mask
from mutators.model import Edit, Lines

_GO = Language(tree_sitter_go.language())
_MAJOR_VERSION = re.compile(r"v\d+")


@dataclass(frozen=True)
class Import:
    path: str
    alias: str | None  # also "_" and "."
    node: Node

    @cached_property
    def name(self) -> str:
        """Return what the file calls the package. Without an alias it is a guess from the path, by convention."""
        if self.alias:
            return self.alias
        folder, last = posixpath.split(self.path)
        if folder and _MAJOR_VERSION.fullmatch(last) and not self.path.startswith("k8s.io/api"):
            last = posixpath.basename(folder)
        return re.sub(r"^go-|[-.]go$|\.v\d+$", "", last).replace("-", "")


@dataclass(frozen=True)
class Function:
    """A function or method at the top level."""

    name: str
    receiver: str | None  # the type's bare name
    node: Node
    body: Node | None  # None where assembly provides it

    @property
    def dotted(self) -> str:
        return f"{self.receiver}.{self.name}" if self.receiver else self.name


class Source:
    """One Go file with its syntax tree. Offsets count bytes."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.data = data
        self.root = self._as_functions = _parse(data)
        if self.root.has_error:  # text is always read from the real bytes, so a mask never shows
            masked = mask(data, lambda snippet: not _parse(snippet).has_error)
            self.root = _parse(masked.whole)
            self._as_functions = self.root if masked.as_functions == masked.whole else _parse(masked.as_functions)

    @cached_property
    def package(self) -> str:
        clauses = [node for node in self.root.children if node.type == "package_clause"]
        return self.text(parts(clauses[0])[0]) if clauses and parts(clauses[0]) else ""

    @cached_property
    def imports(self) -> tuple[Import, ...]:
        return tuple(
            Import(self.field(spec, "path")[1:-1], self.field(spec, "name") or None, spec)
            for declaration in self.root.children
            if declaration.type == "import_declaration"
            for spec in find(declaration, "import_spec")
        )

    @cached_property
    def functions(self) -> tuple[Function, ...]:
        return tuple(
            Function(self.field(node, "name"), self._receiver(node), node, node.child_by_field_name("body"))
            for node in self.root.children
            if node.type in ("function_declaration", "method_declaration")
        )

    @cached_property
    def newline(self) -> bytes:
        return b"\r\n" if b"\r\n" in self.data else b"\n"

    def function_at(self, offset: int) -> Function | None:
        for function in self.functions:
            if function.node.start_byte <= offset < function.node.end_byte:
                return function
        return None

    def type_parameters(self, declaration: Node) -> Node | None:
        """Return the type parameters of a declaration. Those of a method are not among its children."""
        if declaration.type == "method_declaration":
            declaration = self._as_functions.first_named_child_for_byte(declaration.start_byte) or declaration
        return declaration.child_by_field_name("type_parameters")

    def raw(self, node: Node) -> bytes:
        return self.data[node.start_byte : node.end_byte]

    def text(self, node: Node | None) -> str:
        return decode(self.raw(node)) if node else ""

    def field(self, node: Node, name: str) -> str:
        """Return the text of a node's field, or "" if it has no such field."""
        return self.text(node.child_by_field_name(name))

    def lines(self, node: Node) -> Lines:
        first = node.start_point[0] + 1
        return Lines(self.path, first, first + self.raw(node).rstrip().count(b"\n"))

    def line_at(self, offset: int) -> int:
        return self.data.count(b"\n", 0, offset) + 1

    def line_start(self, offset: int) -> int:
        return self.data.rfind(b"\n", 0, offset) + 1

    def indent(self, offset: int) -> str:
        """Return the indentation of the line that holds `offset`."""
        line = self.data[self.line_start(offset) : offset]
        return decode(line[: len(line) - len(line.lstrip())])

    def edit(self, start: int, end: int, text: str) -> Edit:
        """Make an edit that replaces `start:end`, with the line ends in `text` changed to this file's."""
        return Edit(self.path, start, end, re.sub(rb"\r?\n", self.newline, text.encode("utf-8", "surrogateescape")))

    def replace(self, node: Node, text: str) -> Edit:
        return self.edit(node.start_byte, node.end_byte, text)

    def insert(self, offset: int, text: str) -> Edit:
        return self.edit(offset, offset, text)

    def _receiver(self, node: Node) -> str | None:
        receiver = node.child_by_field_name("receiver")
        return self.text(next(find(receiver, "type_identifier"), None)) if receiver else None


def _parse(data: bytes) -> Node:
    return Parser(_GO).parse(data).root_node


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def parts(node: Node | None) -> list[Node]:
    """Return a node's named children without its comments."""
    return [child for child in node.named_children if child.type != "comment"] if node else []


def statements(node: Node | None) -> list[Node]:
    """Return the statements of a block or a case."""
    return [statement for part in parts(node) if part.type == "statement_list" for statement in parts(part)]


def walk(node: Node) -> Iterator[Node]:
    """Yield the node and all its descendants, in source order."""
    pending = [node]
    while pending:
        current = pending.pop()
        yield current
        pending += reversed(current.children)


def find(node: Node, *types: str) -> Iterator[Node]:
    """Yield the nodes of these types, among the node itself and its descendants."""
    return (descendant for descendant in walk(node) if descendant.type in types)


def ancestors(node: Node) -> Iterator[Node]:
    """Yield the nodes around a node, from its parent outwards."""
    current = node.parent
    while current:
        yield current
        current = current.parent

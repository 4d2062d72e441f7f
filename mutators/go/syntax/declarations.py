"""The top-level declarations of a file, their members and their signatures."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from mutators.go.syntax.nodes import Shape, shape, words
from mutators.go.syntax.scopes import Scopes
from mutators.go.syntax.source import Import, Source, find, parts

_DIRECTIVE = re.compile(r"//(go:(?!generate|fix|build)\w+|export )")


@dataclass(frozen=True, eq=False)
class Declaration:
    source: Source
    node: Node  # a function, a method, or one spec of a `var`, `const` or `type`
    names: tuple[str, ...]
    receiver: str | None = None

    @property
    def name(self) -> str:
        return self.names[0]

    @property
    def dotted(self) -> str:
        return f"{self.receiver}.{self.name}" if self.receiver else self.name

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.source.path)

    @property
    def is_function(self) -> bool:
        return self.node.type in ("function_declaration", "method_declaration")

    @property
    def keyword(self) -> str:
        return "func" if self.is_function else self.node.type.partition("_")[0]

    @cached_property
    def shape(self) -> Shape:
        return shape(self.source, self.node)

    @cached_property
    def words(self) -> set[str]:
        return words(self.source, self.node)

    @cached_property
    def scopes(self) -> Scopes:
        return Scopes(self.source, self.node)

    @cached_property
    def outer(self) -> Node:
        """The node with its keyword, unless it shares that with a group."""
        parent = self.node.parent
        grouped = not parent or self.is_function or any(each.type == "(" for each in parent.children)
        return parent if parent and not grouped else self.node

    @cached_property
    def directives(self) -> list[Node]:
        comments = []
        previous = self.outer.prev_named_sibling
        while previous and previous.type == "comment":
            comments.append(previous)
            previous = previous.prev_named_sibling
        return [each for each in reversed(comments) if _DIRECTIVE.match(self.source.text(each))]

    @property
    def index(self) -> int:
        return parts(self.node.parent).index(self.node)

    @cached_property
    def constant(self) -> str:
        """A constant's type and value as if written alone: what it repeats is spelt out, and `iota` is a number."""
        return self.value_at(self.index)

    def value_at(self, iota: int) -> str:
        given: Node | None = self.node
        while given and not given.child_by_field_name("value"):
            given = given.prev_named_sibling
        value = re.sub(r"\biota\b", str(iota), self.source.field(given or self.node, "value"))
        return f"{self.source.field(given or self.node, 'type')} = {value}".strip()

    def is_in(self, imported: Import) -> bool:
        """Whether an import may be of its package."""
        folder = posixpath.basename(self.folder)
        return not folder or imported.name == self.source.package or imported.path.endswith(f"/{folder}")

    def standalone(self) -> str:
        """Its text as a declaration of its own."""
        if self.keyword == "const":
            return f"const {', '.join(self.names)} {self.constant}"
        text = self.source.text(self.node) if self.is_function else f"{self.keyword} {self.source.text(self.node)}"
        return "\n".join([*map(self.source.text, self.directives), text])


def declarations(source: Source) -> Iterator[Declaration]:
    for function in source.functions:
        yield Declaration(source, function.node, (function.name,), function.receiver)
    for node in source.root.children:
        if node.type in ("var_declaration", "const_declaration", "type_declaration"):
            for spec in (each for part in parts(node) for each in _specs(part)):
                if names := tuple(source.text(name) for name in spec.children_by_field_name("name") if name.is_named):
                    yield Declaration(source, spec, names)


def _specs(node: Node) -> list[Node]:
    return parts(node) if node.type == "var_spec_list" else [node]


def members(declaration: Declaration) -> dict[str, Node]:
    """A struct's fields or an interface's methods by name. An embedded type goes by its own."""
    source, kind = declaration.source, declaration.node.child_by_field_name("type")
    if declaration.keyword != "type" or not kind or kind.type not in ("struct_type", "interface_type"):
        return {}
    found = {}
    for member in parts(parts(kind)[0]) if kind.type == "struct_type" else parts(kind):
        names = [name for name in member.children_by_field_name("name") if name.is_named]
        for name in names or list(find(member, "type_identifier"))[:1]:
            found[source.text(name)] = member
    return found


def member_type(source: Source, member: Node) -> Shape:
    """What a member is, apart from its name and its tag."""
    if member.type == "method_elem":
        return signature(source, member)
    return shape(source, member.child_by_field_name("type") or member)


def signature(source: Source, function: Node) -> Shape:
    """What a caller depends on: the types of the parameters and of the results."""
    return (
        *types(source, function, "type_parameters"),
        *types(source, function, "parameters"),
        "->",
        *types(source, function, "result"),
    )


def types(source: Source, function: Node, field: str) -> Shape:
    """The type of each entry of a function's parameters or results."""
    entries = function.child_by_field_name(field)
    if entries is None or not entries.type.endswith("parameter_list"):
        return (" ".join(shape(source, entries)),) if entries else ()
    return tuple(
        "..." * entry.type.startswith("variadic") + " ".join(shape(source, entry.child_by_field_name("type")))
        for entry in parts(entries)
        for _ in [name for name in entry.children_by_field_name("name") if name.is_named] or [entry]
    )

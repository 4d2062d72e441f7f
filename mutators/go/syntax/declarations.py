"""The top-level declarations of a file, their members and their signatures."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from mutators.go.syntax.nodes import Shape, declared_names, identifiers, shape
from mutators.go.syntax.scopes import Scopes
from mutators.go.syntax.source import Import, Source, find, parts

_DIRECTIVE = re.compile(r"//(go:(?!generate|fix|build)\w+|export )")


@dataclass(frozen=True, eq=False)
class Declaration:
    """A function, method, variable, constant or type at the top level of a file."""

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
        return shape(self.source, *self._nodes)

    @cached_property
    def identifiers(self) -> set[str]:
        return identifiers(self.source, *self._nodes)

    @property
    def _nodes(self) -> tuple[Node, ...]:
        generics = self.source.type_parameters(self.node) if self.receiver else None
        return (self.node, generics) if generics else (self.node,)

    @cached_property
    def scopes(self) -> Scopes:
        return Scopes(self.source, self.node)

    @cached_property
    def outer(self) -> Node:
        """Return the node together with its keyword, unless it shares that keyword with a group."""
        parent = self.node.parent
        grouped = not parent or self.is_function or any(token.type == "(" for token in parent.children)
        return parent if parent and not grouped else self.node

    @cached_property
    def directives(self) -> list[Node]:
        """Return the comments above it that instruct the compiler, such as `//go:embed`."""
        comments = []
        previous = self.outer.prev_named_sibling
        while previous and previous.type == "comment":
            comments.append(previous)
            previous = previous.prev_named_sibling
        return [comment for comment in reversed(comments) if _DIRECTIVE.match(self.source.text(comment))]

    @property
    def index(self) -> int:
        """Return its place in its group, which for a constant is the value of `iota`."""
        return parts(self.node.parent).index(self.node)

    @cached_property
    def constant(self) -> str:
        """Return a constant's type and value as they would be written outside its group."""
        return self.value_at(self.index)

    def value_at(self, iota: int) -> str:
        """Return `Type = value` for a constant, with what it repeats spelt out and this number for `iota`."""
        given: Node | None = self.node
        while given and not given.child_by_field_name("value"):
            given = given.prev_named_sibling
        value = re.sub(r"\biota\b", str(iota), self.source.field(given or self.node, "value"))
        return f"{self.source.field(given or self.node, 'type')} = {value}".strip()

    def is_in(self, imported: Import) -> bool:
        """Whether an import may be of this declaration's package."""
        folder = posixpath.basename(self.folder)
        return not folder or imported.name == self.source.package or imported.path.endswith(f"/{folder}")

    def standalone(self) -> str:
        """Return its text as a declaration of its own, with its keyword and its directives."""
        if self.keyword == "const":
            return f"const {', '.join(self.names)} {self.constant}"
        text = self.source.text(self.node) if self.is_function else f"{self.keyword} {self.source.text(self.node)}"
        return "\n".join([*map(self.source.text, self.directives), text])


def declarations(source: Source) -> Iterator[Declaration]:
    for function in source.functions:
        yield Declaration(source, function.node, (function.name,), function.receiver)
    for node in source.root.children:
        if node.type in ("var_declaration", "const_declaration", "type_declaration"):
            for spec in _specs(node):
                if names := tuple(map(source.text, declared_names(spec))):
                    yield Declaration(source, spec, names)


def _specs(declaration: Node) -> Iterator[Node]:
    for part in parts(declaration):
        if part.type == "var_spec_list":
            yield from parts(part)
        else:
            yield part


def members(declaration: Declaration) -> dict[str, Node]:
    """Return a struct's fields or an interface's methods by name. An embedded type goes by the type's name."""
    source, definition = declaration.source, declaration.node.child_by_field_name("type")
    if declaration.keyword != "type" or not definition or definition.type not in ("struct_type", "interface_type"):
        return {}
    body = parts(definition)[0] if definition.type == "struct_type" else definition
    found = {}
    for member in parts(body):
        for name in declared_names(member) or list(find(member, "type_identifier"))[:1]:
            found[source.text(name)] = member
    return found


def member_type(source: Source, member: Node) -> Shape:
    """Return the type of a field or the signature of a method, without its name and its tag."""
    if member.type == "method_elem":
        return signature(source, member)
    return shape(source, member.child_by_field_name("type") or member)


def signature(source: Source, function: Node) -> Shape:
    """Return what a caller depends on: the types of the parameters and of the results."""
    return (
        *types(source, function, "type_parameters"),
        *types(source, function, "parameters"),
        "->",
        *types(source, function, "result"),
    )


def types(source: Source, function: Node, field: str) -> Shape:
    """Return one type for every parameter or result in a field of a function: `a, b int` gives two."""
    entries = source.type_parameters(function) if field == "type_parameters" else function.child_by_field_name(field)
    if entries is None:
        return ()
    if not entries.type.endswith("parameter_list"):  # a single result without parentheses
        return (" ".join(shape(source, entries)),)
    found = []
    for entry in parts(entries):
        text = " ".join(shape(source, entry.child_by_field_name("type")))
        if entry.type.startswith("variadic"):
            text = f"...{text}"
        found += [text] * max(len(declared_names(entry)), 1)
    return tuple(found)

"""Small facts about the variables and literals of a test."""

import re

from tree_sitter import Node

from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import child, declared_names, operator, unwrap
from mutators.go.syntax.scopes import Binding, is_assigned
from mutators.go.syntax.source import Source, parts

_TESTING_TYPE = re.compile(r"\*?(\w+\.)?(T|B|F|TB|[tT]estingTB?)")


def t_parameters(function: Declaration) -> list[Binding]:
    """Return the parameters of a function, and of its closures, that are a `*testing.T` or the like."""
    parameters = (binding for binding in function.scopes.bindings if binding.is_parameter)
    return [
        binding for binding in parameters if _TESTING_TYPE.fullmatch(function.source.field(binding.declaration, "type"))
    ]


def names_and_values(declaration: Node) -> tuple[list[Node], list[Node]]:
    """Return the two sides of a `:=`, a `var` or a `const`."""
    names = parts(declaration.child_by_field_name("left")) or declared_names(declaration)
    return names, parts(declaration.child_by_field_name("right") or declaration.child_by_field_name("value"))


def initial_value(declaration: Node, name: Node) -> Node | None:
    """Return the expression that a declaration gives to one of its names alone."""
    names, values = names_and_values(declaration)
    if declaration.type == "range_clause" or len(names) != len(values) or name not in names:
        return None
    return unwrap(values[names.index(name)])


def may_write(use: Node) -> bool:
    """Whether this use of a variable assigns to it or takes its address."""
    return is_assigned(use) or bool(
        use.parent and use.parent.type == "unary_expression" and operator(use.parent) == "&"
    )


def without_address(node: Node) -> Node:
    """Return an expression without the `&` or `*` before it."""
    return unwrap(child(node, "operand")) if node.type == "unary_expression" and operator(node) in ("&", "*") else node


def struct_fields(source: Source, struct: Node | None) -> dict[str, tuple[Source, Node]]:
    """Return the types of a struct's fields by name, with their file. Any other type has none."""
    fields = parts(parts(struct)[0]) if struct and struct.type == "struct_type" else []
    return {source.text(name): (source, child(field, "type")) for field in fields for name in declared_names(field)}

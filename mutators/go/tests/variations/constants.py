"""The values of Go's literals and named constants, and the way to write a value as Go code."""

import ast
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import child, operator, unwrap
from mutators.go.syntax.source import Source, parts
from mutators.go.tests.package import PackageUnderTest
from mutators.go.tests.variations.pruning import parse_function

Scalar = str | bool | int | float
LITERALS = ("interpreted_string_literal", "raw_string_literal", "rune_literal", "int_literal", "float_literal")
_OPERATORS = {"+": "__add__", "-": "__sub__", "*": "__mul__", "<<": "__lshift__", "|": "__or__"}


@dataclass(frozen=True)
class Constant:
    name: str
    value: Scalar
    type: str  # "" if it is untyped


def literal_value(source: Source, node: Node) -> Scalar | None:
    """Return the value of a literal, also with a sign before it. A rune is its number."""
    text = source.text(node)
    if node.type in ("true", "false"):
        return node.type == "true"
    if node.type == "unary_expression" and operator(node) == "-":
        value = literal_value(source, child(node, "operand"))
        return -value if isinstance(value, int | float) else None
    if node.type == "raw_string_literal":
        return text[1:-1].replace("\r", "")
    # `\xff` is a byte in Go and a character in Python.
    if node.type not in LITERALS or re.search(r"\\x[89a-fA-F]|\\[23]\d\d|[\ud800-\udfff]", text):
        return None
    try:
        read: Scalar = ast.literal_eval(re.sub(r"^0(?=[0-7]+$)", "0o", text))
    except (ValueError, SyntaxError):  # as for a hexadecimal float
        return None
    return ord(str(read)) if node.type == "rune_literal" else read


def as_code(value: Scalar) -> str:
    if isinstance(value, str) and '"' in value and value.isprintable() and "`" not in value:
        return f"`{value}`"
    return json.dumps(value, ensure_ascii=False)


def constant_named(name: str, package: PackageUnderTest) -> Constant | None:
    found = [declared for declared in package.declared(name) if declared.keyword == "const"]
    return _evaluated(found[0]) if found else None


def constants_of_type(name: str, package: PackageUnderTest) -> Iterator[Constant]:
    firsts = [user for user in package.users(name) if user.keyword == "const"]
    for first in firsts:
        for spec in parts(first.node.parent):
            constant = _evaluated(Declaration(first.source, spec, (first.source.field(spec, "name"),)))
            if constant and constant.type == name:
                yield constant


def _evaluated(declared: Declaration) -> Constant | None:
    written_type, _, expression = declared.constant.partition("= ")
    function = parse_function(declared.source, f"func _() {{ _ = {expression} }}")
    assignments = [node for node in parts(parts(child(function.node, "body"))[0]) if not node.has_error]
    if len(declared.names) != 1 or not assignments:
        return None
    value = _computed(function.source, parts(child(assignments[0], "right"))[0])
    return None if value is None else Constant(declared.name, value, written_type.strip())


def _computed(source: Source, node: Node) -> Scalar | None:
    node = unwrap(node)
    if node.type != "binary_expression" or operator(node) not in _OPERATORS:
        return literal_value(source, node)
    left, right = _computed(source, child(node, "left")), _computed(source, child(node, "right"))
    if type(left) is not int or type(right) is not int or (operator(node) == "<<" and not 0 <= right < 64):
        return None
    return int(getattr(left, _OPERATORS[operator(node)])(right))

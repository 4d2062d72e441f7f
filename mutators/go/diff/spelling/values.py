"""Spellings of one value: literals, names for what cannot change, and conversions to the type that a value has."""

import json
import re

from tree_sitter import Node

from mutators.go.diff.spelling.trees import Tree
from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import (
    FUNCTIONS,
    STRINGS,
    arguments,
    child,
    enclosing,
    identifiers,
    operator,
    statement_of,
    terminates,
    unwrap,
)
from mutators.go.syntax.scopes import Binding
from mutators.go.syntax.source import Source, parts

_WRITERS = ("inc_statement", "dec_statement", "send_statement")
_BASIC = re.compile(r"string|byte|rune|u?int\d*|uintptr|float\d+")


def literal(source: Source, node: Node) -> Tree | None:
    if node.type == "interpreted_string_literal":
        return "string", source.text(node)[1:-1]
    if node.type == "raw_string_literal":
        return "string", json.dumps(source.text(node)[1:-1].replace("\r", ""), ensure_ascii=False)[1:-1]
    if node.type == "int_literal":
        return "int", re.sub(r"^0o", "0", source.text(node).lower().replace("_", ""))
    return "any" if node.type == "interface_type" and not parts(node) else None


def is_known_nil(source: Source, name: Node) -> bool:
    """Whether it is the `err` of a `return`, and the last statement that mentions it left if there was one."""
    statement = statement_of(name)
    if source.text(name) != "err" or not statement or statement.type != "return_statement":
        return False
    earlier = [sibling for sibling in parts(statement.parent) if sibling.end_byte <= statement.start_byte]
    guard = next((sibling for sibling in reversed(earlier) if "err" in identifiers(source, sibling)), statement)
    is_plain = not any(map(guard.child_by_field_name, ("initializer", "alternative")))
    return (
        is_plain
        and source.field(guard, "condition") == "err != nil"
        and terminates(source, child(guard, "consequence"))
    )


def fixed_value(declaration: Declaration, binding: Binding) -> Node | None:
    """The value of a variable such as `n := len(rows) + 1`, where neither is ever written to."""
    values = parts(binding.declaration.child_by_field_name("right"))
    if binding.declaration.type != "short_var_declaration" or len(values) != 1 or values[0].type == "identifier":
        return None
    return values[0] if _is_read_only(binding) and _is_fixed(declaration, values[0]) else None


def _is_fixed(declaration: Declaration, value: Node) -> bool:
    if value.type == "call_expression":
        return declaration.source.field(value, "function") == "len" and all(
            _is_fixed(declaration, operand) for operand in arguments(value)
        )
    if value.type in ("binary_expression", "parenthesized_expression"):
        return all(_is_fixed(declaration, operand) for operand in parts(value))
    binding = declaration.scopes.binding(value)
    return _is_read_only(binding) if binding else value.type in ("int_literal", *STRINGS)


def _is_read_only(binding: Binding) -> bool:
    """A method or an index may write to it too, and `delete` and its like do."""
    for use in binding.uses:
        parent = use.parent or use
        owner = parent.parent or parent
        is_target = owner.child_by_field_name("left") == parent and parent.type == "expression_list"
        is_emptied = parent.type == "argument_list" and child(owner, "function").text in (b"delete", b"clear")
        if is_target or is_emptied or parent.type in _WRITERS or parent.child_by_field_name("operand") == use:
            return False
    return True


def is_needless_conversion(declaration: Declaration, call: Node) -> bool:
    """Whether the value has that type, or must have it for the code to compile without the conversion."""
    source, given = declaration.source, arguments(call)
    wanted = source.field(call, "function")
    if len(given) != 1 or not _BASIC.fullmatch(wanted):
        return False
    if known := _type_of(declaration, unwrap(given[0])):
        return known == wanted
    parent = call.parent or call
    if parent.type == "binary_expression" and operator(parent) not in ("<<", ">>"):
        return any(_type_of(declaration, unwrap(operand)) == wanted for operand in parts(parent) if operand != call)
    if parent.parent and parent.parent.type == "assignment_statement":
        return source.field(parent.parent, "left").startswith("*")  # a pointer to an interface is all but unknown
    function = enclosing(call, *FUNCTIONS)
    is_result = parent.parent and parent.parent.type == "return_statement"
    return bool(is_result and function and source.field(function, "result") == wanted)


def _type_of(declaration: Declaration, value: Node) -> str:
    """Where the function itself says it."""
    source = declaration.source
    if value.type == "call_expression":
        return "int" if source.text(child(value, "function")) in ("len", "cap") else ""
    binding = declaration.scopes.binding(value)
    return source.field(binding.declaration, "type") if binding else ""

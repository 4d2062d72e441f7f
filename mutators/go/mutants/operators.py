"""A few classic mutants, chosen because they compile whatever the types are."""

from collections.abc import Iterator

from tree_sitter import Node

from mutators.go.mutants.mutation import Mutation
from mutators.go.syntax.declarations import types
from mutators.go.syntax.nodes import FUNCTIONS, any_contains, arguments, child, enclosing, operator, unwrap
from mutators.go.syntax.source import Source, ancestors, decode, parts
from mutators.model import MutantForm
from mutators.prose import quote

_SWAPS = {"==": "!=", "!=": "==", "+": "-", "-": "+", "*": "/", "/": "*", "%": "/", "+=": "-=", "-=": "+="}
_ARITHMETIC = ("+", "-", "*", "/", "+=", "-=")
_OPPOSITES = {"true": "false", "false": "true"}


def operators(source: Source, node: Node) -> Iterator[Mutation]:
    if node.type in ("binary_expression", "assignment_statement") and _can_swap(source, node):
        form: MutantForm = "arithmetic" if operator(node) in _ARITHMETIC else "other"
        yield _changed(source, node, child(node, "operator"), _SWAPS[operator(node)], form)
    elif node.type in _OPPOSITES and _is_worth_flipping(source, node):
        yield _changed(source, node, node, _OPPOSITES[node.type], "other")
    elif node.type == "unary_expression" and operator(node) == "!" and not _is_condition(node):
        yield _changed(source, node, child(node, "operator"), "", "other")


def _changed(source: Source, node: Node, token: Node, text: str, form: MutantForm) -> Mutation:
    """Make the mutation that writes `text` in place of one token of a node."""
    before, after = source.data[node.start_byte : token.start_byte], source.data[token.end_byte : node.end_byte]
    new = f"{decode(before)}{text}{decode(after)}"
    # The space keeps `a+-b` from becoming `a--b`, and `a**p` from opening a comment.
    edit = source.replace(token, f"{text} " if after[:1] in (b"+", b"-", b"*") else text)
    action = f"{quote(source.text(node))} changed to {quote(new)}"
    return Mutation(kind="operator", form=form, node=node, action=action, new_text=new, edits=(edit,))


def _can_swap(source: Source, node: Node) -> bool:
    sign = operator(node)
    if sign not in _SWAPS:
        return False
    if sign in ("==", "!="):
        return not _is_condition(node)
    right = source.field(node, "right")
    if (
        right == "0"
        or (right == "1" and sign in ("*", "/"))
        or _is_constant_context(node)
        or _is_capacity(source, node)
    ):
        return False
    return sign not in ("+", "+=") or any(_is_number(source, child(node, side)) for side in ("left", "right"))


def _is_condition(node: Node) -> bool:
    """Whether a node decides a branch or is an operand, where the removal of that term asks for a test."""
    outer = next(ancestor for ancestor in ancestors(node) if ancestor.type != "parenthesized_expression")
    return outer.type in ("if_statement", "for_statement", "for_clause") or operator(outer) in ("&&", "||")


def _is_constant_context(node: Node) -> bool:
    """Whether another value may not compile here: an array's length, a duplicate label, an overflow."""
    leaves = (unwrap(child(node, side)).type for side in ("left", "right"))
    inside = any(outer.type in ("array_type", "const_spec") for outer in ancestors(node))
    return inside or all(leaf.endswith("_literal") for leaf in leaves)


def _is_capacity(source: Source, node: Node) -> bool:
    """Whether it is in the room that `make` reserves, where another value changes nothing or panics."""
    call = enclosing(node, "call_expression")
    given = arguments(call) if call and source.field(call, "function") == "make" else []
    return bool(given) and any_contains(given[1:] if given[0].type == "map_type" else given[2:], node)


def _is_number(source: Source, node: Node) -> bool:
    """Whether an expression is plainly not a string, which has `+` but no `-`."""
    node = unwrap(parts(node)[0] if node.type == "expression_list" else node)
    while node.type == "binary_expression" and operator(node) == "+":
        if unwrap(child(node, "right")).type in ("int_literal", "float_literal"):
            return True
        node = unwrap(child(node, "left"))
    if node.type == "call_expression":
        return source.field(node, "function").rstrip("0123456789") in ("len", "cap", "int", "uint", "float")
    return node.type in ("int_literal", "float_literal", "binary_expression")


def _is_worth_flipping(source: Source, literal: Node) -> bool:
    """Whether a `true` or `false` is a result, an argument or a first value. Elsewhere a term covers it."""
    values = literal.parent
    if not values:
        return False
    owner = values.parent or values
    if owner.type == "return_statement":
        # Beside an error, no caller looks at the other results.
        function = enclosing(literal, *FUNCTIONS)
        return parts(values)[-1].type == "nil" or not function or types(source, function, "result")[-1:] != ("error",)
    return owner.type == "short_var_declaration" or values.type == "argument_list"

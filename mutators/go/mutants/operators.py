"""A few classic mutants, chosen because they compile whatever the types are."""

from collections.abc import Iterator

from tree_sitter import Node

from mutators.go.mutants.mutation import Mutation
from mutators.go.syntax.nodes import bare, child, operator
from mutators.go.syntax.source import Source, ancestors, decode, parts
from mutators.prose import code

_SWAPS = {"==": "!=", "!=": "==", "+": "-", "-": "+", "*": "/", "/": "*", "%": "/", "+=": "-=", "-=": "+="}
_OPPOSITES = {"true": "false", "false": "true"}


def operators(source: Source, node: Node) -> Iterator[Mutation]:
    if node.type in ("binary_expression", "assignment_statement") and _can_swap(source, node):
        yield _changed(source, node, child(node, "operator"), _SWAPS[operator(node)])
    elif node.type in _OPPOSITES and _is_free_flag(source, node):
        yield _changed(source, node, node, _OPPOSITES[node.type])
    elif node.type == "unary_expression" and operator(node) == "!" and not _is_condition(node):
        yield _changed(source, node, child(node, "operator"), "")


def _changed(source: Source, node: Node, token: Node, text: str) -> Mutation:
    before, after = source.data[node.start_byte : token.start_byte], source.data[token.end_byte : node.end_byte]
    new = f"{decode(before)}{text}{decode(after)}"
    # The space keeps `a+-b` from becoming `a--b`, and `a**p` from opening a comment.
    edit = source.replace(token, f"{text} " if after[:1] in (b"+", b"-", b"*") else text)
    return Mutation("operator", node, f"{code(source.text(node))} changed to {code(new)}", new, (edit,))


def _can_swap(source: Source, node: Node) -> bool:
    sign = operator(node)
    if sign not in _SWAPS:
        return False
    if sign in ("==", "!="):
        return not _is_condition(node)
    right = source.field(node, "right")
    if right == "0" or (right == "1" and sign in ("*", "/")) or _is_constant_context(node):
        return False
    return sign not in ("+", "+=") or any(_is_number(source, child(node, side)) for side in ("left", "right"))


def _is_condition(node: Node) -> bool:
    """Whether it decides a branch or is an operand, where the removal of that term already asks for a test."""
    outer = next(each for each in ancestors(node) if each.type != "parenthesized_expression")
    return outer.type in ("if_statement", "for_statement", "for_clause") or operator(outer) in ("&&", "||")


def _is_constant_context(node: Node) -> bool:
    """Where another value may not compile: a length, a label that another case has, a constant that overflows."""
    leaves = (bare(child(node, side)).type for side in ("left", "right"))
    inside = any(each.type in ("array_type", "const_spec") for each in ancestors(node))
    return inside or all(leaf.endswith("_literal") for leaf in leaves)


def _is_number(source: Source, node: Node) -> bool:
    """Whether it plainly is no string, which has `+` but no `-`."""
    node = bare(parts(node)[0] if node.type == "expression_list" else node)
    while node.type == "binary_expression" and operator(node) == "+":
        if bare(child(node, "right")).type in ("int_literal", "float_literal"):
            return True
        node = bare(child(node, "left"))
    if node.type == "call_expression":
        return source.field(node, "function").rstrip("0123456789") in ("len", "cap", "int", "uint", "float")
    return node.type in ("int_literal", "float_literal", "binary_expression")


def _is_free_flag(source: Source, node: Node) -> bool:
    """A result or an argument. Beside an error nobody looks at it, and elsewhere a term covers it."""
    listed = node.parent
    if listed and listed.parent and listed.parent.type == "return_statement":
        last = parts(listed)[-1]
        return last.type in ("nil", "true", "false") or "err" not in source.text(last).lower()
    declares = bool(listed and listed.parent and listed.parent.type == "short_var_declaration")
    return declares or bool(listed and listed.type == "argument_list")

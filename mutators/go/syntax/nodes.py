"""Facts about Go syntax that need neither names nor types."""

import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from mutators.go.syntax.source import Source, ancestors, decode, find, parts, statements
from mutators.model import Lines

FUNCTIONS = ("function_declaration", "method_declaration", "func_literal")
SWITCHES = ("expression_switch_statement", "type_switch_statement", "select_statement")
CASES = ("expression_case", "type_case", "communication_case", "default_case")
COMPOUND = ("if_statement", "for_statement", *SWITCHES)
STRINGS = ("interpreted_string_literal", "raw_string_literal")
NAMES = ("identifier", "type_identifier", "field_identifier", "package_identifier")
ZERO = re.compile(r'nil|false|0(\.0*)?|""|``|[\w.]+\{\}')  # how a zero value is written

_TERMINATING = ("return_statement", "goto_statement", "fallthrough_statement")

Shape = tuple[str, ...]  # the texts of some code's tokens


def tokens(node: Node) -> Iterator[Node]:
    """Yield the tokens that carry meaning: no comments, semicolons, trailing commas or redundant parentheses."""
    pending = [node]
    while pending:
        current = pending.pop()
        if current.type in STRINGS or not current.child_count or _is_empty_interface(current):
            if current.type not in ("comment", ";", "\n", "empty_statement") and not current.is_missing:
                yield current
        elif current.type == "parenthesized_expression" and _is_redundant(current):
            pending += parts(current)
        else:
            inside = [part for part in current.children if part.type != "comment"]
            if len(inside) > 1 and inside[-2].type == "," and not inside[-1].is_named:
                del inside[-2]
            pending += reversed(inside)


def _is_empty_interface(node: Node) -> bool:
    return node.type == "interface_type" and not parts(node)


def _is_redundant(parentheses: Node) -> bool:
    inner, outer = parts(parentheses), parentheses.parent
    if not inner or not outer or inner[0].type not in ("binary_expression", "unary_expression"):
        return True
    if outer.type == "binary_expression":
        return _precedence(inner[0]) > _precedence(outer)
    return outer.type in ("expression_list", "argument_list", "literal_element", *COMPOUND)


def _precedence(node: Node) -> int:
    levels = ("||", "&&", "== != < <= > >=", "+ - | ^")  # the multiplicative operators are all that is left
    if node.type == "unary_expression":
        return len(levels) + 1
    for rank, level in enumerate(levels):
        if operator(node) in level.split():
            return rank
    return len(levels)


def shape(source: Source, *nodes: Node | None) -> Shape:
    """Return the texts of the tokens, which are equal for code that differs only in layout and comments."""
    return tuple(
        "any" if _is_empty_interface(token) else decode(source.raw(token).replace(b"\r", b""))
        for node in nodes
        if node
        for token in tokens(node)
    )


def identifiers(source: Source, *nodes: Node) -> set[str]:
    """Return every name that occurs in these nodes, be it of a variable, a type, a field or a package."""
    return {source.text(name) for node in nodes for name in find(node, *NAMES)}


def operator(node: Node) -> str:
    token = node.child_by_field_name("operator")
    return token.type if token else ""


def child(node: Node, field: str) -> Node:
    """Return a field that the grammar requires. Where broken code lacks it, return the node's last child."""
    return node.child_by_field_name(field) or node.children[-1]


def unwrap(node: Node) -> Node:
    """Return an expression without the parentheses or the list element around it."""
    while node.type in ("parenthesized_expression", "literal_element") and parts(node):
        node = parts(node)[0]
    return node


def declared_names(node: Node) -> list[Node]:
    """Return the names of a spec, a parameter or a field: `a, b int` has two."""
    # The grammar counts the commas between them to the field too.
    return [name for name in node.children_by_field_name("name") if name.is_named]


def arguments(call: Node) -> list[Node]:
    return parts(call.child_by_field_name("arguments"))


def callee(source: Source, call: Node) -> str:
    """Return the dotted name of what is called, without arguments: `klog.V(2).Infof(…)` gives `klog.V.Infof`."""
    names: list[str] = []
    node = call
    while node.type in ("call_expression", "selector_expression", "index_expression"):
        if node.type == "selector_expression":
            names.append(source.field(node, "field"))
        node = child(node, "function" if node.type == "call_expression" else "operand")
    return ".".join([source.text(node) if node.type == "identifier" else "", *reversed(names)])


def locking(source: Source, statement: Node | None) -> tuple[str, str] | None:
    """Return the mutex and the method, if all that a statement does is to lock or unlock one."""
    if not statement or statement.type not in ("expression_statement", "defer_statement"):
        return None
    called = {callee(source, call) for call in find(statement, "call_expression")} - {""}
    if not called or not all(name.endswith((".Lock", ".Unlock", ".RLock", ".RUnlock")) for name in called):
        return None
    mutex, _, method = min(called).rpartition(".")
    return mutex, method


def contains(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def any_contains(outers: Iterable[Node], inner: Node) -> bool:
    return any(contains(outer, inner) for outer in outers)


def enclosing(node: Node, *types: str) -> Node | None:
    """Return the nearest ancestor that has one of these types."""
    return next((outer for outer in ancestors(node) if outer.type in types), None)


def statement_of(node: Node) -> Node | None:
    """Return the innermost statement of a block or a case that is or contains the node."""
    for outer in (node, *ancestors(node)):
        if outer.parent and outer.parent.type == "statement_list":
            return outer
    return None


def opening(node: Node) -> Node | None:
    """Return the brace or colon that ends the header of a compound statement, a case or a function."""
    body = node.child_by_field_name("consequence") or node.child_by_field_name("body") or node
    return next((token for token in body.children if token.type in ("{", ":")), None)


def header_lines(source: Source, statement: Node) -> Lines:
    """Return the lines of a simple statement, or those of a compound one's header."""
    lines = source.lines(statement)
    brace = opening(statement) if statement.type in (*COMPOUND, *CASES, *FUNCTIONS) else None
    return Lines(source.path, lines.first, brace.start_point[0] + 1) if brace else lines


def body_lines(source: Source, function: Node) -> Lines | None:
    """Return the lines from a function's first statement to its last."""
    inside = statements(function.child_by_field_name("body"))
    return Lines(source.path, source.lines(inside[0]).first, source.lines(inside[-1]).last) if inside else None


def reach(source: Source, node: Node) -> Lines:
    """Return the lines that must run for a change of this node to matter."""
    statement = statement_of(node)
    return header_lines(source, statement) if statement else source.lines(node)


def cases(switch: Node) -> list[Node]:
    return [case for case in switch.children if case.type in CASES]


def is_last(statement: Node) -> bool:
    """Whether nothing of its function can run after this statement."""
    for outer in (statement, *ancestors(statement)):
        if outer.type in FUNCTIONS:
            return True
        if outer.type == "for_statement" and outer != statement:
            return False
        if outer.parent and outer.parent.type == "statement_list" and parts(outer.parent)[-1] != outer:
            return False
    return False


def must_terminate(statement: Node) -> bool:
    """Whether the compiler reports "missing return" if control can leave this statement."""
    function = enclosing(statement, *FUNCTIONS)
    return bool(function and function.child_by_field_name("result") and is_last(statement))


def terminates(source: Source, statement: Node | None) -> bool:
    """Whether this is a "terminating statement" as Go's specification defines it, without regard to `break`."""
    if statement is None:
        return False
    if statement.type in ("block", *CASES):
        return any(terminates(source, last) for last in statements(statement)[-1:])
    if statement.type == "if_statement":
        return all(terminates(source, statement.child_by_field_name(arm)) for arm in ("consequence", "alternative"))
    if statement.type in SWITCHES:
        has_default = any(case.type == "default_case" for case in cases(statement))
        complete = has_default or statement.type == "select_statement"
        return complete and all(terminates(source, case) for case in cases(statement))
    if statement.type == "for_statement":
        clause = parts(statement)[0]
        return clause.type == "block" or (clause.type == "for_clause" and not clause.child_by_field_name("condition"))
    if statement.type == "labeled_statement":
        return terminates(source, parts(statement)[-1])
    return source.text(statement).startswith("panic(") or statement.type in _TERMINATING


def is_field_name(node: Node) -> bool:
    """Whether an identifier is the key of a literal that is not plainly a map or an array."""
    element = node.parent
    pair = element.parent if element and element.type == "literal_element" else None
    if node.type != "identifier" or not pair or pair.type != "keyed_element" or parts(pair)[0] != element:
        return False
    literal = pair.parent.parent if pair.parent else None
    literal_type = literal.child_by_field_name("type") if literal else None
    return not literal_type or literal_type.type not in (
        "map_type",
        "slice_type",
        "array_type",
        "implicit_length_array_type",
    )


def end_with_comma(element: Node) -> int:
    """Return the offset at which an element of a list ends, counting the comma after it."""
    following = element.next_sibling
    while following and following.type == "comment":
        following = following.next_sibling
    return following.end_byte if following and following.type == "," else element.end_byte

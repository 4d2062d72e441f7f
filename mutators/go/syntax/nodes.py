"""Facts about Go syntax that need neither names nor types."""

from collections.abc import Iterable, Iterator

from tree_sitter import Node

from mutators.go.syntax.source import Source, ancestors, decode, parts, statements, walk
from mutators.model import Lines

FUNCTIONS = ("function_declaration", "method_declaration", "func_literal")
SWITCHES = ("expression_switch_statement", "type_switch_statement", "select_statement")
CASES = ("expression_case", "type_case", "communication_case", "default_case")
COMPOUND = ("if_statement", "for_statement", *SWITCHES)
STRINGS = ("interpreted_string_literal", "raw_string_literal")
NAMES = ("identifier", "type_identifier", "field_identifier", "package_identifier")

Shape = tuple[str, ...]


def tokens(node: Node) -> Iterator[Node]:
    """The tokens that carry meaning: no comments, semicolons, trailing commas or needless parentheses."""
    pending = [node]
    while pending:
        current = pending.pop()
        if current.type in STRINGS or not current.child_count or _is_any(current):
            if current.type not in ("comment", ";", "\n", "empty_statement") and not current.is_missing:
                yield current
        elif current.type == "parenthesized_expression" and _needless(current):
            pending += parts(current)
        else:
            inside = [each for each in current.children if each.type != "comment"]
            if len(inside) > 1 and inside[-2].type == "," and not inside[-1].is_named:
                del inside[-2]
            pending += reversed(inside)


def _is_any(node: Node) -> bool:
    return node.type == "interface_type" and not parts(node)


def _needless(parentheses: Node) -> bool:
    inner, outer = parts(parentheses), parentheses.parent
    if not inner or not outer or inner[0].type not in ("binary_expression", "unary_expression"):
        return True
    if outer.type == "binary_expression":
        return _precedence(inner[0]) > _precedence(outer)
    return outer.type in ("expression_list", "argument_list", "literal_element", *COMPOUND)


def _precedence(node: Node) -> int:
    levels = ("||", "&&", "== != < <= > >=", "+ - | ^")
    if node.type == "unary_expression":
        return len(levels) + 1
    return next((rank for rank, level in enumerate(levels) if operator(node) in level.split()), len(levels))


def shape(source: Source, *nodes: Node | None) -> Shape:
    """Equal for two pieces of code that differ only in layout and comments."""
    return tuple(
        "any" if _is_any(token) else decode(source.raw(token).replace(b"\r", b""))
        for node in nodes
        if node
        for token in tokens(node)
    )


def words(source: Source, *nodes: Node) -> set[str]:
    return {source.text(each) for node in nodes for each in walk(node) if each.type in NAMES}


def operator(node: Node) -> str:
    token = node.child_by_field_name("operator")
    return token.type if token else ""


def child(node: Node, field: str) -> Node:
    """A field that the grammar requires. Where broken code lacks it, the node's last token stands in."""
    return node.child_by_field_name(field) or node.children[-1]


def bare(node: Node) -> Node:
    """An expression without the parentheses or the list element around it."""
    while node.type in ("parenthesized_expression", "literal_element") and parts(node):
        node = parts(node)[0]
    return node


def arguments(call: Node) -> list[Node]:
    return parts(call.child_by_field_name("arguments"))


def callee(source: Source, call: Node) -> str:
    """The dotted name of what is called, without arguments: `klog.V(2).Infof(…)` gives `klog.V.Infof`."""
    names: list[str] = []
    node = call
    while node.type in ("call_expression", "selector_expression", "index_expression"):
        if node.type == "selector_expression":
            names.append(source.field(node, "field"))
        node = child(node, "function" if node.type == "call_expression" else "operand")
    return ".".join([source.text(node) if node.type == "identifier" else "", *reversed(names)])


def holds(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def any_holds(outers: Iterable[Node], inner: Node) -> bool:
    return any(holds(outer, inner) for outer in outers)


def enclosing(node: Node, *types: str) -> Node | None:
    return next((each for each in ancestors(node) if each.type in types), None)


def statement_of(node: Node) -> Node | None:
    """The innermost statement of a list that is or holds the node."""
    for each in (node, *ancestors(node)):
        if each.parent and each.parent.type == "statement_list":
            return each
    return None


def opening(node: Node) -> Node | None:
    """The brace or colon that ends the header of a compound statement or a case."""
    body = node.child_by_field_name("consequence") or node.child_by_field_name("body") or node
    return next((each for each in body.children if each.type in ("{", ":")), None)


def header_lines(source: Source, statement: Node) -> Lines:
    """The lines of a simple statement, or of a compound one's header."""
    lines = source.lines(statement)
    brace = opening(statement) if statement.type in (*COMPOUND, *CASES, *FUNCTIONS) else None
    return Lines(source.path, lines.first, brace.start_point[0] + 1) if brace else lines


def body_lines(source: Source, function: Node) -> Lines | None:
    """From a function's first statement to its last."""
    inside = statements(function.child_by_field_name("body"))
    return Lines(source.path, source.lines(inside[0]).first, source.lines(inside[-1]).last) if inside else None


def reach(source: Source, node: Node) -> Lines:
    """The lines that must run for a change of this node to matter."""
    statement = statement_of(node)
    return header_lines(source, statement) if statement else source.lines(node)


def cases(switch: Node) -> list[Node]:
    return [each for each in switch.children if each.type in CASES]


def is_last(statement: Node) -> bool:
    """Whether only the end of its function follows it."""
    for each in (statement, *ancestors(statement)):
        if each.type in FUNCTIONS:
            return True
        if each.type == "for_statement" and each != statement:
            return False
        if each.parent and each.parent.type == "statement_list" and parts(each.parent)[-1] != each:
            return False
    return False


def must_terminate(statement: Node) -> bool:
    """Whether the compiler reports "missing return" if control can leave this statement."""
    function = enclosing(statement, *FUNCTIONS)
    return bool(function and function.child_by_field_name("result") and is_last(statement))


def terminates(source: Source, statement: Node | None) -> bool:
    """The language's "terminating statement", without regard to `break`."""
    if statement is None:
        return False
    if statement.type in ("block", *CASES):
        return any(terminates(source, last) for last in statements(statement)[-1:])
    if statement.type == "if_statement":
        return all(terminates(source, statement.child_by_field_name(arm)) for arm in ("consequence", "alternative"))
    if statement.type in SWITCHES:
        complete = statement.type == "select_statement" or any(c.type == "default_case" for c in cases(statement))
        return complete and all(terminates(source, case) for case in cases(statement))
    if statement.type == "for_statement":
        clause = parts(statement)[0]
        return clause.type == "block" or (clause.type == "for_clause" and not clause.child_by_field_name("condition"))
    if statement.type == "labeled_statement":
        return terminates(source, parts(statement)[-1])
    return source.text(statement).startswith("panic(") or statement.type in _JUMPS


_JUMPS = ("return_statement", "goto_statement", "fallthrough_statement")


def is_field_name(node: Node) -> bool:
    """Whether an identifier is the key of a literal that is not plainly a map or an array."""
    element = node.parent
    pair = element.parent if element and element.type == "literal_element" else None
    if node.type != "identifier" or not pair or pair.type != "keyed_element" or parts(pair)[0] != element:
        return False
    literal = pair.parent.parent if pair.parent else None
    kind = literal.child_by_field_name("type") if literal else None
    return not kind or kind.type not in ("map_type", "slice_type", "array_type", "implicit_length_array_type")


def with_comma(element: Node) -> int:
    """Where an element of a list ends, counting the comma after it."""
    following = element.next_sibling
    while following and following.type == "comment":
        following = following.next_sibling
    return following.end_byte if following and following.type == "," else element.end_byte

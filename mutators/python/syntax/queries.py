"""Questions about names, calls and assignments, as they are written."""

from collections.abc import Iterator

import libcst as cst

from mutators.python.syntax.nodes import DEFINITIONS, Node, children, members, walk
from mutators.python.syntax.source import clauses

SCOPES = (*DEFINITIONS, cst.Lambda)
CONSTANTS = ("True", "False", "None")


def reference(node: Node | None) -> str:
    """Spell a name and its attributes as `a.b.c`. Unlike `dotted`, it gives "" if the chain has a call or subscript."""
    if type(node) is cst.Attribute:
        owner = reference(node.value)
        return owner and f"{owner}.{node.attr.value}"
    return node.value if type(node) is cst.Name else ""


def references(node: Node) -> Iterator[str]:
    """Yield the names that code uses, each with all its attributes."""
    stack = [node]
    while stack:
        current = stack.pop()
        if name := reference(current):
            yield name
        elif type(current) is cst.Attribute or type(current) is cst.Arg:
            stack.append(current.value)
        else:
            stack += children(current)


def first_name(name: str) -> str:
    return name.partition(".")[0]


def positional_arguments(call: cst.Call) -> list[cst.BaseExpression]:
    return [argument.value for argument in call.args if argument.keyword is None]


def keyword_argument(call: cst.Call, name: str) -> cst.BaseExpression | None:
    return next((argument.value for argument in call.args if reference(argument.keyword) == name), None)


def string_text(node: Node | None) -> str:
    """Return the text between the quotes of a plain string, and "" for any other node."""
    return node.raw_value if isinstance(node, cst.SimpleString) else ""


def elements_of(node: Node) -> list[Node]:
    """Return the values in a list, tuple or set that is written out, and nothing for any other expression."""
    return [element.value for element in getattr(node, "elements", ())]


def calls_in(node: Node) -> list[cst.Call]:
    return [inner for inner in walk(node) if type(inner) is cst.Call]


def is_generator(function: cst.FunctionDef) -> bool:
    return any(type(node) is cst.Yield for node in walk(function.body, SCOPES))


def scope_statements(block: Node, enter_definitions: bool = False) -> Iterator[Node]:
    """Yield the statements of a module or block, and those in their branches, without visiting any expression."""
    for statement in members(block):
        yield statement
        if enter_definitions or type(statement) not in DEFINITIONS:
            for inner in suites_of(statement):
                yield from scope_statements(inner, enter_definitions)


def suites_of(statement: Node) -> Iterator[Node]:
    """Yield the bodies of a compound statement and of its clauses."""
    body = getattr(statement, "body", None)
    if type(body) is cst.SimpleStatementSuite:
        yield body
    for clause in clauses(statement):
        if type(clause) is cst.IndentedBlock:
            yield clause
        else:
            yield from suites_of(clause)


def assignments(node: Node) -> list[tuple[Node, Node]]:
    """Return the targets that a node assigns to, each with its value."""
    if type(node) is cst.Assign:
        return [pair for target in node.targets for pair in _paired(target.target, node.value)]
    if (type(node) is cst.AnnAssign or type(node) is cst.NamedExpr) and node.value:
        return [(node.target, node.value)]
    return []


def _paired(target: Node, value: Node) -> list[tuple[Node, Node]]:
    if not isinstance(target, cst.Tuple | cst.List):
        return [(target, value)]
    if isinstance(value, cst.Tuple | cst.List) and len(value.elements) == len(target.elements):
        pairs = zip(target.elements, value.elements, strict=True)
        return [pair for left, right in pairs for pair in _paired(left.value, right.value)]
    return [pair for element in target.elements for pair in _paired(element.value, value)]


def bindings(node: Node) -> list[tuple[Node, Node]]:
    """Return the targets of an assignment, a loop or a `with` item, each with the expression that it comes from."""
    if type(node) is cst.For or type(node) is cst.CompFor:
        return [(cell, node.iter) for cell, _ in _paired(node.target, node)]
    if type(node) is cst.WithItem and node.asname:
        return _paired(node.asname.name, node.item)
    return assignments(node)


def is_literal(node: Node) -> bool:
    """Whether the value is written out in full, with no name or call in it."""
    return all(name in CONSTANTS for name in references(node))

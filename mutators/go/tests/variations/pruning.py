"""Makes a test compile again after statements were taken out of it. Its layout is left to gofmt."""

import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from mutators.edits import apply
from mutators.go.syntax.declarations import Declaration, declarations
from mutators.go.syntax.imports import line_removal
from mutators.go.syntax.nodes import callee, child, contains, identifiers
from mutators.go.syntax.source import Source, decode, parts, statements
from mutators.go.tests.values import names_and_values
from mutators.model import Edit

_WITHOUT_EFFECT = re.compile(
    r"len|cap|make|new|append|string|u?int\d*|float\d+|byte|rune|fmt\.(Sprint\w*|Errorf)|.*\.(String|Error|Len)"
    r"|(assert|require)\.New|(\w+\.)?New(Gomega)?WithT"
    r"|(strings|strconv|bytes|errors|reflect|cmp|math|path|filepath\.Join)(\..+)?"
)


def parse_function(file: Source, text: str) -> Declaration:
    """Parse the text of one function as if it and the imports were all of a file."""
    imports = "".join(f"import {file.text(imported.node)}\n" for imported in file.imports)
    data = f"package {file.package}\n{imports}{text}\n".encode("utf-8", "surrogateescape")
    return next(declarations(Source(file.path, data)))


def with_edits(function: Declaration, edits: Iterable[Edit]) -> Declaration:
    """Edit a function that `parse_function` gave."""
    return next(declarations(Source(function.source.path, apply(function.source.data, edits))))


def has_effect(source: Source, node: Node) -> bool:
    """Whether evaluating an expression may do more than give a value."""
    if node.type == "func_literal":
        return False
    if node.type == "call_expression" and not _WITHOUT_EFFECT.fullmatch(callee(source, node)):
        return True
    return node.type == "<-" or any(has_effect(source, part) for part in node.children)


def pruned(function: Declaration) -> Declaration:
    """Remove the variables that nothing reads, what only served them, and braces that serve nothing."""
    while edits := list(_blanked(function)) or list(_dropped(function, child(function.node, "body"))):
        function = with_edits(function, edits)
    return function


def _blanked(function: Declaration) -> Iterator[Edit]:
    for binding in function.scopes.bindings:
        if binding.must_be_read and not binding.reads and binding.declaration.type != "type_switch_statement":
            yield from (function.source.replace(name, "_") for name in (binding.node, *binding.uses))


def _dropped(function: Declaration, node: Node) -> Iterator[Edit]:
    """Yield edits that do not overlap: what is inside an edited node waits for the next pass."""
    if edit := _simpler(function, node):
        yield edit
    else:
        for part in parts(node):
            yield from _dropped(function, part)


def _simpler(function: Declaration, node: Node) -> Edit | None:
    source = function.source
    is_statement = bool(node.parent and node.parent.type == "statement_list")
    if node.type in ("short_var_declaration", "assignment_statement", "range_clause", "var_declaration"):
        declaration = parts(node)[0] if node.type == "var_declaration" else node
        names, values = names_and_values(declaration)
        if names and all(source.text(name) == "_" for name in names):
            if node.type == "range_clause":
                return source.replace(node, f"range {source.field(node, 'right')}")
            if is_statement and not any(has_effect(source, value) for value in values):
                return line_removal(source, node)
        bindings = [function.scopes.binding(name) for name in names if source.text(name) != "_"]
        if node.type == "short_var_declaration" and not any(own and own.declaration == node for own in bindings):
            return next(source.replace(token, "=") for token in node.children if token.type == ":=")
    elif node.type == "const_declaration" and not _is_used(function, node):
        return line_removal(source, node)
    elif is_statement and node.type == "block" and _can_lose_its_braces(function, node):
        inside = decode(source.data[node.start_byte + 1 : node.end_byte - 1]).strip()
        return source.replace(node, inside) if inside else line_removal(source, node)
    elif is_statement and node.type in ("if_statement", "for_statement") and _does_nothing(source, node):
        return line_removal(source, node)
    return None


def _is_used(function: Declaration, declaration: Node) -> bool:
    return any(binding.uses for binding in function.scopes.bindings if contains(declaration, binding.node))


def _can_lose_its_braces(function: Declaration, block: Node) -> bool:
    declared = {binding.name for binding in function.scopes.bindings if binding.scope == block}
    others = [statement for statement in parts(block.parent) if statement != block]
    parameters = child(function.node, "parameters")
    return declared.isdisjoint(identifiers(function.source, parameters, *others))


def _does_nothing(source: Source, statement: Node) -> bool:
    blocks = [part for part in parts(statement) if part.type == "block"]
    is_simple = all(part.type != "if_statement" for part in parts(statement))
    is_bounded = statement.type == "if_statement" or parts(statement)[0].type == "range_clause"
    return is_simple and is_bounded and not any(map(statements, blocks)) and not has_effect(source, statement)

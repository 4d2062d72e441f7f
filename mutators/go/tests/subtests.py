"""The names that Go gives to the subtests of a table's rows."""

import ast
import re
from collections import Counter

from tree_sitter import Node

from mutators.go.syntax.nodes import arguments, callee, child, contains, operator, unwrap
from mutators.go.syntax.source import Source, ancestors, find, parts
from mutators.go.tests.tables import Located, Row, Table
from mutators.go.tests.values import initial_value, may_write

_Value = str | int | Row | None  # None where syntax does not tell
_ESCAPES = {"\a": r"\a", "\b": r"\b"}
_VERB = re.compile(r"%[sdv]")


def subtest_names(table: Table) -> list[str | None]:
    """Return each row's subtest below the test, as in `group/last_page`, or None where that cannot be read."""
    owner, loop = table.loop
    runs = [call for call in find(loop, "call_expression") if _is_run(owner.source, call)]
    outermost = [run for run in runs if not any(other != run and contains(other, run) for other in runs)]
    if len(outermost) != 1:
        return [None] * len(table.rows)
    levels = [run for place in (*table.calls, Located(owner, outermost[0])) for run in _runs_around(place, loop)]
    names = [_name(table, index, levels) for index in range(len(table.rows))]
    counts = Counter(names)  # Go numbers namesakes in the order in which they run
    return [name if counts[name] == 1 else None for name in names]


def _is_run(source: Source, call: Node) -> bool:
    return call.type == "call_expression" and callee(source, call).endswith(".Run") and len(arguments(call)) == 2


def _runs_around(place: Located, loop: Node) -> list[Located | None]:
    """Return the calls of `Run` at and around a node, outermost first. None stands for a loop or another callback."""
    found: list[Located | None] = []
    for node in (place.node, *ancestors(place.node)):
        if _is_run(place.owner.source, node):
            found.append(Located(place.owner, node))
        elif node.type == "for_statement" and node != loop:
            found.append(None)
        elif node.type == "func_literal":
            call = node.parent.parent if node.parent else None
            if not call or not _is_run(place.owner.source, call):
                found.append(None)
    return found[::-1]


def _name(table: Table, index: int, levels: list[Located | None]) -> str | None:
    names = []
    for run in levels:
        name = _evaluate(table, index, Located(run.owner, arguments(run.node)[0])) if run else None
        if not name or not isinstance(name, str):
            return None
        names.append(_rewritten(name))
    return "/".join(names)


def _rewritten(name: str) -> str:
    """Return a name as the `testing` package rewrites it."""
    characters = []
    for character in name:
        if character.isspace() and not "\x1c" <= character <= "\x1f":
            characters.append("_")
        elif character.isprintable():
            characters.append(character)
        elif "\x80" <= character <= "\xff":
            characters.append(f"\\u{ord(character):04x}")
        else:
            characters.append(_ESCAPES.get(character) or ascii(character)[1:-1])
    return "".join(characters)


def _evaluate(table: Table, index: int, expression: Located) -> _Value:
    """Return what an expression gives while the loop is at this row."""
    owner, node = expression.owner, unwrap(expression.node)

    def value_of(part: Node) -> _Value:
        return _evaluate(table, index, Located(owner, part))

    if node.type == "identifier":
        return _variable(table, index, Located(owner, node))
    if node.type == "selector_expression":
        row = value_of(child(node, "operand"))
        return (
            _constant(table.source, row.fields.get(owner.source.field(node, "field"))) if isinstance(row, Row) else None
        )
    if node.type == "index_expression":
        is_table = owner.source.field(node, "operand") == owner.source.field(parts(table.loop.node)[0], "right")
        return _element(table, index) if is_table and value_of(child(node, "index")) == _key(table, index) else None
    if operator(node) == "+" and node.type == "binary_expression":
        left, right = value_of(child(node, "left")), value_of(child(node, "right"))
        return left + right if isinstance(left, str) and isinstance(right, str) else None
    if node.type == "call_expression":
        return _formatted(callee(owner.source, node), [value_of(argument) for argument in arguments(node)])
    return _constant(owner.source, node)


def _variable(table: Table, index: int, name: Located) -> _Value:
    binding = name.owner.scopes.binding(name.node)
    if not binding or any(may_write(use) for use in binding.uses):
        return None
    if binding.declaration.parent == table.loop.node:
        is_key = binding.node == parts(child(binding.declaration, "left"))[0]
        return _key(table, index) if is_key else _element(table, index)
    value = initial_value(binding.declaration, binding.node)
    return _evaluate(table, index, Located(name.owner, value)) if value else None


def _key(table: Table, index: int) -> _Value:
    key = table.rows[index].key
    return _constant(table.source, key) if key else index


def _element(table: Table, index: int) -> _Value:
    row = table.rows[index]
    return row if row.fields else _constant(table.source, row.value)


def _formatted(function: str, given: list[_Value]) -> str | None:
    """Return what a call gives that only formats its arguments. A number may be of a type with a `String` method."""
    if not given or not all(isinstance(value, str | int) for value in given):
        return None
    if function == "strconv.Itoa":
        return str(given[0])
    layout, *values = given
    if function != "fmt.Sprintf" or not isinstance(layout, str):
        return None
    verbs = _VERB.findall(layout)
    if not len(verbs) == len(values) == layout.count("%"):
        return None
    if any((verb == "%d") != isinstance(value, int) for verb, value in zip(verbs, values, strict=True)):
        return None
    return _VERB.sub("%s", layout) % tuple(values)


def _constant(source: Source, node: Node | None) -> str | int | None:
    text = source.text(node)
    if node and node.type == "raw_string_literal":
        return text[1:-1].replace("\r", "")
    # Go and Python agree on these escapes. `\xff` is a byte in one and a character in the other.
    if re.fullmatch(r'"([^\\"\ud800-\udfff]|\\[abfnrtv\\"]|\\u[0-9a-fA-F]{4}|\\x[0-7][0-9a-fA-F])*"', text):
        return str(ast.literal_eval(text))
    return int(text) if re.fullmatch(r"0|-?[1-9]\d*", text) else None

"""Whether a test demands an error."""

import re
from collections.abc import Iterable, Sequence

from tree_sitter import Node

from mutators.go.syntax.nodes import any_contains, arguments, callee, child, operator, unwrap
from mutators.go.syntax.source import Source
from mutators.go.tests.checks.reading import Reading
from mutators.go.tests.tables import Row, Table

_ERROR_NAME = re.compile(r"(^|[._])err(or)?s?($|[A-Z\d_])|Err(or)?s?($|[A-Z\d_])")
_NO_ERROR = re.compile(r'|nil|false|""|0|(\w+\.)?(NoError|Nil)|(?i:.*(no|nil)_?err.*)')
_DEMANDS = re.compile(r"(Error|EqualError|ErrorIs|ErrorAs|ErrorContains)f?")


def demands_error(source: Source, reading: Reading, tables: Sequence[Table]) -> bool:
    """Whether a check needs an error. In the loop of a table that has a column for it, the rows decide."""
    deciding = [table for table in tables if _error_columns(table)]
    if any(rows_demand_error(table, table.rows) for table in deciding):
        return True
    loops = [table.loop.node for table in deciding if table.loop.owner.source.path == source.path]
    if any(_is_demand(source, node) for node, _ in reading.assertions if not any_contains(loops, node)):
        return True
    return not deciding and any(demands_error(helper.source, inner, ()) for helper, inner, _ in reading.helpers)


def rows_demand_error(table: Table, rows: Iterable[Row]) -> bool | None:
    """Whether one of these rows asks for an error, as `wantErr: true` does. None if the table has no such column."""
    if not (columns := _error_columns(table)):
        return None
    return any(not _NO_ERROR.fullmatch(table.source.text(row.fields.get(name))) for row in rows for name in columns)


def _error_columns(table: Table) -> list[str]:
    names = table.columns or dict.fromkeys(name for row in table.rows for name in row.fields)
    columns = [name for name in names if _ERROR_NAME.search(name) and not _NO_ERROR.fullmatch(name)]
    # Beside `wantErr`, a column such as `storeErr` is an input.
    return [name for name in columns if re.match(r"(?i)want|exp|should", name)] or columns


def _is_demand(source: Source, assertion: Node) -> bool:
    """Whether a check fails when the error is nil. It is an assertion, or the condition under which a test fails."""
    node = unwrap(assertion)
    sign = operator(node)
    if sign == "||":
        return any(_is_demand(source, child(node, side)) for side in ("left", "right"))
    if sign in ("==", "!="):
        left, right = source.field(node, "left"), source.field(node, "right")
        return bool(_ERROR_NAME.search(left) and (right == "nil" if sign == "==" else _ERROR_NAME.search(right)))
    if sign == "!":
        return _matches_error(source, child(node, "operand"))
    if node.type != "call_expression":
        return False
    method, given = callee(source, node).rpartition(".")[2], arguments(node)
    if method in ("To", "Should", "ToNot", "NotTo", "ShouldNot"):
        matchers = ("HaveOccurred", "MatchError") if method in ("To", "Should") else ("Succeed",)
        return any(callee(source, matcher).endswith(matchers) for matcher in given[:1])
    if method in ("NotNil", "NotNilf"):
        return any(_ERROR_NAME.search(source.text(value)) for value in given[:2] if value.type == "identifier")
    if method in ("True", "Truef"):
        return any(_matches_error(source, value) for value in given[:2])
    return bool(_DEMANDS.fullmatch(method))


def _matches_error(source: Source, node: Node) -> bool:
    is_match = callee(source, unwrap(node)) in ("errors.Is", "errors.As")
    return is_match and all(source.text(argument) != "nil" for argument in arguments(unwrap(node)))

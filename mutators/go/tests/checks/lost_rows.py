"""Tables whose rows, or whose expected values, never meet a check."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import arguments, callee, child, contains, declared_names, header_lines
from mutators.go.syntax.platforms import constraint
from mutators.go.syntax.scopes import Binding
from mutators.go.syntax.source import find, parts, statements
from mutators.go.tests.package import PackageUnderTest
from mutators.go.tests.tables import EXPECTATION, Table, row_type
from mutators.go.tests.values import initial_value
from mutators.model import Check
from mutators.prose import code


def lost_rows(function: Declaration, table: Table, package: PackageUnderTest) -> Iterator[Check]:
    """Yield the dead checks of a table whose loop stands in this function."""
    variables = [binding for binding in function.scopes.bindings if binding.declaration.parent == table.loop.node]
    if (
        len(table.rows) > 1
        and not package.has_go(22)
        and "go1." not in function.source.text(constraint(function.source))
    ):
        yield from _last_row_only(function, table.loop.node, variables)
    yield from _unread_columns(function, table, variables)


def _last_row_only(function: Declaration, loop: Node, variables: list[Binding]) -> Iterator[Check]:
    """Before Go 1.22, a parallel subtest goes on only when the loop has ended, and sees its variable as it is then."""
    source = function.source
    for statement in statements(child(loop, "body")):
        call = parts(statement)[0] if statement.type == "expression_statement" else statement
        if not callee(source, call).endswith(".Run") or not arguments(call):
            continue
        body = arguments(call)[-1].child_by_field_name("body")
        pauses = [line for line in statements(body) if re.fullmatch(r"\w+\.Parallel\(\)", source.text(line))]
        for variable in variables if body and pauses else ():
            if any(pauses[0].end_byte <= use.start_byte < call.end_byte for use in variable.uses):
                reason = f"tries only the last row, as its parallel subtests share {code(variable.name)} before Go 1.22"
                advice = f"Begin the loop with `{variable.name} := {variable.name}`."
                text = f"{source.field(call, 'function')}({source.text(arguments(call)[0])}, …)"
                yield Check(header_lines(source, statement), text, dead=reason, advice=advice)
                break


def _unread_columns(function: Declaration, table: Table, variables: list[Binding]) -> Iterator[Check]:
    source, struct = function.source, row_type(table.literal.node)
    if not struct or struct.type != "struct_type" or table.literal.owner is not function:
        return
    holders = [binding for binding in function.scopes.bindings if _holds(binding, table)]
    if any(not contains(parts(table.loop.node)[0], use) for holder in holders for use in holder.uses):
        return
    if not variables or not all(_only_gives_fields(function, variable) for variable in variables):
        return
    read = {source.field(selector, "field") for selector in find(function.node, "selector_expression")}
    for field in parts(parts(struct)[0]):
        for name in map(source.text, declared_names(field)):
            values = {source.text(row.fields.get(name)) for row in table.rows}
            if EXPECTATION.fullmatch(name) and name not in read and values - {"", '""', "nil", "false"}:
                reason, advice = "is a column of the table that nothing reads", "Compare the result with it."
                yield Check(source.lines(field), name, dead=reason, advice=advice)


def _holds(binding: Binding, table: Table) -> bool:
    return initial_value(binding.declaration, binding.node) == table.literal.node


def _only_gives_fields(function: Declaration, variable: Binding) -> bool:
    """Whether a loop's variable is never handed on whole, except to a copy such as `tc := tc`."""
    for use in variable.uses:
        copies = [other for other in function.scopes.bindings if initial_value(other.declaration, other.node) == use]
        is_selected = use.parent and use.parent.type == "selector_expression"
        if not is_selected and not (copies and _only_gives_fields(function, copies[0])):
            return variable.node == parts(child(variable.declaration, "left"))[0]  # an index or a key
    return True

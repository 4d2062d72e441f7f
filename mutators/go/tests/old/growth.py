"""Whether test code only gained rows and checks, and so still asks for all that it did."""

import re
from collections import Counter
from collections.abc import Sequence

from tree_sitter import Node

from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import callee, contains, shape
from mutators.go.syntax.source import find, parts
from mutators.go.tests.collection import expected_output
from mutators.go.tests.skips import ways_out
from mutators.go.tests.tables import Table

_CHECKS = re.compile(r"(assert|require)\.\w+|.*\.(Errorf?|Fatalf?|Fail(Now)?|Run|To|ToNot|NotTo|Should(Not)?|Logf?)")


def only_grew(old: Declaration, new: Declaration, tables: Sequence[Table]) -> bool:
    """`tables` are those of the test in question, at head."""
    if expected_output(old) != expected_output(new):
        return False
    if old.shape == new.shape:
        return True
    # A loop that skips may be going through a list of known failures.
    cases = [table for table in tables if table.columns or not any(ways_out(table.loop.owner.source, table.loop.node))]
    bodies = {table.body.byte_range for table in cases if table.source.path == new.source.path}
    pending = [(old.node, new.node)]
    while pending:
        before, after = pending.pop()
        if shape(old.source, before) == shape(new.source, after):
            continue
        if after.byte_range in bodies and after.type == "literal_value":
            old_rows = Counter(shape(old.source, row) for row in parts(before))
            if old_rows - Counter(shape(new.source, row) for row in parts(after)):
                return False
            continue
        kept = _without_new_checks(old, before, new, after) if after.type == "statement_list" else parts(after)
        if before.type != after.type or not kept or len(parts(before)) != len(kept) or _signs(before) != _signs(after):
            return False
        pending += zip(parts(before), kept, strict=True)
    return True


def _signs(node: Node) -> list[str]:
    return [token.type for token in node.children if not token.is_named and token.type not in (",", ";", "\n")]


def _without_new_checks(old: Declaration, before: Node, new: Declaration, after: Node) -> list[Node]:
    """Return a block's statements without as many of its new checks as it has grown by, the last ones first."""
    old_statements = {shape(old.source, statement) for statement in parts(before)}
    kept = parts(after)
    for statement in reversed(parts(after)):
        is_new = shape(new.source, statement) not in old_statements
        if len(kept) > len(parts(before)) and is_new and _only_checks(new, statement, old.identifiers):
            kept.remove(statement)
    return kept


def _only_checks(function: Declaration, statement: Node, old_names: set[str]) -> bool:
    """Whether a statement checks or declares a new variable, and neither leaves nor assigns to an outer one."""
    source = function.source
    if any(ways_out(source, statement)):
        return False
    for assignment in find(statement, "assignment_statement"):
        for name in find(parts(assignment)[0], "identifier"):
            binding = function.scopes.binding(name)
            if source.text(name) != "_" and not (binding and contains(statement, binding.node)):
                return False
    if statement.type == "short_var_declaration":
        return not {source.text(name) for name in parts(parts(statement)[0])} & old_names - {"_", "err"}
    return any(_CHECKS.fullmatch(callee(source, call)) for call in find(statement, "call_expression"))

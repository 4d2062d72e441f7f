"""The checks, rows and values that a test has lost and gained, as short texts."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import COMPOUND, callee, opening
from mutators.go.syntax.source import Source, decode, find, parts
from mutators.go.tests.collection import expected_output
from mutators.go.tests.tables import Table

_SIMPLE = ("expression_statement", "short_var_declaration", "assignment_statement", "var_spec", "const_spec")
_JUMPS = ("return_statement", "continue_statement")
_ELEMENTS = ("keyed_element", "literal_element")
_ONLY_WORDS = re.compile(r"(t|tb|\w+\.T)\.(Errorf?|Fatalf?|Fail(Now)?|Logf?|Helper|Parallel)")


def lost_and_gained(
    before: Sequence[Declaration], after: Sequence[Declaration]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    old, new = (Counter(piece for found in side for piece in _pieces(found)) for side in (before, after))
    return tuple(old - new), tuple(new - old)


def drops_rows(lost: Sequence[str], before: Sequence[Table], after: Sequence[Table]) -> bool:
    """Whether all that a test has lost lies in rows, none of which has become a new row with some of its values."""
    old, new = _cells_by_row(before), _cells_by_row(after)
    dropped, gained = old.keys() - new.keys(), new.keys() - old.keys()
    if not lost or not all(any(piece in row for row in dropped) for piece in lost):
        return False
    return all(old[row].isdisjoint(new[other]) for row in dropped for other in gained)


def _cells_by_row(tables: Sequence[Table]) -> dict[str, set[str]]:
    return {
        _one_line(table.source.text(row.node)): set(map(table.source.text, [*row.fields.values(), row.key])) - {""}
        for table in tables
        for row in table.rows
    }


def is_report(source: Source, node: Node) -> bool:
    """Whether a node is a call such as `t.Errorf`, which words a failure and decides nothing."""
    return node.type == "call_expression" and bool(_ONLY_WORDS.fullmatch(callee(source, node)))


def _pieces(declaration: Declaration) -> Iterator[str]:
    """Yield its simple statements and the headers of the others. A literal of many lines comes element by element."""
    source = declaration.source
    pending = [declaration.node]
    while pending:
        node = pending.pop()
        inside = parts(node)
        if node.type == "expression_statement" and is_report(source, inside[0]):
            continue
        if node.type in (*_SIMPLE, *_JUMPS, *_ELEMENTS) and not _is_long(node):
            yield _one_line(source.text(node))
            continue
        if node.type in COMPOUND and (brace := opening(node)):
            header = [part for part in inside if part.end_byte <= brace.start_byte]
            if not any(_is_long(part) for part in header):
                yield _one_line(decode(source.data[node.start_byte : brace.start_byte]))
                inside = inside[len(header) :]
        pending += reversed(inside)
    if output := expected_output(declaration):
        yield " ".join(output)


def _is_long(node: Node) -> bool:
    return any(inner.start_point[0] < inner.end_point[0] for inner in find(node, "literal_value", "func_literal"))


def _one_line(text: str) -> str:
    return " ".join(text.split())

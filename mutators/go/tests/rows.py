"""The rows that a change adds to, or edits in, the tables of an old test."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import Shape, any_contains, shape, tokens
from mutators.go.tests.subtests import subtest_names
from mutators.go.tests.tables import Row, Table


class ChangedRow(NamedTuple):
    table: Table
    row: Row
    name: str | None  # of its subtest
    edited: bool  # it takes the place of an old row


def changed_rows(before: Sequence[Table], after: Sequence[Table]) -> Iterator[ChangedRow]:
    old = Counter(_content(table, row) for table in before for row in table.rows)
    lost = (old - Counter(_content(table, row) for table in after for row in table.rows)).total()
    old_names = {name for table in before for name in subtest_names(table)}
    names = [subtest_names(table) for table in after]
    renamed_or_lost = len(old_names - {name for own in names for name in own})
    for table, own in zip(after, names, strict=True):
        for row, name in zip(table.rows, own, strict=True):
            content = _content(table, row)
            old[content] -= 1
            if old[content] >= 0:
                continue
            if name and name in old_names:
                edited = True
            elif name:
                edited, renamed_or_lost = renamed_or_lost > 0, renamed_or_lost - 1
            else:
                edited, lost = lost > 0, lost - 1
            yield ChangedRow(table, row, name, edited)


def _content(table: Table, row: Row) -> frozenset[tuple[str, Shape]]:
    """Return what is equal for two rows that differ only in layout, or in whether they name their fields."""
    values = {"key": row.key} | {f".{name}": value for name, value in (row.fields or {"": row.value}).items()}
    return frozenset((name, shape(table.source, value)) for name, value in values.items())


def without_rows(declaration: Declaration, tables: Sequence[Table]) -> Shape:
    """Return the shape of a declaration with these tables emptied."""
    bodies = [table.body for table in tables if table.source.data == declaration.source.data]
    texts = zip(tokens(declaration.node), declaration.shape, strict=True)
    return tuple(text for token, text in texts if not any_contains(bodies, token))

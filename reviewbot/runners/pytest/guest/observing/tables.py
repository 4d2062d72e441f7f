"""Finds what a call has changed in a table of Django's database, whichever statements it took."""

from __future__ import annotations

import re
from contextlib import closing, suppress
from typing import Any

_WRITE = re.compile(r'\s*(?:INSERT(?: OR \w+| IGNORE)? INTO|UPDATE|DELETE FROM) (["`]?\w+["`]?)\s', re.IGNORECASE)
_MOST_ROWS = 200

_Rows = dict[Any, dict[str, Any]]  # by the first column, which Django makes the key


def table_written_by(statement: object) -> str | None:
    found = _WRITE.match(statement) if type(statement) is str else None
    return found[1] if found else None


class Table:
    """This is made before the call's first write to the table."""

    def __init__(self, connection: Any, quoted_name: str) -> None:
        self._connection, self._quoted_name = connection, quoted_name
        self.name = quoted_name.strip('"`')
        self._before = self._rows()

    def changes(self) -> list[object]:
        """List each new row, the new values of each changed row, and a word for each deleted one."""
        before, after = self._before, self._rows()
        if before is None or after is None:
            return []
        changed = (
            {column: value for column, value in row.items() if key not in before or before[key][column] != value}
            for key, row in after.items()
        )
        return [*filter(None, changed), *("deleted" for key in before if key not in after)]

    def _rows(self) -> _Rows | None:
        """Read past Django's own cursor, whose queries a test may count."""
        with suppress(Exception), closing(self._connection.create_cursor()) as cursor:
            cursor.execute(f"SELECT * FROM {self._quoted_name} LIMIT {_MOST_ROWS}")
            columns, rows = [column[0] for column in cursor.description], cursor.fetchall()
            if len(rows) < _MOST_ROWS:
                return {row[0]: dict(zip(columns, row)) for row in rows}
        return None

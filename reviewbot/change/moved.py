"""Which lines of a change are old code in a new place. Their tests are as good as they were before it."""

import re
from collections import Counter
from collections.abc import Sequence

from mutators.model import ChangedFile

# Moving code changes its indentation, and often what the object that it works on is called. Strings stay.
_INCIDENTAL = re.compile(rb"""("[^"]*"|'[^']*')|\s+|\b\w+\.(?=[A-Za-z_])""")


def moved_lines(files: Sequence[ChangedFile]) -> set[tuple[str, int]]:
    """By path and number, each line that the files hold no more often than they did. A copy is new."""
    before = Counter(line for file in files for line in _lines(file.base))
    heads = {file.path: _lines(file.head) for file in files}
    now = Counter(line for lines in heads.values() for line in lines)
    return {
        (path, at) for path, lines in heads.items() for at, line in enumerate(lines, 1) if now[line] <= before[line]
    }


def _lines(content: bytes | None) -> list[bytes]:
    return [_INCIDENTAL.sub(rb"\1", line) for line in (content or b"").split(b"\n")]

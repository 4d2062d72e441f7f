"""Some lines of a change are old code in a new place. Their tests are as good as they were before it."""

import re
from collections import Counter
from collections.abc import Sequence

from mutators.model import ChangedFile

# Moving code changes its indentation, and often what the object that it works on is called. Strings stay.
_INCIDENTAL = re.compile(rb"""("[^"]*"|'[^']*')|\s+|\b\w+\.(?=[A-Za-z_])""")


def moved_lines(files: Sequence[ChangedFile]) -> set[tuple[str, int]]:
    """Return the path and number of each line that the files hold no more often than before. A copied line is new."""
    heads = {file.path: _normalised_lines(file.head) for file in files}
    count_at_base = Counter(line for file in files for line in _normalised_lines(file.base))
    count_at_head = Counter(line for lines in heads.values() for line in lines)
    moved = set()
    for path, lines in heads.items():
        for number, line in enumerate(lines, 1):
            if count_at_head[line] <= count_at_base[line]:
                moved.add((path, number))
    return moved


def _normalised_lines(content: bytes | None) -> list[bytes]:
    return [_INCIDENTAL.sub(rb"\1", line) for line in (content or b"").split(b"\n")]

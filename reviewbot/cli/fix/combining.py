"""Each fix was proved alone. This makes the edits of several fit together in one test file."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations

from mutators.edits import overlap
from mutators.model import Edit, Edits

_IMPORT = re.compile(rb'\s*(?:import \S.*|from \S+ import [^(]+|(?:\w+ )?"[^"]+")\s*')
_DECLARED = re.compile(rb"^(?:package|func|def|async def|class) \w+", re.MULTILINE)
_WORDS = re.compile(rb"\w+|\W")


def combinable(edits: Edits, read: Callable[[str], bytes | None]) -> Edits:
    """Cut a fix's edits into pieces with the same result, of which another fix can share some."""
    return tuple(piece for edit in edits for piece in _pieces(edit, read(edit.path) or b""))


def in_order(edits: Iterable[Edit]) -> list[Edit]:
    """Order insertions so that a check for a file's last test comes before the tests that are added after that."""

    def indentation(edit: Edit) -> int:
        text = edit.text.lstrip(b"\r\n")
        return len(text) - len(text.lstrip(b" \t"))

    return sorted(edits, key=lambda edit: (edit.path, edit.start, edit.end, -indentation(edit)))


def clash(edits: Edits) -> bool:
    """Tell whether these edits change the same text, or would define one name twice."""
    for one, other in combinations(set(edits), 2):
        if one.path == other.path and set(_DECLARED.findall(one.text)) & set(_DECLARED.findall(other.text)):
            return True
    return overlap(edits)


def _pieces(edit: Edit, source: bytes) -> Iterator[Edit]:
    old, lines = source[edit.start : edit.end], edit.text.splitlines(keepends=True)
    if lines and not old and all(map(_IMPORT.fullmatch, lines)):
        yield from (Edit(edit.path, edit.start, edit.end, line) for line in lines)
    elif len(lines) == 1 and _IMPORT.fullmatch(old) and _IMPORT.fullmatch(edit.text):
        yield _added_names(edit, old)
    else:
        yield edit


def _added_names(edit: Edit, old: bytes) -> Edit:
    """Narrow the edit of an import to what it inserts, if that is all that it does."""
    added = len(edit.text) - len(old)
    for word in reversed(list(_WORDS.finditer(old))):
        at = word.start()
        if added > 0 and edit.text[:at] + edit.text[at + added :] == old:
            return Edit(edit.path, edit.start + at, edit.start + at, edit.text[at : at + added])
    return edit

"""Lays out a fix with gofmt."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import accumulate

from mutators.edits import apply, by_path
from mutators.model import Edit, Edits
from reviewbot.change.copy import Copy
from reviewbot.change.patches import changed_lines
from reviewbot.runners.go.toolchain import Toolchain


def formatted(edits: Edits, copy: Copy, toolchain: Toolchain) -> Edits:
    """Return edits of whole lines. Where gofmt would change a file even without the fix, those lines stay."""
    result: list[Edit] = []
    for path, own in by_path(edits).items():
        original = (copy.root / path).read_bytes()
        before, after = toolchain.gofmt(copy, original), toolchain.gofmt(copy, apply(original, own))
        moved = None if before is None or after is None else list(_carried_over(path, original, before, after))
        result += own if moved is None or None in moved else filter(None, moved)
    return tuple(result)


def _carried_over(path: str, original: bytes, before: bytes, after: bytes) -> Iterator[Edit | None]:
    """Yield what tells two formatted versions apart as edits of the original, or None for a place that it lacks."""
    lines, old, new = (data.splitlines(keepends=True) for data in (original, before, after))
    offsets = [0, *accumulate(map(len, lines))]
    places = {len(old): len(lines)}  # from a line of `before` to that of the original
    for block in SequenceMatcher(None, _without_blanks(old), _without_blanks(lines)).get_matching_blocks():
        places |= {block.a + step: block.b + step for step in range(block.size + 1)}
    newline = b"\r\n" if b"\r\n" in original else b"\n"
    for start, end, new_start, new_end in changed_lines(old, new):
        text = b"".join(new[new_start:new_end]).replace(b"\n", newline)
        is_known = start in places and end in places
        yield Edit(path, offsets[places[start]], offsets[places[end]], text) if is_known else None


def _without_blanks(lines: list[bytes]) -> list[bytes]:
    return [b"".join(line.split()) for line in lines]

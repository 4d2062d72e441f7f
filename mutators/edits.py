"""Applying and combining edits."""

from collections.abc import Iterable
from itertools import pairwise

from mutators.model import Edit


def apply(source: bytes, edits: Iterable[Edit]) -> bytes:
    """Return one file with its edits made. An edit that is given twice, such as a shared import, is made once."""
    pieces, position = [], 0
    for edit in _in_order(edits):
        if edit.start < position:
            raise ValueError(f"edits overlap at byte {edit.start} of {edit.path}")
        pieces += [source[position : edit.start], edit.text]
        position = edit.end
    return b"".join([*pieces, source[position:]])


def overlap(edits: Iterable[Edit]) -> bool:
    return any(one.path == other.path and other.start < one.end for one, other in pairwise(_in_order(edits)))


def by_path(edits: Iterable[Edit]) -> dict[str, list[Edit]]:
    grouped: dict[str, list[Edit]] = {}
    for edit in _in_order(edits):
        grouped.setdefault(edit.path, []).append(edit)
    return grouped


def _in_order(edits: Iterable[Edit]) -> list[Edit]:
    """Sort edits by place and drop repeats. Insertions at one place keep the order in which they were given."""
    return sorted(dict.fromkeys(edits), key=lambda edit: (edit.path, edit.start, edit.end))

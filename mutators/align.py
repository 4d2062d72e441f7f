"""Lining up the old and the new version of a sequence of siblings, in any language."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from difflib import SequenceMatcher
from typing import TypeVar

T = TypeVar("T")
MOST_COMPARISONS = 10_000  # between two unchanged siblings; past it, what lies there counts as rewritten


def align(
    old: Sequence[T],
    new: Sequence[T],
    fingerprint: Callable[[T], Hashable],
    similarity: Callable[[T, T], float],
) -> list[tuple[T | None, T | None]]:
    """Return every sibling once, in order: (old, new) for a pair, (old, None) if deleted, (None, new) if added.

    Equal fingerprints pair first. What lies between them pairs for the greatest total similarity, where 0 means
    "never". Between two pairs, the deleted come before the added.
    """
    rows: list[tuple[T | None, T | None]] = []
    i = j = 0
    equal = _equal_pairs([fingerprint(item) for item in old], [fingerprint(item) for item in new])
    for next_i, next_j in [*equal, (len(old), len(new))]:
        rows += _similar(old[i:next_i], new[j:next_j], similarity)
        if next_i < len(old):
            rows.append((old[next_i], new[next_j]))
        i, j = next_i + 1, next_j + 1
    return rows


def resemblance(one: Iterable[Hashable], other: Iterable[Hashable]) -> float:
    """Return the share of tokens that two pieces of code have in common, from 0 to 1."""
    first, second = Counter(one), Counter(other)
    total = first.total() + second.total()
    return 2 * (first & second).total() / total if total else 1.0


def shared_ends(one: Sequence[object], other: Sequence[object]) -> tuple[int, int]:
    """Count the items that two sequences share at their start, and those of the rest that they share at their end."""
    shortest = min(len(one), len(other))
    start = end = 0
    while start < shortest and one[start] == other[start]:
        start += 1
    while start + end < shortest and one[-1 - end] == other[-1 - end]:
        end += 1
    return start, end


def _equal_pairs(old: list[Hashable], new: list[Hashable]) -> list[tuple[int, int]]:
    # The shared ends go first: they are most of the input, and the matcher is quadratic on repeated items.
    start, end = shared_ends(old, new)
    blocks = SequenceMatcher(None, old[start : len(old) - end], new[start : len(new) - end]).get_matching_blocks()
    return [
        *((k, k) for k in range(start)),
        *((start + i + k, start + j + k) for i, j, size in blocks for k in range(size)),
        *((len(old) - k, len(new) - k) for k in range(end, 0, -1)),
    ]


def _similar(
    old: Sequence[T], new: Sequence[T], similarity: Callable[[T, T], float]
) -> list[tuple[T | None, T | None]]:
    pairs = _best_pairs(old, new, similarity) if 0 < len(old) * len(new) <= MOST_COMPARISONS else []
    rows: list[tuple[T | None, T | None]] = []
    i = j = 0
    for next_i, next_j in [*pairs, (len(old), len(new))]:
        rows += [(item, None) for item in old[i:next_i]]
        rows += [(None, item) for item in new[j:next_j]]
        if next_i < len(old):
            rows.append((old[next_i], new[next_j]))
        i, j = next_i + 1, next_j + 1
    return rows


def _best_pairs(old: Sequence[T], new: Sequence[T], similarity: Callable[[T, T], float]) -> list[tuple[int, int]]:
    """Return the indices of the pairs, none crossing another, that have the greatest total similarity."""
    scores = [[similarity(before, after) for after in new] for before in old]
    # best[i][j] is the greatest total for old[i:] and new[j:].
    best = [[0.0] * (len(new) + 1) for _ in range(len(old) + 1)]
    for i in reversed(range(len(old))):
        for j in reversed(range(len(new))):
            best[i][j] = max(best[i + 1][j], best[i][j + 1], scores[i][j] + best[i + 1][j + 1])
    pairs, i, j = [], 0, 0
    while i < len(old) and j < len(new):
        if scores[i][j] > 0 and best[i][j] == scores[i][j] + best[i + 1][j + 1]:
            pairs.append((i, j))
            i, j = i + 1, j + 1
        elif best[i][j] == best[i + 1][j]:
            i += 1
        else:
            j += 1
    return pairs

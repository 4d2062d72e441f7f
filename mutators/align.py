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
    """Every sibling once, in order: (old, new) for a pair, (old, None) if deleted, (None, new) if added.

    Equal fingerprints pair first. What lies between them pairs for the greatest total similarity, where 0 means
    "never". Between two pairs, the deleted come before the added.
    """
    rows: list[tuple[T | None, T | None]] = []
    i = j = 0
    for next_i, next_j in [*_equal([*map(fingerprint, old)], [*map(fingerprint, new)]), (len(old), len(new))]:
        rows += _similar(old[i:next_i], new[j:next_j], similarity)
        if next_i < len(old):
            rows.append((old[next_i], new[next_j]))
        i, j = next_i + 1, next_j + 1
    return rows


def resemblance(one: Iterable[Hashable], other: Iterable[Hashable]) -> float:
    """The share of tokens that two pieces of code have in common, from 0 to 1."""
    first, second = Counter(one), Counter(other)
    total = first.total() + second.total()
    return 2 * (first & second).total() / total if total else 1.0


def _equal(old: list[Hashable], new: list[Hashable]) -> list[tuple[int, int]]:
    # The common ends go first: they are most of the input, and the matcher is quadratic on repeated items.
    shortest = min(len(old), len(new))
    start = next((k for k in range(shortest) if old[k] != new[k]), shortest)
    end = next((k for k in range(shortest - start) if old[-1 - k] != new[-1 - k]), shortest - start)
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
    scores = [[similarity(before, after) for after in new] for before in old]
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

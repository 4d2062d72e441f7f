"""Bisection, for work that is cheap to try on many items at once and that a few of them can spoil."""

from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def bisect(items: Sequence[Item], attempt: Callable[[list[Item]], list[Answer] | None]) -> list[Answer]:
    """Attempt all items together, and wherever that returns None, each half in turn. Join the answers.

    An item that fails alone adds nothing to them.
    """
    if not items:
        return []
    answers = attempt(list(items))
    if answers is not None or len(items) == 1:
        return answers or []
    middle = len(items) // 2
    return bisect(items[:middle], attempt) + bisect(items[middle:], attempt)


def largest(items: Sequence[Item], is_allowed: Callable[[list[Item]], bool]) -> list[Item]:
    """Return an allowed subset that no further item can join. Earlier items are preferred."""
    kept: list[Item] = []

    def keep(part: list[Item]) -> list[Item] | None:
        if not is_allowed(kept + part):
            return None
        kept.extend(part)
        return part

    return bisect(items, keep)


def smallest(items: Sequence[Item], suffices: Callable[[list[Item]], bool]) -> list[Item]:
    """Return a subset that suffices and has nothing to spare, given that all items do and that no items do not."""

    def without(spare: list[Item]) -> list[Item]:
        return [item for item in items if item not in spare]

    needed = without(largest(items[::-1], lambda spare: len(spare) < len(items) and suffices(without(spare))))
    # An item may have been kept for the sake of one that was dropped after it.
    return smallest(needed, suffices) if len(needed) < len(items) else needed

"""Delta debugging."""

from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def smallest(items: Sequence[Item], suffices: Callable[[list[Item]], bool]) -> list[Item]:
    """A subset that suffices and has nothing to spare, given that all of `items` do and that none does not."""

    def needed(kept: list[Item], rest: list[Item]) -> list[Item]:
        if len(rest) <= 1:
            return rest
        front, back = rest[: len(rest) // 2], rest[len(rest) // 2 :]
        for half in (front, back):
            if suffices(kept + half):
                return needed(kept, half)
        back = needed(kept + front, back)
        return needed(kept + back, front) + back

    return needed([], list(items))

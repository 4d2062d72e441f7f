"""Merges sources so that a limit on the result starves none of them."""

from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from typing import Any, TypeVar

Item = TypeVar("Item")

_ENDED: Any = object()


def in_turn(*sources: Iterable[Item]) -> Iterator[Item]:
    """Yield the first item of each source, then the second of each, and so on."""
    return (item for item in chain.from_iterable(zip_longest(*sources, fillvalue=_ENDED)) if item is not _ENDED)

"""Recognises, in any language, a decision whose two arms changed places. Only as a whole is it the old code again."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from mutators.align import resemblance

_LEAST_RESEMBLANCE = 0.6  # of an arm to what it became
MOST_FORKS = 30  # that are looked at in one block, as each is compared with every other


@dataclass(frozen=True, eq=False)
class Fork:
    """A condition and the tokens of its two arms. After an early return, the second arm is the rest of the block."""

    place: int  # of its statement in the block
    condition: Hashable
    taken: tuple[str, ...]
    otherwise: tuple[str, ...]
    takes_the_rest: bool = False


class Stretch(NamedTuple):
    """The statements of the old and the new block that stand for each other."""

    old: slice
    new: slice
    is_swapped: bool


def stretches(old: Sequence[Fork], new: Sequence[Fork]) -> Iterator[Stretch]:
    """Cut two versions of a block into the decisions whose arms were swapped, and what lies between them."""
    i = j = 0
    for before, after in swapped(old, new):
        if before.place < i or after.place < j:
            continue
        yield Stretch(slice(i, before.place), slice(j, after.place), is_swapped=False)
        if before.takes_the_rest or after.takes_the_rest:
            yield Stretch(slice(before.place, None), slice(after.place, None), is_swapped=True)
            return
        i, j = before.place + 1, after.place + 1
        yield Stretch(slice(before.place, i), slice(after.place, j), is_swapped=True)
    yield Stretch(slice(i, None), slice(j, None), is_swapped=False)


def swapped(old: Sequence[Fork], new: Sequence[Fork]) -> Iterator[tuple[Fork, Fork]]:
    """Yield the pairs whose arms match better crosswise than those of either do, in order, with any other fork."""
    kept = {(fork.condition, fork.taken) for fork in old} & {(fork.condition, fork.taken) for fork in new}
    old, new = ([fork for fork in side if (fork.condition, fork.taken) not in kept] for side in (old, new))
    pairs = list(product(old, new))
    best_in_order: dict[Fork, float] = {}
    for before, after in pairs:
        score = resemblance(before.taken, after.taken) + resemblance(before.otherwise, after.otherwise)
        for fork in (before, after):
            best_in_order[fork] = max(score, best_in_order.get(fork, 0))
    for before, after in pairs:
        crosswise = resemblance(before.taken, after.otherwise), resemblance(before.otherwise, after.taken)
        # Under the same condition, one arm that resembles the other's old text is only an edit of that arm.
        evidence = min(crosswise) if before.condition == after.condition else max(crosswise)
        if evidence >= _LEAST_RESEMBLANCE and sum(crosswise) > max(best_in_order[before], best_in_order[after]):
            yield before, after

"""Chooses the changes to try: single ones in the order of their promise, and pairs of them at random."""

import heapq
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

from mutators.python.tests.variations.code import Changes, Span
from mutators.python.tests.variations.scenarios import Scenario
from mutators.python.tests.variations.slots import MOST_OPTIONS, Option, Slot

_MOST_CHANGES = 4
_THIRD_CHANGE = 0.2  # how often a pair gets one more
_LATER_DRAFT = 0.3  # by how much each draft's changes wait for those of the drafts before it


@dataclass(frozen=True)
class Draft:
    """A draft is a scenario with the options that were chosen for some of its slots."""

    scenario: Scenario
    options: Mapping[Span, Option] = field(default_factory=dict)

    @property
    def changes(self) -> Changes:
        return {span: option.text for span, option in self.options.items()}

    @property
    def identity(self) -> object:
        return self.scenario.case.test, self.scenario.code.text, *sorted(self.changes.items())

    def changed(self, slot: Slot, option: Option) -> "Draft":
        others = [span for span in self.options if span not in slot.spans]
        is_free = all(span[1] <= start or end <= span[0] for span in others for start, end in slot.spans)
        has_room = len(others) < _MOST_CHANGES
        options = {**self.options, **dict.fromkeys(slot.spans, option)}
        return Draft(self.scenario, options) if is_free and has_room else self

    @property
    def choices(self) -> list[Option]:
        """Return each option once, however many places it has."""
        return list({id(option): option for option in self.options.values()}.values())


class Chooser:
    """A chooser serves one target."""

    def __init__(self, find_slots: Callable[[Scenario], list[Slot]], seed: str) -> None:
        self._find_slots, self._random = find_slots, random.Random(seed)
        self._slots: dict[Scenario, list[Slot]] = {}

    def singles(self, drafts: Sequence[Draft]) -> Iterator[Draft]:
        """Yield each draft with one change. A slot's turn comes as often as its weight says."""
        order, queue = count(), []
        for position, draft in enumerate(drafts):
            for slot in self._slots_of(draft):
                wait = (1 + position * _LATER_DRAFT) / slot.weight
                queue.append((wait, next(order), wait, 0, draft, slot))
        heapq.heapify(queue)
        while queue:
            turn, _, wait, index, draft, slot = heapq.heappop(queue)
            if option := slot.option(index):
                heapq.heappush(queue, (turn + wait, next(order), wait, index + 1, draft, slot))
                yield draft.changed(slot, option)

    def pairs(self, drafts: Sequence[Draft], tries: int) -> Iterator[Draft]:
        """Yield drafts with two changes or three. Weighty slots and early options come most often."""
        for _ in range(tries if drafts else 0):
            draft = self._random.choice(drafts)
            for _ in range((1 if draft.options else 2) + (self._random.random() < _THIRD_CHANGE)):
                if slots := self._slots_of(draft):
                    (slot,) = self._random.choices(slots, [slot.weight for slot in slots])
                    index = int(MOST_OPTIONS * self._random.random() ** 4)
                    if option := slot.option(index) or slot.option(self._random.randrange(1 + slot.known)):
                        draft = draft.changed(slot, option)
            yield draft

    def _slots_of(self, draft: Draft) -> list[Slot]:
        """A fixture is written out only to be changed, so the first change must be in it."""
        if draft.scenario not in self._slots:
            self._slots[draft.scenario] = self._find_slots(draft.scenario) if draft.scenario.may_vary else []
        slots = self._slots[draft.scenario]
        return [slot for slot in slots if slot.in_prelude] if draft.scenario.prelude and not draft.options else slots

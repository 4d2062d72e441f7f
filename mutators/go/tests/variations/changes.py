"""One change to a seed, as the guest's table holds it and as an edit of the seed's text."""

import json
from dataclasses import dataclass
from typing import Any, Literal

from tree_sitter import Node

from mutators.go.syntax.imports import line_removal
from mutators.go.syntax.nodes import end_with_comma
from mutators.go.tests.variations.constants import as_code
from mutators.go.tests.variations.slots import Place, Slots, Step
from mutators.model import Edit


@dataclass(frozen=True)
class Change:
    seed: int
    slot: int
    steps: tuple[Step, ...]  # for a call, the method's name
    action: Literal["set", "insert", "remove", "call"]
    data: (
        Any  # what the guest builds the value from: a scalar, or pairs of a step and data. For a call, a list of such.
    )
    code: str  # the same as Go code
    label: str  # a few words that tell this input from the others, for the name of a row or a test
    cost: int  # the higher, the odder the input

    def encode(self) -> tuple[str, str]:
        """Return the slot and the value that stand for this change in a `Variation`."""
        where = [self.seed, self.slot, self.steps]
        return json.dumps(where), json.dumps([self.action, self.data, self.code, self.label, self.cost])

    @staticmethod
    def decode(entry: tuple[str, str]) -> "Change":
        seed, slot, steps = json.loads(entry[0])
        own_steps = tuple((step[0],) if isinstance(step, list) else step for step in steps)
        return Change(seed, slot, own_steps, *json.loads(entry[1]))

    def describe(self, slots: Slots) -> str:
        if self.action == "call":
            return self.edit(slots).text.decode(errors="replace").strip()
        if self.action == "remove":
            return f"without {slots.source.text(_element(slots, self)).strip()}"
        return f"{'also' if self.action == 'insert' else 'with'} {self.code}"

    def edit(self, slots: Slots) -> Edit:
        """Make this change in the text of its seed."""
        source, slot = slots.source, slots.slots[self.slot]
        if slot.form in ("variable", "end"):
            rest = f"({self.code})" if self.action == "call" else f" = {self.code}"
            statement = f"{slot.type}.{self.steps[0]}{rest}"
            return source.insert(slot.start, f"\n{statement}" if slot.form == "variable" else f"{statement}\n")
        if self.action == "set" and (place := slots.place_at(self.slot, self.steps)):
            return source.replace(place.node, self.code)
        container, step = slots.place_at(self.slot, self.steps[:-1]), self.steps[-1]
        assert container
        if self.action == "remove":
            return line_removal(source, _element(slots, self), end_with_comma(_element(slots, self)))
        if isinstance(step, int):
            return insertion(slots, container, step, self.code)
        key = step if isinstance(step, str) else as_code(step[0])
        return insertion(slots, container, len(container.elements), f"{key}: {self.code}")


def _element(slots: Slots, change: Change) -> Node:
    container = slots.place_at(change.slot, change.steps[:-1])
    elements = container.elements if container else ()
    return next(own for index, own in enumerate(elements) if slots.step(own, index) == change.steps[-1])


def insertion(slots: Slots, container: Place, index: int, text: str) -> Edit:
    source, elements = slots.source, container.elements
    is_spread = bool(elements) and elements[0].start_point[0] > container.node.start_point[0]
    comma = ",\n" if is_spread else ", "
    if index < len(elements):
        return source.insert(elements[index].start_byte, text + comma)
    if elements:
        return source.insert(elements[-1].end_byte, comma + text)
    if container.node.type == "argument_list":
        return source.insert(slots.slots[container.slot].end, comma + text)
    return source.insert(container.node.start_byte + 1, text)

"""An effect is what a surviving edit was measured to change."""

from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from mutators.prose import count
from reviewbot.model.ids import TestId

EffectName = Literal[
    "seen",  # what a test's own call returned or raised, did to its arguments or gave to a mock differs
    "inner",  # only the edited function's own result differs, or private fields, globals, files or output
    "example",  # nothing differs on the suite's inputs, and something does on an input near them
    "one-sided",  # it is an added decision, and no test takes its other side
    "same",  # tests run it, every observed call does the same, and a search found no example
    "unknown",  # no test runs it, or it could not be observed
]
Incidental = Literal[  # a difference that is no more than one of these proves no gap
    "container",  # the same items in another container or iterator
    "path",  # a path for its string
    "white space",
    "wording",  # of a sentence
    "repeats",  # fewer or reordered repeats of a call
    "constant",  # a named constant's new value
]
Gap = Literal["unchecked", "no-input"]


class Witness(Struct, frozen=True, kw_only=True):
    """Something that a test could have seen, and that differs under an experiment."""

    test: TestId
    call: str  # "summary([2, 3])"
    aspect: str  # prose that names what differs: "`result['mean']`"
    at_head: str
    under_experiment: str


@dataclass(frozen=True)
class Effect:
    name: EffectName = "unknown"
    reason: str = ""  # prose, a sentence: why it is unknown
    difference: Witness | None = None  # for "seen", "inner" and "example"; an example names the test that was varied
    incidental: Incidental | None = None  # every difference that was found is incidental; this is the kind of the one
    is_one_sided: bool = False  # also where an example was found, and gives the effect its name
    only_crashes: bool = False  # on each example that was found, the edit makes the code crash
    calls: int = 0  # on the suite's own inputs, that were compared with those at head
    variations: int = 0  # of the tests, that ran the edit and were compared with the same at head
    fix: str | None = None  # one patch for the whole function, seen to pass at head and to kill this survivor
    fix_adds: str = ""  # prose: what closes this survivor in that patch, as in "a new row in `test_fare`"
    fix_test: TestId = ""  # the test that holds that addition

    @property
    def proof(self) -> Witness | None:
        """Return the difference, unless it is incidental."""
        return None if self.incidental else self.difference

    @property
    def witness(self) -> Witness | None:
        return self.difference if self.name == "seen" else None

    @property
    def example(self) -> Witness | None:
        return self.difference if self.name == "example" else None

    @property
    def gap(self) -> Gap | None:
        """Tell whether the tests lack a check or an input, if that is known."""
        if self.name == "unknown":
            return None
        return "unchecked" if self.name in ("seen", "inner") else "no-input"


def did_the_same(calls: int, variations: int) -> str:
    """Complete "The old and the new code ..." with how often they were compared."""
    numbers = ((calls, "call"), (variations, "variation"))
    compared = " and ".join(count(number, noun) for number, noun in numbers if number)
    return f"did the same on {compared}" if compared else "did the same wherever they were compared"

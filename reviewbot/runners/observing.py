"""What the lab asks of a runner that can see into tests. A runner may do without."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from msgspec import Struct

from mutators.examples import Input, Passing
from mutators.model import Edits
from reviewbot.change.copy import Copy
from reviewbot.runners.scenario import Result, SomeTests


class Value(Struct, frozen=True, array_like=True):
    """This is a snapshot. Its kind is "unknown" for what cannot be read, and "unseen" for what was left out."""

    kind: str
    text: str  # for people: cut if long, and without secrets
    key: int | float | str | None = None  # the same for equal values of a kind; a sequence's length
    parts: "dict[str, Value]" = {}  # by the way to them: "[0]", ".name"
    literal: bool = False  # `text` is source code that makes it
    whole: bool = True  # nothing of it was left out


# By "result", "argument NAME" for one after the call, and "mock NAME" or "fake NAME" for what a double received.
Seen = dict[str, Value]


class Call(Struct, frozen=True):
    function: str
    module: str  # "" unless a test could import the function and call it
    arguments: list[tuple[str, Passing, Value]]
    entered: list[str]  # the watched functions that it ran
    pure: bool  # it did no I/O and called no double
    place: str = ""  # the line of the test
    seen: Seen = {}


class Observation(Struct, frozen=True):
    """An observation holds what one run of one test could have seen."""

    calls: list[Call]  # its own, into production code
    inner: list[Call]  # a few that production code made, of the watched functions
    used_random: bool
    state: str | None  # a digest of the global variables afterwards; None unless all that the test ran was seen in full


class Answer(Struct, frozen=True):
    """An answer tells what came of an invented input."""

    index: int
    seen: Seen
    error: str | None = None  # "module:name"
    meant: bool = True  # False for a crash


class Observer(Protocol):
    """Each `variant` but 0 runs in a process of its own, where unordered things come in another order."""

    def observe(
        self, tests: Sequence[str], edits: Edits, copy: Copy, reseed: bool = False, variant: int = 0
    ) -> Mapping[str, Observation]:
        """Run and watch these tests. With `reseed`, random numbers differ each time even where a test seeds them."""

    def answers(
        self, inputs: Sequence[Input], tests: Sequence[str], edits: Edits, copy: Copy, later: bool = False
    ) -> Mapping[Input, Answer]:
        """Load `tests`, and answer the inputs that end soon and do no I/O. `later` moves the clock on by years."""

    def with_tests(self, edits: Edits, copy: Copy) -> AbstractContextManager[Callable[[SomeTests], Result]]:
        """Give a way to run tests on a copy to which these edits have added tests, as one more variant."""

"""What a language offers so that the lab can vary tests and write a missing one. A language may do without.

The lab asks for one `ExampleWriter` over all the tests that it means to vary, and then:

1. runs each of them unchanged, on the files as `rewritten` leaves them;
2. asks for `variations` for each target, runs them at head, and runs those that reach the target under its edit;
3. where that shows nothing, asks once more, with the variations that came nearest as the starts;
4. keeps the differences that are by value, repeatable and not incidental, and asks for a `check` of each;
5. has a function's checks written as one `fix`, which it runs at head and under each edit.

A difference on a test's own input belongs to the variation with no change.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, runtime_checkable

from mutators.model import Edits, Lines, Sources

Passing = Literal["positional", "keyword", "default", "receiver"]


class Snapshot(Protocol):
    """A writer reads this much of a runner's `Value`."""

    @property
    def kind(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def key(self) -> int | float | str | None: ...
    @property
    def literal(self) -> bool: ...  # `text` is source code that makes the value
    @property
    def parts(self) -> Mapping[str, "Snapshot"]: ...  # by the way to them: "[0]", ".name"


class ObservedCall(Protocol):
    """A writer reads this much of a runner's `Call`."""

    @property
    def function(self) -> str: ...
    @property
    def place(self) -> str: ...  # where the test makes it, in a form that a language's runner and writer agree on
    @property
    def arguments(self) -> Sequence[tuple[str, Passing, Snapshot]]: ...
    @property
    def entered(self) -> Sequence[str]: ...  # the dotted names of the edited functions that it ran
    @property
    def seen(self) -> Mapping[str, Snapshot]: ...  # by "result", "argument NAME" and so on


@dataclass(frozen=True, order=True)
class Variation:
    """A variation is one run of a test in which some slots of the rewritten files give other values.

    A slot is a literal, a field of a table's row, or an argument that the test leaves out. The writer names the slots
    and encodes the values, the runner hands both to the running test, and the lab reads neither.
    """

    test: str  # the runner's id, with its parameters or subtest
    changes: tuple[tuple[str, str], ...] = ()  # (slot, value), sorted


@dataclass(frozen=True)
class Target:
    """A target is a surviving edit for which an example is sought. Its values are the first to try."""

    lines: Lines
    function: str  # dotted; "" at the top level
    head_text: str
    new_text: str
    differs: bool = False  # it is known to change something on a test's own input
    is_never_called: bool = False  # its function is new and no test runs it, so the starts only run its neighbours


@dataclass(frozen=True)
class Start:
    """New variations are made from this one, by one more change or two."""

    variation: Variation
    calls: Sequence[ObservedCall]  # the test's own, at head
    inner: Sequence[ObservedCall]  # of the edited functions, at head


@dataclass(frozen=True)
class Difference:
    """Under an edit, this variation saw something else than at head."""

    variation: Variation
    call: ObservedCall  # at head
    is_inner: bool  # the call is one of the edited function, and not the test's own
    occurrence: int  # how many calls of that function the run had made at that place before
    path: tuple[str, ...]  # a key of `call.seen`, then the way down through the parts. Head may lack the last step.
    altered: Snapshot  # what is there under the edit
    is_steady: bool  # all of `call.seen[path[0]]` is the same on every run at head, so a check may pin more of it
    calls: Sequence[ObservedCall] = ()  # all the test's own in that run at head, for a row with several expectations
    function: str = ""  # the edited one, dotted, after which a new test may be named


@dataclass(frozen=True)
class NewCheck:
    """This is what a fix would add for a difference. Survivors with equal checks are closed by one."""

    variation: Variation
    shown: str  # the call with its input, as source code for people: `fare(3, child=True)`
    cost: int  # the lowest is preferred: public before private state, a short and plain input before an odd one
    # A language's subclass holds whatever else it needs to write the check.


@dataclass(frozen=True)
class Added:
    test: str  # the id of the definition that holds the check, as in `NewTest.id`; all its cases are run
    adds: str  # prose: "a new row in `test_fare`", "a check in `test_fare`", "the new test `test_fare_for_a_child`"


@dataclass(frozen=True)
class Fix:
    edits: Edits  # of the files at head. Insertions of whole lines never clash with another function's fix.
    added: Mapping[NewCheck, Added]  # a check that could not be written is left out


class ExampleWriter(Protocol):
    """A writer varies the tests that it was made for. The same questions in the same order get the same answers."""

    @property
    def rewritten(self) -> Edits:
        """Return the edits of test files with which each slot is read from a table, and no failed check ends a test.

        They are the same for all variations, so that one build serves all.
        """

    def variations(self, target: Target, starts: Sequence[Start], limit: int) -> Sequence[Variation]:
        """Return up to `limit` new variations, the likeliest first. None may break a declared type.

        The lab runs each at head only once, and then under every edit of the target's function that it reaches.
        """

    def simpler(self, variation: Variation) -> Sequence[Variation]:
        """Return the variations that lack one of this one's changes, and have another."""

    def check(self, difference: Difference) -> NewCheck | None:
        """Return how a test would pin the head's value, or None if that cannot be written."""

    def fix(self, checks: Sequence[NewCheck], taken: Sequence[str]) -> Fix:
        """Write one function's checks. `taken` has the `Added.test` of other fixes, which no new test may reuse."""


@runtime_checkable
class VariesTests(Protocol):
    """A language's package offers this beside `Mutators`."""

    def example_writer(self, sources: Sources, tests: Mapping[str, str]) -> ExampleWriter:
        """Make a writer for these tests. Each runner's id maps to the id of its definition, as in `NewTest.id`."""

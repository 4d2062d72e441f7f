"""What the lab asks of a runner that can see into tests. A runner may do without.

A recorder only takes snapshots: it never runs the project's code, draws from an iterator or lets an error of its own
reach the test. The lab does all the comparing. It masks whatever differs between two runs at head, but a snapshot
should hold no address and no path of a copy or temporary folder, as these hide the value around them.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from hashlib import sha256
from typing import Protocol

from msgspec import Struct

from mutators.examples import Passing, Variation
from mutators.model import Edits
from reviewbot.change.copy import Copy
from reviewbot.model.experiment import Place
from reviewbot.runners.scenario import Result, SomeTests

MESSAGE = ":message"  # the label of an error's text among its parts
MORE = ":more"  # the label of an "unseen" part that stands for entries of a map or set that were left out


class Value(Struct, frozen=True, array_like=True, gc=False):
    """This is a bounded snapshot of a value. Two are equal if their kinds, keys and parts are.

    kind                 key                       parts
    "none"               -                         -
    "number"             the number                -
    "text", "bytes"      the text, or its digest   -
    "path"               as for its text           -
    "atom"               a text that names it      -                  a flag, an enum's member, a date
    "list", "tuple"      its length                "[0]", "[1]"       also a slice or an array
    "iterator"           how many it gave          "[0]", "[1]"       only if all that it gave was seen
    "set"                its size                  "{1}", "{'a'}"     each member, by its own text
    "map"                -                         "[1]", "['a']"     a map that is too large is "unknown"
    "object"             its type's name           ".field"           a pointer is what it points to
    "error"              its type's name           MESSAGE, ".field"  an error as a value
    "raised"             its type's name           MESSAGE, ".field"  a result that is an exception or a panic
    "mock", "fake"       how often it was called   "[0]", "[1]"       each a "call"
    "call"               -                         "[0]", "['name']"  the arguments
    "unknown"            -                         -                  it cannot be read: a function, channel or lock
    "unseen"             -                         -                  it is past a bound, or part of a cycle
    """

    kind: str
    text: str  # for people: cut if long, and without secrets
    key: int | float | str | None = None
    parts: "dict[str, Value]" = {}  # by the way to them, as source code
    literal: bool = False  # `text` is source code that makes it
    whole: bool = True  # nothing of it was left out
    private: bool = False  # it is a field that its language hides: one that starts with `_`, or is not exported


def digest(text: object) -> str:
    """Return the key of a text that is hidden as a secret."""
    return sha256(ascii(text).encode()).hexdigest()


# What a call left behind. The keys are:
#   "result"                  several results are a "tuple"; a constructor's is the object, a generator's an "iterator"
#   "argument NAME"           an argument or the receiver, after the call; leave out those that no call can change
#   "mock NAME", "fake NAME"  what a mock, or a function that the test defines, received during the call
#   "global NAME"             the new value of a variable of the function's module or package, if the call changed it
#   "file PATH"               the content of a file that it wrote, or "none" for one that it removed
#   "table NAME"              the rows that it added to a table of a database, and the values that it changed
#   "output"                  the text that it printed, if any; what goes to a logger is left out
Seen = dict[str, Value]


class Call(Struct, frozen=True):
    """This is one call that has ended, with what went in and what came out."""

    function: str  # in `Observation.inner`, the dotted name that is watched; else as the test would write it
    arguments: list[tuple[str, Passing, Value]] = []  # by name, as they were before the call; the receiver first
    seen: Seen = {}
    place: str = ""  # in `Observation.inner`, the function's path; else "path:line" of the call in the test
    entered: list[str] = []  # the dotted names of the watched functions that it ran, its own included
    closure: str = ""  # in `Observation.inner`, the signature of a closure that outlived the watched function's call


class Observation(Struct, frozen=True):
    """An observation holds what one run of one test could have seen, and what the watched functions did in it.

    Each list is in the order in which the calls ended. It may be cut short, but only by a count (for `inner`, one for
    each function), so that two runs hold the same calls. The lab pairs calls by place, function and arguments.
    """

    calls: list[Call] = []  # the test's own, into production code; one of a watched function is in both lists
    inner: list[Call] = []  # those of the watched functions, whoever made them and in whatever thread
    state: Seen = {}  # "global NAME" for the variables and constants of each file that is watched as (path, "")
    crashed: bool = False  # a variation panicked under the edit, or met an error that the project did not `raise`
    used_random: bool = False  # it is known to have drawn random numbers, so the lab repeats it more often
    failure: str = ""  # prose, a sentence: why the test could not be observed
    # By path, the lines of the watched functions that a variation ran at head. None where a runner cannot tell: the
    # lab then runs the variation under every edit of those functions, and does not steer by it.
    ran: dict[str, list[int]] | None = None
    work: int = 0  # how many calls a variation made, as a measure of its cost that does not vary with the load


class Observer(Protocol):
    """One thread for each copy may call an observer, which leaves the copy as it found it."""

    def observe(
        self, tests: Sequence[str], edits: Edits, copy: Copy, only: Place | None = None, variant: int = 0
    ) -> Mapping[str, Observation]:
        """Run these tests under the edits, each to its end whether or not it passes, and record each.

        A test that could not be recorded has a `failure`. Random numbers should differ from run to run, even where a
        test seeds them. With `only`, the other watched functions may be left out. A runner that forks gives each
        `variant` but 0 a process of its own, where unordered things come in another order.
        """

    def vary(
        self, rewritten: Edits, variations: Sequence[Variation], edits: Edits, copy: Copy, elsewhere: bool = False
    ) -> Mapping[Variation, Observation]:
        """Run and record these variations of the `rewritten` tests under the edits, many in one process.

        A variation may reach no network, start no program and write nowhere outside the copy and its temporary folder.
        It is left out, or has a `failure`, if it tries to, takes long, eats memory or draws random numbers; and at
        head, if it breaks a declared type or crashes, as opposed to raising an error on purpose. With `elsewhere`, as
        much of the surroundings differs as can be arranged: the clock, environment, secrets and the order of sets.
        """

    def formatted(self, edits: Edits, copy: Copy) -> Edits:
        """Return a fix's edits as the project's own formatter would have them, or as they are if it has none."""

    def with_tests(self, edits: Edits, copy: Copy) -> AbstractContextManager[Callable[[SomeTests], Result]]:
        """Give a way to run tests on a copy to which these edits have added tests, as one more variant."""

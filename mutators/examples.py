"""What a language offers so that the lab can write a missing test. A language may do without."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, runtime_checkable

from mutators.model import Edits, Lines, Tree

Passing = Literal["positional", "keyword", "default", "receiver"]


@dataclass(frozen=True)
class Argument:
    name: str
    passing: Passing
    text: str  # source code


@dataclass(frozen=True)
class Input:
    """A call of a function with plain data."""

    module: str
    function: str
    arguments: tuple[Argument, ...]


@dataclass(frozen=True)
class Example:
    """What an input gives at head."""

    input: Input
    expected: str  # source code, or for an error "module:name"
    raises: bool = False
    argument: str | None = None  # the one to look at after the call, in place of the result
    part: str = ""  # the way to the value within that: "['mean']"


@dataclass(frozen=True)
class WrittenTest:
    id: str
    edits: Edits


@runtime_checkable
class ExampleWriter(Protocol):
    def nearby_inputs(self, seeds: Sequence[Input], head: Tree, lines: Lines, new_text: str) -> Sequence[Input]:
        """Return the seeds and nearby inputs that an edit of these lines may matter to, simplest first."""

    def show_call(self, function: str, arguments: Sequence[Argument]) -> str: ...

    def write_test(self, example: Example, beside: str, head: Tree, project: str) -> WrittenTest | None:
        """Write a test of the example next to an existing one, whose definition has the id `beside`."""

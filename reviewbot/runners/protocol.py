"""What the lab asks of a way to run tests. A test's id starts with its file's path from the repository's root."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from mutators.model import Edits, Lines
from reviewbot.change.copy import Copy
from reviewbot.config import Config
from reviewbot.model.experiment import Failure
from reviewbot.runners.clock import Clock

Colour = Literal["green", "red", "skipped"]


@dataclass(frozen=True)
class Setup:
    project: str  # its folder; "" for the root
    changed: tuple[str, ...]  # the project's changed source and test files at head
    copies: Sequence[Copy]  # one a worker
    checkout: Path | None  # the user's own; only read
    scratch: Path  # the runner's own folder, removed after the review
    config: Config
    python: Path | None  # from --python
    clock: Clock
    say: Callable[[str], None]  # tells the user now, as before building an environment
    production: tuple[str, ...] = ()  # those of `changed` that are not tests


@dataclass(frozen=True)
class TestCase:
    id: str
    defined_as: str  # the id of its definition, shared by its parameters, subtests and heirs
    colour: Colour  # at head, in a plain run of the whole suite
    seconds: float
    needs_neighbours: bool = False  # known to be red when run apart from the rest
    unseen: bool = False  # it may run code that coverage does not see, as in a child process


@dataclass(frozen=True)
class Survey:
    """The suite at head."""

    tests: tuple[TestCase, ...]  # in the suite's order; a file that cannot be collected is one red test
    reached: Mapping[Lines, frozenset[str]]  # the tests that ran each watched span; no entry where that is unknown
    shared: frozenset[Lines]  # spans that also run outside any one test: at start-up, or in a wide fixture
    seconds: float  # of a plain run
    engine: str  # for the report: "pytest 9.2 on Python 3.12.1, forking"
    parallel: bool = True  # False where the tests are known to collide
    sees_edits: bool = True  # False where the tests may be running some other copy of the code
    read: frozenset[str] | None = None  # the repository's files that it opens, if that is known
    caveats: tuple[str, ...] = ()


@dataclass(frozen=True)
class Trial:
    edits: Edits = ()
    tests: tuple[str, ...] | None = None  # best run in this order; None is the whole suite, and () only builds
    fresh: bool = False  # on real files in a new process, with no short cut
    control: str = ""  # a `Result.engine`: take that path, as `edits` did, but change nothing
    keep_going: bool = False  # every test runs to its own verdict, even after one takes the process down
    set_aside: frozenset[str] = frozenset()  # their failures are not reported and stop nothing
    patient: bool = False  # with generous time limits, as on a second try
    verbose: bool = False  # a person will read the output
    note_what_ran: bool = False  # fill in `Result.ran`, if that is cheap


@dataclass(frozen=True)
class Result:
    # "finished" also when a test took the process down: that test is among the failures.
    # "unbuilt": the edit does not compile. "broken": the runner failed with no test to name.
    status: Literal["finished", "timeout", "unbuilt", "broken"]
    failures: tuple[Failure, ...] = ()  # after a time-out, the last one is the test that was running, if known
    passed: frozenset[str] = frozenset()
    engine: str = "plain"  # the path taken; a control vouches only for trials that took the same
    busy: bool = False  # the limit that it met was on CPU time or memory, which other workers cannot cause
    output: str = field(default="", repr=False)
    dice: str = ""  # if the tests drew random numbers, a token that is the same whenever they draw the same
    ran: frozenset[Lines] | None = None  # the first line of each function of the changed files that was entered

    @property
    def green(self) -> bool:
        return self.status == "finished" and not self.failures


class Runner(Protocol):
    """Methods raise NoVerdictError when the suite cannot start, and OutOfTimeError when the clock runs out."""

    def fingerprint(self) -> str:
        """Cheaply, all that outcomes depend on outside the repository: toolchain, packages, environment."""

    def warm_up(self) -> None:
        """A survey is coming: a chance to start what it needs. This does not wait for it."""

    def survey(self, watch: Collection[Lines]) -> Survey:
        """Run the suite at head, on any of the copies."""

    def prepare(self, variants: Sequence[Edits]) -> None:
        """Trials of these edits are coming: a chance to build them all at once."""

    def run(self, trial: Trial, copy: Copy) -> Result:
        """One thread a copy may call this, also without a survey. It leaves the copy as it found it."""

    def close(self) -> None: ...

"""The kinds of test run that the lab can ask for, and the result of one.

The failures of the tests in a `set_aside` are not reported and stop nothing. With `keep_going`, every test runs to its
own verdict, even after one takes the process down; without it, the run stops at the first red test.
"""

from dataclasses import dataclass, field
from typing import Literal

from mutators.model import Edits
from reviewbot.model.experiment import Failure
from reviewbot.model.ids import TestId


@dataclass(frozen=True)
class Build:
    """Only find out whether these edits compile."""

    edits: Edits


@dataclass(frozen=True)
class SomeTests:
    """Run these tests, in this order if possible, on the quickest engine that is faithful to the edits."""

    edits: Edits
    tests: tuple[TestId, ...]
    keep_going: bool = False
    patient: bool = False  # with generous time limits, as on a second try
    set_aside: frozenset[TestId] = frozenset()


@dataclass(frozen=True)
class AllTests:
    """Run the suite up to its first red test, on the quickest engine that is faithful to the edits."""

    edits: Edits
    set_aside: frozenset[TestId] = frozenset()


@dataclass(frozen=True)
class Control:
    """Run these tests as `engine` ran them under `edits`, but change nothing. It is patient and keeps going."""

    edits: Edits
    tests: tuple[TestId, ...]
    engine: str  # from a `Result`
    set_aside: frozenset[TestId] = frozenset()


@dataclass(frozen=True)
class PlainTests:
    """Run these tests as a person would: on real files, in a new process, with generous time limits."""

    edits: Edits
    tests: tuple[TestId, ...]
    keep_going: bool = False
    set_aside: frozenset[TestId] = frozenset()


@dataclass(frozen=True)
class WholeSuite:
    """Run the whole suite on real files in a new process. This is the run that defines an outcome."""

    edits: Edits
    keep_going: bool = False
    set_aside: frozenset[TestId] = frozenset()


PlainScenario = PlainTests | WholeSuite  # these take no short cut, and so need no survey
Scenario = Build | SomeTests | AllTests | Control | PlainScenario


@dataclass(frozen=True)
class Result:
    # "finished" also when a test took the process down: that test is among the failures.
    # "unbuilt": the edit does not compile. "broken": the runner failed with no test to name.
    status: Literal["finished", "timeout", "unbuilt", "broken"]
    failures: tuple[Failure, ...] = ()  # after a time-out, the last one is the test that was running, if known
    passed: frozenset[TestId] = frozenset()
    engine: str = "plain"  # the way in which it was run; a control vouches only for runs that went the same way
    busy: bool = False  # the limit that it met was on CPU time or memory, which other workers cannot cause
    output: str = field(default="", repr=False)
    random_state: str = ""  # if the tests drew random numbers, a token that is the same whenever they draw the same

    @property
    def green(self) -> bool:
        return self.status == "finished" and not self.failures

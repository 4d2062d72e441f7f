"""What the lab asks of a way to run tests.

Every method raises NoVerdictError when the suite cannot start, and OutOfTimeError when the clock runs out. One thread
for each copy may call `run`, which leaves the copy as it found it.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import inf
from pathlib import Path
from typing import Literal, Protocol

from mutators.model import Edits, Lines
from reviewbot.change.copy import Copy
from reviewbot.config import Config
from reviewbot.model.evidence import Stop
from reviewbot.model.experiment import Place
from reviewbot.model.ids import TestId
from reviewbot.runners.clock import Clock
from reviewbot.runners.observing import Observer
from reviewbot.runners.scenario import PlainScenario, Result, Scenario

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
    tentative: tuple[str, ...] = ()  # those of `changed` that are production code only if the tests load them
    changed_data: tuple[str, ...] = ()  # its other changed files, deleted ones too; any test may depend on them
    texts: tuple[str, ...] = ()  # those of `changed_data` that get reverts if the tests are seen to read them
    # The review's built environments, by what they install. The merge base takes the head's where it can, since one
    # that is built on another day has other releases, and a test that those break would seem to be a regression.
    environments: dict[str, Path] = field(default_factory=dict)
    verbose: bool = False  # a person will read the output of each run
    stage: Callable[[str, int | None], None] = lambda name, total: None  # shows what begins now, and its size
    advance: Callable[[], None] = lambda: None  # counts one more of that as done


@dataclass(frozen=True)
class TestCase:
    id: TestId
    defined_as: TestId  # the id of its definition, shared by its parameters, subtests and heirs
    colour: Colour  # at head, in a plain run of the whole suite
    seconds: float
    order_dependent: bool = False  # it is known to be red when run apart from the rest
    untraced: bool = False  # it may run code that coverage does not see, as in a child process
    stop: Stop | None = None  # None for a green test
    error: str = ""  # one line: its failure, or the reason given for its skip


@dataclass(frozen=True)
class WaitingTest:
    """This test is collected, and has no colour yet."""

    id: TestId
    defined_as: TestId
    was_red: bool = False  # in a share of the suite, which proves nothing
    cut_off_after: float = 0  # seconds, if it was still running when its time was over


@dataclass(frozen=True)
class Survey:
    """This is what the tests showed at head: the whole suite, or as much of it as there was time for."""

    tests: tuple[TestCase, ...]  # in the suite's order; a file that cannot be collected, or skips itself, is one
    reached: Mapping[Lines, frozenset[TestId]]  # the tests that ran each watched span; no entry where that is unknown
    shared: frozenset[Lines]  # spans that also run outside any one test: at start-up, or in a wide fixture
    seconds: float  # of a plain run of `tests`
    engine: str  # for the report: "pytest 9.2 on Python 3.12.1, forking"
    parallel: bool = True  # False where the tests are known to collide
    sees_edits: bool = True  # False where the tests may be running some other copy of the code
    caveats: tuple[str, ...] = ()
    loaded: frozenset[str] = frozenset()  # those of `Setup.tentative` and `texts` that the tests import, run or read
    narrowed_by: str = ""  # the setting, such as "pytest-args", if it leaves out tests that a plain run has
    has_exit_hook: bool = False  # the project's own hook may fail a plain run whose tests all pass
    outside_files: frozenset[Path] = frozenset()  # what the tests read beyond the copy and the fingerprinted toolchain
    rest: tuple[WaitingTest, ...] = ()  # in the suite's order. No other field says anything of these.
    build_seconds: float = 0  # what a run may need, beyond `seconds`, for a build

    def extended(
        self, part: "Survey", position: Callable[[TestCase], int], cut_off: Mapping[TestId, float]
    ) -> "Survey":
        """Add what some tests of the rest showed. `position` gives the suite's order."""
        surveyed = {test.id for test in part.tests}
        rest = (test for test in self.rest if test.id not in surveyed)
        return replace(
            self,
            tests=tuple(sorted((*self.tests, *part.tests), key=position)),
            reached={span: tests | part.reached[span] for span, tests in self.reached.items() if span in part.reached},
            shared=self.shared | part.shared,
            seconds=self.seconds + sum(test.seconds for test in part.tests),
            parallel=self.parallel and part.parallel,
            caveats=self.caveats + (part.caveats if self.parallel else ()),
            loaded=self.loaded | part.loaded,
            outside_files=self.outside_files | part.outside_files,
            rest=tuple(replace(test, cut_off_after=max(test.cut_off_after, cut_off.get(test.id, 0))) for test in rest),
        )


@dataclass(frozen=True)
class Trace:
    """This is what one test ran, its own set-up included, in any file of the repository."""

    lines: Mapping[str, frozenset[int]]  # by path; only lines inside functions, and those of the test files too
    passed: bool
    complete: bool = True  # False if it may have run more unseen, as in another program
    reads_data: bool = False  # it opened a file of the repository that is not source


class Session(Protocol):
    """A session runs scenarios with the short cuts and time limits that the first run of the suite made possible."""

    @property
    def survey(self) -> Survey: ...

    def extend_survey(self, tests: Sequence[TestId], seconds: float, copies: Sequence[Copy]) -> None:
        """Run these tests of the survey's rest at head, in about this order and for about this long."""

    def prepare(self, variants: Sequence[Edits]) -> None:
        """Build at once, where that saves time, all these edits that are about to be run."""

    def run(self, scenario: Scenario, copy: Copy) -> Result: ...

    def trace(self, edits: Edits, tests: Sequence[TestId], copy: Copy) -> Mapping[TestId, Trace]:
        """Run these tests under the edits, each to its own verdict. A runner that cannot trace returns nothing.

        The tests may be ones that only the edits bring, and the id of a definition stands for all its cases.
        """

    def collect(self, edits: Edits, copy: Copy) -> Mapping[TestId, TestId]:
        """Map each test that the suite has under these edits to its definition, running none. Or return nothing."""

    def observer(
        self, test_files: Collection[str], functions: Collection[Place], variants: Sequence[Edits]
    ) -> Observer | None:
        """Return a way to watch these functions, or None if this runner cannot see into tests.

        A function is a path and a dotted name, as in `Site.function`; the name "" stands for the file's top level.
        The `variants` are all the edits that will be observed, for a runner that can build them at once.
        """


class Runner(Protocol):
    def fingerprint(self) -> str:
        """Digest, cheaply, all that outcomes depend on outside the repository: toolchain, packages, environment."""

    def warm_up(self) -> None:
        """Begin whatever `start` will need, without waiting for it."""

    def start(self, watch: Collection[Lines], rows: Collection[TestId] = (), seconds: float = inf) -> Session:
        """Run the suite at head, on any of the copies, and record which tests run the watched spans.

        A runner that can run a part of the suite leaves in the survey's rest what does not fit these seconds.
        Each of the `rows` is a subtest that is to be a test of its own, and goes by this id as its `defined_as`.
        """

    def run(self, scenario: PlainScenario, copy: Copy) -> Result:
        """Run without a session, and so without the time limits that it takes from the survey."""

    def close(self) -> None:
        """End every process of the runner and of its session."""

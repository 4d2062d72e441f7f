"""The evidence is what the lab measured, and all that the rules may read."""

from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

from mutators.model import Addition, Check, Lines, NewTest, OldTest, Site, Unanalysed
from reviewbot.model.change import Claim, Intent, Suppressor
from reviewbot.model.experiment import ExperimentKind, Failure, Run
from reviewbot.model.finding import Severities
from reviewbot.model.ids import TestId

AtHead = Literal["green", "red", "flaky", "skipped", "not run"]
Fate = Literal[  # what the change does to an old test
    "skips",
    "expects to fail",
    "deselects",
    "deletes",
    "drops rows",  # of its table
    "loosens",  # so that it passes on the old and the new code alike
    "changes",  # so that it expects what the new code does
    "edits",  # and its old version passes too
]
Stop = Literal[  # what keeps a test from passing
    "collection",  # its file or package could not be imported or built
    "set-up",  # a fixture or the like failed, before or after it
    "check",  # one of its checks failed, or the project's own hook failed the run
    "production",  # the project's code raised or panicked, itself or in a library that it called
    "elsewhere",  # the test's own code did, or the process ended
    "skip",
    "expected failure",  # it ran and failed, or was not run, under a mark such as `xfail`
]


class Problem(Struct, frozen=True, kw_only=True):
    """Why there is no verdict. docs/errors.md explains each name."""

    name: str
    cause: str
    cure: str
    output: str = ""


class SetAside(Struct, frozen=True, kw_only=True):
    """A test that does not pass at head here, and so kills nothing."""

    test: TestId  # a bare path stands for all the tests of a file or package
    at_head: AtHead
    stop: Stop | None = None
    error: str = ""  # its failure, or the reason given for its skip
    new: bool = False
    may_hold: tuple[str, ...] = ()  # the surviving experiments that it may kill where it works


class Suite(Struct, frozen=True, kw_only=True):
    """A project's tests, as they ran at head."""

    project: str
    language: str
    engine: str
    tests: int
    tests_not_run: int = 0  # the suite has this many more, which the budget or `--quick` left out
    seconds: float
    set_aside: tuple[TestId, ...] = ()  # the tests that are red or flaky at head
    set_aside_tests: tuple[
        SetAside, ...
    ] = ()  # those with their errors, and skipped ones that are new or may hold code
    narrowed_by: str = ""  # the setting, if one leaves out some of the project's tests

    @property
    def size(self) -> int:
        return self.tests + self.tests_not_run


@dataclass(frozen=True)
class Conduct:
    """This is what a new test did when it was traced and met a sample of mutants. The defaults say nothing."""

    was_sampled: bool = False
    runs_no_production: bool = False
    can_fail: bool = False  # a sampled mutant made a check of it fail
    accepts: str | None = None  # if none did: the id of an emptied body or a wrong value that it stays green with
    catches: str | None = None  # where only tests change: the id of a mutant that a check of it catches
    is_sole_catcher: bool = False  # no older test catches that one


@dataclass(frozen=True)
class TestRecord:
    """This is how a new test behaved, over all its parameters."""

    test: NewTest
    at_head: AtHead
    body_ran: bool | None  # None without coverage
    unreached: tuple[Check, ...] = ()
    runs: tuple[str, ...] = ()  # ids of the experiments whose lines it runs
    kills: dict[str, bool] = field(default_factory=dict)  # by experiment id: whether one of its checks failed
    under_revert_all: Literal["green", "red"] | None = None
    probed: bool = False  # it met every experiment that it runs, or one made a check of it fail
    conduct: Conduct = Conduct()
    passed_over: tuple[Check, ...] = ()  # the checks that run at head and not on the old code, where it is green


@dataclass(frozen=True)
class TouchedTest:
    """The old version of this test is red on the head's code, or kills a mutant that the suite now lets through."""

    old: OldTest
    case: TestId  # at the merge base, with its parameters
    lines: Lines  # at head: its successor, or where it stood
    fate: Fate
    failure: Failure | None = None
    sites: tuple[str, ...] = ()  # the fewest whose revert turns it green
    lost: str | None = None  # the id of that mutant


@dataclass(frozen=True)
class Alias:
    """A snapshot of this test's expected value turns it red: under `experiments`, or else at head."""

    test: TestId
    line: int
    subject: str  # the expression that the snapshot copies
    experiments: tuple[str, ...]
    fix: str | None
    values: tuple[str, str] | None  # before the call, and at the check
    at_base: bool  # the test had this check at the merge base
    rank: int  # of the repair among the test's candidates
    is_proved: bool = True  # else all that was seen is that the call wrote to the one object on both sides


@dataclass(frozen=True)
class Regression:
    """These tests are green at the merge base and red at head, and putting back these sites turns them green."""

    failures: tuple[Failure, ...]
    sites: tuple[str, ...]


@dataclass(frozen=True)
class Evidence:
    """This is what the lab found out about one project, in one language."""

    project: str
    language: str
    sites: tuple[Site, ...] = ()
    pinned: tuple[Site, ...] = ()  # they get no experiment, and can still be the cause of a regression
    additions: tuple[Addition, ...] = ()
    unrun_additions: tuple[Lines, ...] = ()
    bodies: tuple[Lines, ...] = ()  # of the functions in the changed files
    planned: tuple[str, ...] = ()  # the ids of all experiments; a shard has runs of only some
    runs: tuple[Run, ...] = ()
    sampled: tuple[Run, ...] = ()  # of the mutants beyond the plan that some evidence on a test names
    tests: tuple[TestRecord, ...] = ()
    touched: tuple[TouchedTest, ...] = ()
    old_tests_patch: str = ""  # gives the head the tests of the merge base
    aliases: tuple[Alias, ...] = ()
    regressions: tuple[Regression, ...] = ()
    suite: Suite | None = None
    failing: tuple[Failure, ...] = ()  # of new tests that are red each time, and were not at the merge base
    is_reached: bool = False  # a test that can be trusted runs the lines of some experiment, or kills one
    unanalysed: tuple[Unanalysed, ...] = ()
    loaded: tuple[str, ...] = ()  # the scripts and data files that the tests load, and that got experiments for that
    blind_spot: bool = False  # something that could hold the change was not looked at
    held_beyond_the_sites: tuple[TestId, ...] = ()  # new tests that the old files turn red, although no revert does
    complete: bool = False  # every stage ran to its end
    caveats: tuple[str, ...] = ()
    problem: Problem | None = None

    def of_kind(self, *kinds: ExperimentKind) -> list[Run]:
        return [run for run in self.runs if run.experiment.kind in kinds]

    @property
    def set_aside(self) -> tuple[SetAside, ...]:
        return self.suite.set_aside_tests if self.suite else ()

    def may_hold(self, run: Run) -> list[SetAside]:
        """Return the tests that do not work here, and that may kill this survivor where they do."""
        return [test for test in self.set_aside if run.id in test.may_hold]

    def new_test_may_hold(self, run: Run) -> bool:
        """Tell whether one of those tests came with the change, and so may have been written for this very edit."""
        return any(test.new for test in self.may_hold(run))

    def by_id(self) -> dict[str, Run]:
        return {run.id: run for run in (*self.runs, *self.sampled)}


@dataclass(frozen=True)
class ChangeEvidence:
    """This is the evidence on every project of a change, with what is known of the change as a whole."""

    intent: Intent
    projects: tuple[Evidence, ...]
    claims: tuple[Claim, ...] = ()
    only_generated: tuple[str, ...] = ()  # the changed files, if all of them are generated
    unreviewed: tuple[str, ...] = ()  # changed templates, data files and source that got no experiment
    problems: tuple[Problem, ...] = ()
    suppressors: tuple[Suppressor, ...] = ()
    interrupted: bool = False  # the user ended the review, and not the budget
    severities: dict[str, Severities] = field(default_factory=dict)  # from the configuration, by project
    caveats: tuple[str, ...] = ()

"""What the lab found out: plain data, and all that the rules may read."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from mutators.model import Addition, Check, Edits, Lines, NewTest, Site
from reviewbot.report import model as report
from reviewbot.report.model import CAUGHT, MISSED, AtHead, ExperimentKind, Problem, Suite, Witness
from reviewbot.runners.protocol import Failure

OUT_OF_TIME = "The time budget ran out first."
SUPPRESSED = "A comment suppresses it."


@dataclass(frozen=True)
class Experiment:
    id: str
    kind: ExperimentKind
    lines: Lines | None  # None for revert-all
    reach: tuple[Lines, ...]
    function: str
    action: str
    head_text: str
    new_text: str
    edits: Edits
    sites: tuple[str, ...] = ()  # keys of those that it puts back
    decides: tuple[str, ...] = ()  # those of them that it is the smallest revert of
    skip: str | None = None
    in_moved_code: bool = False

    @property
    def place(self) -> tuple[str, str]:
        """Its file and function."""
        return self.reach[0].path, self.function

    @property
    def is_mutant(self) -> bool:
        return self.kind in ("term", "operator")


def without_repeats(experiments: Iterable[Experiment]) -> list[Experiment]:
    """Of reverts that put back the same sites, the first decides for all."""
    kept: dict[object, Experiment] = {}
    for experiment in experiments:
        key = experiment.sites if experiment.kind == "revert" else experiment.id
        if (first := kept.setdefault(key, experiment)) is not experiment:
            kept[key] = replace(first, decides=first.decides + experiment.decides)
    return list(kept.values())


@dataclass(frozen=True)
class Outcome:
    name: report.Outcome
    killers: tuple[Failure, ...] = ()
    reason: str | None = None
    confirmed: bool = False
    by_chance: bool = False  # another run may give another outcome
    drew: bool = False  # its tests drew random numbers
    untried: tuple[str, ...] = ()  # tests that run the edit, and that were left for the run of the whole suite
    passed: tuple[str, ...] = ()  # the new tests that were seen to stay green under a revert
    ran: frozenset[Lines] | None = None  # where the functions start that its trials entered, if that is known


@dataclass(frozen=True)
class Insight:
    """Why an experiment survives."""

    gap: Literal["unchecked", "no-input"] | None = None
    witness: Witness | None = None
    example: Witness | None = None  # an invented input that tells the two versions apart; `test` is the test in `fix`
    fix: str | None = None


@dataclass(frozen=True)
class Run:
    experiment: Experiment
    outcome: Outcome
    patch: str
    insight: Insight = Insight()

    @property
    def id(self) -> str:
        return self.experiment.id

    @property
    def caught(self) -> bool:
        return self.outcome.name in CAUGHT

    @property
    def missed(self) -> bool:
        return self.outcome.name in MISSED


@dataclass(frozen=True)
class TestRecord:
    """How a new test behaved, over all its parameters."""

    test: NewTest
    at_head: AtHead
    body_ran: bool | None  # None without coverage
    unreached: tuple[Check, ...] = ()
    runs: tuple[str, ...] = ()  # ids of the experiments whose lines it runs
    kills: dict[str, bool] = field(default_factory=dict)  # by experiment id: whether one of its checks failed
    under_revert_all: Literal["green", "red"] | None = None
    probed: bool = False  # it met every experiment that it runs, or one made a check of it fail


@dataclass(frozen=True)
class Alias:
    """A test that a snapshot of its expected value turns red: under `experiments`, or else at head."""

    test: str
    line: int
    subject: str
    experiments: tuple[str, ...]
    fix: str | None
    values: tuple[str, str] | None  # before the call, and at the check
    at_base: bool
    rank: int  # of the repair among the test's candidates


@dataclass(frozen=True)
class Regression:
    """Tests that are green at the merge base and red at head, and the fewest sites whose revert turns them green."""

    failures: tuple[Failure, ...]
    sites: tuple[str, ...]


@dataclass(frozen=True)
class Evidence:
    """For one project and language."""

    project: str
    language: str
    sites: tuple[Site, ...] = ()
    additions: tuple[Addition, ...] = ()
    unrun_additions: tuple[Lines, ...] = ()
    planned: tuple[str, ...] = ()  # the ids of all experiments; a shard has runs of only some
    runs: tuple[Run, ...] = ()
    tests: tuple[TestRecord, ...] = ()
    aliases: tuple[Alias, ...] = ()
    regressions: tuple[Regression, ...] = ()
    suite: Suite | None = None
    red: tuple[str, ...] = ()  # set aside, as are the flaky ones
    flaky: tuple[str, ...] = ()
    blind_spot: bool = False  # something that could hold the change was not looked at
    held_beyond_the_sites: tuple[str, ...] = ()  # new tests that the old files turn red, although no revert does
    complete: bool = False  # every stage ran to its end
    caveats: tuple[str, ...] = ()
    problem: Problem | None = None

    def of_kind(self, *kinds: ExperimentKind) -> list[Run]:
        return [run for run in self.runs if run.experiment.kind in kinds]

    @property
    def has_unrun_tests(self) -> bool:
        """Whether a new test was skipped or set aside here, and so may reach what no other test does."""
        return any(record.at_head != "green" and not record.test.unrunnable for record in self.tests)

    def by_id(self) -> dict[str, Run]:
        return {run.id: run for run in self.runs}

"""An experiment is one edit of the head. Running the tests on it gives an outcome, and a survivor has an effect."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from mutators.model import Decision, Edits, Lines, MutantForm
from reviewbot.model.effect import Effect
from reviewbot.model.ids import TestId

ExperimentKind = Literal["revert", "revert-all", "term", "operator"]
OutcomeName = Literal["killed", "timeout", "survived", "uncovered", "invalid", "skipped"]
Place = tuple[str, str]  # a file, and a function in it

CAUGHT: tuple[OutcomeName, ...] = ("killed", "timeout")
MISSED: tuple[OutcomeName, ...] = ("survived", "uncovered")
OUT_OF_TIME = "The time budget ran out first."
INTERRUPTED = "The review was interrupted first."
SUPPRESSED = "A comment suppresses it."


@dataclass(frozen=True)
class Experiment:
    id: str
    kind: ExperimentKind
    lines: Lines | None  # None for revert-all
    reach: tuple[Lines, ...]  # the edit can matter only to a test that runs one of these lines
    function: str
    action: str  # prose that completes "With ..."
    head_text: str
    new_text: str
    edits: Edits
    patch: str  # the edits, for `git apply`
    form: MutantForm | None = None  # None for a revert
    sites: tuple[str, ...] = ()  # the keys of the sites that it puts back
    decides: tuple[str, ...] = ()  # those of `sites` that no smaller revert puts back
    skip: str | None = None  # prose: why it is not to be run
    decision: Decision | None = None  # the added decision that it takes away
    in_moved_code: bool = False
    sampled: bool = False  # it was made to judge a test, in any code that the test runs, and says nothing of the change

    @property
    def place(self) -> Place:
        return self.reach[0].path, self.function

    @property
    def is_mutant(self) -> bool:
        return self.kind in ("term", "operator")


def without_repeats(experiments: Iterable[Experiment]) -> list[Experiment]:
    """Keep only the first of the reverts that put back the same sites, and let it decide for the others."""
    kept: dict[object, Experiment] = {}
    for experiment in experiments:
        key = experiment.sites if experiment.kind == "revert" else experiment.id
        if first := kept.get(key):
            kept[key] = replace(first, decides=first.decides + experiment.decides)
        else:
            kept[key] = experiment
    return list(kept.values())


@dataclass(frozen=True)
class Failure:
    test: TestId  # a file or package, where its tests can no longer be collected
    by_check: bool  # else the code crashed
    message: str  # one line
    signature_error: bool = False  # it looks like a missing name, or a call that does not fit its signature


@dataclass(frozen=True)
class Outcome:
    name: OutcomeName
    killers: tuple[Failure, ...] = ()
    reason: str | None = None  # prose, for one that is skipped or invalid
    confirmed: bool = False  # it was seen in a new process, on real files, against the whole suite
    by_chance: bool = False  # another run may give another outcome
    used_random: bool = False  # its tests drew random numbers
    coverage_missed: bool = False  # coverage did not foresee its killer, and may be as wrong about its neighbours
    holds: bool = True  # False for a kill by tests that never run the edit, as by reading the source
    unsure: bool = False  # it is `uncovered`, but a test that was set aside or not fully traced may run it
    untried: tuple[TestId, ...] = ()  # tests that run the edit, and that were left for a later run
    passed: tuple[TestId, ...] = ()  # the new tests that were seen to stay green under a revert
    tests_met: int | None = None  # for a survivor that met only a part of the suite

    @property
    def met_the_suite(self) -> bool:
        """Tell whether a survivor has met as much of the suite as it is going to."""
        return self.confirmed or self.tests_met is not None


@dataclass(frozen=True)
class Run:
    """This is an experiment with what came of it."""

    experiment: Experiment
    outcome: Outcome
    effect: Effect = field(default_factory=Effect)

    @property
    def id(self) -> str:
        return self.experiment.id

    @property
    def caught(self) -> bool:
        return self.outcome.name in CAUGHT

    @property
    def missed(self) -> bool:
        return self.outcome.name in MISSED

    @property
    def is_partial(self) -> bool:
        """Tell whether it survived only a part of the suite, so that another test may yet kill it."""
        return self.outcome.tests_met is not None

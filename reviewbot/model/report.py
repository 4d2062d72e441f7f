"""The report is a review as JSON. Its published schema is generated from these classes, docstrings included."""

from typing import Any, Literal

from msgspec import Struct, field

from reviewbot.model.change import Dismissal, PullRequest
from reviewbot.model.effect import EffectName, Gap, Incidental, Witness
from reviewbot.model.evidence import AtHead, Problem, Suite
from reviewbot.model.experiment import ExperimentKind, OutcomeName
from reviewbot.model.finding import FailOn, Finding, Patch

Verdict = Literal["pass", "fail", "inconclusive"]

EXIT_CODES: dict[Verdict, int] = {"pass": 0, "fail": 1, "inconclusive": 3}


class ReportedEffect(Struct, frozen=True, kw_only=True):
    """What a surviving edit was measured to change."""

    name: EffectName
    reason: str = ""  # prose: why it is unknown
    difference: Witness | None = None  # for "seen", "inner" and "example"
    incidental: Incidental | None = None  # the kind of the difference, if no other than incidental ones were found
    one_sided: bool = False  # no test takes the other side of the added decision
    calls: int = 0  # on the suite's own inputs, that were compared with those at head
    variations: int = 0  # of the tests, that ran the edit and were compared with the same at head


class ReportedExperiment(Struct, frozen=True, kw_only=True):
    """One edit, and what the tests made of it."""

    id: str
    kind: ExperimentKind
    path: str | None
    line: int | None
    end_line: int | None = None
    project: str = ""
    language: str = ""
    function: str = ""
    action: str = ""  # prose that completes "With ..."
    head_text: str = ""
    new_text: str = ""
    patch: Patch
    outcome: OutcomeName
    killed_by: tuple[str, ...]
    killed_how: Literal["check", "crash"] | None = None
    reason: str | None = None  # prose, for an experiment that is skipped or invalid, or that no test is seen to run
    confirmed: bool = False  # seen in a new process, on real files, against the whole suite
    tests_met: int | None = None  # of a survivor that met only a part of its project's suite
    effect: ReportedEffect | None = None  # of a survivor among the reverts of sites, the terms and the operators
    gap: Gap | None = None  # None where it could not be observed
    witness: Witness | None = None
    holds: bool = True  # False for a kill by tests that never run the edit, as by reading the source
    sampled: bool = False  # made to judge a test, in any code that it runs; it says nothing of the change


class ReportedSite(Struct, frozen=True, kw_only=True):
    """A piece of changed production code. Sites that only work together share an experiment."""

    path: str
    line: int
    end_line: int
    function: str = ""
    head_text: str
    base_text: str
    experiment: str


class ReportedNewTest(Struct, frozen=True, kw_only=True):
    """A test that the change adds or edits."""

    id: str
    path: str
    line: int
    at_head: AtHead
    under_revert_all: Literal["green", "red"] | None = None
    runs: tuple[str, ...] = ()  # the reverts whose sites it runs
    kills: tuple[str, ...] = ()  # every revert that turns it red, and the other experiments that it was seen to kill
    sole_catch: str | None = None  # one of `kills` that no older test kills


class BehaviourChange(Struct, frozen=True, kw_only=True):
    """A test that expected one thing at the merge base, and expects another now."""

    test: str
    path: str
    line: int
    expected: str  # code; "" if no single piece of the test says it
    now: str
    failure: str  # of its old version on the new code


class File(Struct, frozen=True, kw_only=True):
    """A changed source or test file that was reviewed."""

    path: str
    language: str
    source: str  # the whole text at head, for display
    diff: str  # unified, from the merge base, for display


class Suppression(Struct, frozen=True, kw_only=True):
    """A comment that turns experiments or findings off."""

    path: str
    line: int
    reason: str
    new: bool  # the change adds it
    suppressed: int


class Dismissed(Struct, frozen=True, kw_only=True):
    """A finding that someone with write access has set aside. It has no part in the verdict."""

    finding: Finding
    by: str  # a login
    reason: str


class Shard(Struct, frozen=True, kw_only=True):
    """Marks one part of a review. It has no findings until `reviewbot merge` joins it to the others."""

    index: int
    count: int
    review: str  # the same in all shards of one review
    evidence: dict[str, Any] = field(name="dossier")  # for the same release of reviewbot to read, and nobody else
    dismissals: tuple[Dismissal, ...] = ()  # they apply once there are findings


class Report(Struct, frozen=True, kw_only=True):
    """A review of one change."""

    schema: Literal[1]
    verdict: Verdict
    fail_on: FailOn = "major"
    head: str
    merge_base: str
    base: str = ""  # the base's name
    uncommitted: bool = False  # the working tree was reviewed, on top of `head`
    pull_request: PullRequest | None = None
    experiments: tuple[ReportedExperiment, ...]
    findings: tuple[Finding, ...]  # the most severe first
    dismissed: tuple[Dismissed, ...] = ()
    sites: tuple[ReportedSite, ...] = ()
    new_tests: tuple[ReportedNewTest, ...] = ()
    behaviour: tuple[BehaviourChange, ...] = ()
    old_tests: Patch = ""  # gives the head the tests of the merge base, for a `weakened-test` finding
    files: tuple[File, ...] = ()
    suites: tuple[Suite, ...] = ()
    suppressions: tuple[Suppression, ...] = ()
    unreviewed: tuple[str, ...] = ()  # changed templates, data files and source that got no experiment
    caveats: tuple[str, ...] = ()  # prose: all that was not checked
    cut_short: bool = False  # the time budget ended before every stage had
    problems: tuple[Problem, ...] = ()
    timings: dict[str, float] = {}  # seconds by stage
    shard: Shard | None = None

    @property
    def findings_and_dismissed(self) -> tuple[Finding, ...]:
        return *self.findings, *(entry.finding for entry in self.dismissed)

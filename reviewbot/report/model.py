"""The JSON report. Its published schema is generated from these classes.

Prose fields are plain text in which code, and all text that comes from the change, stands between backticks.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

Verdict = Literal["pass", "fail", "inconclusive"]
Severity = Literal["major", "minor", "note"]
AtHead = Literal["green", "red", "flaky", "skipped", "not run"]
FailOn = Literal["major", "minor", "never"]
ExperimentKind = Literal["revert", "revert-all", "term", "operator"]
Outcome = Literal["killed", "timeout", "survived", "uncovered", "invalid", "skipped"]
FindingKind = Literal[
    "aliasing-test",
    "vacuous-test",
    "dead-check",
    "unguarded-change",
    "untested-term",
    "uncovered-code",
    "regression",
    "flaky-test",
    "generated-edit",
    "test-only-code",
    "claim-mismatch",
]
Patch = Annotated[str, Meta(description="For `git apply` at head. Bytes that are not UTF-8 are lone surrogates.")]

SEVERITIES: tuple[Severity, ...] = ("major", "minor", "note")
CAUGHT: tuple[Outcome, ...] = ("killed", "timeout")
MISSED: tuple[Outcome, ...] = ("survived", "uncovered")
EXIT_CODES: dict[Verdict, int] = {"pass": 0, "fail": 1, "inconclusive": 3}


class Witness(Struct, frozen=True, kw_only=True):
    """Something that a test could have seen, and that differs under an experiment."""

    test: str
    call: str  # "summary([2, 3])"
    aspect: str  # prose that names what differs: "`result['mean']`"
    at_head: str
    under_experiment: str


class Experiment(Struct, frozen=True, kw_only=True):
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
    outcome: Outcome
    killed_by: tuple[str, ...]
    killed_how: Literal["check", "crash"] | None = None
    reason: str | None = None  # prose, for an experiment that is skipped or invalid
    confirmed: bool = False  # seen in a new process, on real files, against the whole suite
    gap: Literal["unchecked", "no-input"] | None = None  # None where it could not be observed
    witness: Witness | None = None


class Site(Struct, frozen=True, kw_only=True):
    """A piece of changed production code. Sites that only work together share an experiment."""

    path: str
    line: int
    end_line: int
    function: str = ""
    head_text: str
    base_text: str
    experiment: str


class NewTest(Struct, frozen=True, kw_only=True):
    """A test that the change adds or edits."""

    id: str
    path: str
    line: int
    at_head: AtHead
    under_revert_all: Literal["green", "red"] | None = None
    runs: tuple[str, ...] = ()  # the reverts whose sites it runs
    kills: tuple[str, ...] = ()  # every revert that turns it red, and the other experiments that it was seen to kill


class Values(Struct, frozen=True, kw_only=True):
    """A table of two columns that shows the proof. The header and each row's label are prose; values are code."""

    header: tuple[str, str]
    rows: tuple[tuple[str, str], ...]


class Finding(Struct, frozen=True, kw_only=True):
    """Something that the tests fail to hold."""

    id: str
    kind: FindingKind
    severity: Severity
    path: str | None  # None for a finding on the description
    line: int | None
    test: str | None
    title: str = ""  # prose, one line
    message: str  # prose: what was observed and why it matters
    values: Values | None = None
    advice: str = ""  # prose: what would close it; leads into `fix`
    experiments: tuple[str, ...]
    fix: Patch | None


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


class Problem(Struct, frozen=True, kw_only=True):
    """Why there is no verdict. docs/errors.md explains each name."""

    name: str
    cause: str
    cure: str
    output: str = ""


class Suite(Struct, frozen=True, kw_only=True):
    """A project's tests, as they ran at head."""

    project: str
    language: str
    engine: str
    tests: int
    seconds: float
    set_aside: tuple[str, ...] = ()  # the tests that are red or flaky at head


class PullRequest(Struct, frozen=True, kw_only=True):
    repository: str  # "owner/name"
    number: int
    url: str = ""


class Shard(Struct, frozen=True, kw_only=True):
    """Marks one part of a review. It has no findings until `reviewbot merge` joins it to the others."""

    index: int
    count: int
    review: str  # the same in all shards of one review
    dossier: dict[str, Any]  # for the same release of reviewbot to read, and nobody else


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
    experiments: tuple[Experiment, ...]
    findings: tuple[Finding, ...]  # the most severe first
    sites: tuple[Site, ...] = ()
    new_tests: tuple[NewTest, ...] = ()
    files: tuple[File, ...] = ()
    suites: tuple[Suite, ...] = ()
    suppressions: tuple[Suppression, ...] = ()
    caveats: tuple[str, ...] = ()  # prose: all that was not checked
    problems: tuple[Problem, ...] = ()
    timings: dict[str, float] = {}  # seconds by stage
    shard: Shard | None = None

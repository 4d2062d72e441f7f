"""A finding is something that the tests fail to hold."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from reviewbot.model.ids import TestId

Severity = Literal["major", "minor", "note"]
FailOn = Literal["major", "minor", "never"]
FindingKind = Literal[
    "aliasing-test",
    "vacuous-test",
    "dead-check",
    "unguarded-change",
    "untested-term",
    "uncovered-code",
    "weakened-test",
    "failing-test",
    "regression",
    "flaky-test",
    "generated-edit",
    "test-only-code",
    "claim-mismatch",
    "suppression",
]
Level = Literal["major", "minor", "note", "off"]  # what the configuration can make of a kind
Severities = dict[FindingKind, Level]
Patch = Annotated[str, Meta(description="For `git apply` at head. Bytes that are not UTF-8 are lone surrogates.")]

SEVERITIES: tuple[Severity, ...] = ("major", "minor", "note")


class Values(Struct, frozen=True, kw_only=True):
    """A table of two columns that shows the proof. The header and each row's label are prose; values are code."""

    header: tuple[str, str]
    rows: tuple[tuple[str, str], ...]


class Survivor(Struct, frozen=True, kw_only=True):
    """A row in the table of a finding on code: an edit that the tests miss, and what they lack."""

    path: str
    line: int
    action: str  # prose that completes "With ..."
    missing: str  # prose: the input or the check that would catch it, or why that is not settled
    settled: bool
    experiments: tuple[str, ...]  # its own, and then those that it explains
    beyond_fix: bool = False  # the finding has a fix, which does not close this row
    fix_test: TestId = ""  # the test that closes this row once the fix has added or extended it


class Finding(Struct, frozen=True, kw_only=True):
    """Something that the tests fail to hold."""

    id: str
    kind: FindingKind
    severity: Severity
    settled: bool = True  # False for a note on survivors that may need a test, and may need none
    path: str | None  # None for a finding on the description
    line: int | None
    test: TestId | None
    title: str = ""  # prose, one line
    message: str  # prose: what was observed and why it matters
    values: Values | None = None
    survivors: tuple[Survivor, ...] = ()  # the strongest first; `message` tells all of a single one
    advice: str = ""  # prose: what would close it; leads into `fix`
    experiments: tuple[str, ...]
    fix: Patch | None
    fingerprint: str = ""  # changes when the code that it is about does

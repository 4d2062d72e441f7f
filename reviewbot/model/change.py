"""What a change says about itself, in its description and in its comments."""

from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from mutators.model import Lines

Intent = Literal["fix", "refactor", "other"]


class PullRequest(Struct, frozen=True, kw_only=True):
    repository: str  # "owner/name"
    number: int
    url: str = ""


class Dismissal(Struct, frozen=True, kw_only=True):
    """Someone with write access has asked that a finding be set aside, as its code was when they asked."""

    key: str  # of the finding, as the pull request's comments know it
    fingerprint: str  # a digest of the finding's; "" if that is not known
    commit: str = ""  # stands in for the fingerprint after a round that release 0.1.0 posted
    is_new: bool = False  # it was written after the latest summary
    by: str
    reason: str


@dataclass(frozen=True)
class Claim:
    """The description says that the change adds or removes a name, or adds tests."""

    verb: Literal["adds", "removes", "tests"]
    name: str
    holds: bool


@dataclass(frozen=True)
class Suppressor:
    """A comment turns off the experiments and findings on the lines that it covers."""

    line: int
    covers: Lines
    reason: str
    new: bool  # the change adds it

    def silences(self, path: str | None, line: int | None) -> bool:
        return path == self.covers.path and line is not None and self.covers.first <= line <= self.covers.last

"""What a change declares itself to be."""

import re
from collections.abc import Sequence
from typing import Literal

Intent = Literal["fix", "refactor", "other"]

_PREFIX = r"(?:\[[^\]]*\]\s*|:\w+:\s*|[^\w\s\[:]\s*)*"  # tags and emoji
# As in "net/http: fix ...".
_AREA = r"(?:(?!(?:feat|revert|test|tests|docs?|ci|build|chore|refactor|perf|style)\b)[\w./,-]+:\s*)?"
_FIX = re.compile(
    rf"{_PREFIX}{_AREA}(?:(?:bug|hot)?fix(?:e[sd])?\b(?!-| width| point| size)|bug(?=[:(]))(?P<rest>.*)", re.IGNORECASE
)
_CLOSES = re.compile(r"\bfix(?:e[sd])? #\d+", re.IGNORECASE)
_REFACTOR = re.compile(
    rf"{_PREFIX}(?:(?:perf|style|chore)(?:\(.*\))?!?:"
    rf"|{_AREA}(?:refactor|simplif|clean[ -]?up|tidy|speed up|optimi[sz]))",
    re.IGNORECASE,
)
_HOUSEKEEPING = re.compile(
    r"(?:tests?|docs?|ci|build)(?:\(.*\))?:|(?:add|update) (?:a |the )?(?:tests?|changelog)", re.I
)
_CHORE_TOPICS = r"types?|typings?|tests?|docs?|documentation|comments?|ci|build|speed|perf|performance|style|formatting"
# The first words name no bug wherever they stand, the topics only as the whole object: "the content type" may be one.
_NO_BUG = re.compile(
    r"\b(?:typos?|spelling|lint\w*|mypy|pyright|flake8|ruff|pylint|staticcheck|go ?vet|gofmt|docstrings?|readme|flaky"
    r"|type (?:hints?|annotations?|check\w*)|(?:performance|perf|speed) regression)\b"
    rf"|^\((?:{_CHORE_TOPICS}|deps)\)"
    rf"|^[\s:]*(?:(?:the|a|some|more|broken|failing|unit|minor) )*(?:{_CHORE_TOPICS})"
    r"(?:$|[.,]| (?:errors?|failures?|issues?|warnings?|in|of|for|on|and|after|with)\b| \()",
    re.IGNORECASE,
)
_FIX_LABEL = re.compile(r"(?:^|[/: ])(?:bug|bugfix|fix)$", re.IGNORECASE)
_REFACTOR_LABEL = re.compile(r"(?:^|[/: ])(?:refactor(?:ing)?|perf(?:ormance)?|style|chore|cleanup)$", re.IGNORECASE)


def declared(title: str, subjects: Sequence[str], labels: Sequence[str]) -> Intent:
    """By the title, else the commit subjects (the oldest first), or a label."""
    lines = [line for line in ([title] if title else subjects) if not _HOUSEKEEPING.match(line)]
    kinds = [_of_line(line) for line in lines]
    # A "fix" among the later commits of a feature only mends the feature.
    if "fix" in kinds and (kinds[0] == "fix" or "other" not in kinds):
        return "fix"
    if set(kinds) == {"refactor"}:
        return "refactor"
    if any(map(_FIX_LABEL.search, labels)) and not any(map(_NO_BUG.search, lines)):
        return "fix"
    return "refactor" if any(map(_REFACTOR_LABEL.search, labels)) else "other"


def _of_line(line: str) -> Intent:
    if fix := _FIX.match(line):
        return "other" if _NO_BUG.search(fix["rest"]) else "fix"
    if _REFACTOR.match(line):
        return "refactor"
    return "fix" if _CLOSES.search(line) and not _NO_BUG.search(line) else "other"

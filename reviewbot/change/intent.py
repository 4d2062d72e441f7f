"""A change declares itself a fix or a refactor in its title, its commit subjects or its labels."""

import re
from collections.abc import Sequence

from reviewbot.model.change import Intent

_PREFIX = r"(?:\[[^\]]*\]\s*|:\w+:\s*|[^\w\s\[:]\s*)*"  # tags and emoji
# As in "net/http: fix ...".
_AREA = r"(?:(?!(?:feat|revert|test|tests|docs?|ci|build|chore|refactor|perf|style)\b)[\w./,-]+:\s*)?"
_FIX = re.compile(
    rf"{_PREFIX}{_AREA}(?:(?:bug|hot)?fix(?:e[sd])?\b(?!-| width| point| size)|bug(?=[:(]))(?P<rest>.*)", re.IGNORECASE
)
_CLOSES = re.compile(r"\bfix(?:e[sd])? #\d+", re.IGNORECASE)
_REFACTOR = re.compile(
    rf"{_PREFIX}(?:(?:perf|style|chore)(?:\(.*\))?!?:"
    rf"|{_AREA}(?:refactor|simplif|clean[ -]?up|tidy|speed up|optimi[sz]|moderni[sz]|reformat|pre-?allocat"
    r"|(?:remove|drop|delete) (?:\w+ )?(?:unused|dead|redundant|duplicated?|unnecessary|needless)\b))",
    re.IGNORECASE,
)
_HOUSEKEEPING = re.compile(
    r"(?:tests?|docs?|ci|build)(?:\(.*\))?:|(?:add|update) (?:a |the )?(?:tests?|changelog)"
    r"|merge (?:pull request|branch|remote-tracking)",
    re.IGNORECASE,
)
_CHORE_TOPICS = r"types?|typings?|tests?|docs?|documentation|comments?|ci|build|speed|perf|performance|style|formatting"
# Work for a tool or for speed, which is meant to leave behaviour as it is.
_UPKEEP = (
    r"lint(?:s|ers?|ing)?|mypy|pyright|flake8|ruff|pylint|pyupgrade|pre-commit|staticcheck|golangci|go ?vet|gofu?mp?t"
    r"|type (?:hints?|annotations?|check(?:ers?|ing))|(?:performance|perf|speed) (?:regression|issue|problem)s?"
    r"|(?:improve|better) performance|quadratic (?:time|cpu|complexity|behaviou?r|dos)|redos"
    r"|(?:avoid|reduce|fewer) (?:\w+ )?allocations?"
)
_NAMES_UPKEEP = re.compile(rf"\b(?:{_UPKEEP})\b", re.IGNORECASE)
_FEATURE = re.compile(rf"{_PREFIX}{_AREA}(?:feat|add|support|allow|implement)", re.IGNORECASE)
# What follows "fix" when no bug is meant. A chore topic must be the whole object: "fix the content type" is a bug.
_NO_BUG = re.compile(
    rf"\b(?:{_UPKEEP}|typos?|spelling|docstrings?|readme|flaky|typing|type check|deprecation ?warnings?"
    r"|data races?|race conditions?|(?:memory|goroutine) leaks?)\b"  # no plain test shows these
    rf"|^\((?:{_CHORE_TOPICS}|deps)\)"
    rf"|^[\s:]*(?:(?:the|a|some|more|broken|failing|unit|minor) )*(?:{_CHORE_TOPICS})"
    r"(?:$|[.,]| (?:errors?|failures?|issues?|warnings?|in|of|for|on|and|after|with)\b| \()",
    re.IGNORECASE,
)
_FIX_LABEL = re.compile(r"(?:^|[/: ])(?:bug|bugfix|fix)$", re.IGNORECASE)
_REFACTOR_LABEL = re.compile(r"(?:^|[/: ])(?:refactor(?:ing)?|perf(?:ormance)?|style|chore|cleanup)$", re.IGNORECASE)


def declared(title: str, subjects: Sequence[str], labels: Sequence[str]) -> Intent:
    """Read the intent from the title or, without one, the commit subjects (the oldest first). Labels come last."""
    lines = [line for line in ([title] if title else subjects) if not _HOUSEKEEPING.match(line)]
    intents = [_intent_of(line) for line in lines]
    # A "fix" among the later commits of a feature only mends the feature.
    if "fix" in intents and (intents[0] == "fix" or "other" not in intents):
        return "fix"
    if set(intents) == {"refactor"}:
        return "refactor"
    if any(map(_FIX_LABEL.search, labels)) and not any(map(_NO_BUG.search, lines)):
        return "fix"
    return "refactor" if any(map(_REFACTOR_LABEL.search, labels)) else "other"


def _intent_of(line: str) -> Intent:
    fix = _FIX.match(line)
    if fix and not _NO_BUG.search(fix["rest"]):
        return "fix"
    if _REFACTOR.match(line) or (_NAMES_UPKEEP.search(line) and not _FEATURE.match(line)):
        return "refactor"
    return "fix" if _CLOSES.search(line) and not _NO_BUG.search(line) else "other"

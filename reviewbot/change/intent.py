"""A change declares itself a fix or a refactor in its title, its commit subjects or its labels."""

import re
from collections.abc import Sequence

from reviewbot.model.change import Intent

_PREFIX = r"(?:\[[^\]]*\]\s*|:\w+:\s*|[^\w\s\[:]\s*)*"  # tags and emoji
# As in "net/http: fix ...".
_AREA = r"(?:(?!(?:feat|revert|test|tests|docs?|ci|build|chore|refactor|perf|style)\b)[\w./,-]+:\s*)?"
_FIX = re.compile(
    rf"{_PREFIX}{_AREA}(?:(?:bug|hot)?fix(?:e[sd])?\b(?!-| width| point| size)|bug(?=[:(]))", re.IGNORECASE
)
_CLOSES = re.compile(r"\bfix(?:e[sd])? #\d+", re.IGNORECASE)
# A revert quotes the subject of the commit that it undoes.
_REVERTED = re.compile(rf'^{_PREFIX}revert(?: ".*"|(?:\(.*?\))?:.*)', re.IGNORECASE)
_REFACTOR = re.compile(
    rf"{_PREFIX}(?:(?:perf|style)(?:\(.*\))?!?:|{_AREA}(?:refactor|simplif|clean[ -]?up|tidy|speed up|optimi[sz]))",
    re.IGNORECASE,
)
_HOUSEKEEPING = re.compile(
    r"(?:tests?|docs?|ci|build)(?:\(.*\))?:|(?:add|update) (?:a |the )?(?:tests?|changelog)"
    r"|merge (?:pull request|branch|remote-tracking)",
    re.IGNORECASE,
)
_FIX_LABEL = re.compile(r"(?:^|[/: ])(?:bug|bugfix|fix)$", re.IGNORECASE)
_REFACTOR_LABEL = re.compile(r"(?:^|[/: ])(?:refactor(?:ing)?|perf(?:ormance)?|style|cleanup)$", re.IGNORECASE)


def declared(title: str, subjects: Sequence[str], labels: Sequence[str]) -> Intent:
    """Read the intent from the title or, without one, the commit subjects (the oldest first). Labels come last."""
    lines = [line for line in ([title] if title else subjects) if not _HOUSEKEEPING.match(line)]
    intents = [_intent_of(line) for line in lines]
    # A "fix" among the later commits of a feature only mends the feature.
    if "fix" in intents and (intents[0] == "fix" or "other" not in intents):
        return "fix"
    if set(intents) == {"refactor"}:
        return "refactor"
    if any(map(_FIX_LABEL.search, labels)):
        return "fix"
    return "refactor" if any(map(_REFACTOR_LABEL.search, labels)) else "other"


def _intent_of(line: str) -> Intent:
    if _FIX.match(line):
        return "fix"
    if _REFACTOR.match(line):
        return "refactor"
    return "fix" if _CLOSES.search(_REVERTED.sub("", line)) else "other"

"""Matching names by their whole parts: `login` is not `log`."""

import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


def parts(name: str) -> tuple[str, ...]:
    """Split a name, dotted or not, into lower-case words: `self.HTTPLog_v2` has self, http, log, v and 2."""
    return tuple(part.lower() for part in _PART.findall(name))


def has_part(name: str, words: Collection[str]) -> bool:
    return any(part in words for part in parts(name))


def matches(dotted: str, patterns: Iterable[str]) -> bool:
    """Whether a glob fits a callee's name or a dotted tail of it: `audit.*` fits `self.audit.record`."""
    return any(fnmatchcase(dotted, pattern) or fnmatchcase(dotted, f"*.{pattern}") for pattern in patterns)

"""Recognises the values that look like secrets, so that no snapshot shows them."""

from __future__ import annotations

import os
import re
from functools import lru_cache

_NAME = re.compile(
    r"(?:^|_)(?:pass(?:word|wd|phrase)|pwd?|secret|token|credential|authorization|auth|cookie|dsn|apikey"
    r"|(?:api|access|private|signing|encryption|license)_key)s?(?:_|$)"
)
_SHAPE = re.compile(
    r"\b(?:gh[pousr]_|github_pat_|glpat-|[sr]k[-_]|xox[a-z]-|pypi-|hf_|npm_|AIza)[\w-]{12}|\b(?:AKIA|ASIA)[A-Z0-9]{12}"
    r"|\beyJ[\w-]{8,}\.|PRIVATE KEY-----|://[^/\s:@]*:[^/\s@]+@|\b(?:Bearer|Basic) [\w+/=.-]{8}"
    r"|(?i:password|passwd|secret|token|api_?key)[\"']?\s*[=:]\s*\S{4}"
)
_LONG_WORD = re.compile(r"[A-Za-z0-9+_=-]{24,}")
_SHORTEST = 4


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", name).lower()
    return bool(_NAME.search(words))


class Secrets:
    """A value that has stood under a secret's name is remembered, so as to know it again elsewhere."""

    def __init__(self) -> None:
        self._known = {
            value.strip().casefold()
            for name, value in os.environ.items()
            if is_secret_name(name) and len(value.strip()) >= 2 * _SHORTEST and not os.path.isabs(value)
        }

    def learn(self, text: str) -> None:
        if len(text.strip()) >= _SHORTEST:
            self._known.add(text.strip().casefold())

    def are_in(self, text: str) -> bool:
        folded = text.casefold()
        if any(known in folded for known in self._known) or _SHAPE.search(text):
            return True
        return any(map(_looks_random, _LONG_WORD.findall(text)))


def _looks_random(word: str) -> bool:
    return len(re.findall(r"[0-9][A-Za-z]", word)) >= 3

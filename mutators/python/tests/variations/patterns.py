"""Makes texts that a regular expression matches."""

import random
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

_PARSER = import_module("re._parser")  # the standard library offers no public way to a pattern's tree
_SAMPLES, _MOST_REPEATS = 10, 2
_ALPHABET = "a1A -_./:@%!?#\n"
_CATEGORIES = {"DIGIT": r"\d", "NOT_DIGIT": r"\D", "SPACE": r"\s", "NOT_SPACE": r"\S", "WORD": r"\w", "NOT_WORD": r"\W"}


def is_pattern(text: str) -> bool:
    return bool(re.search(r"\\[dswbDSW]|\[.+\][*+?{]|\(\?|\[[^]]*.-.[^]]*\]", text))


def matches(pattern: str) -> Iterator[str]:
    """Yield a few matches, the same ones in every run. Anchors and look-arounds are ignored."""
    with suppress(re.error, OverflowError, RecursionError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree, draw = _PARSER.parse(pattern), random.Random(pattern)
        yield from filter(None, [_sample(tree, draw) for _ in range(_SAMPLES)])


def _sample(items: Any, draw: random.Random) -> str:
    text = ""
    for operation, value in items:
        match str(operation):
            case "LITERAL":
                text += chr(value)
            case "ANY" | "NOT_LITERAL":
                text += draw.choice(_ALPHABET[:-1])
            case "IN":
                members = [sign for kind, member in value for sign in _members(str(kind), member)]
                if str(value[0][0]) == "NEGATE":
                    members = [sign for sign in _ALPHABET if sign not in members]
                text += draw.choice(members or [""])
            case "BRANCH":
                text += _sample(draw.choice(value[1]), draw)
            case "SUBPATTERN":
                text += _sample(value[3], draw)
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                least, most, inner = value
                text += "".join(
                    _sample(inner, draw) for _ in range(min(most, least + draw.randint(0, _MOST_REPEATS), 64))
                )
    return text


def _members(kind: str, member: Any) -> list[str]:
    if kind == "RANGE":
        return [chr(member[0]), chr(member[1]), chr(sum(member) // 2)]
    if kind == "CATEGORY":
        return re.findall(_CATEGORIES.get(str(member).removeprefix("CATEGORY_"), "a"), _ALPHABET)
    return [chr(member)] if kind == "LITERAL" else []

"""Tells, from two values alone, whether the difference between them is too slight to prove a gap."""

import re
import string
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

from reviewbot.model.effect import Incidental
from reviewbot.runners.observing import MESSAGE, Value

_WORD = re.compile(r"[(\"'`]*[^\W\d_]+(?:['\u2019-][^\W\d_]+)*[)\"'`.,;:!?…]*")
_SENTENCE = re.compile(r"[^\W\d_a-z](?:[^\W\dA-Z_]| ).*[.!?…:]", re.DOTALL)
_FEWEST_WORDS, _ALIKE = 4, 0.8  # for a phrase that is not written as a sentence


def incidental_in_text(one: str, two: str, inputs: Iterable[Value]) -> Incidental | None:
    """Judge two texts that differ. A word that comes from the call's `inputs` is data, and not wording."""
    if "".join(one.split()) == "".join(two.split()):
        return "white space"
    ours, theirs = one.splitlines(), two.splitlines()
    if len(ours) != len(theirs) or re.findall(r"\d+", one) != re.findall(r"\d+", two):
        return None
    given = set(_words(" ".join(_texts_in(inputs)).casefold()))
    changed = {word.casefold() for word in set(_words(one)) ^ set(_words(two))}
    lines = [(first, second) for first, second in zip(ours, theirs, strict=True) if first != second]
    is_reworded = changed.isdisjoint(given) and all(_is_reworded(*pair) for pair in lines)
    return "wording" if is_reworded or _is_recased(one, two, given) else None


def _is_recased(one: str, two: str, given: set[str]) -> bool:
    """Tell whether a long text only has several of its own words in other capitals, as SQL may. A flag is no word."""
    if one.lower() != two.lower() or len(one.split()) < _FEWEST_WORDS:
        return False
    pairs = zip(re.findall(r"-?\w+", one), re.findall(r"-?\w+", two), strict=False)
    changed = [ours.lower() for ours, theirs in pairs if ours != theirs]
    is_hex = all(set(word) <= set(string.hexdigits) for word in changed)
    return len(changed) > 1 and not is_hex and all(word.isidentifier() and word not in given for word in changed)


def _is_reworded(one: str, two: str) -> bool:
    sentences = [text for text in (one.strip(), two.strip()) if _SENTENCE.fullmatch(text) and _is_prose(text)]
    if len(sentences) == 2 or any(sentence in one and sentence in two for sentence in sentences):
        return True
    if min(len(one.split()), len(two.split())) < _FEWEST_WORDS or not (_is_prose(one) and _is_prose(two)):
        return False
    changed = set(one.split()) ^ set(two.split())
    if not all(_WORD.fullmatch(word) and not word.isupper() for word in changed):  # as a keyword of SQL is
        return False
    return SequenceMatcher(None, one, two).ratio() >= _ALIKE


def _is_prose(text: str) -> bool:
    tokens = text.split()
    return len(tokens) > 1 and 2 * sum(bool(_WORD.fullmatch(token)) for token in tokens) > len(tokens)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def _texts_in(values: Iterable[Value]) -> Iterator[str]:
    for value in values:
        if value.kind in ("text", "path"):
            yield str(value.key)
        yield from _texts_in(value.parts.values())


def is_part_of_message(text: Value, error: Value) -> bool:
    """Tell whether a field of an error only holds its message again, with or without a prefix."""
    message = error.parts.get(MESSAGE)
    if not (message and message.kind == text.kind == "text" and " " in str(text.key)):
        return False
    return str(text.key) in str(message.key) or str(message.key) in str(text.key)


def shows_constant(one: Value, two: Value, constant_at_head: Value, constant_altered: Value) -> bool:
    """Tell whether two values differ only in that each is, or quotes, its own version of a constant."""
    pairs = (one, constant_at_head), (two, constant_altered)
    if all((value.kind, value.key) == (constant.kind, constant.key) for value, constant in pairs):
        return True
    if not all(value.kind == "text" and constant.kind in ("text", "number") for value, constant in pairs):
        return False
    return str(one.key).replace(str(constant_at_head.key), str(constant_altered.key)) == two.key

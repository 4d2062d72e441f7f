"""The values to try in place of a string or a number. Each has a cost, and the cheapest are tried first."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mutators.go.tests.variations.constants import Scalar
from mutators.go.tests.variations.hints import Hints

_MOST_HINTS = 8  # of one kind
_LONGEST = 300  # of a string that is made to have a length


class Candidate(NamedTuple):
    value: Scalar
    cost: int
    label: str = ""  # words for it, where the value itself would make a poor name


def candidates(value: Scalar, hints: Hints, siblings: Sequence[Scalar]) -> list[Candidate]:
    """`siblings` are what other rows and tests have in such a place."""
    found = from_hints(value, hints)
    if isinstance(value, str):
        found += _string_edges(value)
        # `go vet`, which `go test` runs, rejects a format that has lost or gained a verb.
        verbs = re.findall("%.", value)
        found = [own for own in found if not verbs or re.findall("%.", str(own.value)) == verbs]
    elif not isinstance(value, bool):
        found += _number_edges(value)
    found += [Candidate(other, 3) for other in siblings if type(other) is type(value)][:_MOST_HINTS]
    best: dict[Scalar, Candidate] = {}
    for candidate in sorted(found, key=lambda candidate: candidate.cost):
        best.setdefault(candidate.value, candidate)
    return [candidate for candidate in best.values() if candidate.value != value]


def from_hints(value: Scalar, hints: Hints) -> list[Candidate]:
    if isinstance(value, bool):
        return [Candidate(not value, 1)]
    if isinstance(value, str):
        return list(_strings(value, hints))
    return [own for own in _numbers(value, hints) if isinstance(value, float) or isinstance(own.value, int)]


def _numbers(value: int | float, hints: Hints) -> Iterator[Candidate]:
    for number, distance in list(hints.numbers.items())[:_MOST_HINTS]:
        yield Candidate(number, distance)
        yield from (Candidate(number + step, distance + 1) for step in (1, -1))
        yield Candidate(number + value, distance + 4)


def _number_edges(value: int | float) -> Iterator[Candidate]:
    yield from (Candidate(other, 2) for other in (0, -1, value + 1, value - 1))
    yield from (Candidate(other, 4) for other in (1, -value, value * 2, value * 10 + 1, 1000))
    if isinstance(value, float):
        yield from (Candidate(value + step, 3) for step in (0.5, -0.5))


def _strings(text: str, hints: Hints) -> Iterator[Candidate]:
    name, equals, _ = text.partition("=")
    for hint, distance in list(hints.strings.items())[:_MOST_HINTS]:
        yield Candidate(hint, distance + 1, "" if hint else "empty")
        if equals:
            yield Candidate(f"{name}={hint}", distance + 1)
        yield from (Candidate(joined, distance + 3) for joined in (text + hint, hint + text, text.replace(hint, "")))
        if len(text) > 1:
            yield from (Candidate(text[:at] + hint + text[at:], distance + 4) for at in (1, len(text) // 2))
            yield Candidate(text + hint + text, distance + 5)
    digits = list(re.finditer(r"\d+", text))[-1:]
    for number, distance in list(hints.numbers.items())[:_MOST_HINTS]:
        for near in (number, number + 1, number - 1):
            yield from (Candidate(_spliced(run, str(near)), distance + 3) for run in digits)
            if isinstance(near, int) and 0 < near <= _LONGEST:
                yield Candidate((text + "x" * near)[:near], distance + 4, f"length {near}")


def _string_edges(text: str) -> Iterator[Candidate]:
    yield Candidate("", 2, "empty")
    yield Candidate(text.upper(), 2, "upper case")
    yield Candidate(f" {text} ", 2, "surrounding spaces")
    yield Candidate(text.lower(), 3, "lower case")
    yield Candidate(" ", 5, "blank")
    yield Candidate(text + "x", 5)
    yield Candidate(text[:-1], 5)
    yield Candidate(text + "é", 7, "an accent")
    if "=" in text:
        yield Candidate(text.partition("=")[0] + "=", 4, "empty value")
        yield Candidate(text.partition("=")[0], 4, "no value")
    for run in list(re.finditer(r"\d+", text))[-1:]:
        others = {"zero": "0", "negative": f"-{run[0]}", "hexadecimal": f"0x{run[0]}", "leading zero": "010"}
        yield from (Candidate(_spliced(run, other), 3, label) for label, other in others.items())
        yield Candidate(_spliced(run, "9" * 22), 5, "a huge number")


def _spliced(run: re.Match[str], text: str) -> str:
    return run.string[: run.start()] + text + run.string[run.end() :]

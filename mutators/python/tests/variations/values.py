"""Values near a given one, the likeliest to matter first, and how they are spelt."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from mutators.python.tests.variations.code import NO_VALUE
from mutators.python.tests.variations.hints import Hints
from mutators.turns import in_turn

_LONGEST_REPEAT, _MOST_TOKENS, _MOST_INNER = 40, 24, 12
_EDGE_TEXTS = (" ", "\n", "-", "_", ".", "0", "é", "\t", "/", "\\", '"', "'", "\r\n", "%", "=", ",", ":")
_ROUNDING = frozenset(["int", "round", "floor", "ceil"])
_TOKEN = re.compile(r"\d+|[^\W\d]+|\s+|.", re.DOTALL)
_SAMPLES: dict[str, tuple[object, ...]] = {  # by a name in an annotation or a type check
    "bool": (True, False),
    "int": (1, 0, 2, -1),
    "float": (1.5, 0.0),
    "str": ("a", ""),
    "bytes": (b"a", b""),
    **dict.fromkeys(["list", "List", "Sequence", "Iterable", "Collection"], (["a"], [])),
    **dict.fromkeys(["tuple", "Tuple"], (("a",), ())),
    **dict.fromkeys(["dict", "Dict", "Mapping", "MutableMapping"], ({"a": 1}, {})),
    **dict.fromkeys(["set", "Set", "frozenset"], ({"a"},)),
    "None": (None,),
    "True": (True,),
    "False": (False,),
}


def spelt(value: object, quote: str) -> str:
    """Write a value as source code, with this quote wherever that needs no more escapes than the other."""
    match value:
        case str() | bytes():
            text = repr(value)
            prefix, inside = ("b", text[2:-1]) if isinstance(value, bytes) else ("", text[1:-1])
            return text if "'" in inside or '"' in inside else f"{prefix}{quote}{inside}{quote}"
        case dict():
            return "{" + ", ".join(f"{spelt(key, quote)}: {spelt(item, quote)}" for key, item in value.items()) + "}"
        case list() | tuple() | set() if value:
            items = [spelt(item, quote) for item in value]
            if isinstance(value, set):
                return "{" + ", ".join(sorted(items)) + "}"
            return (
                f"[{', '.join(items)}]"
                if isinstance(value, list)
                else f"({', '.join(items)}{'' if items[1:] else ','})"
            )
    return repr(value)


def near(value: object, hints: Hints) -> Iterator[object]:
    """Yield values of the same type."""
    match value:
        case bool():
            yield not value
        case int():
            shifted = (value + int(number) for number in hints.numbers)
            yield from in_turn(map(int, _boundaries(hints)), [0, value + 1, value - 1, -1, 1, -value, 2], shifted)
            yield from (value * 2, value // 2, value * 10, 999, 1000, 999_999, 10**12)
        case float() if math.isfinite(value):
            between = (round(number + step, 6) for number in hints.numbers for step in (-0.5, 0.5, -0.001, -0.04))
            own = (0.0, round(value + 0.5, 6), -value, round(value + 1, 6), 0.5, float(round(value)), -1.0)
            moved = (round(value + number, 6) for number in hints.numbers)
            yield from in_turn(map(float, _boundaries(hints)), own, moved, map(float, between))
        case str():
            yield from _near_text(value, hints)
        case bytes():
            yield from (text.encode() for text in _near_text(value.decode("ascii", "ignore"), hints))
        case list() | tuple():
            yield from map(type(value), _near_items(list(value), hints))
        case dict():
            shorter = ({other: item for other, item in value.items() if other != key} for key in value)
            items = (True, next(iter(value.values()), 1))
            longer = ({**value, text: item} for text in (*hints.texts, "other") for item in items)
            yield from in_turn([{}], shorter, longer)


def retyped(value: object, annotation: str, hints: Hints) -> Iterator[object]:
    """Yield values of other types, if the edit asks about them or the annotation offers them."""
    for word in filter(_SAMPLES.__contains__, hints.words):
        if word in ("list", "tuple") and isinstance(value, list | tuple):
            yield tuple(value) if word == "tuple" else list(value)
        elif word in ("list", "tuple") and value is not NO_VALUE:
            yield from [(value, value), (value,)] if word == "tuple" else [[value]]
        elif word == "bytes" and isinstance(value, str):
            yield value.encode(errors="replace")
        elif word == "str" and isinstance(value, int | float):
            yield str(value)
        yield from _SAMPLES[word]
    if type(value) is int and abs(value) < 10**9 and ("float" in annotation or _ROUNDING.intersection(hints.words)):
        yield from (value + 0.5, *(number - 0.5 for number in hints.numbers[:2]))
    if "None" in annotation or "Optional" in annotation:
        yield None


def samples_of(annotation: str) -> list[object]:
    return [sample for word in re.findall(r"\w+", annotation) for sample in _SAMPLES.get(word, ())]


def for_parameter(default: Any, annotation: str, hints: Hints) -> Iterator[object]:
    """Yield values for a parameter of which only the default and the annotation are known."""
    named = re.findall(r"""['"]([^'"]*)['"]""", annotation.partition("Literal[")[2])
    samples = samples_of(annotation)
    if default in (None, NO_VALUE, ...):
        samples = samples if any(samples) else [True, "a", 1, False, 0, "", ["a"], {"a": 1}]
    others = (islice(near(sample, hints), _MOST_INNER) for sample in samples if sample)
    yield from in_turn(named, near(default, hints), samples, in_turn(*others))


def _boundaries(hints: Hints) -> list[float]:
    return [round(number + step, 6) for number in hints.numbers for step in (0, -1, 1)]


def _near_text(value: str, hints: Hints) -> Iterator[str]:
    tokens = _TOKEN.findall(value)
    stride = 1 + len(tokens) // _MOST_TOKENS
    places = [("".join(tokens[:at]), tokens[at], "".join(tokens[at + 1 :])) for at in range(0, len(tokens), stride)]

    def spliced(text: str) -> Iterator[str]:
        yield from (before + text + after for before, token, after in places[::-1] if (token + text).isdigit())
        yield from (value + text, text + value)
        for before, token, after in reversed(places):
            yield from (before + text + token + after, before + text + after)

    def renumbered() -> Iterator[str]:
        for number in (*_boundaries(hints), 0):
            yield from (f"{before}{int(number)}{after}" for before, token, after in places if token.isdigit())

    sizes = [int(number) for number in _boundaries(hints) if 0 < number <= _LONGEST_REPEAT]
    resized = (((value or "a") * size)[:size] for size in sizes)
    own = ("", value.upper(), f" {value} ", value.lower(), value[:1], value[:-1], value[1:], value + value)
    shorter = (before + after for before, _, after in places)
    common = in_turn(own, resized, renumbered(), shorter, in_turn(*map(spliced, _EDGE_TEXTS)))
    hinted = in_turn(hints.texts, in_turn(*map(spliced, hints.texts)))
    return in_turn(in_turn(*map(spliced, hints.edited_texts)), hinted, common)


def _near_items(items: list[object], hints: Hints) -> Iterator[Sequence[object]]:
    own: list[Sequence[object]] = [[], items[:1], items[:-1], items[1:], items + items[-1:], items[::-1]]
    resized = ((items * 8)[: int(size)] for size in _boundaries(hints) if 0 < size <= 8)
    texts = hints.texts if all(isinstance(item, str) for item in items) else ()
    added = (longer for text in texts for longer in ([*items, text], [text], [text, *items]))
    last = ([*items, item] for item in islice(near(items[-1] if items else "a", hints), _MOST_INNER))
    return in_turn(added, own, resized, last)

"""Inputs near the suite's own. An argument keeps its type, unless the edited lines ask whether it is None."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import lru_cache
from itertools import chain, islice, zip_longest

from mutators.examples import Argument, Input, Passing
from mutators.model import Lines, Tree
from mutators.python.tests.variations.calls import STRING, show_call

_MOST_SEEDS = 24
_MOST_INPUTS = 240
_MOST_BORROWED = 6  # values that other seeds give to the same parameter
_LONGEST_CALL = 160
_UNITS = ("seconds", "days", "minutes", "hours", "milliseconds", "microseconds")
_STEPS = (("seconds", 1), ("minutes", 1), ("hours", 1), ("days", 1), ("days", 31), ("days", 365))
_TOKEN = re.compile(
    rf"#.*|(?P<text>{STRING})|(?P<name>[A-Za-z_]\w*)"
    r"|(?P<number>\d[\d_]*(?:\.\d+)?(?:e-?\d+)?(?: ?\* ?\d[\d_]*)*)"
)
_LINES_AROUND = 3
_MOST_CONSTANTS = 6
_LARGEST = 1e15


@dataclass(frozen=True)
class NearbyConstants:
    numbers: tuple[float, ...]
    texts: tuple[str, ...]
    names: frozenset[str]  # on the edited lines


def _constants_near(head: Tree, lines: Lines, new_text: str) -> NearbyConstants:
    """Collect the constants of an edit, then of the module's constants that it names, then of the lines around."""
    source = (head.read(lines.path) or b"").decode(errors="replace")
    rows = source.split("\n")
    edited = "\n".join([*rows[lines.first - 1 : lines.last], new_text])
    names = frozenset(found["name"] for found in _TOKEN.finditer(edited) if found["name"])
    definitions = re.findall(r"^([A-Za-z_]\w*)\s*(?::[^=\n]+)?=(.*)", source, re.MULTILINE)
    named = [value for name, value in definitions if name in names]
    around = rows[max(0, lines.first - 1 - _LINES_AROUND) : lines.last + _LINES_AROUND]
    values = list(dict.fromkeys(_literals([edited, *named, *around])))
    numbers = [value for value in values if not isinstance(value, str) and value < _LARGEST]
    texts = [value for value in values if isinstance(value, str) and 0 < len(value) <= 30]
    texts += sorted(name.lower() for name in names if name.isupper())  # an enumeration's member, by name
    return NearbyConstants(tuple(numbers[:_MOST_CONSTANTS]), tuple(texts[:_MOST_CONSTANTS]), names)


def _literals(pieces: Iterable[str]) -> Iterable[float | str]:
    for found in _TOKEN.finditer("\n".join(pieces)):
        value: float | str | None = None
        with suppress(SyntaxError, ValueError, OverflowError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if found["text"]:
                value = ast.literal_eval(found["text"])
            elif found["number"]:
                product = 1
                for factor in found["number"].split("*"):
                    product *= ast.literal_eval(factor.strip())
                value = int(product) if product == int(product) else product
        if value is not None:
            yield value


def nearby_inputs(seeds: Sequence[Input], head: Tree, lines: Lines, new_text: str) -> Sequence[Input]:
    constants = _constants_near(head, lines, new_text)
    seeds = sorted((seed for seed in dict.fromkeys(seeds) if _call_length(seed) <= _LONGEST_CALL), key=_simplicity)
    varied = [_vary(seed, seeds, constants) for seed in _diverse(seeds)]
    variations = islice(_distinct(_interleaved(varied)), _MOST_INPUTS)
    return sorted(dict.fromkeys([*seeds, *variations]), key=_simplicity)


def _call_length(given: Input) -> int:
    return len(show_call(given.function, given.arguments))


def _simplicity(given: Input) -> tuple[bool, int, int]:
    """Rank an input. A private function is the last resort, and a negative number is seldom what a function is for."""
    texts = [argument.text for argument in given.arguments if argument.passing != "default"]
    negatives = sum(text.startswith("-") or "=-" in text for text in texts)
    return given.function.startswith("_"), negatives, _call_length(given)


def _diverse(seeds: Sequence[Input]) -> list[Input]:
    """Choose a few seeds, taking one from each way of calling before a second from any."""
    groups: dict[object, list[Input]] = {}
    for seed in seeds:
        shape = [
            re.sub(r"[\d.]+", "", argument.text)[:12] if argument.passing == "positional" else argument.passing
            for argument in seed.arguments
        ]
        groups.setdefault((seed.function, *shape), []).append(seed)
    return list(islice(_interleaved([iter(group) for group in groups.values()]), _MOST_SEEDS))


def _interleaved(sources: Sequence[Iterator[Input]]) -> Iterator[Input]:
    return filter(None, chain.from_iterable(zip_longest(*sources)))


def _distinct(inputs: Iterator[Input]) -> Iterator[Input]:
    seen = set()
    for given in inputs:
        if given not in seen:
            seen.add(given)
            yield given


def _vary(seed: Input, seeds: Sequence[Input], constants: NearbyConstants) -> Iterator[Input]:
    def changing(index: int, argument: Argument) -> Iterator[Input]:
        peers = [peer for other in seeds if other.function == seed.function for peer in other.arguments]
        borrowed = list(dict.fromkeys(peer.text for peer in peers if peer.name == argument.name))[:_MOST_BORROWED]
        none = ["None"] if {argument.name, "None"} <= constants.names else []
        passing: Passing = "positional" if argument.passing == "positional" else "keyword"
        for text in (*none, *_variants(argument.text, constants), *borrowed):
            if text != argument.text and text:
                changed = Argument(argument.name, passing, text)
                yield replace(seed, arguments=(*seed.arguments[:index], changed, *seed.arguments[index + 1 :]))

    return _interleaved([changing(index, argument) for index, argument in enumerate(seed.arguments)])


@lru_cache(maxsize=1024)
def _variants(text: str, constants: NearbyConstants) -> tuple[str, ...]:
    if text.startswith("datetime.timedelta("):
        return tuple(_near_timedelta(text, constants))
    try:
        value = ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return ()
    return tuple(dict.fromkeys(map(repr, _near(value, constants))))


def _near_timedelta(text: str, constants: NearbyConstants) -> Iterator[str]:
    fields = {unit: int(number) for unit, number in re.findall(r"(\w+)=(-?\d+)", text)}
    for unit, number in _STEPS:
        yield repr(timedelta(**fields) + timedelta(**{unit: number})) if fields.get("days", 0) < 10**8 else text
    for boundary in _boundaries(constants):
        yield from (f"datetime.timedelta({unit}={boundary})" for unit in _UNITS if 0 <= boundary < 10**8)


def _boundaries(constants: NearbyConstants) -> list[float]:
    steps = (round(number + step, 6) for number in constants.numbers for step in (0, -1, 1))
    return list(dict.fromkeys([*steps, 0, 1, 2]))


def _near(value: object, constants: NearbyConstants) -> Iterator[object]:
    match value:
        case bool():
            yield not value
        case int():
            yield from (int(number) for number in _boundaries(constants))
            yield from (value + 1, value - 1, -1, -value, *(value + int(number) for number in constants.numbers))
            if not constants.names.isdisjoint(["int", "round", "floor", "ceil"]) and abs(value) < 10**9:
                yield from (value + 0.5, -0.5)
        case float():
            yield from (float(number) for number in _boundaries(constants))
            yield from (round(number + step, 6) for number in constants.numbers for step in (-0.5, 0.5, -0.001))
            yield from (0.5, -value, *(round(value + number, 6) for number in (0.5, *constants.numbers)))
        case str():
            yield from _near_text(value, constants)
        case bytes():
            yield from (text.encode() for text in _near_text(value.decode("ascii", "ignore"), constants))
        case list() | tuple():
            yield from map(type(value), _near_items(list(value), constants))
        case dict():
            yield {}
            for key in list(value)[:4]:
                yield {other: item for other, item in value.items() if other != key}
                yield from ({**value, key: item} for item in islice(_near(value[key], constants), 8))


def _near_text(value: str, constants: NearbyConstants) -> Iterator[str]:
    yield from (*constants.texts, "", value.upper(), value.lower(), f" {value} ", value[:1], value[:-1])
    for text in constants.texts:
        yield from (text + value, value + text, value.replace(text, ""), value + text + value)
    sizes = [int(number) for number in _boundaries(constants) if 0 < number <= 40]
    yield from (str(size) if value.isdigit() else ((value or "a") * size)[:size] for size in sizes)


def _near_items(items: list[object], constants: NearbyConstants) -> Iterator[Sequence[object]]:
    yield from ([], items[:1], items[:-1], items[::-1], items + items[:1])
    if all(isinstance(item, str) for item in items):
        yield from ([text] for text in constants.texts)
    for index in sorted({0, len(items) - 1}) if items else ():
        for item in islice(_near(items[index], constants), 10):
            yield [*items[:index], item, *items[index + 1 :]]
    yield from ((items * 8)[: int(size)] for size in _boundaries(constants) if 0 < size <= 8)

"""Sentences with code in them. Text from a change stands only in code spans, which every format keeps inert."""

import re
from collections.abc import Iterator, Sequence

_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)", re.DOTALL)


def code(text: str, limit: int = 100) -> str:
    """`text` as a code span on one line, whatever backticks it holds."""
    line = re.sub(r"\s*[\r\n]\s*", " ", text.strip()) or " "
    if len(line) > limit:
        line = line[: limit - 1] + "…"
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    padding = " " if "`" in line else ""
    return f"{fence}{padding}{line}{padding}{fence}"


def spans(sentence: str) -> Iterator[tuple[str, bool]]:
    """The pieces of a sentence, each with whether it is code."""
    position = 0
    for found in _SPAN.finditer(sentence):
        yield sentence[position : found.start()], False
        yield found[2].strip() or " ", True
        position = found.end()
    yield sentence[position:], False


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def listing(names: Sequence[str], most: int = 3) -> str:
    """Names as code: "`a`, `b`, `c` and 4 more"."""
    shown = [code(name) for name in names[:most]]
    if len(names) > most:
        shown.append(f"{len(names) - most} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))

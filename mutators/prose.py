"""Sentences with code in them. Text from a change stands only in code spans, which every format keeps inert."""

import re
from collections.abc import Iterator, Sequence

_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)", re.DOTALL)


def code(text: str, limit: int = 100) -> str:
    """Return `text` as a code span on one line, whatever backticks it holds."""
    line = re.sub(r"\s*[\r\n]\s*", " ", text.strip())
    if len(line) > limit:
        line = line[: limit - 1] + "…"
    return quote(line)


def quote(text: str) -> str:
    """Return the whole of `text` as a code span."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * (longest_run + 1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text or ' '}{padding}{fence}"


def spans(sentence: str) -> Iterator[tuple[str, bool]]:
    """Yield the pieces of a sentence, and for every piece whether it is code."""
    position = 0
    for found in _SPAN.finditer(sentence):
        yield sentence[position : found.start()], False
        yield found[2].strip() or " ", True
        position = found.end()
    yield sentence[position:], False


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or f'{noun}s'}"


def listing(names: Sequence[str], most: int = 3) -> str:
    """List names as code: "`a`, `b`, `c` and 4 more"."""
    shown = [code(name) for name in names[:most]]
    if len(names) > most:
        shown.append(f"{len(names) - most} more")
    return sentence_list(shown)


def sentence_list(phrases: Sequence[str]) -> str:
    """Join phrases as in "a, b and c"."""
    if len(phrases) < 2:
        return "".join(phrases)
    return f"{', '.join(phrases[:-1])} and {phrases[-1]}"


def contrasted(one: str, other: str, limit: int = 100) -> tuple[str, str]:
    """Return two texts as code spans that show where they differ, be it late or only in a line break."""
    one, other = one.replace("\n", "↵"), other.replace("\n", "↵")
    alike = shared_start(one, other)
    if alike > limit // 2 and max(len(one), len(other)) > limit:
        one, other = (f"…{text[alike - limit // 4 :]}" for text in (one, other))
    return code(one, limit), code(other, limit)


def shared_start(one: str, other: str) -> int:
    """Return how many characters two texts have in common at their start."""
    for index, (ours, theirs) in enumerate(zip(one, other, strict=False)):
        if ours != theirs:
            return index
    return min(len(one), len(other))

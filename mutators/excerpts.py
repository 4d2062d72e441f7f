"""Source code is shortened here to stand in a sentence, keeping the part that the sentence is about."""

from mutators.prose import code, quote, shared_start, spans

LONGEST = 80
_CONTEXT = 24  # characters before the first difference of two texts
_COMMENTS = ("#", "//")


def excerpt(text: str, limit: int = LONGEST) -> str:
    """Return source as a code span on one line.

    If it is long, several statements are known by the first. One statement loses its middle, as its last argument
    may be what matters.
    """
    line = _on_one_line(text)
    if len(line) <= limit:
        return quote(line)
    first = line.partition(" ↵ ")[0].partition(" { ")[0]
    if len(first) + 2 <= limit:
        return quote(f"{first} …")
    start, end = line[: limit // 2], line[3 - limit // 2 :]
    return quote(f"{start.rpartition(' ')[0] or start} … {end.partition(' ')[2] or end}")


def abridged(sentence: str) -> str:
    """Shorten the source in a sentence. Two pieces that start alike are shown from near their first difference."""
    pieces = list(spans(sentence))
    lines = [_on_one_line(text) for text, is_code in pieces if is_code]
    alike = shared_start(*lines) if len(lines) == 2 and max(map(len, lines)) > LONGEST else 0

    def shorten(text: str) -> str:
        if not alike:
            return excerpt(text)
        line = _on_one_line(text)
        return code(f"…{line[alike - _CONTEXT :]}" if alike > LONGEST // 2 else line, LONGEST)

    return "".join(shorten(text) if is_code else text for text, is_code in pieces)


def _on_one_line(text: str) -> str:
    """Join the lines without those that are only comments. A `↵` stands for each break that means something."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    first, *rest = [line for line in lines if not line.startswith(_COMMENTS)] or lines or [""]
    joined = previous = first
    for line in rest:
        closes = line.startswith((")", "]", "}"))
        if any(mark in previous for mark in _COMMENTS):
            joined += f" ↵ {line}"
        elif previous.endswith(("(", "[")) or (closes and (previous.endswith(",") or line[0] != "}")):
            joined = joined.removesuffix(",") + line
        elif closes or previous.endswith(("{", ",")) or _is_in_parentheses(joined):
            joined += f" {line}"
        else:
            joined += f" ↵ {line}"
        previous = line
    return joined


def _is_in_parentheses(text: str) -> bool:
    """Tell whether a line break after this text only continues an expression. Braces may hold statements."""
    return text.count("(") > text.count(")") and text.count("{") <= text.count("}")

"""Finds where each logical line starts and ends. It is ten times as quick as libcst, and safe where that crashes."""

import re
from dataclasses import dataclass, field

_GAP = re.compile(r"(?:\s+|\\(?=[\r\n])|#[^\r\n]*)*+")
_MARK = re.compile(r"""[][(){}\r\n#\\'":]""")
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_TEMPLATE_PREFIX = re.compile(r"(?<!\w)(?:[ft]r?|r[ft])\Z", re.IGNORECASE)
_QUOTES = ('"""', "'''", '"', "'")
_STRING_END = {quote: re.compile(rf"(?:[^\\{quote[0]}]++|\\.|(?!{quote}).)*+(?:{quote})?", re.S) for quote in _QUOTES}
_TEMPLATE_MARK = {quote: re.compile(rf"\\[^{{]|\{{\{{|\{{|{quote}") for quote in _QUOTES}
_CHAIN_TOKEN = re.compile(r""""[^"\n]*"|'[^'\n]*'|#.*|([][(){},.+*/%|&^~<>@-]|\b(?:and|or|not|if|lambda|await)\b)""")
_SHORT_LINE = 2_000  # characters; too few for a chain that matters
_BRACE = re.compile(r"[{}]")


@dataclass
class Scan:
    lines: list[tuple[int, int]] = field(default_factory=list)  # from the first token to the end of the last
    strings: list[tuple[int, int]] = field(default_factory=list)  # those that hold a line end
    deepest: int = 0  # nesting of brackets
    longest_chain: int = 0  # of operators, attributes or `elif`s, which libcst nests one in the other


def scan(text: str) -> Scan:
    result = Scan()
    position = skip_gap(text, 0)
    while position < len(text):
        end = _code_end(text, position, result, in_field=False)
        result.lines.append((position, position + len(text[position:end].rstrip())))
        if end - position > _SHORT_LINE:
            result.longest_chain = max(result.longest_chain, _longest_chain(text[position:end]))
        position = skip_gap(text, end)
    result.longest_chain = max(result.longest_chain, sum(text.startswith("elif", start) for start, _ in result.lines))
    return result


def _longest_chain(line: str) -> int:
    counts, longest = [0], 0  # one count for each open bracket
    for token in _CHAIN_TOKEN.findall(line):
        if token == ",":
            counts[-1] = 0
        elif token in (")", "]", "}"):
            counts = counts[:-1] or [0]
        elif token:
            counts[-1] += 1
            longest = max(longest, counts[-1])
            if token in "([{":
                counts.append(0)
    return longest


def skip_gap(text: str, position: int) -> int:
    """Return the position of the first token at or after `position`."""
    return _match_end(_GAP, text, position)


def _line_end(text: str, position: int) -> int:
    return _match_end(_REST_OF_LINE, text, position)


def _match_end(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


def _code_end(text: str, position: int, result: Scan, in_field: bool) -> int:
    """Return the end of a logical line, or of the expression in an f-string's field."""
    depth = 0
    while mark := _MARK.search(text, position):
        character, position = mark[0], mark.end()
        if depth <= 0 and character in (":}" if in_field else "\r\n#"):
            return mark.start()
        if character in "([{":
            depth += 1
            result.deepest = max(result.deepest, depth)
        elif character in ")]}":
            depth -= 1
        elif character == "#":
            position = _line_end(text, position)
        elif character == "\\":
            position += 2 if text.startswith("\r\n", position) else 1
        elif character in "'\"":
            position = _string_end(text, mark.start(), result)
            if _line_end(text, mark.start()) < position:
                result.strings.append((mark.start(), position))
    return len(text)


def _string_end(text: str, start: int, result: Scan) -> int:
    quote = text[start] * 3 if text.startswith(text[start] * 3, start) else text[start]
    position = start + len(quote)
    if not _TEMPLATE_PREFIX.search(text, max(start - 2, 0), start):
        return _match_end(_STRING_END[quote], text, position)
    while mark := _TEMPLATE_MARK[quote].search(text, position):
        if mark[0] == quote:
            return mark.end()
        position = _field_end(text, mark.end(), result) if mark[0] == "{" else mark.end()
    return len(text)


def _field_end(text: str, position: int, result: Scan) -> int:
    position = _code_end(text, position, result, in_field=True)
    while brace := _BRACE.search(text, position):
        if brace[0] == "}":
            return brace.end()
        position = _field_end(text, brace.end(), result)
    return len(text)

"""Where each logical line starts and ends. Ten times as quick as asking libcst, and safe on text that crashes it."""

import re
from dataclasses import dataclass, field

GAP = re.compile(r"(?:\s+|\\(?=[\r\n])|#[^\r\n]*)*+")
_MARK = re.compile(r"""[][(){}\r\n#\\'":]""")
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_TEMPLATE_PREFIX = re.compile(r"(?<!\w)(?:[ft]r?|r[ft])\Z", re.IGNORECASE)
_QUOTES = ('"""', "'''", '"', "'")
_STRING_END = {quote: re.compile(rf"(?:[^\\{quote[0]}]++|\\.|(?!{quote}).)*+(?:{quote})?", re.S) for quote in _QUOTES}
_TEMPLATE_MARK = {quote: re.compile(rf"\\[^{{]|\{{\{{|\{{|{quote}") for quote in _QUOTES}
_LINK = re.compile(r""""[^"\n]*"|'[^'\n]*'|#.*|([][(){},.+*/%|&^~<>@-]|\b(?:and|or|not|if|lambda|await)\b)""")
_SHORT_LINE = 2_000  # characters; too few for a chain that matters
_BRACE = re.compile(r"[{}]")


@dataclass
class Scan:
    lines: list[tuple[int, int]] = field(default_factory=list)  # from the first token to the end of the last
    strings: list[tuple[int, int]] = field(default_factory=list)  # those that hold a line end
    deepest: int = 0  # brackets
    longest_chain: int = 0  # of operators, attributes or `elif`s, which libcst nests one in the other


def scan(text: str) -> Scan:
    found = Scan()
    position = skip_gap(text, 0)
    while position < len(text):
        end = _code_end(text, position, found, in_field=False)
        found.lines.append((position, position + len(text[position:end].rstrip())))
        if end - position > _SHORT_LINE:
            found.longest_chain = max(found.longest_chain, _longest_chain(text[position:end]))
        position = skip_gap(text, end)
    found.longest_chain = max(found.longest_chain, sum(text.startswith("elif", start) for start, _ in found.lines))
    return found


def _longest_chain(line: str) -> int:
    counts, longest = [0], 0
    for token in _LINK.findall(line):
        if token == ",":
            counts[-1] = 0
        elif token in (")", "]", "}"):
            counts = counts[:-1] or [0]
        elif token:
            counts[-1] += 1
            longest = max(longest, counts[-1])
            counts += [0] if token in "([{" else []
    return longest


def skip_gap(text: str, position: int) -> int:
    """The first token at or after `position`."""
    return _end(GAP, text, position)


def line_end(text: str, position: int) -> int:
    return _end(_REST_OF_LINE, text, position)


def _end(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


def _code_end(text: str, position: int, found: Scan, in_field: bool) -> int:
    """The end of a logical line, or of the expression in an f-string's field."""
    depth = 0
    while mark := _MARK.search(text, position):
        character, position = mark[0], mark.end()
        if depth <= 0 and character in (":}" if in_field else "\r\n#"):
            return mark.start()
        if character in "([{":
            depth += 1
            found.deepest = max(found.deepest, depth)
        elif character in ")]}":
            depth -= 1
        elif character == "#":
            position = line_end(text, position)
        elif character == "\\":
            position += 2 if text.startswith("\r\n", position) else 1
        elif character in "'\"":
            position = _string_end(text, mark.start(), found)
            if line_end(text, mark.start()) < position:
                found.strings.append((mark.start(), position))
    return len(text)


def _string_end(text: str, start: int, found: Scan) -> int:
    quote = text[start] * 3 if text.startswith(text[start] * 3, start) else text[start]
    position = start + len(quote)
    if not _TEMPLATE_PREFIX.search(text, max(start - 2, 0), start):
        return _end(_STRING_END[quote], text, position)
    while mark := _TEMPLATE_MARK[quote].search(text, position):
        if mark[0] == quote:
            return mark.end()
        position = _field_end(text, mark.end(), found) if mark[0] == "{" else mark.end()
    return len(text)


def _field_end(text: str, position: int, found: Scan) -> int:
    position = _code_end(text, position, found, in_field=True)
    while brace := _BRACE.search(text, position):
        if brace[0] == "}":
            return brace.end()
        position = _field_end(text, brace.end(), found)
    return len(text)

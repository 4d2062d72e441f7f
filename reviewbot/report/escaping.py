"""Text from a report is made inert here. A fork can forge any field, so even prose is not trusted."""

import html
import re
from itertools import groupby

from mutators import prose

# Controls, lone surrogates, and the characters that reorder text or end a line unseen.
_HIDDEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_LEADING_COMMAND = re.compile(r"^([^\S\n]*)::", re.MULTILINE)
_INLINE_COMMAND = re.compile(r"(##[a-z]*)\[")
# What Markdown or GitHub would act on. A backslash does not stop a mention or a reference; a code span does.
_ACTIVE = re.compile(r"[@#<>\[\]\\*_~`|&$]|://|www\.|gh-\d|ghsa-|cve-\d|[0-9a-f]{7}|:[\w+-]+:", re.IGNORECASE)
_BLOCK_START = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=]))")
_LONGEST_PROSE = 4000


def visible(text: str) -> str:
    """Spell out the characters that a screen would obey or hide. Tabs and line feeds stay."""
    return _HIDDEN.sub(_spelt_out, text.replace("\r\n", "\n"))


def _spelt_out(found: re.Match[str]) -> str:
    number = ord(found[0])
    if 0xDC80 <= number <= 0xDCFF:  # a byte that is not UTF-8
        number -= 0xDC00
    return f"\\x{number:02x}" if number < 0x100 else f"\\u{number:04x}"


def one_line(text: str) -> str:
    return visible(re.sub(r"[\t\r\n]+", " ", text))


def without_commands(text: str) -> str:
    """Defuse text for a CI runner's log, which obeys `::name` at a line's start and `##[name]` anywhere."""
    return _INLINE_COMMAND.sub(r"\1\\[", _LEADING_COMMAND.sub(r"\1\\::", text))


def cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def markdown_code(text: str) -> str:
    return prose.code(one_line(cut(text, _LONGEST_PROSE)), limit=_LONGEST_PROSE)


def markdown_prose(sentence: str) -> str:
    """Turn prose into one line of Markdown whose only markup is code spans."""
    line = "".join(markdown_code(text) if is_code else text for text, is_code in _inert_spans(sentence))
    return _BLOCK_START.sub(r"\1\\", line)


def markdown_cell(sentence: str) -> str:
    """Turn prose into a table's cell, which a pipe would end even inside a code span."""
    return markdown_prose(sentence).replace("|", "\\|")


def markdown_fence(text: str, language: str = "") -> str:
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(longest_run + 1, 3)
    body = visible(text)
    ending = "\n" if body and not body.endswith("\n") else ""
    return f"{fence}{language}\n{body}{ending}{fence}"


def html_prose(sentence: str) -> str:
    """Turn prose into one line of HTML whose only markup is `<code>`. Markdown's `<summary>` needs it too."""
    escaped = ((html.escape(text), is_code) for text, is_code in _inert_spans(sentence))
    return "".join(f"<code>{text}</code>" if is_code else text for text, is_code in escaped)


def _inert_spans(sentence: str) -> list[tuple[str, bool]]:
    """Split prose into pieces, each with whether it is code. A word that GitHub would act on becomes code."""
    pieces = []
    for text, is_code in prose.spans(one_line(cut(sentence, _LONGEST_PROSE)).strip()):
        words = [text] if is_code else re.findall(r" +|[^ ]+", text)
        pieces += [(word, is_code or bool(_ACTIVE.search(word))) for word in words]
    # Code spans that touch are joined, or their backticks would run together.
    runs = groupby(pieces, key=lambda piece: piece[1])
    return [("".join(text for text, _ in run), is_code) for is_code, run in runs]

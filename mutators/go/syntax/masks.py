"""Go has syntax that the grammar lacks. It is masked with bytes of the same length, so every offset stays true."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

_LEXEMES = re.compile(rb"""//[^\n]*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`|[()\[\]]""")
_NEW = re.compile(rb"\bnew\s*\(")
_RECEIVER = re.compile(rb"^[ \t]*func\s*\(", re.MULTILINE)
_GENERIC_NAME = re.compile(rb"[ \t]*[\w\x80-\xff]+[ \t]*\[")


class Masked(NamedTuple):
    whole: bytes  # generic methods have lost their type parameters
    as_functions: bytes  # they have lost their receivers instead


def mask(data: bytes, parses: Callable[[bytes], bool]) -> Masked:
    """Mask Go 1.26's `new(expression)` and Go 1.27's generic methods."""
    ends, whole = _bracket_ends(data), bytearray(data)
    for call in _NEW.finditer(data):
        # The grammar wants a type after `new`. After any other name it wants an expression.
        if (end := ends.get(call.end() - 1)) and not parses(b"var _ = " + data[call.start() : end] + b"\n"):
            whole[call.start() : call.start() + 3] = b"nEw"
    as_functions = whole.copy()
    for receiver, type_parameters in _generic_methods(data, ends):
        whole[type_parameters] = re.sub(rb"[^\n]", b" ", data[type_parameters])
        as_functions[receiver] = re.sub(rb"[^\n]", b" ", data[receiver])
    return Masked(bytes(whole), bytes(as_functions))


def _generic_methods(data: bytes, ends: dict[int, int]) -> Iterator[tuple[slice, slice]]:
    """Yield the receiver and the type parameters of each."""
    for start in (found.end() - 1 for found in _RECEIVER.finditer(data)):
        name = _GENERIC_NAME.match(data, ends[start]) if start in ends else None
        end = ends.get(name.end() - 1) if name else None
        # With no parameters after it, this is a literal that returns a generic type: `func() List[int] {`.
        if name and end and data[end:].lstrip(b" \t").startswith(b"("):
            yield slice(start, ends[start]), slice(name.end() - 1, end)


def _bracket_ends(data: bytes) -> dict[int, int]:
    """Map the offset of each `(` and `[` outside strings and comments to the offset after its partner."""
    ends, unclosed = {}, []
    for lexeme in _LEXEMES.finditer(data):
        if lexeme[0] in (b"(", b"["):
            unclosed.append(lexeme.start())
        elif lexeme[0] in (b")", b"]") and unclosed:
            ends[unclosed.pop()] = lexeme.end()
    return ends

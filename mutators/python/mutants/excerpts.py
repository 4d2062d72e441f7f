"""Parses a file without the functions that did not run, which libcst would spend most of its time on."""

import ast
import re
from collections.abc import Collection, Iterator
from itertools import accumulate

from mutators.python.syntax.source import Source, parse
from mutators.python.tests.reach.outline import parse_tree

_QUOTES = b"'''"
_BLANKS = bytes(byte if byte in b"\r\n" else ord(" ") for byte in range(256))


def parse_excerpt(data: bytes, ran: Collection[int]) -> Source:
    """Parse a file with a blank string for each body that holds none of these lines. All else keeps its place."""
    tree = parse_tree(data)
    lines = data.splitlines(keepends=True)
    starts = [0, *accumulate(map(len, lines))]
    excerpt = bytearray(data)
    for function in _outermost_functions(tree) if tree else ():
        opening, last = function.body[0], function.end_lineno or function.lineno
        if getattr(opening, "decorator_list", None) or any(line in ran for line in range(opening.lineno, last + 1)):
            continue
        start = starts[opening.lineno - 1] + opening.col_offset
        end = starts[last - 1] + len(lines[last - 1].rstrip())
        has_own_lines = lines[opening.lineno - 1][: opening.col_offset].isspace()
        blanks = data[start:end].translate(_BLANKS)
        if has_own_lines and re.fullmatch(rb"(?s) {3}.* {3}", blanks):
            excerpt[start:end] = _QUOTES + blanks[3:-3] + _QUOTES
    return parse(bytes(excerpt))


def _outermost_functions(node: ast.AST) -> Iterator[ast.FunctionDef | ast.AsyncFunctionDef]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            yield child
        elif not isinstance(child, ast.expr):
            yield from _outermost_functions(child)

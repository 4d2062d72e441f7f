"""Parsed code that can be cut into pieces, with other text in some of its spans."""

import ast
import io
import operator
import re
import tokenize
import warnings
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from mutators.model import Edit

Span = tuple[int, int]
Changes = Mapping[Span, str]
Function = ast.FunctionDef | ast.AsyncFunctionDef
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
NO_VALUE: Any = object()

# In a piece, this stands for a line break inside a string, after which no indentation may be added.
STRING_BREAK = "\0"
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
}
_LARGEST_EXPONENT, _DEEPEST_NAME = 128, 6


class Code:
    """The constructor raises SyntaxError or ValueError for text that does not parse."""

    def __init__(self, text: str) -> None:
        self.text = text.replace(STRING_BREAK, "\n")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # an invalid escape is the project's business
            self.tree = ast.parse(self.text)
        self.lines = self.text.split("\n")
        self.starts = [0, *(found.end() for found in re.finditer("\n", self.text))]

    def span(self, node: Any) -> Span:
        """Return where a node is, with the decorators of a definition."""
        start = self._position(node.lineno, node.col_offset)
        if decorators := getattr(node, "decorator_list", None):
            start = self.text.rindex("@", 0, self.span(decorators[0])[0])
        return start, self._position(node.end_lineno, node.end_col_offset)

    def piece(self, node: Any, changes: Changes | None = None) -> str:
        """Return a node's text without its indentation, and with those changes that lie in it."""
        position, end = self.span(node)
        parts = []
        for (first, last), text in sorted(changes.items()) if changes else ():
            if position <= first and last <= end:
                parts += [self._marked[position:first], text]
                position = last
        text = "".join([*parts, self._marked[position:end]])
        return text.replace("\n" + self.indent(node), "\n") if "\n" in text else text

    def expression(self, node: Any, changes: Changes | None = None) -> str:
        """Return a piece that can stand anywhere, although the brackets around it were not its own."""
        text = self.piece(node, changes)
        is_plain_call = isinstance(node, ast.Call) and node.func.lineno == node.func.end_lineno
        is_closed = is_plain_call or isinstance(node, ast.List | ast.Dict | ast.Set | ast.Tuple)
        is_bare_tuple = isinstance(node, ast.Tuple) and not text.startswith("(")
        return f"({text})" if is_bare_tuple or ("\n" in text and not is_closed) else text

    def indent(self, node: Any) -> str:
        line: str = self.lines[node.lineno - 1]
        return line[: len(line) - len(line.lstrip())]

    def _position(self, line: int, column: int) -> int:
        text = self.lines[line - 1]
        return self.starts[line - 1] + (column if text.isascii() else len(text.encode()[:column].decode()))

    @cached_property
    def _marked(self) -> str:
        marked = self.text
        if "'''" in marked or '"""' in marked or "\\\n" in marked:
            for node in ast.walk(self.tree):
                if isinstance(node, ast.Constant | ast.JoinedStr) and node.lineno != node.end_lineno:
                    start, end = self.span(node)
                    marked = marked[:start] + marked[start:end].replace("\n", STRING_BREAK) + marked[end:]
        return marked


class File(Code):
    """A file is code with a path, whose names at the top level are known."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path, self._data = path, data
        self._encoding = tokenize.detect_encoding(io.BytesIO(data).readline)[0]
        self._newline = "\r\n" if b"\r\n" in data else "\n"
        super().__init__(data.decode(self._encoding).replace("\r\n", "\n"))

    @cached_property
    def constants(self) -> dict[str, ast.expr]:
        """Return the values that are assigned in the module and in its classes."""
        blocks = [node.body for node in self.tree.body if isinstance(node, ast.ClassDef)]
        found = {}
        for statement in (statement for block in (*blocks, self.tree.body) for statement in block):
            match statement:
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                    found[name] = value
        return found

    @cached_property
    def imports(self) -> dict[str, str]:
        """Return the dotted name that each imported name stands for. A relative one starts with its dots."""
        found = {}
        for node in self.tree.body:
            if isinstance(node, ast.Import):
                for alias in node.names:
                    found[alias.asname or alias.name] = alias.name
                    if not alias.asname:
                        package = alias.name.partition(".")[0]
                        found[package] = package
            elif isinstance(node, ast.ImportFrom):
                origin = "." * node.level + (f"{node.module}." if node.module else "")
                found |= {alias.asname or alias.name: origin + alias.name for alias in node.names}
        return found

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(name for statement in self.tree.body for name in bound_names(statement))

    @cached_property
    def quote(self) -> str:
        return "'" if self.text.count("'") > self.text.count('"') else '"'

    def edit(self, start: int, end: int, text: str) -> Edit:
        text = text.replace(STRING_BREAK, "\n").replace("\n", self._newline)
        encoded = text.encode(self._encoding.removesuffix("-sig"), "backslashreplace")
        return Edit(self.path, self._offset(start), self._offset(end), encoded)

    def line_after(self, node: Any) -> int:
        return self.starts[node.end_lineno] if node.end_lineno < len(self.starts) else len(self.text)

    def _offset(self, position: int) -> int:
        line = bisect_right(self.starts, position) - 1
        before = sum(map(len, io.BytesIO(self._data).readlines()[:line]))
        encoding = self._encoding.removesuffix("-sig") if line else self._encoding
        return before + len(self.text[self.starts[line] : position].encode(encoding))


def indented(text: str, indent: str) -> str:
    return "\n".join(indent + line if line else line for line in text.split("\n"))


def last_name(node: ast.AST) -> str:
    """Return `c` for `a.b.c` and for `a.b.c()`, or "" for what has no name."""
    match node:
        case ast.Name(name) | ast.Attribute(_, name):
            return name
        case ast.Call(inner) | ast.Await(inner):
            return last_name(inner)
    return ""


def used_names(nodes: Iterable[ast.AST]) -> set[str]:
    found = (inner for node in nodes for inner in ast.walk(node))
    return {node.id for node in found if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}


def bound_names(node: ast.AST) -> Iterator[str]:
    """Yield the names that a statement binds in its own scope."""
    match node:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name) | ast.Name(name, ast.Store()):
            yield name
        case ast.alias(name, other):
            yield other or name.partition(".")[0]
        case ast.Lambda() | ast.comprehension():
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from bound_names(child)


def evaluate(node: ast.AST, constants: Mapping[str, ast.expr], depth: int = 0) -> Any:
    """Return the value of a literal, a named constant or a sum of those, or else NO_VALUE."""
    match node:
        case ast.Name(name) if name in constants and depth < _DEEPEST_NAME:
            return evaluate(constants[name], constants, depth + 1)
        case ast.BinOp(left, operation, right) if type(operation) in _ARITHMETIC:
            one, two = evaluate(left, constants, depth), evaluate(right, constants, depth)
            if type(one) not in (int, float) or type(two) not in (int, float):
                return NO_VALUE
            if not isinstance(operation, ast.Pow | ast.LShift) or two <= _LARGEST_EXPONENT:
                with suppress(ArithmeticError, TypeError, ValueError):
                    return _ARITHMETIC[type(operation)](one, two)
        case ast.Constant() | ast.UnaryOp() | ast.List() | ast.Tuple() | ast.Set() | ast.Dict():
            with suppress(ValueError, TypeError):
                return ast.literal_eval(node)
    return NO_VALUE

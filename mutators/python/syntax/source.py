"""A parsed file, and where its nodes are.

Positions count characters of `Source.text`; `Source.edit` turns them into bytes. Statements are placed by one quick
scan. What is inside a statement is placed on first use: call `Source.place` on the part of the tree that matters,
or the first question about an expression places the whole file.
"""

import io
import re
import tokenize
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import NamedTuple

import libcst as cst
from libcst._nodes.internal import CodegenState

from mutators.model import Edit
from mutators.python.syntax.nodes import Node
from mutators.python.syntax.scanner import Scan, scan, skip_gap

MOST_BYTES = 1_000_000
MOST_NESTING = 60  # brackets
MOST_LINKS = 3_000  # in one chain; ten times as many overflow the parser's stack
_LINE_END = re.compile(r"\r\n?|\n")
_BLANKS = re.compile(r"[ \t\f]*")


class UnreadableError(Exception):
    """A file cannot be analysed. The message completes "The file ...", as in "does not parse (line 3)"."""


class BrokenError(UnreadableError):
    """The file is at fault, and not a limit of the analysis."""


class Span(NamedTuple):
    start: int
    end: int


class Source:
    def __init__(self, data: bytes, text: str, encoding: str, module: cst.Module, scanned: Scan) -> None:
        self.data, self.text, self.encoding, self.module = data, text, encoding, module
        first_line_end = _LINE_END.search(text)
        self.newline = first_line_end[0] if first_line_end else "\n"
        self.long_strings = scanned.strings
        self._spans: dict[Node, Span] = {module: Span(0, len(text))}
        self._parents: dict[Node, Node] = {}
        self._headers: dict[Node, Span] = {}
        self._placed: set[Node] = set()
        self._logical_lines = scanned.lines
        lines = iter(scanned.lines)
        for statement in module.body:
            self._place_lines(statement, module, lines)

    def span(self, node: Node) -> Span:
        """Return a node's span, with its parentheses and decorators but without comments or a trailing comma."""
        if node not in self._spans:
            self.place(self.module)
        return self._spans[node]

    def header(self, node: Node) -> Span:
        """Return the logical line that opens a compound statement or a clause, after any decorators."""
        return self._headers[node]

    def code(self, node: Node) -> str:
        start, end = self.span(node)
        return self.text[start:end]

    def lines(self, node: Node) -> tuple[int, int]:
        return self.lines_of(self.span(node))

    def lines_of(self, span: Span) -> tuple[int, int]:
        return self.line_at(span.start), self.line_at(max(span.start, span.end - 1))

    def line_at(self, position: int) -> int:
        return bisect_right(self._line_starts, position)

    def line_start(self, position: int) -> int:
        return self._line_starts[self.line_at(position) - 1]

    def next_line_start(self, position: int) -> int:
        line = self.line_at(position)
        return self._line_starts[line] if line < len(self._line_starts) else len(self.text)

    def logical_line_start(self, position: int) -> int:
        """Return the start of the first physical line of the logical line that holds `position`."""
        index = bisect_right(self._logical_lines, position, key=itemgetter(0)) - 1
        is_inside = index >= 0 and position < self._logical_lines[index][1]
        return self.line_start(self._logical_lines[index][0] if is_inside else position)

    def indent_at(self, position: int) -> str:
        found = _BLANKS.match(self.text, self.logical_line_start(position))
        return found[0].rpartition("\f")[2] if found else ""

    def parent(self, node: Node) -> Node | None:
        self.span(node)
        return self._parents.get(node)

    def ancestors(self, node: Node) -> Iterator[Node]:
        """Yield the nodes around this one, from its parent up to the module."""
        parent = self.parent(node)
        while parent is not None:
            yield parent
            parent = self._parents.get(parent)

    def offset(self, position: int) -> int:
        """Convert a position in the text to a position in the file's bytes."""
        if len(self.data) == len(self.text):
            return position
        byte_order_mark = 3 if self.data.startswith(b"\xef\xbb\xbf") else 0
        return byte_order_mark + len(self.text[:position].encode(self.encoding))

    def edit(self, path: str, start: int, end: int, text: str) -> Edit:
        """Make an edit that puts `text`, in the file's encoding, in place of the characters `start:end`."""
        return Edit(path, self.offset(start), self.offset(end), text.encode(self.encoding, "backslashreplace"))

    def place(self, node: Node) -> None:
        """Find the positions and parents of everything in a statement, a block or the module."""
        self.place_header(node)
        for inner in clauses(node):
            self.place(inner)

    def place_header(self, node: Node) -> None:
        """Find the positions and parents in a statement's own logical line, but not in its blocks."""
        if type(self._parents.get(node)) is cst.SimpleStatementLine:
            node = self._parents[node]
        if node in self._headers and node not in self._placed:
            with suppress(_HeaderEnds):
                node._codegen(_Placer(self, node))
            self._placed.add(node)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in _LINE_END.finditer(self.text))]

    def _place_lines(self, node: Node, parent: Node, lines: Iterator[tuple[int, int]]) -> Span:
        """Give a statement and those inside it their spans, taking one scanned line for each."""
        own = []
        if type(node) is not cst.IndentedBlock:
            own = [Span(*next(lines)) for _ in range(1 + len(getattr(node, "decorators", ())))]
            self._headers[node] = own[-1]
        own += [self._place_lines(inner, node, lines) for inner in clauses(node)]
        span = self._spans[node] = Span(own[0].start, own[-1].end)
        self._parents[node] = parent
        if type(node) is cst.SimpleStatementLine and len(node.body) == 1 and self.text[span.end - 1] != ";":
            self._spans[node.body[0]], self._parents[node.body[0]] = span, node
        elif type(node) is cst.SimpleStatementLine or type(getattr(node, "body", None)) is cst.SimpleStatementSuite:
            self.place_header(node)
        return span


def clauses(node: Node) -> list[Node]:
    """Return the blocks, clauses and statements directly inside a node that have lines of their own."""
    if type(node) is cst.SimpleStatementLine:
        return []
    if type(node) is cst.Module or type(node) is cst.IndentedBlock:
        return list(node.body)
    body = getattr(node, "body", None)
    found = [body] if type(body) is cst.IndentedBlock else []
    found += [*getattr(node, "handlers", ()), *getattr(node, "cases", ())]
    closing = getattr(node, "orelse", None), getattr(node, "finalbody", None)
    return [*found, *(clause for clause in closing if clause)]


class _HeaderEnds(Exception):
    """Stops the rendering of a compound statement where its first block starts."""


class _Placer(CodegenState):
    """Finds each token that libcst renders in the real text, which stays right where the rendering differs from it."""

    _SPACE = (cst.SimpleWhitespace, cst.Comment, cst.Newline)
    _NOTHING = nullcontext()

    def __init__(self, source: Source, root: Node) -> None:
        super().__init__("", "\n")
        self.source, self.position = source, source.span(root).start
        self.stop = next(iter(clauses(root)), None)
        self.found: list[Span] = []  # of the tokens so far
        self.open: list[tuple[Node, int]] = []  # the nodes being rendered, each with the index of its first token

    def before_codegen(self, node: Node) -> None:
        if node is self.stop:
            raise _HeaderEnds
        self.open.append((node, len(self.found)))

    def record_syntactic_position(self, node: Node, **_: object) -> nullcontext[None]:  # type: ignore[override]
        return self._NOTHING  # libcst's own does as little, but builds a generator for each node

    def add_token(self, value: str) -> None:
        if not value or value.isspace() or type(self.open[-1][0]) in self._SPACE:
            return
        text, start = self.source.text, self.position
        if not self.found and text.startswith("elif", start) and value == "if":
            value = "elif"
        if not text.startswith(value, start):
            start = skip_gap(text, start)
            value = value.strip()
            if not text.startswith(value, start):
                raise UnreadableError(f"holds syntax that cannot be edited (line {self.source.line_at(start)})")
        self.position = start + len(value)
        self.found.append(Span(start, self.position))

    def after_codegen(self, node: Node) -> None:
        first = self.open.pop()[1]
        if not self.open or type(node) in self._SPACE:
            return
        last = len(self.found) - 1
        if last > first and self.source.text[self.found[last].start] in ",;" and _owns_separator(node):
            last -= 1
        if last >= first:
            self.source._spans[node] = Span(self.found[first].start, self.found[last].end)
        else:
            self.source._spans[node] = Span(self.position, self.position)
        self.source._parents[node] = self.open[-1][0]


def _owns_separator(node: Node) -> bool:
    return type(getattr(node, "comma", None)) is cst.Comma or type(getattr(node, "semicolon", None)) is cst.Semicolon


@lru_cache(maxsize=256)
def parse(data: bytes) -> Source:
    """Parse a file's bytes, or raise UnreadableError."""
    if len(data) > MOST_BYTES:
        raise UnreadableError(f"is larger than {MOST_BYTES:,} bytes")
    try:
        encoding = tokenize.detect_encoding(io.BytesIO(data).readline)[0]
        text = data.decode(encoding)
    except (SyntaxError, UnicodeError, LookupError):
        raise BrokenError("is not in the encoding that it declares") from None
    try:
        scanned = scan(text)
        if scanned.deepest > MOST_NESTING or scanned.longest_chain > MOST_LINKS:
            raise RecursionError
        return Source(data, text, encoding.removesuffix("-sig"), cst.parse_module(text), scanned)
    except RecursionError:
        raise UnreadableError("is nested too deeply") from None
    except cst.ParserSyntaxError as error:
        raise BrokenError(f"does not parse (near line {error.raw_line})") from None
    except (cst.CSTValidationError, cst.CSTLogicError, SyntaxError, StopIteration):
        raise BrokenError("does not parse") from None

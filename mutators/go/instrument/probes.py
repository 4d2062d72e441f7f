"""Coverage probes, and the calls that tell them which test is running. No line moves."""

import re

from tree_sitter import Node

from mutators.go.instrument import GUEST, nested_blocks, opener, quoted
from mutators.go.syntax.source import Function, Source, find, parts, statements
from mutators.model import Edit, Lines

_TEST_NAME = re.compile(r"(Test|Fuzz|Example)(?![a-z]).*")
_T_PARAMETER = re.compile(r"(?!_ )(\w+) \*testing\.T")
_NEED_THEIR_LABEL = ("for_statement", "switch_statement", "select_statement", "label_name")


def entry_points(source: Source) -> list[Function]:
    """Return the tests, fuzz targets and examples that `go test` may run, which `TestMain` is not."""
    return [
        function
        for function in source.functions
        if not function.receiver
        and _TEST_NAME.fullmatch(function.name)
        and not source.field(function.node, "parameters").rstrip(",) \t\r\n").endswith("M")
    ]


def announce(source: Source, function: Function, test: str) -> list[Edit]:
    """Make a test say when it starts and when it ends, which is after its parallel subtests."""
    if not function.body:
        return []
    start, enter = function.body.start_byte + 1, f"{GUEST}.Enter({quoted(test)})"
    parameters = parts(function.node.child_by_field_name("parameters"))
    if not parameters:
        return [source.insert(start, f"defer {enter}();")]
    name = parameters[0].child_by_field_name("name")
    if name and source.text(name) != "_":
        return [source.insert(start, f"{source.text(name)}.Cleanup({enter});")]
    naming = source.replace(name, "reviewbotT") if name else source.insert(parameters[0].start_byte, "reviewbotT ")
    return [naming, source.insert(start, f"reviewbotT.Cleanup({enter});")]


def announce_methods(source: Source) -> list[Edit]:
    """Make the tests of a suite, which are methods that a library runs as subtests, say when they start and end."""
    edits = []
    for method in source.functions:
        if method.receiver and method.body and method.name.startswith("Test"):
            test = quoted(f"{source.path}::{method.receiver}::{method.name}")
            edits.append(source.insert(method.body.start_byte + 1, f"defer {GUEST}.EnterMethod({test})();"))
    return edits


def announce_subtests(source: Source) -> list[Edit]:
    """Make each function literal that may be a subtest's say when that starts and ends."""
    edits = []
    for literal in find(source.root, "func_literal"):
        parameters, body = parts(literal.child_by_field_name("parameters")), literal.child_by_field_name("body")
        if body and len(parameters) == 1 and (found := _T_PARAMETER.fullmatch(source.text(parameters[0]))):
            edits.append(
                source.insert(body.start_byte + 1, f"{found[1]}.Cleanup({GUEST}.EnterSubtest({found[1]}.Name()));")
            )
    return edits


def probes(source: Source, span: Lines, number: int) -> list[Edit]:
    """Return edits that report `number` whenever the span starts to run, or none unless one function holds it."""
    hit = f"{GUEST}.Hit({number})"
    body = _outermost_body(source, span)
    if not body or body.has_error:
        return []
    if span.first <= _first_line(body):
        return [source.insert(body.start_byte + 1, f"{hit};")]
    return [edit for node in _entries(body, span) for edit in _probe_at(source, node, hit)]


def _outermost_body(source: Source, span: Lines) -> Node | None:
    for declaration in source.root.children:
        if not _first_line(declaration) <= span.first <= span.last <= _last_line(declaration):
            continue
        if declaration.type in ("function_declaration", "method_declaration"):
            return declaration.child_by_field_name("body")
        # On its first line, a literal shares the line with code that runs at start-up.
        bodies = (literal.child_by_field_name("body") for literal in find(declaration, "func_literal"))
        return next(
            (body for body in bodies if body and _first_line(body) < span.first <= span.last <= _last_line(body)), None
        )
    return None


def _entries(block: Node, span: Lines) -> list[Node]:
    """Return statements, else-ifs and blocks, one of which is entered before the span's code in `block` runs."""
    own = statements(block)
    inside = [
        statement for statement in own if _first_line(statement) <= span.last and _last_line(statement) >= span.first
    ]
    if not inside:
        # A blank line or a brace, where deleted code stood.
        earlier = [statement for statement in own if _last_line(statement) < span.first]
        return [earlier[-1] if earlier else block]
    first, *later = inside
    entries = _entries_of_statement(first, span)
    # What follows is reached without passing a probe that stands deep in `first`, or by a jump to a label.
    return [
        *entries,
        *(statement for statement in later if statement.type == "labeled_statement" or entries != [first]),
    ]


def _entries_of_statement(statement: Node, span: Lines) -> list[Node]:
    if span.first <= _first_line(statement):
        return [statement]
    otherwise = statement.child_by_field_name("alternative")
    if otherwise and _is_else_if(otherwise) and _first_line(otherwise) <= span.first:
        return _entries_of_statement(otherwise, span)
    last = min(span.last, _last_line(statement))
    for inner in nested_blocks(statement):
        if (
            _first_line(opener(inner)) < span.first
            and last <= _last_line(inner)
            and not _opens_more(inner, statement, last)
        ):
            return _entries(inner, span)
    return [statement]


def _opens_more(block: Node, statement: Node, line: int) -> bool:
    """Whether `line` closes the block and goes on with other code, as `} else {` does."""
    rest = (statement.text or b"")[block.end_byte - statement.start_byte :]
    return block.type == "block" and line == _last_line(block) and bool(rest.strip(b"), \t\r\n"))


def _probe_at(source: Source, node: Node, hit: str) -> list[Edit]:
    if _is_else_if(node):
        return [source.insert(node.start_byte, f"{{{hit};"), source.insert(node.end_byte, "}")]
    if node.type == "block" or node.type.endswith("_case"):
        return [source.insert(opener(node).end_byte, f"{hit};")]
    # `goto` must meet the probe, while `break` and `continue` need the label on their own statement.
    if node.type == "labeled_statement" and not parts(node)[-1].type.endswith(_NEED_THEIR_LABEL):
        node = parts(node)[-1]
    return [source.insert(node.start_byte, f"{hit};")]


def _is_else_if(node: Node) -> bool:
    return node.type == "if_statement" and node.parent is not None and node.parent.type == "if_statement"


def _first_line(node: Node) -> int:
    return node.start_point[0] + 1


def _last_line(node: Node) -> int:
    row, column = node.end_point
    # A case's node takes in the line end after its last statement.
    return row + 1 if column else row

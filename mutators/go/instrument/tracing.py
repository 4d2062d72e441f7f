"""A probe before every statement of a file, for a trace. No line moves.

A file's probes depend on that file alone, so Go's build cache serves from one trace to the next.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from mutators.go.instrument import GUEST, import_guest
from mutators.go.instrument.probes import entry_points
from mutators.go.syntax.nodes import COMPOUND, cases, child, header_lines
from mutators.go.syntax.source import Source, find, parts, statements
from mutators.model import Edit, Edits, Lines


@dataclass(frozen=True)
class TracedFile:
    edits: Edits
    lines: dict[str, set[int]]  # what has run when the log holds this line


def traced(source: Source, guest: str) -> TracedFile:
    if not source.package or source.root.has_error:
        return TracedFile((), {})
    file = hashlib.sha256(source.path.encode(errors="surrogateescape")).hexdigest()[:12]
    seen = f"reviewbotSeen{file}"
    texts = defaultdict[int, str](str)
    if source.path.endswith("_test.go"):
        mains = [function for function in source.functions if function.dotted == "TestMain"]
        for function in (*entry_points(source), *mains):
            if function.body:
                texts[function.body.start_byte + 1] = f"{GUEST}.Start();"
    lines: dict[str, set[int]] = {}
    for number, (node, own) in enumerate(_places(source)):
        name = f"{file}.{number}"
        lines[name] = own
        hit = f'{GUEST}.Hit(&{seen}[{number}], "{name}");'
        if node.type == "if_statement" and node.parent and node.parent.type == "if_statement":
            texts[node.start_byte] += "{" + hit
            texts[node.end_byte] += "}"
        elif node.type == "block" and node.parent and node.parent.type.endswith("_declaration"):
            texts[node.start_byte + 1] += hit
        else:
            texts[node.start_byte] += hit
    if not lines:
        return TracedFile((), {})
    texts[len(source.data)] += f"\nvar {seen} [{len(lines)}]bool\n"
    edits = [Edit(source.path, offset, offset, text.encode()) for offset, text in texts.items()]
    return TracedFile((import_guest(source, guest), *edits), lines)


def _places(source: Source) -> Iterator[tuple[Node, set[int]]]:
    """Yield every statement, else-if and empty function's body, with the lines that run when it starts."""
    for function in source.functions:
        if function.body and not statements(function.body):
            yield function.body, _numbers(source.lines(function.body))
    for node in find(source.root, "statement_list", "if_statement"):
        if node.type == "statement_list":
            yield from (_place_of(source, statement) for statement in parts(node))
        elif (otherwise := node.child_by_field_name("alternative")) and otherwise.type == "if_statement":
            yield otherwise, _own_lines(source, otherwise)


def _place_of(source: Source, statement: Node) -> tuple[Node, set[int]]:
    if statement.type != "labeled_statement":
        return statement, _own_lines(source, statement)
    inner = parts(statement)[-1]
    # `goto` must meet the probe, while `break` and `continue` need the label on their own statement.
    keeps_label = inner.type in (*COMPOUND, "label_name", "empty_statement") and inner.type != "if_statement"
    return statement if keeps_label else inner, _own_lines(source, inner)


def _own_lines(source: Source, statement: Node) -> set[int]:
    """Return a statement's lines without those of its blocks and function literals, which have their own probes."""
    header = header_lines(source, statement)
    if statement.type == "block":
        return {header.first}
    lines = _numbers(header)
    if len(lines) > 1 and b"func" in source.raw(statement):
        for literal in find(statement, "func_literal"):
            body = source.lines(child(literal, "body"))
            lines.difference_update(range(body.first + 1, body.last))
    for case in cases(statement):
        lines |= _numbers(header_lines(source, case))
    return lines


def _numbers(lines: Lines) -> set[int]:
    return set(range(lines.first, lines.last + 1))

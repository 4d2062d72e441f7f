"""Rewrites that let one test binary answer many questions. They call into the runner's guest package."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from tree_sitter import Node

from mutators.go.syntax.source import Source, parts
from mutators.model import Edit

GUEST = "reviewbotGuest"  # what a rewritten file calls that package
GUEST_FOLDER = "reviewbotguest"  # in the project's own


def add_import(source: Source, spec: str) -> Edit:
    """Make an edit that adds an import on the line of the package clause, so that no line moves."""
    clause = next(node for node in source.root.children if node.type == "package_clause")
    return source.insert(clause.end_byte, f"; import {spec}")


def import_guest(source: Source, import_path: str) -> Edit:
    return add_import(source, f'{GUEST} "{import_path}"')


def joined(edits: Sequence[Edit]) -> list[Edit]:
    """Join the edits at one place, or `apply` would take two closing braces for one edit given twice."""
    texts = defaultdict[Edit, bytes](bytes)
    for edit in edits:
        texts[replace(edit, text=b"")] += edit.text
    return [replace(place, text=text) for place, text in texts.items()]


def nested_blocks(node: Node) -> list[Node]:
    """Return the nearest blocks and cases in a statement, those of its function literals included."""
    if node.type == "block" or node.type.endswith("_case"):
        return [node]
    return [block for child in parts(node) for block in nested_blocks(child)]


def opener(block: Node) -> Node:
    """Return the brace or colon after which the statements of a block or a case begin."""
    return next(child for child in block.children if child.type in ("{", ":"))


def quoted(text: str) -> str:
    return '"' + "".join(f"\\x{byte:02x}" for byte in text.encode("utf-8", "surrogateescape")) + '"'

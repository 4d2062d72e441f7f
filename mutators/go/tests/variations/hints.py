"""What the code around an edit says about the inputs that could matter to it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from tree_sitter import Node

from mutators.examples import Target
from mutators.go.syntax.nodes import CASES, opening
from mutators.go.syntax.source import Source, ancestors, find, walk
from mutators.go.tests.collection import in_test_file
from mutators.go.tests.package import PackageUnderTest
from mutators.go.tests.variations.constants import Constant, constant_named, literal_value

_LONGEST = 40  # a longer string is a message or a template, and no input
_MOST_TOKENS = 200  # of a callee whose constants and fields count


@dataclass
class Hints:
    """A hint has its distance from the edit: 0 on its lines, 1 in its conditions, 2 in callees, 3 in its function."""

    strings: dict[str, int] = field(default_factory=dict)
    numbers: dict[int | float, int] = field(default_factory=dict)
    fields: dict[str, int] = field(default_factory=dict)  # the names after a dot
    constants: dict[str | int | float, Constant] = field(default_factory=dict)  # by value, those that have a name
    keys: dict[str, str] = field(default_factory=dict)  # by the name of a field, the key with which it is read

    def nearest(self) -> "Hints":
        strings, numbers = self.strings.items(), self.numbers.items()
        return Hints({text: 0 for text, far in strings if not far}, {number: 0 for number, far in numbers if not far})

    def add(self, source: Source, nodes: Iterable[Node], distance: int, package: PackageUnderTest) -> None:
        for node in nodes:
            value = literal_value(source, node)
            if node.type == "field_identifier":
                self.fields.setdefault(source.text(node), distance)
            elif node.type == "identifier" and (constant := constant_named(source.text(node), package)):
                value = constant.value
                self.constants.setdefault(value, constant)
            if node.type == "rune_literal" and isinstance(value, int):
                value = chr(value)
            if isinstance(value, str) and node.parent and node.parent.type == "index_expression":
                self.keys.setdefault(source.field(node.parent, "operand").rpartition(".")[2], value)
            if isinstance(value, str) and (value in self.constants or not _is_message(node, value)):
                self.strings.setdefault(value, distance)
            elif isinstance(value, int | float) and not isinstance(value, bool):
                self.numbers.setdefault(value, distance)


def hints_for(target: Target, source: Source, package: PackageUnderTest) -> Hints:
    hints, lines = Hints(), target.lines
    tops = [node for node in source.root.children if source.lines(node).overlaps(lines)]
    around = [node for top in tops for node in walk(top) if not node.child_count or node.type.endswith("_literal")]
    edited = [node for node in around if lines.first <= node.start_point[0] + 1 <= lines.last]
    # What only one of the two versions calls or names is nearest of all.
    ours, theirs = (re.findall(r"\w+", text) for text in (target.head_text, target.new_text))
    _add_callees(hints, [name for name in (*ours, *theirs) if (name in ours) != (name in theirs)], 0, package)
    hints.add(source, edited, 0, package)
    other_version = Source("", target.new_text.encode("utf-8", "surrogateescape"))
    hints.add(other_version, walk(other_version.root), 0, package)
    deciding = [node for first in edited[:1] for node in _conditions(first)]
    hints.add(source, deciding, 1, package)
    names = [source.text(node) for node in (*edited, *deciding) if node.type in ("identifier", "field_identifier")]
    # A variable that the edit reads may get its value elsewhere in the function.
    for assignment in (node for top in tops for node in find(top, "short_var_declaration")):
        if not set(re.findall(r"\w+", source.field(assignment, "left"))).isdisjoint(ours):
            _add_callees(hints, re.findall(r"\w+", source.field(assignment, "right")), 1, package)
    _add_callees(hints, names, 2, package)
    hints.add(source, around, 3, package)
    return hints


def _add_callees(hints: Hints, names: Iterable[str], distance: int, package: PackageUnderTest) -> None:
    for name in dict.fromkeys(names):
        for called in package.declared(name):
            if called.is_function and not in_test_file(called) and len(called.shape) < _MOST_TOKENS:
                hints.add(called.source, walk(called.node), distance, package)


def _conditions(node: Node) -> Iterable[Node]:
    """Yield the nodes in the headers of the branches and loops around a node."""
    for outer in ancestors(node):
        if outer.type in ("if_statement", "for_statement", "expression_switch_statement", *CASES):
            brace = opening(outer) or outer
            yield from (inner for inner in walk(outer) if inner.end_byte <= brace.start_byte)


def _is_message(node: Node, text: str) -> bool:
    call = node.parent.parent if node.parent else None
    is_formatted = bool(call and call.type == "call_expression" and "%" in text)
    return len(text) > _LONGEST or is_formatted

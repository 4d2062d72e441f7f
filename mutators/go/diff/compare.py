"""The smallest pieces in which two versions of a declaration differ."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from tree_sitter import Node

from mutators.align import align, resemblance
from mutators.go.diff.differences import Difference, span
from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.imports import line_removal
from mutators.go.syntax.nodes import (
    CASES,
    COMPOUND,
    SWITCHES,
    arguments,
    bare,
    cases,
    child,
    opening,
    operator,
    shape,
    with_comma,
)
from mutators.go.syntax.source import parts, statements
from mutators.model import Edit

# Nodes whose children can be put back one at a time when the rest of the node is the same.
_TRANSPARENT = (
    "assignment_statement",
    "const_declaration",
    "const_spec",
    "defer_statement",
    "expression_list",
    "expression_statement",
    "for_clause",
    "go_statement",
    "keyed_element",
    "labeled_statement",
    "literal_element",
    "parenthesized_expression",
    "range_clause",
    "return_statement",
    "send_statement",
    "short_var_declaration",
    "unary_expression",
    "var_declaration",
    "var_spec",
)


class Differ:
    def __init__(self, before: Declaration, after: Declaration) -> None:
        self.before, self.after = before, after
        self.base, self.head = before.source, after.source

    def same(self, old: Sequence[Node | None], new: Sequence[Node | None]) -> bool:
        return shape(self.base, *old) == shape(self.head, *new)

    def difference(
        self, edit: Edit, old: Sequence[Node], new: Sequence[Node], within: Node, declares: str | None = None
    ) -> Difference:
        return Difference(self.head, edit, self.base, tuple(old), tuple(new), within, self.before, self.after, declares)

    def replaced(self, old: Sequence[Node], new: Sequence[Node], declares: str | None = None) -> Difference:
        end = new[-1].start_byte + len(self.head.raw(new[-1]).rstrip())
        return self.difference(self.head.edit(new[0].start_byte, end, span(self.base, old)), old, new, new[0], declares)

    def nodes(self, old: Node, new: Node) -> list[Difference]:
        if self.base.raw(old) == self.head.raw(new) or self.same([old], [new]):
            return []
        # A block's statements can be told apart even if one of them does not parse.
        is_legible = new.type == "block" or not (old.has_error or new.has_error)
        inside = self._inside(old, new) if old.type == new.type and is_legible else None
        return [self.replaced([old], [new])] if inside is None else inside

    def _inside(self, old: Node, new: Node) -> list[Difference] | None:
        """The differences within two nodes of one type, or None if the one replaces the other."""
        if new.type == "block":
            return list(self._list(statements(old), statements(new), new))
        if new.type in (*COMPOUND, *CASES):
            return [*self._header(old, new), *self._bodies(old, new)]
        if new.type == "call_expression":
            return self._call(old, new)
        if new.type == "literal_value":
            return self._elements(old, new)
        if new.type in ("composite_literal", "func_literal"):
            same_type = self.same(old.children[:-1], new.children[:-1])
            return self._inside(child(old, "body"), child(new, "body")) if same_type else None
        if new.type in _TRANSPARENT or operator(new) in ("&&", "||"):
            return self._children(old.children, new.children)
        return None

    def _children(self, old: Sequence[Node], new: Sequence[Node]) -> list[Difference] | None:
        """The differences within the one child that differs, if there is just one and it is not a target."""
        old, new = ([each for each in side if each.type not in ("comment", ",")] for side in (old, new))
        if len(old) != len(new):
            return None
        unlike = [(one, other) for one, other in zip(old, new, strict=True) if not self.same([one], [other])]
        if len(unlike) != 1 or not all(each.is_named for each in unlike[0]) or _is_target(unlike[0][1]):
            return None
        return self.nodes(*unlike[0])

    def _call(self, old: Node, new: Node) -> list[Difference] | None:
        before, after = arguments(old), arguments(new)
        functions = child(old, "function"), child(new, "function")
        if not self.same(old.children[:-1], new.children[:-1]):
            if not self.same(before, after) or functions[0].type != functions[1].type:
                return None
            if functions[1].type == "func_literal":
                return self.nodes(*functions)
            chained = all(child(each, "operand").type == "call_expression" for each in functions if each.child_count)
            same_method = self.base.field(functions[0], "field") == self.head.field(functions[1], "field") != ""
            return self.nodes(*(child(each, "operand") for each in functions)) if chained and same_method else None
        if len(before) != len(after):
            return None
        unlike = [(one, other) for one, other in zip(before, after, strict=True) if not self.same([one], [other])]
        shuffled = {shape(self.base, one) for one, _ in unlike} & {shape(self.head, other) for _, other in unlike}
        is_format = len(unlike) > 1 and any("%" in self.head.text(other) for _, other in unlike)
        return None if shuffled or is_format else [found for both in unlike for found in self.nodes(*both)]

    def _elements(self, old: Node, new: Node) -> list[Difference] | None:
        before, after = parts(old), parts(new)
        if all(each.type == "keyed_element" for each in (*before, *after)):
            return list(self._keyed(before, after, new))
        if len(before) == len(after):
            return self._children(before, after)
        kind = new.parent.child_by_field_name("type") if new.parent else None
        return self._grown(before, after) if kind and kind.type == "slice_type" else None

    def _grown(self, old: list[Node], new: list[Node]) -> list[Difference] | None:
        """The elements that a slice gained, if it lost none."""
        before, after = (
            [(each, shape(self.base, each)) for each in old],
            [(each, shape(self.head, each)) for each in new],
        )
        rows = align(before, after, lambda each: each[1], lambda one, other: 0)
        if not all(added for _, added in rows):
            return None
        return [self._added_element(added[0]) for deleted, added in rows if added and not deleted]

    def _added_element(self, element: Node) -> Difference:
        return self.difference(line_removal(self.head, element, with_comma(element)), [], [element], element)

    def _keyed(self, old: list[Node], new: list[Node], literal: Node) -> Iterator[Difference]:
        before = {shape(self.base, parts(each)[0]): each for each in old}
        after = {shape(self.head, parts(each)[0]): each for each in new}
        gone = [each for key, each in before.items() if key not in after]
        for key, element in after.items():
            if key in before:
                yield from self.nodes(before[key], element)
            elif twin := next((each for each in gone if self.same(parts(each)[1:], parts(element)[1:])), None):
                gone.remove(twin)
                yield self.replaced([twin], [element])
            else:
                yield self._added_element(element)
        for element in gone:
            brace = literal.children[0]
            own_line = literal.end_point[0] > literal.start_point[0]
            lead = f"\n{self.head.indent(brace.start_byte)}\t" if own_line else ""
            edit = self.head.insert(brace.end_byte, f"{lead}{self.base.text(element)},{'' if own_line else ' '}")
            yield self.difference(edit, [element], [], literal)

    def _header(self, old: Node, new: Node) -> list[Difference]:
        before, after = _header_of(old), _header_of(new)
        if self.same(before, after):
            return []
        inside = self._children(before, after)
        return [self.replaced(before, after)] if inside is None else inside

    def _bodies(self, old: Node, new: Node) -> Iterator[Difference]:
        if new.type in SWITCHES:
            yield from self._list(cases(old), cases(new), new)
        elif new.type in CASES:
            yield from self._list(statements(old), statements(new), new)
        elif new.type == "for_statement":
            yield from self.nodes(child(old, "body"), child(new, "body"))
        else:
            yield from self.nodes(child(old, "consequence"), child(new, "consequence"))
            yield from self._else(old, new)

    def _else(self, old: Node, new: Node) -> Iterator[Difference]:
        before, after = old.child_by_field_name("alternative"), new.child_by_field_name("alternative")
        end = child(new, "consequence").end_byte
        if before and after:
            yield from self.nodes(before, after)
        elif before:
            yield self.difference(self.head.insert(end, f" else {self.base.text(before)}"), [before], [], new)
        elif after:
            yield self.difference(self.head.edit(end, after.end_byte, ""), [], [after], after)

    def _list(self, old: list[Node], new: list[Node], holder: Node) -> Iterator[Difference]:
        """Statements or cases. A run that pairs with nothing is rewritten as one; else each stands alone."""
        before, after = (
            [(each, shape(source, each)) for each in side if each.type != "empty_statement"]
            for source, side in ((self.base, old), (self.head, new))
        )
        rows = align(before, after, lambda each: each[1], self._similarity)
        previous = opening(holder) or holder.children[0]
        for paired, run in groupby(rows, key=all):
            found = list(run)
            deleted, added = ([row[0] for row in side if row] for side in zip(*found, strict=True))
            if paired:
                yield from (each for both in zip(deleted, added, strict=True) for each in self.nodes(*both))
            elif deleted and added:
                yield self.replaced(deleted, added)
            else:
                yield from (self._restored(each, previous, holder) for each in deleted)
                yield from (self.difference(line_removal(self.head, each), [], [each], each) for each in added)
            previous = added[-1] if added else previous

    def _similarity(self, old: tuple[Node, tuple[str, ...]], new: tuple[Node, tuple[str, ...]]) -> float:
        (before, old_shape), (after, new_shape) = old, new
        if before.type != after.type:
            return 0
        alike = resemblance(
            *([token for token in side if token[:1].isalnum() or token[:1] in '"`_'] for side in (old_shape, new_shape))
        )
        if after.type in (*COMPOUND, *CASES):
            same_header = self.same(_header_of(before), _header_of(after))
            return alike + same_header if alike >= 0.5 or same_header else 0
        same_target = bool(left := after.child_by_field_name("left")) and self.same(
            [before.child_by_field_name("left")], [left]
        )
        return alike + 0.1 if alike >= 0.5 or same_target or after.type == "return_statement" else 0

    def _restored(self, deleted: Node, previous: Node, holder: Node) -> Difference:
        end = previous.start_byte + len(self.head.raw(previous).rstrip())
        line_end = self.head.data.find(b"\n", end)
        rest = self.head.data[end:line_end].strip()
        text = self.base.indent(deleted.start_byte) + span(self.base, [deleted])
        if rest and not rest.startswith(b"//"):
            return self.difference(self.head.insert(end, f"\n{text}\n"), [deleted], [], holder)
        return self.difference(self.head.insert(line_end + 1, f"{text}\n"), [deleted], [], holder)


def _header_of(node: Node) -> list[Node]:
    """From the keyword to just before the brace or colon."""
    brace = opening(node)
    end = brace.start_byte if brace else node.end_byte
    return [each for each in node.children if each.end_byte <= end and each.type != "comment"]


def _is_target(node: Node) -> bool:
    parent = node.parent
    if parent is None or parent.type == "binary_expression":
        return False
    if parent.type == "unary_expression":
        return bare(node).type not in ("call_expression", "composite_literal")
    return node in (
        parent.child_by_field_name("left"),
        parent.child_by_field_name("type"),
        *parent.children_by_field_name("name"),
    )

"""Comparing two versions of a declaration's code, to find the smallest pieces in which they differ."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from tree_sitter import Node

from mutators.align import align, resemblance
from mutators.forks import MOST_FORKS, Fork, stretches
from mutators.go.diff.differences import Difference, text_of
from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.imports import line_removal
from mutators.go.syntax.nodes import (
    CASES,
    COMPOUND,
    SWITCHES,
    Shape,
    arguments,
    cases,
    child,
    end_with_comma,
    opening,
    operator,
    shape,
    terminates,
    unwrap,
)
from mutators.go.syntax.source import Source, parts, statements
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
_LOOP_JUMPS = ("break_statement", "continue_statement")


class _Sibling(NamedTuple):
    node: Node
    shape: Shape


class Differ:
    """Walks two versions of a declaration side by side. Throughout, `old` is at the base and `new` at head."""

    def __init__(self, before: Declaration, after: Declaration) -> None:
        self.before, self.after = before, after
        self.base, self.head = before.source, after.source

    def same(self, old: Sequence[Node | None], new: Sequence[Node | None]) -> bool:
        """Whether the two differ only in layout and comments."""
        return shape(self.base, *old) == shape(self.head, *new)

    def difference(
        self, edit: Edit, old: Sequence[Node], new: Sequence[Node], within: Node, declares: str | None = None
    ) -> Difference:
        return Difference(self.head, edit, self.base, tuple(old), tuple(new), within, self.before, self.after, declares)

    def replaced(self, old: Sequence[Node], new: Sequence[Node], declares: str | None = None) -> Difference:
        """Make the difference whose revert writes the old nodes in place of the new."""
        end = new[-1].start_byte + len(self.head.raw(new[-1]).rstrip())
        return self.difference(
            self.head.edit(new[0].start_byte, end, text_of(self.base, old)), old, new, new[0], declares
        )

    def nodes(self, old: Node, new: Node) -> list[Difference]:
        """Return the differences between two nodes: those within them if possible, else one for the whole."""
        if self.base.raw(old) == self.head.raw(new) or self.same([old], [new]):
            return []
        can_descend = not (old.has_error or new.has_error)
        inside = self._inside(old, new) if old.type == new.type and can_descend else None
        return [self.replaced([old], [new])] if inside is None else inside

    def _inside(self, old: Node, new: Node) -> list[Difference] | None:
        """Return the differences within two nodes of one type, or None if the one replaces the other."""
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
        """Return the differences within the one child that differs, or None if more do or it is a target."""
        old = [node for node in old if node.type not in ("comment", ",")]
        new = [node for node in new if node.type not in ("comment", ",")]
        if len(old) != len(new):
            return None
        unlike = self._unlike(old, new)
        if len(unlike) != 1:
            return None
        [(before, after)] = unlike
        if not before.is_named or not after.is_named or _is_target(after):
            return None
        return self.nodes(before, after)

    def _unlike(self, old: Sequence[Node], new: Sequence[Node]) -> list[tuple[Node, Node]]:
        return [(before, after) for before, after in zip(old, new, strict=True) if not self.same([before], [after])]

    def _call(self, old: Node, new: Node) -> list[Difference] | None:
        before, after = arguments(old), arguments(new)
        if not self.same(old.children[:-1], new.children[:-1]):
            return self._callee(child(old, "function"), child(new, "function")) if self.same(before, after) else None
        if len(before) != len(after):
            return None
        unlike = self._unlike(before, after)
        # Arguments that changed places go back together, and so does a format with its values.
        shuffled = {shape(self.base, one) for one, _ in unlike} & {shape(self.head, other) for _, other in unlike}
        is_format = len(unlike) > 1 and any("%" in self.head.text(other) for _, other in unlike)
        if shuffled or is_format:
            return None
        return [difference for one, other in unlike for difference in self.nodes(one, other)]

    def _callee(self, old: Node, new: Node) -> list[Difference] | None:
        """Return the differences within a function literal that is called, or in the earlier calls of a chain."""
        if old.type != new.type:
            return None
        if new.type == "func_literal":
            return self.nodes(old, new)
        chained = all(child(node, "operand").type == "call_expression" for node in (old, new) if node.child_count)
        method = self.head.field(new, "field")
        if chained and method and method == self.base.field(old, "field"):
            return self.nodes(child(old, "operand"), child(new, "operand"))
        return None

    def _elements(self, old: Node, new: Node) -> list[Difference] | None:
        before, after = parts(old), parts(new)
        if all(element.type == "keyed_element" for element in (*before, *after)):
            return list(self._keyed(before, after, new))
        if len(before) == len(after):
            return self._children(before, after)
        literal_type = new.parent.child_by_field_name("type") if new.parent else None
        return self._grown(before, after) if literal_type and literal_type.type == "slice_type" else None

    def _grown(self, old: list[Node], new: list[Node]) -> list[Difference] | None:
        """Return a difference for every element that a slice gained, or None if it also lost one."""
        before, after = _siblings(self.base, old), _siblings(self.head, new)
        rows = align(before, after, lambda element: element.shape, lambda one, other: 0)
        if not all(added for _, added in rows):
            return None
        return [self._added_element(added.node) for deleted, added in rows if added and not deleted]

    def _added_element(self, element: Node) -> Difference:
        return self.difference(line_removal(self.head, element, end_with_comma(element)), [], [element], element)

    def _keyed(self, old: list[Node], new: list[Node], literal: Node) -> Iterator[Difference]:
        """Compare the elements of a literal by key. A value that moved to another key is one difference."""
        before = {shape(self.base, parts(element)[0]): element for element in old}
        after = {shape(self.head, parts(element)[0]): element for element in new}
        deleted = [element for key, element in before.items() if key not in after]
        for key, element in after.items():
            if key in before:
                yield from self.nodes(before[key], element)
            elif rekeyed := next((other for other in deleted if self.same(parts(other)[1:], parts(element)[1:])), None):
                deleted.remove(rekeyed)
                yield self.replaced([rekeyed], [element])
            else:
                yield self._added_element(element)
        for element in deleted:
            yield self._deleted_element(element, literal)

    def _deleted_element(self, element: Node, literal: Node) -> Difference:
        brace = literal.children[0]
        if literal.end_point[0] > literal.start_point[0]:
            text = f"\n{self.head.indent(brace.start_byte)}\t{self.base.text(element)},"
        else:
            text = f"{self.base.text(element)}, "
        return self.difference(self.head.insert(brace.end_byte, text), [element], [], literal)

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
        """Compare two lists of statements or of cases.

        Deleted ones that give way to added ones are one difference. Any other that is deleted or added stands alone.
        """
        before, after = _siblings(self.base, old), _siblings(self.head, new)
        previous = opening(holder) or holder.children[0]
        forks = _forks(self.base, before, after), _forks(self.head, after, before)
        for old_part, new_part, is_swapped in stretches(*forks):
            olds, news = before[old_part], after[new_part]
            if is_swapped:
                yield self.replaced([sibling.node for sibling in olds], [sibling.node for sibling in news])
            else:
                yield from self._aligned(olds, news, previous, holder)
            if news:
                previous = news[-1].node

    def _aligned(self, old: list[_Sibling], new: list[_Sibling], previous: Node, holder: Node) -> Iterator[Difference]:
        """Compare siblings that follow the node `previous` at head."""
        rows = align(old, new, lambda sibling: sibling.shape, self._similarity)
        for is_paired, group in groupby(rows, key=all):
            run = list(group)
            old_nodes = [sibling.node for sibling, _ in run if sibling]
            new_nodes = [sibling.node for _, sibling in run if sibling]
            if is_paired:
                for old_node, new_node in zip(old_nodes, new_nodes, strict=True):
                    yield from self.nodes(old_node, new_node)
            elif old_nodes and new_nodes:
                yield self.replaced(old_nodes, new_nodes)
            else:
                for deleted in old_nodes:
                    yield self._deleted_statement(deleted, previous, holder)
                for added in new_nodes:
                    yield self.difference(line_removal(self.head, added), [], [added], added)
            if new_nodes:
                previous = new_nodes[-1]

    def _similarity(self, old: _Sibling, new: _Sibling) -> float:
        """Score how likely it is that one statement became the other, where 0 rules that out."""
        if old.node.type != new.node.type:
            return 0
        score = resemblance(_without_punctuation(old.shape), _without_punctuation(new.shape))
        if new.node.type in (*COMPOUND, *CASES):
            if self.same(_header_of(old.node), _header_of(new.node)):
                return score + 1
            return score if score >= 0.5 else 0
        target = new.node.child_by_field_name("left")
        same_target = target is not None and self.same([old.node.child_by_field_name("left")], [target])
        return score + 0.1 if score >= 0.5 or same_target or new.node.type == "return_statement" else 0

    def _deleted_statement(self, deleted: Node, previous: Node, holder: Node) -> Difference:
        """Make the difference whose revert writes a statement or case on a new line after `previous`."""
        end = previous.start_byte + len(self.head.raw(previous).rstrip())
        line_end = self.head.data.find(b"\n", end)
        rest = self.head.data[end:line_end].strip()
        text = self.base.indent(deleted.start_byte) + text_of(self.base, [deleted])
        if rest and not rest.startswith(b"//"):
            return self.difference(self.head.insert(end, f"\n{text}\n"), [deleted], [], holder)
        return self.difference(self.head.insert(line_end + 1, f"{text}\n"), [deleted], [], holder)


def _siblings(source: Source, nodes: list[Node]) -> list[_Sibling]:
    return [_Sibling(node, shape(source, node)) for node in nodes if node.type != "empty_statement"]


def _forks(source: Source, block: list[_Sibling], other_version: list[_Sibling]) -> list[Fork]:
    """Return a fork for each `if` and `else if` among those of a block's statements that the other version lacks."""
    unchanged = {sibling.shape for sibling in other_version}
    forks: list[Fork] = []
    for place, sibling in enumerate(block):
        clause = None if sibling.shape in unchanged else sibling.node
        while clause and clause.type == "if_statement" and len(forks) < MOST_FORKS:
            taken, following = child(clause, "consequence"), clause.child_by_field_name("alternative")
            loop_jumps = [last for last in statements(taken)[-1:] if last.type in _LOOP_JUMPS]
            takes_the_rest = following is None and (terminates(source, taken) or bool(loop_jumps))
            otherwise = [later.node for later in block[place + 1 :]] if takes_the_rest else [following]
            first, second = (_without_punctuation(shape(source, *arm)) for arm in ([taken], otherwise))
            forks.append(Fork(place, shape(source, *_header_of(clause)), first, second, takes_the_rest))
            clause = following
    return forks


def _without_punctuation(tokens: Shape) -> Shape:
    return tuple(token for token in tokens if token[:1].isalnum() or token[:1] in '"`_')


def _header_of(node: Node) -> list[Node]:
    """Return the children of a compound statement or a case that stand before its brace or colon."""
    brace = opening(node)
    end = brace.start_byte if brace else node.end_byte
    return [part for part in node.children if part.end_byte <= end and part.type != "comment"]


def _is_target(node: Node) -> bool:
    """Whether a node is assigned to, declared, a declared type or a unary operand, and so cannot go back alone."""
    parent = node.parent
    if parent is None or parent.type == "binary_expression":
        return False
    if parent.type == "unary_expression":
        return unwrap(node).type not in ("call_expression", "composite_literal")
    return node in (
        parent.child_by_field_name("left"),
        parent.child_by_field_name("type"),
        *parent.children_by_field_name("name"),
    )

"""Removing one term of a decision: an operand, a branch, a case, a statement, a field."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from mutators.go.arid import Arid
from mutators.go.decisions import Side, deciding, entered
from mutators.go.mutants.keeping import names_to_keep, uses_header_variable
from mutators.go.mutants.mutation import Mutation
from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import (
    CASES,
    ZERO,
    cases,
    child,
    enclosing,
    end_with_comma,
    is_field_name,
    is_last,
    locking,
    must_terminate,
    opening,
    operator,
    statement_of,
    unwrap,
)
from mutators.go.syntax.source import decode, find, parts, statements
from mutators.model import Edit, MutantForm
from mutators.prose import quote

_JUMPS = ("break_statement", "continue_statement", "return_statement")
_REMOVABLE = (
    "assignment_statement",
    "dec_statement",
    "defer_statement",
    "expression_statement",
    "go_statement",
    "inc_statement",
    "send_statement",
    *_JUMPS,
)
_BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}


class Terms:
    """Makes the term mutations within one declaration."""

    def __init__(self, declaration: Declaration, arid: Arid) -> None:
        self.declaration, self.source, self.arid = declaration, declaration.source, arid

    def of(self, node: Node) -> Iterator[Mutation]:
        """Yield the mutations that remove this very node or a direct part of it, or that move its boundary."""
        parent = node.parent
        if parent is None:
            return
        if node.type == "if_statement":
            yield from self._branches(node)
        elif node.type in CASES:
            yield from self._case(node, parent)
            yield from self._case_values(node)
        elif node.type in _REMOVABLE and parent.type == "statement_list":
            yield from self._statement(node, parent)
        elif node.type == "keyed_element":
            yield from self._field(node)
        if parent.type == "binary_expression" and operator(parent) in ("&&", "||"):
            yield from self._operand(node, operator(parent))
        if node.type == "binary_expression" and operator(node) in _BOUNDARIES:
            yield from self._boundary(node)

    def _removal(self, form: MutantForm, node: Node, what: str, *edits: Edit) -> Mutation:
        side: Side | None = None
        if form == "operand":
            side = deciding(self.source, node)
        elif form in ("branch", "else", "case"):
            side = entered(node)
        return Mutation(
            kind="term", form=form, node=node, action=f"{what} removed", new_text="", edits=edits, side=side
        )

    def _operand(self, node: Node, joined_by: str) -> Iterator[Mutation]:
        text = self.source.text(node)
        if operator(unwrap(node)) != joined_by and text not in ("true", "false"):
            neutral = f"(true || ({text}))" if joined_by == "&&" else f"(false && ({text}))"
            yield self._removal("operand", node, f"the operand {quote(text)}", self.source.replace(node, neutral))

    def _branches(self, node: Node) -> Iterator[Mutation]:
        condition, otherwise = child(node, "condition"), node.child_by_field_name("alternative")
        text = self.source.text(condition)
        if self._non_arid_statements(child(node, "consequence")) or otherwise:
            # The condition is still evaluated: it may have an effect of its own.
            edit = self.source.replace(condition, f"({text}) && false")
            yield self._removal("branch", node, f"the branch {quote(f'if {text}')}", edit)
        if not otherwise or otherwise.type != "block":
            return
        if self._non_arid_statements(otherwise) and not must_terminate(node):
            edit = self.source.replace(otherwise, f"if false {self.source.text(otherwise)}")
            yield self._removal("else", otherwise, f"the `else` of {quote(f'if {text}')}", edit)

    def _non_arid_statements(self, block: Node) -> list[Node]:
        return [statement for statement in statements(block) if not self.arid.why(statement)]

    def _case(self, case: Node, switch: Node) -> Iterator[Mutation]:
        """Remove a case by moving it into a neighbour as dead code, where it still uses its variables and imports."""
        others = [other for other in cases(switch) if other != case]
        colon = opening(case)
        if not colon or not opening(switch) or not self._can_remove_case(case, switch, others):
            return
        label = self.source.data[case.start_byte : colon.start_byte].decode(errors="replace")
        dead = f" if false {{ {self._lone_switch(switch, self.source.text(case).rstrip())} }};"
        start, end = case.start_byte, case.start_byte + len(self.source.raw(case).rstrip())
        if case.type == "default_case" and switch.type != "select_statement":
            body = decode(self.source.data[colon.end_byte : end])
            edit = self.source.edit(start, end, f"default: if false {{{body}{_closing_brace(body)}")
            yield self._removal("case", case, "the `default`", edit)
        elif not others:
            yield self._removal("case", case, f"the {quote(label)}", self.source.edit(start, end, f"default:{dead}"))
        else:
            neighbour = next((other for other in others if other.start_byte > start), others[-1])
            if neighbours_colon := opening(neighbour):
                edits = self.source.edit(start, end, ""), self.source.replace(neighbours_colon, f":{dead}")
                yield self._removal("case", case, f"the {quote(label)}", *edits)

    def _can_remove_case(self, case: Node, switch: Node, others: list[Node]) -> bool:
        """Whether the switch compiles without this case, and then does something else."""
        if any(find(switch, "fallthrough_statement")) or (case.type == "default_case" and must_terminate(switch)):
            return False
        if switch.type == "select_statement":
            return bool(others)
        return bool(self._non_arid_statements(case)) or any(other.type == "default_case" for other in others)

    def _lone_switch(self, switch: Node, case: str) -> str:
        """Write a switch like this one that has only the given case."""
        closing = _closing_brace(case)
        if switch.type == "select_statement":
            return f"select {{ {case}{closing}"
        if switch.type == "expression_switch_statement":
            value = self.source.field(switch, "value")
            return f"switch {f'({value}) ' if value else ''}{{ {case}{closing}"
        if not (alias := self.source.field(switch, "alias")):
            return f"switch interface{{}}(nil).(type) {{ {case}{closing}"
        value = self.source.field(switch, "value")
        value = "interface{}(nil)" if re.search(rf"\b{alias}\b", value) else value
        uses_alias = f"case interface{{ unused() }}: _ = {alias};"
        return f"_ = {alias}; switch {alias} := {value}.(type) {{ {uses_alias} {case}{closing}"

    def _case_values(self, case: Node) -> Iterator[Mutation]:
        listed = case.child_by_field_name("value")
        values = parts(listed)
        if not listed or len(values) < 2:
            return
        line_breaks = "\n" * self.source.text(listed).count("\n")  # so that no line moves
        for value in values:
            rest = [other for other in values if other != value]
            if names_to_keep(self.declaration, value) <= names_to_keep(self.declaration, *rest):
                edit = self.source.replace(listed, line_breaks + ", ".join(map(self.source.text, rest)))
                yield self._removal("entry", value, f"the case value {quote(self.source.text(value))}", edit)

    def _statement(self, node: Node, siblings: Node) -> Iterator[Mutation]:
        text, block = self.source.text(node), siblings.parent or siblings
        owner = block if block.type in CASES else block.parent or block
        is_whole_branch = owner.type in ("if_statement", *CASES) and self._non_arid_statements(block) == [node]
        if is_whole_branch and not _is_required_branch(owner, block):
            return  # removing its branch does the same
        is_return = node.type == "return_statement"
        if (is_return and is_last(node)) or (text.startswith("panic(") and must_terminate(node)):
            return  # without it the function does the same, or does not compile
        implied_jump = "break" if owner.type in CASES else "continue"
        if text == implied_jump and parts(siblings)[-1] == node and owner.type != "if_statement":
            return
        if re.fullmatch(r"_(, _)* = [^(<]*", text):
            return  # it only marks a variable as used
        if any(locking(self.source, outer) for outer in (node, enclosing(node, "defer_statement"))):
            return  # half of a lock only hangs or crashes
        form: MutantForm = "jump" if node.type in _JUMPS else "statement"
        edit = self.source.replace(node, f"if false {{ {text} }}")
        yield self._removal(form, node, f"the statement {quote(text)}", edit)

    def _field(self, node: Node) -> Iterator[Mutation]:
        key, value = unwrap(parts(node)[0]), unwrap(parts(node)[-1])
        statement, literal = statement_of(node), enclosing(node, "composite_literal")
        is_field = is_field_name(key)
        if not statement or not literal or (is_field and ZERO.fullmatch(self.source.text(value))):
            return
        text = self.source.text(node)
        if names_to_keep(self.declaration, node):
            # Dead code before the statement keeps its variables and imports in use.
            kept = value if is_field and value.type != "literal_value" else literal
            if uses_header_variable(self.declaration, kept, statement):
                return
            edits = [
                self.source.insert(statement.start_byte, f"if false {{ _ = {self.source.text(kept)} }}; "),
                self.source.edit(node.start_byte, end_with_comma(node), ""),
            ]
        else:
            edits = [self.source.edit(node.start_byte, end_with_comma(node), "\n" * text.count("\n"))]
        yield self._removal("entry", node, f"the {'field' if is_field else 'entry'} {quote(text)}", *edits)

    def _boundary(self, node: Node) -> Iterator[Mutation]:
        left, right = self.source.field(node, "left"), self.source.field(node, "right")
        moved = _BOUNDARIES[operator(node)]
        new = f"{left} {moved} {right}"
        action = f"{quote(self.source.text(node))} changed to {quote(new)}"
        edit = self.source.replace(child(node, "operator"), moved)
        yield Mutation(kind="term", form="boundary", node=node, action=action, new_text=new, edits=(edit,))


def _is_required_branch(owner: Node, block: Node) -> bool:
    """Whether a block is the `else` or `default` of a function's final statement, which does not compile without it."""
    is_fallback = block.type == "default_case" or block == owner.child_by_field_name("alternative")
    return is_fallback and must_terminate(owner)


def _closing_brace(text: str) -> str:
    """Return a brace to write after this code, on a new line if a comment would swallow it."""
    return "\n}" if "//" in text.rpartition("\n")[2] else " }"

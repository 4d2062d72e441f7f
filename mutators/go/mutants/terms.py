"""Removing one term of a decision: an operand, a branch, a case, a statement, a field."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from mutators.go.arid import Arid
from mutators.go.mutants.mutation import Mutation
from mutators.go.mutants.worth import (
    ZERO,
    is_boundary_incidental,
    is_idle_guard,
    is_tie_harmless,
    only_ends_a_search,
    only_keeps_zero,
)
from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.imports import is_qualifier
from mutators.go.syntax.nodes import (
    CASES,
    bare,
    cases,
    child,
    enclosing,
    holds,
    is_field_name,
    is_last,
    must_terminate,
    opening,
    operator,
    statement_of,
    with_comma,
)
from mutators.go.syntax.source import decode, find, parts, statements
from mutators.model import Edit
from mutators.prose import code

_EFFECTS = (
    "assignment_statement",
    "break_statement",
    "continue_statement",
    "dec_statement",
    "defer_statement",
    "expression_statement",
    "go_statement",
    "inc_statement",
    "return_statement",
    "send_statement",
)
_BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}


class Terms:
    def __init__(self, declaration: Declaration, arid: Arid) -> None:
        self.declaration, self.source, self.arid = declaration, declaration.source, arid

    def of(self, node: Node) -> Iterator[Mutation]:
        parent = node.parent
        if parent is None:
            return
        if node.type == "if_statement" and not is_idle_guard(self.source, node):
            yield from self._branches(node)
        elif node.type in CASES:
            yield from self._case(node, parent)
            yield from self._case_values(node)
        elif node.type in _EFFECTS and parent.type == "statement_list" and not only_ends_a_search(self.source, node):
            yield from self._statement(node, parent)
        elif node.type == "keyed_element":
            yield from self._field(node)
        if parent.type == "binary_expression" and operator(parent) in ("&&", "||"):
            yield from self._operand(node, operator(parent))
        if node.type == "binary_expression" and operator(node) in _BOUNDARIES:
            yield from self._boundary(node)

    def _removal(self, node: Node, what: str, *edits: Edit) -> Mutation:
        return Mutation("term", node, f"{what} removed", "", edits)

    def _operand(self, node: Node, joined_by: str) -> Iterator[Mutation]:
        text = self.source.text(node)
        if operator(bare(node)) != joined_by and text not in ("true", "false"):
            neutral = f"(true || ({text}))" if joined_by == "&&" else f"(false && ({text}))"
            yield self._removal(node, f"the operand {code(text)}", self.source.replace(node, neutral))

    def _branches(self, node: Node) -> Iterator[Mutation]:
        condition, otherwise = child(node, "condition"), node.child_by_field_name("alternative")
        text = self.source.text(condition)
        if self._acts(child(node, "consequence")) or otherwise:
            # The condition is still evaluated: it may have an effect of its own.
            edit = self.source.replace(condition, f"({text}) && false")
            yield self._removal(node, f"the branch {code(f'if {text}')}", edit)
        if not otherwise or otherwise.type != "block" or only_keeps_zero(self.declaration, otherwise):
            return
        if self._acts(otherwise) and not must_terminate(node):
            edit = self.source.replace(otherwise, f"if false {self.source.text(otherwise)}")
            yield self._removal(otherwise, f"the `else` of {code(f'if {text}')}", edit)

    def _acts(self, block: Node) -> list[Node]:
        return [each for each in statements(block) if not self.arid.why(each)]

    def _case(self, case: Node, switch: Node) -> Iterator[Mutation]:
        """The case moves into a neighbour, as dead code, where it still uses its variables and imports."""
        others = [each for each in cases(switch) if each != case]
        has_default = any(each.type == "default_case" for each in others)
        idle = not self._acts(case) and switch.type != "select_statement" and not has_default
        if (
            idle
            or any(find(switch, "fallthrough_statement"))
            or (case.type == "default_case" and must_terminate(switch))
        ):
            return
        colon, brace = opening(case), opening(switch)
        if not colon or not brace or (not others and switch.type == "select_statement"):
            return
        text = self.source.text(case).rstrip()
        label = self.source.data[case.start_byte : colon.start_byte].decode(errors="replace")
        dead = f" if false {{ {self._lone_switch(switch, text)} }};"
        end = case.start_byte + len(self.source.raw(case).rstrip())
        if case.type == "default_case" and switch.type != "select_statement":
            body = decode(self.source.data[colon.end_byte : end])
            edit = self.source.edit(case.start_byte, end, f"default: if false {{{body}{_closing(body)}")
            yield self._removal(case, "the `default`", edit)
        elif not others:
            yield self._removal(case, f"the {code(label)}", self.source.edit(case.start_byte, end, f"default:{dead}"))
        elif host := opening(next((each for each in others if each.start_byte > case.start_byte), others[-1])):
            edits = self.source.edit(case.start_byte, end, ""), self.source.replace(host, f":{dead}")
            yield self._removal(case, f"the {code(label)}", *edits)

    def _lone_switch(self, switch: Node, case: str) -> str:
        closing = _closing(case)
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
        for value in values if listed and len(values) > 1 else ():
            rest = [each for each in values if each != value]
            if listed and self._names_to_keep(value) <= self._names_to_keep(*rest):
                breaks = "\n" * self.source.text(listed).count("\n")
                edit = self.source.replace(listed, breaks + ", ".join(map(self.source.text, rest)))
                yield self._removal(value, f"the case value {code(self.source.text(value))}", edit)

    def _names_to_keep(self, *nodes: Node) -> set[str]:
        """The variables and imports in some code, which must stay in use."""
        scopes, found = self.declaration.scopes, set()
        for name in (each for node in nodes for each in find(node, "identifier", "package_identifier")):
            binding = scopes.binding(name)
            if binding.must_be_read if binding else is_qualifier(name):
                found.add(self.source.text(name))
        return found

    def _statement(self, node: Node, siblings: Node) -> Iterator[Mutation]:
        text, block = self.source.text(node), siblings.parent or siblings
        owner = block if block.type in CASES else block.parent or block
        if owner.type in ("if_statement", *CASES) and self._acts(block) == [node] and not self._stays(owner, block):
            return  # removing its branch does the same
        leaves = node.type == "return_statement" or text.startswith("panic(")
        if leaves and (must_terminate(node) or (is_last(node) and node.type == "return_statement")):
            return
        at_the_end = parts(siblings)[-1] == node
        if (
            at_the_end
            and (text, owner.type in CASES) in (("break", True), ("continue", False))
            and owner.type != "if_statement"
        ):
            return
        if not re.fullmatch(r"_(, _)* = [^(<]*", text):
            yield self._removal(
                node, f"the statement {code(text)}", self.source.replace(node, f"if false {{ {text} }}")
            )

    def _stays(self, owner: Node, block: Node) -> bool:
        """Whether this is the last resort of a function's final statement, which cannot be removed as a branch."""
        is_last_resort = block.type == "default_case" or block == owner.child_by_field_name("alternative")
        return is_last_resort and must_terminate(owner)

    def _field(self, node: Node) -> Iterator[Mutation]:
        key, value = bare(parts(node)[0]), bare(parts(node)[-1])
        anchor, literal = statement_of(node), enclosing(node, "composite_literal")
        is_field = is_field_name(key)
        if not anchor or not literal or (is_field and ZERO.fullmatch(self.source.text(value))):
            return
        breaks = self.source.text(node).count("\n")
        edits = []
        if self._names_to_keep(node):
            kept = value if is_field and value.type != "literal_value" else literal
            bindings = [self.declaration.scopes.binding(name) for name in find(kept, "identifier")]
            if any(each and holds(anchor, each.node) and not holds(kept, each.node) for each in bindings):
                return  # it uses a variable of its own statement's header
            edits.append(self.source.insert(anchor.start_byte, f"if false {{ _ = {self.source.text(kept)} }}; "))
            breaks = 0
        edits.append(self.source.edit(node.start_byte, with_comma(node), "\n" * breaks))
        yield self._removal(node, f"the {'field' if is_field else 'entry'} {code(self.source.text(node))}", *edits)

    def _boundary(self, node: Node) -> Iterator[Mutation]:
        if is_tie_harmless(self.source, node) or is_boundary_incidental(self.declaration, node):
            return
        left, right = self.source.field(node, "left"), self.source.field(node, "right")
        moved = _BOUNDARIES[operator(node)]
        new = f"{left} {moved} {right}"
        action = f"{code(self.source.text(node))} changed to {code(new)}"
        yield Mutation("term", node, action, new, (self.source.replace(child(node, "operator"), moved),))


def _closing(text: str) -> str:
    """A brace after this code, where no comment swallows it."""
    return "\n}" if "//" in text.rpartition("\n")[2] else " }"

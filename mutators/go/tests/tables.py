"""The tables of cases that a test ranges over, and their rows."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import arguments, callee, child, contains, declared_names, unwrap
from mutators.go.syntax.source import Source, find, parts, statements
from mutators.go.tests.package import PackageUnderTest
from mutators.go.tests.values import initial_value, struct_fields, t_parameters, without_address

EXPECTATION = re.compile(r"(want|expect|Want|Expect)\w*")  # the name of a column
_MOST_STEPS = 4  # from a loop to the literal that it ranges over, and from a test to the helper with that loop


class Located(NamedTuple):
    """A node, with the declaration that it stands in."""

    owner: Declaration
    node: Node


@dataclass(frozen=True)
class Row:
    node: Node
    key: Node | None  # in a map
    value: Node
    fields: Mapping[str, Node]  # whether it gives them by name or by position


@dataclass(frozen=True)
class Table:
    literal: Located
    loop: Located
    calls: tuple[Located, ...]  # those that lead from the test to the helper that has the loop
    columns: tuple[str, ...]  # the fields of a row, where they are known

    @property
    def source(self) -> Source:
        return self.literal.owner.source

    @property
    def body(self) -> Node:
        return child(self.literal.node, "body")

    @cached_property
    def rows(self) -> list[Row]:
        return [self._row(element) for element in parts(self.body)]

    def _row(self, element: Node) -> Row:
        is_keyed = element.type == "keyed_element"
        key, value = (unwrap(parts(element)[0]), unwrap(parts(element)[-1])) if is_keyed else (None, unwrap(element))
        return Row(element, key, value, field_values(self.source, value, self.columns))


def field_values(source: Source, row: Node, columns: tuple[str, ...]) -> dict[str, Node]:
    """Return the values of a struct literal by field, whether it gives them by name or in the order of `columns`."""
    row = without_address(row)
    body = child(row, "body") if row.type == "composite_literal" else row
    elements = parts(body) if body.type == "literal_value" else []
    if keyed := [parts(element) for element in elements if element.type == "keyed_element"]:
        return {source.text(pair[0]): unwrap(pair[-1]) for pair in keyed}
    return dict(zip(columns, map(unwrap, elements), strict=False))


def tables(test: Declaration, package: PackageUnderTest) -> list[Table]:
    """Return the literals that a test, or a helper that it calls, ranges over in a loop that checks."""
    return list(_tables(test, package, {}, ()))


def _tables(
    function: Declaration, package: PackageUnderTest, given: Mapping[Node, Located], calls: tuple[Located, ...]
) -> Iterator[Table]:
    """`given` has the literals that the caller passes, by the name of their parameter."""
    t_uses = [use for parameter in t_parameters(function) for use in parameter.uses]
    for node in find(function.node, "range_clause", "call_expression"):
        if node.type == "range_clause":
            loop = node.parent or node
            checks = function.receiver or any(contains(loop, use) for use in t_uses)
            if checks and (literal := _literal(Located(function, child(node, "right")), package, given)):
                yield Table(literal, Located(function, loop), calls, columns_of(literal, package))
        elif len(calls) < _MOST_STEPS and any(argument in t_uses for argument in arguments(node)):
            for helper in package.helpers(callee(function.source, node), is_method=False)[:1]:
                if helper.is_function and all(helper.node != call.owner.node for call in calls):
                    passed = _passed(Located(function, node), helper, package, given)
                    found = _tables(helper, package, passed, (*calls, Located(function, node)))
                    yield from (table for table in found if _has_cases(table))


def _has_cases(table: Table) -> bool:
    """Whether a helper's loop runs cases. One that goes through the expected values has no subtest and no columns."""
    owner, loop = table.loop
    has_subtests = any(callee(owner.source, call).endswith(".Run") for call in find(loop, "call_expression"))
    return has_subtests or len(table.columns) > 1


def _passed(
    call: Located, helper: Declaration, package: PackageUnderTest, given: Mapping[Node, Located]
) -> dict[Node, Located]:
    names = [name for entry in parts(child(helper.node, "parameters")) for name in declared_names(entry)]
    passed = {}
    for name, argument in zip(names, arguments(call.node), strict=False):
        if literal := _literal(Located(call.owner, argument), package, given):
            passed[name] = literal
    return passed


def _literal(start: Located, package: PackageUnderTest, given: Mapping[Node, Located]) -> Located | None:
    """Follow an expression through variables, and helpers that only return it, to a slice, array or map literal."""
    owner, node = start
    for _ in range(_MOST_STEPS):
        node = unwrap(node)
        if node.type == "composite_literal":
            return Located(owner, node)
        value = None
        if binding := owner.scopes.binding(node):
            if binding.is_parameter:
                return given.get(binding.node)
            value = initial_value(binding.declaration, binding.node)
        elif node.type in ("identifier", "call_expression"):
            for declared in package.helpers(callee(owner.source, node), is_method=False)[:1]:
                owner, value = declared, _value_of(declared)
        if not value:
            break
        node = value
    return None


def _value_of(declared: Declaration) -> Node | None:
    if not declared.is_function:
        return initial_value(declared.node, child(declared.node, "name")) if len(declared.names) == 1 else None
    for last in statements(declared.node.child_by_field_name("body"))[-1:]:
        if last.type == "return_statement" and parts(last):
            return parts(parts(last)[0])[0]
    return None


def row_type(literal: Node) -> Node | None:
    written = child(literal, "type")
    element = written.child_by_field_name("element") or written.child_by_field_name("value")
    return parts(element)[0] if element and element.type == "pointer_type" else element


def columns_of(literal: Located, package: PackageUnderTest) -> tuple[str, ...]:
    source, written = literal.owner.source, row_type(literal.node)
    if written and written.type == "type_identifier":
        if local := literal.owner.scopes.binding(written):
            written = local.declaration.child_by_field_name("type")
        elif declared := [found for found in package.declared(source.text(written)) if found.keyword == "type"]:
            source, written = declared[0].source, declared[0].node.child_by_field_name("type")
    return tuple(struct_fields(source, written))

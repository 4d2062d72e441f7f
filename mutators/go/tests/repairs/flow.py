"""Where a test's values come from, and when it passes them to the code under test."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from mutators.go.syntax.declarations import Declaration, declarations
from mutators.go.syntax.nodes import callee, child, contains, is_field_name, unwrap
from mutators.go.syntax.scopes import Binding
from mutators.go.syntax.source import Source, ancestors, find, parts
from mutators.go.tests.package import PackageUnderTest
from mutators.go.tests.tables import field_values
from mutators.go.tests.values import initial_value, struct_fields, without_address

# Calls that neither keep nor change what they are given.
_INERT = re.compile(
    r"len|cap|make|new|append|string|panic|(t|tb|fmt|reflect|cmp|strings|assert|require)\..*|(bytes|maps|slices)\.(Equal|Clone)"
    r"|(.*\.)?(DeepCopy|DeepEqual|Equal|Expect|ExpectWithOffset|Ω|To|Should|Be(Equivalent|Comparable)To)"
    r"|(.*\.)?(ConsistOf|(HaveExact|Contain)Elements)"
)
MOST_STEPS = 8  # from a name to the literal that it stands for


class TableLiteral(NamedTuple):
    source: Source
    row_type: Node | None
    rows: list[Node]


class Flow:
    """The data flow in one test or helper.

    A subject is a value that a snapshot can be taken of: a variable, or a field of a table's row such as `tc.want`.
    """

    def __init__(self, test: Declaration, package: PackageUnderTest, comparing: Collection[Node]) -> None:
        """`comparing` are the calls of helpers that only compare."""
        self.test, self.source, self.package = test, test.source, package
        # The calls that may be of the code under test.
        self.calls = [
            call for call in find(test.node, "call_expression") if self._may_write(call) and call not in comparing
        ]
        self.bindings = [binding for binding in test.scopes.bindings if binding.must_be_read or binding.is_parameter]
        self.bindings += self._file_variables()
        self._variables = {use: binding for binding in self.bindings for use in (binding.node, *binding.uses)}

    def _may_write(self, call: Node) -> bool:
        return child(call, "function").type != "func_literal" and not _INERT.fullmatch(callee(self.source, call))

    def _file_variables(self) -> Iterator[Binding]:
        """Yield the variables of its file that the test uses, as if it declared them first thing."""
        free = [name for name in self.test.scopes.free if not is_field_name(name)]
        for declaration in declarations(self.source):
            if declaration.keyword != "var":
                continue
            if uses := [name for name in free if self.source.text(name) == declaration.name]:
                yield Binding(
                    name=declaration.name,
                    node=child(declaration.node, "name"),
                    declaration=declaration.node,
                    scope=self.test.node,
                    visible_from=self.test.node.start_byte,
                    uses=uses,
                )

    def variable(self, node: Node) -> Binding | None:
        return self._variables.get(node)

    def initial(self, binding: Binding) -> Node | None:
        """Return the expression that a variable starts as, or for a loop's variable what it ranges over."""
        declaration = binding.declaration
        if declaration.type == "range_clause":
            return child(declaration, "right")
        return initial_value(declaration, binding.node)

    def initial_values(self, subject: Node, binding: Binding) -> Sequence[Node | None]:
        """Return what a subject starts as: a value for every row of a table, and None where it is unknown."""
        if subject.type == "selector_expression":
            return self.column(binding, self.source.field(subject, "field"))
        return [self.initial(binding)]

    def table(self, binding: Binding) -> Node | None:
        """Return the expression for the table that a variable is a row of, if it is one."""
        value = self.initial(binding)
        if value and binding.declaration.type == "range_clause":
            return value if binding.node in parts(child(binding.declaration, "left"))[1:] else None
        if value and value.type == "index_expression":
            return child(value, "operand")
        copied = self.variable(value) if value else None  # `tc := tc`
        return self.table(copied) if copied else None

    def subjects(self, expression: Node) -> Iterator[tuple[Node, Binding]]:
        """Yield the subjects that an expression is made of, with their variables, but for those it passes to a call."""
        for name in find(expression, "identifier"):
            binding = self.variable(name)
            if not binding or contains(expression, binding.node):
                continue
            if any(contains(expression, call) and contains(call, name) for call in self.calls):
                continue
            if name.parent and name.parent.type == "selector_expression" and self.table(binding):
                yield name.parent, binding
            else:
                yield name, binding

    def origin(self, node: Node) -> Node:
        """Return what an expression is another name for, followed as far as the test's own code goes."""
        for _ in range(MOST_STEPS):
            node = unwrap(node)
            if node.type == "selector_expression":
                owner = without_address(self.origin(child(node, "operand")))
                earlier = _field_value(self.source, owner, self.source.field(node, "field"))
            else:
                binding = self.variable(node)
                earlier = self.initial(binding) if binding and not self.table(binding) else None
            if not earlier:
                break
            node = earlier
        return node

    def _aliases(self, subject: Node, binding: Binding) -> set[tuple[Binding, str]]:
        """Return what may share memory with a subject: variables, with the field of a row or with "" for the whole."""
        field = self.source.field(subject, "field")
        found = {(binding, field)}
        if field:
            found |= {(binding, other) for other in self._fields_sharing(binding, field)}
            pending = [variable for value in self.column(binding, field) for _, variable in self.subjects(value)]
        else:
            pending = [binding]
        while pending:
            current = pending.pop()
            found.add((current, ""))
            for other in self.bindings:
                is_own_row = field and other is binding
                if (other, "") not in found and not is_own_row and self._may_share_memory(current, other):
                    pending.append(other)
        return found

    def _may_share_memory(self, one: Binding, other: Binding) -> bool:
        # A helper's caller may pass one value twice.
        both_given = one.is_parameter and other.is_parameter and other.scope == self.test.node and other.name != "t"
        return both_given or self._is_made_of(other, one) or self._is_made_of(one, other)

    def _is_made_of(self, whole: Binding, part: Binding) -> bool:
        value = self.initial(whole) if whole.must_be_read else None
        if not value or value.type == "func_literal" or not any(contains(value, use) for use in part.uses):
            return False
        start = self.initial(part)
        is_scalar = bool(start and start.type.endswith("_literal") and start.type != "composite_literal")
        return not is_scalar and any(variable is part for _, variable in self.subjects(value))

    def calls_given(self, subject: Node, binding: Binding) -> list[Node]:
        """Return the calls that are given the subject, or something that shares its memory."""
        mentions = []
        for variable, field in self._aliases(subject, binding):
            for use in variable.uses:
                selected = self.source.field(use.parent, "field") if use.parent else ""
                if not field or selected in (field, ""):
                    mentions.append(use)
        return [call for call in self.calls if any(contains(call, use) for use in mentions)]

    def writes(self, subject: Node, binding: Binding) -> list[Node]:
        """Return the test's own assignments to the subject or to a part of it."""
        found = []
        for use in binding.uses:
            around = (outer for outer in ancestors(use) if outer.type.endswith(("_statement", "_declaration")))
            statement = next(around, None)
            left = statement.child_by_field_name("left") if statement else None
            if statement and left and contains(left, use) and self.source.text(subject) in self.source.text(left):
                found.append(statement)
        return found

    def table_literal(self, binding: Binding) -> TableLiteral:
        """Find the literal of the table that a variable is a row of. It may be a variable of the package."""
        table = self.table(binding)
        source = self.source
        literal = self.origin(table) if table else None
        if literal and literal.type == "identifier" and (declared := self.package.declared(source.text(literal))):
            values = parts(declared[0].node.child_by_field_name("value"))
            source, literal = declared[0].source, values[0] if values else None
        if not literal or literal.type != "composite_literal":
            return TableLiteral(source, None, [])
        table_type = child(literal, "type")
        row_type = table_type.child_by_field_name("element") or table_type.child_by_field_name("value")
        rows = [unwrap(parts(row)[-1] if row.type == "keyed_element" else row) for row in parts(child(literal, "body"))]
        return TableLiteral(source, row_type, rows)

    def row_fields(self, binding: Binding) -> dict[str, tuple[Source, Node]]:
        """Return the types of the fields of a table's row by name, with the file that declares them."""
        source, row_type, _ = self.table_literal(binding)
        if row_type and row_type.type == "pointer_type":
            row_type = parts(row_type)[0]
        if not row_type or row_type.type != "type_identifier":
            return struct_fields(source, row_type)
        name = source.text(row_type)
        for spec in find(self.test.node, "type_spec"):
            if self.source.field(spec, "name") == name:
                return struct_fields(self.source, spec.child_by_field_name("type"))
        if declared := self.package.declared(name):
            return struct_fields(declared[0].source, declared[0].node.child_by_field_name("type"))
        return {}

    def column(self, binding: Binding, field: str) -> list[Node]:
        """Return a field's value in every row that stands in this test and gives one."""
        return [
            row[field] for row in self._filled_rows(binding) if field in row and contains(self.test.node, row[field])
        ]

    def _fields_sharing(self, binding: Binding, field: str) -> set[str]:
        """Return the other fields that some row builds from the same variable as this one."""
        source = self.table_literal(binding).source
        found = set()
        for row in self._filled_rows(binding):
            if field in row:
                variables = {name: self._variables_in(source, value) for name, value in row.items()}
                found |= {other for other in row if other != field and variables[other] & variables[field]}
        return found

    def _variables_in(self, source: Source, value: Node) -> set[str]:
        names = {source.text(name) for name in find(value, "identifier")}
        local = {binding.name for binding in self.test.scopes.bindings if binding.must_be_read}
        return {name for name in names if name in local or self._is_package_variable(name)}

    def _is_package_variable(self, name: str) -> bool:
        return any(declaration.keyword == "var" for declaration in self.package.declared(name))

    def _filled_rows(self, binding: Binding) -> Iterator[dict[str, Node]]:
        """Return every row of a table as its values by field, whether it gives them by name or by position."""
        source, _, rows = self.table_literal(binding)
        columns = tuple(self.row_fields(binding))
        return (field_values(source, row, columns) for row in rows)


def _field_value(source: Source, literal: Node, name: str) -> Node | None:
    if literal.type != "composite_literal":
        return None
    for element in parts(literal.child_by_field_name("body")):
        if element.type == "keyed_element" and source.text(parts(element)[0]) == name:
            return unwrap(parts(element)[-1])
    return None

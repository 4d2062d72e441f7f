"""Where a test's values come from, and when it hands them to the code under test."""

import re
from collections.abc import Collection, Iterator

from tree_sitter import Node

from mutators.go.syntax.declarations import Declaration, declarations
from mutators.go.syntax.nodes import bare, callee, child, holds, is_field_name, operator
from mutators.go.syntax.scopes import Binding
from mutators.go.syntax.source import Source, ancestors, find, parts
from mutators.go.tests.package import Package

# Calls that neither keep nor change what they are given.
_INERT = re.compile(
    r"len|cap|make|new|append|string|panic|(t|tb|fmt|reflect|cmp|strings|assert|require)\..*|(bytes|maps|slices)\.(Equal|Clone)"
    r"|(.*\.)?(DeepCopy|DeepEqual|Equal|Expect|To|Should)"
)
MOST_STEPS = 8  # from a name to the literal that it stands for


class Flow:
    def __init__(self, test: Declaration, package: Package, comparing: Collection[Node]) -> None:
        """`comparing` are the calls of helpers that only compare."""
        self.test, self.source, self.package = test, test.source, package
        self.calls = [
            each for each in find(test.node, "call_expression") if self._is_active(each) and each not in comparing
        ]
        self.bindings = [
            *(each for each in test.scopes.bindings if each.must_be_read or each.is_parameter),
            *self._fixtures(),
        ]
        self._variables = {use: each for each in self.bindings for use in (each.node, *each.uses)}

    def _is_active(self, call: Node) -> bool:
        return child(call, "function").type != "func_literal" and not _INERT.fullmatch(callee(self.source, call))

    def _fixtures(self) -> Iterator[Binding]:
        """The variables of its file that the test uses, as if it declared them first thing."""
        free = [each for each in self.test.scopes.free if not is_field_name(each)]
        for declaration in (each for each in declarations(self.source) if each.keyword == "var"):
            name = child(declaration.node, "name")
            if uses := [each for each in free if self.source.text(each) == declaration.name]:
                yield Binding(declaration.name, name, declaration.node, self.test.node, self.test.node.start_byte, uses)

    def variable(self, node: Node) -> Binding | None:
        return self._variables.get(node)

    def initial(self, binding: Binding) -> Node | None:
        """The expression that a variable starts as. For a loop's variable, what it ranges over."""
        declaration = binding.declaration
        if declaration.type == "range_clause":
            return child(declaration, "right")
        names = parts(declaration.child_by_field_name("left")) or declaration.children_by_field_name("name")
        values = parts(declaration.child_by_field_name("right") or declaration.child_by_field_name("value"))
        names = [each for each in names if each.is_named]
        return bare(values[names.index(binding.node)]) if len(names) == len(values) and binding.node in names else None

    def table(self, binding: Binding) -> Node | None:
        """If the variable is a row of a table, the expression for that table."""
        value = self.initial(binding)
        if value and binding.declaration.type == "range_clause":
            return value if binding.node in parts(child(binding.declaration, "left"))[1:] else None
        if value and value.type == "index_expression":
            return child(value, "operand")
        copied = self.variable(value) if value else None  # `tc := tc`
        return self.table(copied) if copied else None

    def subjects(self, expression: Node) -> Iterator[tuple[Node, Binding]]:
        """The variables and table fields that an expression is made of, but for those that it passes to a call."""
        for name in find(expression, "identifier"):
            binding = self.variable(name)
            passed = any(holds(expression, call) and holds(call, name) for call in self.calls)
            if binding and not passed and not holds(expression, binding.node):
                is_field = self.table(binding) and name.parent and name.parent.type == "selector_expression"
                yield (name.parent if is_field and name.parent else name), binding

    def origin(self, node: Node) -> Node:
        """What an expression is another name for, followed as far as the test's own code goes."""
        for _ in range(MOST_STEPS):
            node = bare(node)
            binding = self.variable(node)
            following = self.initial(binding) if binding and not self.table(binding) else None
            if node.type == "selector_expression":
                following = field_value(
                    self.source, without_address(self.origin(child(node, "operand"))), self.source.field(node, "field")
                )
            if not following:
                break
            node = following
        return node

    def family(self, subject: Node, binding: Binding) -> set[tuple[Binding, str]]:
        """The variables, and fields of its row, that may share memory with a subject."""
        field = self.source.field(subject, "field")
        found = {(binding, field)}
        pending = [] if field else [binding]
        if field:
            found |= {(binding, other) for other in self.fields_sharing(binding, field)}
            pending = [each for value in self.column(binding, field) for _, each in self.subjects(value)]
        while pending:
            current = pending.pop()
            found.add((current, ""))
            for other in self.bindings:
                # A helper's caller may pass one value twice.
                both_given = (
                    current.is_parameter and other.is_parameter and other.scope == self.test.node and other.name != "t"
                )
                related = both_given or self._is_made_of(other, current) or self._is_made_of(current, other)
                if related and (other, "") not in found and not (field and other is binding):
                    pending.append(other)
        return found

    def _is_made_of(self, whole: Binding, part: Binding) -> bool:
        value = self.initial(whole) if whole.must_be_read else None
        if not value or value.type == "func_literal" or not any(holds(value, use) for use in part.uses):
            return False
        start = self.initial(part)
        is_scalar = bool(start and start.type.endswith("_literal") and start.type != "composite_literal")
        return not is_scalar and any(each is part for _, each in self.subjects(value))

    def handovers(self, subject: Node, binding: Binding) -> list[Node]:
        """The calls that are given the subject or something that shares its memory."""
        family = self.family(subject, binding)
        mentions = [
            use
            for member, field in family
            for use in member.uses
            if not field or not use.parent or self.source.field(use.parent, "field") in (field, "")
        ]
        return [call for call in self.calls if any(holds(call, use) for use in mentions)]

    def writes(self, subject: Node, binding: Binding) -> list[Node]:
        """The test's own assignments to the subject or to a part of it."""
        found = []
        for use in binding.uses:
            statement = next(
                (each for each in ancestors(use) if each.type.endswith(("_statement", "_declaration"))), None
            )
            left = statement.child_by_field_name("left") if statement else None
            if statement and left and holds(left, use) and self.source.text(subject) in self.source.text(left):
                found.append(statement)
        return found

    def rows(self, binding: Binding) -> tuple[Source, Node | None, list[Node]]:
        """A table's file, the type of its rows, and the rows."""
        table = self.table(binding)
        source, literal = self.source, self.origin(table) if table else None
        if literal and literal.type == "identifier":
            for each in self.package.declared(source.text(literal))[:1]:
                source, literal = each.source, next(iter(parts(each.node.child_by_field_name("value"))), None)
        if not literal or literal.type != "composite_literal":
            return source, None, []
        kind = child(literal, "type")
        rows = [
            bare(parts(each)[-1] if each.type == "keyed_element" else each) for each in parts(child(literal, "body"))
        ]
        return source, kind.child_by_field_name("element") or kind.child_by_field_name("value"), rows

    def row_fields(self, binding: Binding) -> dict[str, tuple[Source, Node]]:
        source, kind, _ = self.rows(binding)
        if kind and kind.type == "pointer_type":
            kind = parts(kind)[0]
        if kind and kind.type == "type_identifier":
            local = [
                each
                for each in find(self.test.node, "type_spec")
                if self.source.field(each, "name") == source.text(kind)
            ]
            named = [(self.source, each) for each in local] or [
                (each.source, each.node) for each in self.package.declared(source.text(kind))
            ]
            source, kind = (named[0][0], named[0][1].child_by_field_name("type")) if named else (source, None)
        return struct_fields(source, kind)

    def column(self, binding: Binding, field: str) -> list[Node]:
        """A field's value in each row that stands in this test and gives one."""
        return [row[field] for row in self._filled_rows(binding) if field in row and holds(self.test.node, row[field])]

    def fields_sharing(self, binding: Binding, field: str) -> set[str]:
        """The other fields that some row builds from the same variable."""
        source, found = self.rows(binding)[0], set()
        for row in (each for each in self._filled_rows(binding) if field in each):
            names = {name: self._variables_in(source, value) for name, value in row.items()}
            found |= {other for other in row if other != field and names[other] & names[field]}
        return found

    def _variables_in(self, source: Source, value: Node) -> set[str]:
        names = {source.text(each) for each in find(value, "identifier")}
        local = {each.name for each in self.test.scopes.bindings if each.must_be_read}
        return {
            name
            for name in names
            if name in local or any(each.keyword == "var" for each in self.package.declared(name))
        }

    def _filled_rows(self, binding: Binding) -> Iterator[dict[str, Node]]:
        source, _, rows = self.rows(binding)
        order = list(self.row_fields(binding))
        for row in map(without_address, rows):
            body = row.child_by_field_name("body") or row
            elements = parts(body) if body.type == "literal_value" else []
            keyed = {
                source.text(parts(each)[0]): bare(parts(each)[-1]) for each in elements if each.type == "keyed_element"
            }
            yield keyed or dict(zip(order, map(bare, elements), strict=False))


def without_address(node: Node) -> Node:
    return bare(child(node, "operand")) if node.type == "unary_expression" and operator(node) in ("&", "*") else node


def field_value(source: Source, literal: Node, name: str) -> Node | None:
    elements = parts(literal.child_by_field_name("body")) if literal.type == "composite_literal" else []
    keyed = (parts(each) for each in elements if each.type == "keyed_element")
    return next((bare(each[-1]) for each in keyed if source.text(each[0]) == name), None)


def struct_fields(source: Source, kind: Node | None) -> dict[str, tuple[Source, Node]]:
    fields = parts(parts(kind)[0]) if kind and kind.type == "struct_type" else []
    return {
        source.text(name): (source, child(each, "type"))
        for each in fields
        for name in each.children_by_field_name("name")
        if name.is_named
    }

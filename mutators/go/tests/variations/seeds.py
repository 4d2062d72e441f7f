"""Cuts a test down to seeds: one row or subtest each, with its checks turned into observations.

A seed is both what is varied and what a new test is written from, so the test that is written does what was seen.
In its text, the statement `reviewbotSee(3, got)` stands for the observation with that number.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tree_sitter import Node

from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import any_contains, arguments, callee, child, contains, operator, unwrap
from mutators.go.syntax.scopes import Binding
from mutators.go.syntax.source import ancestors, decode, find, parts, statements
from mutators.go.tests.checks.reading import Reader
from mutators.go.tests.package import PackageUnderTest
from mutators.go.tests.subtests import subtest_names
from mutators.go.tests.tables import Row, Table, tables
from mutators.go.tests.values import initial_value, may_write, t_parameters, without_address
from mutators.go.tests.variations.pruning import has_effect, parse_function, pruned

SEE = "reviewbotSee"
FAILURE = re.compile(r"Errorf?|Fatalf?|Fail|FailNow")
_DROPPED = re.compile(r"Logf?|Parallel|Helper")
_MOST_LINES = 300  # of a seed


@dataclass(frozen=True)
class Point:
    """A value that a seed observes, as the original test has it."""

    expression: str
    statement: Node  # a check of it can be added after this
    offset: int
    call: str = ""  # the call that gave the value, if the expression is a variable
    init: str = ""  # the statement that declares it, if its scope ends with `statement`
    is_once: bool = True  # it stands in no callback, and in no loop but that of the table
    is_state: bool = False  # it is a variable at the end of its block
    column: str = ""  # the field of the row that a check compares it with


@dataclass(frozen=True, eq=False)
class Seed:
    test: Declaration
    function: Declaration  # the test as it is cut down, parsed on its own
    points: Sequence[Point]
    table: Table | None
    row: Row | None

    @cached_property
    def observations(self) -> dict[int, Node]:
        """Return the calls in `function` that stand for the points, by number."""
        source = self.function.source
        calls = (call for call in find(self.function.node, "call_expression") if source.field(call, "function") == SEE)
        return {int(source.text(arguments(call)[0])): call for call in calls}


@dataclass(frozen=True)
class _Case:
    """A part of a test that can run without the others."""

    node: Node | None = None  # a loop over a table, or the call of a subtest
    name: str | None = None  # of its subtest
    table: Table | None = None
    row: Row | None = None


class Cutter:
    """Makes the seeds of one test function."""

    def __init__(self, test: Declaration, package: PackageUnderTest) -> None:
        self.test, self.source, self.package = test, test.source, package
        self._t_names = {parameter.name for parameter in t_parameters(test)}
        asserted = [node for node, _ in Reader(test, package, {}).read().assertions if node.type == "call_expression"]
        self.assertions = {call for call in asserted if not self._runs_code(call)}
        self.cases = list(self._cases()) or [_Case()]
        self._seeds: dict[int, Seed | None] = {}

    def seeds(self, subtest: str, most: int) -> list[Seed]:
        """Return the seeds of a subtest, or of all the test where that is "" or syntax does not tell."""
        numbers = range(len(self.cases))
        named = [number for number in numbers if _is_part_of(self.cases[number].name, subtest)]
        chosen = (named or numbers)[:most]
        for number in chosen:
            if number not in self._seeds:
                self._seeds[number] = _Rendering(self, self.cases[number]).seed()
        return [seed for number in chosen if (seed := self._seeds[number])]

    def method_of_t(self, statement: Node) -> str:
        """Return the name of the method of `t` that a statement calls, or "" for any other statement."""
        if statement.type != "expression_statement" or parts(statement)[0].type != "call_expression":
            return ""
        owner, _, method = callee(self.source, parts(statement)[0]).rpartition(".")
        return method if owner in self._t_names or owner.endswith(".T") else ""

    def subtest_body(self, node: Node) -> Node | None:
        """Return the block of a statement such as `t.Run(name, func(t *testing.T) { … })`."""
        call = parts(node)[0] if node.type == "expression_statement" else node
        given = arguments(call) if call.type == "call_expression" else []
        if len(given) != 2 or given[1].type != "func_literal":
            return None
        owner, _, method = callee(self.source, call).rpartition(".")
        is_suite = bool(self.test.receiver) and "." not in owner
        return child(given[1], "body") if method == "Run" and (owner in self._t_names or is_suite) else None

    def is_failing(self, block: Node) -> bool:
        return any(FAILURE.fullmatch(self.method_of_t(statement)) for statement in statements(block))

    def _runs_code(self, call: Node) -> bool:
        """Whether a call is of a helper that does more than compare its arguments."""
        owner, _, name = callee(self.source, call).rpartition(".")
        if owner in {imported.name for imported in self.source.imports}:
            return False
        for helper in self.package.helpers(name, is_method=bool(owner)):
            own_t = {parameter.name for parameter in t_parameters(helper)} | {"assert", "require"}
            for inner in find(helper.node, "call_expression"):
                if callee(helper.source, inner).partition(".")[0] not in own_t and has_effect(helper.source, inner):
                    return True
        return False

    def _cases(self) -> Iterator[_Case]:
        loops: list[Node] = []
        for table in tables(self.test, self.package):
            node = table.calls[0].node if table.calls else table.loop.node
            is_at_hand = table.literal.owner is self.test or (not table.calls and table.source.path == self.source.path)
            if is_at_hand and not any_contains(loops, node):
                loops.append(node)
                names = subtest_names(table)
                yield from (_Case(node, name, table, row) for row, name in zip(table.rows, names, strict=True))
        runs = [call for call in find(self.test.node, "call_expression") if self.subtest_body(call)]
        for run in runs:
            has_parts = any(other != run and contains(run, other) for other in (*runs, *loops))
            if not has_parts and not any_contains(loops, run):
                levels = [self.source.text(arguments(outer)[0])[1:-1] for outer in runs if contains(outer, run)]
                yield _Case(run, "/".join(levels).replace(" ", "_"))


def _is_part_of(name: str | None, subtest: str) -> bool:
    return bool(name and subtest) and (f"{name}/".startswith(f"{subtest}/") or subtest.startswith(f"{name}/"))


class _Rendering:
    """Writes a test again, with one of its cases and without its checks."""

    def __init__(self, cutter: Cutter, case: _Case) -> None:
        self._cutter, self._case = cutter, case
        self._source, self._scopes = cutter.source, cutter.test.scopes
        self._others = {other.node for other in cutter.cases if other.node != case.node}
        self._points: list[Point] = []
        self._latest: dict[Binding, int] = {}  # the point after the last call that assigned each variable

    def seed(self) -> Seed | None:
        test = self._cutter.test
        try:
            function = pruned(parse_function(self._source, self._render(test.node)))
        except RecursionError:  # as for a text that is joined from a thousand pieces
            return None
        if function.node.has_error or function.source.data.count(b"\n") > _MOST_LINES:
            return None
        return Seed(test, function, self._points, self._case.table, self._case.row)

    def _render(self, node: Node) -> str:
        table, row = self._case.table, self._case.row
        if table and row and node == table.body:
            return f"{{\n{self._render(row.node)},\n}}"
        if table and table.literal.owner is not self._cutter.test and node == self._ranged_over(table):
            return self._render(table.literal.node)
        if node.type == "statement_list":
            return self._statements(node)
        if node.type == "comment":
            return ""
        text, position = "", node.start_byte
        for part in node.children:
            text += decode(self._source.data[position : part.start_byte]) + self._render(part)
            position = part.end_byte
        return text + decode(self._source.data[position : node.end_byte])

    @staticmethod
    def _ranged_over(table: Table) -> Node:
        return child(parts(table.loop.node)[0], "right")

    def _statements(self, block: Node) -> str:
        text, position = "", block.start_byte
        for statement in parts(block):
            if lines := [line for line in self._statement(statement) if line]:
                follows_a_gap = text and re.search(rb"\n\s*\n", self._source.data[position : statement.start_byte])
                text += ("\n" if follows_a_gap else "") + "\n".join(lines) + "\n"
            position = statement.end_byte
        text += "".join(f"{line}\n" for line in self._state(block))
        return text if self._source.raw(block).endswith(b"\n") else text.removesuffix("\n")

    def _statement(self, statement: Node) -> Iterator[str]:
        cutter = self._cutter
        call = parts(statement)[0] if statement.type == "expression_statement" else None
        method = cutter.method_of_t(statement)
        if statement in self._others or call in self._others or FAILURE.fullmatch(method) or _DROPPED.fullmatch(method):
            return
        if call and (body := cutter.subtest_body(call)):
            names = {parameter.name for parameter in t_parameters(cutter.test)}
            yield _scoped(self._render(body)[1:-1].strip()) if len(names) <= 1 else self._render(statement)
        elif call and call in cutter.assertions:
            yield from self._observe_operands(call, statement)
        elif statement.type == "if_statement" and cutter.is_failing(child(statement, "consequence")):
            yield self._check(statement, statement)
        else:
            yield self._render(statement)
            yield from self._observe_results(statement, statement)

    def _check(self, check: Node, statement: Node) -> str:
        """Write an `if` that fails the test as the observation of what it looks at, and then its `else`."""
        lines = []
        init = check.child_by_field_name("initializer")
        declares = self._source.text(init) if init and init.type == "short_var_declaration" else ""
        if init:
            lines += [self._render(init), *self._observe_results(init, statement, declares)]
            for compared in parts(init.child_by_field_name("right")):  # as in `diff := cmp.Diff(want, got)`
                if compared.type == "call_expression" and not has_effect(self._source, compared):
                    lines += self._observe_operands(compared, statement)
        lines += self._observe_operands(child(check, "condition"), statement, declares)
        if rest := check.child_by_field_name("alternative"):
            if rest.type == "if_statement" and self._cutter.is_failing(child(rest, "consequence")):
                lines.append(self._check(rest, statement))
            elif not self._cutter.is_failing(rest):
                text = self._render(rest)
                lines.append(_scoped(text[1:-1].strip()) if rest.type == "block" else text)
        return _scoped("\n".join(lines))

    def _observe_results(self, assignment: Node, statement: Node, init: str = "") -> Iterator[str]:
        right = assignment.child_by_field_name("right")
        if assignment.type not in ("short_var_declaration", "assignment_statement") or not right:
            return
        if has_effect(self._source, right):
            last = statement if init else self._last_check(statement)
            for name in reversed(parts(child(assignment, "left"))):  # an error comes last, and explains the rest
                if (binding := self._scopes.binding(name)) and binding.name != "_":
                    self._latest[binding] = len(self._points)
                    yield self._observe(
                        Point(binding.name, last, name.start_byte, self._source.text(right), init), name
                    )

    def _observe_operands(self, check: Node, statement: Node, init: str = "") -> Iterator[str]:
        for operand, column in self._operands(check):
            binding = self._scopes.binding(operand)
            if (
                binding in self._latest
                and statement.start_byte <= self._points[self._latest[binding]].statement.start_byte
            ):
                number = self._latest[binding]
                self._points[number] = replace(self._points[number], column=self._points[number].column or column)
            else:
                point = Point(self._source.text(operand), statement, operand.start_byte, init=init, column=column)
                yield self._observe(point, operand)

    def _last_check(self, statement: Node) -> Node:
        """Return the last of the checks that follow a statement and change nothing, or else the statement."""
        for later in parts(statement.parent):
            if later.start_byte < statement.end_byte:
                continue
            if later.type == "if_statement" and self._cutter.is_failing(child(later, "consequence")):
                inputs = parts(later)[:-1]
            elif later.type == "expression_statement" and parts(later)[0] in self._cutter.assertions:
                inputs = self._sides(parts(later)[0])
            else:
                break
            if any(has_effect(self._source, node) for node in inputs if node.type != "block"):
                break
            statement = later
        return statement

    def _operands(self, node: Node) -> Iterator[tuple[Node, str]]:
        """Yield the values that a check looks at, each with the row's field that it is compared with."""
        node = unwrap(node)
        if operator(node) in ("&&", "||", "!"):
            for part in parts(node):
                yield from self._operands(part)
            return
        sides = self._sides(node)
        columns = [column for side in sides if (column := self._column(side))]
        for side in sides:
            if self._is_given(side):
                continue
            if side.type == "call_expression" and not columns and side != node and self._sides(side) != [side]:
                yield from self._operands(side)
            else:
                yield side, columns[0] if columns and operator(node) in ("", "==", "!=") else ""

    def _sides(self, node: Node) -> list[Node]:
        """Return what an operator, an assertion or a library's function compares, or else the node itself."""
        if node.type == "binary_expression":
            return [unwrap(part) for part in parts(node)]
        if node.type != "call_expression":
            return [node]
        name = callee(self._source, node)
        if node in self._cutter.assertions:
            owner = child(node, "function").child_by_field_name("operand")
            if owner and owner.type == "call_expression" and arguments(owner):  # Gomega's `Expect(a).To(Equal(b))`
                matchers = [matcher for matcher in arguments(node)[:1] if matcher.type == "call_expression"]
                return [*arguments(owner), *(given for matcher in matchers for given in arguments(matcher))]
            return [unwrap(given) for given in arguments(node) if not self._is_t(given)][:2]
        if name == "len" or (re.match(r"(reflect|cmp|strings|bytes|errors|slices|maps)\.", name) and arguments(node)):
            return [unwrap(given) for given in arguments(node)[:2]]
        owner = child(node, "function").child_by_field_name("operand")
        return [owner, *arguments(node)] if owner and name.endswith(".Equal") else [node]

    def _is_t(self, node: Node) -> bool:
        return self._scopes.binding(node) in t_parameters(self._cutter.test) or self._source.text(node).endswith(".T()")

    def _column(self, node: Node) -> str:
        table = self._case.table
        field = self._source.field(node, "field") if node.type == "selector_expression" else ""
        return field if table and field in table.columns and self._is_given(node) else ""

    def _is_given(self, node: Node) -> bool:
        """Whether the test itself supplies a value, so that no code under test has a say in it."""
        if node.type == "func_literal":
            return True
        if has_effect(self._source, node):
            return False
        bindings = [binding for name in find(node, "identifier") if (binding := self._scopes.binding(name))]
        return all(self._is_given_variable(binding) for binding in bindings)

    def _is_given_variable(self, binding: Binding) -> bool:
        table = self._case.table
        if not binding.must_be_read:
            return binding.declaration.type != "parameter_declaration" or binding in t_parameters(self._cutter.test)
        if table and binding.declaration.parent == table.loop.node:
            return True
        value = initial_value(binding.declaration, binding.node)
        if not value or any(map(may_write, binding.uses)):
            return False
        if table and value == table.literal.node:
            return True
        is_object = without_address(value).type in ("composite_literal", "call_expression")
        return not (is_object and any(map(self._is_passed, binding.uses))) and self._is_given(value)

    def _is_passed(self, use: Node) -> bool:
        """Whether a variable is the receiver or an argument of a call that is no check."""
        for outer in ancestors(use):
            if outer.type == "call_expression" and has_effect(self._source, outer):
                is_on_t = bool(outer.parent and self._cutter.method_of_t(outer.parent))
                return not is_on_t and not any_contains(self._cutter.assertions, outer)
            if outer.type == "statement_list":
                break
        return False

    def _state(self, block: Node) -> Iterator[str]:
        """Observe the variables of a block that calls may have changed, at its end."""
        own = parts(block)
        if not own or own[-1].type.endswith(("return_statement", "continue_statement")) or not self._is_once(block):
            return
        for binding in self._scopes.bindings:
            is_own = binding.must_be_read and binding.name != "_" and _list_of(binding.declaration) == block
            uses = [use for use in binding.uses if not any_contains(filter(None, self._others), use)]
            may_change = any(self._is_passed(use) or (may_write(use) and not self._is_once(use)) for use in uses)
            if is_own and may_change and not self._is_given_variable(binding):
                yield self._observe(Point(binding.name, own[-1], block.end_byte, is_state=True), block)

    def _observe(self, point: Point, node: Node) -> str:
        self._points.append(replace(point, is_once=self._is_once(node)))
        text = point.expression if point.is_state or point.call else self._render(node)
        return f"{SEE}({len(self._points) - 1}, {text})"

    def _is_once(self, node: Node) -> bool:
        for outer in ancestors(node):
            if outer.type == "for_statement" and outer != self._case.node:
                return False
            call = outer.parent.parent if outer.type == "func_literal" and outer.parent else None
            if outer.type == "func_literal" and not (call and self._cutter.subtest_body(call)):
                return False
        return True


def _scoped(text: str) -> str:
    """Add braces only where a name may be declared, as the grammar reads `range x { { f() } }` as a literal."""
    return f"{{\n{text}\n}}" if re.search(r":=|\b(var|const|type)\b", text) else text


def _list_of(declaration: Node) -> Node | None:
    """Return the list of statements in which a `:=` or a `var` stands directly."""
    outer = declaration.parent
    while outer and outer.type in ("var_declaration", "var_spec_list"):
        outer = outer.parent
    return outer

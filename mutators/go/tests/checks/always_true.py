"""Assertions and conditions whose answer is settled before the code under test runs."""

import re

from tree_sitter import Node

from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import FUNCTIONS, STRINGS, arguments, callee, child, contains, enclosing, operator, unwrap
from mutators.go.syntax.source import Source, ancestors, find, parts, statements
from mutators.go.tests.checks.dead import DeadCheck
from mutators.go.tests.checks.operands import SCALAR, exact_type, is_one_value
from mutators.go.tests.package import PackageUnderTest
from mutators.go.tests.values import initial_value, may_write

_REFLEXIVE = (
    *("Equal", "EqualValues", "EqualExportedValues", "Exactly", "Same", "ElementsMatch", "Subset", "IsType"),
    *("ErrorIs", "JSONEq", "YAMLEq", "InDelta", "InEpsilon", "WithinDuration", "GreaterOrEqual", "LessOrEqual"),
)
_SAME = re.compile(r"reflect\.DeepEqual|(bytes|slices|maps|cmp)\.Equal|errors\.Is|strings\.(EqualFold|Contains)")
_ITSELF = DeadCheck("compares a value with itself", "Compare the result with the value that it should have.")
_CONSTANT = DeadCheck("is given a constant in place of a result", "Pass it what the code returned.")
_NO_NEGATIVE = DeadCheck("could only fail on a negative length", "Compare the length with the one you expect.")
_EMPTY = DeadCheck("looks for the empty string, which every string contains", "Look for the text that you expect.")


class AlwaysTrue:
    """Judges the checks of one test or helper."""

    def __init__(self, function: Declaration, package: PackageUnderTest) -> None:
        self._function, self._source, self._package = function, function.source, package

    def assertion(self, call: Node, given: list[Node]) -> DeadCheck | None:
        """Judge a call of testify, given its arguments without `t`."""
        method, given = callee(self._source, call).rpartition(".")[2].removesuffix("f"), list(map(unwrap, given))
        if not given:
            return None
        if len(given) > 1 and (dead := self._of_two(method, given[0], given[1])):
            return dead
        first, text = given[0], self._source.text(given[0])
        if method in ("True", "False"):
            # In a branch, `assert.True(t, true)` only marks the way that the test should take.
            is_marker = text in ("true", "false") and _is_in_branch(call)
            return None if is_marker else self._settled(first, method == "True")
        if method in ("NoError", "Nil"):
            return _CONSTANT if text == "nil" else self._stale_error(first)
        if method == "Error" and callee(self._source, first) in ("errors.New", "fmt.Errorf"):
            return _CONSTANT
        if method == "NotEmpty" and first.type in STRINGS:
            return _CONSTANT
        if method == "NotNil" and SCALAR.fullmatch(written := self._type(first)):
            return DeadCheck(f"is given a value of type `{written}`, which is never nil", "Check the value itself.")
        if method == "NotNil" and first.type == "unary_expression" and operator(first) == "&":
            return DeadCheck("is given an address, which is never nil", "Check the value itself.")
        return None

    def _of_two(self, method: str, one: Node, other: Node) -> DeadCheck | None:
        source = self._source
        if method in _REFLEXIVE and is_one_value(source, one, other):
            return _ITSELF
        if method in ("Contains", "Regexp") and source.text(other if method == "Contains" else one) == '""':
            return _EMPTY if method == "Regexp" or self._type(one) == "string" else None
        if method == "GreaterOrEqual" and self._is_length(one) and source.text(other) == "0":
            return _NO_NEGATIVE
        if method in ("NotErrorIs", "NotErrorAs") and source.text(one) == "nil":
            return _CONSTANT
        if method != "NotEqual":
            return None
        kinds = ["nil" if side.type == "nil" else self._type(side) for side in (one, other)]
        if set(kinds) == {"nil", "*"}:
            return DeadCheck(
                "compares a pointer with an untyped `nil`, which even a nil one differs from", "Use `NotNil`."
            )
        if all(kinds) and kinds[0] != kinds[1] and "*" not in kinds:
            reason = f"compares `{kinds[0]}` with `{kinds[1]}`, and values of two types are never equal"
            return DeadCheck(reason, "Give both sides one type.")
        return None

    def guard(self, statement: Node, failure: Node) -> DeadCheck | None:
        """Judge the `if` under which a call such as `t.Fatal` stands."""
        if statement.type != "if_statement":
            return None
        condition = unwrap(child(statement, "condition"))
        if condition.type in ("true", "false"):  # switched off on purpose
            return None
        return self._settled(condition, not contains(child(statement, "consequence"), failure))

    def _settled(self, condition: Node, value: bool) -> DeadCheck | None:
        """Return why a condition always has this value."""
        source, node = self._source, unwrap(condition)
        sign = operator(node)
        if node.type in ("true", "false"):
            return _CONSTANT if (node.type == "true") == value else None
        if sign == "!":
            return self._settled(child(node, "operand"), not value)
        if node.type == "call_expression":
            return self._true_call(node) if value else None
        if node.type != "binary_expression":
            return None
        left, right = unwrap(child(node, "left")), unwrap(child(node, "right"))
        if sign in ("&&", "||"):
            sides = [self._settled(side, value) for side in (left, right)]
            return (sides[0] or sides[1]) if (sign == "||") == value or all(sides) else None
        if sign == ("==" if value else "!="):
            if is_one_value(source, left, right):
                # `x != x` is how to ask for NaN, and whether a value can be compared without a panic.
                return None if re.search(rb"(?i)nan\b|isnan|float|itself|comparable", source.data) else _ITSELF
            if source.text(right) == '""' and (diff := self._diff(left)):
                return _ITSELF if is_one_value(source, *diff) else None
            return self._stale_error(left) if right.type == "nil" else None
        if sign == (">=" if value else "<") and self._is_length(left) and source.text(right) == "0":
            return _NO_NEGATIVE
        return None

    def _diff(self, node: Node) -> list[Node]:
        """Return the two values of a `cmp.Diff` without options, also through a variable."""
        binding = self._function.scopes.binding(node)
        if binding and not any(may_write(use) for use in binding.uses):
            node = initial_value(binding.declaration, binding.node) or node
        return arguments(node) if callee(self._source, node) == "cmp.Diff" and len(arguments(node)) == 2 else []

    def _true_call(self, call: Node) -> DeadCheck | None:
        name, given = callee(self._source, call), arguments(call)
        if len(given) != 2 or self._package.is_production_function(self._source, name):
            return None
        if _SAME.fullmatch(name) and is_one_value(self._source, *given):
            return _ITSELF
        is_search = name in ("strings.Contains", "strings.HasPrefix", "strings.HasSuffix")
        return _EMPTY if is_search and self._source.text(given[1]) == '""' else None

    def _stale_error(self, name: Node) -> DeadCheck | None:
        """Find an error that is nil here whatever the code did, as when a later call's error is dropped."""
        binding = self._function.scopes.binding(name)
        if not binding or binding.is_parameter or "err" not in binding.name.lower():
            return None
        writes = [use for use in binding.uses if may_write(use)]
        advice = f"Assign the error of the call that it is about to `{binding.name}`."
        declaration = binding.declaration
        if not writes and self._source.field(declaration, "type") == "error" and len(parts(declaration)) == 2:
            return DeadCheck(f"tests `{binding.name}`, which nothing ever sets", advice)
        home = enclosing(name, *FUNCTIONS)
        if any(enclosing(write, *FUNCTIONS) != home or operator(write.parent or write) == "&" for write in writes):
            return None
        statement = next((outer for outer in ancestors(name) if outer.type.endswith("_statement")), name)
        earlier, has_call = statement, bool(statement.child_by_field_name("initializer"))
        while not any(contains(earlier, write) for write in writes) and earlier.type != "labeled_statement":
            if earlier != statement and self._stops_unless_nil(earlier, binding.name):
                # With no call between them, the second check is merely written twice.
                reason = f"tests `{binding.name}` again, which nothing has set since it was seen to be nil"
                return DeadCheck(reason, advice) if has_call else None
            has_call |= earlier != statement and _drops_a_result(self._source, earlier)
            if not earlier.prev_named_sibling or contains(earlier, binding.node):
                break
            earlier = earlier.prev_named_sibling
        return None

    def _stops_unless_nil(self, statement: Node, name: str) -> bool:
        source = self._source
        if statement.type == "if_statement" and not statement.child_by_field_name("initializer"):
            last = statements(child(statement, "consequence"))[-1:]
            is_fatal = any(re.match(r"\w+\.(Fatalf?|FailNow)\(", source.text(stop)) for stop in last)
            return is_fatal and source.field(statement, "condition") == f"{name} != nil"
        return bool(re.match(rf"require\.(NoError|Nil)f?\(\w+, {name}[,)]", source.text(statement)))

    def _type(self, node: Node) -> str:
        return exact_type(self._function, node, self._package) or ""

    def _is_length(self, node: Node) -> bool:
        return node.type == "call_expression" and self._source.field(node, "function") == "len"


def _drops_a_result(source: Source, statement: Node) -> bool:
    """Whether a statement is a call, other than an assertion, whose last result goes nowhere."""
    if statement.type == "expression_statement":
        return not re.match(r"(t|assert|require)\.", source.text(statement))
    is_assignment = statement.type in ("short_var_declaration", "assignment_statement")
    return is_assignment and source.field(statement, "left").endswith("_") and any(find(statement, "call_expression"))


def _is_in_branch(node: Node) -> bool:
    return (
        enclosing(node, "if_statement", "communication_case", "expression_case", "type_case", "default_case")
        is not None
    )

"""The ways to write a check, known by their names."""

import re
from collections.abc import Iterator, Sequence

import libcst as cst

from mutators.names import has_part, parts
from mutators.python.syntax.nodes import Node, dotted, last_name, walk
from mutators.python.syntax.queries import positional_arguments, reference

ComparedSide = Sequence[Node]  # of an equality; a mock assertion has several values on one side

MOCK_ASSERTIONS = tuple(
    f"assert_{name}"
    for name in (
        *("called", "called_once", "called_with", "called_once_with", "not_called", "any_call", "has_calls"),
        *("awaited", "awaited_once", "awaited_with", "awaited_once_with", "not_awaited", "any_await", "has_awaits"),
    )
)
_ASSERTION = re.compile(r"_*(assert(?!ion|ed|s$)|fail(If|Unless))")
_EQUALITY = {"equal", "equals", "eq", "allclose", "close", "in", "same", "matches", "subset"}
_RAISES = re.compile(r"assert_?[Rr]aises\w*|raises|Raises(Group|Exc)")
_WATCHES = re.compile(r"assert_?([Ww]arns\w*|(No)?Logs)|warns|deprecated_call")


def is_assertion_name(name: str) -> bool:
    return bool(_ASSERTION.match(name)) and name not in ("assert_type", "assert_never")


def is_raises(node: Node) -> bool:
    return type(node) is cst.Call and _is_named(node, _RAISES)


def is_expectation(node: Node) -> bool:
    """Whether this is a call such as `raises` or `warns`, which checks a block or a callable."""
    return type(node) is cst.Call and (_is_named(node, _RAISES) or _is_named(node, _WATCHES))


def is_failure(node: Node) -> bool:
    """Whether the node fails whenever it is reached, as `pytest.fail()` and `assert False` do."""
    if type(node) is cst.Assert:
        return _is_false(node.test)
    if type(node) is cst.Raise:
        return bool(re.search(r"Assertion|[Ff]ail", dotted(node.exc)))
    if type(node) is not cst.Call:
        return False
    name = last_name(node.func)
    if name in ("assertTrue", "assertFalse") and node.args:
        return reference(node.args[0].value) == ("False" if name == "assertTrue" else "True")
    return dotted(node.func) in ("fail", "pytest.fail", "self.fail")


def is_assertion(node: Node) -> bool:
    if type(node) is cst.Call:
        return is_assertion_name(last_name(node.func)) or is_expectation(node) or is_failure(node)
    return type(node) is cst.Assert or (type(node) is cst.Raise and is_failure(node))


def holds_assertion(node: Node) -> bool:
    return any(map(is_assertion, walk(node)))


def asserted_condition(node: Node) -> tuple[Node, Node | None] | None:
    """Return what an `assert` or `assertTrue` takes to be true, and its message."""
    if type(node) is cst.Assert:
        return node.test, node.msg
    if type(node) is cst.Call and last_name(node.func) in ("assertTrue", "assert_") and node.args:
        first, *rest = node.args
        if not first.star and not first.keyword:
            return first.value, rest[0].value if rest and not rest[0].keyword and not rest[0].star else None
    return None


def compared_sides(check: Node) -> Iterator[tuple[ComparedSide, ComparedSide]]:
    """Yield the two sides of each equality in a check."""
    if asserted := asserted_condition(check):
        yield from _equalities(asserted[0])
    elif type(check) is cst.Call:
        name, arguments = last_name(check), positional_arguments(check)
        if name in MOCK_ASSERTIONS:
            yield [check], [argument.value for argument in check.args]
        elif has_part(name, _EQUALITY) and "not" not in parts(name) and len(arguments) > 1:
            yield arguments[:1], arguments[1:2]


def _equalities(test: Node) -> Iterator[tuple[ComparedSide, ComparedSide]]:
    match test:
        case cst.BooleanOperation(left, cst.And(), right):
            yield from _equalities(left)
            yield from _equalities(right)
        case cst.Comparison(left, comparisons):
            for comparison in comparisons:
                if isinstance(comparison.operator, cst.Equal | cst.In):
                    yield [left], [comparison.comparator]
                left = comparison.comparator
        case cst.Call(cst.Name("all"), [cst.Arg(cst.GeneratorExp(item) | cst.ListComp(item))]):
            yield from _equalities(item)
        case cst.Call(func, [first, second, *_]) if last_name(func) in ("array_equal", "allclose"):
            yield [first.value], [second.value]
        case cst.Call(cst.Attribute(owner, cst.Name("equals")), [other]):
            yield [owner], [other.value]


def _is_named(call: cst.Call, pattern: re.Pattern[str]) -> bool:
    owner, _, name = dotted(call.func).rpartition(".")
    return bool(pattern.fullmatch(name)) and (name.startswith("assert") or owner in ("", "pytest", "pt", "py.test"))


def _is_false(node: Node) -> bool:
    match node:
        case cst.Name("False" | "None") | cst.Integer("0"):
            return True
        case cst.UnaryOperation(cst.Not(), cst.SimpleString() | cst.Name("True")):
            return True
        case cst.Comparison(cst.Integer() | cst.Name("True" | "False"), [cst.ComparisonTarget(comparator=right)]):
            return isinstance(right, cst.Integer) or reference(right) in ("True", "False")
    return False

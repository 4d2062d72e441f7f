"""The checks of a test, and of the helpers that it calls."""

import re
from dataclasses import dataclass, field, replace

import libcst as cst

from mutators.model import Check, Lines
from mutators.python.syntax.nodes import Node, dotted, last_name, statements, walk
from mutators.python.syntax.queries import reference
from mutators.python.tests.assertions import condition, is_assertion, is_assertion_name, is_expectation
from mutators.python.tests.checks.dead import Fault, fault
from mutators.python.tests.checks.handlers import expects_error, may_expect_error, swallower
from mutators.python.tests.checks.hidden import has_hidden_checks
from mutators.python.tests.checks.unreached import Hurdles, explain, hurdles, laziness
from mutators.python.tests.discovery import is_stray_test
from mutators.python.tests.function import Function

_MOST_DEPTH = 4  # of helpers that call helpers
_ENDS_TRACING = re.compile(r"settrace|RecursionError|setrecursionlimit|KeyboardInterrupt|SIGINT")


@dataclass
class Reading:
    checks: list[tuple[Node, Check]] = field(default_factory=list)
    helpers: list[Function] = field(default_factory=list)
    hidden: bool = False
    seen: dict[object, bool] = field(default_factory=dict)  # for each way into a helper, whether it found checks


@dataclass(frozen=True)
class _Route:
    """How the test gets into a function."""

    callers: tuple[Function, ...] = ()
    hurdles: tuple[Fault | None, ...] = ()
    fault: Fault | None = None  # that makes every check beyond it dead
    may_expect_error: bool = False


def read_checks(test: Function) -> Reading:
    reading = Reading(hidden=has_hidden_checks(test))
    may_stop = any(name.endswith(("xfail", "expectedFailure")) for name in test.decorators)
    untraceable = _ENDS_TRACING.search(test.source.code(test.node))
    _read(test, _Route(hurdles=(None,) if may_stop or untraceable else ()), reading)
    reading.checks = _once_each(reading.checks)
    return reading


def _read(function: Function, route: _Route, reading: Reading) -> None:
    strays = {inner for node in statements(function.node.body) if is_stray_test(function, node) for inner in walk(node)}
    for node in function.nodes:
        if node in strays:
            continue
        helper = _helper(function, node)
        if helper and _supply_from_module(function, node, helper, route, reading):
            continue
        problem = fault(function, node)
        if problem and route.may_expect_error and not is_assertion(node):
            continue
        if problem or _is_check(function, node):
            reading.checks.append((node, _check(function, node, problem, route)))


def _is_check(function: Function, node: Node) -> bool:
    if asserted := condition(node):  # `assert True` only says that the test got there
        return reference(asserted[0]) != "True"
    if type(node) is cst.Attribute:  # handed on, as to `addCleanup`, or given a shorter name
        return is_assertion_name(node.attr.value) and _is_handed_on(function, node)
    if type(node) is cst.Raise and not function.is_nested(node) and not may_expect_error(function, node):
        return "skip" not in last_name(node.exc).lower()
    return is_assertion(node) or _is_expected_to_raise(function, node)


def _is_handed_on(function: Function, node: Node) -> bool:
    parent = function.source.parent(node)
    if type(parent) is cst.Arg:  # a `map` that is dropped is a dead check of its own
        call = function.source.parent(parent)
        return not (call and dotted(call) == "map" and function.is_discarded(call))
    return type(parent) not in (cst.Call, cst.Expr, cst.Assert)


def _is_expected_to_raise(function: Function, node: Node) -> bool:
    """A statement of a `raises` block that is not an assertion in its own right."""
    if not isinstance(node, cst.BaseSmallStatement | cst.BaseCompoundStatement):
        return False
    block = next(parent for parent in function.ancestors(node) if isinstance(parent, cst.BaseSuite))
    owner = function.source.parent(block)
    if not owner or not expects_error(owner) or node not in statements(block):
        return False
    return not (type(node) is cst.Expr and is_assertion(node.value)) and not isinstance(node, cst.Global | cst.Nonlocal)


def _check(function: Function, node: Node, problem: Fault | None, route: _Route) -> Check:
    if is_assertion(node):
        problem = problem or _swallowed(function, node)
    problem = problem or route.fault
    own: Hurdles = [None] if type(node) is cst.Raise else hurdles(function, node)
    unreached = explain([*_as_helper(function, own, route), *route.hurdles])
    source = function.source
    span = source.header(node) if isinstance(node, cst.BaseCompoundStatement) else source.span(node)
    # Which line of a long `with` header an interpreter reports differs between versions.
    placed = source.header(owner) if (owner := _opened_by(function, node)) else source.span(node)
    advice = problem or unreached
    return Check(
        Lines(function.module.path, *source.lines_of(placed)),
        source.text[span.start : span.end],
        dead=problem and problem.reason,
        if_unreached=unreached and unreached.reason,
        advice=advice.advice if advice else "",
    )


def _opened_by(function: Function, node: Node) -> Node | None:
    item = function.source.parent(node)
    return function.source.parent(item) if type(item) is cst.WithItem else None


def _as_helper(function: Function, own: Hurdles, route: _Route) -> Hurdles:
    """A helper serves many tests, so one of them need not take each of its branches."""
    if route.may_expect_error:
        return [None]
    if not route.callers or not own:
        return own
    checks = [node for node in function.nodes if is_assertion(node)]
    branches = any(isinstance(node, cst.If | cst.Return) for node in function.nodes)
    return [None] if branches or any(not hurdles(function, check) for check in checks) else own


def _swallowed(function: Function, node: Node) -> Fault | None:
    taker = swallower(function, node)
    if taker is None:
        return None
    line = function.source.lines(taker)[0]
    if isinstance(taker, cst.Call):
        return Fault(f"has its failure swallowed by the `suppress` on line {line}", "Move it out of the block.")
    return Fault(f"has its failure swallowed by the `except` on line {line}", "Move it out of the `try`.")


def _helper(function: Function, node: Node) -> Function | None:
    if type(node) is not cst.Call:
        return None
    name = dotted(node.func) if dotted(node.func).startswith("super.") else reference(node.func)
    helper = Function.of(function.find(name)) if name else None
    if helper is None or (helper.name != last_name(node) and "." in name) or is_expectation(node):
        return None
    return replace(helper, caller=function.caller or function) if helper.owners else helper


def _supply_from_module(function: Function, call: Node, helper: Function, route: _Route, reading: Reading) -> bool:
    """Read a helper. True if that found its checks."""
    if any(helper.node is caller.node for caller in (*route.callers, function)):
        return False
    if len(route.callers) >= _MOST_DEPTH:
        reading.hidden = True
        return False
    expected = may_expect_error(function, call)
    on_the_way = _as_helper(function, hurdles(function, call), route)
    dropped = laziness(helper.node) if function.is_discarded(call) and not helper.node.decorators else None
    if _may_be_replaced(helper):
        reading.hidden = True
        on_the_way.append(None)
    elif lazy := laziness(helper.node):
        on_the_way.append(lazy)
    inner = _Route(
        (*route.callers, function),
        (*on_the_way, *route.hurdles),
        route.fault or _swallowed(function, call) or (dropped and explain([dropped])),
        route.may_expect_error or expected,
    )
    way = (helper, replace(inner, callers=()))
    if way not in reading.seen:
        count = len(reading.checks)
        _read(helper, inner, reading)
        reading.helpers.append(helper)
        reading.hidden = reading.hidden or has_hidden_checks(helper, is_helper=True)
        reading.seen[way] = len(reading.checks) > count
    return reading.seen[way]


def _may_be_replaced(helper: Function) -> bool:
    """By an heir's method, by another definition, or by a decorator such as a cache."""
    own = helper.decorators[: len(helper.node.decorators)]
    if not all(name.endswith(("staticmethod", "classmethod", "contextmanager")) for name in own):
        return True
    if test := helper.caller:
        return len(test.members(helper.name)) > 1 or test.module.is_used(test.owners[-1].name.value)
    return helper.name in helper.module.conditional_names


def _once_each(checks: list[tuple[Node, Check]]) -> list[tuple[Node, Check]]:
    """A helper's check that is reached in several ways is as good as the best of them."""
    best: dict[Node, Check] = {}
    for node, check in checks:
        best[node] = min(best.get(node, check), check, key=lambda each: (bool(each.dead), bool(each.if_unreached)))
    return list(best.items())

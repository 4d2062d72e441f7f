"""The checks of a test, and of the helpers that it calls."""

import re
from dataclasses import dataclass, field, replace

import libcst as cst

from mutators.model import Check, Lines
from mutators.python.syntax.nodes import Node, dotted, last_name, statements, walk
from mutators.python.syntax.queries import reference
from mutators.python.tests.assertions import asserted_condition, is_assertion, is_assertion_name, is_expectation
from mutators.python.tests.checks.dead import find_flaw
from mutators.python.tests.checks.flaw import CheckFlaw
from mutators.python.tests.checks.handlers import (
    expects_error,
    is_lost_in_a_thread,
    may_expect_error,
    only_skips,
    swallowing_handler,
)
from mutators.python.tests.checks.hidden import has_hidden_checks
from mutators.python.tests.checks.unreached import Obstacles, explain_unreached, lazy_call_flaw, obstacles_before
from mutators.python.tests.discovery import is_stray_test
from mutators.python.tests.function import SuiteFunction
from mutators.python.tests.uses import heirs

_MOST_DEPTH = 4  # of helpers that call helpers
_ENDS_TRACING = re.compile(r"settrace|RecursionError|setrecursionlimit|KeyboardInterrupt|SIGINT")


@dataclass
class Reading:
    """What has been found so far in one test and its helpers."""

    checks: list[tuple[Node, Check]] = field(default_factory=list)
    helpers: list[SuiteFunction] = field(default_factory=list)
    hidden: bool = False
    seen: dict[object, bool] = field(default_factory=dict)  # for each way into a helper, whether it found checks


@dataclass(frozen=True)
class _Route:
    """How the test gets into a function."""

    callers: tuple[SuiteFunction, ...] = ()
    obstacles: tuple[CheckFlaw | None, ...] = ()
    flaw: CheckFlaw | None = None  # that makes every check beyond it dead
    may_expect_error: bool = False
    conditional: bool = False


def read_checks(test: SuiteFunction) -> Reading:
    reading = Reading(hidden=has_hidden_checks(test))
    may_stop = any(name.endswith(("xfail", "expectedFailure")) for name in test.decorators)
    untraceable = _ENDS_TRACING.search(test.source.code(test.node))
    _read(test, _Route(obstacles=(None,) if may_stop or untraceable else ()), reading)
    reading.checks = _without_repeats(reading.checks)
    if not reading.checks:
        # `assert True` is no dead check, as a crash before it may hold a fix. Whether one does is left to the runs.
        for node in filter(asserted_condition, test.nodes):
            reading.checks.append((node, replace(_make_check(test, node, None, _Route()), if_unreached=None)))
    return reading


def _read(function: SuiteFunction, route: _Route, reading: Reading) -> None:
    stray_tests = [node for node in statements(function.node.body) if is_stray_test(function, node)]
    strays = {node for test in stray_tests for node in walk(test)}
    for node in function.nodes:
        if node in strays:
            continue
        helper = _helper(function, node)
        if helper and _follow_call(function, node, helper, route, reading):
            continue
        flaw = find_flaw(function, node)
        if flaw and route.may_expect_error and not is_assertion(node):
            continue
        if flaw or _is_check(function, node):
            reading.checks.append((node, _make_check(function, node, flaw, route)))


def _is_check(function: SuiteFunction, node: Node) -> bool:
    if asserted := asserted_condition(node):  # `assert True` only says that the test got there
        return reference(asserted[0]) != "True"
    if type(node) is cst.Attribute:  # handed on, as to `addCleanup`, or given a shorter name
        return is_assertion_name(node.attr.value) and _is_handed_on(function, node)
    if type(node) is cst.Raise and not function.is_nested(node) and not may_expect_error(function, node):
        return "skip" not in last_name(node.exc).lower()
    return is_assertion(node) or _is_expected_to_raise(function, node)


def _is_handed_on(function: SuiteFunction, node: Node) -> bool:
    parent = function.source.parent(node)
    if type(parent) is cst.Arg:  # a `map` that is dropped is a dead check of its own
        call = function.source.parent(parent)
        return not (call and dotted(call) == "map" and function.is_discarded(call))
    return type(parent) not in (cst.Call, cst.Expr, cst.Assert, cst.AssignTarget)


def _is_expected_to_raise(function: SuiteFunction, node: Node) -> bool:
    """Whether the node is a statement of a `raises` block, and not an assertion in its own right."""
    if not isinstance(node, cst.BaseSmallStatement | cst.BaseCompoundStatement):
        return False
    block = next(parent for parent in function.ancestors(node) if isinstance(parent, cst.BaseSuite))
    owner = function.source.parent(block)
    if not owner or not expects_error(owner) or node not in statements(block):
        return False
    return not (type(node) is cst.Expr and is_assertion(node.value)) and not isinstance(node, cst.Global | cst.Nonlocal)


def _make_check(function: SuiteFunction, node: Node, flaw: CheckFlaw | None, route: _Route) -> Check:
    if is_assertion(node):
        flaw = flaw or _swallowed(function, node)
    flaw = flaw or route.flaw
    own: Obstacles = [None] if type(node) is cst.Raise else obstacles_before(function, node)
    unreached = explain_unreached([*_relevant_obstacles(function, own, route), *route.obstacles])
    source = function.source
    span = source.header(node) if isinstance(node, cst.BaseCompoundStatement) else source.span(node)
    # Which line of a long `with` header an interpreter reports differs between versions.
    owner = _with_statement_of(function, node)
    placed = source.header(owner) if owner else source.span(node)
    advice = flaw or unreached
    return Check(
        Lines(function.module.path, *source.lines_of(placed)),
        source.text[span.start : span.end],
        dead=flaw and flaw.reason,
        if_unreached=unreached and unreached.reason,
        advice=advice.advice if advice else "",
        conditional=route.conditional or bool(own),
    )


def _with_statement_of(function: SuiteFunction, node: Node) -> Node | None:
    item = function.source.parent(node)
    return function.source.parent(item) if type(item) is cst.WithItem else None


def _relevant_obstacles(function: SuiteFunction, own: Obstacles, route: _Route) -> Obstacles:
    """Excuse the obstacles in a helper that branches: it serves many tests, and one need not take each branch."""
    if route.may_expect_error:
        return [None]
    if not route.callers or not own:
        return own
    checks = [node for node in function.nodes if is_assertion(node)]
    branches = any(isinstance(node, cst.If | cst.Return) for node in function.nodes)
    return [None] if branches or any(not obstacles_before(function, check) for check in checks) else own


def _swallowed(function: SuiteFunction, node: Node) -> CheckFlaw | None:
    handler = swallowing_handler(function, node)
    if handler is None:
        if is_lost_in_a_thread(function, node):
            return CheckFlaw("runs in a thread, where its failure is only a warning", "Check the result after `join`.")
        return None
    line = function.source.lines(handler)[0]
    if isinstance(handler, cst.Finally):
        return CheckFlaw(f"has its failure dropped by the `finally` on line {line}", "Take the `return` out of it.")
    if isinstance(handler, cst.ExceptHandler) and only_skips(handler.body):
        return CheckFlaw(
            f"has its failure turned into a skip by the `except` on line {line}", "Move it out of the `try`."
        )
    if isinstance(handler, cst.Call):
        return CheckFlaw(f"has its failure swallowed by the `suppress` on line {line}", "Move it out of the block.")
    return CheckFlaw(f"has its failure swallowed by the `except` on line {line}", "Move it out of the `try`.")


def _helper(function: SuiteFunction, node: Node) -> SuiteFunction | None:
    if type(node) is not cst.Call:
        return None
    name = dotted(node.func) if dotted(node.func).startswith("super.") else reference(node.func)
    helper = SuiteFunction.of(function.find(name)) if name else None
    if helper is None or (helper.name != last_name(node) and "." in name) or is_expectation(node):
        return None
    return replace(helper, caller=function.caller or function) if helper.owners else helper


def _follow_call(function: SuiteFunction, call: Node, helper: SuiteFunction, route: _Route, reading: Reading) -> bool:
    """Read the helper that a call goes to, and return whether it has checks."""
    if any(helper.node is caller.node for caller in (*route.callers, function)):
        return False
    if len(route.callers) >= _MOST_DEPTH:
        reading.hidden = True
        return False
    expected = may_expect_error(function, call)
    on_the_way = _relevant_obstacles(function, obstacles_before(function, call), route)
    dropped = lazy_call_flaw(helper.node) if function.is_discarded(call) and _has_plain_decorators(helper) else None
    if _may_be_replaced(helper):
        reading.hidden = True
        on_the_way.append(None)
    elif lazy := lazy_call_flaw(helper.node):
        on_the_way.append(lazy)
    inner = _Route(
        (*route.callers, function),
        (*on_the_way, *route.obstacles),
        route.flaw or _swallowed(function, call) or (dropped and explain_unreached([dropped])),
        route.may_expect_error or expected,
        route.conditional or bool(obstacles_before(function, call)),
    )
    way = (helper, replace(inner, callers=()))
    if way not in reading.seen:
        count = len(reading.checks)
        _read(helper, inner, reading)
        reading.helpers.append(helper)
        reading.hidden = reading.hidden or has_hidden_checks(helper, is_helper=True)
        reading.seen[way] = len(reading.checks) > count
    return reading.seen[way]


def _has_plain_decorators(helper: SuiteFunction) -> bool:
    """Whether no decorator may cache the helper, replace it, or drive it if it is a generator."""
    own = helper.decorators[: len(helper.node.decorators)]
    return all(name.endswith(("staticmethod", "classmethod", "contextmanager")) for name in own)


def _may_be_replaced(helper: SuiteFunction) -> bool:
    """Whether other code may run in the helper's stead: an override, another definition, or a decorator's cache."""
    if not _has_plain_decorators(helper):
        return True
    if test := helper.caller:
        return len(test.members(helper.name)) > 1 or _heir_may_override(test, helper.name)
    return helper.name in helper.module.conditional_names


def _heir_may_override(test: SuiteFunction, name: str) -> bool:
    known_bases = {*test.module.lineage(test.owners[-1])[1], "unittest.TestCase"}
    return any(
        list(heir.module.members_named(heir.node, name)) != test.members(name)
        or not heir.module.lineage(heir.node)[1] <= known_bases
        for heir in heirs(test.module, test.owners[-1])
    )


def _without_repeats(checks: list[tuple[Node, Check]]) -> list[tuple[Node, Check]]:
    """Keep one entry for a helper's check that is reached in several ways: the one with the fewest flaws."""
    best: dict[Node, Check] = {}
    for node, check in checks:
        best[node] = min(
            best.get(node, check),
            check,
            key=lambda entry: (bool(entry.dead), bool(entry.if_unreached), entry.conditional),
        )
    return list(best.items())

"""Whether a function may check something in code that cannot be followed line by line."""

from functools import lru_cache

import libcst as cst

from mutators.names import has_part
from mutators.python.syntax.nodes import Node, dotted, last_name, walk
from mutators.python.syntax.queries import first_name, is_generator, references
from mutators.python.tests.assertions import is_assertion, is_assertion_name
from mutators.python.tests.function import BUILT_IN_FIXTURES, SELF, TEAR_DOWN, SuiteFunction
from mutators.python.tests.mocks import is_mock
from mutators.python.tests.suite import Symbol

_QUIET_LIBRARIES = {"pytest", "mock", "freezegun", "hypothesis", "parameterized", "typing_extensions"}
_QUIET_METHODS = {"subTest", "addCleanup", "skipTest", "enterContext", "fail"}
_CHECKING = {"check", "verify", "expect", "should", "ensure", "validate", "compare", "approve", "snapshot", "fnmatch"}


def has_hidden_checks(function: SuiteFunction, is_helper: bool = False) -> bool:
    called = {dotted(node) for node in function.nodes if type(node) is cst.Call}
    if any(type(node) is cst.Call and _is_opaque(function, node) for node in function.nodes):
        return True
    for name in set(references(function.node.body)):
        found = function.find(name)
        followed = found and type(found.node) is cst.FunctionDef and name in called
        if found and not followed and _may_check(found):
            return True
    return not is_helper and _is_checked_from_outside(function)


def _is_checked_from_outside(test: SuiteFunction) -> bool:
    """Whether a decorator, a fixture or the tear-down may check something for the test."""
    return (
        any(first_name(name) not in (*_QUIET_LIBRARIES, "unittest") for name in test.decorators)
        or any(_fixture_checks(fixture) for fixture in map(test.fixture, test.parameters) if fixture)
        or any(_may_check(member) for name in TEAR_DOWN for member in test.members(name))
    )


def _fixture_checks(fixture: SuiteFunction) -> bool:
    """Whether a fixture may check during or after the test. An assertion before its `return` is about the set-up."""
    resumes = is_generator(fixture.node)
    if any(is_assertion(node) and (resumes or fixture.is_nested(node)) for node in fixture.nodes):
        return True
    symbols = (fixture.find(name) for name in set(references(fixture.node.body)))
    return any(_may_check(symbol) for symbol in symbols if symbol)


@lru_cache(maxsize=1024)
def _may_check(symbol: Symbol) -> bool:
    """Whether there is an assertion in the definition, or in any test code that it names."""
    seen = [symbol]
    for current in seen:
        if any(is_assertion(node) or is_assertion_name(last_name(node)) for node in walk(current.node)):
            return True
        for name in set(references(current.node)):
            first, _, rest = name.partition(".")
            if first in SELF and current.owners:
                found = next(current.module.members_named(current.owners[-1], first_name(rest)), None)
            else:
                found = current.module.find(name)
            if found and found not in seen:
                seen.append(found)
    return False


def _is_opaque(function: SuiteFunction, call: cst.Call) -> bool:
    """Whether the call goes into unknown code, and is either made for its effect or named like a check."""
    parent = function.source.parent(call)
    if type(parent) is cst.Await:
        parent = function.source.parent(parent)
    for_effect = type(parent) in (cst.Expr, cst.WithItem, cst.Decorator)
    if is_assertion(call) or not (for_effect or has_part(dotted(call), _CHECKING)):
        return False
    return _is_unknown(function, call, set())


def _is_unknown(function: SuiteFunction, node: Node, seen: set[str]) -> bool:
    """Whether the expression may stand for code that is neither production code nor known to check nothing."""
    name = dotted(node)
    first, _, rest = name.partition(".")
    if not first or first in seen:
        return False
    if first in SELF:
        attribute = f"{first}.{first_name(rest)}"
        setters = [owner for owner in (function, *function.set_up) if attribute in owner.bound]
        if setters and attribute not in seen:
            values = [(owner, value) for owner in setters for value in owner.bound[attribute]]
            return any(_is_unknown(owner, value, seen | {attribute}) for owner, value in values)
        return first_name(rest) not in _QUIET_METHODS and not SuiteFunction.of(function.find(name))
    if first in function.bound:
        return any(_is_unknown(function, value, seen | {first}) for value in function.bound[first])
    if first in function.table:
        return any(_is_unknown(function, cell, seen | {first}) for cell in function.table[first])
    if first in function.parameters:
        return first not in BUILT_IN_FIXTURES and not function.fixture(first) and not is_mock(function, node)
    origin = function.module.origin(name)
    if origin == "support":
        return function.find(name) is None
    if origin == "standard":  # these run checks that are given as text, or in another process
        return first_name(function.module.qualified(name)) in ("exec", "eval", "subprocess", "doctest", "runpy")
    return origin == "foreign" and first_name(function.module.qualified(name)) not in _QUIET_LIBRARIES

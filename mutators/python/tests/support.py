"""The helpers, fixtures, constants and set-up in test code that a test relies on."""

import posixpath
from collections.abc import Iterator
from functools import lru_cache

import libcst as cst

from mutators.python.syntax.nodes import Node, last_name
from mutators.python.syntax.queries import calls_in, first_name, keyword_argument, reference, references, string_text
from mutators.python.tests.function import SELF, SET_UP, TEAR_DOWN, SuiteFunction
from mutators.python.tests.naming import folders_up
from mutators.python.tests.skips import MODULE_SET_UP
from mutators.python.tests.suite import SuiteModule, Symbol, names_in

Support = dict[Symbol, str]  # each definition, with the name that leads to it


def implicit_support(test: SuiteFunction, in_conftests: bool = True) -> Support:
    """Return what applies to a test without being named by it: set-up, tear-down, `pytestmark`, autouse fixtures."""
    paths = (posixpath.join(folder, "conftest.py") for folder in folders_up(posixpath.dirname(test.module.path)))
    conftests = map(test.module.suite.module, paths) if in_conftests else ()
    found: Support = {}
    for module in filter(None, (test.module, *conftests)):
        found |= _implicit_in(module, None)
    for owner in test.owners:
        for base in test.module.lineage(owner)[0]:
            found |= _implicit_in(base.module, base.node)
    return found


def support_of(test: SuiteFunction, implicit: Support) -> Support:
    """Return the implicit support, and all the test code that it or the test names, directly or not."""
    found = dict(implicit)
    marks = [Symbol(test.module, decorator) for owner in test.owners for decorator in owner.decorators]
    pending = [Symbol(test.module, test.node, test.owners), *marks, *found]
    for current in pending:
        for name, symbol in _named_by(test, current):
            if symbol and symbol not in found and symbol.node is not test.node:
                found[symbol] = name
                pending.append(symbol)
    return found


def is_implicit(name: str, node: Node) -> bool:
    if name in (*SET_UP, *TEAR_DOWN, *MODULE_SET_UP, "setup_function", "teardown_function", "pytestmark", "__test__"):
        return True
    calls = (decorator.decorator for decorator in getattr(node, "decorators", ()))
    return any(type(call) is cst.Call and reference(keyword_argument(call, "autouse")) == "True" for call in calls)


@lru_cache(maxsize=1 << 12)
def names_used(node: Node) -> tuple[str, ...]:
    return tuple(sorted(set(references(node))))


@lru_cache(maxsize=256)
def _implicit_in(module: SuiteModule, owner: cst.ClassDef | None) -> Support:
    names, owners = (names_in(owner.body), (owner,)) if owner else (module.names, ())
    return {Symbol(module, node, owners): name for name, node in names.items() if is_implicit(name, node)}


def _named_by(test: SuiteFunction, user: Symbol) -> Iterator[tuple[str, Symbol | None]]:
    for name in _fixtures_requested(user.node):
        yield name, test.module.fixture(name, test.owners)
    for name in names_used(user.node):
        first, _, rest = name.partition(".")
        if first not in SELF:
            yield name, user.module.find(name)
        if user.owners:  # a decorator names a table of its class without `self`
            member = first_name(rest) if first in SELF else first
            yield from ((member, symbol) for symbol in test.members(member))


@lru_cache(maxsize=1 << 12)
def _fixtures_requested(node: Node) -> list[str]:
    by_text = [call for call in calls_in(node) if "fixture" in last_name(call)]
    names = [string_text(argument.value) for call in by_text for argument in call.args]
    if type(node) is cst.FunctionDef:
        names += [parameter.name.value for parameter in (*node.params.params, *node.params.kwonly_params)]
    return [name for name in names if name and name not in SELF]

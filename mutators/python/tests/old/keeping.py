"""Whether a test at head still asks for all that a test of the merge base did."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import libcst as cst

from mutators.python.syntax.nodes import DEFINITIONS, IMPORTS, Node, children, fingerprint, last_name, statements, walk
from mutators.python.syntax.queries import elements_of, first_name, scope_statements
from mutators.python.syntax.scopes import bound_names
from mutators.python.tests.assertions import is_assertion
from mutators.python.tests.discovery import is_named_as_test
from mutators.python.tests.function import SuiteFunction
from mutators.python.tests.outer_skips import outer_skips
from mutators.python.tests.suite import SuiteModule, Symbol, names_in
from mutators.python.tests.support import Support, implicit_support, names_used, support_of
from mutators.python.tests.unrunnable import why_unrunnable
from mutators.python.tests.uses import heirs


def is_kept(old: SuiteFunction, new: SuiteFunction) -> bool:
    """Whether the new test differs at most in its name, its place, its layout, and further checks or rows."""
    return (
        _function_is_kept(old.node, new.node, may_grow=True)
        and _marks_are_kept(old.decorator_nodes, new.decorator_nodes)
        and (old.id == new.id or _is_still_collected(old, new))
        and _support_is_kept(old, new)
    )


def _is_still_collected(old: SuiteFunction, new: SuiteFunction) -> bool:
    is_test_file = new.module.suite.naming.is_file
    in_test_file = is_test_file(new.module.path) or not is_test_file(old.module.path)
    return in_test_file and is_named_as_test(new) and not why_unrunnable(new)


def _function_is_kept(old: cst.FunctionDef, new: cst.FunctionDef, may_grow: bool = False) -> bool:
    signatures = [(bool(node.asynchronous), _parameters(node)) for node in (old, new)]
    return signatures[0] == signatures[1] and _block_is_kept(old.body, new.body, may_grow)


def _parameters(function: cst.FunctionDef) -> set[int]:
    nodes = walk(function.params, (cst.Param,))
    return {fingerprint(node) for node in nodes if type(node) is cst.Param and node.name.value != "self"}


def _block_is_kept(old: Node, new: Node, may_grow: bool = False) -> bool:
    """Whether the new block has the old statements with only checks between. With `may_grow`, more may follow."""
    waiting = statements(old)
    for statement in statements(new):
        if waiting and _statement_is_kept(waiting[0], statement):
            waiting.pop(0)
            continue
        is_check = is_assertion(statement.value if type(statement) is cst.Expr else statement)
        if not is_check and (waiting or not may_grow or any(map(_may_excuse_the_test, walk(statement)))):
            return False
    return not waiting


def _may_excuse_the_test(node: Node) -> bool:
    return type(node) is cst.Yield or last_name(node) in ("skip", "skipTest", "SkipTest", "xfail")


def _statement_is_kept(old: Node, new: Node) -> bool:
    if fingerprint(old) == fingerprint(new):
        return True
    if type(old) is not type(new) or not isinstance(old, cst.For | cst.With | cst.If):
        return False
    headers = [
        [fingerprint(part) for part in children(node) if type(part) is not cst.IndentedBlock] for node in (old, new)
    ]
    return headers[0] == headers[1] and _block_is_kept(old.body, getattr(new, "body", new))


def _marks_are_kept(old: Sequence[Node], new: Sequence[Node]) -> bool:
    return len(old) == len(new) and all(any(_mark_is_kept(mark, other) for other in new) for mark in old)


def _mark_is_kept(old: Node, new: Node) -> bool:
    if type(old) is cst.Call and type(new) is cst.Call and last_name(old) == last_name(new) == "parametrize":
        pairs = zip(old.args, new.args, strict=False)
        return len(old.args) == len(new.args) and all(_rows_are_kept(one.value, other.value) for one, other in pairs)
    return fingerprint(old) == fingerprint(new)


def _rows_are_kept(old: Node, new: Node) -> bool:
    if rows := elements_of(old):
        return set(map(fingerprint, rows)) <= set(map(fingerprint, elements_of(new)))
    return fingerprint(old) == fingerprint(new)


def _support_is_kept(old: SuiteFunction, new: SuiteFunction) -> bool:
    implicit_before, implicit_after = implicit_support(old), implicit_support(new)
    before, after = support_of(old, implicit_before), support_of(new, implicit_after)
    replaces_an_import = (set(after.values()) - set(before.values())).intersection(names_used(old.node))
    if sorted(implicit_before.values()) != sorted(implicit_after.values()) or replaces_an_import:
        return False
    for symbol, name in before.items():
        is_table = symbol.node in old.decorator_constants or symbol.node in old.tables
        if not any(_definition_is_kept(symbol, other, is_table) for other in after if _is_named(after, other, name)):
            return False
    return set(_surroundings(old, before)) == set(_surroundings(new, before))


def _is_named(support: Support, symbol: Symbol, name: str) -> bool:
    return bool(set(support[symbol].split(".")) & set(name.split(".")))


def _definition_is_kept(old: Symbol, new: Symbol, is_table: bool) -> bool:
    if type(old.node) is cst.FunctionDef and type(new.node) is cst.FunctionDef:
        marks = [[decorator.decorator for decorator in node.decorators] for node in (old.node, new.node)]
        return _function_is_kept(old.node, new.node) and _marks_are_kept(*marks)
    return _rows_are_kept(old.node, new.node) if is_table else fingerprint(old.node) == fingerprint(new.node)


def _surroundings(test: SuiteFunction, support: Support) -> Iterator[object]:
    """Yield a key for each piece of code outside a test and its support that may keep it from running as it did."""
    yield from map(fingerprint, outer_skips(test.module, test.owners))
    yield from (fingerprint(node.test) for node in test.module.source.ancestors(test.node) if type(node) is cst.If)
    names = {test.name, *(owner.name.value for owner in test.owners), *map(first_name, support.values())}
    yield from (fingerprint(node) for node, changed in _alterations(test.module) if changed & names)
    for heir in heirs(test.module, test.owners[-1]) if test.owners else ():
        if isinstance(heir.node, cst.ClassDef):
            own = [node for name, node in names_in(heir.node.body).items() if name in names]
            if skips := [*own, *outer_skips(heir.module, (heir.node,))]:
                yield tuple(map(fingerprint, skips))


@lru_cache(maxsize=256)
def _alterations(module: SuiteModule) -> list[tuple[Node, set[str]]]:
    """Return the statements such as `ROWS.pop()` and `del test_a`, each with the names that it may alter."""
    found: list[tuple[Node, set[str]]] = []
    for statement in scope_statements(module.source.module):
        if isinstance(statement, cst.BaseSmallStatement) and type(statement) not in (*IMPORTS, *DEFINITIONS):
            used = set(map(first_name, names_used(statement)))
            is_definition = isinstance(statement, cst.Assign | cst.AnnAssign) and bound_names(statement)
            if not is_definition:
                found.append((statement, used))
            elif tests := set(filter(module.suite.naming.is_function, bound_names(statement))):
                found.append((statement, tests))
    return found

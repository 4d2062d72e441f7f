"""The errors that a test demands."""

from collections.abc import Iterable, Iterator

import libcst as cst

from mutators.python.syntax.nodes import Node, statements
from mutators.python.syntax.queries import elements_of, reference
from mutators.python.tests.assertions import holds_assertion, is_failure, is_raises
from mutators.python.tests.function import SuiteFunction


def expected_errors(test: SuiteFunction, helpers: Iterable[SuiteFunction]) -> tuple[str, ...]:
    """Return the last names of the errors in each `raises`, and in each `try` that is written to do its job."""
    names = []
    for function in (test, *helpers):
        for node in (*function.nodes, *(cell for cells in function.table.values() for cell in cells)):
            for errors in _demanded(node):
                names += _names(function, errors)
    return tuple(dict.fromkeys(filter(None, names)))


def _demanded(node: Node) -> Iterator[Node]:
    if type(node) is cst.Call and is_raises(node) and node.args:
        yield node.args[0].value
    elif type(node) is cst.Try:
        endings = [*statements(node.body)[-1:], *(statements(node.orelse.body) if node.orelse else ())]
        must_raise = any(map(_fails, endings))
        for handler in node.handlers:
            is_checked = holds_assertion(handler) and not any(map(_fails, statements(handler.body)))
            if handler.type and (must_raise or is_checked):
                yield handler.type


def _fails(statement: Node) -> bool:
    return is_failure(statement.value if type(statement) is cst.Expr else statement)


def _names(function: SuiteFunction, errors: Node) -> list[str]:
    name = reference(errors)
    values = function.table.get(name) or function.bound.get(name) or ([] if function.is_local(name) else [errors])
    named = (reference(error) for value in values for error in elements_of(value) or [value])
    return [function.module.qualified(error).rpartition(".")[2] for error in named if error != "None"]

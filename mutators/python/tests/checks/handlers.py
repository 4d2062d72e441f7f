"""What the `try` and `with` blocks around a check do with an exception."""

from collections.abc import Iterator
from itertools import pairwise, takewhile

import libcst as cst

from mutators.names import has_part
from mutators.python.syntax.nodes import Node, dotted, last_name, statements, walk
from mutators.python.syntax.queries import SCOPES, assignments, elements_of, positional_arguments, reference
from mutators.python.tests.assertions import is_expectation, is_raises
from mutators.python.tests.discovery import is_named_as_test
from mutators.python.tests.function import SuiteFunction

_LETS_ERRORS_PASS = {"open", "patch", "subTest", "TemporaryDirectory", "NamedTemporaryFile", "freeze_time", "context"}
_OUTPUT = {"print", "pprint", "log", "logger", "logging", "warn", "traceback", "stderr", "stdout"}


def _enclosing_guards(function: SuiteFunction, node: Node) -> Iterator[cst.Try | cst.TryStar | cst.With]:
    """Yield the `try` and `with` statements that have this node in their first block, from the inside out."""
    around = takewhile(lambda parent: type(parent) not in SCOPES, function.ancestors(node))
    for child, parent in pairwise(around):
        if isinstance(parent, cst.Try | cst.TryStar | cst.With) and child is parent.body:
            yield parent


def may_expect_error(function: SuiteFunction, node: Node) -> bool:
    """Whether the code may be there for what it raises or warns of."""
    for guard in _enclosing_guards(function, node):
        if isinstance(guard, cst.With):
            if not all(_lets_errors_pass(item.item) for item in guard.items):
                return True
        elif guard.handlers:
            return True
    return False


def swallowing_handler(function: SuiteFunction, check: Node) -> Node | None:
    """Return the handler or `suppress` that catches a check's failure and does nothing with it."""
    # What `pytest.fail` and `pytest.raises` throw is no `Exception`.
    by_pytest = type(check) is cst.Call and last_name(check) in ("fail", "raises", "warns", "deprecated_call")
    catching = {"BaseException"}
    if not by_pytest or dotted(check).startswith("self."):
        catching |= {"Exception", "AssertionError", "failureException"}
    for guard in _enclosing_guards(function, check):
        if isinstance(guard, cst.With):
            for call in (item.item for item in reversed(guard.items)):
                if is_expectation(call) or not (_lets_errors_pass(call) or last_name(call) == "suppress"):
                    return None
                if isinstance(call, cst.Call) and catching.intersection(map(last_name, positional_arguments(call))):
                    return None if _records_success(guard) else call
            continue
        for handler in guard.handlers:
            if catching.intersection(caught_names(handler)):
                ends = _ends_test(function, guard)
                quiet = only_reports(handler.body, may_leave=ends) and not guard.orelse
                return handler if quiet and (ends or not _records_success(guard)) else None
    return None


def caught_names(handler: cst.ExceptHandler | cst.ExceptStarHandler) -> list[str]:
    if handler.type is None:
        return ["BaseException"]
    return [last_name(error) for error in elements_of(handler.type) or [handler.type]]


def only_reports(block: Node, may_leave: bool = False) -> bool:
    """Whether the block only prints or logs. With `may_leave`, it may also return or continue."""
    return all(
        _is_output(statement) or (may_leave and type(statement) in (cst.Return, cst.Continue))
        for statement in statements(block)
    )


def expects_error(statement: Node) -> bool:
    return type(statement) is cst.With and any(is_raises(item.item) for item in statement.items)


def _is_output(statement: Node) -> bool:
    if type(statement) is not cst.Expr or type(statement.value) is not cst.Call:
        return False
    return has_part(dotted(statement.value), _OUTPUT) and last_name(statement.value) != "append"


def _lets_errors_pass(manager: Node) -> bool:
    return bool(_LETS_ERRORS_PASS.intersection(dotted(manager).split(".")))


def _records_success(guard: cst.Try | cst.TryStar | cst.With) -> bool:
    """Whether the block records that it got to its end, as a retry or a count of passing cases does."""
    return any(
        isinstance(node, cst.Break | cst.Return | cst.Continue | cst.AugAssign)
        or (type(node) is cst.Call and last_name(node) in ("append", "add", "set"))
        or any(reference(value) in ("True", "False") for _, value in assignments(node))
        for node in walk(guard.body)
    )


def _ends_test(function: SuiteFunction, statement: Node) -> bool:
    """Whether the statement is the last in a test that matters, so that nothing after it can learn how it went."""
    if not is_named_as_test(function) or function.is_nested(statement):
        return False
    chain = [statement, *function.ancestors(statement)]
    if any(type(node) is cst.While or getattr(node, "finalbody", None) for node in chain):
        return False
    for child, parent in pairwise(chain):
        if type(parent) is cst.IndentedBlock:
            siblings = statements(parent)
            following = siblings[siblings.index(child) + 1 :]
            if not all(_is_output(later) or type(later) is cst.Return for later in following):
                return False
        elif getattr(parent, "orelse", None):
            return False
    return True

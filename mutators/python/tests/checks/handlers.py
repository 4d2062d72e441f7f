"""What the `try` and `with` blocks around a check do with an exception."""

from collections.abc import Iterator
from itertools import pairwise, takewhile

import libcst as cst

from mutators.names import has_part
from mutators.python.syntax.nodes import Node, dotted, last_name, statements, walk
from mutators.python.syntax.queries import (
    SCOPES,
    assignments,
    calls_in,
    elements_of,
    keyword_argument,
    positional_arguments,
    reference,
)
from mutators.python.tests.assertions import is_assertion, is_expectation, is_raises
from mutators.python.tests.checks.conditions import is_about_production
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
    """Return the handler, `finally` or `suppress` that drops a check's failure, or turns it into a skip."""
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
        if guard.finalbody and any(type(statement) is cst.Return for statement in statements(guard.finalbody.body)):
            return guard.finalbody if is_named_as_test(function) and not function.is_nested(guard) else None
        for handler in guard.handlers:
            if catching.intersection(caught_names(handler)):
                if only_skips(handler.body):
                    return None if _is_precondition(function, check, guard) else handler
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


def only_skips(block: Node) -> bool:
    """Whether the block ends by skipping the test, and can do nothing before that but go on."""
    *before, last = statements(block) or [block]
    action = last.exc if type(last) is cst.Raise else getattr(last, "value", None)
    is_plain = all(isinstance(statement, cst.Assign) or _is_output(statement) for statement in before)
    return is_plain and type(last) is not cst.Assign and last_name(action) in ("skip", "skipTest", "SkipTest", "xfail")


def _is_precondition(function: SuiteFunction, check: Node, guard: Node) -> bool:
    """Whether a check that ends in a skip asks if the test can run here, ahead of the test's real checks."""
    inside = set(walk(guard))
    later = (node for node in function.nodes[function.nodes.index(guard) :] if node not in inside)
    is_followed = any(map(is_assertion, later)) or not is_named_as_test(function)
    return is_followed and not is_about_production(function, check)


def is_lost_in_a_thread(function: SuiteFunction, check: Node) -> bool:
    """Whether the check ends a function that only a `Thread` runs, so that its failure is a mere warning."""
    block = next(node for node in function.ancestors(check) if isinstance(node, cst.BaseSuite))
    target = function.source.parent(block)
    if target is function.node or type(target) is not cst.FunctionDef or target.decorators:
        return False
    following = [
        node for node in statements(block) if function.source.span(node).end > function.source.span(check).start
    ]
    if not all(is_assertion(node.value if type(node) is cst.Expr else node) for node in following):
        return False  # the test may notice that the rest did not run
    mentions = [node for node in function.nodes if reference(node) == target.name.value and node is not target.name]
    threads = (
        call for call in calls_in(function.node) if function.module.qualified(dotted(call)) == "threading.Thread"
    )
    targets = [keyword_argument(call, "target") for call in threads]
    if not mentions or not all(mention in targets for mention in mentions):
        return False
    return not any(map(function.module.suite.mentioning, ("filterwarnings", "excepthook", "Werror", "W error")))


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

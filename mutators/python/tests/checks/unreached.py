"""What it means when a check did not run: a flaw and its likely cause, or the test's design."""

from collections.abc import Iterator
from itertools import pairwise

import libcst as cst

from mutators.names import has_part, parts
from mutators.prose import code
from mutators.python.syntax.nodes import Node, dotted, fingerprint, last_name, members, statements, walk
from mutators.python.syntax.queries import (
    SCOPES,
    first_name,
    is_generator,
    positional_arguments,
    reference,
    references,
    suites_of,
)
from mutators.python.tests.assertions import asserted_condition, holds_assertion, is_assertion, is_failure, is_raises
from mutators.python.tests.checks.conditions import depends_on_machine, depends_on_surroundings
from mutators.python.tests.checks.flaw import CheckFlaw
from mutators.python.tests.checks.handlers import caught_names, expects_error
from mutators.python.tests.discovery import is_named_as_test
from mutators.python.tests.function import SuiteFunction

# The constructs around a check, each as the flaw that it would be if it kept the check from running.
# None stands for one that may do so by design.
Obstacles = list[CheckFlaw | None]

_UNDRIVEN = CheckFlaw("nothing drives the generator", "Iterate over the generator, or take the `yield` out of it.")
_UNAWAITED = CheckFlaw("nothing awaits the coroutine", "Await the call.")
_RAISED = CheckFlaw("the line before it raises", "Move it out of the block, or give it a block of its own.")
_EMPTY = CheckFlaw("the loop is empty", "Give the loop something to go over, and assert that it is not empty.")
_UNMET = CheckFlaw("its condition is never met", "Assert the condition, or add a case that meets it.")
_LEFT = CheckFlaw("the test leaves before it", "Remove the early exit, or add a case that gets past it.")
_NOT_RAISED = CheckFlaw("nothing is raised", "Use `raises`, which fails when no error comes.")
_MISSING_FEATURE = {
    *("ImportError", "ModuleNotFoundError", "OSError", "PermissionError", "NotImplementedError", "AttributeError"),
    *("ConnectionError", "TimeoutError", "MemoryError", "OverflowError", "NameError", "error", "Error"),
}
_UNWANTED = {"never", "not", "no", "fail", "failing", "unexpected", "unreachable", "forbidden", "boom", "guard"}
_ELSEWHERE = {"thread", "process", "pool", "executor", "fork", "spawn", "multiprocessing", "getsource", "compile"}
_RECORDS = {"caplog", "recwarn", "warnings", "warns", "records", "calls", "call", "errors", "logs"}


def obstacles_before(function: SuiteFunction, check: Node) -> Obstacles:
    if is_failure(check):
        return [None]
    chain = [check, *function.ancestors(check)]
    return [obstacle for child, parent in pairwise(chain) for obstacle in _obstacles_in(function, check, child, parent)]


def explain_unreached(obstacles: Obstacles) -> CheckFlaw | None:
    """Tell why a check would not run, or return None if that may be by design."""
    # With nothing in the way of a check in a test that passed, it is the tracing that failed.
    if not obstacles or None in obstacles:
        return None
    flaws = list(dict.fromkeys(flaw for flaw in reversed(obstacles) if flaw))
    return CheckFlaw("never runs: " + ", or ".join(flaw.reason for flaw in flaws), flaws[0].advice)


def lazy_call_flaw(node: cst.FunctionDef) -> CheckFlaw | None:
    """Tell why a call alone would not run the function, if it is a generator or a coroutine."""
    if is_generator(node):
        return _UNDRIVEN
    return _UNAWAITED if node.asynchronous else None


def _obstacles_in(function: SuiteFunction, check: Node, child: Node, parent: Node) -> Iterator[CheckFlaw | None]:
    match parent:
        case cst.IndentedBlock() | cst.SimpleStatementSuite():
            yield from _in_block(function, child, parent)
        case cst.If() if child is not parent.test:
            yield None if _may_go_either_way(function, check, child, parent) else _UNMET
        case cst.For() if child is parent.body and not _is_written_out(parent.iter):
            yield None if _may_be_empty(function, check, parent.iter) else _EMPTY
        case cst.While() if child is parent.body:
            yield None if depends_on_surroundings(function, parent.test) else _EMPTY
        case cst.ExceptHandler() if _awaits_an_error(function, check, parent):
            yield _NOT_RAISED
        case cst.ExceptHandler() | cst.ExceptStarHandler() | cst.MatchCase() | cst.ClassDef() | cst.Lambda():
            yield None
        case cst.Else() if type(function.source.parent(parent)) is not cst.If:
            yield None
        case cst.IfExp() | cst.BooleanOperation():
            yield None
        case cst.ListComp() | cst.GeneratorExp() | cst.SetComp():
            yield _UNDRIVEN if type(parent) is cst.GeneratorExp and function.is_discarded(parent) else _EMPTY
        case cst.FunctionDef():
            yield _in_callback(function, parent)


def _awaits_an_error(function: SuiteFunction, check: Node, handler: cst.ExceptHandler) -> bool:
    """Whether the test's only checks are of an error that it catches, so that it passes if none comes."""
    error = reference(handler.name.name) if handler.name else ""
    asserted = asserted_condition(check)
    if error not in map(first_name, references(asserted[0] if asserted else check)) or _is_negative_check(check):
        return False
    if _MISSING_FEATURE.intersection(caught_names(handler)) or not is_named_as_test(function):
        return False
    in_handlers = {inner for node in function.nodes if type(node) is cst.ExceptHandler for inner in walk(node)}
    raises = any(type(node) is cst.Raise for node in function.nodes)
    return not raises and all(node in in_handlers for node in function.nodes if is_assertion(node))


def _in_block(function: SuiteFunction, child: Node, block: Node) -> Iterator[CheckFlaw | None]:
    first = child.body[0] if type(child) is cst.SimpleStatementLine else child
    siblings = members(block)
    earlier = siblings[: siblings.index(first)]
    for statement in earlier:
        yield from _exits(function, statement)
    owner = function.source.parent(block)
    if owner and (statements(block)[0] in earlier or type(child) is cst.With):
        if expects_error(owner) or _may_be_raises_block(function, owner):
            yield _RAISED
        elif errors := _errors_caught(owner):
            expected = any(holds_assertion(handler) for handler in getattr(owner, "handlers", ()))
            yield None if _MISSING_FEATURE.intersection(errors) or expected else _RAISED


def _may_be_raises_block(function: SuiteFunction, statement: Node) -> bool:
    """Whether this is a `with` on a `raises` that comes from a variable, a table or a helper."""
    names = [dotted(item.item) for item in statement.items] if isinstance(statement, cst.With) else []
    return any(
        name in function.table
        or any(map(is_raises, function.bound.get(name, ())))
        or has_part(name, {"raises", "raising", "fails"})
        for name in names
    )


def _errors_caught(statement: Node) -> list[str]:
    if isinstance(statement, cst.With):
        managers = [item.item for item in statement.items if last_name(item.item) == "suppress"]
        return [
            last_name(error) for call in managers if isinstance(call, cst.Call) for error in positional_arguments(call)
        ]
    return [error for handler in getattr(statement, "handlers", ()) for error in caught_names(handler)]


def _exits(function: SuiteFunction, statement: Node) -> Iterator[CheckFlaw | None]:
    """Yield the ways in which an earlier statement can skip what follows it."""
    if type(statement) in (cst.Return, cst.Continue, cst.Break):
        yield _LEFT
    elif "subtest" in function.source.code(function.node).lower() and any(map(_is_skip, walk(statement))):
        yield None  # a test whose subtests are all skipped still passes
    elif type(statement) not in SCOPES and any(suites_of(statement)):
        kinds = (cst.Return,) if isinstance(statement, cst.For | cst.While) else (cst.Return, cst.Continue, cst.Break)
        inner = list(walk(statement, SCOPES))
        if any(type(node) in kinds for node in inner):
            plain = type(statement) is cst.If and not holds_assertion(statement)
            tests = [node.test for node in inner if type(node) is cst.If]
            yield _LEFT if plain and not any(depends_on_surroundings(function, test) for test in tests) else None


def _is_skip(node: Node) -> bool:
    return type(node) is cst.Call and last_name(node) in ("skip", "skipTest", "SkipTest", "xfail", "importorskip")


def _may_go_either_way(function: SuiteFunction, check: Node, child: Node, branch: cst.If) -> bool:
    other = branch.orelse if child is branch.body else branch.body
    if (other and holds_assertion(other)) or depends_on_surroundings(function, branch.test):
        return True
    # `if got != want: assert got == want` is a slow report of a failure that was found quickly.
    compared = {fingerprint(node) for node in walk(check)}
    match branch.test:
        case cst.Comparison(left, [cst.ComparisonTarget(cst.NotEqual(), right)]):
            return fingerprint(left) in compared and fingerprint(right) in compared
        case cst.UnaryOperation(cst.Not(), operand):
            return fingerprint(operand) in compared
    return _is_negative_check(check) and fingerprint(branch.test) in compared


def _is_written_out(items: Node) -> bool:
    return any(type(element) is cst.Element for element in getattr(items, "elements", ()))


def _may_be_empty(function: SuiteFunction, check: Node, items: Node) -> bool:
    tests = (node.test for node in function.nodes if type(node) is cst.If)
    if any(depends_on_machine(function, node) for node in (items, *tests)):
        return True
    # "No warning is of this kind" holds best when there is no warning.
    origins = [items, *(origin for name in references(items) for origin in function.bound.get(first_name(name), ()))]
    return _is_negative_check(check) and any(has_part(dotted(origin), _RECORDS) for origin in origins)


def _is_negative_check(check: Node) -> bool:
    match asserted_condition(check):
        case (cst.UnaryOperation(cst.Not()), _):
            return True
        case (cst.Comparison(comparisons=[cst.ComparisonTarget(operator)]), _):
            return isinstance(operator, cst.NotIn | cst.NotEqual | cst.IsNot | cst.LessThan)
    return type(check) is cst.Call and has_part(last_name(check), {"not", "false"})


def _in_callback(function: SuiteFunction, callback: cst.FunctionDef) -> CheckFlaw | None:
    name = callback.name.value
    used = {word for mention in references(function.node.body) for word in parts(mention)}
    if _ELSEWHERE & used or has_part(name, _UNWANTED):
        return None
    mentions = [node for node in function.nodes if reference(node) == name and node is not callback.name]
    handed_on = callback.decorators or any(type(function.source.parent(node)) is not cst.Call for node in mentions)
    if handed_on and has_part(function.name, {"not", "never", "no", "without", "skips", "ignores"}):
        return None
    return lazy_call_flaw(callback) or CheckFlaw(f"nothing calls {code(name)}", "Assert that it was called.")

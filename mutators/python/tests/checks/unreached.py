"""What it means when a check did not run: a fault and its likely cause, or the test's design."""

from collections.abc import Iterator
from itertools import pairwise

import libcst as cst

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
    words,
)
from mutators.python.tests.assertions import condition, holds_assertion, is_failure, is_raises
from mutators.python.tests.checks.conditions import depends_on_machine, depends_on_surroundings
from mutators.python.tests.checks.dead import Fault
from mutators.python.tests.checks.handlers import caught, expects_error
from mutators.python.tests.function import Function

# The constructs around a check, each as the fault that it would be if it kept the check from running.
# None stands for one that may do so by design.
Hurdles = list[Fault | None]

UNDRIVEN = Fault("nothing drives the generator", "Iterate over the generator, or take the `yield` out of it.")
UNAWAITED = Fault("nothing awaits the coroutine", "Await the call.")
_RAISED = Fault("the line before it raises", "Move it out of the block, or give it a block of its own.")
_EMPTY = Fault("the loop is empty", "Give the loop something to go over, and assert that it is not empty.")
_UNMET = Fault("its condition is never met", "Assert the condition, or add a case that meets it.")
_LEFT = Fault("the test leaves before it", "Remove the early exit, or add a case that gets past it.")
_MISSING_FEATURE = {
    *("ImportError", "ModuleNotFoundError", "OSError", "PermissionError", "NotImplementedError", "AttributeError"),
    *("ConnectionError", "TimeoutError", "MemoryError", "OverflowError", "NameError", "error", "Error"),
}
_UNWANTED = {"never", "not", "no", "fail", "failing", "unexpected", "unreachable", "forbidden", "boom", "guard"}
_ELSEWHERE = {"thread", "process", "pool", "executor", "fork", "spawn", "multiprocessing", "getsource", "compile"}
_RECORDS = {"caplog", "recwarn", "warnings", "warns", "records", "calls", "call", "errors", "logs"}


def hurdles(function: Function, check: Node) -> Hurdles:
    if is_failure(check):
        return [None]
    chain = [check, *function.ancestors(check)]
    return [hurdle for child, parent in pairwise(chain) for hurdle in _hurdles(function, check, child, parent)]


def explain(found: Hurdles) -> Fault | None:
    """For a check that did not run. With nothing in its way in a test that passed, it is the trace that failed."""
    if not found or None in found:
        return None
    faults = list(dict.fromkeys(filter(None, reversed(found))))
    return Fault("never runs: " + ", or ".join(fault.reason for fault in faults), faults[0].advice)


def laziness(node: cst.FunctionDef) -> Fault | None:
    """Calling a generator or a coroutine does not run it."""
    return UNDRIVEN if is_generator(node) else UNAWAITED if node.asynchronous else None


def _hurdles(function: Function, check: Node, child: Node, parent: Node) -> Iterator[Fault | None]:
    match parent:
        case cst.IndentedBlock() | cst.SimpleStatementSuite():
            yield from _in_block(function, child, parent)
        case cst.If() if child is not parent.test:
            yield None if _may_go_either_way(function, check, child, parent) else _UNMET
        case cst.For() if child is parent.body:
            yield None if _may_be_empty(function, check, parent.iter) else _EMPTY
        case cst.While() if child is parent.body:
            yield None if depends_on_surroundings(function, parent.test) else _EMPTY
        case cst.ExceptHandler() | cst.ExceptStarHandler() | cst.MatchCase() | cst.ClassDef() | cst.Lambda():
            yield None
        case cst.Else() if type(function.source.parent(parent)) is not cst.If:
            yield None
        case cst.IfExp() | cst.BooleanOperation():
            yield None
        case cst.ListComp() | cst.GeneratorExp() | cst.SetComp():
            yield UNDRIVEN if type(parent) is cst.GeneratorExp and function.is_discarded(parent) else _EMPTY
        case cst.FunctionDef():
            yield _in_callback(function, parent)


def _in_block(function: Function, child: Node, block: Node) -> Iterator[Fault | None]:
    first = child.body[0] if type(child) is cst.SimpleStatementLine else child
    siblings = members(block)
    earlier = siblings[: siblings.index(first)]
    for statement in earlier:
        yield from _exits(function, statement)
    owner = function.source.parent(block)
    if owner and (statements(block)[0] in earlier or type(child) is cst.With):
        if expects_error(owner) or _may_take_error(function, owner):
            yield _RAISED
        elif errors := _errors_taken(owner):
            expected = any(holds_assertion(handler) for handler in getattr(owner, "handlers", ()))
            yield None if _MISSING_FEATURE.intersection(errors) or expected else _RAISED


def _may_take_error(function: Function, statement: Node) -> bool:
    """A `with` on a `raises` that comes from a variable, a table or a helper."""
    names = [dotted(item.item) for item in statement.items] if isinstance(statement, cst.With) else []
    return any(
        name in function.table
        or any(map(is_raises, function.bound.get(name, ())))
        or {"raises", "raising", "fails"}.intersection(words(name))
        for name in names
    )


def _errors_taken(statement: Node) -> list[str]:
    if isinstance(statement, cst.With):
        managers = [item.item for item in statement.items if last_name(item.item) == "suppress"]
        return [
            last_name(error) for call in managers if isinstance(call, cst.Call) for error in positional_arguments(call)
        ]
    return [error for handler in getattr(statement, "handlers", ()) for error in caught(handler)]


def _exits(function: Function, statement: Node) -> Iterator[Fault | None]:
    """The ways in which an earlier statement can skip what follows it."""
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


def _may_go_either_way(function: Function, check: Node, child: Node, branch: cst.If) -> bool:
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
    return _is_denial(check) and fingerprint(branch.test) in compared


def _may_be_empty(function: Function, check: Node, items: Node) -> bool:
    tests = (node.test for node in function.nodes if type(node) is cst.If)
    if any(depends_on_machine(function, node) for node in (items, *tests)):
        return True
    # "No warning is of this kind" holds best when there is no warning.
    origins = [items, *(origin for name in references(items) for origin in function.bound.get(first_name(name), ()))]
    return _is_denial(check) and any(_RECORDS.intersection(words(dotted(origin))) for origin in origins)


def _is_denial(check: Node) -> bool:
    match condition(check):
        case (cst.UnaryOperation(cst.Not()), _):
            return True
        case (cst.Comparison(comparisons=[cst.ComparisonTarget(operator)]), _):
            return isinstance(operator, cst.NotIn | cst.NotEqual | cst.IsNot | cst.LessThan)
    return type(check) is cst.Call and bool({"not", "false"}.intersection(words(last_name(check))))


def _in_callback(function: Function, callback: cst.FunctionDef) -> Fault | None:
    name = callback.name.value
    used = {word for used in references(function.node.body) for word in words(used)}
    if _ELSEWHERE & used or _UNWANTED.intersection(words(name)):
        return None
    mentions = [node for node in function.nodes if reference(node) == name and node is not callback.name]
    handed_on = callback.decorators or any(type(function.source.parent(node)) is not cst.Call for node in mentions)
    if handed_on and {"not", "never", "no", "without", "skips", "ignores"}.intersection(words(function.name)):
        return None
    return laziness(callback) or Fault(f"nothing calls {code(name)}", "Assert that it was called.")

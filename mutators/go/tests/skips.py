"""Which tests are skipped with no condition, so that no machine would run them."""

from collections.abc import Collection, Iterable, Iterator

from tree_sitter import Node

from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import callee, contains, enclosing, unwrap
from mutators.go.syntax.source import Source, find, parts, statements
from mutators.go.tests.ginkgo.skips import is_switched_off
from mutators.go.tests.index import PackageIndex
from mutators.model import Sources

SKIPS = ("Skip", "Skipf", "SkipNow")
SUITE_SET_UP = ("SetupSuite", "SetupTest")


def switched_off(sources: Sources, tests: Collection[str]) -> frozenset[str]:
    index = PackageIndex(sources.head)
    found = set()
    for test in tests:
        if (spec := index.spec(test)) and is_switched_off(spec):
            found.add(test)
        for definition in index.definitions(test):
            methods = index.package(definition.folder).methods.get(definition.receiver or "", [])
            if _always_skips(definition) or skipped_suites(methods):
                found.add(test)
    return frozenset(found)


def skipped_suites(declarations: Iterable[Declaration]) -> set[tuple[str, str]]:
    """Return the folder and type of each testify suite that skips in its set-up, with no condition."""
    return {
        (method.folder, method.receiver)
        for method in declarations
        if method.receiver and method.name in SUITE_SET_UP and _always_skips(method)
    }


def ways_out(source: Source, statement: Node) -> Iterator[Node]:
    """Yield the jumps and skips in a statement that can keep the statements after it from running."""
    for node in find(statement, "return_statement", "goto_statement", "continue_statement", "expression_statement"):
        inner = enclosing(node, "func_literal", *(("for_statement",) if node.type == "continue_statement" else ()))
        if inner and contains(statement, inner):
            continue
        if node.type != "expression_statement" or callee(source, parts(node)[0]).rpartition(".")[2] in SKIPS:
            yield node


def _always_skips(function: Declaration) -> bool:
    for statement in _always_run(function.node.child_by_field_name("body")):
        if statement.type == "expression_statement" and _is_skip(function, parts(statement)[0]):
            return True
        jumps = find(statement, "return_statement", "goto_statement")
        if any(enclosing(jump, "func_literal") is None for jump in jumps):
            break
    return False


def _always_run(block: Node | None) -> Iterator[Node]:
    for statement in statements(block):
        condition = statement.child_by_field_name("condition") if statement.type == "if_statement" else None
        if statement.type == "block":
            yield from _always_run(statement)
        elif condition and unwrap(condition).type == "true":
            yield from _always_run(statement.child_by_field_name("consequence"))
        else:
            yield statement


def _is_skip(function: Declaration, call: Node) -> bool:
    """Whether a call is `t.Skip` on the test's own parameter, or `s.T().Skip` on its suite."""
    *owner, method = callee(function.source, call).split(".")
    own = {binding.name for binding in function.scopes.bindings if binding.is_parameter}
    if call.type != "call_expression" or method not in SKIPS or not owner:
        return False
    if function.receiver:
        return owner[-1] == "T" or owner == ["t"]
    return len(owner) == 1 and owner[0] in own

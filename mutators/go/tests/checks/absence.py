"""Checks of what the code must leave alone. A mutant only takes code away, so none can be expected to fail them."""

from tree_sitter import Node

from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import arguments, callee, identifiers
from mutators.go.syntax.source import find, parts
from mutators.go.tests.checks.reading import Reading
from mutators.go.tests.package import PackageUnderTest


def checks_an_absence(test: Declaration, reading: Reading, package: PackageUnderTest) -> bool:
    """Whether a check is of two objects' identity, of a call that is not made, or of an argument after its call."""
    source, passed = test.source, set()
    for call in calls_for_effect(test):
        name = callee(source, call)
        if name.rpartition(".")[2] in ("Same", "NotSame", "AssertNotCalled"):
            return True
        if name and package.is_production_function(source, name):
            passed |= {name for name in identifiers(source, *arguments(call)) if name != "t"}
    return any(passed & identifiers(source, assertion) for assertion, _ in reading.assertions)


def calls_for_effect(test: Declaration) -> list[Node]:
    """Return the calls whose results the test drops."""
    dropped = (parts(statement)[0] for statement in find(test.node, "expression_statement"))
    return [call for call in dropped if call.type == "call_expression"]

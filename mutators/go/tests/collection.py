"""Which functions `go test` runs, and which were meant for it and never run."""

import re

from mutators.go.syntax.declarations import Declaration, members, types
from mutators.go.syntax.nodes import child
from mutators.go.syntax.source import find
from mutators.go.tests.package import PackageUnderTest
from mutators.go.tests.skips import SKIPS
from mutators.go.tests.tables import EXPECTATION, Located, columns_of
from mutators.go.tests.values import initial_value
from mutators.prose import code

_COLLECTED = re.compile(r"(Test|Fuzz|Example)($|[^a-z])")
_MEANT_AS_A_TEST = re.compile(r"t(est|EST|set)\w*|[A-Z]\w*")  # a helper has no reason to be exported


def id_of(test: Declaration) -> str:
    return "::".join(part for part in (test.source.path, test.receiver, test.name) if part)


def in_test_file(declaration: Declaration) -> bool:
    return declaration.source.path.endswith("_test.go")


def is_collected(function: Declaration) -> bool:
    """Whether `go test`, or a testify suite, runs this declaration as a test."""
    if not function.is_function or not in_test_file(function):
        return False
    parameters = types(function.source, function.node, "parameters")
    if function.receiver:  # of a testify suite
        return function.name.startswith("Test") and not parameters
    if function.name.startswith("Example"):
        return bool(_COLLECTED.match(function.name) and expected_output(function))
    return bool(_COLLECTED.match(function.name)) and len(parameters) == 1 and not parameters[0].endswith(" M")


def expected_output(function: Declaration) -> list[str]:
    """Return the words of an example's `// Output:` comment, which is its check."""
    comments = find(function.node, "comment") if function.name.startswith("Example") else ()
    text = "\n".join(function.source.text(comment).removeprefix("//") for comment in comments)
    found = re.search(r"output:.*", text, re.IGNORECASE | re.DOTALL)
    return found[0].split() if found else []


def why_unrunnable(function: Declaration, package: PackageUnderTest) -> str | None:
    """Return why a function that is plainly meant as a test never runs, or None for any other function."""
    source, name = function.source, function.name
    if {"Helper", *SKIPS} & function.identifiers or source.field(function.node, "result"):
        return None
    parameters = types(source, function.node, "parameters")
    if function.receiver:
        return None if parameters else _why_no_suite_runs(function, package)
    if _COLLECTED.match(name) or not _MEANT_AS_A_TEST.fullmatch(name):
        return None
    if parameters != ("* testing . T",) or _is_used(function, package):
        return None
    return f"is never called, and `go test` does not run {code(name)}: a test is named `Test` and then a capital letter"


def is_unused_table(variable: Declaration, package: PackageUnderTest) -> bool:
    """Whether a variable at the top level has rows with expected values, and nothing names it."""
    value = initial_value(variable.node, child(variable.node, "name")) if variable.keyword == "var" else None
    if not value or value.type != "composite_literal" or variable.name == "_" or variable.name[0].isupper():
        return False
    has_expectation = any(map(EXPECTATION.fullmatch, columns_of(Located(variable, value), package)))
    return has_expectation and not _is_used(variable, package)


def _why_no_suite_runs(method: Declaration, package: PackageUnderTest) -> str | None:
    suites = [found for found in package.declared(method.receiver or "") if found.keyword == "type"]
    if not suites or not in_test_file(suites[0]) or not method.name.lower().startswith("test"):
        return None
    if suites[0].source.text(members(suites[0]).get("Suite")) != "suite.Suite" or _is_used(method, package):
        return None
    if not method.name.startswith("Test"):
        return f"is never called, and a suite does not run {code(method.name)}: its tests begin with `Test`"
    if all(user.receiver == method.receiver or user is suites[0] for user in package.users(suites[0].name)):
        return f"belongs to {code(suites[0].name)}, which nothing passes to `suite.Run`"
    return None


def _is_used(function: Declaration, package: PackageUnderTest) -> bool:
    # Tests in other packages cannot name it, as it stands in a test file.
    return any(
        user.name != function.name or user.receiver != function.receiver for user in package.users(function.name)
    )

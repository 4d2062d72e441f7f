"""Assertions on testify's mocks that no call can contradict."""

from collections.abc import Iterator

from tree_sitter import Node

from mutators.go.syntax.nodes import STRINGS, arguments, callee
from mutators.go.syntax.source import Source, find
from mutators.go.tests.checks.dead import DeadCheck
from mutators.go.tests.package import PackageUnderTest
from mutators.prose import code, count


def never_matches(source: Source, call: Node, package: PackageUnderTest) -> DeadCheck | None:
    """Judge an `AssertNotCalled`, which looks for a call with the method's name and exactly these arguments."""
    given = arguments(call)
    if len(given) < 2 or given[1].type not in STRINGS or given[-1].type == "variadic_argument":
        return None
    method = source.text(given[1])[1:-1]
    if any(own.declared(method) for own in package.with_method("AssertNotCalled")):
        return None  # the mock may have its own, which matches in another way
    packages = [package, *filter(None, (package.imported(imported.path) for imported in source.imports))]
    recorded = [length for own in packages for length in _recorded(own, method)] or list(_expected(source, method))
    if not recorded or min(recorded) <= len(given) - 2:
        return None
    return DeadCheck(
        f"matches no call, since the mock records {code(method)} with {count(min(recorded), 'argument')}",
        "Pass `mock.Anything` for each argument, or use `AssertNumberOfCalls` with 0.",
    )


def _recorded(package: PackageUnderTest, method: str) -> Iterator[int]:
    """Yield how many arguments each mock with this method records at least."""
    for declared in package.declared(method):
        for call in find(declared.node, "call_expression") if declared.receiver else ():
            if callee(declared.source, call).endswith(".Called"):
                yield sum(argument.type != "variadic_argument" for argument in arguments(call))


def _expected(source: Source, method: str) -> Iterator[int]:
    """Yield how many arguments the file's `On` calls expect, for a mock whose code is elsewhere."""
    for call in find(source.root, "call_expression"):
        given = arguments(call)
        if callee(source, call).endswith(".On") and given and source.text(given[0])[1:-1] == method:
            yield sum(argument.type != "variadic_argument" for argument in given[1:])

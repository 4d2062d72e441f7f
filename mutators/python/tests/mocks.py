"""Mocks: which values are one, and a test that calls nothing but its own."""

import re
from collections.abc import Iterator

import libcst as cst

from mutators.names import has_part
from mutators.python.syntax.nodes import Node, dotted, last_name
from mutators.python.syntax.queries import (
    assignments,
    first_name,
    keyword_argument,
    positional_arguments,
    reference,
    string_text,
)
from mutators.python.tests.function import SELF, SuiteFunction

_MAKES_MOCK = re.compile(r"(^|\.)(\w*Mock|create_autospec|mock_open|patch(\.object)?|spy|stub)$")


def is_mock(function: SuiteFunction, node: Node) -> bool:
    segments = dotted(node).split(".")
    names = [".".join(segments[:length]) for length in range(1, len(segments) + 1)]
    origins: list[Node] = []
    for owner in (function, *function.set_up):
        for name in names:
            origins += owner.bound.get(name, ())
    if fixture := function.fixture(segments[0]):
        origins += fixture.nodes
    if origins:
        return any(type(origin) is cst.Call and makes_mock(origin) for origin in origins)
    patches = sum("patch" in name.split(".") for name in function.decorators)
    return segments[0] in [name for name in function.parameters if name not in SELF][:patches]


def makes_mock(node: Node) -> bool:
    return bool(_MAKES_MOCK.search(dotted(node)))


def mocked_subject(test: SuiteFunction) -> str | None:
    """Return the production function that a test replaces and then calls, if it calls no other."""
    patches = list(_patches(test))
    if not patches:
        return None
    subject = None
    for call in (node for node in test.nodes if type(node) is cst.Call):
        name = _full_name(test, call.func)
        if any(name == target and _is_in_force(test, patch, call) for target, patch in patches):
            subject = name
        elif _may_run_production(test, call, name, [target for target, _ in patches]):
            return None
    return subject


def _patches(test: SuiteFunction) -> Iterator[tuple[str, Node]]:
    """Yield the full name of all production code that the test replaces, each with the node that replaces it."""
    for node in [*(decorator.decorator for decorator in test.node.decorators), *test.nodes]:
        targets = [_full_name(test, target) for target, value in assignments(node) if _is_blank_mock(value)]
        if type(node) is cst.Call and not _calls_through(node):
            targets.append(_patched(test, node))
        for target in targets:
            located = target and test.module.suite.locate(target, test.module.path)
            if located and not test.module.suite.is_test(located[0]):
                yield target, node


def _patched(test: SuiteFunction, call: cst.Call) -> str:
    name, arguments = dotted(call.func), positional_arguments(call)
    if not arguments or not name.endswith(("patch", "patch.object", "monkeypatch.setattr")):
        return ""
    if string_text(arguments[0]):
        return string_text(arguments[0])
    return f"{_full_name(test, arguments[0])}.{string_text(arguments[1])}" if len(arguments) > 1 else ""


def _is_blank_mock(node: Node) -> bool:
    return type(node) is cst.Call and last_name(node).endswith("Mock") and not _calls_through(node)


def _calls_through(call: cst.Call) -> bool:
    """Whether the mock may still run the real code, as a spy or a stand-in with code of its own may."""
    stand_ins = [keyword_argument(call, "side_effect"), keyword_argument(call, "new"), *positional_arguments(call)[1:]]
    return bool(keyword_argument(call, "wraps")) or any(
        isinstance(node, cst.Name | cst.Attribute) for node in stand_ins
    )


def _full_name(test: SuiteFunction, node: Node) -> str:
    """Resolve a name through the imports. A method of an object that the test makes is `pkg.Class.method`."""
    first, dot, rest = dotted(node).partition(".")
    made = test.bound.get(first, [])
    if len(made) == 1 and type(made[0]) is cst.Call:
        if makes_mock(made[0]):
            return _patched(test, made[0]) if not dot else ""
        first = reference(made[0].func)
    return test.module.qualified(first + dot + rest)


def _is_in_force(test: SuiteFunction, patch: Node, call: cst.Call) -> bool:
    if type(call.func) is cst.Name and call.func.value not in test.bound:
        return False  # imported by name, so the patch does not reach it
    parent = test.source.parent(patch)
    if type(parent) is cst.WithItem:
        return test.source.parent(parent) in list(test.ancestors(call))
    return test.source.span(patch).end <= test.source.span(call).start


def _may_run_production(test: SuiteFunction, call: cst.Call, name: str, targets: list[str]) -> bool:
    if any(name == target.rpartition(".")[0] for target in targets):  # it makes the object
        return False
    written = dotted(call.func)
    if makes_mock(call) or has_part(written, {"assert", "monkeypatch", "pytest"}):
        return False
    return test.is_local(written) or first_name(written) == "self" or test.module.origin(written) != "standard"

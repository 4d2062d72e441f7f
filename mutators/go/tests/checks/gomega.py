"""Gomega's assertions: what one compares, and when it cannot fail."""

import re

from tree_sitter import Node

from mutators.go.syntax.nodes import CASES, arguments, callee, child, enclosing, unwrap
from mutators.go.syntax.source import Source
from mutators.go.tests.checks.operands import is_one_value
from mutators.go.tests.package import PackageUnderTest

_GOMEGA = "github.com/onsi/gomega"
_STARTS = ("Expect", "ExpectWithOffset", "Ω", "Eventually", "Consistently")
_REFLEXIVE = ("Equal", "BeEquivalentTo", "BeComparableTo", "BeIdenticalTo", "ConsistOf", "HaveExactElements")
_COMPARES = re.compile(r"(?i)equal|match|compar|equivalent|consistof|elements")
_AFFIRMS = ("To", "Should")
_MODIFIERS = re.compile(r"With\w+|Within|ProbeEvery|MustPassRepeatedly|Error")
_CONSTANT_MATCHES = {("true", "BeTrue"), ("false", "BeFalse"), ("nil", "BeNil"), ("nil", "Succeed")}
_SUBSTRINGS = ("ContainSubstring", "HavePrefix", "HaveSuffix")


def lacks_matcher(source: Source, call: Node) -> bool:
    """Whether a call only starts an assertion. Other libraries have an `Expect` that asserts, or sets up a mock."""
    start = _start(source, call)
    if not start:
        return False
    owner = child(start, "function").child_by_field_name("operand")
    name = source.text(owner) or "."
    if any(imported.path == _GOMEGA and imported.name == name for imported in source.imports):
        return True
    makes_one = r"(\w+\.)?New(Gomega)?WithT\("
    if not owner or owner.type != "identifier":
        return bool(re.match(makes_one, name))
    function = enclosing(call, "function_declaration", "method_declaration", "var_spec") or source.root
    return bool(
        re.search(rf"\b{name} (:?= {makes_one}|(\w+\.)?Gomega\b|\*(\w+\.)?(Gomega)?WithT\b)", source.text(function))
    )


def why_always_true(source: Source, call: Node, package: PackageUnderTest) -> tuple[str, str] | None:
    """Return why an assertion passes whatever the code does, completing "The check ...", and what would mend it."""
    if not (found := _matched(source, call)):
        return None
    actual, matcher = found
    name, given = _last_name(source, matcher), arguments(matcher)
    if package.is_production_function(source, callee(source, matcher)) or package.imported(_GOMEGA):
        return None  # the matcher is what is being tested
    text, expected = source.text(actual), [source.text(argument) for argument in given]
    if name in _REFLEXIVE and len(given) == 1 and is_one_value(source, actual, given[0]):
        return "compares a value with itself", "Compare the result with the value that it should have."
    # In a branch, `Expect(true).To(BeTrue())` only marks the way that the test should take.
    if (text, name) in _CONSTANT_MATCHES and not enclosing(call, "if_statement", *CASES):
        return "is given a constant in place of a result", "Pass it what the code returned."
    if name == "BeNumerically" and re.fullmatch(r"len\([\w.]+\)", text) and expected == ['">="', "0"]:
        return "could only fail on a negative length", "Compare the length with the one you expect."
    if name in _SUBSTRINGS and expected == ['""']:
        return "looks for the empty string, which every string contains", "Look for the text that you expect."
    return None


def compared(source: Source, call: Node) -> list[Node]:
    """Return the two values that an assertion compares for equality, or none."""
    found = _matched(source, call)
    if not found or not _COMPARES.search(_last_name(source, found[1])):
        return []
    return [found[0], *arguments(found[1])[:1]]


def _matched(source: Source, call: Node) -> tuple[Node, Node] | None:
    """Return the actual value and the matcher of a call such as `Expect(actual).To(matcher)`."""
    if call.type != "call_expression" or _last_name(source, call) not in _AFFIRMS or not arguments(call):
        return None
    owner = child(call, "function").child_by_field_name("operand")
    start, matcher = _start(source, owner) if owner else None, unwrap(arguments(call)[0])
    if not start or matcher.type != "call_expression" or ".Error." in callee(source, call):
        return None
    actual = arguments(start)[1:] if _last_name(source, start) == "ExpectWithOffset" else arguments(start)
    return (unwrap(actual[0]), matcher) if len(actual) == 1 else None


def _start(source: Source, node: Node) -> Node | None:
    """Return the `Expect(…)` or the like of a chain of calls that has no matcher yet."""
    while node.type == "call_expression":
        name = _last_name(source, node)
        if name in _STARTS:
            return node
        owner = child(node, "function").child_by_field_name("operand")
        if not owner or not _MODIFIERS.fullmatch(name):
            break
        node = owner
    return None


def _last_name(source: Source, call: Node) -> str:
    return callee(source, call).rpartition(".")[2]

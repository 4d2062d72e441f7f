"""Code that is plainly meant as a check, and cannot be false as written."""

import re
from difflib import get_close_matches
from typing import NamedTuple

import libcst as cst

from mutators.prose import code
from mutators.python.syntax.nodes import STRINGS, Node, dotted, fingerprint, last_name, statements, walk
from mutators.python.syntax.queries import (
    CONSTANTS,
    is_literal,
    positional_arguments,
    reference,
    references,
    string_text,
    words,
)
from mutators.python.tests.assertions import (
    MOCK_ASSERTIONS,
    condition,
    is_assertion,
    is_assertion_name,
    is_expectation,
    is_failure,
)
from mutators.python.tests.checks.conditions import is_about_production
from mutators.python.tests.checks.handlers import may_expect_error, only_reports
from mutators.python.tests.function import SELF, Function
from mutators.python.tests.mocks import is_mock


class Fault(NamedTuple):
    reason: str  # completes "The check ..."
    advice: str


_PREDICATES = {"isinstance", "issubclass", "isclose", "allclose", "array_equal"}
_ASKS = {"is", "has", "can", "all", "any", "exists", "contains", "startswith", "endswith", "match", "matches", "ok"}
_FLUENT = {"expect", "should", "assert", "check", "verify", "ensure", "must", "that"}
_NO_CRASH = re.compile(
    r"\b(not|no|t|never|without|doesnt|dont)\b.{0,30}\b(rais|error|exception|throw|fail|warn|recurs|hang|blow|break)"
    r"|\b(crash|smoke|segfault|b 015|pointless|expression not assigned)"
)
# A test that defines or watches one of these compares for the sake of what that runs.
_OPERATOR = re.compile(r"__(eq|ne|lt|le|gt|ge|contains|hash|bool|getattr)__")


def fault(function: Function, node: Node) -> Fault | None:
    """What is wrong with an assertion, or with a statement that should have been one."""
    if is_failure(node):
        return None
    if asserted := condition(node):
        if reference(asserted[0]) == "True":
            return _placeholder(function, node)
        return _always_true(function, asserted[0]) or _comma_for_equals(function, node, *asserted)
    if type(node) is cst.Call and function.is_discarded(node) and _lacks_block(function, node):
        return Fault("is never entered and is given nothing to call", "Use it in a `with` around the call.")
    if type(node) is cst.Expr:
        return _lost_assertion(function, node.value) or _lost_comparison(function, node)
    if type(node) is cst.Return and node.value and _is_returned_to_pytest(function, node):
        return Fault("is returned, and pytest ignores what a test returns", "Write `assert` for `return`.")
    return _only_printed(function, node) if type(node) is cst.If else None


def _placeholder(function: Function, check: Node) -> Fault | None:
    """After any other code, a fixture's included, `assert True` only says that nothing crashed."""
    body = statements(function.node.body)
    alone = len(body) == 1 and body[0] in (check, function.source.parent(check))
    if alone and set(function.parameters) <= set(SELF) and not function.set_up:
        return Fault("is always true", "Assert something about the code.")
    return None


def _always_true(function: Function, test: Node) -> Fault | None:
    match test:
        case cst.Tuple(elements) if any(type(element) is cst.Element for element in elements):
            return Fault("is a tuple, which is always true", "Remove the parentheses around condition and message.")
        case cst.List(elements) if any(type(element) is cst.Element for element in elements):
            return Fault("is a list, which is true whatever it holds", "Wrap it in `all(...)`, or compare it.")
        case cst.GeneratorExp():
            return Fault("is a generator, which is always true", "Wrap it in `all(...)`.")
        case cst.ListComp(item, cst.CompFor(ifs=[], inner_for_in=None)) if not isinstance(item, cst.Name | cst.Tuple):
            return Fault("is a list, which is true whatever it holds", "Wrap it in `all(...)`.")
        case cst.Lambda():
            return Fault("is a function, which is always true", "Assert what the function returns.")
        case cst.BooleanOperation(left, cst.Or(), right):
            if constant := next((side for side in (left, right) if _is_true_constant(side)), None):
                shown = code(function.source.code(constant))
                return Fault(f"has {shown} as an alternative, which is always true", "Make each alternative a test.")
            return _always_true(function, left)
        case cst.Call(func) if is_expectation(test) and _lacks_block(function, test):
            return Fault(f"never enters {code(dotted(func))}", "Use it in a `with` around the call.")
        case cst.Call(cst.Attribute() as method):
            return _misspelt(function, method)
        case cst.Attribute(owner, cst.Name(name)):
            if name in MOCK_ASSERTIONS:
                return Fault(f"names {code(name)} and does not call it", "Drop `assert`, and call the method.")
            if name != "called" and name != "awaited" and is_mock(function, owner):
                return _misspelt(function, test)
    if type(test) in STRINGS and _is_true_constant(test):
        return Fault("is a string, which is always true", "Compare it with the result.")
    return None


def _is_true_constant(node: Node) -> bool:
    if isinstance(node, cst.FormattedString):
        return any(isinstance(part, cst.FormattedStringText) for part in node.parts)
    if isinstance(node, cst.Integer):
        return node.value != "0"
    return bool(string_text(node)) or isinstance(node, cst.ConcatenatedString) or reference(node) == "True"


def _comma_for_equals(function: Function, check: Node, test: Node, message: Node | None) -> Fault | None:
    if message is None or (_is_yes_or_no(function, test) and reference(message) != "False"):
        return None
    if not isinstance(test, cst.Call | cst.Name | cst.Attribute | cst.Subscript) or not _is_expected_value(message):
        return None
    if fingerprint(message) in {fingerprint(node) for node in walk(test)}:  # it says which case failed
        return None
    advice = "Write `==` for the comma." if type(check) is cst.Assert else "Use `assertEqual`."
    return Fault(f"takes {code(function.source.code(message))} as its message and compares nothing with it", advice)


def _is_expected_value(node: Node) -> bool:
    if isinstance(node, cst.Name):
        parts = set(words(node.value))
        return node.value == "False" or (bool(parts & {"expected", "want"}) and not parts & {"msg", "message"})
    values = (cst.BaseNumber, cst.UnaryOperation, cst.List, cst.Dict, cst.Set, cst.Tuple)
    return isinstance(node, values) and is_literal(node)


def _is_yes_or_no(function: Function, node: Node) -> bool:
    origins = [node, *function.bound.get(reference(node), ())]
    return any(
        isinstance(origin, cst.Comparison | cst.BooleanOperation | cst.UnaryOperation)
        or bool(_ASKS.union({"equal", "equals", "called", "search", "valid"}).intersection(words(last_name(origin))))
        or last_name(origin).startswith(("is", "has"))
        for origin in origins
    )


def _lacks_block(function: Function, call: cst.Call) -> bool:
    name = last_name(call.func)
    if not is_expectation(call) or any(argument.star for argument in call.args) or function.find(dotted(call.func)):
        return False
    if name in ("assertLogs", "assertNoLogs"):
        return True
    if name in ("assertRaises", "assertWarns", "raises", "warns", "assertRaisesRegex", "assertWarnsRegex"):
        named = {reference(argument.keyword) for argument in call.args} - {"", "match", "msg", "expected_regex"}
        return (
            not named
            and len(positional_arguments(call)) <= 1 + name.endswith("Regex")
            and not may_expect_error(function, call)
        )
    return False


def _misspelt(function: Function, method: cst.Attribute) -> Fault | None:
    """A mock makes up any attribute that it is asked for, unless that starts with `assert`."""
    name = method.attr.value
    if is_assertion_name(name) or not re.search("called|awaited|(has|any)_?(call|await)", name, re.IGNORECASE):
        return None
    spelt = "_".join(words(name))
    known = get_close_matches(f"assert_{spelt}", MOCK_ASSERTIONS, 1, 0.9)
    known = known or get_close_matches(spelt, MOCK_ASSERTIONS, 1, 0.88)
    if not known or not (known[0].endswith("_with") or is_mock(function, method.value)):
        return None
    suite = function.module.suite
    if any(re.search(rf"def {name}\b".encode(), suite.tree.read(path) or b"") for path in suite.mentioning(name)):
        return None
    return Fault(f"uses {code(name)}, which a mock makes up and never checks", f"Call {code(known[0])}.")


def _lost_assertion(function: Function, value: Node) -> Fault | None:
    """An assertion that is written down and not made."""
    match value:
        case cst.Attribute(owner, cst.Name(name)) if not may_expect_error(function, value):
            if name in MOCK_ASSERTIONS or (reference(owner) in SELF and re.match("assert[A-Z]", name)):
                return Fault(f"names {code(name)} and does not call it", "Add the parentheses.")
            if is_mock(function, owner):
                return _misspelt(function, value)
        case cst.Call(cst.Name("AssertionError")):
            return Fault("makes an `AssertionError` and does not raise it", "Put `raise` before it.")
        case cst.Call(cst.Name("map"), [first, *_]) if is_assertion_name(last_name(first.value)):
            return Fault("is in a `map` that nothing drives", "Use a `for` loop.")
        case cst.Call(cst.Attribute() as method) if not may_expect_error(function, value):
            return _misspelt(function, method)
    return None


def _lost_comparison(function: Function, statement: cst.Expr) -> Fault | None:
    value: Node = statement.value
    if isinstance(value, cst.Tuple) and value.elements:  # with its message
        value = value.elements[0].value
    if not _is_comparison(function, value) or function.is_nested(statement) or may_expect_error(function, statement):
        return None
    if _says_it_must_not_crash(function) or _is_fluent(value) or _OPERATOR.search(function.source.code(function.node)):
        return None
    return Fault("is a comparison whose result is thrown away", "Put `assert` before it.")


def _is_comparison(function: Function, node: Node) -> bool:
    match node:
        case cst.Comparison():
            return True
        case cst.BooleanOperation(left, _, right):
            return _is_comparison(function, left) and _is_comparison(function, right)
        case cst.UnaryOperation(cst.Not(), operand):
            return _is_comparison(function, operand)
        case cst.Call(cst.Name("all"), [cst.Arg(cst.GeneratorExp(item) | cst.ListComp(item))]):
            return _is_comparison(function, item)
        case cst.Call(func):
            name = reference(func)
            if helper := Function.of(function.find(name)):
                body = statements(helper.node.body)
                return len(body) == 1 and type(body[0]) is cst.Return and type(body[0].value) is cst.Comparison
            return last_name(func) in _PREDICATES and function.module.origin(name) in ("standard", "foreign")
    return False


def _is_fluent(node: Node) -> bool:
    """Some libraries make `expect(x) == 1` raise."""
    return any(_FLUENT.intersection(words(part)[:1]) for part in _called_or_chained(node))


def _called_or_chained(node: Node) -> list[str]:
    if isinstance(node, cst.Comparison):
        return [*dotted(node.left).split("."), *(name for name in references(node.left) if name == "should")]
    return []


def _says_it_must_not_crash(function: Function) -> bool:
    start, end = function.source.span(function.node)
    comments = re.findall(r"#.*", function.source.text[start : function.source.next_line_start(end)])
    texts = [function.name, function.node.get_docstring() or "", *comments]
    return any(_NO_CRASH.search(" ".join(words(text))) for text in texts)


def _is_returned_to_pytest(function: Function, statement: cst.Return) -> bool:
    return (
        type(statement.value) is cst.Comparison
        and function.module.suite.naming.is_function(function.name)
        and all(name.startswith("pytest.mark.") for name in function.decorators)
        and not function.is_nested(statement)
        and not may_expect_error(function, statement)
        and not _says_it_must_not_crash(function)
        and not function.module.is_used(function.name)
    )


def _only_printed(function: Function, branch: cst.If) -> Fault | None:
    otherwise = branch.orelse.body if isinstance(branch.orelse, cst.Else) else None
    match branch.test:
        case cst.Comparison(comparisons=[cst.ComparisonTarget(cst.NotEqual())]):
            mismatch, match = branch.body, otherwise
        case cst.Comparison(comparisons=[cst.ComparisonTarget(cst.Equal())]) if otherwise:
            mismatch, match = otherwise, branch.body
        case _ if re.search(
            r"""["'][^"']*\b(fail|mismatch|wrong|expected|bad|incorrect)""", function.source.code(branch), re.I
        ):
            mismatch, match = branch.body, otherwise
        case _:
            return None
    if type(branch.orelse) is cst.If or type(function.source.parent(branch)) is cst.If or function.is_nested(branch):
        return None
    if not statements(mismatch) or not all(map(only_reports, filter(None, [mismatch, match]))):
        return None
    if not is_about_production(function, branch.test) or _is_checked_later(function, branch):
        return None
    return Fault("only prints a mismatch, and the test goes on to pass", "Assert the condition.")


def _is_checked_later(function: Function, branch: cst.If) -> bool:
    """Then the output is there to explain that failure."""
    compared = {name.partition(".")[0] for name in references(branch.test)} - set(CONSTANTS)
    later = function.nodes[function.nodes.index(branch) :]
    checks = (node for node in later if is_assertion(node))
    return any(name.partition(".")[0] in compared for check in checks for name in references(check))

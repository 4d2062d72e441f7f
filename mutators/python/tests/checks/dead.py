"""Code that is plainly meant as a check, and cannot be false as written."""

import builtins
import re
from difflib import get_close_matches

import libcst as cst

from mutators.names import parts
from mutators.prose import code
from mutators.python.syntax.nodes import STRINGS, Node, dotted, last_name, statements
from mutators.python.syntax.queries import (
    CONSTANTS,
    positional_arguments,
    reference,
    references,
    string_text,
)
from mutators.python.tests.assertions import (
    MOCK_ASSERTIONS,
    asserted_condition,
    is_assertion,
    is_assertion_name,
    is_expectation,
    is_failure,
    is_raises,
)
from mutators.python.tests.checks.commas import comma_for_equals
from mutators.python.tests.checks.conditions import is_about_production
from mutators.python.tests.checks.flaw import CheckFlaw
from mutators.python.tests.checks.handlers import may_expect_error, only_reports
from mutators.python.tests.checks.objects import PATH_QUESTIONS, is_path, unused_object
from mutators.python.tests.checks.tautologies import tautology
from mutators.python.tests.function import SELF, SuiteFunction
from mutators.python.tests.mocks import is_mock, makes_mock
from mutators.python.tests.uses import is_used

_PREDICATES = {
    "isinstance",
    "issubclass",
    "isclose",
    "allclose",
    "array_equal",
    "approx",
    "callable",
    "isfile",
    "isdir",
    "exists",
}
_SEARCHES = {"re.match", "re.search", "re.fullmatch"}
_FLUENT = {"expect", "should", "assert", "check", "verify", "ensure", "must", "that"}
_NO_CRASH = re.compile(
    r"\b(not|no|t|never|without|doesnt|dont)\b.{0,30}\b(rais|error|exception|throw|fail|warn|recurs|hang|blow|break)"
    r"|\b(crash|smoke|segfault|b 015|pointless|expression not assigned)"
)
_MISMATCH_TEXT = re.compile(r"""["'][^"']*\b(fail|mismatch|wrong|expected|bad|incorrect)""", re.IGNORECASE)
# A test that defines or watches one of these compares for the sake of what that runs.
_OPERATOR = re.compile(r"__(eq|ne|lt|le|gt|ge|contains|hash|bool|getattr)__")


def find_flaw(function: SuiteFunction, node: Node) -> CheckFlaw | None:
    """Tell what is wrong with an assertion, or with a statement that should have been one."""
    if is_failure(node):
        return None
    if asserted := asserted_condition(node):
        if reference(asserted[0]) == "True":
            return _placeholder(function, node)
        flaw = _always_true(function, asserted[0]) or unused_object(function, asserted[0])
        return flaw or comma_for_equals(function, node, *asserted) or tautology(function, node)
    if (
        type(node) is cst.Call
        and is_assertion(node)
        and (flaw := tautology(function, node) or _idle_call(function, node))
    ):
        return flaw
    if type(node) is cst.Comparison or type(node) in STRINGS:
        return _unchecked_part(function, node)
    if type(node) is cst.Assign:
        return _assigned_assertion(node)
    if type(node) is cst.Call and function.is_discarded(node) and _lacks_block(function, node):
        return CheckFlaw("is never entered and is given nothing to call", "Use it in a `with` around the call.")
    if type(node) is cst.Expr:
        return _lost_assertion(function, node.value) or _lost_comparison(function, node)
    if type(node) is cst.Return and node.value and _is_returned_to_pytest(function, node):
        return CheckFlaw("is returned, and pytest ignores what a test returns", "Write `assert` for `return`.")
    return _only_printed(function, node) if type(node) is cst.If else None


def _idle_call(function: SuiteFunction, call: cst.Call) -> CheckFlaw | None:
    """Report an assertion call whose demand is empty, or is met by the test itself."""
    arguments = positional_arguments(call)
    if last_name(call) in ("assert_has_calls", "assert_has_awaits") and arguments:
        is_empty = type(arguments[0]) is cst.List and not arguments[0].elements
        return (
            CheckFlaw("asks for no call at all, which any mock has", "Use `assert_not_called`.") if is_empty else None
        )
    if is_raises(call) and len(arguments) == 1 and _raises_by_itself(function, call, last_name(arguments[0])):
        return CheckFlaw("is met by the failure that ends its own block", "Remove the last line of the block.")
    return None


def _raises_by_itself(function: SuiteFunction, call: cst.Call, error: str) -> bool:
    """Whether a `raises` block ends in a failure of its own that it catches, such as `assert False`."""
    item = function.source.parent(call)
    block = function.source.parent(item) if type(item) is cst.WithItem and not item.asname else None
    if type(block) is not cst.With or len(block.items) > 1 or len(call.args) > 1 or len(statements(block.body)) < 2:
        return False
    last = statements(block.body)[-1]
    last = last.value if type(last) is cst.Expr else last
    if type(last) is cst.Raise:
        return error in (last_name(last.exc), "Exception")
    is_caught = type(last) is cst.Assert or dotted(last).startswith("self.")  # `pytest.fail` throws no `Exception`
    return is_failure(last) and is_caught and error in ("Exception", "AssertionError")


def _unchecked_part(function: SuiteFunction, node: Node) -> CheckFlaw | None:
    """Report a part of a live assertion that checks nothing, as the first string in `"a" and "b" in text`."""
    parent = function.source.parent(node)
    if type(parent) is cst.Assert and node is parent.msg and type(node) is cst.Comparison:
        return CheckFlaw("is the message of an `assert`, and is never checked", "Give it an `assert` of its own.")
    if type(parent) is not cst.BooleanOperation or type(parent.operator) is not cst.And or not _is_true_constant(node):
        return None
    if any(type(around) is cst.Assert for around in function.ancestors(node)) and node is parent.left:
        return CheckFlaw("is a string before `and`, which is always true", "Repeat the comparison for it.")
    return None


def _assigned_assertion(statement: cst.Assign) -> CheckFlaw | None:
    target, value = statement.targets[0].target, statement.value
    if type(target) is not cst.Attribute or isinstance(value, cst.Lambda) or makes_mock(value):
        return None
    is_method = reference(target.value) in SELF and re.match("assert[A-Z]", target.attr.value)
    if target.attr.value in MOCK_ASSERTIONS or (is_method and type(value) is cst.Tuple):
        return CheckFlaw(f"assigns to {code(target.attr.value)} and does not call it", "Call it with the values.")
    return None


def _placeholder(function: SuiteFunction, check: Node) -> CheckFlaw | None:
    """Report an `assert True` that is the whole test. After other code or a fixture, it says that nothing crashed."""
    body = statements(function.node.body)
    alone = len(body) == 1 and body[0] in (check, function.source.parent(check))
    if alone and set(function.parameters) <= set(SELF) and not function.set_up:
        return CheckFlaw("is always true", "Assert something about the code.")
    return None


def _always_true(function: SuiteFunction, test: Node) -> CheckFlaw | None:
    match test:
        case cst.Tuple(elements) if any(type(element) is cst.Element for element in elements):
            return CheckFlaw("is a tuple, which is always true", "Remove the parentheses around condition and message.")
        case cst.List(elements) if any(type(element) is cst.Element for element in elements):
            return CheckFlaw("is a list, which is true whatever it holds", "Wrap it in `all(...)`, or compare it.")
        case cst.GeneratorExp():
            return CheckFlaw("is a generator, which is always true", "Wrap it in `all(...)`.")
        case cst.ListComp(item, cst.CompFor(ifs=[], inner_for_in=None)) if not isinstance(item, cst.Name | cst.Tuple):
            return CheckFlaw("is a list, which is true whatever it holds", "Wrap it in `all(...)`.")
        case cst.Set([cst.Element(), *_]) | cst.Dict([cst.DictElement(), *_]):
            return CheckFlaw("is in braces, and so true whatever it holds", "Remove the braces, or compare it.")
        case cst.Call(cst.Name("all"), [cst.Arg(cst.GeneratorExp(item) | cst.ListComp(item))]):
            return _always_true(function, item)
        case cst.Lambda():
            return CheckFlaw("is a function, which is always true", "Assert what the function returns.")
        case cst.BooleanOperation(left, cst.Or(), right):
            if constant := next((side for side in (left, right) if _is_true_constant(side)), None):
                shown = code(function.source.code(constant))
                return CheckFlaw(
                    f"has {shown} as an alternative, which is always true", "Make each alternative a test."
                )
            return _always_true(function, left)
        case cst.Call(func) if is_expectation(test) and _lacks_block(function, test):
            return CheckFlaw(f"never enters {code(dotted(func))}", "Use it in a `with` around the call.")
        case cst.Call(cst.Attribute() as method):
            return _misspelt(function, method)
        case cst.Attribute(owner, cst.Name(name)):
            if name in MOCK_ASSERTIONS:
                return CheckFlaw(f"names {code(name)} and does not call it", "Drop `assert`, and call the method.")
            if name != "called" and name != "awaited" and is_mock(function, owner):
                return _misspelt(function, test)
    if type(test) in STRINGS and _is_true_constant(test):
        return CheckFlaw("is a string, which is always true", "Compare it with the result.")
    return None


def _is_true_constant(node: Node) -> bool:
    if isinstance(node, cst.FormattedString):
        return any(isinstance(part, cst.FormattedStringText) for part in node.parts)
    if isinstance(node, cst.Integer):
        return node.value != "0"
    return bool(string_text(node)) or isinstance(node, cst.ConcatenatedString) or reference(node) == "True"


def _lacks_block(function: SuiteFunction, call: cst.Call) -> bool:
    """Whether a call such as `raises(Error)` has no callable to check, and so works only in a `with`."""
    name = last_name(call.func)
    if not is_expectation(call) or any(argument.star for argument in call.args) or function.find(dotted(call.func)):
        return False
    if name in ("assertLogs", "assertNoLogs"):
        return True
    if name in ("assertRaises", "assertWarns", "raises", "warns", "assertRaisesRegex", "assertWarnsRegex"):
        named = {reference(argument.keyword) for argument in call.args} - {"", "match", "msg", "expected_regex"}
        before_callable = 2 if name.endswith("Regex") else 1
        has_callable = named or len(positional_arguments(call)) > before_callable
        return not has_callable and not may_expect_error(function, call)
    return False


def _misspelt(function: SuiteFunction, method: cst.Attribute) -> CheckFlaw | None:
    """Report a misspelt mock assertion. A mock makes up any attribute that does not start with `assert`."""
    name = method.attr.value
    if is_assertion_name(name) or not re.search("called|awaited|(has|any)_?(call|await)", name, re.IGNORECASE):
        return None
    spelt = "_".join(parts(name))
    known = get_close_matches(f"assert_{spelt}", MOCK_ASSERTIONS, 1, 0.9)
    known = known or get_close_matches(spelt, MOCK_ASSERTIONS, 1, 0.88)
    if not known or not (known[0].endswith("_with") or is_mock(function, method.value)):
        return None
    suite = function.module.suite
    if any(re.search(rf"def {name}\b".encode(), suite.tree.read(path) or b"") for path in suite.mentioning(name)):
        return None
    return CheckFlaw(f"uses {code(name)}, which a mock makes up and never checks", f"Call {code(known[0])}.")


def _lost_assertion(function: SuiteFunction, value: Node) -> CheckFlaw | None:
    """Report an assertion that is written down but never made, such as one that lacks its parentheses."""
    match value:
        case cst.Attribute(owner, cst.Name(name)) if not may_expect_error(function, value):
            is_method = reference(owner) in SELF and re.match("assert[A-Z]", name)
            if name in MOCK_ASSERTIONS or is_method or reference(value) in ("self.fail", "pytest.fail"):
                return CheckFlaw(f"names {code(name)} and does not call it", "Add the parentheses.")
            if is_mock(function, owner):
                return _misspelt(function, value)
        case cst.Call(cst.Name(name)) if _is_built_in_error(name) and function.module.origin(name) == "standard":
            if not may_expect_error(function, value):
                return CheckFlaw(f"makes {code(name)} and does not raise it", "Put `raise` before it.")
        case cst.Call(cst.Name("map"), [first, *_]) if is_assertion_name(last_name(first.value)):
            return CheckFlaw("is in a `map` that nothing drives", "Use a `for` loop.")
        case cst.Call(cst.Attribute() as method) if not may_expect_error(function, value):
            return _misspelt(function, method)
    return None


def _is_built_in_error(name: str) -> bool:
    value = getattr(builtins, name, None)
    return isinstance(value, type) and issubclass(value, Exception)


def _lost_comparison(function: SuiteFunction, statement: cst.Expr) -> CheckFlaw | None:
    value: Node = statement.value
    if isinstance(value, cst.Tuple) and value.elements:  # with its message
        value = value.elements[0].value
    if not _is_comparison(function, value) or function.is_nested(statement) or may_expect_error(function, statement):
        return None
    if _says_it_must_not_crash(function) or _is_fluent(value) or _OPERATOR.search(function.source.code(function.node)):
        return None
    return CheckFlaw("is a comparison whose result is thrown away", "Put `assert` before it.")


def _is_comparison(function: SuiteFunction, node: Node) -> bool:
    match node:
        case cst.Comparison():
            return True
        case cst.BooleanOperation(left, _, right):
            return _is_comparison(function, left) and _is_comparison(function, right)
        case cst.UnaryOperation(cst.Not(), operand):
            return _is_comparison(function, operand)
        case cst.Call(cst.Name("all" | "any"), [cst.Arg(cst.GeneratorExp(item) | cst.ListComp(item))]):
            return _is_comparison(function, item)
        case cst.Call(cst.Attribute(cst.Comparison(), cst.Name("all" | "any"))):
            return True
        case cst.Call(cst.Attribute(_, cst.Name("all" | "any")) as func, [cst.Arg(cst.Comparison())]):
            return function.module.qualified(reference(func)).startswith("numpy.")
        case cst.Call(cst.Attribute(_, cst.Name("startswith" | "endswith"))):
            return True
        case cst.Call(cst.Attribute(owner, cst.Name(name))) if name in PATH_QUESTIONS and is_path(function, owner):
            return True
        case cst.Call(func):
            name = reference(func)
            if helper := SuiteFunction.of(function.find(name)):
                body = statements(helper.node.body)
                return len(body) == 1 and type(body[0]) is cst.Return and type(body[0].value) is cst.Comparison
            is_tool = (
                bool(name) and not function.is_local(name) and function.module.origin(name) in ("standard", "foreign")
            )
            return is_tool and (last_name(func) in _PREDICATES or function.module.qualified(name) in _SEARCHES)
    return False


def _is_fluent(node: Node) -> bool:
    """Whether this is a comparison such as `expect(x) == 1`, which some libraries make raise."""
    if not isinstance(node, cst.Comparison):
        return False
    if "should" in references(node.left):
        return True
    return any(_FLUENT.intersection(parts(name)[:1]) for name in dotted(node.left).split("."))


def _says_it_must_not_crash(function: SuiteFunction) -> bool:
    start, end = function.source.span(function.node)
    comments = re.findall(r"#.*", function.source.text[start : function.source.next_line_start(end)])
    texts = [function.name, function.node.get_docstring() or "", *comments]
    return any(_NO_CRASH.search(" ".join(parts(text))) for text in texts)


def _is_returned_to_pytest(function: SuiteFunction, statement: cst.Return) -> bool:
    return (
        type(statement.value) is cst.Comparison
        and function.module.suite.naming.is_function(function.name)
        and all(name.startswith("pytest.mark.") for name in function.decorators)
        and not function.is_nested(statement)
        and not may_expect_error(function, statement)
        and not _says_it_must_not_crash(function)
        and not is_used(function.module, function.node, function.owners)
    )


def _only_printed(function: SuiteFunction, branch: cst.If) -> CheckFlaw | None:
    otherwise = branch.orelse.body if isinstance(branch.orelse, cst.Else) else None
    match branch.test:
        case cst.Comparison(comparisons=[cst.ComparisonTarget(cst.NotEqual())]):
            on_mismatch, on_match = branch.body, otherwise
        case cst.Comparison(comparisons=[cst.ComparisonTarget(cst.Equal())]) if otherwise:
            on_mismatch, on_match = otherwise, branch.body
        case _ if _MISMATCH_TEXT.search(function.source.code(branch)):
            on_mismatch, on_match = branch.body, otherwise
        case _:
            return None
    if type(branch.orelse) is cst.If or type(function.source.parent(branch)) is cst.If or function.is_nested(branch):
        return None
    if not statements(on_mismatch) or not only_reports(on_mismatch) or (on_match and not only_reports(on_match)):
        return None
    if not is_about_production(function, branch.test) or _is_checked_later(function, branch):
        return None
    return CheckFlaw("only prints a mismatch, and the test goes on to pass", "Assert the condition.")


def _is_checked_later(function: SuiteFunction, branch: cst.If) -> bool:
    """Whether a later assertion is about the same names, so that the output only explains its failure."""
    compared = {name.partition(".")[0] for name in references(branch.test)} - set(CONSTANTS)
    later = function.nodes[function.nodes.index(branch) :]
    checks = (node for node in later if is_assertion(node))
    return any(name.partition(".")[0] in compared for check in checks for name in references(check))

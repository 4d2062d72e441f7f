"""Code that is plainly meant as a check and cannot fail. In doubt, a form is left out: these can block a merge."""

import re
from typing import NamedTuple

from tree_sitter import Node

from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import FUNCTIONS, STRINGS, callee, child, enclosing, identifiers, operator, unwrap
from mutators.go.syntax.source import Source, find, parts, statements
from mutators.go.tests.checks.gomega import lacks_matcher
from mutators.go.tests.checks.operands import production_calls
from mutators.go.tests.package import PackageUnderTest
from mutators.go.tests.skips import SKIPS

_PREDICATES = re.compile(
    r"reflect\.DeepEqual|cmp\.(Diff|Equal)|errors\.Is|(bytes|slices|maps|proto)\.Equal|(\w+\.)+Semantic\.DeepEqual"
    r"|strings\.(Contains|HasPrefix|HasSuffix|EqualFold)|assert\.ObjectsAreEqual(Values)?"
)
_ONLY_SAYS = re.compile(
    r"(t|tb|tt|b|\w+\.T)\.Logf?|(fmt|log)\.Print(f|ln)?|fmt\.(Errorf|Sprintf)|errors\.New|print(ln)?"
)
_COMPLAINT = re.compile(r"(?i)\b(want|wanted|expected|should|mismatch)\b")
_TOLERANCE = re.compile(
    r"(?i)\b(warn\w*|note|skip\w*|ignor\w+|known|flaky|retry\w*|acceptable|may|might|ok|fine|as expected)\b"
)
_SURROUNDINGS = re.compile(
    r"(?i)support|availab|permi|privileg|root|install|requir|need|platform|system|kernel|network"
)
_FAILS = re.compile(r"\.(Error|Fatal|Fail)")
_ASSIGNMENTS = ("assignment_statement", "short_var_declaration")
_FAIL_INSTEAD = "Call `t.Errorf` there."


class DeadCheck(NamedTuple):
    reason: str  # completes "The check ..."
    advice: str


def dead_check(source: Source, node: Node) -> DeadCheck | None:
    """Return why a statement cannot fail and what would mend it, or None if it is no dead check."""
    if node.type == "if_statement":
        return _dead_if(source, node)
    if _may_be_meant_to_panic(source, node):
        return None
    if node.type == "expression_statement":
        return _discarded(source, unwrap(parts(node)[0]))
    if node.type == "assignment_statement" and source.field(node, "left") == "_":
        return _discarded(source, unwrap(parts(child(node, "right"))[0]))
    return _overwritten_error(source, node)


def _may_be_meant_to_panic(source: Source, node: Node) -> bool:
    """Whether a node stands in a function that is checked for a panic, where no result matters."""
    function = enclosing(node, *FUNCTIONS) if node.type.endswith("_statement") else None
    call = enclosing(function, "call_expression") if function else None
    return bool(function and (b"recover()" in source.raw(function) or (call and "Panic" in callee(source, call))))


def _discarded(source: Source, value: Node) -> DeadCheck | None:
    name = callee(source, value) if value.type == "call_expression" else ""
    if b"Reporter(" in source.raw(value):  # the option of `cmp.Equal` that collects the differences
        return None
    if _PREDICATES.fullmatch(name) or operator(value) in ("==", "!="):
        return DeadCheck("throws away the result of its comparison", "Put it in an `if` that calls `t.Errorf`.")
    if lacks_matcher(source, value):
        return DeadCheck("has no matcher, so it asserts nothing", "End it with `.To(…)` or `.Should(…)`.")
    return None


def _dead_if(source: Source, node: Node) -> DeadCheck | None:
    condition, body = unwrap(child(node, "condition")), statements(child(node, "consequence"))
    is_in_a_chain = node.parent is not None and node.parent.type == "if_statement"
    if node.child_by_field_name("alternative") or (is_in_a_chain and not _follows_a_failure(source, node)):
        return None
    calls = [unwrap(parts(statement)[0]) for statement in body if statement.type == "expression_statement"]
    if len(calls) < len(body) or not all(_ONLY_SAYS.fullmatch(callee(source, call)) for call in calls):
        return None
    said = " ".join(source.text(text) for text in find(child(node, "consequence"), "comment", *STRINGS))
    if _TOLERANCE.search(said) or _is_followed_up(source, node):
        return None
    if not body:
        return DeadCheck("has an empty body", _FAIL_INSTEAD) if _is_mismatch(source, condition) else None
    compares = operator(condition) in ("<", "<=", ">", ">=") or source.text(condition) == "err == nil"
    if _is_mismatch(source, condition) or (compares and _COMPLAINT.search(said)):
        return DeadCheck("only logs a mismatch, and the test goes on to pass", _FAIL_INSTEAD)
    return None


def _follows_a_failure(source: Source, node: Node) -> bool:
    """Whether the branch before an `else if` fails the test, so that the chain is one of checks."""
    return bool(node.parent and _FAILS.search(source.field(node.parent, "consequence")))


def _overwritten_error(source: Source, node: Node) -> DeadCheck | None:
    """Find a call whose last result the next statement overwrites, just before an `if` compares it with nil."""
    if node.type not in _ASSIGNMENTS or not node.parent or len(results := parts(child(node, "left"))) < 2:
        return None
    name = source.text(results[-1])
    siblings = [sibling for sibling in parts(node.parent) if sibling.start_byte > node.start_byte]
    if len(siblings) < 2 or siblings[0].type not in _ASSIGNMENTS:
        return None
    overwriting, check = siblings[:2]
    is_lost = name in map(source.text, parts(child(overwriting, "left")))
    is_lost = is_lost and name not in identifiers(source, child(overwriting, "right"))
    is_checked = check.type == "if_statement" and source.field(check, "condition") == f"{name} != nil"
    if is_lost and is_checked:
        return DeadCheck(f"has its `{name}` overwritten before anything reads it", "Check it right after the call.")
    return None


def turned_into_a_skip(function: Declaration, node: Node, package: PackageUnderTest) -> DeadCheck | None:
    """Find an `if` that skips the test when the code under test is wrong."""
    source = function.source
    if node.type != "if_statement" or node.child_by_field_name("alternative") or not function.name.startswith("Test"):
        return None
    body, condition = statements(child(node, "consequence")), unwrap(child(node, "condition"))
    calls = [parts(statement)[0] for statement in body if statement.type == "expression_statement"]
    skips = [call for call in calls if callee(source, call).rpartition(".")[2] in SKIPS]
    if not skips or not all(call in skips or _ONLY_SAYS.fullmatch(callee(source, call)) for call in calls):
        return None
    called = production_calls(function, condition, package)
    said = source.text(child(node, "consequence"))
    names = " ".join(identifiers(source, condition))
    is_expectation = _COMPLAINT.search(said) or re.search(r"\b(got|want|expected|actual)\b", names)
    if source.text(condition) == "err != nil":
        # An error is often the machine's fault, so it counts only where the test has nothing else to fail on.
        is_wrong = not re.search(r"\.(Error|Fatal|Fail)f?\(.|assert\.|require\.|\(t[,)]", source.text(function.node))
    else:
        is_wrong = _is_mismatch(source, condition) and bool(is_expectation)
    if called and is_wrong and not _SURROUNDINGS.search(said):
        return DeadCheck("turns a failure into a skip", "Call `t.Fatalf` there.")
    return None


def _is_followed_up(source: Source, node: Node) -> bool:
    """Whether an `if` only adds detail to another check of its condition, or to an assertion on the same values."""
    compared = identifiers(source, child(node, "condition"))
    for sibling in parts(node.parent):
        text = source.text(sibling)
        is_later_assertion = sibling.start_byte > node.start_byte and text.startswith(("assert.", "require."))
        if is_later_assertion and compared <= identifiers(source, sibling):
            return True
        same_condition = sibling != node and source.field(sibling, "condition") == source.field(node, "condition")
        if same_condition and _FAILS.search(text):
            return True
    return False


def _is_mismatch(source: Source, condition: Node) -> bool:
    """Whether a condition is true when a value differs from what was expected."""
    sign = operator(condition)
    if sign in ("||", "&&"):
        sides = [_is_mismatch(source, unwrap(child(condition, side))) for side in ("left", "right")]
        return any(sides) if sign == "||" else all(sides)
    if sign == "!":
        inner = unwrap(child(condition, "operand"))
        return inner.type == "call_expression" and bool(_PREDICATES.fullmatch(callee(source, inner)))
    left, right = source.field(condition, "left"), source.field(condition, "right")
    # `if err != nil` and `if output != ""` report what happened; they compare with no expectation.
    reports = right == "nil" or (right == '""' and "diff" not in left.lower())
    return sign == "!=" and not reports and "%" not in left and not left.startswith("runtime.")

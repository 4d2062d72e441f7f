"""Assertions such as `assert result, 3`, in which the expected value has become the message."""

import libcst as cst

from mutators.names import has_part
from mutators.prose import code
from mutators.python.syntax.nodes import Node, dotted, fingerprint, last_name, walk
from mutators.python.syntax.queries import assignments, is_literal, reference, references
from mutators.python.tests.checks.flaw import CheckFlaw
from mutators.python.tests.function import SELF, SuiteFunction

_QUESTION_WORDS = {
    *("is", "has", "can", "all", "any", "exists", "contains", "startswith", "endswith", "match", "matches", "ok"),
    *("equal", "equals", "called", "search", "valid"),
}
_VALUES = (cst.BaseNumber, cst.UnaryOperation, cst.List, cst.Dict, cst.Set, cst.Tuple)


def comma_for_equals(function: SuiteFunction, check: Node, test: Node, message: Node | None) -> CheckFlaw | None:
    if message is None or (_is_yes_or_no(function, test) and reference(message) != "False"):
        return None
    if not isinstance(test, cst.Call | cst.Name | cst.Attribute | cst.Subscript):
        return None
    if fingerprint(message) in {fingerprint(node) for node in walk(test)}:  # it says which case failed
        # But `assertTrue(x, x)` could only ever show a false value, and is one word away from `assertEqual(x, x)`.
        if type(check) is cst.Assert or fingerprint(message) != fingerprint(test):
            return None
    elif not (_is_expected_value(function, check, message) or _are_of_one_kind(function, test, message)):
        return None
    advice = "Write `==` for the comma." if type(check) is cst.Assert else "Use `assertEqual`."
    return CheckFlaw(f"takes {code(function.source.code(message))} as its message and compares nothing with it", advice)


def _is_yes_or_no(function: SuiteFunction, node: Node) -> bool:
    origins = [node, *function.bound.get(reference(node), ())]
    return any(
        isinstance(origin, cst.Comparison | cst.BooleanOperation | cst.UnaryOperation)
        or has_part(last_name(origin), _QUESTION_WORDS)
        or last_name(origin).startswith(("is", "has"))
        for origin in origins
    )


def _is_expected_value(function: SuiteFunction, check: Node, message: Node) -> bool:
    name = reference(message)
    if name == "False" or (has_part(name, ("expected", "want")) and not has_part(name, ("msg", "message"))):
        return True
    if name not in function.bound and name not in function.table:
        return _is_no_text(function, message)
    # A variable that the test also uses elsewhere may be an input, which says what case failed.
    uses = list(references(function.node.body)).count(name) - len(function.bound.get(name, ()))
    values = function.table.get(name) or [_value_of(function, message)]
    return uses == list(references(check)).count(name) and all(_is_no_text(function, value) for value in values)


def _is_no_text(function: SuiteFunction, node: Node) -> bool:
    """Whether the value is a number, a container or an object that is written out, and so explains no failure."""
    if isinstance(node, cst.Call) and all(is_literal(argument) for argument in node.args):
        node = node.func
    elif isinstance(node, _VALUES):
        return is_literal(node)
    found = function.module.find(reference(node), in_production=True) if reference(node) else None
    is_class = found is not None and type(found.node) is cst.ClassDef and found.node.name.value == last_name(node)
    return is_class and not function.is_local(reference(node))


def _are_of_one_kind(function: SuiteFunction, test: Node, message: Node) -> bool:
    """Whether both come from one function or attribute, as `len(a), len(b)` and `a.size, b.size` do."""
    ours, theirs = _value_of(function, test), _value_of(function, message)
    if type(ours) is cst.Call and type(theirs) is cst.Call:
        is_lookup = last_name(ours) in ("get", "getattr")  # as in `reply.get("ok"), reply.get("error")`
        return bool(dotted(ours)) and dotted(ours) == dotted(theirs) and not is_lookup
    return type(ours) is cst.Attribute and type(theirs) is cst.Attribute and ours.attr.value == theirs.attr.value


def _value_of(function: SuiteFunction, node: Node) -> Node:
    """Return what a variable is assigned, if that happens just once, and any other node as it is."""
    name = reference(node)
    owners = function.set_up if name.partition(".")[0] in SELF and name not in function.bound else [function]
    pairs = (pair for owner in owners for statement in owner.nodes for pair in assignments(statement))
    values = [value for target, value in pairs if name and reference(target) == name]

    return values[0] if len(values) == 1 and not _is_unpacked(owners, values[0]) else node


def _is_unpacked(owners: list[SuiteFunction], value: Node) -> bool:
    return sum(bound.count(value) for owner in owners for bound in owner.bound.values()) > 1

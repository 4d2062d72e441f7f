"""Assertions of a method, coroutine or iterator, which is always true, where its result was meant."""

import libcst as cst

from mutators.prose import code
from mutators.python.syntax.nodes import STRINGS, Node, last_name
from mutators.python.syntax.queries import is_generator, reference
from mutators.python.tests.checks.flaw import CheckFlaw
from mutators.python.tests.function import SuiteFunction
from mutators.python.tests.suite import Symbol, names_in
from mutators.python.tests.values import possible_values

_ITERATORS = {"map", "filter", "zip", "re.finditer", "glob.iglob", "os.walk"}
PATH_QUESTIONS = {"exists", "is_file", "is_dir", "is_symlink", "is_absolute"}


def unused_object(function: SuiteFunction, condition: Node) -> CheckFlaw | None:
    if type(condition) is cst.Attribute and _is_method(function, condition):
        return CheckFlaw(f"names {code(condition.attr.value)} and does not call it", "Add the parentheses.")
    if type(condition) is not cst.Call:
        return None
    callee, name = _production_function(function, condition.func), reference(condition.func)
    if callee and callee.asynchronous and not is_generator(callee):
        return CheckFlaw("is a coroutine, which is always true", "Await the call.")
    is_standard = not function.is_local(name) and function.module.origin(name) == "standard"
    is_search = type(condition.func) is cst.Attribute and condition.func.attr.value in ("glob", "rglob", "iterdir")
    if (
        (callee and is_generator(callee))
        or (is_standard and function.module.qualified(name) in _ITERATORS)
        or (is_search and is_path(function, getattr(condition.func, "value", condition)))
    ):
        return CheckFlaw("is an iterator, which is true even when empty", "Make a list of it, and compare that.")
    return None


def _is_method(function: SuiteFunction, node: cst.Attribute) -> bool:
    name = node.attr.value
    if name in ("all", "any") and type(node.value) is cst.Comparison:
        return True
    if name in PATH_QUESTIONS and is_path(function, node.value):
        return True
    # `assert module.function` and `assert Class.method` only ask that it exists.
    return _class_of(function, node.value) is not None and _production_function(function, node) is not None


def is_path(function: SuiteFunction, node: Node, depth: int = 0) -> bool:
    if type(node) is cst.BinaryOperation and type(node.operator) is cst.Divide:
        return type(node.right) in STRINGS or is_path(function, node.left, depth)
    if type(node) is cst.Call:
        return function.module.qualified(reference(node.func)) == "pathlib.Path"
    values = function.bound.get(reference(node))
    if values and depth < 3:
        return all(is_path(function, value, depth + 1) for value in values)
    return reference(node) == "tmp_path"


def _production_function(function: SuiteFunction, node: Node) -> cst.FunctionDef | None:
    """Return the undecorated function or method of production code that an expression is sure to stand for."""
    found: Node | None = None
    if type(node) is cst.Attribute and (owner := _class_of(function, node.value)):
        is_replaced = f".{node.attr.value} =" in owner.module.source.text or reference(node) in function.bound
        found = None if is_replaced else names_in(getattr(owner.node, "body", owner.node)).get(node.attr.value)
    elif symbol := _production_symbol(function, node):
        found = symbol.node
    return found if type(found) is cst.FunctionDef and not found.decorators else None


def _class_of(function: SuiteFunction, node: Node) -> Symbol | None:
    """Return the production class of which an expression is an instance, if it is made in the open."""
    values = possible_values(function, reference(node)) if reference(node) else [(function, node)]
    if len(values) != 1 or type(made := values[0][1]) is not cst.Call:
        return None
    owner = values[0][0]
    if made not in owner.nodes or type(owner.source.parent(made)) in (cst.WithItem, cst.For, cst.CompFor):
        return None
    symbol = _production_symbol(owner, made.func)
    is_plain = symbol and type(symbol.node) is cst.ClassDef and not symbol.node.keywords and not symbol.node.decorators
    return symbol if is_plain else None


def _production_symbol(function: SuiteFunction, node: Node) -> Symbol | None:
    name = reference(node)
    if not name or function.is_local(name) or function.module.origin(name) != "production":
        return None
    found = function.module.find(name, in_production=True)
    is_exact = found and reference(getattr(found.node, "name", None)) == last_name(node)
    return found if found and is_exact and last_name(node) not in found.module.conditional_names else None

"""What syntax proves about the values that a check is given."""

import re

from tree_sitter import Node

from mutators.go.syntax.declarations import Declaration, types
from mutators.go.syntax.nodes import STRINGS, arguments, callee, child, enclosing, operator, shape, unwrap
from mutators.go.syntax.source import Source, find, walk
from mutators.go.tests.package import PackageUnderTest
from mutators.go.tests.values import names_and_values

SCALAR = re.compile(r"bool|string|u?int(8|16|32|64)?|float(32|64)")
_ALIASES = {"byte": "uint8", "rune": "int32"}
_LITERALS = {"int_literal": "int", "float_literal": "float64", "rune_literal": "int32"} | dict.fromkeys(
    STRINGS, "string"
)


def is_one_value(source: Source, one: Node, other: Node) -> bool:
    """Whether two expressions are the same variable, field or element. Two calls may give two values."""
    if shape(source, one) != shape(source, other) or not any(find(one, "identifier")):
        return False
    for node in walk(one):
        is_call = node.type == "call_expression" and not re.fullmatch(r"len|string", callee(source, node))
        if is_call or node.type == "composite_literal" or operator(node) == "<-":
            return False
    return True


def exact_type(function: Declaration, expression: Node, package: PackageUnderTest) -> str | None:
    """Return an expression's type if that is a predeclared scalar, or "*" for a pointer. Otherwise return None."""
    source, node = function.source, unwrap(expression)
    if node.type == "call_expression":
        return _result_type(function, node, 0, package)
    binding = function.scopes.binding(node)
    if not binding:
        return _LITERALS.get(node.type)
    declaration = binding.declaration
    if declaration.type not in ("var_spec", "short_var_declaration"):
        return None
    if written := source.field(declaration, "type"):
        return _known(written)
    names, values = names_and_values(declaration)
    if len(names) == len(values):
        return exact_type(function, values[names.index(binding.node)], package)
    is_call = bool(values) and values[0].type == "call_expression"
    return _result_type(function, values[0], names.index(binding.node), package) if is_call else None


def _result_type(function: Declaration, call: Node, index: int, package: PackageUnderTest) -> str | None:
    """For a method, all of its name in the package must agree, and the receiver must come from the package."""
    called = child(call, "function")
    owner, _, name = callee(function.source, call).rpartition(".")
    if function.scopes.binding(called) or (owner and not _is_made_here(function, child(called, "operand"), package)):
        return None
    declared = [found for found in package.declared(name) if bool(found.receiver) == bool(owner)]
    if not declared and not owner and len(arguments(call)) == 1:
        return "int" if name in ("len", "cap") else _known(name)
    results = {types(found.source, found.node, "result")[index : index + 1] for found in declared}
    only = results.pop() if len(results) == 1 else ()
    return _known(only[0]) if only else None


def _is_made_here(function: Declaration, receiver: Node, package: PackageUnderTest) -> bool:
    """Whether a variable starts as the result of a function of the package that gives one of its own types."""
    binding = function.scopes.binding(receiver)
    for value in names_and_values(binding.declaration)[1][:1] if binding else ():
        makers = package.declared(callee(function.source, value)) if value.type == "call_expression" else []
        made = [result for maker in makers for result in types(maker.source, maker.node, "result")[:1]]
        return bool(made) and all(re.fullmatch(r"\* \w+", result) for result in made)
    return False


def _known(written: str) -> str | None:
    name = _ALIASES.get(written, written)
    if name.startswith("*"):
        return "*"
    return name if SCALAR.fullmatch(name) else None


def production_calls(function: Declaration, expression: Node, package: PackageUnderTest) -> list[str]:
    """Return the production functions that an expression calls, or that its variables start from."""
    source, roots = function.source, [expression]
    for name in find(expression, "identifier"):
        if binding := function.scopes.binding(name):
            written = [enclosing(use, "short_var_declaration", "assignment_statement") for use in binding.uses]
            earlier = [found for found in written if found and found.end_byte <= name.start_byte]
            roots += names_and_values(earlier[-1] if earlier else binding.declaration)[1]
    names = [callee(source, call) for root in roots for call in find(root, "call_expression")]
    return [name.rpartition(".")[2] for name in names if package.is_production_function(source, name)]

"""What an expression is bound to, told only by names that a renaming of locals and private names leaves alone."""

from collections.abc import Iterator
from functools import lru_cache

import libcst as cst

from mutators.python.syntax.files import FileVersion, is_private
from mutators.python.syntax.nodes import Node, children, dotted
from mutators.python.syntax.parameters import parameters
from mutators.python.syntax.queries import bindings, scope_statements
from mutators.python.syntax.scopes import locals_of

Placed = tuple[Node, tuple[cst.FunctionDef, ...]]  # an expression and the functions around it, the innermost first


def public_names(file: FileVersion, expression: Node, place: Node) -> set[str]:
    """Return the public names that a value comes from, which for `self._out` may be `logging` and `getLogger`.

    `place` is the expression's statement, or a node in it.
    """
    around = tuple(outer for outer in file.source.ancestors(place) if type(outer) is cst.FunctionDef)
    found: set[str] = set()
    seen: set[Node] = set()
    pending: list[Placed] = [(expression, around)]
    while pending:
        node, functions = pending.pop()
        if node in seen:
            continue
        seen.add(node)
        if type(node) is cst.Name:
            names, values = _meaning(file, node.value, functions)
            found.update(names)
            pending += values
        elif type(node) is cst.Attribute:
            found.add(node.attr.value)
            pending += [(node.value, functions), *_attributes(file).get(node.attr.value, ())]
        elif type(node) is cst.Call:
            pending.append((node.func, functions))
        elif isinstance(node, cst.Await | cst.BooleanOperation | cst.BinaryOperation):
            pending += [(part, functions) for part in children(node)]
    return {name for name in found if not is_private(name)}


def _meaning(file: FileVersion, name: str, functions: tuple[cst.FunctionDef, ...]) -> tuple[list[str], list[Placed]]:
    """Return the names that a variable is imported or defined by, and the values and types that it is given."""
    for index, function in enumerate(functions):
        if name in locals_of(function):
            imports = [imported for imported in file.imports_in(function.body) if imported.name == name]
            values = [value for target, value in _bound_in(function.body) if _is_name(target, name)]
            if (parameter := parameters(function).get(name)) and parameter.annotation:
                values.append(parameter.annotation.annotation)
            names = [part for imported in imports for part in imported.target.split(".")]
            return names, [(value, functions[index:]) for value in values]
    if name in file.imports:
        return file.imports[name].target.split("."), []
    definition = file.definitions.get(name)
    if type(definition) is cst.ClassDef:
        return [name], [(base.value, ()) for base in definition.bases]
    values = [value for target, value in _bound_in(file.source.module) if _is_name(target, name)]
    return [] if values else [name], [(value, ()) for value in values]


def _is_name(node: Node, name: str) -> bool:
    return type(node) is cst.Name and node.value == name


@lru_cache(maxsize=64)
def _bound_in(block: Node) -> list[tuple[Node, Node]]:
    """Return what the statements of one scope bind, each with a value or a declared type."""
    found = []
    for statement in scope_statements(block):
        for part in statement.items if type(statement) is cst.With else [statement]:
            found += bindings(part)
        if type(statement) is cst.AnnAssign:
            found.append((statement.target, statement.annotation.annotation))
    return found


@lru_cache(maxsize=16)
def _attributes(file: FileVersion) -> dict[str, list[Placed]]:
    """Return the values that the file gives to attributes, in class bodies and in functions, by their names."""
    found: dict[str, list[Placed]] = {}
    for target, placed in _attribute_bindings(file):
        found.setdefault(dotted(target).rpartition(".")[2], []).append(placed)
    return found


def _attribute_bindings(file: FileVersion) -> Iterator[tuple[Node, Placed]]:
    for scope in scope_statements(file.source.module, enter_definitions=True):
        if type(scope) is cst.ClassDef:
            yield from ((target, (value, ())) for target, value in _bound_in(scope.body))
        elif type(scope) is cst.FunctionDef:
            stores = [(target, value) for target, value in _bound_in(scope.body) if type(target) is cst.Attribute]
            yield from ((target, (value, (scope,))) for target, value in stores)

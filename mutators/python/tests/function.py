"""A test, helper or fixture, with what its names are bound to."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

import libcst as cst

from mutators.python.syntax.nodes import Node, dotted, last_name, walk
from mutators.python.syntax.queries import (
    SCOPES,
    bindings,
    first_name,
    keyword_argument,
    positional_arguments,
    reference,
    references,
    string_text,
)
from mutators.python.syntax.source import Source
from mutators.python.tests.suite import Definition, Module

SELF = ("self", "cls")
_SET_UP = ("setUp", "asyncSetUp", "setUpClass", "setup_method", "setup_class", "setup")


@dataclass(frozen=True)
class Function:
    module: Module
    node: cst.FunctionDef
    owners: tuple[cst.ClassDef, ...] = ()  # the classes around it, the outermost first
    caller: "Function | None" = None  # the test whose `self` it gets, when it is an inherited helper

    @staticmethod
    def of(definition: Definition | None) -> "Function | None":
        if definition and isinstance(definition.node, cst.FunctionDef):
            return Function(definition.module, definition.node, definition.owners)
        return None

    @property
    def name(self) -> str:
        return self.node.name.value

    @property
    def id(self) -> str:
        return "::".join([self.module.path, *(owner.name.value for owner in self.owners), self.name])

    @property
    def line(self) -> int:
        source = self.module.source
        return source.line_at(source.header(self.node).start)

    @cached_property
    def source(self) -> Source:
        """Its file, with positions for everything in the function."""
        self.module.source.place(self.node)
        return self.module.source

    @cached_property
    def nodes(self) -> list[Node]:
        return list(walk(self.node.body))

    @cached_property
    def parameters(self) -> list[str]:
        return [node.name.value for node in walk(self.node.params) if type(node) is cst.Param]

    @cached_property
    def decorators(self) -> list[str]:
        """Full names, those of its classes too. `slow = pytest.mark.slow` is seen through."""
        names = []
        for name in map(dotted, self.decorator_nodes):
            found = self.module.find(name)
            is_alias = found and isinstance(found.node, cst.Call | cst.Attribute)
            names.append(
                found.module.qualified(dotted(found.node)) if found and is_alias else self.module.qualified(name)
            )
        return names

    @cached_property
    def decorator_nodes(self) -> list[Node]:
        inherited = (decorator for owner in self.owners for decorator in owner.decorators)
        return [decorator.decorator for decorator in (*self.node.decorators, *inherited)]

    @cached_property
    def bound(self) -> dict[str, list[Node]]:
        """For each local name or attribute, the expressions and definitions that it comes from."""
        found: dict[str, list[Node]] = {}
        for node in self.nodes:
            if type(node) is cst.FunctionDef or type(node) is cst.ClassDef:
                found.setdefault(node.name.value, []).append(node)
            for target, value in bindings(node):
                found.setdefault(reference(target), []).append(value)
        found.pop("", None)
        return found

    @cached_property
    def table(self) -> dict[str, list[Node]]:
        """For each parametrized name, its cells; or the whole table, where that is not written out."""
        columns: dict[str, list[Node]] = {}
        for decorator in self.decorator_nodes:
            if isinstance(decorator, cst.Call) and last_name(decorator) == "parametrize" and decorator.args:
                columns |= self._columns(decorator)
        return columns

    @cached_property
    def outside_tables(self) -> list[Node]:
        """The module's constants that its decorators name."""
        names = sorted({first_name(name) for node in self.decorator_nodes for name in references(node)})
        values = (self.module.names.get(name) for name in names)
        return [value for value in values if isinstance(value, cst.BaseExpression)]

    @cached_property
    def set_up(self) -> list["Function"]:
        found = (Function.of(member) for name in _SET_UP for member in self.members(name))
        return [function for function in found if function and function != self]

    def is_local(self, name: str) -> bool:
        return first_name(name) in self.bound or first_name(name) in self.parameters

    def members(self, name: str) -> list[Definition]:
        if self.caller:
            return self.caller.members(name)
        return list(self.module.members_named(self.owners[-1], name)) if self.owners else []

    def fixture(self, name: str) -> "Function | None":
        if name not in self.parameters or name in self.table or name in SELF:
            return None
        found = Function.of(self.module.fixture(name, self.owners))
        return None if found == self else found

    def find(self, name: str) -> Definition | None:
        """The definition in test code that a global name or `self.name` stands for."""
        first, _, rest = name.partition(".")
        if first in SELF or first == "super":
            return next((found for found in self.members(first_name(rest)) if found.node is not self.node), None)
        return None if self.is_local(name) else self.module.find(name)

    def ancestors(self, node: Node) -> Iterator[Node]:
        """From the parent up to the function's own suite."""
        return takewhile(lambda parent: parent is not self.node, self.source.ancestors(node))

    def is_nested(self, node: Node) -> bool:
        return any(type(parent) in SCOPES for parent in self.ancestors(node))

    def is_discarded(self, node: Node) -> bool:
        return type(self.source.parent(node)) is cst.Expr

    def _columns(self, call: cst.Call) -> dict[str, list[Node]]:
        header = keyword_argument(call, "argnames") or call.args[0].value
        listed = [string_text(element.value) for element in getattr(header, "elements", ())] or string_text(
            header
        ).split(",")
        names = [name.strip() for name in listed if name.strip()]
        table: Node = keyword_argument(call, "argvalues") or (positional_arguments(call) or [header])[-1]
        table = self.module.names.get(reference(table), table)
        columns: dict[str, list[Node]] = {name: [] for name in names}
        for row in [element.value for element in getattr(table, "elements", ())] or [table]:
            if isinstance(row, cst.Call) and last_name(row) == "param":
                cells = positional_arguments(row)
            else:
                cells = [row] if len(names) == 1 else [element.value for element in getattr(row, "elements", ())]
            for name, cell in zip(names, cells if len(cells) == len(names) else [row] * len(names), strict=True):
                columns[name].append(cell)
        return columns

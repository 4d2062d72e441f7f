"""A test, helper or fixture, with what its names are bound to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

import libcst as cst

from mutators.model import Lines
from mutators.python.syntax.nodes import Node, last_name, walk
from mutators.python.syntax.queries import (
    SCOPES,
    bindings,
    elements_of,
    first_name,
    keyword_argument,
    positional_arguments,
    reference,
    references,
    string_text,
)
from mutators.python.syntax.source import Source
from mutators.python.tests.suite import SuiteModule, Symbol, names_in

SELF = ("self", "cls")
SET_UP = ("setUp", "asyncSetUp", "setUpClass", "setup_method", "setup_class", "setup")
TEAR_DOWN = ("tearDown", "asyncTearDown", "teardown_method", "teardown")
BUILT_IN_FIXTURES = ("tmp_path", "tmpdir", "monkeypatch", "capsys", "capfd", "caplog", "mocker", "recwarn", "subtests")


@dataclass(frozen=True)
class SuiteFunction:
    module: SuiteModule
    node: cst.FunctionDef
    owners: tuple[cst.ClassDef, ...] = ()  # the classes around it, the outermost first
    caller: "SuiteFunction | None" = None  # the test whose `self` it gets, when it is an inherited helper

    @staticmethod
    def of(symbol: Symbol | None) -> "SuiteFunction | None":
        """Return the function that the symbol stands for, if it stands for one."""
        if symbol and isinstance(symbol.node, cst.FunctionDef):
            return SuiteFunction(symbol.module, symbol.node, symbol.owners)
        return None

    @property
    def name(self) -> str:
        return self.node.name.value

    @property
    def id(self) -> str:
        return "::".join([self.module.path, *(owner.name.value for owner in self.owners), self.name])

    @property
    def lines(self) -> Lines:
        """The function's lines, from the one that names it."""
        source = self.module.source
        return Lines(self.module.path, source.line_at(source.header(self.node).start), source.lines(self.node)[1])

    @cached_property
    def source(self) -> Source:
        """The function's file, with positions for everything in the function."""
        self.module.source.place(self.node)
        return self.module.source

    @cached_property
    def nodes(self) -> list[Node]:
        return list(walk(self.node.body))

    @cached_property
    def parameters(self) -> list[str]:
        return [node.name.value for node in walk(self.node.params) if type(node) is cst.Param]

    @cached_property
    def own_parameters(self) -> list[str]:
        """The parameters that need no fixture, as they have a default or a `patch` decorator fills them."""
        patches = sum("patch" in name.split(".") for name in self.decorators)
        optional = (node for node in walk(self.node.params) if type(node) is cst.Param and node.default)
        patched = [name for name in self.parameters if name not in SELF][:patches]
        return [*patched, *(parameter.name.value for parameter in optional)]

    @cached_property
    def decorators(self) -> list[str]:
        """The full names of its and its classes' decorators."""
        return list(map(self.module.decorator_name, self.decorator_nodes))

    @cached_property
    def decorator_nodes(self) -> list[Node]:
        inherited = (decorator for owner in self.owners for decorator in owner.decorators)
        return [decorator.decorator for decorator in (*self.node.decorators, *inherited)]

    @cached_property
    def bound(self) -> dict[str, list[Node]]:
        """The expressions and definitions that each local name or attribute is bound to."""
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
        """The cells of each parametrized name, or the whole table where its rows are not written out."""
        columns: dict[str, list[Node]] = {}
        for decorator in self._parametrizations:
            columns |= self._columns(decorator)
        return columns

    @cached_property
    def tables(self) -> list[Node]:
        """The table of each `parametrize` decorator, also where a constant of the module or class holds it."""
        return [self._table_of(decorator) for decorator in self._parametrizations]

    @cached_property
    def rows(self) -> list[Node]:
        return [row for table in self.tables for row in elements_of(table) or [table]]

    @cached_property
    def decorator_constants(self) -> list[Node]:
        """The values of the module's constants that the decorators name, such as a table of cases."""
        names = sorted({first_name(name) for node in self.decorator_nodes for name in references(node)})
        values = (self.module.names.get(name) for name in names)
        return [value for value in values if isinstance(value, cst.BaseExpression)]

    @cached_property
    def set_up(self) -> list["SuiteFunction"]:
        found = (SuiteFunction.of(member) for name in SET_UP for member in self.members(name))
        return [function for function in found if function and function != self]

    def is_local(self, name: str) -> bool:
        return first_name(name) in self.bound or first_name(name) in self.parameters

    def members(self, name: str) -> list[Symbol]:
        """Return the definitions of `self.name`: that of the function's class first, then those of its bases."""
        if self.caller:
            return self.caller.members(name)
        return list(self.module.members_named(self.owners[-1], name)) if self.owners else []

    def fixture(self, name: str) -> "SuiteFunction | None":
        """Return the fixture that supplies the parameter of this name, if test code defines one."""
        if name not in self.parameters or name in self.table or name in SELF:
            return None
        found = SuiteFunction.of(self.module.fixture(name, self.owners))
        return None if found == self else found

    def find(self, name: str) -> Symbol | None:
        """Return the definition in test code that a global name or `self.name` stands for."""
        first, _, rest = name.partition(".")
        if first in SELF or first == "super":
            return next((found for found in self.members(first_name(rest)) if found.node is not self.node), None)
        return None if self.is_local(name) else self.module.find(name)

    def ancestors(self, node: Node) -> Iterator[Node]:
        """Yield the nodes around this one, from its parent up to the function's own body."""
        return takewhile(lambda parent: parent is not self.node, self.source.ancestors(node))

    def is_nested(self, node: Node) -> bool:
        """Whether the node stands in a function, lambda or class inside this function."""
        return any(type(parent) in SCOPES for parent in self.ancestors(node))

    def is_discarded(self, node: Node) -> bool:
        """Whether the expression is a statement of its own, so that its value is dropped."""
        return type(self.source.parent(node)) is cst.Expr

    @cached_property
    def _parametrizations(self) -> list[cst.Call]:
        calls = (node for node in self.decorator_nodes if isinstance(node, cst.Call))
        return [call for call in calls if last_name(call) == "parametrize" and call.args]

    def _table_of(self, call: cst.Call) -> Node:
        table = keyword_argument(call, "argvalues") or (positional_arguments(call) or [call.args[0].value])[:2][-1]
        names = self.module.names | (names_in(self.owners[-1].body) if self.owners else {})
        return names.get(reference(table), table)

    def _columns(self, call: cst.Call) -> dict[str, list[Node]]:
        header = keyword_argument(call, "argnames") or call.args[0].value
        listed = [string_text(element) for element in elements_of(header)] or string_text(header).split(",")
        names = [name.strip() for name in listed if name.strip()]
        table = self._table_of(call)
        columns: dict[str, list[Node]] = {name: [] for name in names}
        for row in elements_of(table) or [table]:
            cells: Sequence[Node]
            if isinstance(row, cst.Call) and last_name(row) == "param":
                cells = positional_arguments(row)
            else:
                cells = [row] if len(names) == 1 else elements_of(row)
            if len(cells) != len(names):  # the row is not written out, so any cell may come from any part of it
                cells = [row] * len(names)
            for name, cell in zip(names, cells, strict=True):
                columns[name].append(cell)
        return columns

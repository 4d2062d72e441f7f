"""The definitions of one module, and the names that each of them uses."""

import ast
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
_ADDING_METHODS = {"add", "append", "extend", "insert", "register", "setdefault", "update"}


@dataclass
class Uses:
    references: set[str] = field(default_factory=set)  # each name with its attributes, as in `a.b.c`
    attributes: set[str] = field(default_factory=set)
    strings: set[str] = field(default_factory=set)
    imports: list[tuple[str, str]] = field(default_factory=list)  # each name, and the full name that it stands for
    searched: set[str] = field(default_factory=set)  # objects whose attributes it gets by a computed name
    filled: set[str] = field(default_factory=set)  # objects that it puts something into
    imports_by_computed_name: bool = False


@dataclass(eq=False)
class Definition:
    """A statement at the top level of a module, or a method or class in a class."""

    module: "Outline"
    node: ast.stmt
    guards: tuple[ast.stmt, ...] = ()  # the `if` and `try` statements around it
    owner: "Definition | None" = None

    @cached_property
    def name(self) -> str:
        """Return the name of a function or class, and "" for any other statement."""
        return self.node.name if isinstance(self.node, DEFINITIONS) else ""

    @property
    def decorators(self) -> list[ast.expr]:
        return self.node.decorator_list if isinstance(self.node, DEFINITIONS) else []

    @property
    def first_line(self) -> int:
        return min([self.node.lineno, *(decorator.lineno for decorator in self.decorators)])

    @property
    def parameters(self) -> list[str]:
        if not isinstance(self.node, FUNCTIONS):
            return []
        return [parameter.arg for parameter in (*self.node.args.args, *self.node.args.kwonlyargs)]

    @cached_property
    def imports(self) -> dict[str, list[str]]:
        """The full names that this statement imports into its module, by the name that each gets."""
        found: dict[str, list[str]] = {}
        for name, full_name in () if self.name else self.uses.imports:
            found.setdefault(name, []).append(full_name)
        return found

    @cached_property
    def bound_names(self) -> list[str]:
        if isinstance(self.node, IMPORTS):
            return list(self.imports)
        return [self.name] if self.name else list(_stored_names(self.node))

    @cached_property
    def statements(self) -> list["Definition"]:
        """The statements of a class."""
        return list(_flattened(self.module, self.node.body, (), self)) if isinstance(self.node, ast.ClassDef) else []

    @cached_property
    def members(self) -> list["Definition"]:
        """The methods and inner classes of a class. Its other statements count as part of the class itself."""
        return [statement for statement in self.statements if statement.name]

    @cached_property
    def uses(self) -> Uses:
        conditions = [guard.test for guard in self.guards if isinstance(guard, ast.If)]
        return _read_uses([*conditions, *self._own_parts()], self.module.path)

    def _own_parts(self) -> list[ast.AST]:
        node = self.node
        if isinstance(node, ast.ClassDef):
            fields = [statement.node for statement in self.statements if not statement.name]
            return [*node.decorator_list, *node.bases, *node.keywords, *fields]
        # Only a decorator, such as FastAPI's, makes anything of a function's type hints.
        if isinstance(node, FUNCTIONS) and not node.decorator_list:
            return [*node.args.defaults, *filter(None, node.args.kw_defaults), *node.body]
        return [node]


class Outline:
    def __init__(self, path: str, tree: ast.Module) -> None:
        self.path, self.tree = path, tree
        self.statements = list(_flattened(self, tree.body, (), None))
        self.bindings: dict[str, list[Definition]] = {}  # a star import binds "*"
        for statement in self.statements:
            for name in statement.bound_names:
                self.bindings.setdefault(name, []).append(statement)

    def find(self, names: Iterable[str]) -> list[Definition]:
        """Return the definitions at a path of names, such as a class and its method."""
        found: list[Definition] = []
        candidates = self.statements
        for name in names:
            found = [definition for definition in candidates if definition.name == name]
            candidates = [member for definition in found for member in definition.members]
        return found


def parse_tree(source: bytes | str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # of unknown escapes
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def reference(node: ast.AST | None) -> str:
    """Spell a name and its attributes as `a.b.c`. Anything else gives ""."""
    names = []
    while isinstance(node, ast.Attribute):
        names.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(names)]) if isinstance(node, ast.Name) else ""


def callee(node: ast.AST) -> str:
    """Return the name that a call or a decorator uses, with or without arguments."""
    return reference(node.func if isinstance(node, ast.Call) else node)


def root(node: ast.AST) -> str:
    """Return the name that a chain of calls and subscripts starts with: `a.b[0].c()` gives `a.b`."""
    while not reference(node) and isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return reference(node)


def keyword(call: ast.AST, name: str) -> ast.expr | None:
    keywords = call.keywords if isinstance(call, ast.Call) else []
    return next((argument.value for argument in keywords if argument.arg == name), None)


def imported_names(statement: ast.Import | ast.ImportFrom, path: str) -> Iterator[tuple[str, str]]:
    """Yield each name that an import binds, and the full name that it stands for. A star stands for its module."""
    for alias in statement.names:
        if isinstance(statement, ast.Import):
            first = alias.name.partition(".")[0]
            yield (alias.asname, alias.name) if alias.asname else (first, first)
        else:
            above = path.split("/")[: -statement.level] if statement.level else []
            parts = [*above, statement.module, alias.name.strip("*")]
            yield alias.asname or alias.name, ".".join(filter(None, parts))


def _flattened(
    module: Outline, block: list[ast.stmt], guards: tuple[ast.stmt, ...], owner: Definition | None
) -> Iterator[Definition]:
    for node in block:
        if isinstance(node, ast.If):
            yield from _flattened(module, [*node.body, *node.orelse], (*guards, node), owner)
        elif isinstance(node, ast.Try):
            handling = [statement for handler in node.handlers for statement in handler.body]
            yield from _flattened(
                module, [*node.body, *handling, *node.orelse, *node.finalbody], (*guards, node), owner
            )
        elif not _is_docstring(node):
            yield Definition(module, node, guards, owner)


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _stored_names(statement: ast.stmt) -> Iterator[str]:
    pending: list[ast.AST] = [statement]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, DEFINITIONS):
            yield node.name
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.Assign):
            pending += node.targets
        elif not isinstance(node, ast.Expr):
            pending += ast.iter_child_nodes(node)


def _read_uses(pending: list[ast.AST], path: str) -> Uses:
    uses = Uses()
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Name):
            uses.references.add(node.id)
        elif isinstance(node, ast.Constant):
            if isinstance(node.value, str):
                uses.strings.add(node.value)
        elif isinstance(node, IMPORTS):
            uses.imports += imported_names(node, path)
        elif isinstance(node, ast.Attribute) and (name := reference(node)):
            uses.references.add(name)
            uses.attributes.update(name.split(".")[1:])
            if isinstance(node.ctx, ast.Store):
                uses.filled.add(name)
        elif not _is_docstring(node):
            _note_operation(node, uses)
            pending += ast.iter_child_nodes(node)
    return uses


def _note_operation(node: ast.AST, uses: Uses) -> None:
    if isinstance(node, ast.Attribute):
        uses.attributes.add(node.attr)
    elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
        uses.filled.add(root(node))
    elif isinstance(node, ast.Call) and node.args:
        called = node.func.attr if isinstance(node.func, ast.Attribute) else callee(node)
        is_computed = not isinstance(node.args[1 if called == "getattr" and node.args[1:] else 0], ast.Constant)
        if called in _ADDING_METHODS:
            uses.filled.add(root(node))
        elif called in ("getattr", "getmembers", "vars") and is_computed:
            uses.searched.add(reference(node.args[0]))
        elif called in ("import_module", "__import__") and is_computed:
            uses.imports_by_computed_name = True

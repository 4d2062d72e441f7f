"""One version of a Python file: its module's name, what it defines and what it imports."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

import libcst as cst

from mutators.model import Lines, Sources
from mutators.python.syntax.nodes import BLOCKS, DEFINITIONS, IMPORTS, Node, decorator_names, dotted, last_name, members
from mutators.python.syntax.scopes import block_of, bound_by
from mutators.python.syntax.source import Source, Span, clauses


@dataclass(frozen=True)
class Import:
    """One name that an import statement binds."""

    statement: Node
    name: str
    module: str  # absolute
    member: str  # "" for `import module`
    aliased: bool

    @property
    def target(self) -> str:
        """The full dotted name of what the imported name stands for."""
        if self.member:
            return f"{self.module}.{self.member}"
        return self.module if self.aliased else self.name


@dataclass(frozen=True, eq=False)
class FileVersion:
    """A production file, either at the merge base or at head."""

    path: str
    module: str
    source: Source
    exists: bool  # a file that is not there reads as an empty one

    def lines(self, span: Span) -> Lines:
        return Lines(self.path, *self.source.lines_of(span))

    def lines_of(self, node: Node) -> Lines:
        return self.lines(self.source.span(node))

    @cached_property
    def imports(self) -> dict[str, Import]:
        return {imported.name: imported for imported in self.imports_in(self.source.module)}

    @cached_property
    def definitions(self) -> dict[str, Node]:
        """The functions, classes and constants by dotted name, without those inside functions."""
        return dict(definitions_in(self.source.module))

    @cached_property
    def names(self) -> set[str]:
        """The names that the module has at run time, which leaves out those under `if TYPE_CHECKING`."""
        return bound_by(flat_statements(self.source.module, typing_too=False))

    def imports_in(self, block: Node) -> Iterator[Import]:
        for statement in flat_statements(block):
            yield from self.imports_of(statement)

    def imports_of(self, statement: Node) -> Iterator[Import]:
        if not isinstance(statement, IMPORTS) or isinstance(statement.names, cst.ImportStar):
            return
        for alias in statement.names:
            name, alias_name = dotted(alias.name), dotted(alias.asname.name) if alias.asname else ""
            if isinstance(statement, cst.Import | cst.LazyImport):
                yield Import(statement, alias_name or name.partition(".")[0], name, "", bool(alias_name))
            else:
                module = self.absolute(len(statement.relative), dotted(statement.module))
                yield Import(statement, alias_name or name, module, name, bool(alias_name))

    def referent(self, name: str) -> str:
        """Resolve a global dotted name to its full name, or to "" if the file neither defines nor imports it."""
        first, dot, rest = name.partition(".")
        if first in self.definitions:
            return f"{self.module}.{name}"
        return self.imports[first].target + dot + rest if first in self.imports else ""

    def absolute(self, dots: int, module: str) -> str:
        """Resolve the module of an import that has this many leading dots."""
        if not dots:
            return module
        package = self.module.split(".")
        if not self.path.endswith("__init__.py"):
            package.pop()
        kept = max(len(package) - dots + 1, 0)
        return ".".join(part for part in [*package[:kept], module] if part)


def module_name(path: str, project: str, paths: Collection[str]) -> str:
    file = PurePosixPath(path)
    packages = [folder for folder in file.parents if folder.name and str(folder / "__init__.py") in paths]
    if packages:
        parts = file.with_suffix("").relative_to(packages[-1].parent).parts
    else:
        parts = PurePosixPath(path.removeprefix(f"{project}/").removeprefix("src/")).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


def module_path(module: str, sources: Sources) -> str | None:
    """Return the file at head that holds a module, or None if it is not the repository's own."""
    stem = module.replace(".", "/")
    paths = sources.head.paths()
    for path in paths:
        is_named_so = f"/{path}".endswith((f"/{stem}.py", f"/{stem}/__init__.py"))
        if is_named_so and module_name(path, sources.project, paths) == module:
            return path
    return None


def flat_statements(block: Node, typing_too: bool = True) -> Iterator[Node]:
    """Yield the simple statements and definitions of a scope, also those under an `if`, `try`, `with` or loop."""
    for member in members(block) if type(block) in BLOCKS else [block]:
        if type(member) in DEFINITIONS or not (inner := blocks_of(member)):
            yield member
            continue
        for_typing = type(member) is cst.If and last_name(member.test) == "TYPE_CHECKING"
        for part in inner[1:] if for_typing and not typing_too else inner:
            yield from flat_statements(part, typing_too)


def blocks_of(statement: Node) -> list[Node]:
    """Return the block and the clauses of a compound statement, and nothing for a simple one."""
    body = getattr(statement, "body", None)
    return [body, *clauses(statement)] if type(body) is cst.SimpleStatementSuite else clauses(statement)


def defined_name(statement: Node) -> str:
    """Return the name that a `def`, a `class` or a plain assignment defines, or "" for any other statement."""
    if isinstance(statement, (*DEFINITIONS, cst.TypeAlias)):
        return statement.name.value
    target = statement.target if type(statement) is cst.AnnAssign else None
    if type(statement) is cst.Assign and len(statement.targets) == 1:
        target = statement.targets[0].target
    return target.value if type(target) is cst.Name else ""


def definitions_in(scope: Node, prefix: str = "") -> Iterator[tuple[str, Node]]:
    for statement in flat_statements(block_of(scope)):
        if (name := defined_name(statement)) and "overload" not in decorator_names(statement):
            yield prefix + name, statement
            if type(statement) is cst.ClassDef:
                yield from definitions_in(statement, f"{prefix}{name}.")


def is_special(name: str) -> bool:
    """Whether Python or a framework calls the name implicitly, as with `__eq__` and `_missing_`."""
    return name.startswith("_") and name.endswith("_") and len(name) > 2


def is_private(name: str) -> bool:
    return name.startswith("_") and not is_special(name)


PLAIN_DECORATORS = frozenset(
    [
        *("staticmethod", "classmethod", "property", "cached_property", "setter", "getter", "deleter", "wraps"),
        *("cache", "lru_cache", "contextmanager", "asynccontextmanager", "dataclass", "total_ordering", "final"),
        *("abstractmethod", "overload", "runtime_checkable", "singledispatch", "deprecated", "unique"),
    ]
)


def is_registered(definition: Node) -> bool:
    """Whether a decorator may hand the definition to code that calls it without naming it."""
    return any(name not in PLAIN_DECORATORS for name in decorator_names(definition))


def inherits(scope: Node) -> bool:
    """Whether the scope is a class with a base that may give its members a meaning."""
    return type(scope) is cst.ClassDef and any(
        last_name(base.value) not in ("object", "Generic") for base in scope.bases
    )

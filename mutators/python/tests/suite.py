"""The modules of one commit, and what the names in them stand for."""

import builtins
import posixpath
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import libcst as cst

from mutators.model import Tree
from mutators.python.syntax.nodes import Node, dotted, members
from mutators.python.syntax.queries import (
    assignments,
    first_name,
    keyword_argument,
    reference,
    references,
    scope_statements,
    string_text,
)
from mutators.python.syntax.source import Source, UnreadableError, parse
from mutators.python.tests.naming import folders_up, read_patterns

Origin = Literal["standard", "production", "support", "foreign"]
_MOST_HOPS = 6  # from one module that passes a name on to the next


@dataclass(frozen=True)
class Symbol:
    """What a name stands for, and where that is defined."""

    module: "SuiteModule"
    node: Node  # a function, a class, or the value that is assigned
    owners: tuple[cst.ClassDef, ...] = ()


class SuiteIndex:
    """Finds and parses the Python modules of one commit, on demand."""

    def __init__(self, tree: Tree, project: str, is_test: Callable[[str], bool]) -> None:
        self.tree, self.is_test = tree, is_test
        self.naming = read_patterns(tree, project)
        self._modules: dict[str, SuiteModule | None] = {}
        self._mentions: dict[str, list[str]] = {}

    def module(self, path: str) -> "SuiteModule | None":
        if path not in self._modules:
            data = self.tree.read(path) if path in self._paths else None
            try:
                self._modules[path] = None if data is None else SuiteModule(self, path, parse(data))
            except UnreadableError:
                self._modules[path] = None
        return self._modules[path]

    def mentioning(self, word: str) -> list[str]:
        if word not in self._mentions:
            self._mentions[word] = list(self.tree.mentioning([word]))
        return self._mentions[word]

    def may_be_imported(self, path: str) -> bool:
        """Whether other Python code names the module in this file."""
        stem = posixpath.basename(path.removesuffix(".py").removesuffix("/__init__"))
        others = (other for other in self.mentioning(stem) if other != path and other.endswith(".py"))
        return path.endswith("__init__.py") or any(others)

    def locate(self, name: str, importer: str) -> tuple[str, str] | None:
        """Return the file that holds an imported name, and the rest of the name. Of several, the nearest is taken."""
        parts = name.split(".")
        is_at_root = f"{parts[0]}.py" in self._paths or f"{parts[0]}/__init__.py" in self._paths
        if parts[0] in sys.stdlib_module_names and not is_at_root:
            return None
        for length in range(len(parts), 0, -1):
            if paths := self._importable.get(".".join(parts[:length])):
                nearest = max(paths, key=lambda path: (len(posixpath.commonpath([path, importer])), -len(path)))
                return nearest, ".".join(parts[length:])
        return None

    def files_beside(self, path: str) -> list[str]:
        return [other for other in self._paths if posixpath.dirname(other) == posixpath.dirname(path)]

    @cached_property
    def _paths(self) -> frozenset[str]:
        return frozenset(path for path in self.tree.paths() if path.endswith(".py"))

    @cached_property
    def _importable(self) -> dict[str, list[str]]:
        """The files for each module name. Any folder but a package of production code may be on the import path."""
        names: dict[str, list[str]] = {}
        for path in sorted(self._paths):
            parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
            for start in range(len(parts)):
                if not start or "/".join([*parts[:start], "__init__.py"]) not in self._paths or self.is_test(path):
                    names.setdefault(".".join(parts[start:]), []).append(path)
        return names


class SuiteModule:
    """A parsed module, with the names that it defines and imports."""

    def __init__(self, suite: SuiteIndex, path: str, source: Source) -> None:
        self.suite, self.path, self.source = suite, path, source
        self.names = names_in(source.module)
        self.imports: dict[str, str] = {}  # also those inside functions
        self.star_imports: list[str] = []
        for statement in scope_statements(source.module, enter_definitions=True):
            if type(statement) is cst.Import or type(statement) is cst.ImportFrom:
                self._note_import(statement)

    def qualified(self, name: str) -> str:
        """Expand a name through the imports: `np.array` becomes `numpy.array`."""
        first, dot, rest = name.partition(".")
        return self.imports.get(first, first) + dot + rest

    def decorator_name(self, decorator: Node) -> str:
        """Return the full name of a decorator, with an alias such as `slow = mark.slow` resolved."""
        found = self.find(dotted(decorator))
        if found and isinstance(found.node, cst.Call | cst.Attribute):
            return found.module.qualified(dotted(found.node))
        return self.qualified(dotted(decorator))

    def origin(self, name: str) -> Origin:
        """Tell whose code a global name stands for. "support" is test code, and "foreign" is a third party's."""
        first = first_name(name)
        if first in self.names:
            return "support" if self.suite.is_test(self.path) else "production"
        if first in self.imports:
            return self._origin_of_import(self.qualified(name))
        if hasattr(builtins, first):
            return "standard"
        origins = {self._origin_of_import(star) for star in self.star_imports}
        return origins.pop() if len(origins) == 1 else "foreign"

    def find(self, name: str, in_production: bool = False, hops: int = 0) -> Symbol | None:
        """Return what a global name stands for. For `thing.part` that is the thing, unless the thing is a module."""
        first = first_name(name)
        if first in self.names:
            return Symbol(self, self.names[first])
        if hops >= _MOST_HOPS:
            return None
        candidates = (
            [self.qualified(name)] if first in self.imports else [f"{star}.{name}" for star in self.star_imports]
        )
        for candidate in candidates:
            path, rest = self.suite.locate(candidate, self.path) or ("", "")
            module = self.suite.module(path) if rest and (in_production or self.suite.is_test(path)) else None
            if found := module and module.find(rest, in_production, hops + 1):
                return found
        return None

    def lineage(self, node: Node) -> tuple[list[Symbol], set[str]]:
        """Return a class with its bases in test code, and the full names of its other bases."""
        classes, others = [Symbol(self, node)], set()
        for current in classes:
            for base in getattr(current.node, "bases", ()):
                found = current.module.find(dotted(base.value))
                if not found or type(found.node) is not cst.ClassDef or found == current:
                    others.add(current.module.qualified(dotted(base.value)))
                elif found not in classes:
                    classes.append(found)
        return classes, others - {"object"}

    def members_named(self, node: Node, name: str) -> Iterator[Symbol]:
        """Yield a class's method or attribute of this name, and then those of its bases."""
        for owner in self.lineage(node)[0]:
            if isinstance(owner.node, cst.ClassDef) and (found := names_in(owner.node.body).get(name)):
                yield Symbol(owner.module, found, (owner.node,))

    def fixture(self, name: str, owners: tuple[cst.ClassDef, ...]) -> Symbol | None:
        candidates = [found for owner in reversed(owners) for found in self.members_named(owner, name)]
        conftests = (posixpath.join(folder, "conftest.py") for folder in folders_up(posixpath.dirname(self.path)))
        for module in (self, *map(self.suite.module, conftests)):
            if module and (symbol := module._renamed_fixtures.get(name) or module.find(name)):
                candidates.append(symbol)
        return next((found for found in candidates if is_fixture(found.node)), None)

    @cached_property
    def conditional_names(self) -> frozenset[str]:
        """The module's names that a top-level `if` or `try` mentions, such as an optional import."""
        mentioned: set[str] = set()
        for statement in members(self.source.module):
            is_main_guard = isinstance(statement, cst.If) and "__name__" in references(statement.test)
            if isinstance(statement, cst.If | cst.Try) and not is_main_guard:
                mentioned.update(map(first_name, references(statement)))
        return frozenset(name for name in mentioned if name in self.names or name in self.imports)

    @cached_property
    def _renamed_fixtures(self) -> dict[str, Symbol]:
        return {
            string_text(keyword_argument(decorator.decorator, "name")): Symbol(self, node)
            for node in self.names.values()
            for decorator in getattr(node, "decorators", ())
            if isinstance(decorator.decorator, cst.Call)
        }

    def _origin_of_import(self, name: str) -> Origin:
        if located := self.suite.locate(name, self.path):
            return "support" if self.suite.is_test(located[0]) else "production"
        return "standard" if first_name(name) in sys.stdlib_module_names else "foreign"

    def _note_import(self, statement: cst.Import | cst.ImportFrom) -> None:
        package = ""
        if isinstance(statement, cst.ImportFrom):
            above = self.path.split("/")[: -len(statement.relative)] if statement.relative else []
            package = ".".join(filter(None, [*above, dotted(statement.module)]))
        if isinstance(statement.names, cst.ImportStar):
            self.star_imports.append(package)
            return
        for alias in statement.names:
            name = dotted(alias.name) if alias.asname or package else first_name(dotted(alias.name))
            self.imports.setdefault(dotted(alias.asname.name) if alias.asname else name, f"{package}.{name}".strip("."))


@lru_cache(maxsize=1024)
def names_in(block: Node) -> dict[str, Node]:
    """Return the last definition or value of each name in a module or class."""
    names: dict[str, Node] = {}
    for statement in scope_statements(block):
        if type(statement) is cst.FunctionDef or type(statement) is cst.ClassDef:
            names[statement.name.value] = statement
        names |= {reference(target): value for target, value in assignments(statement) if type(target) is cst.Name}
    return names


def is_fixture(node: Node) -> bool:
    """Whether a decorator makes the function a fixture, unlike one that asks for fixtures, as `usefixtures` does."""
    if type(node) is not cst.FunctionDef:
        return False
    names = [dotted(decorator.decorator).split(".") for decorator in node.decorators]
    makers = [name[-1] for name in names if name[-1].endswith("fixture") and "mark" not in name]
    if node.name.value.startswith("test"):
        return "fixture" in makers or "yield_fixture" in makers
    return bool(makers)

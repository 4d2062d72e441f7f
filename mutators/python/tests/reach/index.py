"""The outlines of one commit's modules, and what a name in one of them stands for."""

import ast
import posixpath
import re
from functools import cache, cached_property

from mutators.model import Sources
from mutators.python.tests.reach.outline import IMPORTS, Definition, Outline, imported_names, parse_tree, root
from mutators.python.tests.suite import SuiteIndex

Target = Definition | str  # a definition, or the path of a module

# These two only choose the files to parse. The first finds decorators, base classes, and calls or stores in the margin.
_MAY_REGISTER = re.compile(rb"\n(?:[ \t]*(?:@[\w.]+|class \w+)(?:\([^)]*)?|[\w.]+(?:\([^)]*|\[|\.\w+ =))")
_ALIAS = re.compile(rb" as (\w+)")
_WORD = re.compile(rb"\w+")


class OutlineIndex:
    """Parses the modules at head, on demand."""

    def __init__(self, sources: Sources) -> None:
        self.tree, self.is_test = sources.head, cache(sources.is_test)
        suite = SuiteIndex(sources.head, sources.project, self.is_test)
        self.naming, self._locate = suite.naming, cache(suite.locate)
        self.paths = frozenset(path for path in self.tree.paths() if path.endswith(".py"))
        self._outlines: dict[str, Outline | None] = {}
        self._derived_in = cache(self._read_derived)
        self._resolving: set[tuple[Outline, str]] = set()
        self._lineages: dict[Definition, tuple[list[Definition], set[str]]] = {}

    def outline(self, path: str) -> Outline | None:
        """Return None for a file that is not there or cannot be read."""
        if path not in self._outlines:
            data = self.tree.read(path) if path in self.paths else None
            tree = None if data is None else parse_tree(data)
            self._outlines[path] = Outline(path, tree) if tree else None
        return self._outlines[path]

    def resolve(self, module: Outline, name: str) -> list[Target]:
        """Return what a global dotted name may stand for, and the imports that pass it on."""
        first, dot, rest = name.partition(".")
        if (module, first) in self._resolving:  # two modules may import a name from each other
            return []
        self._resolving.add((module, first))
        found: list[Target] = []
        for binding in module.bindings.get(first, ()):
            found.append(binding)
            for full_name in binding.imports.get(first, ()):
                found += self.imported(full_name + dot + rest, module.path)
        for star in module.bindings.get("*", ()):
            for full_name in star.imports.get("*", ()):
                source = self.path_of(full_name, module.path)
                if source and (passed_on := self._in_module(source, name)):
                    found += [star, *passed_on]
        self._resolving.remove((module, first))
        return list(dict.fromkeys(found))

    def imported(self, name: str, importer: str) -> list[Target]:
        """Return what a full dotted name may stand for."""
        parts = name.split(".")
        found: list[Target] = []
        # `pkg.parse` may be both a module and a function that the package takes from it.
        for length in range(len(parts), 0, -1):
            if path := self.path_of(".".join(parts[:length]), importer):
                if length == len(parts):
                    found.append(path)
                elif members := self._in_module(path, ".".join(parts[length:])):
                    return found + members
                elif not found and (module := self.outline(path)):
                    found += module.bindings.get("__getattr__", ())
        return found

    def _in_module(self, path: str, name: str) -> list[Target]:
        """A module that cannot be read stands for all that is in it."""
        module = self.outline(path)
        return self.resolve(module, name) if module else [path]

    def path_of(self, module_name: str, importer: str) -> str | None:
        path, rest = self._locate(module_name, importer) or (None, "")
        return None if rest else path

    def definitions(self, module: Outline, name: str) -> list[Definition]:
        """Return the statements, other than imports, that define a global dotted name or the object that has it."""
        found = (target for target in self.resolve(module, name) if isinstance(target, Definition))
        return [definition for definition in found if not isinstance(definition.node, IMPORTS)]

    def full_names(self, module: Outline, name: str) -> set[str]:
        """Expand a name through the module's imports: `np.array` becomes `numpy.array`."""
        first, dot, rest = name.partition(".")
        if first not in module.bindings:
            stars = [full for star in module.bindings.get("*", ()) for full in star.imports.get("*", ())]
            return {name, *(f"{star}.{name}" for star in stars)}
        return {full + dot + rest for binding in module.bindings[first] for full in binding.imports.get(first, ())}

    def lineage(self, definition: Definition) -> tuple[list[Definition], set[str]]:
        """Return a class with its bases in the repository, and the full names of its other bases."""
        if definition not in self._lineages:
            classes, others = [definition], set()
            for current in classes:
                for name in map(root, getattr(current.node, "bases", ())):
                    found = [base for base in self.definitions(current.module, name) if base is not current]
                    classes += [base for base in found if base not in classes]
                    if not found or not all(isinstance(base.node, ast.ClassDef) for base in found):
                        others |= self.full_names(current.module, name) or {name}
            self._lineages[definition] = classes, others
        return self._lineages[definition]

    def heirs(self, base: Definition) -> list[Definition]:
        """Return the classes that inherit from this one, directly or not."""
        found = [base]
        for current in found:
            for path in {current.module.path, *self.may_register_with(current.name)}:
                found += [heir for heir in self._derived_in(path).get(current, ()) if heir not in found]
        return found[1:]

    def _read_derived(self, path: str) -> dict[Definition, list[Definition]]:
        """Return a module's classes by each of their direct bases."""
        module = self.outline(path)
        found: dict[Definition, list[Definition]] = {}
        for statement in module.statements if module else ():
            for name in map(root, getattr(statement.node, "bases", ())):
                for base in self.definitions(statement.module, name):
                    found.setdefault(base, []).append(statement)
        return found

    def may_register_with(self, name: str) -> list[str]:
        """List the files that may use this name in a decorator, as a base class, or in a call at their top level."""
        return self._registering_words.get(name.encode(), [])

    @cached_property
    def _registering_words(self) -> dict[bytes, list[str]]:
        files: dict[bytes, list[str]] = {}
        self.tree.load(self.paths)
        for path in self.paths:
            data = b"\n" + (self.tree.read(path) or b"")
            words = set(_WORD.findall(b" ".join(_MAY_REGISTER.findall(data))))
            for alias in _ALIAS.finditer(data):
                if alias[1] in words:
                    words.update(_WORD.findall(data[data.rfind(b" ", 0, alias.start()) : alias.start()]))
            for word in words:
                files.setdefault(word, []).append(path)
        return files

    @cached_property
    def modules_by_folder(self) -> dict[str, dict[str, str]]:
        """The paths of each folder's modules and packages, by their names."""
        found: dict[str, dict[str, str]] = {}
        for path in self.paths:
            folder, name = posixpath.split(path.removesuffix(".py").removesuffix("/__init__"))
            found.setdefault(folder, {})[name] = path
        return found

    def is_imported(self, path: str) -> bool:
        """Whether any other module imports this one."""
        stem = posixpath.basename(path.removesuffix(".py").removesuffix("/__init__"))
        for importer in self.paths.intersection(self.tree.mentioning([stem])) - {path}:
            module = self.outline(importer)
            for node in ast.walk(module.tree) if module else ():
                if isinstance(node, IMPORTS):
                    names = [full_name for _, full_name in imported_names(node, importer)]
                    if isinstance(node, ast.Import):
                        names = [alias.name for alias in node.names]
                    if any(path in self.imported(name, importer) for name in names):
                        return True
        return False

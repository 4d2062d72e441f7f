"""The declarations of every package at head, parsed as they are asked for."""

import posixpath
from functools import cached_property

from mutators.go.syntax.declarations import Declaration, declarations
from mutators.go.syntax.imports import module_setting
from mutators.go.syntax.nodes import contains
from mutators.go.syntax.source import Source
from mutators.go.tests.ginkgo.specs import Spec, specs_in
from mutators.model import Tree


class Package:
    """One folder's Go files for every platform, its tests included."""

    def __init__(self, sources: list[Source]) -> None:
        self.sources = {source.path: source for source in sources}
        self.declarations = [declaration for source in sources for declaration in declarations(source)]
        self.named: dict[str, list[Declaration]] = {}
        self.methods: dict[str, list[Declaration]] = {}  # by the name of their type
        for declaration in self.declarations:
            if declaration.receiver:
                self.methods.setdefault(declaration.receiver, []).append(declaration)
            else:
                for name in declaration.names:
                    self.named.setdefault(name, []).append(declaration)


class PackageIndex:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._packages: dict[str, Package] = {}
        self.files: dict[str, list[str]] = {}  # by folder
        for path in tree.paths():
            if path.endswith(".go"):
                self.files.setdefault(posixpath.dirname(path), []).append(path)

    def package(self, folder: str) -> Package:
        if folder not in self._packages:
            paths = self.files.get(folder, [])
            self._tree.load(paths)
            self._packages[folder] = Package([Source(path, self._tree.read(path) or b"") for path in paths])
        return self._packages[folder]

    def definitions(self, test: str) -> list[Declaration]:
        """Return the function or method that a test's id names. A subtest or a spec counts as the one around it."""
        path, _, name = test.partition("::")
        dotted = name.partition("/")[0].replace("::", ".")
        found = self.package(posixpath.dirname(path)).declarations
        if spec := self.spec(test):
            return [outer for outer in found if outer.source is spec.source and contains(outer.node, spec.call)]
        return [function for function in found if function.dotted == dotted and function.source.path == path]

    def spec(self, test: str) -> Spec | None:
        path = test.partition("::")[0]
        source = self.package(posixpath.dirname(path)).sources.get(path)
        return next((spec for spec in specs_in(source) if spec.id == test), None) if source else None

    def folder_of(self, import_path: str) -> str | None:
        """Return the folder of an imported package, or None if no module of the repository has it."""
        for module, root in self._modules:
            if f"{import_path}/".startswith(f"{module}/"):
                folder = posixpath.join(root, import_path[len(module) + 1 :]).rstrip("/")
                if folder in self.files:
                    return folder
        return None

    @cached_property
    def _modules(self) -> list[tuple[str, str]]:
        """Each module's path and folder, an inner module before the one around it."""
        roots = [posixpath.dirname(path) for path in self._tree.paths() if posixpath.basename(path) == "go.mod"]
        return sorted(((module_setting(self._tree, root, "module"), root) for root in roots), reverse=True)

"""The package that a test belongs to, read only as far as a question needs."""

import posixpath
import re
from collections.abc import Sequence
from functools import cached_property

from mutators.go.syntax.declarations import Declaration, declarations
from mutators.go.syntax.imports import module_setting
from mutators.go.syntax.source import Source
from mutators.model import Sources


class PackageUnderTest:
    """One folder's Go files at head. A file is parsed only when a name that it mentions is asked for."""

    def __init__(self, sources: Sources, folder: str, base: Sequence[Source] | None = None) -> None:
        """With `base`, the changed files as they were, it is the folder at the merge base."""
        self._sources, self._folder, self._base = sources, folder, base
        self._parsed: dict[str, list[Declaration]] = {}
        self._found: dict[str, list[Declaration]] = {}
        self._with_method: dict[str, list[PackageUnderTest]] = {}
        self._imported: dict[str, PackageUnderTest] = {}

    @cached_property
    def _files(self) -> dict[str, bytes]:
        tree = self._sources.head
        paths = [path for path in tree.paths() if path.endswith(".go") and posixpath.dirname(path) == self._folder]
        tree.load(paths)
        files = {path: tree.read(path) or b"" for path in paths}
        if self._base is None:
            return files
        for file in (*self._sources.tests, *self._sources.production):
            files.pop(file.path, None)
        return files | {old.path: old.data for old in self._base if posixpath.dirname(old.path) == self._folder}

    def users(self, name: str) -> list[Declaration]:
        """Return the declarations whose code has a name in it. A comment or a string is no use of it."""
        paths = (path for path, data in self._files.items() if name.encode() in data)
        return [declaration for path in paths for declaration in self._parse(path) if name in declaration.identifiers]

    def declared(self, name: str) -> list[Declaration]:
        """Return the declarations of a name, methods included, in tests and in production code."""
        if name not in self._found:
            self._found[name] = []
            for path, data in self._files.items():
                if name.encode() in data:
                    self._found[name] += [declaration for declaration in self._parse(path) if name in declaration.names]
        return self._found[name]

    def _parse(self, path: str) -> list[Declaration]:
        if path not in self._parsed:
            self._parsed[path] = list(declarations(Source(path, self._files[path])))
        return self._parsed[path]

    def helpers(self, name: str, is_method: bool) -> list[Declaration]:
        """Return the functions, methods or variables of this name that test code declares."""
        found = (
            helper for helper in self.declared(name) if bool(helper.receiver) == is_method and helper.keyword != "type"
        )
        return [helper for helper in found if self._sources.is_test(helper.source.path)]

    def imported(self, path: str) -> "PackageUnderTest | None":
        """Return the package at an import path, if it is in the same module."""
        module = module_setting(self._sources.head, self._sources.project, "module")
        if not f"{path}/".startswith(f"{module}/"):
            return None
        folder = posixpath.join(self._sources.project, path[len(module) + 1 :]).rstrip("/")
        return self._imported.setdefault(folder, PackageUnderTest(self._sources, folder))

    def beside(self, declaration: Declaration) -> "PackageUnderTest":
        """Return the package that holds a declaration of this module."""
        if declaration.folder == self._folder:
            return self
        return self._imported.setdefault(declaration.folder, PackageUnderTest(self._sources, declaration.folder))

    def with_method(self, name: str) -> list["PackageUnderTest"]:
        """Return the repository's packages, outside `vendor`, that declare a method of this name."""
        if name not in self._with_method:
            head, header = self._sources.head, re.compile(rb"(?m)^func \(.*\) " + name.encode() + rb"\(")
            paths = [path for path in head.mentioning([name]) if path.endswith(".go") and "/vendor/" not in f"/{path}"]
            folders = {posixpath.dirname(path) for path in paths if header.search(head.read(path) or b"")}
            self._with_method[name] = [PackageUnderTest(self._sources, folder) for folder in sorted(folders)]
        return self._with_method[name]

    def is_production_function(self, source: Source, name: str) -> bool:
        """Whether a call's dotted name, in this file, is that of a function in the module's production code."""
        owner, _, function = name.rpartition(".")
        paths = [imported.path for imported in source.imports if imported.name == owner]
        if owner and not paths:
            return False
        package = self.imported(paths[0]) if paths else self
        found = package.declared(function) if package else []
        return any(own.is_function and not own.receiver and not self._sources.is_test(own.source.path) for own in found)

    def has_go(self, minor: int) -> bool:
        """Whether the module's language version is at least this release of Go 1."""
        version = module_setting(self._sources.head, self._sources.project, "go")
        return [int(number) for number in re.findall(r"\d+", version)[:2]] >= [1, minor]

    @cached_property
    def has_clone(self) -> bool:
        """Whether the module's Go version has the `maps` and `slices` packages."""
        return self.has_go(21)

"""The package that a test belongs to, read only as far as a question needs."""

import posixpath
import re
from functools import cached_property

from mutators.go.syntax.declarations import Declaration, declarations
from mutators.go.syntax.imports import module_setting
from mutators.go.syntax.source import Source
from mutators.model import Sources, Tree


class Package:
    def __init__(self, sources: Sources, folder: str) -> None:
        self._sources, self._folder = sources, folder
        self._parsed: dict[str, list[Declaration]] = {}
        self._found: dict[str, list[Declaration]] = {}

    @cached_property
    def _files(self) -> dict[str, bytes]:
        return self._read(self._sources.head)

    def _read(self, tree: Tree) -> dict[str, bytes]:
        paths = (path for path in tree.paths() if path.endswith(".go") and posixpath.dirname(path) == self._folder)
        return {path: tree.read(path) or b"" for path in paths}

    def declared(self, name: str) -> list[Declaration]:
        """The declarations of a name, methods included, in tests and in production code."""
        if name not in self._found:
            paths = [path for path, data in self._files.items() if name.encode() in data]
            for path in paths:
                if path not in self._parsed:
                    self._parsed[path] = list(declarations(Source(path, self._files[path])))
            self._found[name] = [each for path in paths for each in self._parsed[path] if name in each.names]
        return self._found[name]

    def helpers(self, name: str, is_method: bool) -> list[Declaration]:
        found = (each for each in self.declared(name) if bool(each.receiver) == is_method and each.keyword != "type")
        return [each for each in found if self._sources.is_test(each.source.path)]

    def imported(self, path: str) -> "Package | None":
        """Another package of the same module."""
        module = module_setting(self._sources.head, self._sources.project, "module")
        if not f"{path}/".startswith(f"{module}/"):
            return None
        return Package(self._sources, posixpath.join(self._sources.project, path[len(module) + 1 :]).rstrip("/"))

    def mentions(self, name: str) -> int:
        return _count(name, self._files)

    def mentions_at_base(self, name: str) -> int:
        return _count(name, self._read(self._sources.base))

    @cached_property
    def has_clone(self) -> bool:
        """Whether the module's Go version has the `maps` and `slices` packages."""
        version = module_setting(self._sources.head, self._sources.project, "go")
        return [int(each) for each in re.findall(r"\d+", version)[:2]] >= [1, 21]


def _count(name: str, files: dict[str, bytes]) -> int:
    """How often a name stands in code. A doc comment begins with it, and is no use of it."""
    word = re.compile(rb"\b" + re.escape(name.encode()) + rb"\b")
    return sum(len(word.findall(re.sub(rb"(?m)^\s*//.*", b"", data))) for data in files.values())

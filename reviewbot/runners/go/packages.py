"""Lists a module's packages with `go list`, and tells which of them a file can matter to."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reviewbot.change.copy import Copy
from reviewbot.model.ids import TestId, file_of
from reviewbot.runners.go.toolchain import Toolchain, cannot_start, json_objects

_FIELDS = (
    "ImportPath,Dir,Name,Standard,ForTest,DepOnly,Imports,TestImports,XTestImports,"
    "GoFiles,CgoFiles,TestGoFiles,XTestGoFiles"
)
_STARTS_PROCESSES = re.compile(r"os/exec|.*/(testscript|gexec|icmd|scripttest|go/packages)")
_BUILDS_GO = re.compile(rb'"(go|make)"|"go (build|run|install|test)|\.sh"|gexec\.GoBuild|(?i:\bgo(bin|tool|cmd))')
_BUILDS_ANYTHING = re.compile(rb'"make"|\.sh"|/\.\.\."|(?i:\bgo\w*)\W+(run|test|vet)\b|"go\.mod"')
_COMMENT = re.compile(rb"^\s*//.*|^/\*(?s:.*?)\*/", re.MULTILINE)
_STARTS_ITSELF = re.compile(rb"os\.Args\[0\]|os\.Executable|/proc/self/exe|testscript\.")


@dataclass(frozen=True)
class GoPackage:
    import_path: str
    folder: str  # from the repository's root
    files: tuple[str, ...]  # from the repository's root too
    test_files: tuple[str, ...]
    runs_untraced: bool  # its tests or their helpers may run the module's code in a child process, which no probe sees
    build_code: bytes = field(repr=False, compare=False)  # their source, if they may even compile the module

    @property
    def id(self) -> TestId:
        """This id stands for all its tests when they fail as a whole."""
        return (*self.test_files, *self.files, self.folder)[0]


class GoModule:
    def __init__(self, toolchain: Toolchain, copy: Copy) -> None:
        done = toolchain.go(copy, "list", ["-e", "-test", "-deps", f"-json={_FIELDS}", "./..."])
        if done.status != 0:
            raise cannot_start(done.output)
        self._root = toolchain.root(copy)
        self._nodes = {node["ImportPath"]: node for node in json_objects(done.output)}
        self._importers = defaultdict[str, list[str]](list)
        for name, node in self._nodes.items():
            for imported in node.get("Imports", ()):
                self._importers[imported].append(name)
        self._folders = {name: self._folder(node) for name, node in self._nodes.items()}
        self.names: Mapping[str, str] = {name: node["Name"] for name, node in self._nodes.items() if "Name" in node}
        own = [node for node in self._nodes.values() if self._is_own(node)]
        self.packages = {package.folder: package for package in map(self._package, own)}
        if not self.packages:
            raise cannot_start(done.output)
        self.compiled = frozenset(
            path
            for node in self._nodes.values()
            if self._folders[node["ImportPath"]] is not None
            for path in self._paths(node, "GoFiles", "CgoFiles")
        )

    @property
    def foreign_files(self) -> list[Path]:
        """These are the source files that are compiled from beyond the repository."""
        nodes = [node for name, node in self._nodes.items() if self._folders[name] is None and not node.get("Standard")]
        return [Path(node["Dir"], name) for node in nodes for name in node.get("GoFiles", ())]

    def linked_into(self, packages: Iterable[GoPackage]) -> set[str]:
        """Return the repository's files, other than tests, that are compiled into these packages' test binaries."""
        binaries = [f"{package.import_path}.test" for package in packages]
        linked = _closure(binaries, self._local_imports).difference(binaries)
        paths = {path for name in linked for path in self._paths(self._nodes[name], "GoFiles", "CgoFiles")}
        return {path for path in paths if not path.endswith("_test.go")}

    def path_of_frame(self, file: str) -> str | None:
        """Return the path of a file that a stack trace names, if it belongs to one of the packages."""
        folder, name = posixpath.split(file)
        for package in self.packages.values():
            # With -trimpath, a trace has the import path in place of the folder.
            if folder == package.import_path or Path(folder) == self._root / package.folder:
                return posixpath.join(package.folder, name)
        return None

    def is_test_code(self, path: str) -> bool:
        """Tell whether a file of one of the packages holds tests, or helpers that are written for them."""
        node = self._nodes[self.packages[posixpath.dirname(path)].import_path]
        return path.endswith("_test.go") or "testing" in node.get("Imports", ())

    def import_path(self, project: str, folder: str) -> str:
        """Return the import path of a folder that is directly in the module's own."""
        some = next(iter(self.packages.values()))
        below = some.folder.removeprefix(project).strip("/")
        return posixpath.join(some.import_path.removesuffix(below), folder)

    def package_of(self, test: TestId) -> GoPackage | None:
        return self.packages.get(posixpath.dirname(file_of(test)))

    def affected_by(self, paths: Collection[str]) -> list[GoPackage]:
        """List the packages whose tests can tell if these files change, the files' own packages first."""
        if not all(path.endswith(".go") for path in paths):
            return list(self.packages.values())  # any test may open such a file
        own = {posixpath.dirname(path) for path in paths}
        built = {posixpath.dirname(path) for path in paths if not path.endswith("_test.go")}
        changed = [name for name, folder in self._folders.items() if folder in built]
        folders = own | {
            self._folders[name]
            for name in _closure(changed, self._importers.__getitem__)
            # A package that is only recompiled for another's tests is not tested there.
            if not self._nodes[name].get("ForTest")
        }
        programs = [
            package for package in self.packages.values() if package.folder in folders and self._is_program(package)
        ]
        found = [
            package
            for package in self.packages.values()
            if package.folder in folders or (built and _may_build(package.build_code, programs))
        ]
        return sorted(found, key=lambda package: package.folder not in own)

    def _is_program(self, package: GoPackage) -> bool:
        return self.names.get(package.import_path) == "main"

    def _is_own(self, node: Mapping[str, Any]) -> bool:
        name = node["ImportPath"]
        is_main_of_tests = name.endswith(".test") and self._folders.get(name[:-5]) == self._folders[name]
        return self._folders[name] is not None and not (node.get("DepOnly") or node.get("ForTest") or is_main_of_tests)

    def _folder(self, node: Mapping[str, Any]) -> str | None:
        folder = Path(node.get("Dir", ""))
        return "/".join(folder.relative_to(self._root).parts) if folder.is_relative_to(self._root) else None

    def _paths(self, node: Mapping[str, Any], *keys: str) -> tuple[str, ...]:
        folder = self._folders[node["ImportPath"]] or ""
        return tuple(posixpath.join(folder, name) for key in keys for name in node.get(key, ()))

    def _package(self, node: Mapping[str, Any]) -> GoPackage:
        name = node["ImportPath"]
        test_files = self._paths(node, "TestGoFiles", "XTestGoFiles")
        production = {self._folders[imported] for imported in _closure([name], self._local_imports)}
        helpers = [imported for imported in _closure([f"{name}.test"], self._local_imports) if imported in self._nodes]
        spawners = [
            path
            for helper in helpers
            if self._folders[helper] not in production and _starts_processes(self._nodes[helper], "Imports")
            for path in self._paths(self._nodes[helper], "GoFiles")
        ]
        if _starts_processes(node, "TestImports", "XTestImports"):
            spawners += test_files
        text = _COMMENT.sub(b"", b"\n".join((self._root / path).read_bytes() for path in spawners))
        builds_go = bool(_BUILDS_GO.search(text))
        runs_untraced = builds_go or bool(_STARTS_ITSELF.search(text))
        files = self._paths(node, "GoFiles", "CgoFiles")
        return GoPackage(name, self._folders[name] or "", files, test_files, runs_untraced, text if builds_go else b"")

    def _local_imports(self, name: str) -> list[str]:
        imports = self._nodes.get(name, {}).get("Imports", ())
        folders = {imported: self._folders.get(imported) for imported in imports}
        return [imported for imported, folder in folders.items() if folder is not None and "vendor/" not in folder]


def _may_build(build_code: bytes, programs: Collection[GoPackage]) -> bool:
    """Tell whether tests with this source may compile one of these programs."""
    names = (posixpath.basename(program.folder).encode() for program in programs)
    return bool(build_code and (_BUILDS_ANYTHING.search(build_code) or any(name in build_code for name in names)))


def _starts_processes(node: Mapping[str, Any], *keys: str) -> bool:
    return any(_STARTS_PROCESSES.fullmatch(imported) for key in keys for imported in node.get(key, ()))


def _closure(start: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    pending = list(start)
    found = set(pending)
    while pending:
        new = set(neighbours(pending.pop())) - found
        found |= new
        pending += new
    return found

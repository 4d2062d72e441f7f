"""Lists one module's packages with `go list`, and tells what each of them imports."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mutators.go.tests.ginkgo.specs import is_ginkgo
from reviewbot.change.copy import Copy
from reviewbot.model.ids import TestId
from reviewbot.runners.go.modules import GoModule
from reviewbot.runners.go.toolchain import Toolchain, cannot_start, json_objects

_FIELDS = (
    "ImportPath,Dir,Name,Standard,ForTest,DepOnly,Imports,TestImports,XTestImports,"
    "GoFiles,CgoFiles,TestGoFiles,XTestGoFiles"
)
_STARTS_PROCESSES = re.compile(r"os/exec|.*/(testscript|gexec|icmd|scripttest|go/packages)")
_BUILDS_GO = re.compile(
    rb'"go"(?!,\s*"(version|env)")|"make"|"go (build|run|install|test)|\.sh"|gexec\.GoBuild|(?i:\bgo(bin|tool|cmd))'
)
_COMMENT = re.compile(rb"^\s*//.*|^/\*(?s:.*?)\*/", re.MULTILINE)


@dataclass(frozen=True)
class GoPackage:
    import_path: str
    name: str
    module: GoModule
    folder: str  # from the repository's root
    files: tuple[str, ...]  # from the repository's root too
    test_files: tuple[str, ...]
    is_program: bool
    is_test_helper: bool  # it imports `testing`, and not only in its tests
    has_specs: bool  # its tests import Ginkgo 2
    starts_processes: bool  # some code of the repository that is in its test binary may do so
    build_code: bytes = field(repr=False, compare=False)  # the source of its tests, if they seem to compile Go code

    @property
    def id(self) -> TestId:
        """This id stands for all its tests when they fail as a whole."""
        return (*self.test_files, *self.files, self.folder)[0]


class Listing:
    """Each module has a listing of its own, since one import path may mean different code in two modules."""

    def __init__(self, toolchain: Toolchain, copy: Copy, module: GoModule) -> None:
        done = toolchain.go(copy, module, "list", ["-e", "-test", "-deps", f"-json={_FIELDS}", "./..."])
        if done.status != 0:
            raise cannot_start(done.output)
        self.module, self.output = module, done.output
        self._root = toolchain.root(copy)
        self._nodes = {node["ImportPath"]: node for node in json_objects(done.output)}
        self._importers = defaultdict[str, list[str]](list)
        for name, node in self._nodes.items():
            for imported in node.get("Imports", ()):
                self._importers[imported].append(name)
        self._folders = {name: self._folder(node) for name, node in self._nodes.items()}
        self.names: Mapping[str, str] = {name: node["Name"] for name, node in self._nodes.items() if "Name" in node}
        self.packages = [self._package(node) for node in self._nodes.values() if self._is_own(node)]

    @property
    def compiled(self) -> set[str]:
        """These are the repository's files that some package or test binary of the module is built from."""
        return self._sources(name for name, folder in self._folders.items() if folder is not None)

    @property
    def foreign_files(self) -> list[Path]:
        """These are the source files that are compiled from beyond the repository."""
        nodes = [node for name, node in self._nodes.items() if self._folders[name] is None and not node.get("Standard")]
        return [Path(node["Dir"], name) for node in nodes for name in node.get("GoFiles", ())]

    def is_of_repository(self, import_path: str) -> bool:
        folder = self._folders.get(import_path)
        return folder is not None and "vendor/" not in folder

    def files_of_dependency(self, import_path: str) -> list[Path]:
        """Return the source files of a package, or none for one that is unknown or of the standard library."""
        node = self._nodes.get(import_path, {"Standard": True})
        names = () if node.get("Standard") else (*node.get("GoFiles", ()), *node.get("CgoFiles", ()))
        return [Path(node["Dir"], name) for name in names]

    def linked_into(self, package: GoPackage) -> set[str]:
        """Return the repository's files, other than tests, that are compiled into a package's test binary."""
        return {path for path in self._sources(self._in_binary(package.import_path)) if not path.endswith("_test.go")}

    def importing(self, folders: Collection[str]) -> list[GoPackage]:
        """List the module's packages that are in these folders, or import one, at any depth or in their tests."""
        start = [name for name, folder in self._folders.items() if folder in folders]
        found = {
            self._folders[name]
            for name in _closure(start, self._importers.__getitem__)
            # A package that is only recompiled for another's tests is not tested there.
            if not self._nodes[name].get("ForTest")
        }
        return [package for package in self.packages if package.folder in found]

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

    def _sources(self, names: Iterable[str]) -> set[str]:
        return {path for name in names for path in self._paths(self._nodes[name], "GoFiles", "CgoFiles")}

    def _package(self, node: Mapping[str, Any]) -> GoPackage:
        name = node["ImportPath"]
        test_files = self._paths(node, "TestGoFiles", "XTestGoFiles")
        production = {self._folders[imported] for imported in _closure([name], self._local_imports)}
        starters = [linked for linked in self._in_binary(name) if _starts_processes(self._nodes[linked], "Imports")]
        spawners = self._sources(starter for starter in starters if self._folders[starter] not in production)
        if _starts_processes(node, "TestImports", "XTestImports"):
            spawners.update(test_files)
        text = _COMMENT.sub(b"", b"\n".join((self._root / path).read_bytes() for path in sorted(spawners)))
        return GoPackage(
            import_path=name,
            name=node.get("Name", ""),
            module=self.module,
            folder=self._folders[name] or "",
            files=self._paths(node, "GoFiles", "CgoFiles"),
            test_files=test_files,
            is_program=node.get("Name") == "main",
            is_test_helper="testing" in node.get("Imports", ()),
            has_specs=any(map(is_ginkgo, (*node.get("TestImports", ()), *node.get("XTestImports", ())))),
            starts_processes=bool(starters),
            build_code=text if _BUILDS_GO.search(text) else b"",
        )

    def _in_binary(self, name: str) -> set[str]:
        """Return the repository's packages that are linked into a package's test binary."""
        return _closure(self._local_imports(f"{name}.test"), self._local_imports)

    def _local_imports(self, name: str) -> list[str]:
        return list(filter(self.is_of_repository, self._nodes.get(name, {}).get("Imports", ())))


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

"""Which declarations a test may run, going by the names that it and they use.

No types are known. A method is taken to run when a test reaches both its type and its name after a dot.
"""

import posixpath
from collections.abc import Collection, Hashable, Iterator, Mapping
from functools import cache
from typing import Literal, NamedTuple

from tree_sitter import Node

from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.imports import is_standard, named_imports, seems_used
from mutators.go.syntax.nodes import STRINGS, arguments, callee
from mutators.go.syntax.source import Source, find, walk
from mutators.go.tests.collection import in_test_file
from mutators.go.tests.index import PackageIndex
from mutators.model import Lines, Sources
from mutators.reaching import EVERYTHING, Edge, spans_reached

# The standard library and the usual encoders call these through their interfaces.
_INTERFACE_METHODS = (
    *("String", "GoString", "Format", "Error", "Unwrap", "Is", "As", "Len", "Less", "Swap", "Push", "Pop", "Set"),
    *("Read", "ReadAt", "ReadByte", "ReadDir", "ReadFrom", "Write", "WriteAt", "WriteHeader", "WriteString", "WriteTo"),
    *("Close", "Flush", "Seek", "Open", "Stat", "Scan", "Value", "ServeHTTP", "RoundTrip", "Header", "Accept"),
    *("Deadline", "Done", "Err", "Timeout", "IsZero", "Equal", "Enabled", "Handle", "LogValue", "Visit"),
)
_ENCODING_METHODS = ("Marshal", "Unmarshal", "Gob")
_TEST_PREFIXES = ("Test", "Fuzz", "Example")
_BUILDERS = ("go", "make", "sh", "bash")


class _Fact(NamedTuple):
    """A node of the graph that is no declaration."""

    kind: Literal[
        "selected",  # this name stands after a dot
        "loaded",  # the package in this folder is initialised
        "tested",  # its test binary starts
        "suites",  # a test function runs, which may run every method of a suite
    ]
    name: str = ""


def may_reach(sources: Sources, tests: Collection[str], spans: Collection[Lines]) -> Mapping[str, frozenset[Lines]]:
    graph = _Graph(sources)
    starts = {test: graph.start(test) for test in tests}
    return spans_reached(starts, {span: graph.holders(span) for span in spans}, graph.edges)


class _Graph:
    def __init__(self, sources: Sources) -> None:
        self._index, self._is_test = PackageIndex(sources.head), sources.is_test
        self._imports = cache(self._read_imports)

    def start(self, test: str) -> list[Hashable]:
        """Return the nodes that `go test` itself reaches. A bare path stands for all the tests of its package."""
        path, _, name = test.partition("::")
        folder = posixpath.dirname(path) if path.endswith(".go") else path
        in_tests = [found for found in self._index.package(folder).declarations if in_test_file(found)]
        own = [found for found in in_tests if found.name.startswith(_TEST_PREFIXES)]
        if name:
            own = self._index.definitions(test)
        if not own or any(found.source.root.has_error for found in own):
            return [EVERYTHING]
        nodes: list[Hashable] = [*own, _Fact("tested", folder)]
        if name and own[0].receiver:  # the function that runs its suite fills in the suite's fields
            runners = (found for found in in_tests if not found.receiver and found.name.startswith("Test"))
            return [*nodes, *(runner for runner in runners if own[0].receiver in runner.identifiers)]
        return [*nodes, _Fact("suites")]

    def holders(self, span: Lines) -> list[Hashable]:
        folder = posixpath.dirname(span.path)
        package = self._index.package(folder)
        if span.path not in package.sources:
            return []
        in_file = [found for found in package.declarations if found.source.path == span.path]
        holders: list[Hashable] = [found for found in in_file if found.source.lines(found.node).overlaps(span)]
        return holders or [_Fact("loaded", folder)]

    def edges(self, node: Hashable) -> Iterator[Edge]:
        if isinstance(node, Declaration):
            yield Edge(_Fact("loaded", node.folder))
            yield from self._of_names(node)
            if node.keyword == "type":
                yield from self._of_methods(node)
        elif isinstance(node, _Fact) and node.kind in ("loaded", "tested"):
            yield from self._of_loading(node.name, in_tests=node.kind == "tested")

    def _of_names(self, user: Declaration) -> Iterator[Edge]:
        source, imports = user.source, self._imports(user.source)
        if user.node.has_error:
            yield Edge(EVERYTHING)
        for node in walk(user.node):
            if node.type == "field_identifier" and node.parent and node.parent.type == "selector_expression":
                yield Edge(_Fact("selected", source.text(node)))
            elif node.type == "call_expression" and self._is_test(source.path) and _may_run_the_module(source, node):
                yield Edge(EVERYTHING)
        for node in user.scopes.free:
            name = source.text(node)
            if name == "_" or _is_qualified(node):
                continue
            for folder in (user.folder, *imports.get(".", ())):
                yield from self._edges_to(folder, name, user)
            member = node.next_named_sibling if node.next_sibling and node.next_sibling.type == "." else None
            for folder in imports.get(name, ()) if member else ():
                yield from self._edges_to(folder, source.text(member), user)

    def _edges_to(self, folder: str, name: str, user: Declaration) -> Iterator[Edge]:
        for found in self._index.package(folder).named.get(name, ()):
            if in_test_file(user) or not in_test_file(found):
                yield Edge(found)

    def _of_methods(self, owner: Declaration) -> Iterator[Edge]:
        package = self._index.package(owner.folder)
        # Code outside the repository may call any method of a type that embeds or implements one of its own.
        embedded = [field for field in find(owner.node, "field_declaration") if not field.child_by_field_name("name")]
        is_plugged_in = any(self._has_foreign_type(owner.source, field) for field in embedded) or any(
            owner.name in assertion.identifiers and self._has_foreign_type(assertion.source, assertion.node, True)
            for assertion in package.named.get("_", ())
        )
        for method in package.methods.get(owner.name, ()):
            name, parameters = method.name, method.node.child_by_field_name("parameters") or method.node
            is_callback = is_plugged_in or self._has_foreign_type(method.source, parameters)
            if in_test_file(method) and name.startswith("Test"):
                yield Edge(method, _Fact("suites"))
            elif (
                name in _INTERFACE_METHODS or name.startswith(_ENCODING_METHODS) or (is_callback and name[0].isupper())
            ):
                yield Edge(method)
            else:
                yield Edge(method, _Fact("selected", name))

    def _of_loading(self, folder: str, in_tests: bool) -> Iterator[Edge]:
        package = self._index.package(folder)
        for name in ("init", "TestMain", "_"):
            for found in package.named.get(name, ()):
                if in_test_file(found) != in_tests or found.node.child_by_field_name("type"):
                    continue
                # Ginkgo's `var _ = Describe(...)` only lists specs, for the one test that runs them.
                yield Edge(found, _Fact("selected", "RunSpecs") if in_tests and name == "_" else None)
        for found in package.declarations if in_tests else ():
            if in_test_file(found) and "RunSpecs" in found.identifiers:
                yield Edge(_Fact("selected", "RunSpecs"), found)
        for source in package.sources.values():
            if source.path.endswith("_test.go") == in_tests:
                yield from (Edge(_Fact("loaded", imported)) for imported in self._imports(source).get("_", ()))

    def _has_foreign_type(self, source: Source, node: Node, standard_too: bool = False) -> bool:
        """Whether code names a type of a third party's package."""
        names = {source.field(found, "package") for found in find(node, "qualified_type")}
        paths = (imported.path for name, imported in named_imports(source).items() if name in names) if names else ()
        return any(self._index.folder_of(path) is None and (standard_too or not is_standard(path)) for path in paths)

    def _read_imports(self, source: Source) -> dict[str, list[str]]:
        """Return the folders of the repository's packages that a file imports, by the name that it gives them."""
        guessed = {imported.path: name for name, imported in named_imports(source).items()}
        found: dict[str, list[str]] = {}
        for imported in source.imports:
            if (folder := self._index.folder_of(imported.path)) is None:
                continue
            names = {imported.alias or guessed.get(imported.path, imported.name)}
            if not imported.alias and not any(seems_used(source, name) for name in names):
                names = {other.package for other in self._index.package(folder).sources.values()}
            for name in names:
                found.setdefault(name, []).append(folder)
        return found


def _is_qualified(name: Node) -> bool:
    return bool(name.prev_sibling and name.prev_sibling.type == ".")


def _may_run_the_module(source: Source, call: Node) -> bool:
    """Whether a call starts a program that may be built from the repository, unlike `git`."""
    name = callee(source, call)
    if name not in ("exec.Command", "exec.CommandContext"):
        return False
    programs = arguments(call)[1:2] if name.endswith("Context") else arguments(call)[:1]
    return any(
        program.type not in STRINGS or source.text(program)[1:-1] in _BUILDERS or "/" in source.text(program)
        for program in programs
    )

"""The helpers, tables and production code that a test names."""

from collections.abc import Callable, Iterator
from functools import cache

from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.imports import named_imports
from mutators.go.syntax.nodes import body_lines, callee
from mutators.go.syntax.source import Source, find
from mutators.go.tests.index import PackageIndex


class Uses:
    """Follows names through the test code of one commit."""

    def __init__(self, index: PackageIndex, is_test: Callable[[str], bool]) -> None:
        self.index, self._is_test = index, is_test
        self._named = cache(self._read_names)
        self._imports = cache(named_imports)

    def support(self, test: Declaration) -> list[Declaration]:
        """Return a test, and all test code that it names at any depth. A type brings its methods, but for tests."""
        found = {test: None}
        pending = [test]
        while pending:
            current = pending.pop()
            methods = (
                self.index.package(current.folder).methods.get(current.name, []) if not current.is_function else []
            )
            helpers = [method for method in methods if not method.name.startswith("Test")]
            for used in (*self._named(current), *helpers):
                if used not in found and self._is_test(used.source.path):
                    found[used] = None
                    pending.append(used)
        return list(found)

    def reads_production(self, test: Declaration) -> bool:
        """Whether a test may depend on production code without running a line of it in its own process."""
        for user in self.support(test):
            called = {callee(user.source, call).rpartition(".")[2] for call in find(user.node, "call_expression")}
            if user.directives or {"Command", "CommandContext"} & called:  # an embedded file, or a child process
                return True
            for used in self._named(user):
                if self._is_test(used.source.path):
                    # A package of test support has tests of its own.
                    if used.folder == test.folder and not used.source.path.endswith("_test.go"):
                        return True
                elif not used.is_function or used.name not in called or not body_lines(used.source, used.node):
                    return True
        return False

    def _read_names(self, user: Declaration) -> list[Declaration]:
        found: list[Declaration] = []
        for folder, name in dict.fromkeys(self._places(user)):
            found += self.index.package(folder).named.get(name, ())
        return [used for used in found if used is not user]

    def _places(self, user: Declaration) -> Iterator[tuple[str, str]]:
        """Yield each name that a declaration uses, with every folder that may declare it."""
        source = user.source
        unqualified = [user.folder, *self._dot_imports(source)]
        for node in user.scopes.free:
            name = source.text(node)
            if name == "_" or (node.prev_sibling and node.prev_sibling.type == "."):
                continue
            imported = self._imports(source).get(name)
            if imported and node.next_sibling and node.next_sibling.type == ".":
                if (folder := self.index.folder_of(imported.path)) is not None:
                    yield folder, source.text(node.next_named_sibling)
            else:
                yield from ((folder, name) for folder in unqualified)

    def _dot_imports(self, source: Source) -> Iterator[str]:
        for imported in source.imports:
            if imported.alias == "." and (folder := self.index.folder_of(imported.path)) is not None:
                yield folder

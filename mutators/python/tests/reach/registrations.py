"""Code that hands itself to an object as its module loads, and so runs without being named."""

import ast
from collections.abc import Collection, Iterator
from functools import cache

from mutators.python.tests.reach.index import OutlineIndex
from mutators.python.tests.reach.outline import FUNCTIONS, Definition, Outline, reference, root


class Registrations:
    def __init__(self, index: OutlineIndex, test_files: Collection[str]) -> None:
        """Of the files of tests, only `test_files` are read: what another test registers is its own affair."""
        self._index, self._test_files = index, test_files
        self._by_receiver: dict[Definition, list[Definition]] = {}
        self._by_function: dict[Definition, list[Definition]] = {}
        self._fillers = cache(_fillers)
        self._read: set[str] = set()

    def held_by(self, receiver: Definition) -> Iterator[Definition]:
        """Yield what is registered with an object, as by `@app.route` or by a `@register` that fills a table."""
        self._read_users_of(receiver)
        yield from self._by_receiver.get(receiver, ())
        for name in () if isinstance(receiver.node, FUNCTIONS) else receiver.bound_names:
            for filler in self._fillers(receiver.module).get(name, ()):
                self._read_users_of(filler)
                yield from self._by_function.get(filler, ())

    def has_receiver(self, statement: Definition) -> bool:
        """Whether a statement only works on an object of the repository, as `TABLE["a"] = f` does."""
        return any(
            self._index.definitions(statement.module, root(operation)) and not self._is_plain_call(statement, operation)
            for operation in _operations(statement)
        )

    def _read_users_of(self, definition: Definition) -> None:
        users = [path for name in definition.bound_names for path in self._index.may_register_with(name)]
        for path in {definition.module.path, *users} - self._read:
            self._read.add(path)
            if path in self._test_files or not self._index.naming.is_file(path):
                module = self._index.outline(path)
                for statement in module.statements if module else ():
                    for part in (statement, *statement.members):
                        self._note(part)

    def _note(self, statement: Definition) -> None:
        index, module = self._index, statement.module
        is_test_code = index.is_test(module.path)
        if is_test_code and index.naming.is_function(statement.name):
            return
        for operation in _operations(statement):
            table = self._by_function if self._is_plain_call(statement, operation) else self._by_receiver
            for found in index.definitions(module, root(operation)):
                table.setdefault(found, []).append(statement)
            # An argument may be the receiver, as in `@receiver(signal)`.
            for argument in operation.args if isinstance(operation, ast.Call) and not is_test_code else ():
                for found in index.definitions(module, reference(argument)):
                    self._by_receiver.setdefault(found, []).append(statement)

    def _is_plain_call(self, statement: Definition, operation: ast.expr) -> bool:
        """Whether a decorator or call uses a function itself, and not a method of some object."""
        name = root(operation)
        found = self._index.definitions(statement.module, name)
        is_store = isinstance(getattr(operation, "ctx", None), ast.Store)
        return not is_store and any(name.rpartition(".")[2] in definition.bound_names for definition in found)


def _fillers(module: Outline) -> dict[str, list[Definition]]:
    """Return, for each global, the definitions that put something into it and the aliases of its methods."""
    found: dict[str, list[Definition]] = {}
    for statement in module.statements:
        filled = {target for part in (statement, *statement.members) for target in part.uses.filled}
        if isinstance(statement.node, ast.Assign) and isinstance(statement.node.value, ast.Attribute):
            filled.add(root(statement.node.value))
        for name in {target.partition(".")[0] for target in filled}:
            found.setdefault(name, []).append(statement)
    return found


def _operations(statement: Definition) -> list[ast.expr]:
    """Return a definition's decorators, or the calls and the stores into objects that any other statement makes."""
    if statement.name:
        return statement.decorators
    found: list[ast.expr] = []
    for node in ast.walk(statement.node) if isinstance(statement.node, ast.For | ast.With) else [statement.node]:
        if isinstance(node, ast.Expr):
            found.append(node.value)
        elif isinstance(node, ast.Assign | ast.AugAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            found += [target for target in targets if isinstance(target, ast.Attribute | ast.Subscript)]
    return found

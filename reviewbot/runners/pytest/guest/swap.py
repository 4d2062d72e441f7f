"""Gives live functions the code of an edited file, where that is the same as importing the file afresh."""

from __future__ import annotations
import __future__

import ast
import builtins
import gc
import inspect
import io
import os
import sys
import tokenize
import warnings
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from types import AsyncGeneratorType, CodeType, CoroutineType, FunctionType, GeneratorType
from typing import Callable, Union

from .messages import Hunks
from .tracing import Tracer

Definition = Union[ast.FunctionDef, ast.AsyncFunctionDef]
Swap = Callable[[], object]  # made in the process that forks, and called in the fork
_KIND = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_SUSPENDED = {GeneratorType: "gi_code", CoroutineType: "cr_code", AsyncGeneratorType: "ag_code"}


class UnfaithfulError(Exception):
    """The edit needs a new import."""


class Swapper:
    """A swapper must be made in the fork server, after collection and before any edit."""

    def __init__(self, root: str, paths: Sequence[str], tracer: Tracer, opened: Collection[str]) -> None:
        self.root = root
        self.only_read = set(opened) - tracer.loaded  # their text may have been run, or kept to be run
        self.originals = {path: self._read(path) for path in {*paths, *tracer.loaded} if path.endswith(".py")}
        # What such code computed before the fork, or a generator made from it, would stay as it was.
        self.used = set(tracer.entered)
        self.imported = set(tracer.loaded)
        self.unread = tracer.texts - tracer.loaded  # a fork will find these on disk, edited
        self.live: dict[tuple[str, int, str], list[FunctionType]] = {}
        self._parsed: dict[str, tuple[list[tuple[Definition, str]], CodeType]] = {}
        for value in gc.get_objects():
            if type(value) is FunctionType or type(value) in _SUSPENDED:
                code = getattr(value, _SUSPENDED.get(type(value), "__code__"))
                if path := tracer.path_of(code.co_filename):
                    key = (path, code.co_firstlineno, code.co_name)
                    if type(value) is FunctionType:
                        self.live.setdefault(key, []).append(value)
                    else:
                        self.used.add(key)

    def plan(self, hunks: Hunks) -> list[Swap]:
        """Compile the edited functions from the files on disk, and return the steps that put them in force."""
        swaps: list[Swap] = []
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for path, own in hunks.items():
                if path in self.unread:
                    continue
                if path not in self.originals or path in self.only_read:
                    raise UnfaithfulError
                if path in self.imported:
                    swaps += self._plan_file(path, own)
        return swaps

    def _plan_file(self, path: str, hunks: Sequence[tuple[int, int, int]]) -> Iterator[Swap]:
        if path not in self._parsed:
            tree = ast.parse("".join(_lines(self.originals[path])))
            self._parsed[path] = list(_outermost(tree, "")), compile(tree, path, "exec", dont_inherit=True)
        definitions, module = self._parsed[path]
        lines, shift, added_code = _lines(self._read(path)), 0, []
        touched: dict[tuple[Definition, str], list[int]] = {}  # where each now starts and ends
        for first, last, added in hunks:
            inserted = "".join(lines[first - 1 + shift : first - 1 + shift + added]) if last < first else ""
            around = [entry for entry in definitions if _first_line(entry[0]) <= first <= _last_line(entry[0]) + 1]
            if last < first and not inserted.lstrip("\n").startswith((" ", "\t")):
                added_code.append("\n" * (first - 1 + shift) + inserted)
            elif around:
                bounds = touched.setdefault(around[-1], [_first_line(around[-1][0]) + shift, 0])
                bounds[1] = max(_last_line(around[-1][0]), last) + shift + added
            else:
                raise UnfaithfulError
            shift += added
        if not touched:
            raise UnfaithfulError
        for (definition, owner), (first, last) in touched.items():
            key = (path, _first_line(definition), definition.name)
            functions = self.live.get(key, [])
            # Code that an import hook rewrote, as pytest does in tests, is not what plain compiling gives.
            plain = _find(module, key[1], key[2])
            if key in self.used or not functions or any(function.__code__ != plain for function in functions):
                raise UnfaithfulError
            code = _compile(lines[first - 1 : last], first, definition, owner, functions[0].__code__)
            yield from (partial(setattr, function, "__code__", code) for function in functions)
        yield from (_new_names(text, functions[0]) for text in added_code)

    def _read(self, path: str) -> bytes:
        try:
            with open(os.path.join(self.root, path), "rb") as file:
                return file.read()
        except OSError:  # generated code may name a file that is not there
            return b""


def _lines(content: bytes) -> list[str]:
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(content).readline)
        return io.StringIO(content.decode(encoding), newline=None).readlines()
    except (SyntaxError, UnicodeError):
        return []


def _compile(lines: list[str], first: int, original: Definition, owner: str, old: CodeType) -> CodeType:
    """Compile only the edited definition, since a long module would cost more than running its tests."""
    opening = ""
    if owner:
        opening = f"class {owner}:\n"  # for private names and `super()`
    elif original.col_offset:
        opening = "if 1:\n"
    padding = "\n" * (first - 1 - opening.count("\n"))  # keeps the line numbers
    try:
        tree = ast.parse(opening + padding + "".join(lines))
        flags = old.co_flags & __future__.annotations.compiler_flag
        module = compile(tree, old.co_filename, "exec", flags, dont_inherit=True)
    except SyntaxError:
        raise UnfaithfulError from None
    body = tree.body[0].body if opening and len(tree.body) == 1 else tree.body  # type: ignore[attr-defined]
    code = _find(module, first, original.name)
    edited = body[0] if len(body) == 1 else None
    if code is None or not isinstance(edited, type(original)) or _heading(edited) != _heading(original):
        raise UnfaithfulError
    if code.co_freevars != old.co_freevars or (code.co_flags ^ old.co_flags) & _KIND:
        raise UnfaithfulError
    return code


def _new_names(text: str, neighbour: FunctionType) -> Swap:
    """Define a helper or an import that a revert restores. That may come late, as nothing has used its name yet."""
    flags = neighbour.__code__.co_flags & __future__.annotations.compiler_flag
    try:
        tree = ast.parse(text)
    except SyntaxError:
        raise UnfaithfulError from None
    for node in tree.body:
        if any(name in neighbour.__globals__ or hasattr(builtins, name) for name in _merely_bound(node)):
            raise UnfaithfulError
    code = compile(tree, neighbour.__code__.co_filename, "exec", flags, dont_inherit=True)
    return partial(exec, code, neighbour.__globals__)


def _merely_bound(node: ast.stmt) -> list[str]:
    """Return the names that a statement binds, and refuse one that does anything else."""
    if isinstance(node, ast.FunctionDef) and not node.decorator_list:
        return [node.name]
    if isinstance(node, ast.Import) and all(_is_loaded_and_standard(alias.name) for alias in node.names):
        return [alias.asname or alias.name.partition(".")[0] for alias in node.names]
    if isinstance(node, ast.ImportFrom) and not node.level and _is_loaded_and_standard(node.module or ""):
        offered = vars(sys.modules[node.module or ""])
        if all(alias.name in offered for alias in node.names):
            return [alias.asname or alias.name for alias in node.names]
    raise UnfaithfulError


def _is_loaded_and_standard(module: str) -> bool:
    """Tell whether a late import is safe. That of a module of the project could close an import cycle."""
    standard = getattr(sys, "stdlib_module_names", ())
    return module in sys.modules and module.partition(".")[0] in standard and module != "__future__"


def _heading(definition: Definition) -> list[str]:
    """Dump the parts of a definition that are evaluated once, when the `def` runs."""
    parts = [definition.args, *definition.decorator_list, definition.returns]
    return [ast.dump(part) for part in parts if part]


def _outermost(node: ast.AST, owner: str) -> Iterator[tuple[Definition, str]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef)):
            yield child, owner
        elif not isinstance(child, ast.expr):
            yield from _outermost(child, child.name if isinstance(child, ast.ClassDef) else owner)


def _find(code: CodeType, line: int, name: str) -> CodeType | None:
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            found = inner if (inner.co_firstlineno, inner.co_name) == (line, name) else _find(inner, line, name)
            if found:
                return found
    return None


def _first_line(definition: Definition) -> int:
    return min([definition.lineno, *(decorator.lineno for decorator in definition.decorator_list)])


def _last_line(definition: Definition) -> int:
    return definition.end_lineno or definition.lineno

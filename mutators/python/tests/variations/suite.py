"""Finds a test's definition, its table and fixtures, and the values that the tests of its file pass."""

import ast
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from mutators.model import Tree
from mutators.python.tests.naming import folders_up
from mutators.python.tests.variations.code import FUNCTIONS, Code, File, Function, last_name, used_names
from mutators.python.tests.variations.steps import Step, read_steps, without_callable_checks

Position = tuple[str, int | str]  # a callee and the index or keyword of an argument; or "" and a variable
_SET_UP = ("setUp", "setup_method")
_USUAL_WIDTH, _LONGEST_SIBLING = 88, 80


@dataclass(frozen=True)
class Table:
    """A table is what one `parametrize` decorator holds."""

    call: ast.Call
    columns: tuple[str, ...]
    literal: ast.List | ast.Tuple | None  # None where its rows are computed

    def cells(self, index: int) -> Sequence[ast.expr]:
        """Return the cells of a row, or none if they are not written out."""
        rows = self.literal.elts if self.literal else []
        if not 0 <= index < len(rows) or any(isinstance(row, ast.Starred) for row in rows):
            return []
        row = rows[index]
        if isinstance(row, ast.Call) and last_name(row) == "param":
            cells = row.args
        else:
            cells = [row] if len(self.columns) == 1 else getattr(row, "elts", [])
        return cells if len(cells) == len(self.columns) else []


@dataclass(frozen=True, eq=False)
class Test:
    file: File
    owners: tuple[ast.ClassDef, ...]
    node: Function
    is_real: bool = True  # else it stands in for a test that is no function, such as a doctest

    @property
    def id(self) -> str:
        return "::".join([self.file.path, *(owner.name for owner in self.owners), self.node.name])

    @cached_property
    def code(self) -> Code:
        """Return the definition by itself. Its steps match those in the file one for one."""
        if not self.is_real:
            return Code(ast.unparse(self.node))
        return Code(self.file.piece(self.node, without_callable_checks(self.file, self.node.body)))

    @cached_property
    def steps(self) -> list[Step]:
        return list(read_steps(self.code.tree.body[0].body))  # type: ignore[attr-defined]

    @cached_property
    def parameters(self) -> list[str]:
        return [parameter.arg for parameter in (*self.node.args.args, *self.node.args.kwonlyargs)]

    @cached_property
    def tables(self) -> list[Table]:
        return list(_tables(self.file, self.node))

    @cached_property
    def columns(self) -> list[str]:
        return [column for table in self.tables for column in table.columns]

    @cached_property
    def is_unittest(self) -> bool:
        return bool(self.owners) and "self.assert" in self.file.piece(self.owners[-1])

    @cached_property
    def expected_names(self) -> set[str]:
        """Return the columns and variables that hold plain data which only checks use."""
        data = set(self.columns)
        for step in self.steps:
            if isinstance(step.node, ast.For) or (isinstance(step.node, ast.Assign) and not step.uses):
                data |= step.binds
        parts = (part for step in self.steps for part in (*step.parts, *step.headers))
        return data - used_names(part for part in parts if not isinstance(part, ast.Name | ast.Compare))


class Suite:
    """A suite reads the files of the head on demand."""

    def __init__(self, tree: Tree, project: str) -> None:
        self.tree, self.project = tree, project
        self._files: dict[str, File | None] = {}
        self._siblings: dict[File, dict[Position, list[str]]] = {}

    def file(self, path: str) -> File | None:
        if path not in self._files:
            self._files[path] = None
            data = self.tree.read(path) if path.endswith(".py") else None
            with suppress(SyntaxError, ValueError, LookupError, RecursionError):
                self._files[path] = None if data is None else File(path, data)
        return self._files[path]

    def test(self, definition: str) -> Test | None:
        path, *names = definition.split("::")
        if not (file := self.file(path)):
            return None
        chain: list[ast.ClassDef | Function] = []
        for name in names:
            block = chain[-1].body if chain else file.tree.body
            chain += [node for node in block if isinstance(node, (*FUNCTIONS, ast.ClassDef)) and node.name == name][-1:]
        if len(chain) != len(names) or not chain or not isinstance(chain[-1], FUNCTIONS):
            return None
        return Test(file, tuple(node for node in chain if isinstance(node, ast.ClassDef)), chain[-1])

    def new_file_test(self, name: str) -> Test | None:
        """Return a stand-in for a test, in a file that does not exist yet."""
        tests = posixpath.join(self.project, "tests/")
        folder = tests if any(path.startswith(tests) for path in self.tree.paths()) else self.project
        path = posixpath.join(folder, f"test_{name}.py")
        node = ast.parse("def test(): pass").body[0]
        assert isinstance(node, ast.FunctionDef)
        return Test(File(path, b""), (), node, is_real=False) if self.tree.read(path) is None else None

    def module_name(self, path: str) -> str:
        parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
        start = len(parts) - 1
        while start and self.tree.read("/".join([*parts[:start], "__init__.py"])) is not None:
            start -= 1
        return ".".join(parts[start:])

    def source_of(self, importer: File, name: str) -> File | None:
        """Return the file of the project from which a file imports a name."""
        module = importer.imports.get(name, "").rpartition(".")[0].strip(".").replace(".", "/")
        for folder in folders_up(posixpath.dirname(importer.path)) if module else ():
            if found := self.file(posixpath.join(folder, f"{module}.py")):
                return found
        return None

    def preludes(self, test: Test) -> Iterator[tuple[File, str]]:
        """Yield each fixture and set-up method of a test that can be written as its first lines, with its home."""
        blocks = [*((test.file, owner.body) for owner in reversed(test.owners)), (test.file, test.file.tree.body)]
        for folder in folders_up(posixpath.dirname(test.file.path)):
            if conftest := self.file(posixpath.join(folder, "conftest.py")):
                blocks.append((conftest, conftest.tree.body))
        functions = [(file, node) for file, block in blocks for node in block if isinstance(node, ast.FunctionDef)]
        for name in (*test.parameters, *_SET_UP):
            for file, node in [(file, node) for file, node in functions if node.name == name][:1]:
                needs = {parameter.arg for parameter in node.args.args} - {"method"}
                if name not in test.columns and needs <= set(test.parameters) and (text := _as_lines(file, node)):
                    yield file, text

    def siblings(self, file: File) -> dict[Position, list[str]]:
        """Return the source of the values that a file's tests give to each argument and variable."""
        if file not in self._siblings:
            found = self._siblings[file] = {}
            for position, value in _given_values(file):
                if used_names([value]) <= file.names and len(text := file.expression(value)) <= _LONGEST_SIBLING:
                    found.setdefault(position, []).append(text)
        return self._siblings[file]

    @cached_property
    def width(self) -> int:
        for name in ("pyproject.toml", "ruff.toml", ".ruff.toml", "setup.cfg", "tox.ini", ".flake8"):
            settings = self.tree.read(posixpath.join(self.project, name)) or b""
            if found := re.search(rb"^(?:max.)?line.length *= *(\d+)", settings, re.MULTILINE):
                return int(found[1])
        return _USUAL_WIDTH


def positions(node: ast.AST) -> Iterator[tuple[Position, ast.expr]]:
    """Yield the values that a node passes or assigns."""
    match node:
        case ast.Call(_, arguments, keywords):
            yield from (((last_name(node), index), value) for index, value in enumerate(arguments))
            yield from (((last_name(node), keyword.arg), keyword.value) for keyword in keywords if keyword.arg)
        case ast.Assign([target], value) if last_name(target):
            yield ("", last_name(target)), value


def _given_values(file: File) -> Iterator[tuple[Position, ast.expr]]:
    for node in ast.walk(file.tree):
        yield from ((position, value) for position, value in positions(node) if not isinstance(value, ast.Starred))
        for table in _tables(file, node) if isinstance(node, FUNCTIONS) else ():
            for index in range(len(table.literal.elts) if table.literal else 0):
                yield from zip((("", column) for column in table.columns), table.cells(index), strict=False)


def _tables(file: File, function: Function) -> Iterator[Table]:
    for call in function.decorator_list:
        if isinstance(call, ast.Call) and last_name(call) == "parametrize":
            keywords = {keyword.arg: keyword.value for keyword in call.keywords}
            given = dict(zip(("argnames", "argvalues"), call.args, strict=False)) | keywords
            if "indirect" in keywords or not {"argnames", "argvalues"} <= given.keys():
                continue
            header, rows = (
                file.constants.get(getattr(given[name], "id", ""), given[name]) for name in ("argnames", "argvalues")
            )
            texts = [str(node.value) for node in ast.walk(header) if isinstance(node, ast.Constant)]
            columns = tuple(re.findall(r"\w+", " ".join(texts)))
            yield Table(call, columns, rows if isinstance(rows, ast.List | ast.Tuple) else None)


def _as_lines(file: File, function: ast.FunctionDef) -> str:
    """Return a fixture's body as lines that bind its name, or "" if it does more than to make a value."""
    statements = [step.node for step in read_steps(function.body) if step.node in function.body]
    if len(statements) != len(list(read_steps(function.body))) or not statements or "super" in used_names(statements):
        return ""
    lines = [file.piece(statement) for statement in statements]
    match statements[-1]:
        case ast.Return(ast.Name(name)) | ast.Expr(ast.Yield(ast.Name(name))) if name == function.name:
            lines.pop()
        case ast.Return(ast.expr() as value) | ast.Expr(ast.Yield(ast.expr() as value)):
            lines[-1] = f"{function.name} = {file.expression(value)}"
        case _ if function.name not in _SET_UP:
            return ""
    yields = (node for statement in statements[:-1] for node in ast.walk(statement) if isinstance(node, ast.Yield))
    return "" if any(yields) else "\n".join(lines)

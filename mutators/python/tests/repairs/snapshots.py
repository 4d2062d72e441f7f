"""The edits that make a check compare against a deep copy."""

import inspect
import sys
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, count, takewhile
from typing import NamedTuple

import libcst as cst

from mutators.model import VALUES_FILE, Edit, Edits, Repair
from mutators.names import parts
from mutators.python.syntax.nodes import Node, dotted, is_filler, last_name
from mutators.python.syntax.queries import first_name, reference, references
from mutators.python.tests.assertions import MOCK_ASSERTIONS, ComparedSide
from mutators.python.tests.function import SuiteFunction
from mutators.python.tests.repairs import watcher
from mutators.python.tests.repairs.copies import ExistingCopy
from mutators.python.tests.values import possible_values

_WATCHER = "_reviewbot_watcher"
_DISPLAY_OF = {"dict": cst.Dict, "list": cst.List, "set": cst.Set, "tuple": cst.Tuple}


class Compared(NamedTuple):
    """What one check compares, as it was written."""

    statement: Node
    actual: ComparedSide
    expected: Sequence[Node] = ()  # the named objects on that side


class SnapshotWriter:
    """Writes the repairs of one function. Checks that need one snapshot share its line, so their repairs combine."""

    def __init__(self, function: SuiteFunction) -> None:
        self.function, self.module, self.source = function, function.module, function.source
        self._names: dict[tuple[str, Node], str] = {}

    def take(self, uses: Sequence[Node], before: Node, compared: Compared) -> Repair:
        """Add a deep copy above the statement `before`, and make the check use it in place of `uses`."""
        subject = self.source.code(uses[0])
        if (subject, before) not in self._names:
            self._names[subject, before] = self._free_name(dotted(uses[0]))
        name = self._names[subject, before]
        line = self._lines_before(before, f"{name} = {self._deepcopy}({subject})")
        edits = (*self._import, line, *(self._replace(use, name) for use in uses))
        showing = self._showing_values(subject, edits, before, compared)
        return Repair(self.source.lines(compared.statement)[0], subject, edits, showing)

    def deepen(self, copy: ExistingCopy, compared: Compared) -> Repair:
        """Turn an alias or a shallow copy that the test already makes into a deep copy."""
        subject, written = self.source.code(copy.original), self.source.code(copy.value)
        copied = subject if self._keeps_type(copy.value, copy.original) else written
        edits = (*self._import, self._replace(copy.value, f"{self._deepcopy}({copied})"))
        watched = (*self._import, self._replace(copy.value, f"{self._deepcopy}({_WATCHER}.as_expected({written}))"))
        showing = self._showing_values(subject, watched, copy.binding, compared)
        return Repair(self.source.lines(compared.statement)[0], subject, edits, showing, copy.is_own_alias)

    def _keeps_type(self, value: Node, original: Node) -> bool:
        """Whether the copy has the type of its original, since `list(x)` may also be a conversion."""
        kind = _DISPLAY_OF.get(reference(value.func)) if isinstance(value, cst.Call) else type(value)
        if kind not in _DISPLAY_OF.values():
            return True
        found = possible_values(self.function, reference(original)) if reference(original) else []
        return bool(found) and all(type(origin) is kind for _, origin in found)

    def _showing_values(self, subject: str, edits: Edits, before: Node, compared: Compared) -> Edits:
        start = self.source.span(compared.statement).start
        watching = (
            f'{_WATCHER} = {{"__name__": "reviewbot"}}; exec({inspect.getsource(watcher)!a}, {_WATCHER}); '
            f'{_WATCHER} = {_WATCHER}["Watcher"]({subject})'
        )
        recording, received = [], []
        for node in compared.actual:
            if not (type(node) is cst.Call and last_name(node) in MOCK_ASSERTIONS):
                first, last = self.source.span(node)
                recording += [self._edit(first, first, f" {_WATCHER}.as_actual("), self._edit(last, last, ")")]
            elif mock := reference(node.func).rpartition(".")[0]:
                received.append(f"list({mock}.call_args_list)")
        sides = f"[{', '.join(received)}], [{', '.join(map(self.source.code, compared.expected))}]"
        # The values are written after the check, since the call may be part of it.
        writing = f'finally: {_WATCHER}.write(r"{VALUES_FILE.decode()}", {subject}, lambda: ({sides}))'
        return (
            *(edit for edit in edits if edit.start == edit.end),
            self._lines_before(before, watching),
            self._edit(start, start, "try: "),
            *(edit for edit in edits if edit.start != edit.end),
            *recording,
            self._lines_after(compared.statement, [writing]),
        )

    def _free_name(self, subject: str) -> str:
        taken = {*map(first_name, references(self.function.node)), *self._names.values()}
        part = "_".join(parts(subject.rpartition(".")[2])) or "value"
        names = ["expected", f"{part}_before" if part.startswith("expected") else f"expected_{part}"]
        numbered = (f"{names[1]}_{number}" for number in count(2))
        return next(name for name in chain(names, numbered) if name not in taken)

    @cached_property
    def _deepcopy(self) -> str:
        """How this file can spell `deepcopy`."""
        imported = self.module.imports.get("copy", "copy")
        clashes = imported != "copy" or "copy" in self.module.names or self.function.is_local("copy")
        return "deepcopy" if clashes or "copy.deepcopy" in self._imported else "copy.deepcopy"

    @cached_property
    def _header(self) -> list[Node]:
        """The docstring and imports that open the file."""
        return list(takewhile(_opens_file, self.source.module.body))

    @cached_property
    def _imported(self) -> set[str]:
        """What the top level of the file imports under its own name."""
        lines = (line for line in self.source.module.body if type(line) is cst.SimpleStatementLine)
        found = set()
        for statement in (statement for line in lines for statement in line.body):
            if isinstance(statement, cst.Import | cst.ImportFrom) and isinstance(statement.names, Sequence):
                package = f"{dotted(statement.module)}." if isinstance(statement, cst.ImportFrom) else ""
                found |= {package + dotted(alias.name) for alias in statement.names if not alias.asname}
        return found

    @cached_property
    def _import(self) -> Edits:
        """The edit that imports `deepcopy`, if the file needs one."""
        plain = self._deepcopy == "copy.deepcopy"
        if ("copy" if plain else "copy.deepcopy") in self._imported:
            return ()
        text = "import copy" if plain else "from copy import deepcopy"
        imports = [line for line in self._header if _imported_module(line) not in (None, "__future__")]
        standard = list(
            takewhile(lambda line: first_name(_imported_module(line) or "") in sys.stdlib_module_names, imports)
        )
        for line in standard:  # in the order that isort and ruff keep
            if (self.source.code(line).startswith("from"), _imported_module(line) or "") > (not plain, "copy"):
                return (self._lines_before(line, text),)
        if standard:
            return (self._lines_after(standard[-1], [text]),)
        if imports:
            return (self._lines_before(imports[0], text, ""),)
        if self._header:
            return (self._lines_after(self._header[-1], ["", text]),)
        return (self._lines_before(self.source.module.body[0], text, "", ""),)

    def _lines_before(self, statement: Node, *lines: str) -> Edit:
        start = self.source.span(statement).start
        indent, position = self.source.indent_at(start), self.source.line_start(start)
        return self._edit(position, position, "".join(indent + line + self.source.newline for line in lines))

    def _lines_after(self, statement: Node, lines: Sequence[str]) -> Edit:
        start, end = self.source.span(statement)
        indent, position, newline = self.source.indent_at(start), self.source.next_line_start(end), self.source.newline
        opening = "" if self.source.text[position - 1] in "\r\n" else newline
        return self._edit(position, position, opening + "".join(indent + line + newline for line in lines))

    def _replace(self, node: Node, text: str) -> Edit:
        return self._edit(*self.source.span(node), text)

    def _edit(self, start: int, end: int, text: str) -> Edit:
        return self.source.edit(self.module.path, start, end, text)


def _opens_file(line: Node) -> bool:
    return type(line) is cst.SimpleStatementLine and (is_filler(line.body[0]) or _imported_module(line) is not None)


def _imported_module(line: Node) -> str | None:
    match line:
        case cst.SimpleStatementLine([cst.Import([first, *_]), *_]):
            return dotted(first.name)
        case cst.SimpleStatementLine([cst.ImportFrom(module, relative=dots), *_]):
            return "." * len(dots) + dotted(module)
    return None

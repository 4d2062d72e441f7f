"""The edits that make a check compare against a deep copy."""

import sys
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, count, takewhile

import libcst as cst

from mutators.model import VALUES_FILE, Edit, Edits, Repair
from mutators.names import parts
from mutators.python.syntax.nodes import Node, dotted, is_filler
from mutators.python.syntax.queries import first_name, reference, references
from mutators.python.tests.function import SuiteFunction
from mutators.python.tests.repairs.values import possible_values

_BEFORE = "_reviewbot_before"
_DISPLAY_OF = {"dict": cst.Dict, "list": cst.List, "set": cst.Set, "tuple": cst.Tuple}


class SnapshotWriter:
    """Writes the repairs of one function. Checks that need one snapshot share its line, so their repairs combine."""

    def __init__(self, function: SuiteFunction) -> None:
        self.function, self.module, self.source = function, function.module, function.source
        self._names: dict[tuple[str, Node], str] = {}

    def take(self, uses: Sequence[Node], before: Node, check: Node) -> Repair:
        """Add a deep copy above the statement `before`, and make the check use it in place of `uses`."""
        subject = self.source.code(uses[0])
        if (subject, before) not in self._names:
            self._names[subject, before] = self._free_name(dotted(uses[0]))
        name = self._names[subject, before]
        line = self._lines_before(before, f"{name} = {self._deepcopy}({subject})")
        edits = (*self._import, line, *(self._replace(use, name) for use in uses))
        return self._repair(subject, edits, before, check, own_alias=False)

    def deepen(self, binding: Node, value: Node, original: Node, check: Node, own_alias: bool) -> Repair:
        """Turn an alias or a shallow copy that the test already makes into a deep copy."""
        subject = self.source.code(original)
        copied = subject if self._keeps_type(value, original) else self.source.code(value)
        edits = (*self._import, self._replace(value, f"{self._deepcopy}({copied})"))
        return self._repair(subject, edits, binding, check, own_alias)

    def _keeps_type(self, value: Node, original: Node) -> bool:
        """Whether the copy has the type of its original, since `list(x)` may also be a conversion."""
        kind = _DISPLAY_OF.get(reference(value.func)) if isinstance(value, cst.Call) else type(value)
        if kind not in _DISPLAY_OF.values():
            return True
        found = possible_values(self.function, reference(original)) if reference(original) else []
        return bool(found) and all(type(origin) is kind for _, origin in found)

    def _repair(self, subject: str, edits: Edits, before: Node, check: Node, own_alias: bool) -> Repair:
        start, line = self.source.span(check).start, self.source.lines(check)[0]
        # The values are written after the check, since the call may be part of it. Tests often replace `open`.
        writing = [
            "finally:",
            f' with __import__("_io").FileIO(r"{VALUES_FILE.decode()}", "a") as _reviewbot_file:',
            f'  _reviewbot_file.write(("before\\t%s\\nafter\\t%s\\n" % ({_BEFORE}, {_repr_on_one_line(subject)}))'
            '.encode("utf-8", "backslashreplace"))',
        ]
        showing = (
            *(edit for edit in edits if edit.start == edit.end),
            self._lines_before(before, f"{_BEFORE} = {_repr_on_one_line(subject)}"),
            self._edit(start, start, "try: "),
            *(edit for edit in edits if edit.start != edit.end),
            self._lines_after(check, writing),
        )
        return Repair(line, subject, edits, showing, own_alias)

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


def _repr_on_one_line(subject: str) -> str:
    return f'" ".join(("%r" % ({subject},)).splitlines())'


def _opens_file(line: Node) -> bool:
    return type(line) is cst.SimpleStatementLine and (is_filler(line.body[0]) or _imported_module(line) is not None)


def _imported_module(line: Node) -> str | None:
    match line:
        case cst.SimpleStatementLine([cst.Import([first, *_]), *_]):
            return dotted(first.name)
        case cst.SimpleStatementLine([cst.ImportFrom(module, relative=dots), *_]):
            return "." * len(dots) + dotted(module)
    return None

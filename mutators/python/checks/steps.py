"""The statements that lead up to a check, and what each does to an object."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import libcst as cst

from mutators.python.checks.function import Function
from mutators.python.checks.nodes import assignments, bindings, blocks, calls
from mutators.python.checks.values import Path, may_write, mentioned, path_of, related
from mutators.python.source import clauses
from mutators.python.syntax import DEFINITIONS, Node, children, walk

_MUTATORS = {"append", "extend", "insert", "update", "add", "pop", "remove", "clear", "sort", "reverse", "setdefault"}


@dataclass(frozen=True)
class Step:
    statement: Node  # a line can be put before it
    parts: tuple[Node, ...]  # all of it; or its header, when its block comes as further steps

    @property
    def opens_block(self) -> bool:
        return self.parts != (self.statement,)

    def nodes(self) -> Iterator[Node]:
        return (node for part in self.parts for node in walk(part, DEFINITIONS))

    def calls(self, function: Function) -> list[cst.Call]:
        """Those that may write to what they are given."""
        if type(self.statement) in DEFINITIONS:
            return []
        return [call for part in self.parts for call in calls(part) if may_write(function, call)]

    def bindings(self) -> list[tuple[Node, Node]]:
        if isinstance(self.statement, cst.FunctionDef | cst.ClassDef):
            return [(self.statement.name, self.statement.body)]
        header = bindings(self.statement) if self.opens_block else []
        return header + [pair for node in self.nodes() if type(node) is not cst.CompFor for pair in bindings(node)]

    def writes(self, paths: Collection[Path]) -> bool:
        """Whether the test itself sets or alters one of these objects here."""
        targets = [target for target, _ in self.bindings()]
        for node in self.nodes():
            if type(node) is cst.AugAssign or type(node) is cst.Del:
                targets.append(node.target)
            elif type(node) is cst.Call and type(node.func) is cst.Attribute and node.func.attr.value in _MUTATORS:
                targets.append(node.func.value)
        return any(related(path_of(target), path) for target in targets for path in paths)

    def hands_over(self, function: Function) -> Iterator[Path]:
        """What it passes to a call, or stores in another object."""
        for call in self.calls(function):
            yield from (path for argument in call.args for path in mentioned(argument))
        for node in self.nodes():
            stored = (value for target, value in assignments(node) if type(target) is not cst.Name)
            yield from (path for value in stored for path in mentioned(value))

    def receivers(self, function: Function) -> Iterator[Path]:
        """The objects whose methods it calls."""
        return (path_of(getattr(call.func, "value", call.func)) for call in self.calls(function))


def steps_to(function: Function, check: Node) -> list[Step]:
    """They end with the check. Empty if it has no line to itself, or stands in a nested function."""
    around = list(function.ancestors(check))
    line = next((node for node in around if type(node) is cst.SimpleStatementLine), None)
    if line is None or function.is_nested(check):
        return []
    steps = []
    for step in _steps(function.node.body, set(around)):
        steps.append(step)
        if step.statement is line:
            return steps
    return []


def _steps(block: Node, around: set[Node]) -> Iterator[Step]:
    for statement in clauses(block):
        inner = [suite for suite in blocks(statement) if type(suite) is cst.IndentedBlock]
        always = [suite for suite in inner[:1] if isinstance(statement, cst.With | cst.Try)]
        entered = [suite for suite in inner if suite in around or suite in always]
        if not entered:
            yield Step(statement, (statement,))
            continue
        nested = clauses(statement)
        yield Step(statement, tuple(child for child in children(statement) if child not in nested))
        for suite in entered:
            yield from _steps(suite, around)

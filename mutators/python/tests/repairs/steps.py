"""The statements that lead up to a check, and what each does to an object."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import libcst as cst

from mutators.python.syntax.nodes import DEFINITIONS, Node, children, dotted, walk
from mutators.python.syntax.queries import assignments, bindings, calls_in, suites_of
from mutators.python.syntax.source import clauses
from mutators.python.tests.function import Function
from mutators.python.tests.repairs.values import (
    Path,
    held,
    is_worth_copying,
    may_write,
    mentioned,
    path_of,
    related,
    unit,
)

_MUTATORS = {"append", "extend", "insert", "update", "add", "pop", "remove", "clear", "sort", "reverse", "setdefault"}


@dataclass(frozen=True)
class Step:
    function: Function
    statement: Node  # a line can be put before it
    opens_block: bool  # then only its header counts, and its block comes as further steps

    @cached_property
    def nodes(self) -> list[Node]:
        if type(self.statement) in DEFINITIONS:
            return []
        later = clauses(self.statement) if self.opens_block else []
        parts = (child for child in children(self.statement) if child not in later)
        return [self.statement, *(node for part in parts for node in walk(part, DEFINITIONS))]

    @cached_property
    def calls(self) -> list[cst.Call]:
        """Those that may write to what they are given."""
        return [node for node in self.nodes if type(node) is cst.Call and may_write(self.function, node)]

    @cached_property
    def bindings(self) -> list[tuple[Path, Node]]:
        if isinstance(self.statement, cst.FunctionDef | cst.ClassDef):
            return [(path_of(self.statement.name), self.statement.body)]
        pairs = (pair for node in self.nodes if type(node) is not cst.CompFor for pair in bindings(node))
        return [(path_of(target), value) for target, value in pairs]

    @cached_property
    def handed_over(self) -> set[Path]:
        """What it passes to a call, or stores in another object."""
        stored = (value for node in self.nodes for target, value in assignments(node) if type(target) is not cst.Name)
        passed = (argument for call in self.calls for argument in call.args)
        return {path for value in (*stored, *passed) for path in mentioned(value)}

    @cached_property
    def receivers(self) -> set[Path]:
        """The objects whose methods it calls."""
        return {path_of(call.func.value) for call in self.calls if isinstance(call.func, cst.Attribute)}

    def binds(self, paths: Collection[Path]) -> bool:
        return any(target in paths for target, _ in self.bindings)

    def writes(self, paths: Collection[Path]) -> bool:
        """Whether the test itself sets or alters one of these objects here."""
        return any(related(target, path) for target in self._targets for path in paths)

    @cached_property
    def _targets(self) -> list[Path]:
        targets = [target for target, _ in self.bindings]
        for node in self.nodes:
            if type(node) is cst.AugAssign or type(node) is cst.Del:
                targets.append(path_of(node.target))
            elif type(node) is cst.Call and type(node.func) is cst.Attribute and node.func.attr.value in _MUTATORS:
                targets.append(path_of(node.func.value))
        return targets


_step = lru_cache(maxsize=1024)(Step)  # the checks of a long test share most of their steps


def steps_to(function: Function, check: Node) -> list[Step]:
    """They end with the check. Empty if it has no line to itself, or stands in a nested function."""
    around = list(function.ancestors(check))
    line = next((node for node in around if type(node) is cst.SimpleStatementLine), None)
    if line is None or function.is_nested(check):
        return []
    steps = []
    for step in _steps(function, function.node.body, set(around)):
        steps.append(step)
        if step.statement is line:
            return steps
    return []


def _steps(function: Function, block: Node, around: set[Node]) -> Iterator[Step]:
    for statement in clauses(block):
        inner = [suite for suite in suites_of(statement) if type(suite) is cst.IndentedBlock]
        always = inner[:1] if type(statement) in (cst.With, cst.Try) else []
        entered = [suite for suite in inner if suite in around or suite in always]
        yield _step(function, statement, bool(entered))
        for suite in entered:
            yield from _steps(function, suite, around)


def first_call_that_reaches(function: Function, steps: list[Step], subject: Path) -> Step | None:
    """Once the test has finished setting the object up."""
    parts = _parts(function, steps, subject)
    start = max((at + 1 for at, step in enumerate(steps[:-1]) if step.writes(parts)), default=0)
    handed = _handovers(steps, parts)
    if _is_reachable_from_the_start(function, parts):
        handed = [0, *handed]
    while len(handed) > 1 and _only_calls_helper(function, steps[handed[0]]):
        handed.pop(0)
    calling = [at for at in range(max(start, handed[0]), len(steps)) if steps[at].calls] if handed else []
    if not calling:
        return None
    at = calling[0]
    while at > start and steps[at - 1].opens_block and type(steps[at - 1].statement) in (cst.With, cst.Try):
        at -= 1
    return steps[at]


def _parts(function: Function, steps: list[Step], subject: Path) -> set[Path]:
    """The object, and the changeable objects that it was built around."""
    parts = {subject}
    for step in reversed(steps):
        for target, value in step.bindings:
            if any(related(target, part) for part in parts):
                parts |= {path_of(node) for node in held(value) if is_worth_copying(function, unit(node))}
    for part in list(parts):  # another column of the table may hold the very same object
        cells = function.table.get(str(part[0]), [])
        for name, others in function.table.items():
            pairs = zip(cells, others, strict=False)
            if any(path_of(cell) and path_of(cell) == path_of(other) for cell, other in pairs):
                parts.add((name, *part[1:]))
    return parts


def _handovers(steps: list[Step], parts: set[Path]) -> list[int]:
    """The steps that give the object to other code, bare or inside something else."""
    carriers, found = set(parts), []
    for at, step in enumerate(steps):
        builds_it = step.binds(parts)
        if not builds_it and any(related(path, carrier) for path in step.handed_over for carrier in carriers):
            found.append(at)
        for target, value in step.bindings:
            inside = mentioned(value) if isinstance(value, cst.BaseSuite | cst.Lambda) else map(path_of, held(value))
            if any(related(path, carrier) for path in inside for carrier in carriers):
                carriers.add(target)
    return found


def _is_reachable_from_the_start(function: Function, parts: set[Path]) -> bool:
    """A fixture or the set-up has it too, or it belongs to the code under test."""
    global_names = (".".join(map(str, part)) for part in parts if not function.is_local(str(part[0])))
    if any(function.module.origin(name) == "production" for name in global_names):
        return True
    fixtures = filter(None, map(function.fixture, function.parameters))
    made = (call for owner in (*fixtures, *function.set_up) for call in calls_in(owner.node.body))
    given = (path for call in made for argument in call.args for path in mentioned(argument))
    shared = [part for part in parts if part[0] not in function.bound]
    return any(related(path, part) for path in given for part in shared)


def _only_calls_helper(function: Function, step: Step) -> bool:
    """Such as `fill_in(want)`, which is part of the set-up."""
    made = step.calls
    return len(made) == 1 and function.is_discarded(made[0]) and function.find(dotted(made[0].func)) is not None

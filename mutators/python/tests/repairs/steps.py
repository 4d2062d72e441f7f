"""The statements that lead up to a check, and what each does to an object."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import libcst as cst

from mutators.python.syntax.nodes import DEFINITIONS, Node, children, dotted, walk
from mutators.python.syntax.queries import assignments, bindings, calls_in, suites_of
from mutators.python.syntax.source import clauses
from mutators.python.tests.function import SuiteFunction
from mutators.python.tests.values import (
    AccessPath,
    base_variable,
    held_objects,
    is_worth_copying,
    may_write,
    mentioned_paths,
    overlaps,
    path_of,
)

_MUTATING_METHODS = {
    "append",
    "extend",
    "insert",
    "update",
    "add",
    "pop",
    "remove",
    "clear",
    "sort",
    "reverse",
    "setdefault",
}


@dataclass(frozen=True)
class FlowStep:
    """One statement on the way to a check."""

    function: SuiteFunction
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
        """The calls that may write to what they are given."""
        return [node for node in self.nodes if type(node) is cst.Call and may_write(self.function, node)]

    @cached_property
    def bindings(self) -> list[tuple[AccessPath, Node]]:
        if isinstance(self.statement, cst.FunctionDef | cst.ClassDef):
            return [(path_of(self.statement.name), self.statement.body)]
        pairs = (pair for node in self.nodes if type(node) is not cst.CompFor for pair in bindings(node))
        return [(path_of(target), value) for target, value in pairs]

    @cached_property
    def handed_over(self) -> set[AccessPath]:
        """The objects that the statement passes to a call, or stores in another object."""
        stored = (value for node in self.nodes for target, value in assignments(node) if type(target) is not cst.Name)
        passed = (argument for call in self.calls for argument in call.args)
        return {path for value in (*stored, *passed) for path in mentioned_paths(value)}

    @cached_property
    def receivers(self) -> set[AccessPath]:
        """The objects whose methods the statement calls."""
        return {path_of(call.func.value) for call in self.calls if isinstance(call.func, cst.Attribute)}

    def binds(self, paths: Collection[AccessPath]) -> bool:
        return any(target in paths for target, _ in self.bindings)

    def writes(self, paths: Collection[AccessPath]) -> bool:
        """Whether the test itself sets or alters one of these objects here."""
        return any(overlaps(target, path) for target in self._targets for path in paths)

    @cached_property
    def _targets(self) -> list[AccessPath]:
        targets = [target for target, _ in self.bindings]
        for node in self.nodes:
            if type(node) is cst.AugAssign or type(node) is cst.Del:
                targets.append(path_of(node.target))
            elif (
                type(node) is cst.Call
                and type(node.func) is cst.Attribute
                and node.func.attr.value in _MUTATING_METHODS
            ):
                targets.append(path_of(node.func.value))
        return targets


_step = lru_cache(maxsize=1024)(FlowStep)  # the checks of a long test share most of their steps


def steps_to(function: SuiteFunction, check: Node) -> list[FlowStep]:
    """Return the steps up to and including the check, or none if it shares its line or is in a nested function."""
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


def _steps(function: SuiteFunction, block: Node, around: set[Node]) -> Iterator[FlowStep]:
    for statement in clauses(block):
        inner = [suite for suite in suites_of(statement) if type(suite) is cst.IndentedBlock]
        always = inner[:1] if type(statement) in (cst.With, cst.Try) else []
        entered = [suite for suite in inner if suite in around or suite in always]
        yield _step(function, statement, bool(entered))
        for suite in entered:
            yield from _steps(function, suite, around)


def first_call_that_reaches(function: SuiteFunction, steps: list[FlowStep], subject: AccessPath) -> FlowStep | None:
    """Find the first step whose call can change the object, once the test has finished setting it up."""
    paths = _object_and_contents(function, steps, subject)
    start = max((index + 1 for index, step in enumerate(steps[:-1]) if step.writes(paths)), default=0)
    handed = _handovers(steps, paths)
    if _is_reachable_from_the_start(function, paths):
        handed = [0, *handed]
    while len(handed) > 1 and _only_calls_helper(function, steps[handed[0]]):
        handed.pop(0)
    if not handed:
        return None
    calling = [index for index in range(max(start, handed[0]), len(steps)) if steps[index].calls]
    if not calling:
        return None
    index = calling[0]
    while index > start and steps[index - 1].opens_block and type(steps[index - 1].statement) in (cst.With, cst.Try):
        index -= 1
    return steps[index]


def _object_and_contents(function: SuiteFunction, steps: list[FlowStep], subject: AccessPath) -> set[AccessPath]:
    """Return the paths of the object, and of the changeable objects that it was built around."""
    paths = {subject}
    for step in reversed(steps):
        for target, value in step.bindings:
            if any(overlaps(target, path) for path in paths):
                changeable = [node for node in held_objects(value) if is_worth_copying(function, base_variable(node))]
                paths.update(map(path_of, changeable))
    for path in list(paths):  # another column of the table may hold the very same object
        cells = function.table.get(str(path[0]), [])
        for name, others in function.table.items():
            pairs = zip(cells, others, strict=False)
            if any(path_of(cell) and path_of(cell) == path_of(other) for cell, other in pairs):
                paths.add((name, *path[1:]))
    return paths


def _handovers(steps: list[FlowStep], paths: set[AccessPath]) -> list[int]:
    """Return the indexes of the steps that give the object to other code, bare or inside something else."""
    carriers, found = set(paths), []
    for index, step in enumerate(steps):
        builds_it = step.binds(paths)
        if not builds_it and any(overlaps(path, carrier) for path in step.handed_over for carrier in carriers):
            found.append(index)
        for target, value in step.bindings:
            is_closure = isinstance(value, cst.BaseSuite | cst.Lambda)
            inside = mentioned_paths(value) if is_closure else map(path_of, held_objects(value))
            if any(overlaps(path, carrier) for path in inside for carrier in carriers):
                carriers.add(target)
    return found


def _is_reachable_from_the_start(function: SuiteFunction, paths: set[AccessPath]) -> bool:
    """Whether a fixture or the set-up has the object too, or it belongs to production code."""
    global_names = (".".join(map(str, own)) for own in paths if not function.is_local(str(own[0])))
    if any(function.module.origin(name) == "production" for name in global_names):
        return True
    fixtures = [fixture for fixture in map(function.fixture, function.parameters) if fixture]
    made = (call for owner in (*fixtures, *function.set_up) for call in calls_in(owner.node.body))
    given = (path for call in made for argument in call.args for path in mentioned_paths(argument))
    shared = [own for own in paths if own[0] not in function.bound]
    return any(overlaps(path, own) for path in given for own in shared)


def _only_calls_helper(function: SuiteFunction, step: FlowStep) -> bool:
    """Whether the step is one call of test code, such as `fill_in(want)`, and so part of the set-up."""
    made = step.calls
    return len(made) == 1 and function.is_discarded(made[0]) and function.find(dotted(made[0].func)) is not None

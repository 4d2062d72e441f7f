"""A scenario is a test cut down to one step that runs the edited function, with what leads to it and looks at it."""

import ast
import keyword
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from mutators.examples import ObservedCall, Target
from mutators.python.tests.variations.code import FUNCTIONS, Changes, Code, File, last_name, used_names
from mutators.python.tests.variations.hints import enclosing
from mutators.python.tests.variations.spelling import Imports
from mutators.python.tests.variations.steps import OBSERVED, Step, printed, read_steps, with_followers, with_needs
from mutators.python.tests.variations.suite import Suite, Test
from mutators.python.tests.variations.values import spelt

_MOST_OF_A_TEST, _MOST_DIRECT, _MOST_READERS, _MOST_LINES = 8, 2, 4, 40


@dataclass(frozen=True, eq=False)
class Case:
    """A case is one run of a test as it stands, with what that run told of it."""

    id: str
    test: Test
    imports: Imports
    calls: Sequence[ObservedCall]
    inner: Sequence[ObservedCall]

    @cached_property
    def row(self) -> dict[str, str]:
        """Return the source of the value that each column has, where it can be written."""
        given = {name: value for call in self.calls if call.place == "row" for name, _, value in call.arguments}
        row: dict[str, str] = {}
        for table in self.test.tables:
            index = given.get(f"index of {table.columns[0]}") if table.columns else None
            cells = table.cells(int(index.text)) if index else []
            row |= {column: self.test.file.expression(cell) for column, cell in zip(table.columns, cells, strict=False)}
        for column in self.test.columns:
            if column not in row and column in given and given[column].literal:
                row[column] = respelt(given[column].text, self.imports)
        return row

    @cached_property
    def signatures(self) -> Mapping[str, ObservedCall]:
        """Return, by the name that the test uses, the parameters of each function or class that it calls."""
        return {call.function: call for call in self.calls if call.place == "callee"}

    def with_row(self, text: str) -> str:
        """Put the values of the columns that a text uses before it."""
        used = used_names([Code(text).tree])
        return "\n".join([*(f"{name} = {value}" for name, value in self.row.items() if name in used), text])


@dataclass(frozen=True, eq=False)
class Scenario:
    case: Case
    code: Code
    focus: int = 0  # the index of the step that it was cut for
    prelude: int = 0  # how many of its first steps come from a fixture
    cost: int = 0  # of a test that is made from it, beside its length; 0 if it does just what its test does
    may_vary: bool = True
    steps: list[Step] = field(default_factory=list)

    @cached_property
    def needs_fixtures(self) -> bool:
        test = self.case.test
        fixtures = set(test.parameters) - set(test.columns)
        return any(name in fixtures for name in _free_names(self.code.tree))


def _free_names(node: ast.AST) -> set[str]:
    """Return the names that code uses, but for the parameters of the functions in it, such as a method's `self`."""
    names = {name for child in ast.iter_child_nodes(node) for name in _free_names(child)}
    if isinstance(node, FUNCTIONS):
        names -= {parameter.arg for parameter in node.args.args}
    return {node.id} if isinstance(node, ast.Name) else names


def respelt(literal: str, imports: Imports) -> str:
    """Spell the classes in a snapshot's text, such as `datetime.date`, as the test file does."""
    code = Code(literal)
    classes = (node.func for node in ast.walk(code.tree) if isinstance(node, ast.Call))
    changes = {
        code.span(name): imports.spell(ast.unparse(name.value), name.attr)
        for name in classes
        if isinstance(name, ast.Attribute)
    }
    return code.piece(code.tree.body[0], changes)


def scenarios(suite: Suite, case: Case, target: Target, source: File) -> Iterator[Scenario]:
    """Cut a test down in each way that may show the target."""
    steps = case.test.steps
    entering = {int(call.place.partition(".")[0]) for call in case.calls if target.function in call.entered}
    chosen = sorted(entering) or [index for index, step in enumerate(steps) if step.observed or step.binds]
    cuts: dict[tuple[Step, ...], Step] = {}
    for index in chosen:
        cuts.setdefault(tuple(with_needs(steps, with_followers(steps, index))), steps[index])
    whole = [cut for cut in cuts if not any(set(cut) < set(other) for other in cuts)]
    for cut in whole[:: 1 + len(whole) // _MOST_OF_A_TEST]:
        text = observing(case, cut)
        if not entering:  # the function may run as a block ends
            text += "".join(f"\nassert {OBSERVED}({name})" for name in sorted(cut[-1].opens) if text)
        yield from scenario_from(case, text, len(cut) - cut.index(cuts[cut]))
        used = used_names([Code(text).tree]) if text else set()
        for home, prelude in suite.preludes(case.test):
            if used & {"self", *(name for step in read_steps(Code(prelude).tree.body) for name in step.binds)}:
                case.imports.borrow(home)
                yield from scenario_from(case, f"{prelude}\n{text}", len(cut), prelude=len(Code(prelude).tree.body))
        if entering:
            yield from _looking_further(suite, case, cut[: cut.index(cuts[cut]) + 1], target, source)


def direct_calls(suite: Suite, case: Case, target: Target) -> Iterator[Scenario]:
    """Call a plain function as the code under test did. A private one gets no input that its callers may never give."""
    if not target.function.isidentifier():
        return
    calls = [call for call in case.inner if call.function == target.function and call.place == target.lines.path]
    for call in calls[:_MOST_DIRECT]:
        passed = [(name, how, value) for name, how, value in call.arguments if how != "default"]
        if all(value.literal for _, _, value in passed):
            function = case.imports.spell(suite.module_name(call.place), call.function)
            texts = [f"{name}={value.text}" if how == "keyword" else value.text for name, how, value in passed]
            arguments = respelt(f"_({', '.join(texts)})", case.imports)[1:]
            is_private = target.function.startswith("_")
            code = Code(function + arguments)
            steps = list(read_steps(code.tree.body))
            yield Scenario(case, code, cost=50 if is_private else 15, may_vary=not is_private, steps=steps)


def observing(case: Case, cut: Sequence[Step], changes: Changes | None = None) -> str:
    """Print steps with each check turned into observations."""
    code, texts = case.test.code, []
    for step in cut:
        if not step.is_check:
            texts.append((step, step.text(code, changes)))
        for value in step.observed if step.is_check else ():
            if used_names([value]).isdisjoint(case.test.expected_names):
                texts.append((step, f"assert {OBSERVED}({code.expression(value, changes)})"))
    return printed(code, texts)


def scenario_from(case: Case, text: str, from_the_end: int, prelude: int = 0, cost: int = 0) -> Iterator[Scenario]:
    if not text or text.count("\n") > _MOST_LINES:
        return
    with suppress(SyntaxError, ValueError):
        code = Code(case.with_row(text))
        steps = list(read_steps(code.tree.body))
        row = len(steps) - len(list(read_steps(Code(text).tree.body)))
        yield Scenario(case, code, max(0, len(steps) - from_the_end), prelude and prelude + row, cost, steps=steps)


def _looking_further(suite: Suite, case: Case, cut: Sequence[Step], target: Target, source: File) -> Iterator[Scenario]:
    """Look at what the test cannot see: a receiver that it never names, its other methods, and global variables."""
    code, last, chain = case.test.code, cut[-1], enclosing(source, target)
    before = [(step, step.text(code)) for step in cut[:-1] if not step.is_check]
    for value in last.observed[:1]:
        call = value.value if isinstance(value, ast.Await) else value
        if (
            isinstance(call, ast.Call)
            and isinstance(call.func, ast.Attribute)
            and isinstance(call.func.value, ast.Call)
        ):
            name = variable_for(last_name(call.func.value), case)
            made = f"{name} = {code.expression(call.func.value)}"
            called = code.expression(value, {code.span(call.func.value): name})
            yield from scenario_from(case, printed(code, [*before, (last, made), (last, called)]), 1, cost=4)
    if len(chain) == 2 and isinstance(chain[0], ast.ClassDef):
        local = {name for step in cut for name in step.binds} | set(case.test.parameters) - set(case.test.columns)
        readers = list(_readers(suite, case, chain[0], chain[1]))[:_MOST_READERS]
        looks = [
            (last, f"assert {OBSERVED}({name}.{reader})") for name in last.objects(local)[:2] for reader in readers
        ]
        if looks and not last.may_raise:
            yield from scenario_from(
                case, printed(code, [*before, (last, _action(code, last)), *looks]), 1 + len(looks), cost=8
            )
    written = sorted(_written_globals(source, chain[-1])) if chain else []
    if written:
        module = suite.module_name(source.path)
        looks = [(last, f"assert {OBSERVED}({case.imports.spell(module, name)})") for name in written]
        yield from scenario_from(
            case, printed(code, [*before, (last, _action(code, last)), *looks]), 1 + len(looks), cost=20
        )


def _action(code: Code, step: Step) -> str:
    return code.expression(step.observed[0]) if step.observed else step.text(code)


def _readers(suite: Suite, case: Case, owner: ast.ClassDef, function: ast.AST) -> Iterator[str]:
    """Yield a use of each public method or property that reads a field which a method sets."""

    def fields(node: ast.AST, context: type) -> set[str]:
        found = (
            inner for inner in ast.walk(node) if isinstance(inner, ast.Attribute) and isinstance(inner.ctx, context)
        )
        return {inner.attr for inner in found if last_name(inner.value) == "self"}

    siblings, written = suite.siblings(case.test.file), fields(function, ast.Store)
    for method in owner.body if written else ():
        if isinstance(method, ast.FunctionDef) and method is not function and method.name[0] != "_":
            if written.isdisjoint(fields(method, ast.Load)):
                continue
            required = range(len(method.args.args) - len(method.args.defaults) - 1)
            arguments = [
                siblings.get((method.name, index), [spelt("a", case.test.file.quote)])[0] for index in required
            ]
            is_property = any(last_name(decorator).endswith("property") for decorator in method.decorator_list)
            yield method.name if is_property else f"{method.name}({', '.join(arguments)})"


def _written_globals(source: File, function: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(function):
        match node:
            case ast.Global(declared):
                names.update(declared)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name)))) | ast.Subscript(
                ast.Name(name), _, ast.Store() | ast.Del()
            ):
                if isinstance(source.constants.get(name), ast.Dict | ast.List | ast.Set):
                    names.add(name)
    return names


def variable_for(callee: str, case: Case) -> str:
    name = snake_case(callee)
    return (
        name if name.isidentifier() and not keyword.iskeyword(name) and name not in case.test.file.names else "subject"
    )


def snake_case(name: str) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()))

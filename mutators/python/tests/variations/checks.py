"""Decides what form the check of a difference takes: a line in its test, a row of its table, or a new test."""

import ast
import builtins
import keyword
import re
from collections.abc import Sequence
from dataclasses import dataclass

from mutators.examples import Difference, NewCheck
from mutators.python.tests.variations.code import STRING_BREAK, Changes, Code, Span, indented, last_name, used_names
from mutators.python.tests.variations.drafts import Draft
from mutators.python.tests.variations.pins import Pin, pin
from mutators.python.tests.variations.scenarios import Case, Scenario, snake_case
from mutators.python.tests.variations.steps import Step, printed, with_needs
from mutators.python.tests.variations.suite import Test
from mutators.python.tests.variations.values import spelt

_UNWRITABLE, _NEW_TEST = 1000, 6
_LONGEST_NAME = 64


@dataclass(frozen=True)
class PythonCheck(NewCheck):
    """This holds the check as a new test, and where they will do, as a line or a row. It may have none of them."""

    test: Test
    name: str = ""
    body: str = ""
    imports: tuple[str, ...] = ()
    fixtures: tuple[str, ...] = ()  # that the body needs and the test lacks
    line: tuple[int, str] | None = None  # the index of a step, and the check to put after it
    row: tuple[str, ...] = ()


def write_check(draft: Draft, difference: Difference, width: int) -> PythonCheck:
    scenario, changes, root = draft.scenario, draft.changes, difference.path[0]
    case, code, test = scenario.case, scenario.code, scenario.case.test
    index, _, number = difference.call.place.partition(".")
    step = scenario.steps[int(index)]
    action = code.expression(step.observed[int(number)], changes) if number else step.text(code, changes)
    subject, fixtures = _subject(root, action, case)
    if isinstance(step.node, ast.Assign) and step.binds and subject.partition(".")[0] not in step.binds:
        action = code.expression(step.node.value, changes)
    found = pin(difference, case.imports)
    ending = _ending(difference, step, action, subject, found, case, width)

    # A call whose input was changed may leave the difference in its receiver, although its result is never used.
    acting = [earlier for earlier in scenario.steps[: int(index)] if _is_changed_call(earlier, code, changes)]
    needs = with_needs(scenario.steps, [*acting, step], [subject.partition(".")[0]])[:-1]
    texts = [(earlier, earlier.text(code, changes)) for earlier in needs]
    before = _still_needed(texts, step, f"{action}\n{subject}", acting)
    input_text = _with_row_inlined(case, code, printed(code, [*before, (step, action)], changes))
    shown = _one_line(input_text)
    if not ending or (fixtures and test.is_unittest):
        return PythonCheck(difference.variation, shown, _UNWRITABLE + len(shown), test)
    lines = [*before, (step, ending), *((last, last.text(test.code)) for last in _tidying(scenario))]
    body = _with_row_inlined(case, code, printed(code, lines, changes))

    is_plain = found is not None and not fixtures and not ending.startswith("with ")
    line = row = None
    if found and is_plain and code is test.code and not (test.tables or step.is_moved):
        if root != "result" or step.is_check:
            line = int(index), found.statement(subject, test.is_unittest)
    elif found and is_plain and root == "result" and found.expects_the_whole and step.is_check:
        row = _row(draft, found)
    cost = scenario.cost + sum(option.cost for option in draft.choices) + (found.cost if found else 8)
    cost += len(shown) // 12 if line or row else _NEW_TEST + len(body) // 12
    calls = (node for earlier in (step, *needs[::-1]) for node in ast.walk(earlier.node) if isinstance(node, ast.Call))
    # Neither a builtin nor the test's own helper says what is tested.
    not_its_own = {*vars(builtins), *(name for own in scenario.steps for name in own.binds)}
    named = (last_name(call) for call in calls if getattr(call.func, "id", "") not in not_its_own)
    called = (name for name in named if not name.startswith(("_", "assert")))
    name = _name(draft, difference, next(called, ""))
    imports = tuple(case.imports.needed_by(body))
    return PythonCheck(difference.variation, shown, cost, test, name, body, imports, fixtures, line, row or ())


def _is_changed_call(step: Step, code: Code, changes: Changes) -> bool:
    is_call = isinstance(step.node, ast.Assign) and isinstance(step.node.value, ast.Call)
    return is_call and step.text(code, changes) != step.text(code)


def _still_needed(
    texts: Sequence[tuple[Step, str]], last: Step, ending: str, acting: Sequence[Step]
) -> list[tuple[Step, str]]:
    """Drop the assignments whose only use a change has replaced."""
    kept: list[tuple[Step, str]] = []
    words = set(re.findall(r"\w+", ending)) | used_names(last.headers)
    for step, text in reversed(texts):
        if step in acting or not (isinstance(step.node, ast.Assign) and step.binds and step.binds.isdisjoint(words)):
            kept.append((step, text))
            words |= set(re.findall(r"\w+", text)) | used_names(step.headers)
    return kept[::-1]


def _subject(root: str, action: str, case: Case) -> tuple[str, tuple[str, ...]]:
    """Return the expression whose value differs, and any fixture that it takes to read it."""
    kind, _, name = root.partition(" ")
    if kind == "output":
        return "capsys.readouterr().out", ("capsys",)
    if kind == "file":
        return f"(tmp_path / {spelt(name, case.test.file.quote)}).read_text()", ()
    return name or action, ()


def _ending(
    difference: Difference, step: Step, action: str, subject: str, found: Pin | None, case: Case, width: int
) -> str:
    """Return the step with its check, or "" if there is no way to write that."""
    root, is_unittest, imports = difference.path[0], case.test.is_unittest, case.imports
    value = difference.call.seen.get(root)
    if value and value.kind in ("raised", "warning"):
        module, _, name = str(value.key).partition(":")
        if "<" in name:
            return ""
        verb = "raises" if value.kind == "raised" else "warns"
        catcher = f"self.assert{verb.title()}" if is_unittest else imports.spell("pytest", verb)
        opening = f"with {catcher}({imports.spell(module, name)})"
        if len(difference.path) == 1:
            return f"{opening}:\n{indented(action, '    ')}"
        variable, error = ("caught", "caught.exception") if is_unittest else ("excinfo", "excinfo.value")
        return (
            f"{opening} as {variable}:\n{indented(action, '    ')}\n{found.statement(error, is_unittest)}"
            if found
            else ""
        )
    if root == "warning":
        return ""
    if root == "result" and not step.observed:
        return action  # an assignment that only the edit makes fail
    if not found:
        return ""
    check = found.statement(subject, is_unittest)
    if root != "result":
        return f"{action}\n{check}"
    if "\n" in action or (len(check) + 8 > width and "(" in action):
        return f"result = {action}\n{found.statement('result', is_unittest)}"
    return check


def _tidying(scenario: Scenario) -> list[Step]:
    """Return the calls without arguments that end the test after its last check, as they may undo its set-up."""
    test, ending = scenario.case.test, []
    for step in reversed(test.steps):
        match step.node:
            case ast.Expr(ast.Call(_, [], [])) if not (step.is_check or step.is_moved or step.contexts):
                ending.append(step)
            case _:
                break
    return [] if len(ending) == len(test.steps) else ending[::-1]


def _with_row_inlined(case: Case, code: Code, text: str) -> str:
    """Write the value of a column where it is used, if that is once and as an argument."""
    if not case.test.columns:
        return text
    whole = Code(case.with_row(text) if code is case.test.code else text)
    calls = [node for node in ast.walk(whole.tree) if isinstance(node, ast.Call)]
    passed = [value for call in calls for value in (*call.args, *(given.value for given in call.keywords))]
    changes: dict[Span, str] = {}
    kept = []
    for statement in whole.tree.body:
        name = last_name(statement.targets[0]) if isinstance(statement, ast.Assign) else ""
        uses = [node for node in ast.walk(whole.tree) if isinstance(node, ast.Name) and node.id == name]
        if isinstance(statement, ast.Assign) and name in case.row and len(uses) == 2 and uses[1] in passed:
            changes |= _inlined(whole, statement.value, uses[1])
        else:
            kept.append(statement)
    return "\n".join(whole.piece(statement, changes) for statement in kept)


def _inlined(code: Code, value: ast.expr, use: ast.expr) -> Changes:
    start, end = code.span(use)
    if isinstance(value, ast.Dict) and value.keys and code.text.endswith("**", 0, start):
        names = [str(getattr(key, "value", "")) for key in value.keys]
        if all(name.isidentifier() and not keyword.iskeyword(name) for name in names):
            keywords = (f"{name}={code.expression(item)}" for name, item in zip(names, value.values, strict=True))
            return {(start - 2, end): ", ".join(keywords)}
    return {(start, end): code.expression(value)}


def _row(draft: Draft, found: Pin) -> tuple[str, ...] | None:
    """Return the cells of a new row, if the table's test would then make just this check."""
    scenario, test = draft.scenario, draft.scenario.case.test
    checks = [step for step in test.steps if step.is_check]
    if len(test.tables) != 1 or len(checks) != 1 or scenario.prelude or scenario.cost:
        return None
    # A row runs all of its test, so none of that may have been left out of what ran inside the fence.
    actions = [sum(not step.is_check for step in steps) for steps in (test.steps, scenario.steps)]
    if actions[0] > actions[1] - sum(column in step.binds for step in scenario.steps for column in test.columns):
        return None
    table, expected = test.tables[0], _compared_column(checks[0], test.expected_names & set(test.columns))
    if not expected or not table.literal or table.call.keywords or set(scenario.case.row) != set(table.columns):
        return None
    cells, outside = dict(scenario.case.row), set(draft.options)
    for step in scenario.steps:
        if isinstance(step.node, ast.Assign) and (column := last_name(step.node.targets[0])) in cells:
            start, end = scenario.code.span(step.node)
            cells[column] = scenario.code.expression(step.node.value, draft.changes)
            outside -= {span for span in outside if start <= span[0] <= end}
    cells[expected] = found.right
    return None if outside else tuple(cells[column] for column in table.columns)


def _compared_column(check: Step, columns: set[str]) -> str:
    sides: Sequence[ast.expr] = []
    match check.node:
        case ast.Assert(ast.Compare(left, [ast.Eq() | ast.Is()], [right])):
            sides = [left, right]
    names = [side.id for side in sides if isinstance(side, ast.Name) and side.id in columns]
    return names[0] if len(names) == 1 and len(used_names(sides) & columns) == 1 else ""


def _name(draft: Draft, difference: Difference, called: str) -> str:
    """Name a new test for the function, and for the input or else the state that it looks at."""
    *owners, last = difference.function.split(".")
    if last.startswith("__") and owners:
        subject = snake_case(f"{owners[-1]} {last.replace('__init__', '')}")
    else:  # a private function is known by the call that leads to it
        subject = snake_case(last if last[:1].isalpha() or not called else called)
    subject = subject or draft.scenario.case.test.node.name.removeprefix("test").strip("_")
    root, *labels = difference.path
    value = difference.call.seen.get(root)
    inputs = [option.label for option in draft.choices if option.text.rpartition(".")[2] != last]
    words = [f"with_{'_and_'.join(inputs)}"] if inputs else []
    if value and value.kind in ("raised", "warning"):
        words.insert(0, "raises" if value.kind == "raised" else "warns")
    elif not inputs:
        attributes = [label for label in labels if label.startswith(".")]
        kind, _, name = root.partition(" ")
        aspect = name if kind == "argument" else called if kind == "result" and called != last else kind
        words = [snake_case(attributes[-1] if attributes else aspect)]
    name = "_".join(dict.fromkeys(filter(None, ["test", subject, *words])))
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME + 1].rpartition("_")[0].removesuffix("_and")


def _one_line(text: str) -> str:
    """Show the simple statements of a text on one line, with the last of them in full."""
    tree = Code(text.replace(STRING_BREAK, "\n")).tree
    simple = [node for node in ast.walk(tree) if isinstance(node, ast.Assign | ast.Expr | ast.AugAssign | ast.Delete)]
    simple = [node for node in simple if node in tree.body] or simple
    shown = [ast.unparse(node) for node in sorted(simple, key=lambda node: node.lineno)]
    definitions = [node for node in tree.body if getattr(node, "decorator_list", None)]
    decorators = [f"@{ast.unparse(node)}" for definition in definitions for node in definition.decorator_list]  # type: ignore[attr-defined]
    return "; ".join([*decorators[-2:], *shown[-3:]]) or " ".join(text.split())

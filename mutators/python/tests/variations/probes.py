"""Prints steps as a test that reports what it sees, through the guest's `_reviewbot`, and checks nothing.

The report on a step has the step's index as its place. That on a check's second value has a place such as "3.1".
"""

import ast
from collections.abc import Iterator, Sequence

from mutators.python.tests.variations.code import STRING_BREAK, Changes, Code, Span, indented, last_name
from mutators.python.tests.variations.scenarios import Scenario
from mutators.python.tests.variations.spelling import Imports
from mutators.python.tests.variations.steps import Step, printed
from mutators.python.tests.variations.suite import Suite, Test

_MOST_STATES = 3


def probed_test(suite: Suite, test: Test) -> str:
    """Print a whole test, which also reports the signature of all that it and its fixtures call."""
    changes: dict[Span, str] = {}
    parts = [part for step in test.steps for part in (*step.parts, *step.headers)]
    for call in dict.fromkeys(call for part in parts for call in _calls(part)):
        if (name := last_name(call)) and name != "super":
            start, end = test.code.span(call.func)
            changes[start, start] = changes.get((start, start), "") + f"_reviewbot.callee({name!r}, "
            changes[end, end] = ")"
    imports, lines = Imports(test.file), []
    for home, prelude in suite.preludes(test):
        imports.borrow(home)
        for call in _calls(Code(prelude).tree):
            if "(" not in (callee := ast.unparse(call.func)):
                statements = [*imports.needed_by(callee), f"_reviewbot.callee({last_name(call)!r}, {callee})"]
                lines.append(f"try: {'; '.join(statements)}\nexcept Exception: pass")
    return _definition(test, "\n".join([_probed(test, test.code, test.steps, changes, 0, True), *lines]))


def probed_scenario(scenario: Scenario, changes: Changes) -> str:
    body = _probed(scenario.case.test, scenario.code, scenario.steps, changes, scenario.focus, not changes)
    return _definition(scenario.case.test, "\n".join([*scenario.case.imports.needed_by(body), body]), not changes)


def _definition(test: Test, body: str, is_thorough: bool = True) -> str:
    given = test.node.args
    names = [parameter.arg for parameter in (*given.posonlyargs, *given.args)]
    names += [f"*{given.vararg.arg}"] if given.vararg else ["*"] if given.kwonlyargs else []
    names += [parameter.arg for parameter in given.kwonlyargs] + ([f"**{given.kwarg.arg}"] if given.kwarg else [])
    keyword = "async def" if isinstance(test.node, ast.AsyncFunctionDef) else "def"
    header = f"{keyword} {test.node.name}({', '.join(names)}):"
    text = "\n".join([header, f" with _reviewbot.running({is_thorough}):", indented(body or "pass", "  ")])
    if test.owners:  # for private names and `super()`
        text = f"class {test.owners[-1].name}:\n{indented(text, ' ')}"
    return text.replace(STRING_BREAK, "\n") + "\n"


def _probed(test: Test, code: Code, steps: Sequence[Step], changes: Changes, first: int, is_thorough: bool) -> str:
    """Steps from `first` on also report the objects that they use, and if `is_thorough`, so do the checks."""
    local = {name for step in steps for name in step.binds | step.opens} | set(test.parameters) - set(test.columns)
    texts = []
    for index, step in enumerate(steps):
        names = step.objects(local)[:_MOST_STATES] if index >= first and (is_thorough or not step.is_check) else []
        # A snapshot of an object costs more than most tests, and the checks that follow look at it anyway.
        is_deep = is_thorough or index == len(steps) - 1 or (index == first and bool(step.binds))
        states = "".join(f"\n _reviewbot.state({name!r}, {name}, {is_deep})" for name in names)
        for number, value in enumerate(step.observed):
            opening = f"with _reviewbot.step('{index}.{number}', {step.is_check}):"
            seeing = indented(f"_reviewbot.saw({code.expression(value, changes)})", " ")
            texts.append((step, f"{opening}\n{seeing}{states if number == 0 else ''}"))
        if not (step.observed or step.is_check):
            action = indented(step.text(code, changes), " ")
            texts.append((step, f"with _reviewbot.step('{index}', False):\n{action}{states}"))
    return printed(code, texts, changes, " ")


def _calls(node: ast.AST) -> Iterator[ast.Call]:
    """Yield the calls in a node, each before those inside it."""
    if isinstance(node, ast.Call):
        yield node
    for child in ast.iter_child_nodes(node) if not isinstance(node, ast.JoinedStr) else ():
        yield from _calls(child)

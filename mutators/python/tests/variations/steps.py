"""Reads a test as a flat list of steps, cuts it down to the steps that one of them needs, and prints those again."""

import ast
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from mutators.python.tests.variations.code import Changes, Code, bound_names, indented, last_name, used_names

Context = ast.With | ast.AsyncWith | ast.Try
OBSERVED = "_observed"  # `assert _observed(value)` looks at a value and expects nothing of it
_EXPECTING = ("raises", "assertRaises", "assertRaisesRegex", "warns", "assertWarns", "assertWarnsRegex")
_DISSOLVED = (*_EXPECTING, "deprecated_call", "subTest")
_MOST_FOLLOWERS = 8


@dataclass(frozen=True, eq=False)
class Step:
    """A step is a statement, with the `with` and `try` around it. A loop over a table stands for its first row."""

    node: ast.stmt
    contexts: tuple[Context, ...] = ()
    is_moved: bool = False  # it was taken out of a loop or a block that expects an error, so no check can follow it
    may_raise: bool = False  # the test expects it to

    @cached_property
    def is_check(self) -> bool:
        """Tell whether it is an `assert`, or a check of unittest or of a mock. A helper is a step like any other."""
        match self.node:
            case ast.Expr(ast.Call(ast.Attribute(_, name))):
                return name.startswith("assert")
        return isinstance(self.node, ast.Assert)

    @cached_property
    def observed(self) -> list[ast.expr]:
        """Return the expressions that a check looks at, or the one that is a statement by itself."""
        match self.node:
            case ast.Assert(test):
                return list(_operands(test))
            case ast.Expr(ast.Call(ast.Attribute(ast.Name("self")), arguments)) if self.is_check:
                return [argument for argument in arguments[:2] if _may_vary(argument)]
            case ast.Expr(ast.Call(ast.Attribute(mock, name))) if self.is_check and "call" in name:
                return [mock]
            case ast.Expr(value) if not self.is_check:
                return [value]
        return []

    @cached_property
    def parts(self) -> list[ast.AST]:
        """Return the code that runs when the step is observed."""
        match self.node:
            case ast.For(target, ast.List([first, *_]) | ast.Tuple([first, *_])) if _is_table_loop(self.node):
                return [target, first]
        return [*self.observed] if self.is_check else [self.node]

    @cached_property
    def headers(self) -> list[ast.AST]:
        found: list[ast.AST] = []
        for context in self.contexts:
            found += context.finalbody if isinstance(context, ast.Try) else context.items
        return found

    @cached_property
    def binds(self) -> set[str]:
        return {name for part in self.parts for name in bound_names(part)}

    @cached_property
    def opens(self) -> set[str]:
        """Return the names that the `with` blocks around it bind."""
        return {name for header in self.headers if isinstance(header, ast.withitem) for name in bound_names(header)}

    @cached_property
    def uses(self) -> set[str]:
        return used_names([*self.parts, *self.headers])

    def objects(self, local: Collection[str]) -> list[str]:
        """Return the variables that the step assigns, and the local objects that its calls may change."""
        return [name for name in self._objects if name.partition(".")[0] in local and name != "self"]

    @cached_property
    def _objects(self) -> list[str]:
        if not isinstance(self.node, ast.Assign | ast.AugAssign | ast.Delete | ast.Expr | ast.Assert):
            return []
        nodes = [node for part in self.parts for node in ast.walk(part)]
        if any(isinstance(node, ast.Lambda | ast.comprehension) for node in nodes):
            return sorted(self.binds)
        names = sorted(self.binds)
        for node in nodes if not self.is_check or any(isinstance(node, ast.Call) for node in nodes) else ():
            match node:
                case ast.Attribute(ast.Name("self"), name):
                    names.append(f"self.{name}")
                case ast.Name(name):
                    names.append(name)
        return list(dict.fromkeys(names))

    def text(self, code: Code, changes: Changes | None = None) -> str:
        if len(self.parts) == 2 and isinstance(self.node, ast.For):
            return f"{code.piece(self.parts[0])} = {code.expression(self.parts[1], changes)}"
        return code.piece(self.node, changes)


def read_steps(statements: Iterable[ast.stmt], around: Step | None = None) -> Iterator[Step]:
    """Yield the steps of a block. Each has the contexts and marks of the step `around` them."""
    for statement in statements:
        step = replace(around, node=statement) if around else Step(statement)
        match statement:
            case ast.Expr(ast.Constant()) | ast.Pass():
                pass
            case ast.With(items, body) if any(last_name(item.context_expr) in _DISSOLVED for item in items):
                may_raise = any("raises" in last_name(item.context_expr).lower() for item in items)
                yield from read_steps(body, replace(step, is_moved=True, may_raise=step.may_raise or may_raise))
            case ast.With(_, body) | ast.AsyncWith(_, body):
                yield from read_steps(body, replace(step, contexts=(*step.contexts, statement)))
            case ast.Try(body, _, otherwise, closing):
                contexts = (*step.contexts, statement) if closing else step.contexts
                yield from read_steps([*body, *otherwise], replace(step, contexts=contexts))
            case ast.For(_, _, body) if _is_table_loop(statement):
                yield replace(step, is_moved=True)
                yield from read_steps(body, replace(step, is_moved=True))
            case _:
                yield step


def without_callable_checks(code: Code, body: Sequence[ast.stmt]) -> Changes:
    """Return the changes that spell `self.assertRaises(Error, f, 1)` as a block, so that its call can be read."""
    changes = {}
    for statement in body:
        match statement:
            case ast.Expr(ast.Call(check, [error, function, *arguments], keywords)) if last_name(check) in (
                "raises",
                "assertRaises",
            ):
                given = ", ".join(code.piece(argument) for argument in (*arguments, *keywords))
                call = (
                    code.piece(function.body)
                    if isinstance(function, ast.Lambda)
                    else f"{code.piece(function)}({given})"
                )
                changes[code.span(statement)] = f"with {code.piece(check)}({code.piece(error)}): {call}"
    return changes


def with_followers(steps: Sequence[Step], index: int) -> list[Step]:
    """Return a step and those after it, up to the end of the first run of checks."""
    chosen = [steps[index]]
    for step in steps[index + 1 :]:
        has_ended = chosen[-1].is_check and (not step.is_check or len(chosen) == 1)
        if has_ended or chosen[-1].may_raise or len(chosen) > _MOST_FOLLOWERS:
            break
        chosen.append(step)
    return chosen


def with_needs(steps: Sequence[Step], wanted: Collection[Step], names: Iterable[str] = ()) -> list[Step]:
    """Add the earlier steps that these need, or that may have prepared something for them or for these names."""
    local = {name for step in steps for name in step.binds | step.opens}
    needed, kept = set(names), []
    last = max(map(steps.index, wanted))
    for step in reversed(steps[: last + 1]):
        if step.binds:
            registers = bool(getattr(step.node, "decorator_list", None)) or isinstance(step.node, ast.For)
            is_needed = bool(step.binds & needed or (registers and step.uses & needed & local))
        else:
            is_needed = not (step.is_check or step.may_raise) and bool(step.uses & needed or not step.uses & local)
        if is_needed or step in wanted or (step.opens & needed and not step.is_check and not step.may_raise):
            needed = needed - step.binds | step.uses
            kept.append(step)
    return kept[::-1]


def printed(code: Code, texts: Iterable[tuple[Step, str]], changes: Changes | None = None, indent: str = "    ") -> str:
    """Print these texts inside the contexts of their steps."""
    lines: list[str] = []
    opened: list[Context] = []

    def close_all_but(contexts: Sequence[Context]) -> None:
        while opened != list(contexts[: len(opened)]):
            if isinstance(context := opened.pop(), ast.Try):
                closing = (indented(code.piece(statement), indent) for statement in context.finalbody)
                lines.append(indented("\n".join(["finally:", *closing]), indent * len(opened)))

    for step, text in texts:
        close_all_but(step.contexts)
        for context in step.contexts[len(opened) :]:
            lines.append(indented(_header(code, context, changes), indent * len(opened)))
            opened.append(context)
        lines.append(indented(text, indent * len(opened)) if opened else text)
    close_all_but(())
    return "\n".join(lines)


def _header(code: Code, context: Context, changes: Changes | None) -> str:
    if isinstance(context, ast.Try):
        return "try:"
    items = []
    for item in context.items:
        target = f" as {code.piece(item.optional_vars)}" if item.optional_vars else ""
        items.append(code.expression(item.context_expr, changes) + target)
    return f"{'async ' if isinstance(context, ast.AsyncWith) else ''}with {', '.join(items)}:"


def _is_table_loop(loop: ast.For) -> bool:
    is_table = isinstance(loop.iter, ast.List | ast.Tuple) and bool(loop.iter.elts)
    return is_table and any(step.is_check or step.may_raise for step in read_steps(loop.body))


def _operands(test: ast.expr) -> Iterator[ast.expr]:
    match test:
        case ast.BoolOp(_, values):
            for value in values:
                yield from _operands(value)
        case ast.Call(ast.Name(name), [inner]) if name == OBSERVED:
            yield inner
        case ast.Tuple([inner, *_]):  # a condition and its message, in brackets by mistake
            yield from _operands(inner)
        case ast.UnaryOp(ast.Not(), inner) | ast.Call(ast.Name("isinstance"), [inner, _]):
            yield from _operands(inner)
        case ast.Call(ast.Attribute(text, "startswith" | "endswith")):
            yield text
        case ast.Compare(left, [operation], [right]):
            sides = [side for side in (left, right) if _may_vary(side) and last_name(side) != "approx"]
            yield from sides
            runs_an_operator = not isinstance(operation, ast.Eq | ast.Is | ast.IsNot) or len(sides) == 2
            if runs_an_operator and all(isinstance(side, ast.Name) for side in sides):
                yield test
        case _:
            yield test


def _may_vary(node: ast.expr) -> bool:
    return any(isinstance(inner, ast.Name) for inner in ast.walk(node)) and not isinstance(node, ast.Starred)

"""Operator mutants, from mutmut's table. This is the only module that knows mutmut."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

import libcst as cst

from mutators.model import MutantForm
from mutators.prose import quote
from mutators.python.mutants.mutation import Mutation, on_one_line
from mutators.python.syntax import splices
from mutators.python.syntax.nodes import Node, children, dotted, last_name
from mutators.python.syntax.source import Source, Span
from mutators.python.syntax.splices import Splice

Operator = Callable[[Any], Iterable[Node]]
# Terms do the work of the first three. A change of case that survives where "XX" does not is an equivalent one.
# `None` for an assigned value crashes its first reader, or repeats the removal of the statement.
LEFT_OUT = ("match", "if_expression", "argument.keyword", "string.lower", "string.upper", "assignment")
_ARITHMETIC = (
    *(cst.Add, cst.Subtract, cst.Multiply, cst.Divide),
    *(cst.AddAssign, cst.SubtractAssign, cst.MultiplyAssign, cst.DivideAssign),
)
_CONTEXT = 35  # characters on each side of a change, in its id


@cache
def table(kind: type[Node]) -> list[tuple[str, Operator]]:
    """Return mutmut's operators for one class of node, each with its name."""
    from mutmut.mutation.mutators import mutation_operators  # takes 0.4 s, which a change with no mutants is spared

    return [
        (name, run)
        for applies_to, name, run in mutation_operators
        if issubclass(kind, applies_to) and name not in LEFT_OUT
    ]


def operators(source: Source, node: Node) -> Iterator[tuple[Mutation, Node | None]]:
    """Yield the mutations of this node itself, each with the node that it puts in, or None if it removes one."""
    for _, run in table(type(node)):
        try:
            mutated = list(run(node))
        except (cst.CSTValidationError, ValueError):  # libcst refuses a few, such as `not(x)` without its `not`
            continue
        for after in mutated:
            old, new = _narrowed(node, after)
            splice = _splice(source, old, new)
            action, name = _action(source, old, new, splice)
            form = _form(old, new)
            yield Mutation(old, action, splice, source.span(old), form, removes_node=new is None, named_as=name), new


def _form(old: Node, new: Node | None) -> MutantForm:
    if new is None:
        return "argument"
    if type(new) is cst.Name and new.value == "None":
        return "null"
    return "arithmetic" if type(old) in _ARITHMETIC and type(new) in _ARITHMETIC else "other"


def _narrowed(old: Node, new: Node) -> tuple[Node, Node | None]:
    """Reduce a node and its mutated copy to the part that differs. The copy of a removed argument is None."""
    if type(old) is not type(new) or not children(old):
        return old, new
    before, after = children(old), children(new)
    if type(old) is cst.Call and len(after) < len(before):
        return next(part for part in before if part not in after), None
    changed = [
        (one, other)
        for one, other in zip(before, after, strict=False)
        if one is not other and not one.deep_equals(other)
    ]
    if len(before) != len(after) or len(changed) != 1 or type(old) is cst.UnaryOperation:
        return old, new
    one, other = changed[0]
    return _narrowed(one, other) if type(one) in (cst.Arg, cst.Attribute) and type(other) is type(one) else (one, other)


def _splice(source: Source, old: Node, new: Node | None) -> Splice:
    if new is None:
        arguments = children(source.parent(old) or old)[1:]
        return splices.without_item(source, arguments, old)
    if type(old) is cst.AugAssign:
        return Splice(*source.span(old.operator), "=")
    if type(old) is cst.UnaryOperation and type(new) is not cst.UnaryOperation:
        return splices.replace(source, Span(source.span(old.operator).start, source.span(old.expression).start), "")
    if type(old) is cst.UnaryOperation and type(new) is cst.UnaryOperation and new.expression is old.expression:
        old, new = old.operator, new.operator
    text = source.module.code_for_node(new).strip().rstrip(";").strip()
    return splices.replace(source, source.span(old), text)


def _action(source: Source, old: Node, new: Node | None, splice: Splice) -> tuple[str, str]:
    """Return the action, and what stands for it in the id if that differs."""
    parent = source.parent(old) or old
    if new is None:
        return f"the argument {quote(source.code(old))} removed", ""
    if dotted(new) == "None" and type(parent) is cst.Arg:
        callee = quote(last_name(source.parent(parent)))
        return f"the argument {quote(source.code(old))} of {callee} replaced by `None`", ""
    shown = old
    # An operator, a method's name or a lone literal says little without what is around it.
    while not isinstance(shown, cst.BaseSmallStatement) and _needs_context(source, shown):
        shown = source.parent(shown) or shown
    start, end = source.span(shown)
    before = source.text[splice.start : splice.end]

    def between(left: str, right: str) -> str:
        return f"{quote(left + before + right)} changed to {quote(left + splice.text + right)}"

    around = source.text[start : splice.start], source.text[splice.end : end]
    left, right = map(on_one_line, around)
    left = left if len(left) <= _CONTEXT else "…" + left[-_CONTEXT:]
    right = right if len(right) <= _CONTEXT else right[:_CONTEXT] + "…"
    return between(*around), between(left, right)


def _needs_context(source: Source, node: Node) -> bool:
    parent = source.parent(node)
    if not isinstance(node, cst.BaseExpression):
        return not isinstance(node, cst.Param | cst.DictElement) and not getattr(node, "keyword", None)
    is_small = not children(node) or type(node) is cst.Attribute or source.code(node).lstrip("-").isdigit()
    around = (
        cst.BaseExpression,
        cst.BaseSmallStatement,
        cst.ComparisonTarget,
        cst.Arg,
        cst.Param,
        cst.Index,
        cst.Slice,
        cst.DictElement,
    )
    return is_small and parent is not None and isinstance(parent, around) and len(source.code(parent)) <= 50

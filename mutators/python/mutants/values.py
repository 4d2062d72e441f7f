"""Mutations that change what a function gives: its body emptied, or a wrong value returned, yielded or stored."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import libcst as cst

from mutators.python.syntax import splices
from mutators.python.syntax.nodes import Node, children, dotted, members, statements
from mutators.python.syntax.queries import assignments, reference
from mutators.python.syntax.source import Source
from mutators.python.syntax.splices import Splice

# A number changes its sign. What is empty or false is filled, as each of these types can be made from `{0: 0}`, and
# what is not is emptied. It names no built-in, since a parameter called `type` or `list` would hide that.
WRONG = (
    "(lambda v: -v or v - 1 if v.__class__.__name__ in ('int', 'float', 'complex', 'Decimal', 'Fraction') and v == v"
    " else (v.__class__() if v else v.__class__({0: 0})) if v.__class__.__name__ in"
    " ('bool', 'str', 'bytes', 'bytearray', 'list', 'tuple', 'set', 'frozenset', 'dict') else v is None or None)"
)
_OPPOSITES = {"True": "False", "False": "True", "None": "True"}


class Output(NamedTuple):
    """A value that leaves a function."""

    value: Node  # an expression, or a `return` that has none
    verb: str  # completes "a wrong value ...", before the subject: "returned for", "stored in"
    subject: Node


def emptied(source: Source, function: cst.FunctionDef) -> Splice:
    """Return at once. The old body stays below, so a generator is still one and a closure keeps its variables."""
    start = source.span(statements(function.body)[0]).start
    if splices.has_own_lines(source, statements(function.body)[0]):
        return splices.insert_before(source, start, "return")
    return Splice(start, start, "return; ")


def with_last_return(source: Source, function: cst.FunctionDef) -> Splice:
    """Return a wrong value where the function would run off its end."""
    return splices.insert_after(source, source.span(members(function.body)[-1]), "return True")


def made_wrong(source: Source, value: Node) -> Splice:
    span, text = source.span(value), source.code(value)
    if type(value) is cst.Return:
        return Splice(*span, "return True")
    if text in _OPPOSITES:
        return Splice(*span, _OPPOSITES[text])
    is_bare = isinstance(value, cst.Tuple | cst.Yield) and not value.lpar
    return Splice(*span, f"{WRONG}(({text}))" if is_bare else f"{WRONG}({text})")


def outputs(node: Node, may_return: bool) -> Iterator[Output]:
    """Yield what this node itself returns, yields or stores. A tuple counts by its items, as callers unpack it."""
    if type(node) is cst.Return and may_return:
        yield from (Output(part, "returned for", part) for part in _unpacked(node.value or node))
    elif type(node) is cst.Yield and isinstance(node.value, cst.BaseExpression):
        yield from (Output(part, "yielded for", part) for part in _unpacked(node.value))
    elif type(node) is cst.Call and dotted(node.func).endswith((".append", ".add")) and len(node.args) == 1:
        if not node.args[0].star:
            yield Output(node.args[0].value, "stored in", children(node.func)[0])
    else:
        pairs = [(node.target, node.value)] if type(node) is cst.AugAssign else assignments(node)
        targets = {value: target for target, value in pairs if type(target) in (cst.Attribute, cst.Subscript)}
        yield from (Output(value, "stored in", target) for value, target in targets.items())


def items_of(output: Output, nodes: Sequence[Node]) -> Iterator[Output]:
    """Yield the innermost items of an output that is built in place, or in a variable that one of `nodes` assigns.

    A check that looks one of them up would only crash on an emptied container.
    """
    containers = [output.value]
    if type(output.value) is cst.Name:
        pairs = (pair for node in nodes for pair in assignments(node))
        containers = [value for target, value in pairs if reference(target) == output.value.value]
    stack = [item for container in containers for item in _items(container)]
    while stack:
        item = stack.pop()
        if inner := _items(item):
            stack += inner
        else:
            yield output._replace(value=item, subject=item if output.subject is output.value else output.subject)


def _unpacked(value: Node) -> list[Node]:
    return (_items(value) if type(value) is cst.Tuple else []) or [value]


def _items(container: Node) -> list[Node]:
    if isinstance(container, cst.List | cst.Tuple | cst.Dict):
        return [part.value for part in container.elements if type(part) in (cst.Element, cst.DictElement)]
    if isinstance(container, cst.ListComp | cst.GeneratorExp):
        return [] if type(container.elt) is cst.StarredElement else [container.elt]
    return [container.value] if type(container) is cst.DictComp else []

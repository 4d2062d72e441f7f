"""The sides of decisions, and tripwires, which tell whether any test takes such a side."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import libcst as cst

from mutators.excerpts import excerpt
from mutators.model import Decision
from mutators.python.arid.policy import Arid
from mutators.python.syntax import splices
from mutators.python.syntax.files import FileVersion, blocks_of
from mutators.python.syntax.nodes import BLOCKS, JUMPS, Node, fingerprint, members, operands, statements
from mutators.python.syntax.queries import elements_of, is_literal
from mutators.python.syntax.source import Source
from mutators.python.syntax.splices import Splice

BRANCHING = (
    cst.If,
    cst.IfExp,
    cst.BooleanOperation,
    cst.CompIf,
    cst.ExceptHandler,
    cst.ExceptStarHandler,
    cst.MatchCase,
)
_EXIT = "__import__({0}os{0})._exit(86)"
_POSITIVES = {cst.NotEqual: "==", cst.IsNot: "is", cst.NotIn: "in"}  # to spare the reader a double negative
_NOTHING = ("None", "NotImplemented", '""', "''", "[]", "{}", "()")


@dataclass(frozen=True)
class Side:
    """One way that a decision can go: a condition or an operand has this value, or a block is entered."""

    node: Node
    value: bool
    untaken: str  # as for a Decision
    does: Sequence[Node] | None = None  # the statements that are run on this side, if they are known


def entered(source: Source, clause: Node) -> Side:
    """Return the side on which an `if`, `elif`, `else`, handler or case is entered."""
    body = blocks_of(clause)[0]
    does = statements(body)
    if type(clause) is cst.If:
        return Side(clause.test, True, "takes this branch", does)
    if isinstance(clause, cst.ExceptHandler | cst.ExceptStarHandler):
        caught = excerpt(source.code(clause.type)) if clause.type else "an exception"
        return Side(body, True, f"raises {caught} here", does)
    return Side(body, True, "takes this case" if type(clause) is cst.MatchCase else "takes this branch", does)


def passed_by(source: Source, branch: cst.If) -> Side:
    """Return the side on which an `if` with no `else` is not entered. If it leaves, only that side runs the rest."""
    side, block = having(source, branch.test, False), source.parent(branch)
    if type(block) not in BLOCKS or type(members(branch.body)[-1]) not in JUMPS:
        return side
    assert block
    siblings = statements(block)
    return replace(side, does=siblings[siblings.index(branch) + 1 :])


def having(source: Source, condition: Node, value: bool) -> Side:
    return Side(condition, value, f"has {_described(source, condition, value)} here")


def deciding(source: Source, operand: Node, chain: cst.BooleanOperation) -> Side:
    """Return the side on which an operand settles its chain: false for `and`, true for `or`."""
    items, value = operands(chain), type(chain.operator) is cst.Or
    earlier = items[: items.index(operand)]
    whole = _whole_condition(source, chain)
    owner = source.parent(whole)
    if is_literal(operand):
        untaken = f"gets as far as {excerpt(source.code(operand))}"
    elif len(earlier) > 1 or whole is not chain:
        untaken = f"has {_described(source, operand, value)} where it counts"
    elif earlier:
        untaken = f"has both {_described(source, earlier[0], not value)} and {_described(source, operand, value)}"
    else:
        untaken = having(source, operand, value).untaken
    return Side(operand, value, untaken, statements(owner.body) if type(owner) is cst.If else None)


def chain_of(source: Source, link: cst.BooleanOperation) -> cst.BooleanOperation:
    """Return the whole of `a and b and c`, given its `a and b`."""
    outer = source.parent(link)
    if isinstance(outer, cst.BooleanOperation) and link not in operands(outer):
        return chain_of(source, outer)
    return link


def is_condition(source: Source, expression: Node) -> bool:
    """Whether only the truth of an expression is used, and not its value."""
    whole = _whole_condition(source, expression)
    owner = source.parent(whole)
    if any(map(_is_negation, takewhile(lambda outer: outer is not owner, source.ancestors(expression)))):
        return True
    return whole in (getattr(owner, "test", None), getattr(owner, "guard", None))


class OldLogic:
    """Knows the decisions in the old code of a function's sites, which the head may only spell in another way."""

    def __init__(self, old: Iterable[Node]) -> None:
        nodes = list(old)
        decides = any(type(node) in (*BRANCHING, cst.Else, cst.Comparison) for node in nodes)
        self._known = _questions(nodes) if decides else set()

    def has(self, side: Side) -> bool:
        parts = statements(side.node) if type(side.node) in BLOCKS else list(_atoms(side.node))
        return bool(parts) and _questions(parts) <= self._known


def decision(file: FileVersion, side: Side, arid: Arid) -> Decision | None:
    source = file.source
    # Before Python 3.12, a field of an f-string cannot hold the quote that the string has.
    taken = {outer.quote[0] for outer in source.ancestors(side.node) if type(outer) is cst.FormattedString}
    free = [quote for quote in "\"'" if quote not in taken]
    if not free:
        return None
    splice = _tripwire(source, side, _EXIT.format(free[0]))
    edit = source.edit(file.path, splice.start, splice.end, splice.text)
    return Decision((edit,), side.untaken, side.does is not None and _only_leaves(file, side.does, arid))


def option_is_set(file: FileVersion, function: cst.FunctionDef, parameter: cst.Param, default: Node) -> Decision:
    """Make the decision whose other side is a call that gives a parameter another value than its literal default."""
    source, name = file.source, parameter.name.value
    value = f"({source.code(default)})"
    check = f"({name}.__class__ is {value}.__class__ and {name} == {value}) or " + _EXIT.format('"')
    splice = _before(source, statements(function.body)[0], check)
    untaken = f"gives {excerpt(name)} another value than {excerpt(source.code(default))}"
    edit = source.edit(file.path, splice.start, splice.end, splice.text)
    return Decision((edit,), untaken, option=file.lines(source.span(parameter)))


def _before(source: Source, statement: Node, text: str) -> Splice:
    start = source.span(statement).start
    if splices.has_own_lines(source, statement):
        return splices.insert_before(source, start, text)
    return Splice(start, start, f"{text}; ")


def _tripwire(source: Source, side: Side, leave: str) -> Splice:
    node = side.node
    if type(node) in BLOCKS:
        return _before(source, members(node)[0], leave)
    text = f"({source.code(node)})"
    if not _gives_the_value(source, node):
        text = f"({leave} if {text} else False)" if side.value else f"(True if {text} else {leave})"
    elif is_literal(node):
        text = leave
    else:
        # In `name or default` any value but False may be another than the first operand's, even a false one.
        text = f"({text} is not False and {leave})" if side.value else f"({text} is True or {leave})"
    return splices.replace(source, source.span(node), text)


def _gives_the_value(source: Source, node: Node) -> bool:
    """Whether the node is the last operand of a chain whose value is used."""
    parent = source.parent(node)
    if type(parent) is not cst.BooleanOperation or is_condition(source, parent):
        return False
    return node is chain_of(source, parent).right


def _only_leaves(file: FileVersion, does: Sequence[Node], arid: Arid) -> bool:
    """Whether a branch only raises, jumps or returns nothing. To return an answer such as `False` is more."""
    acts = [statement for statement in does if not arid.itself(file, statement)]
    if len(acts) != 1 or type(acts[0]) not in JUMPS:
        return False
    return type(acts[0]) is not cst.Return or acts[0].value is None or file.source.code(acts[0].value) in _NOTHING


def _is_negation(node: Node | None) -> bool:
    return type(node) is cst.UnaryOperation and type(node.operator) is cst.Not


def _whole_condition(source: Source, node: Node) -> Node:
    for outer in source.ancestors(node):
        if type(outer) is not cst.BooleanOperation and not _is_negation(outer):
            break
        node = outer
    return node


def _described(source: Source, condition: Node, value: bool) -> str:
    if type(condition) is cst.UnaryOperation and _is_negation(condition):
        return _described(source, condition.expression, not value)
    if type(condition) is cst.Comparison and len(condition.comparisons) == 1 and not value:
        target = condition.comparisons[0]
        if sign := _POSITIVES.get(type(target.operator)):
            return excerpt(f"{source.code(condition.left)} {sign} {source.code(target.comparator)}")
    return f"{excerpt(source.code(condition))} {'true' if value else 'false'}"


def _atoms(condition: Node) -> Iterator[Node]:
    if type(condition) is cst.BooleanOperation:
        yield from _atoms(condition.left)
        yield from _atoms(condition.right)
    elif type(condition) is cst.UnaryOperation and _is_negation(condition):
        yield from _atoms(condition.expression)
    else:
        yield condition


def _questions(nodes: Iterable[Node]) -> set[object]:
    """Return what code asks, which is the same for `a < b`, `b > a` and `a >= b`, and for `a == b` and `a in {b}`."""
    found: set[object] = set()
    for node in nodes:
        if type(node) is cst.Comparison:
            others = [target.comparator for target in node.comparisons]
            values = [value for other in others for value in elements_of(other) or [other]]
            found.update(frozenset(map(fingerprint, (node.left, value))) for value in values)
        else:
            found.add(fingerprint(node))
    return found

"""The sides of decisions, and tripwires, which tell whether any test takes such a side."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tree_sitter import Node

from mutators.excerpts import excerpt
from mutators.go.arid import Arid
from mutators.go.syntax.declarations import types
from mutators.go.syntax.nodes import (
    CASES,
    FUNCTIONS,
    callee,
    child,
    enclosing,
    opening,
    operator,
    shape,
    unwrap,
)
from mutators.go.syntax.source import Source, ancestors, parts, statements, walk
from mutators.model import Decision

CHAINS = ("&&", "||")
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
# No `recover` reaches a panic in a goroutine of its own.
_EXIT = 'go panic("tripwire"); select {}'
# A comparison is an untyped boolean, which also fits beside an operand of a named type.
_EXIT_AS_OPERAND = f"func() int {{ {_EXIT} }}() == 0"


@dataclass(frozen=True)
class Side:
    """One way that a decision can go: a condition or an operand has this value, or a block or a case is entered."""

    node: Node
    value: bool
    untaken: str  # as for a Decision
    body: Node | None = None  # of the branch that the decision guards


def entered(branch: Node) -> Side:
    """Return the side on which an `if`, the block of an `else`, or a case is entered."""
    if branch.type == "if_statement":
        return Side(child(branch, "condition"), True, "takes this branch", child(branch, "consequence"))
    return Side(branch, True, "takes this case" if branch.type in CASES else "takes this branch", branch)


def having(source: Source, condition: Node, value: bool) -> Side:
    return Side(condition, value, f"has {_described(source, condition, value)} here")


def deciding(source: Source, operand: Node) -> Side:
    """Return the side on which an operand settles its chain: false for `&&`, true for `||`."""
    chain = operand.parent or operand
    while chain.parent and operator(chain.parent) == operator(chain):
        chain = chain.parent
    whole = chain
    for outer in ancestors(chain):
        if operator(outer) not in (*CHAINS, "!") and outer.type != "parenthesized_expression":
            break
        whole = outer
    value = operator(chain) == "||"
    earlier = [other for other in operands(chain) if other.end_byte <= operand.start_byte]
    if len(earlier) > 1 or unwrap(whole) != chain:
        untaken = f"has {_described(source, operand, value)} where it counts"
    elif earlier:
        untaken = f"has both {_described(source, earlier[0], not value)} and {_described(source, operand, value)}"
    else:
        untaken = having(source, operand, value).untaken
    return Side(operand, value, untaken, (whole.parent or whole).child_by_field_name("consequence"))


def operands(chain: Node) -> list[Node]:
    """Flatten a chain of one operator: `a && b && c` gives `a`, `b` and `c`."""
    found = []
    while operator(left := child(chain, "left")) == operator(chain):
        found.append(child(chain, "right"))
        chain = left
    return [left, child(chain, "right"), *reversed(found)]


def is_branching(node: Node) -> bool:
    return node.type in ("if_statement", *CASES) or operator(node) in CHAINS


class OldLogic:
    """Knows the decisions in the old code of a function's sites, which the head may only spell in another way."""

    def __init__(self, old: Iterable[tuple[Source, Node]]) -> None:
        nodes = [(source, node) for source, root in old for node in walk(root) if node.is_named]
        decides = any(is_branching(node) or node.type == "block" or operator(node) in _COMPARISONS for _, node in nodes)
        self._known = {_question(source, node) for source, node in nodes} if decides else set()

    def has(self, source: Source, side: Side) -> bool:
        pieces = statements(side.node) if side.node == side.body else list(_atoms(side.node))
        return bool(pieces) and all(_question(source, piece) in self._known for piece in pieces)


def decision(side: Side, arid: Arid) -> Decision | None:
    source, node = arid.source, side.node
    if node.has_error or enclosing(node, "const_spec"):
        return None
    if node != side.body:
        edit = source.replace(node, f"(({source.text(node)}) {'&&' if side.value else '||'} {_EXIT_AS_OPERAND})")
    elif start := opening(node):
        edit = source.insert(start.end_byte, f" {_EXIT};")
    else:
        return None
    return Decision((edit,), side.untaken, side.body is not None and _only_leaves(side.body, arid))


def _only_leaves(body: Node, arid: Arid) -> bool:
    """Whether a branch only panics, jumps, or returns nothing or an error. An answer such as `false` is more."""
    source = arid.source
    acts = [statement for statement in statements(body) if not arid.why(statement)]
    if not acts or any(statement.type != "expression_statement" for statement in acts[:-1]):
        return False
    last, function = acts[-1], enclosing(body, *FUNCTIONS)
    values = parts(parts(last)[0]) if last.type == "return_statement" and parts(last) else []
    if function and values and types(source, function, "result")[-1:] == ("error",) and values[-1].type != "nil":
        return True  # also after a call that cleans up, as in `f.Close(); return err`
    if len(acts) > 1:
        return False
    if last.type == "expression_statement":
        call = unwrap(parts(last)[0])
        return arid.is_message(call) or callee(source, call) == "os.Exit"
    is_jump = last.type in ("return_statement", "break_statement", "continue_statement")
    return is_jump and all(source.text(value) in ("nil", '""') for value in values)


def _described(source: Source, condition: Node, value: bool) -> str:
    condition = unwrap(condition)
    if operator(condition) == "!":
        return _described(source, child(condition, "operand"), not value)
    if operator(condition) == "!=" and not value:  # to spare the reader a double negative
        return excerpt(f"{source.field(condition, 'left')} == {source.field(condition, 'right')}")
    return f"{excerpt(source.text(condition))} {'true' if value else 'false'}"


def _atoms(condition: Node) -> Iterator[Node]:
    pending = [condition]
    while pending:
        node = unwrap(pending.pop())
        if operator(node) in (*CHAINS, "!"):
            pending += parts(node)
        else:
            yield node


def _question(source: Source, node: Node) -> object:
    """Return a value that is equal for `a < b`, `b > a` and `a >= b`, and otherwise only for equal code."""
    if operator(node) in _COMPARISONS:
        return frozenset(shape(source, operand) for operand in parts(node))
    return shape(source, node)

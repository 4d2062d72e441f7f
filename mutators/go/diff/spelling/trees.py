"""Code as nested tuples, and the one shape that each kind of control flow has there."""

from collections.abc import Hashable, Sequence

# A node is its type and then its children. A leaf is a token, or an object that stands for a local variable.
Tree = Hashable

EMPTY = ("block",)
RETURN = ("return_statement", "return")
BREAK = ("break_statement", "break")
CONTINUE = ("continue_statement", "continue")
_JUMPS = ("return_statement", "break_statement", "continue_statement", "goto_statement")
_OPPOSITES: dict[Tree, str] = {"==": "!=", "!=": "==", "&&": "||", "||": "&&"}


def kind(tree: Tree) -> Tree:
    return tree[0] if isinstance(tree, tuple) else None


def children(tree: Tree) -> tuple[Tree, ...]:
    return tree[1:] if isinstance(tree, tuple) else ()


def occurrences(tree: Tree, part: Tree) -> int:
    return 1 if tree == part else sum(occurrences(child, part) for child in children(tree))


def is_simple(tree: Tree) -> bool:
    """Whether all of it runs once and at once: it holds no loop, branch or function."""
    return kind(tree) not in ("block", "statement_list", "for") and all(map(is_simple, children(tree)))


def binary(left: Tree, sign: Tree, right: Tree) -> Tree:
    """With `>` turned into `<`, constants on the right of `==`, and chains of `&&` or `||` leaning left."""
    if sign in (">", ">="):
        return binary(right, "<" if sign == ">" else "<=", left)
    if sign in ("==", "!=") and _is_literal(left) and not _is_literal(right):
        return binary(right, sign, left)
    if sign in ("&&", "||") and kind(right) == sign:
        return binary(binary(left, sign, children(right)[0]), sign, children(right)[1])
    return sign, left, right


def _is_literal(tree: Tree) -> bool:
    return tree in ("nil", "true", "false") or kind(tree) in ("string", "int")


def negated(condition: Tree) -> Tree:
    sign, operands = kind(condition), children(condition)
    if sign == "!":
        return operands[0]
    if sign in ("&&", "||"):
        return binary(negated(operands[0]), _OPPOSITES[sign], negated(operands[1]))
    if sign in ("<", "<="):
        return "<" if sign == "<=" else "<=", operands[1], operands[0]
    return (_OPPOSITES[sign], *operands) if sign in _OPPOSITES else ("!", condition)


def choice(condition: Tree, then: Tree, otherwise: Tree) -> Tree:
    """An `if` with its condition in the positive, and joined to one that is all that it holds."""
    for guard, body, other in ((condition, then, otherwise), (negated(condition), otherwise, then)):
        if other == EMPTY and [kind(child) for child in children(body)] == ["if"]:
            inner, yes, no = children(children(body)[0])
            if no == EMPTY:
                return choice(binary(guard, "&&", inner), yes, EMPTY)
            if yes == EMPTY:
                return choice(binary(guard, "&&", negated(inner)), no, EMPTY)
    if kind(condition) in ("!", "!=", "<=", "||"):
        return "if", negated(condition), otherwise, then
    return "if", condition, then, otherwise


def jumps(block: Tree) -> bool:
    """Whether control never reaches the end of a block."""
    last = children(block)[-1] if children(block) else None
    if kind(last) == "if":
        return all(map(jumps, children(last)[1:]))
    return kind(last) in _JUMPS or (kind(last) == "call_expression" and children(last)[0] == "panic")


def without_last(block: Tree, jump: Tree) -> Tree:
    """A block less the jump that ends it, or that ends an arm of its last `if`."""
    *earlier, last = children(block) or (jump,)
    if kind(last) == "if":
        condition, then, otherwise = children(last)
        return ("block", *earlier, choice(condition, without_last(then, jump), without_last(otherwise, jump)))
    return ("block", *earlier) if last == jump else block


def substituted(tree: Tree, old: Tree, new: Tree) -> Tree:
    if tree == old:
        return new
    return (tree[0], *(substituted(child, old, new) for child in tree[1:])) if isinstance(tree, tuple) else tree


def joined(sign: str, operands: Sequence[Tree]) -> Tree:
    found = operands[0]
    for operand in operands[1:]:
        found = binary(found, sign, operand)
    return found


def numbered(tree: Tree, numbers: dict[Tree, int]) -> Tree:
    """With each local variable as a number, counted from its first mention."""
    if isinstance(tree, tuple):
        return tuple(numbered(child, numbers) for child in tree)
    return tree if isinstance(tree, str) else numbers.setdefault(tree, len(numbers))

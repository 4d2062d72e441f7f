"""Terms whose removal leaves the result as it is, or changes it only in a case that nobody would test."""

import re
from collections.abc import Iterator
from itertools import takewhile

from tree_sitter import Node

from mutators.go.declarations import Declaration
from mutators.go.source import Source, ancestors, decode, find, parts, statements
from mutators.go.syntax import FUNCTIONS, SWITCHES, Shape, child, enclosing, holds, operator, shape

_SHORT_CUT = re.compile(
    r"(?i)^\W*(\w+ ){0,3}(fast[ -]?path|short[ -]?cut|optimi[sz]ation|avoids? (\w+ ){0,2}alloc\w*)\b"
)
ZERO = re.compile(r'nil|false|0(\.0*)?|""|``|[\w.]+\{\}')
_EMPTINESS = re.compile(r"len\((.+)\) (> 0|!= 0|== 0)")


def is_idle_guard(source: Source, node: Node | None) -> bool:
    """Whether an `if` is only there for speed."""
    if not node or node.type != "if_statement" or node.child_by_field_name("alternative"):
        return False
    return _is_called_a_short_cut(source, node) or _only_skips_nothing(source, node)


def _is_called_a_short_cut(source: Source, branch: Node) -> bool:
    """By the first words of a comment just above it, or first in it."""
    above = branch.prev_sibling or (branch.parent or branch).prev_sibling
    comments = [each for each in child(branch, "consequence").named_children[:1] if each.type == "comment"]
    while above and above.type == "comment":
        comments.append(above)
        above = above.prev_sibling
    return any(_SHORT_CUT.search(source.text(each)) for each in comments)


def _only_skips_nothing(source: Source, node: Node) -> bool:
    """Whether it saves going through a collection that is empty."""
    if not (found := _EMPTINESS.fullmatch(source.field(node, "condition"))):
        return False
    guarded = statements(child(node, "consequence"))
    if found[2] == "== 0":
        *rest, last = [each for each in parts(node.parent) if each.start_byte > node.start_byte] or [node]
        if last.type != "return_statement" or shape(source, *guarded) != shape(source, last):
            return False
        guarded = rest
    items = re.escape(found[1])
    goes_through = re.compile(
        rf"for [^{{]*(range {items} \{{|len\({items}\)( - 1)?;).*|(\S+) = append\(\3, {items}\.\.\.\)", re.DOTALL
    )
    return all(goes_through.fullmatch(source.text(each)) for each in guarded)


def only_keeps_zero(declaration: Declaration, block: Node) -> bool:
    """Whether all that an `else` does is to write zero where a new variable has it already."""
    source, inside = declaration.source, statements(block)
    if len(inside) != 1 or operator(inside[0]) != "=" or not ZERO.fullmatch(source.field(inside[0], "right")):
        return False
    target = child(inside[0], "left")
    binding = declaration.scopes.binding(next(find(target, "identifier"), target))
    if not binding or enclosing(block, "for_statement") != enclosing(binding.node, "for_statement"):
        return False
    is_new = re.fullmatch(r"\w+ := &?[\w.]+\{.*\}|\w+ [\w.*\[\]]+", source.text(binding.declaration), re.DOTALL)
    before = decode(source.data[binding.node.end_byte : (block.prev_named_sibling or block).start_byte])
    return bool(
        is_new and not binding.is_parameter and not re.search(rf"\b{re.escape(shape(source, target)[-1])}\b", before)
    )


def only_ends_a_search(source: Source, node: Node) -> bool:
    """Whether it is the `break` after `found = true`, where going on would only set that again."""
    loop, guard = enclosing(node, "for_statement", *SWITCHES), enclosing(node, "if_statement")
    if source.text(node) != "break" or not loop or not guard or statements(loop.child_by_field_name("body")) != [guard]:
        return False
    others = [source.text(each) for each in statements(child(guard, "consequence")) if each != node]
    is_bounded = parts(loop)[0].type == "range_clause" and not guard.child_by_field_name("alternative")
    return is_bounded and bool(others) and all(re.fullmatch(r"[\w.]+ = (true|false)", each) for each in others)


def is_tie_harmless(source: Source, comparison: Node) -> bool:
    """Whether equal operands cannot occur, or give the same result either way, as in a clamp or a sort order."""
    left, right = (shape(source, child(comparison, side)) for side in ("left", "right"))
    parent = comparison.parent
    if is_idle_guard(source, parent) or _is_tie_excluded(source, comparison, {left, right}):
        return True
    if parent and parent.type == "if_statement" and len(acts := statements(child(parent, "consequence"))) == 1:
        ties = [(*left, "=", *right), (*right, "=", *left), ("return", *left), ("return", *right)]
        absolute = [(*left, "=", "-", *left), ("return", "-", *left)] if right == ("0",) else []
        if shape(source, acts[0]) in (*ties, *absolute):
            return True
    unlike = {(one, other) for one, other in zip(left, right, strict=False) if one != other}
    return len(left) == len(right) > 1 and unlike in ({("i", "j")}, {("j", "i")})


def _is_tie_excluded(source: Source, comparison: Node, operands: set[Shape]) -> bool:
    """Whether it stands under `if a != b`, or after a branch that has dealt with `a == b`."""
    return any(
        operator(condition) == sign and {shape(source, each) for each in parts(condition)} == operands
        for condition, sign in _settled(comparison)
    )


def _settled(node: Node) -> Iterator[tuple[Node, str]]:
    """The conditions that were decided on the way here: with `!=` those that held, and with `==` those that failed."""
    for each in takewhile(lambda each: each.type not in (*FUNCTIONS, "for_statement"), ancestors(node)):
        if each.type == "if_statement" and not holds(condition := child(each, "condition"), node):
            yield condition, "!=" if holds(child(each, "consequence"), node) else "=="
        previous = each.prev_named_sibling or each
        if previous != each and previous.type == "expression_case":
            yield from ((value, "==") for value in parts(child(previous, "value")))
        elif previous != each and previous.type == "if_statement":
            last = [one.type for one in statements(child(previous, "consequence"))[-1:]]
            if last in (["return_statement"], ["continue_statement"]):
                yield child(previous, "condition"), "=="


def is_boundary_incidental(declaration: Declaration, comparison: Node) -> bool:
    """Whether no limit is meant: it guards an index, asks if a search found anything, or reads the clock."""
    source, parent = declaration.source, comparison.parent or comparison
    if measured := re.search(r"\blen\(([\w.]+)\)", source.text(comparison)):
        return operator(parent) in ("&&", "||") and f"{measured[1]}[" in source.text(parent)
    left = child(comparison, "left")
    binding = declaration.scopes.binding(left)
    value = source.field(binding.declaration, "right") if binding else source.text(left)
    is_search = re.match(r"\w+\.(Last)?Index\w*\(", value) and source.field(comparison, "right") == "0"
    return bool(is_search or re.match(r"time\.(Since|Until|Now)\(", value))

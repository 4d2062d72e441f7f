"""Which mutants are not worth a test: those of boilerplate, and those that are equivalent to the original."""

import re
from collections.abc import Iterator
from itertools import takewhile

from tree_sitter import Node

from mutators import names
from mutators.go.arid import Arid
from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import (
    FUNCTIONS,
    SWITCHES,
    Shape,
    callee,
    child,
    contains,
    enclosing,
    identifiers,
    operator,
    shape,
    unwrap,
)
from mutators.go.syntax.source import Source, ancestors, decode, find, parts, statements

_FAILED = re.compile(r"(err\w*|\w+Err(or)?|\w?err|e) != nil")
_GIVES_UP = re.compile(r"panic|\w+\.(Fatal|Panic)\w*")
_REFUSES = {"validate", "check", "verify", "ensure", "authorize", "authenticate"}
_RELEASES = re.compile(r"(.*\.)?(Close|Stop|Release|Free|Put|Rollback|\w*[cC]ancel|cleanup)|os\.Remove(All)?")
_LOCKS = re.compile(r".*\.R?(Lock|Unlock)")
_SHORT_CUT = re.compile(
    r"(?i)^\W*(\w+ ){0,3}(fast[ -]?path|short[ -]?cut|optimi[sz]ation|avoids? (\w+ ){0,2}alloc\w*)\b"
)
ZERO = re.compile(r'nil|false|0(\.0*)?|""|``|[\w.]+\{\}')
_EMPTINESS = re.compile(r"len\((.+)\) (> 0|!= 0|== 0)")


def is_routine(arid: Arid, node: Node) -> bool:
    """Whether a node is, or stands in, boilerplate: passing an error on, a deferred release, or locking."""
    source = arid.source
    return any(
        _passes_error_on(arid, outer) or _is_deferred_release(source, outer) or _only_calls(source, outer, _LOCKS)
        for outer in (node, *ancestors(node))
    )


def comes_with_new_code(arid: Arid, statement: Node, before: Declaration) -> str | None:
    """Return why an added statement is boilerplate. Beside a call that was there already it is a fix."""
    source = arid.source
    if _passes_error_on(arid, statement) and not statement.child_by_field_name("initializer"):
        origins, why = [_origin_of_error(statement)], "passing on the error of a new call"
    elif _is_deferred_release(source, statement):
        bindings = filter(None, map(arid.scopes.binding, find(statement, "identifier")))
        origins, why = [binding.declaration for binding in bindings], "releasing what a new call acquired"
    else:
        return None
    called = {callee(source, call) for origin in origins for call in _assigned_calls(origin)}
    return why if called - _called(before.source, before.node) else None


def is_new_locking(before: Declaration, after: Declaration, old: tuple[Node, ...], new: tuple[Node, ...]) -> bool:
    """Whether these only lock and unlock, in a function that takes a new lock. An `Unlock` alone ends a deadlock."""
    gained = _called(after.source, after.node) - _called(before.source, before.node)
    return any(name.endswith((".Lock", ".RLock")) for name in gained) and all(
        _only_calls(source, node, _LOCKS)
        for source, nodes in ((before.source, old), (after.source, new))
        for node in nodes
    )


def locking(source: Source, statement: Node | None) -> tuple[str, str] | None:
    """Return the mutex and the method, if all that a statement does is to lock or unlock one."""
    if not statement or not _only_calls(source, statement, _LOCKS):
        return None
    mutex, _, method = min(_called(source, statement) - {""}).rpartition(".")
    return mutex, method


def _called(source: Source, node: Node) -> set[str]:
    return {callee(source, call) for call in find(node, "call_expression")}


def _only_calls(source: Source, node: Node, wanted: re.Pattern[str]) -> bool:
    is_simple = node.type in ("call_expression", "expression_statement", "defer_statement")
    called = _called(source, node) - {""} if is_simple else ()
    return bool(called) and all(map(wanted.fullmatch, called))


def _is_deferred_release(source: Source, node: Node) -> bool:
    """Whether a node is a `defer` that only releases. A closure that assigns or decides does more."""
    if node.type != "defer_statement":
        return False
    call = unwrap(parts(node)[0])
    if (function := child(call, "function")).type != "func_literal":
        return bool(_RELEASES.fullmatch(callee(source, call)))
    return all(_is_release(source, statement) for statement in statements(child(function, "body")))


def _is_release(source: Source, statement: Node) -> bool:
    is_plain = statement.type == "expression_statement" or source.field(statement, "left") == "_"
    return is_plain and any(_RELEASES.fullmatch(name) for name in _called(source, statement))


def _passes_error_on(arid: Arid, node: Node) -> bool:
    source = arid.source
    failed = _FAILED.fullmatch(source.field(node, "condition")) if node.type == "if_statement" else None
    if not failed or node.child_by_field_name("alternative"):
        return False
    # Without its guard, a call that is only there to refuse does nothing.
    if any(names.has_part(callee(source, call), _REFUSES) for call in _assigned_calls(_origin_of_error(node))):
        return False
    acts = [
        statement
        for statement in statements(child(node, "consequence"))
        if not (arid.why(statement) or _is_release(source, statement))
    ]
    return len(acts) == 1 and _hands_over(arid, acts[0], failed[1])


def _hands_over(arid: Arid, statement: Node, error: str) -> bool:
    """Whether it leaves with this error, at most with more words around it."""
    source = arid.source
    if statement.type == "expression_statement":
        return bool(_GIVES_UP.fullmatch(callee(source, unwrap(parts(statement)[0]))))
    if statement.type != "return_statement":
        return False
    if not parts(statement):
        return any(binding.is_parameter and binding.name == error for binding in arid.scopes.bindings)
    last = parts(parts(statement)[0])[-1]
    if arid.is_message(last):
        return error in identifiers(source, last) and all(source.text(cause) == error for cause in arid.causes(last))
    return source.text(last) in (error, f"errors.WithStack({error})")


def _origin_of_error(guard: Node) -> Node:
    earlier = [sibling for sibling in parts(guard.parent) if sibling.end_byte <= guard.start_byte]
    return guard.child_by_field_name("initializer") or (earlier[-1] if earlier else guard)


def _assigned_calls(statement: Node) -> list[Node]:
    return [value for value in parts(statement.child_by_field_name("right")) if value.type == "call_expression"]


def is_idle_guard(source: Source, node: Node | None) -> bool:
    """Whether an `if` is only there for speed."""
    if not node or node.type != "if_statement" or node.child_by_field_name("alternative"):
        return False
    return _is_called_a_short_cut(source, node) or _only_skips_nothing(source, node)


def _is_called_a_short_cut(source: Source, branch: Node) -> bool:
    """Whether a comment just above a branch, or first in it, begins by calling it a fast path."""
    above = branch.prev_sibling or (branch.parent or branch).prev_sibling
    comments = [comment for comment in child(branch, "consequence").named_children[:1] if comment.type == "comment"]
    while above and above.type == "comment":
        comments.append(above)
        above = above.prev_sibling
    return any(_SHORT_CUT.search(source.text(comment)) for comment in comments)


def _only_skips_nothing(source: Source, node: Node) -> bool:
    """Whether it saves going through a collection that is empty."""
    if not (found := _EMPTINESS.fullmatch(source.field(node, "condition"))):
        return False
    guarded = statements(child(node, "consequence"))
    if found[2] == "== 0":
        *rest, last = [statement for statement in parts(node.parent) if statement.start_byte > node.start_byte] or [
            node
        ]
        if last.type != "return_statement" or shape(source, *guarded) != shape(source, last):
            return False
        guarded = rest
    items = re.escape(found[1])
    goes_through = re.compile(
        rf"for [^{{]*(range {items} \{{|len\({items}\)( - 1)?;).*|(\S+) = append\(\3, {items}\.\.\.\)", re.DOTALL
    )
    return all(goes_through.fullmatch(source.text(statement)) for statement in guarded)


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
    others = [source.text(statement) for statement in statements(child(guard, "consequence")) if statement != node]
    is_bounded = parts(loop)[0].type == "range_clause" and not guard.child_by_field_name("alternative")
    return (
        is_bounded and bool(others) and all(re.fullmatch(r"[\w.]+ = (true|false)", statement) for statement in others)
    )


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
        operator(condition) == sign and {shape(source, operand) for operand in parts(condition)} == operands
        for condition, sign in _settled(comparison)
    )


def _settled(node: Node) -> Iterator[tuple[Node, str]]:
    """Yield the conditions decided on the way to a node: with `!=` those that held, with `==` those that failed."""
    for outer in takewhile(lambda outer: outer.type not in (*FUNCTIONS, "for_statement"), ancestors(node)):
        if outer.type == "if_statement" and not contains(condition := child(outer, "condition"), node):
            yield condition, "!=" if contains(child(outer, "consequence"), node) else "=="
        previous = outer.prev_named_sibling or outer
        if previous != outer and previous.type == "expression_case":
            yield from ((value, "==") for value in parts(child(previous, "value")))
        elif previous != outer and previous.type == "if_statement":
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

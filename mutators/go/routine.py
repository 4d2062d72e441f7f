"""Go's boilerplate: passing an error on, releasing what was acquired, locking. Nobody writes a test for each."""

import re

from tree_sitter import Node

from mutators import names
from mutators.go.arid import Arid
from mutators.go.declarations import Declaration
from mutators.go.source import Source, ancestors, find, parts, statements
from mutators.go.syntax import bare, callee, child, words

_FAILED = re.compile(r"(err\w*|\w+Err(or)?|\w?err|e) != nil")
_GIVES_UP = re.compile(r"panic|\w+\.(Fatal|Panic)\w*")
_REFUSES = {"validate", "check", "verify", "ensure", "authorize", "authenticate"}
_RELEASES = re.compile(r"(.*\.)?(Close|Stop|Release|Free|Put|Rollback|\w*[cC]ancel|cleanup)|os\.Remove(All)?")
_LOCKS = re.compile(r".*\.R?(Lock|Unlock)")


def is_routine(arid: Arid, node: Node) -> bool:
    """Whether a node is, or stands in, such a statement."""
    source = arid.source
    return any(
        _passes_error_on(arid, each) or _is_deferred_release(source, each) or _only_calls(source, each, _LOCKS)
        for each in (node, *ancestors(node))
    )


def comes_with_new_code(arid: Arid, statement: Node, before: Declaration) -> str | None:
    """Why an added statement is boilerplate. Beside a call that was there already it is a fix, and has no excuse."""
    source = arid.source
    if _passes_error_on(arid, statement) and not statement.child_by_field_name("initializer"):
        origins, why = [_origin_of_error(statement)], "passing on the error of a new call"
    elif _is_deferred_release(source, statement):
        bindings = filter(None, map(arid.scopes.binding, find(statement, "identifier")))
        origins, why = [each.declaration for each in bindings], "releasing what a new call acquired"
    else:
        return None
    called = {callee(source, call) for each in origins for call in _assigned_calls(each)}
    return why if called - _called(before.source, before.node) else None


def is_new_locking(before: Declaration, after: Declaration, old: tuple[Node, ...], new: tuple[Node, ...]) -> bool:
    """Whether these only lock and unlock, in a function that takes a new lock. An `Unlock` alone ends a deadlock."""
    gained = _called(after.source, after.node) - _called(before.source, before.node)
    return any(name.endswith((".Lock", ".RLock")) for name in gained) and all(
        _only_calls(source, each, _LOCKS)
        for source, nodes in ((before.source, old), (after.source, new))
        for each in nodes
    )


def _called(source: Source, node: Node) -> set[str]:
    return {callee(source, call) for call in find(node, "call_expression")}


def _only_calls(source: Source, node: Node, wanted: re.Pattern[str]) -> bool:
    is_simple = node.type in ("call_expression", "expression_statement", "defer_statement")
    called = _called(source, node) - {""} if is_simple else ()
    return bool(called) and all(map(wanted.fullmatch, called))


def _is_deferred_release(source: Source, node: Node) -> bool:
    """A closure that assigns what `Close` returns, or that decides, does more than release."""
    if node.type != "defer_statement":
        return False
    call = bare(parts(node)[0])
    if (function := child(call, "function")).type != "func_literal":
        return bool(_RELEASES.fullmatch(callee(source, call)))
    return all(_is_release(source, each) for each in statements(child(function, "body")))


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
        each for each in statements(child(node, "consequence")) if not (arid.why(each) or _is_release(source, each))
    ]
    return len(acts) == 1 and _hands_over(arid, acts[0], failed[1])


def _hands_over(arid: Arid, statement: Node, error: str) -> bool:
    """Whether it leaves with this error, at most with more words around it."""
    source = arid.source
    if statement.type == "expression_statement":
        return bool(_GIVES_UP.fullmatch(callee(source, bare(parts(statement)[0]))))
    if statement.type != "return_statement":
        return False
    if not parts(statement):
        return any(each.is_parameter and each.name == error for each in arid.scopes.bindings)
    last = parts(parts(statement)[0])[-1]
    if arid.is_message(last):
        return error in words(source, last) and all(source.text(each) == error for each in arid.causes(last))
    return source.text(last) in (error, f"errors.WithStack({error})")


def _origin_of_error(guard: Node) -> Node:
    earlier = [each for each in parts(guard.parent) if each.end_byte <= guard.start_byte]
    return guard.child_by_field_name("initializer") or (earlier[-1] if earlier else guard)


def _assigned_calls(statement: Node) -> list[Node]:
    return [each for each in parts(statement.child_by_field_name("right")) if each.type == "call_expression"]

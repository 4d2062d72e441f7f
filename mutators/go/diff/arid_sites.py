"""Differences that are not worth a test."""

import re
from collections import Counter
from collections.abc import Sequence

from tree_sitter import Node

from mutators import names
from mutators.go.arid import Arid, is_typo
from mutators.go.diff.deletions import Deletions
from mutators.go.diff.differences import Difference
from mutators.go.routine import comes_with_new_code, is_idle_guard, is_new_locking
from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import STRINGS, arguments, callee, enclosing, shape, unwrap
from mutators.go.syntax.platforms import constraint, is_built_elsewhere
from mutators.go.syntax.source import Source, ancestors, parts
from mutators.model import Sources

_VERSION = re.compile(r'"v?\d+\.\d+\.\d+[\w.+-]*"')
_DURATION = re.compile(r"(\d+ ?\* ?)?time\.(Millisecond|Second|Minute)( ?\* ?\d+)?")
_NUMBER = re.compile(r"u?int\d*|float\d+|byte|rune")
_WAITS = {"timeout", "interval", "delay", "backoff"}


def why_arid(difference: Difference, needs: Sequence[Difference], deletions: Deletions, sources: Sources) -> str | None:
    if is_built_elsewhere(difference.source) or constraint(difference.source) in difference.new:
        return "code for another platform"
    if _is_plumbing(difference) or any(_is_plumbing(needed) and _follows(difference, needed) for needed in needs):
        return "a signature, which the compiler checks"
    if not difference.new and _only_writes_to(deletions, difference.base, difference.old[0]):
        return "a write to something that the change deletes"
    if _only_renumbers(difference):
        return "the numbers of private constants"
    return _within_a_declaration(difference, sources)


def _only_renumbers(difference: Difference) -> bool:
    """Whether a private `iota` group gained or lost names, and the others keep their order and the first its place."""
    sides = (difference.base, difference.old), (difference.source, difference.new)
    old, new = ([shape(source, node) for node in nodes if node.type == "const_spec"] for source, nodes in sides)
    if not old or old[:1] != new[:1] or any(spec[0][0].isupper() for spec in new):
        return False
    only_names_differ = {len(spec) for spec in set(old) ^ set(new)} == {1}
    return only_names_differ and [spec for spec in old if spec in new] == [spec for spec in new if spec in old]


def _is_plumbing(difference: Difference) -> bool:
    """Whether it is a function's new signature. One number type for another may be the fix of an overflow."""
    if not difference.declares or not difference.new or difference.new[0].type != "func":
        return False
    old, new = (
        Counter(filter(_NUMBER.fullmatch, shape(source, *nodes)))
        for source, nodes in ((difference.base, difference.old), (difference.source, difference.new))
    )
    return not (old - new and new - old)


def _follows(call: Difference, signature: Difference) -> bool:
    """Whether it only gives that function more arguments or fewer. What uses them are sites of their own."""
    if [node.type for node in (*call.old, *call.new)] != ["call_expression"] * 2:
        return False
    sides = (call.base, call.old[0]), (call.source, call.new[0])
    old, new = ({shape(source, argument) for argument in arguments(node)} for source, node in sides)
    called = {callee(source, node).rpartition(".")[2] for source, node in sides}
    return called == {signature.declares} and (old < new or new < old)


def _only_writes_to(deletions: Deletions, base: Source, node: Node) -> bool:
    """Whether a node only writes to something that is deleted. The reads of it are sites of their own."""
    if node.type not in ("assignment_statement", "inc_statement", "dec_statement", "keyed_element"):
        return False
    name = shape(base, parts(node)[0])[-1]
    return any(deletion.name == name for deletion in deletions.needed_by(base, (parts(node)[0],)))


def _within_a_declaration(difference: Difference, sources: Sources) -> str | None:
    before, after, old, new = difference.before, difference.after, difference.old, difference.new
    if not before or not after or difference.declares:
        return None
    base, head = Arid(before, sources.arid_calls), Arid(after, sources.arid_calls)
    reasons = [*map(base.why, old), *map(head.why, new)]
    if all(reasons):
        return reasons[-1]
    if not sources.detects_races and is_new_locking(before, after, old, new):
        return "locking, which a plain run does not observe"
    if not new and all(_is_loop_copy(before, statement) for statement in old):
        return "a copy of a loop variable, which Go makes since 1.22"
    if len(new) == 1 and not old:
        return "a fast path" if is_idle_guard(head.source, new[0]) else comes_with_new_code(head, new[0], before)
    return _replacement(base, old[0], head, new[0]) if len(old) == len(new) == 1 else None


def _is_loop_copy(function: Declaration, statement: Node) -> bool:
    name = function.source.field(statement, "left")
    if function.source.text(statement) != f"{name} := {name}":
        return False
    copied = function.scopes.binding(parts(statement.child_by_field_name("right"))[0])
    return bool(copied and copied.scope.type == "for_statement")


def _replacement(base: Arid, old: Node, head: Arid, new: Node) -> str | None:
    before, after = _message(base, old), _message(head, new)
    if before and after and base.meaning(before) == head.meaning(after):
        return "the wording of a message"
    if _without_capacity(base, old) == _without_capacity(head, new) or _is_preallocated(base, old, head, new):
        return "a capacity hint"
    name, texts = _name_given(head.source, new), (base.source.text(old), head.source.text(new))
    if new.type in STRINGS and is_typo(*texts):
        return "the spelling of a word"
    if name in (("version",), ("app", "version"), ("library", "version")) and all(map(_VERSION.fullmatch, texts)):
        return "the number of a release"
    return "a time to wait" if _WAITS.intersection(name) and all(map(_DURATION.fullmatch, texts)) else None


def _name_given(source: Source, value: Node) -> tuple[str, ...]:
    owner = enclosing(value, "const_spec", "var_spec", "keyed_element")
    return names.parts(source.text(parts(owner)[0])) if owner else ()


def _is_preallocated(base: Arid, old: Node, head: Arid, new: Node) -> bool:
    """Whether `var x []T` became `x := make([]T, 0, n)`."""
    made = [unwrap(value) for value in parts(new.child_by_field_name("right"))]
    if len(made) != 1 or callee(head.source, made[0]) != "make" or len(given := arguments(made[0])) != 3:
        return False
    declared = ("var", *shape(head.source, new.child_by_field_name("left"), given[0]))
    return head.source.text(given[1]) == "0" and shape(base.source, old) == declared


def _message(arid: Arid, node: Node) -> Node | None:
    for outer in (node, *ancestors(node)):
        if arid.is_message(outer):
            return outer
        if outer.type == "statement_list":
            break
    return None


def _without_capacity(arid: Arid, node: Node) -> object:
    """What a `make` call or an empty literal creates, whatever room it reserves."""
    if node.type == "composite_literal" and not parts(node.child_by_field_name("body")):
        kind = node.child_by_field_name("type")
        return shape(arid.source, kind) + (("0",) if kind and kind.type == "slice_type" else ())
    if node.type == "call_expression" and arid.source.field(node, "function") == "make":
        given = parts(node.child_by_field_name("arguments"))
        return shape(arid.source, *(argument for argument in given if argument not in arid.capacity_hints(node)))
    return node

"""The differences between two blocks, and between two compound statements."""

from collections.abc import Sequence
from functools import partial

import libcst as cst

from mutators.align import align, resemblance
from mutators.forks import stretches
from mutators.python.arid.calls import why_arid_call
from mutators.python.diff.clauses import compare_clauses, compare_decorators
from mutators.python.diff.differences import ChangedSignature, RowGroup, Versions, group_rows
from mutators.python.diff.expressions import compare_expressions, wraps
from mutators.python.diff.forks import forks_in
from mutators.python.diff.namespaces import compare_imports, pair_definitions
from mutators.python.diff.placing import replace_statements, restore
from mutators.python.diff.signatures import calling_convention, compare_defaults
from mutators.python.syntax import splices
from mutators.python.syntax.files import blocks_of, defined_name
from mutators.python.syntax.hints import is_bare_annotation, is_hint, runtime_bases, runtime_decorators
from mutators.python.syntax.nodes import (
    DEFINITIONS,
    IMPORTS,
    Node,
    children,
    dotted,
    field_fingerprint,
    fingerprint,
    members,
    returns_nothing,
    statements,
    tokens,
)
from mutators.python.syntax.scopes import scope_of
from mutators.python.syntax.source import Source, Span

_LEAST_RESEMBLANCE = 0.5


def compare_blocks(versions: Versions, old: Node, new: Node) -> None:
    in_function = type(scope_of(versions.head.source, new)) is cst.FunctionDef
    olds, news = (
        _comparable_statements(versions.base.source, old, in_function),
        _comparable_statements(versions.head.source, new, in_function),
    )
    pairs: list[tuple[Node, Node]] = []
    if not in_function:
        pairs, olds, news = pair_definitions(versions, old, new, olds, news)
    groups = _line_up(versions, olds, news)
    pairs += [(before[0], after[0]) for before, after, is_pair in groups if is_pair]
    gaps = [(before, after) for before, after, is_pair in groups if not is_pair]
    if type(new) is cst.SimpleStatementSuite and gaps and type(versions.head.source.parent(new)) is not cst.ClassDef:
        _replace_suite(versions, old, new)
        return
    versions.diff.counterparts.update(pairs)
    versions.diff.counterparts.update((before[-1], after[-1]) for before, after in gaps if before and after)
    for pair in pairs:
        compare_statements(versions, *pair)
    for olds, news in gaps:
        _record_unpaired(versions, olds, news, (old, new), keeps_one=bool(pairs))
    compare_imports(versions, old, new)


def _line_up(versions: Versions, olds: list[Node], news: list[Node]) -> list[RowGroup]:
    groups = []
    for old, new, is_swapped in stretches(forks_in(olds, news), forks_in(news, olds)):
        if is_swapped:
            groups.append(RowGroup(olds[old], news[new], is_pair=False))
        else:
            groups += group_rows(align(olds[old], news[new], fingerprint, partial(_similarity, versions)))
    return groups


def compare_statements(versions: Versions, old: Node, new: Node) -> None:
    if versions.base.source.code(old) == versions.head.source.code(new):
        return
    if type(old) is not cst.ClassDef and fingerprint(old) == fingerprint(new):
        return
    versions.base.source.place_header(old)
    versions.head.source.place_header(new)
    if not blocks_of(old) and not blocks_of(new):
        versions.diff.differences += compare_expressions(versions, old, new)
    elif _kind(old) != _kind(new):
        _record_unpaired(versions, [old], [new], _parents(versions, old, new), keeps_one=True)
    elif isinstance(old, DEFINITIONS) and isinstance(new, DEFINITIONS):
        _compare_definitions(versions, old, new)
    elif (paired := compare_clauses(versions, old, new)) is None:
        _record_unpaired(versions, [old], [new], _parents(versions, old, new), keeps_one=True)
    else:
        for before, after in paired:
            _compare_headers(versions, before, after)
            if not isinstance(before, cst.Match):
                compare_blocks(versions, blocks_of(before)[0], blocks_of(after)[0])


def _parents(versions: Versions, old: Node, new: Node) -> tuple[Node, Node]:
    return versions.base.source.parent(old) or old, versions.head.source.parent(new) or new


def _comparable_statements(source: Source, block: Node, in_function: bool) -> list[Node]:
    found = [statement for statement in statements(block) if type(statement) not in IMPORTS and not is_hint(statement)]
    if not in_function:
        return found  # in a class, an annotation with no value may be a field
    if found and type(source.parent(block)) is cst.FunctionDef and returns_nothing(found[-1]):
        found.pop()
    return [statement for statement in found if not is_bare_annotation(statement)]


def _kind(node: Node) -> object:
    return cst.Assign if type(node) is cst.AnnAssign else type(node), bool(getattr(node, "asynchronous", None))


def _subject(node: Node) -> object:
    """Return what makes two statements versions of one another, however else they differ."""
    if type(node) in (cst.Return, cst.Raise):
        return type(node)
    if type(node) is cst.Expr:
        return dotted(node.value) or type(node.value)
    if type(node) in (cst.Assign, cst.AnnAssign, cst.AugAssign, cst.If, cst.While, cst.For, cst.With, cst.Try):
        first = children(node)[0]  # the target, the condition, or the body of a `try`
        return tuple(tokens(first))
    return defined_name(node) or node


def _similarity(versions: Versions, old: Node, new: Node) -> float:
    if _kind(old) != _kind(new) or bool(why_arid_call(versions.base, old)) != bool(why_arid_call(versions.head, new)):
        return 0
    score = resemblance(tokens(old), tokens(new))
    if _subject(old) == _subject(new):
        return 1 + score
    if score < _LEAST_RESEMBLANCE or type(old) in DEFINITIONS or wraps(new, old) or wraps(old, new):
        return 0
    return score


def _record_unpaired(
    versions: Versions, olds: list[Node], news: list[Node], parents: tuple[Node, Node], keeps_one: bool
) -> None:
    """Record statements without a counterpart: as one rewritten block if both sides have some, else one by one.

    `keeps_one` says that another statement of the block stays under every revert, so that no `pass` is needed.
    """
    for statement in olds:
        versions.base.source.place(statement)
    for statement in news:
        versions.head.source.place(statement)
    parts: list[tuple[list[Node], list[Node]]]
    if all(why_arid_call(versions.base, old) for old in olds) or all(why_arid_call(versions.head, new) for new in news):
        # Equal insertions at one place would count as one.
        repeats = len(set(map(fingerprint, olds))) < len(olds)
        parts = [(olds, [])] if repeats else [([statement], []) for statement in olds]
        parts += [([], [statement]) for statement in news]
    else:
        parts = [(olds, news)]
    for before, after in parts:
        if after:
            is_last = not keeps_one and after[-1] is news[-1] and _could_empty(parents[1], news)
            edits = replace_statements(versions, before, after, leave_pass=is_last)
        else:
            edits = [restore(versions, before, parents[1])]
        versions.diff.differences.append(versions.difference(before, after, parents, edits))


def _could_empty(block: Node, removed: Sequence[Node]) -> bool:
    return type(block) is not cst.Module and len(members(block)) == len(removed)


def _replace_suite(versions: Versions, old: Node, new: Node) -> None:
    """Record the body of `if a: b` as one difference, whose revert moves it to lines of its own."""
    base, head = versions.base.source, versions.head.source
    base.place(old)
    indent = head.indent_at(head.span(new).start) + "    "
    texts = [splices.moved_text(base, base.span(member), head, indent) for member in members(old)]
    span = Span(splices.header_span(head, head.parent(new) or new).end + 1, head.span(new).end)
    splice = splices.Splice(*span, "".join(head.newline + indent + text for text in texts))
    versions.diff.differences.append(versions.difference(statements(old), members(new), (old, new), [splice]))


def _compare_definitions(
    versions: Versions, old: cst.FunctionDef | cst.ClassDef, new: cst.FunctionDef | cst.ClassDef
) -> None:
    if isinstance(old, cst.FunctionDef) and isinstance(new, cst.FunctionDef):
        versions.base.source.place(old)
        versions.head.source.place(new)
        if calling_convention(old) == calling_convention(new):
            compare_defaults(versions, old, new)
        else:
            versions.diff.signatures.append(ChangedSignature(versions.base, versions.head, old, new))
    elif isinstance(old, cst.ClassDef) and isinstance(new, cst.ClassDef) and runtime_bases(old) != runtime_bases(new):
        _replace_header(versions, old, new)
    compare_decorators(versions, old, new, runtime_decorators(old), runtime_decorators(new))
    compare_blocks(versions, old.body, new.body)


def _compare_headers(versions: Versions, old: Node, new: Node) -> None:
    versions.base.source.place_header(old)
    versions.head.source.place_header(new)
    before, after = _header(old), _header(new)
    if len(before) != len(after) or _bindings(old) != _bindings(new):
        _replace_header(versions, old, new)
    else:
        for old_part, new_part in zip(before, after, strict=True):
            versions.diff.differences += compare_expressions(versions, old_part, new_part)


def _header(node: Node) -> list[Node]:
    inner = {*blocks_of(node), *getattr(node, "decorators", ())}
    name = node.name if isinstance(node, cst.ClassDef) else None
    return [part for part in children(node) if part not in inner and part is not name]


def _bindings(clause: Node) -> list[object]:
    return [field_fingerprint(getattr(clause, name, None)) for name in ("target", "name", "pattern")]


def _replace_header(versions: Versions, old: Node, new: Node) -> None:
    base, head = versions.base.source, versions.head.source
    old_span, new_span = splices.header_span(base, old), splices.header_span(head, new)
    text = splices.moved_text(base, old_span, head, head.indent_at(new_span.start))
    difference = versions.difference(
        _header(old), _header(new), (old, new), [splices.Splice(*new_span, text)], (old_span, new_span)
    )
    versions.diff.differences.append(difference)

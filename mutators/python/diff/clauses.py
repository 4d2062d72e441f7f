"""The differences among the clauses of an `if`, `try`, `match` or loop, and among decorators."""

from collections.abc import Sequence

import libcst as cst

from mutators.align import align, resemblance
from mutators.python.diff.differences import RowGroup, Versions, group_rows
from mutators.python.diff.expressions import compare_expressions
from mutators.python.syntax import splices
from mutators.python.syntax.files import blocks_of
from mutators.python.syntax.nodes import BLOCKS, Node, dotted, fingerprint, tokens
from mutators.python.syntax.source import Source, Span
from mutators.python.syntax.splices import Splice


def compare_clauses(versions: Versions, old: Node, new: Node) -> list[tuple[Node, Node]] | None:
    """Record the clauses that only one statement has, and return the pairs that both have.

    None means that the statements must be compared as wholes: they share no clause, or the clauses changed order.
    """
    olds, news = _clauses(old), _clauses(new)
    groups = group_rows(align(olds, news, _fingerprint, _similarity))
    pairs = [(before[0], after[0]) for before, after, is_pair in groups if is_pair]
    if type(new) is not cst.If:
        pairs.insert(0, (old, new))
    if not pairs or type(pairs[0][1]) is cst.Else or _is_reordered(groups):
        return None
    previous: Node | None = None if type(new) in (cst.If, cst.Match) else blocks_of(new)[0]
    for index, (before, after, is_pair) in enumerate(groups):
        if not is_pair:
            following = groups[index + 1].news[0] if index + 1 < len(groups) else None
            _record_unpaired(versions, before, after, (old, new), previous, following)
        previous = after[-1] if after else previous
    return pairs


def compare_decorators(versions: Versions, old: Node, new: Node, olds: Sequence[Node], news: Sequence[Node]) -> None:
    head = versions.head.source
    groups = group_rows(
        align(olds, news, fingerprint, lambda one, other: _decorator_name(one) == _decorator_name(other))
    )
    if _is_reordered(groups):
        groups = [RowGroup(list(olds), list(news), is_pair=False)]
    for index, (before, after, is_pair) in enumerate(groups):
        if is_pair:
            versions.diff.differences += compare_expressions(versions, before[0], after[0])
            continue
        below = head.span(groups[index + 1].news[0]) if index + 1 < len(groups) else head.header(new)
        edits = [splices.remove_lines(head, head.span(decorator)) for decorator in after]
        if before:
            edits.append(splices.insert_before(head, below.start, _old_text(versions, before, below.start)))
        span = Span(head.span(after[0]).start, head.span(after[-1]).end) if after else Span(below.start, below.start)
        old_span = _span(versions.base.source, before) if before else None
        versions.diff.differences.append(versions.difference(before, after, (old, new), edits, (old_span, span)))


def _decorator_name(decorator: Node) -> str:
    return dotted(getattr(decorator, "decorator", None))


def _clauses(statement: Node) -> list[Node]:
    """Return all the arms of an `if`, or the clauses that follow the body of any other statement."""
    if type(statement) is not cst.If:
        return [clause for clause in blocks_of(statement) if type(clause) not in BLOCKS]
    arms: list[Node] = [statement]
    while following := getattr(arms[-1], "orelse", None):
        arms.append(following)
    return arms


def _fingerprint(clause: Node) -> object:
    if isinstance(clause, cst.If):
        return fingerprint(clause.test), fingerprint(clause.body)
    return type(clause), fingerprint(clause)


def _catches_all(clause: Node) -> bool:
    if isinstance(clause, cst.MatchCase):
        return type(clause.pattern) is cst.MatchAs and clause.pattern.pattern is None and clause.guard is None
    return isinstance(clause, cst.ExceptHandler) and clause.type is None


def _similarity(old: Node, new: Node) -> float:
    if type(old) is not type(new) or _catches_all(old) != _catches_all(new):
        return 0
    if isinstance(old, cst.If) and isinstance(new, cst.If):
        score = resemblance(tokens(old.test), tokens(new.test)) + resemblance(tokens(old.body), tokens(new.body))
        return score if score >= 0.8 else 0
    return 0.1 + resemblance(tokens(old), tokens(new))


def _is_reordered(groups: list[RowGroup]) -> bool:
    unpaired = [group for group in groups if not group.is_pair]
    deleted = {_fingerprint(clause) for group in unpaired for clause in group.olds}
    return any(_fingerprint(clause) in deleted for group in unpaired for clause in group.news)


def _record_unpaired(
    versions: Versions,
    olds: list[Node],
    news: list[Node],
    parents: tuple[Node, Node],
    previous: Node | None,
    following: Node | None,
) -> None:
    """Record clauses without a counterpart. `previous` and `following` are their neighbours at head."""
    base, head = versions.base.source, versions.head.source
    if olds and news and not following and fingerprint(olds[0]) == fingerprint(news[0]) and type(parents[1]) is cst.If:
        return  # `else: if` for `elif`
    for clause in olds:
        base.place(clause)
    for clause in news:
        head.place(clause)
    opens_an_if = previous is None and type(parents[1]) is cst.If
    one_by_one = not olds and not opens_an_if and len({type(clause) for clause in news}) == 1
    sites = [[clause] for clause in news] if one_by_one else [news]
    for after in sites:
        if opens_an_if and following:
            splice = _put_back_first_arms(versions, olds, parents[1], following)
        else:
            splice = _put_back(versions, olds, after, parents[1], previous, following)
        old_span = _span(base, olds) if olds else None
        new_span = _span(head, after) if after else Span(splice.start, splice.start)
        versions.diff.differences.append(versions.difference(olds, after, parents, [splice], (old_span, new_span)))


def _put_back_first_arms(versions: Versions, olds: list[Node], statement: Node, following: Node) -> Splice:
    """Put back the arms that opened an `if`. The first arm that stays switches between `if` and `elif`."""
    head = versions.head.source
    start = head.span(statement).start
    end = head.span(following).start + len("if" if following is statement else "elif")
    text = _old_text(versions, olds, start) + head.newline + head.indent_at(start) + "el" if olds else ""
    return Splice(start, end, text + "if")


def _put_back(
    versions: Versions, olds: list[Node], news: list[Node], owner: Node, previous: Node | None, following: Node | None
) -> Splice:
    head = versions.head.source
    if not olds:
        return splices.remove_lines(head, _span(head, news))
    if news:
        span = _span(head, news)
        return Splice(*span, _old_text(versions, olds, span.start))
    order = versions.base.source.span(olds[0]).start
    if following:
        start = head.span(following).start
        return splices.insert_before(head, start, _old_text(versions, olds, start), order)
    start = head.span(previous if type(previous) is cst.MatchCase else owner).start
    return splices.insert_after(head, Span(start, head.span(owner).end), _old_text(versions, olds, start), order)


def _span(source: Source, clauses: list[Node]) -> Span:
    return Span(source.span(clauses[0]).start, splices.clause_span(source, clauses[-1]).end)


def _old_text(versions: Versions, olds: list[Node], position: int) -> str:
    base, head = versions.base.source, versions.head.source
    return splices.moved_text(base, _span(base, olds), head, head.indent_at(position))

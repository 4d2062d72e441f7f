"""The differences inside one statement."""

from collections.abc import Sequence

import libcst as cst

from mutators.align import align, resemblance
from mutators.forks import swapped
from mutators.python.diff.differences import AlignedRow, Difference, Versions, group_rows
from mutators.python.diff.forks import fork_of
from mutators.python.syntax import splices
from mutators.python.syntax.nodes import (
    COMPREHENSIONS,
    STRINGS,
    Node,
    children,
    dotted,
    field_fingerprint,
    fields,
    fingerprint,
    operands,
    tokens,
    walk,
    without_cast,
)
from mutators.python.syntax.scopes import shape
from mutators.python.syntax.source import Span
from mutators.python.syntax.splices import Splice

# A part of these means little alone: where one is replaced, the whole is the site.
_INDIVISIBLE = (
    *(cst.Attribute, cst.Subscript, cst.SubscriptElement, cst.Index, cst.Slice, cst.Await, cst.AssignTarget),
    *(cst.Comparison, cst.ComparisonTarget, cst.BinaryOperation, cst.UnaryOperation, cst.From),
)
_BINDING_FIELDS = ("target", "targets", "params", "asname", "operator", "key")
_MOST_ENTRY_SITES = 12  # with more changed entries, the table is the site
_DISPLAYS = (cst.List, cst.Tuple, cst.Set, cst.Dict)


def compare_expressions(versions: Versions, old: Node, new: Node) -> list[Difference]:
    """Return the smallest differences between two expressions or simple statements."""
    found = _compare_parts(versions, old, new)
    return [_replacement(versions, old, new)] if found is None else found


def _replacement(versions: Versions, old: Node, new: Node) -> Difference:
    base, head = versions.base.source, versions.head.source
    text = splices.parenthesised_if_needed(_old_text(versions, base.span(old), new), old, head, new)
    parents = base.parent(old) or old, head.parent(new) or new
    return versions.difference([old], [new], parents, [splices.replace(head, head.span(new), text)])


def wraps(outer: Node, inner: Node) -> bool:
    """Whether `outer` holds code equal to `inner`."""
    wanted = fingerprint(inner)
    return any(type(node) is type(inner) and fingerprint(node) == wanted for node in walk(outer))


def _old_text(versions: Versions, span: Span, place: Node) -> str:
    head = versions.head.source
    return splices.moved_text(versions.base.source, span, head, head.indent_at(head.span(place).start))


def _compare_parts(versions: Versions, old: Node, new: Node) -> list[Difference] | None:
    """Return the differences inside two nodes, or None if one has to replace the other as a whole."""
    old, new = without_cast(old), without_cast(new)
    if fingerprint(old) == fingerprint(new) or _name_the_same(versions, old, new):
        return []
    if {type(old), type(new)} == {cst.Assign, cst.AnnAssign}:
        return _compare_assignments(versions, old, new)
    if isinstance(old, cst.BooleanOperation) and isinstance(new, cst.BooleanOperation):
        return _compare_operands(versions, old, new)
    if type(old) is not type(new) or type(old) in STRINGS or wraps(new, old) or wraps(old, new):
        return None
    if type(old) in (*COMPREHENSIONS, cst.Lambda) and shape(old) == shape(new):
        return []
    if isinstance(old, cst.Call) and isinstance(new, cst.Call):
        return _compare_calls(versions, old, new)
    if type(old) in _DISPLAYS:
        return _compare_displays(versions, old, new)
    return _compare_fields(versions, old, new)


def _name_the_same(versions: Versions, old: Node, new: Node) -> bool:
    """Whether both resolve to one thing through their files' imports, as `path.join` and `os.path.join` may."""
    if not all(type(part) in (cst.Name, cst.Attribute) for node in (old, new) for part in walk(node)):
        return False
    return versions.diff.moves.is_same(versions.base.referent(dotted(old)), versions.head.referent(dotted(new)))


def _compare_assignments(versions: Versions, old: Node, new: Node) -> list[Difference] | None:
    before, after = children(old), children(new)
    if len(before) == len(after) == 2 and tokens(before[0]) == tokens(after[0]):
        return compare_expressions(versions, before[1], after[1])
    return None


def _compare_fields(versions: Versions, old: Node, new: Node) -> list[Difference] | None:
    found: list[Difference] = []
    for name in fields(type(old)):
        before, after = getattr(old, name), getattr(new, name)
        if field_fingerprint(before) == field_fingerprint(after):
            continue
        olds = before if isinstance(before, tuple | list) else [before]
        news = after if isinstance(after, tuple | list) else [after]
        only_nodes = all(isinstance(value, Node) for value in (*olds, *news))
        if name in _BINDING_FIELDS or len(olds) != len(news) or not only_nodes:
            return None
        for old_part, new_part in zip(olds, news, strict=True):
            inner = _compare_parts(versions, old_part, new_part)
            if inner is None and (
                type(old) in _INDIVISIBLE or not isinstance(new_part, cst.BaseExpression | cst.CompIf)
            ):
                return None
            found += [_replacement(versions, old_part, new_part)] if inner is None else inner
    if type(old) is cst.IfExp and type(new) is cst.IfExp and len(found) > 1 and _has_moved_part(old, new):
        return None
    return found


def _has_moved_part(old: cst.IfExp, new: cst.IfExp) -> bool:
    if any(swapped([fork_of(old)], [fork_of(new)])):
        return True
    before, after = [*map(fingerprint, children(old))], [*map(fingerprint, children(new))]
    return any(one != other and one in after for one, other in zip(before, after, strict=True))


def _compare_calls(versions: Versions, old: cst.Call, new: cst.Call) -> list[Difference] | None:
    in_callee = _compare_parts(versions, old.func, new.func)
    if in_callee is None:
        return _compare_other_callee(versions, old, new)
    rows = _align_items(_in_order_of(old.args, new.args), new.args)
    unpaired = [before or after for before, after in rows if not (before and after)]
    shifts_positions = sum(not getattr(argument, "keyword", None) for argument in unpaired) > 1
    # A generator that borrows the call's parentheses cannot have a neighbour.
    has_bare_generator = any(
        type(arg.value) is cst.GeneratorExp and not arg.value.lpar for arg in (*old.args, *new.args)
    )
    if shifts_positions or (unpaired and has_bare_generator) or _all_arguments_differ(rows):
        return None
    in_arguments = _compare_items(versions, old, new, rows, ", ")
    return None if in_arguments is None else in_callee + in_arguments


def _compare_other_callee(versions: Versions, old: cst.Call, new: cst.Call) -> list[Difference] | None:
    """Tell a new callee from an edit deep inside its arguments, as in `int(float(a))` to `round(float(a.strip()))`."""
    if not (dotted(old.func) and dotted(new.func)) or [*map(_label, old.args)] != [*map(_label, new.args)]:
        return None
    inside: list[Difference] = []
    for before, after in zip(old.args, new.args, strict=True):
        if (found := _compare_parts(versions, before.value, after.value)) is None:
            return None
        inside += found
    return [_replacement(versions, old.func, new.func), *inside] if inside else None


def _all_arguments_differ(rows: list[AlignedRow]) -> bool:
    """Whether there are several arguments, all positional, and none has anything left of the old one."""
    return len(rows) > 1 and all(
        old and new and not getattr(new, "keyword", None) and resemblance(tokens(old), tokens(new)) == 0
        for old, new in rows
    )


def _in_order_of(old: Sequence[cst.Arg], new: Sequence[cst.Arg]) -> list[cst.Arg]:
    """Reorder the old arguments so that the keywords that both calls have are in the new call's order."""
    order = [dotted(argument.keyword) for argument in new if argument.keyword]
    shared = [argument for argument in old if dotted(argument.keyword) in order]
    ordered = iter(sorted(shared, key=lambda argument: order.index(dotted(argument.keyword))))
    return [next(ordered) if argument in shared else argument for argument in old]


def _compare_displays(versions: Versions, old: Node, new: Node) -> list[Difference] | None:
    if len(set(map(fingerprint, children(old))) ^ set(map(fingerprint, children(new)))) > _MOST_ENTRY_SITES:
        return None
    rows = _align_items(children(old), children(new))
    pairs = sum(1 for before, after in rows if before and after)
    if type(old) is cst.Tuple and pairs < len(rows):
        shifts_positions = pairs < len(children(old)) and pairs < len(children(new))
        if shifts_positions or pairs < 2 or not getattr(new, "lpar", None):
            return None
    return _compare_items(versions, old, new, rows, ", ")


def _compare_operands(
    versions: Versions, old: cst.BooleanOperation, new: cst.BooleanOperation
) -> list[Difference] | None:
    if type(old.operator) is not type(new.operator):
        return None
    word = "and" if type(new.operator) is cst.And else "or"
    return _compare_items(versions, old, new, _align_items(operands(old), operands(new)), f" {word} ")


def _align_items(old: Sequence[Node], new: Sequence[Node]) -> list[AlignedRow]:
    return align(old, new, fingerprint, _similarity)


def _label(item: Node) -> object:
    """Return what an item must share with another to be a version of it: its keyword, its key or its star."""
    if type(item) is cst.Arg:
        return item.star, dotted(item.keyword)
    if type(item) is cst.DictElement:
        return fingerprint(item.key)
    return type(item) if type(item) in (cst.StarredElement, cst.StarredDictElement) else None


def _similarity(old: Node, new: Node) -> float:
    return 0.1 + resemblance(tokens(old), tokens(new)) if _label(old) == _label(new) else 0


def _compare_items(
    versions: Versions, old: Node, new: Node, rows: list[AlignedRow], separator: str
) -> list[Difference] | None:
    """Compare aligned arguments, elements or operands. None means that the whole is one difference."""
    found: list[Difference] = []
    items = [item for _, item in rows if item]
    kept = [after for before, after in rows if before and after]
    gains_first_arguments = type(new) is cst.Call and items and len(items) == len(rows)
    if _is_reordered(rows) or not (kept or gains_first_arguments):
        return None
    for olds, news, is_pair in group_rows(rows):
        if is_pair:
            found += compare_expressions(versions, olds[0], news[0])
            kept = kept[1:]
        elif not olds:
            # An item takes the separator that no neighbour of it can claim.
            from_the_left = not kept and len(news) < len(items)
            for item in news:
                splice = splices.remove_item(versions.head.source, items, items.index(item), from_the_left)
                found.append(versions.difference([], [item], (old, new), [splice]))
        else:
            splice = _put_back(versions, olds, news, kept[0] if kept else None, items[-1], separator)
            found.append(versions.difference(olds, news, (old, new), [splice]))
    return found


def _put_back(
    versions: Versions, olds: list[Node], news: list[Node], following: Node | None, last: Node, separator: str
) -> Splice:
    base, head = versions.base.source, versions.head.source
    text = separator.join(
        splices.parenthesised_if_needed(_old_text(versions, base.span(item), last), item, head, last) for item in olds
    )
    if news:
        return splices.replace(head, Span(head.span(news[0]).start, head.span(news[-1]).end), text)
    if following:
        start = head.span(following).start
        return splices.replace(head, Span(start, start), text + separator)
    return Splice(head.span(last).end, head.span(last).end, separator + text)


def _is_reordered(rows: list[AlignedRow]) -> bool:
    def identities(items: list[Node]) -> set[object]:
        return {_label(item) if getattr(item, "keyword", None) else fingerprint(item) for item in items}

    deleted = [old for old, new in rows if old and not new]
    added = [new for old, new in rows if new and not old]
    return bool(identities(deleted) & identities(added))

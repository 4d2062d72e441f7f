"""The checks, rows and values that a test has lost, and those that it has in their place."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

import libcst as cst

from mutators.model import RowsFate
from mutators.python.syntax.nodes import Node, children, fingerprint, last_name, tokens, walk
from mutators.python.syntax.queries import elements_of, positional_arguments
from mutators.python.tests.assertions import is_assertion
from mutators.python.tests.function import SuiteFunction
from mutators.python.tests.old.successors import values_in
from mutators.python.tests.suite import SuiteModule
from mutators.python.tests.support import implicit_support, support_of

_SHORT = 60  # characters; longer code is cut down to the part that differs
_MOST_PAIRED = 50


class _Piece(NamedTuple):
    module: SuiteModule
    node: Node
    is_demand: bool  # a check or a row, whose loss is worth telling even if nothing replaces it

    @property
    def text(self) -> str:
        return self.module.source.code(self.node)


def losses(old: SuiteFunction, new: SuiteFunction | None) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the texts that the old test has lost, and those that the new one has in their place."""
    if new is None:
        return tuple(piece.text for piece in _own_pieces(old) if piece.is_demand), ()
    before, after = _pieces(old), _pieces(new)
    lost = [piece for key, piece in before.items() if key not in after]
    gained = [piece for key, piece in after.items() if key not in before]
    if new.rows and not old.rows:
        return _folded(old, new, lost)
    removed: list[str] = []
    added: list[str] = []
    unpaired = []
    for index, piece in enumerate(lost):
        if other := _counterpart(piece, gained) if index < _MOST_PAIRED else None:
            gained.remove(other)
            old_part, new_part = _differing_parts(piece, other)
            if (old_part.text, new_part.text) not in zip(removed, added, strict=False):
                removed.append(old_part.text)
                added.append(new_part.text)
        elif piece.is_demand:
            unpaired.append(piece.text)
    if unpaired:
        added += [piece.text for piece in gained if piece.is_demand]
    return (*removed, *unpaired), tuple(added)


def fate_of_rows(old: SuiteFunction, new: SuiteFunction) -> RowsFate:
    before, after = _pieces(old), _pieces(new)
    lost = [piece.node for key, piece in before.items() if key not in after]
    lost_rows = [row for row in lost if row in old.rows]
    gained = [row for row in new.rows if fingerprint(row) not in before]
    marked = {_cells(row) for row in gained if _has_marks(row)}
    if not lost_rows:
        return "kept"
    if any(_cells(row) in marked and not _has_marks(row) for row in lost_rows):
        return "marked"
    return "dropped" if lost_rows == lost and values_in(lost).isdisjoint(values_in(gained)) else "changed"


def _has_marks(row: Node) -> bool:
    return type(row) is cst.Call and any(
        argument.keyword and argument.keyword.value == "marks" for argument in row.args
    )


def _cells(row: Node) -> tuple[int, ...]:
    """Return the fingerprints of a row's values, which are the same inside `pytest.param` as without it."""
    cells = positional_arguments(row) if type(row) is cst.Call and last_name(row) == "param" else [row]
    return tuple(map(fingerprint, (elements_of(cells[0]) or cells) if len(cells) == 1 else cells))


def _folded(old: SuiteFunction, new: SuiteFunction, lost: list[_Piece]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Compare a test with the row that it has become."""
    values = values_in([old.node.body]) - values_in([new.node.body])
    missing = values - values_in(new.rows)
    row = max(new.rows, key=lambda row: len(values & values_in([row])))
    if values <= values_in([row]) or (not missing and len(lost) > 1):
        return (), ()
    changed = [piece for piece in lost if not missing or missing & values_in([piece.node])]
    return tuple(piece.text for piece in changed), (new.module.source.code(row),)


def _pieces(test: SuiteFunction) -> dict[int, _Piece]:
    pieces = list(_own_pieces(test))
    for symbol in support_of(test, implicit_support(test, in_conftests=False)):
        if not isinstance(symbol.node, cst.BaseExpression):
            pieces += _pieces_in(symbol.module, symbol.node)
        elif symbol.node not in test.tables:
            pieces.append(_Piece(symbol.module, symbol.node, False))
    return {fingerprint(piece.node): piece for piece in sorted(pieces, key=lambda piece: not piece.is_demand)}


def _own_pieces(test: SuiteFunction) -> list[_Piece]:
    return [*_pieces_in(test.module, test.node.body), *(_Piece(test.module, row, True) for row in test.rows)]


def _pieces_in(module: SuiteModule, root: Node) -> Iterator[_Piece]:
    for node in walk(root):
        if is_assertion(node):
            yield _Piece(module, node.test if type(node) is cst.Assert else node, True)
        elif isinstance(node, cst.Assign | cst.AnnAssign | cst.Return):
            yield _Piece(module, node, False)
        elif type(node) is cst.Expr and type(node.value) is cst.Call and not is_assertion(node.value):
            yield _Piece(module, node.value, False)
        elif type(node) is cst.For:
            yield _Piece(module, node.iter, False)


def _counterpart(piece: _Piece, gained: list[_Piece]) -> _Piece | None:
    def likeness(other: _Piece) -> float:
        return SequenceMatcher(None, tokens(piece.node), tokens(other.node), autojunk=False).quick_ratio()

    best = max((other for other in gained if other.is_demand == piece.is_demand), key=likeness, default=None)
    return best if best and (likeness(best) >= 0.5 or len(tokens(piece.node)) == len(tokens(best.node)) == 1) else None


def _differing_parts(old: _Piece, new: _Piece) -> tuple[_Piece, _Piece]:
    """Go down into long code for as long as just one part of it differs."""
    shown = old, new
    while max(len(shown[0].text), len(shown[1].text)) > _SHORT and type(old.node) is type(new.node):
        ours, theirs = children(old.node), children(new.node)
        pairs = [pair for pair in zip(ours, theirs, strict=False) if fingerprint(pair[0]) != fingerprint(pair[1])]
        if len(ours) != len(theirs) or len(pairs) != 1:
            break
        old, new = old._replace(node=pairs[0][0]), new._replace(node=pairs[0][1])
        if all(isinstance(node, cst.BaseExpression | cst.DictElement | cst.Arg) for node in pairs[0]):
            shown = old, new
    return shown

"""Telling which test took in one that is gone, as when it was renamed and edited, or folded into a table."""

from collections.abc import Iterable, Mapping, Sequence

from mutators.align import resemblance
from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import STRINGS, callee
from mutators.go.tests.old.pieces import is_report
from mutators.go.tests.values import t_parameters

_LEAST_SHARE = 0.6  # of an old test's values and calls that its successor has
_VALUES = (*STRINGS, "int_literal", "float_literal", "rune_literal")


def best_match(
    old: Declaration,
    material: Mapping[Declaration, Sequence[Declaration]],
    at_base: Mapping[Declaration, Declaration | None],
) -> Declaration | None:
    """Choose among the head's tests, each given with its new tables and helpers, and with its own old version."""
    wanted = _subject_matter([old])
    scores = {}
    for rival, own in material.items():
        shared, before = wanted & _subject_matter(own), at_base[rival]
        is_gained = shared - _subject_matter([before] if before else [])
        if is_gained and len(shared) >= _LEAST_SHARE * len(wanted):
            scores[rival] = len(shared), resemblance(old.name, rival.name)
    return max(scores, key=scores.__getitem__, default=None)


def _subject_matter(declarations: Iterable[Declaration]) -> set[str]:
    """Return the values and the called functions that tell a test from others. Messages and assertions do not."""
    found = set()
    for declaration in declarations:
        source = declaration.source
        owners = {"assert", "require", *(parameter.name for parameter in t_parameters(declaration))}
        pending = [declaration.node]
        while pending:
            node = pending.pop()
            if node.type in _VALUES:
                found.add(source.text(node))
            elif not is_report(source, node):
                if node.type == "call_expression" and (name := callee(source, node)).partition(".")[0] not in owners:
                    found.add(name.rpartition(".")[2])
                pending += node.named_children
    return found

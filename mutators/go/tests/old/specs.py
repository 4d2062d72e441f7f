"""Finding the specs of the merge base that a change edits, deletes or switches off."""

from collections.abc import Iterator, Mapping

from mutators.go.diff.pairing import Pairing
from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import arguments, shape
from mutators.go.tests.ginkgo.pairing import SpecPairing, content
from mutators.go.tests.ginkgo.specs import AFTER, BEFORE, Spec
from mutators.go.tests.old.growth import only_grew
from mutators.go.tests.old.pieces import lost_and_gained
from mutators.go.tests.old.successors import best_match
from mutators.model import Lines, OldTest


def old_specs(pairing: Pairing, originals: Mapping[Declaration, Declaration]) -> Iterator[tuple[Declaration, OldTest]]:
    """Yield each touched spec with the declaration around it, which `originals` has as the merge base wrote it."""
    for folder in sorted({declaration.folder for declaration in originals}):
        yield from _touched(SpecPairing(pairing, folder), originals)


def _touched(specs: SpecPairing, originals: Mapping[Declaration, Declaration]) -> Iterator[tuple[Declaration, OldTest]]:
    after = {old: new for new, old in specs.before.items()}
    rivals = {_code(spec)[0]: spec for spec in specs.changed if spec not in specs.before}
    for old, around in specs.old.items():
        new = after.get(old)
        if around not in originals or old.is_pending or (new and _asks_for_as_much(old, new)):
            continue
        if not new:
            match = best_match(
                _code(old)[0], {code: _code(spec) for code, spec in rivals.items()}, dict.fromkeys(rivals)
            )
            new = rivals[match] if match else None
        lost, gained = lost_and_gained(_code(old), _code(new) if new else [])
        path, lines = originals[around].source.path, old.source.lines(old.call)
        test = OldTest(
            f"{path}::{old.name}", Lines(path, lines.first, lines.last), new.id if new else None, lost, gained
        )
        yield originals[around], test


def _code(spec: Spec) -> list[Declaration]:
    """Return a spec's own call, its table's function and the hooks around it."""
    nodes = [spec.call, spec.body if spec.table else None, *spec.hooks((*BEFORE, *AFTER))]
    return [Declaration(spec.source, node, (spec.text,)) for node in nodes if node]


def _asks_for_as_much(old: Spec, new: Spec) -> bool:
    hooks = [shape(spec.source, *spec.hooks((*BEFORE, *AFTER))) for spec in (old, new)]
    if hooks[0] != hooks[1] or new.is_pending:
        return False
    if content(old) == content(new):
        return True
    values = [
        shape(spec.source, *(node for node in arguments(spec.call)[1:] if node != spec.body)) for spec in (old, new)
    ]
    if not (old.body and new.body) or values[0] != values[1]:
        return False
    return only_grew(Declaration(old.source, old.body, ("_",)), Declaration(new.source, new.body, ("_",)), ())

"""Matching the specs at the merge base with those at head."""

from collections.abc import Iterable

from mutators.go.diff.pairing import Pairing
from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import Shape, arguments, contains, shape
from mutators.go.syntax.source import Source
from mutators.go.tests.ginkgo.specs import Spec, specs_in


class SpecPairing:
    """A spec is matched by its full text within its package, or else by its code, as when it was only reworded."""

    def __init__(self, pairing: Pairing, folder: str) -> None:
        self.old = _specs_among([*pairing.deleted, *(before for before, _ in pairing.kept)], folder)
        self.new = _specs_among([*pairing.added, *(after for _, after in pairing.kept)], folder)
        self.before: dict[Spec, Spec] = {}  # for a spec at head
        for key in (lambda spec: (spec.text, content(spec)), content, lambda spec: spec.text):
            waiting: dict[object, list[Spec]] = {}
            taken = set(self.before.values())
            for spec in reversed(self.old):
                if spec not in taken:
                    waiting.setdefault(key(spec), []).append(spec)
            for spec in self.new:
                if spec not in self.before and (candidates := waiting.get(key(spec))):
                    self.before[spec] = candidates.pop()

    @property
    def changed(self) -> list[Spec]:
        """These are the new and the edited specs."""
        return [spec for spec in self.new if spec not in self.before or content(spec) != content(self.before[spec])]


def content(spec: Spec) -> tuple[Shape, bool, bool]:
    """Return all that a spec is, but for its description."""
    given = arguments(spec.call)[1:]
    return shape(spec.source, *given, spec.body if spec.table else None), spec.is_pending, spec.is_focused


def _specs_among(declarations: Iterable[Declaration], folder: str) -> dict[Spec, Declaration]:
    """Map the specs in a folder's declarations to the declaration around each."""
    by_source: dict[Source, list[Declaration]] = {}
    for declaration in declarations:
        if declaration.folder == folder and declaration.source.path.endswith("_test.go"):
            by_source.setdefault(declaration.source, []).append(declaration)
    return {
        spec: around
        for source, own in by_source.items()
        for spec in specs_in(source)
        for around in own
        if contains(around.node, spec.call)
    }

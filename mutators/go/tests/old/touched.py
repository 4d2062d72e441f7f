"""Finding the tests of the merge base that a change edits, deletes or switches off."""

import posixpath
from collections.abc import Iterator
from functools import cache

from mutators.go.diff.renames import with_head_names
from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.platforms import constraint, is_built_elsewhere
from mutators.go.syntax.source import Source
from mutators.go.tests.collection import id_of, in_test_file, is_collected
from mutators.go.tests.index import PackageIndex
from mutators.go.tests.old.growth import only_grew
from mutators.go.tests.old.pieces import drops_rows, lost_and_gained
from mutators.go.tests.old.restoring import restore
from mutators.go.tests.old.specs import old_specs
from mutators.go.tests.old.successors import best_match
from mutators.go.tests.package import PackageUnderTest
from mutators.go.tests.skips import SUITE_SET_UP
from mutators.go.tests.tables import Table, tables
from mutators.go.tests.uses import Uses
from mutators.model import OldTest, OldTests, RowsFate, Sources

_RUN_FIRST = ("TestMain", "init")


def old_tests(sources: Sources) -> OldTests:
    if not any(file.path.endswith(".go") for file in sources.tests):
        return OldTests()
    change = _Change(sources)
    touched = [(test, old) for test in change.candidates() if (old := change.touched(test))]
    touched += old_specs(change.pairing, {old: original for original, (old, _) in change.sides.items()})
    if not touched:
        return OldTests()
    edits, left_out = restore(sources, change.base, {old for old in change.sides if change.is_edited(old)})
    tests = sorted((old for test, old in touched if test not in left_out), key=lambda old: old.lines)
    return OldTests(tuple(tests), edits) if tests else OldTests()


class _Change:
    """What became of each declaration in the test code of the merge base."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self.base = Uses(PackageIndex(sources.base), sources.is_test)
        self._head = Uses(PackageIndex(sources.head), sources.is_test)
        files = [file for file in (*sources.tests, *sources.production) if file.path.endswith(".go")]
        head = [Source(file.path, file.head) for file in files if file.head is not None]
        base = [Source(file.path, file.base) for file in files if file.base is not None]
        self._renamed, pairing = with_head_names(base, head)
        self.pairing = pairing
        self._added = [new for new in pairing.added if sources.is_test(new.source.path)]
        # Each declaration of a changed file, with the same under the head's names, and what it is at head.
        self.sides: dict[Declaration, tuple[Declaration, Declaration | None]] = {}
        pairs = [*pairing.kept, *((old, None) for old in pairing.deleted)]
        pairs.sort(key=lambda pair: pair[0].node.start_byte)
        for file in sources.tests:
            originals = self.base.index.package(posixpath.dirname(file.base_path)).declarations
            own = [old for old in originals if old.source.path == file.base_path and file.base is not None]
            own.sort(key=lambda old: old.node.start_byte)
            self.sides.update(zip(own, (pair for pair in pairs if pair[0].source.path == file.path), strict=False))
        edited = [old for old in self.sides if self.is_edited(old)]
        self._edited_names = {old.name for old in edited}
        self._edits_only_tests = all(is_collected(old) for old in edited)
        self._package = cache(lambda folder: PackageUnderTest(sources, folder))

    def is_edited(self, declaration: Declaration) -> bool:
        old, new = self.sides[declaration]
        return new is None or old.shape != new.shape

    def candidates(self) -> Iterator[Declaration]:
        """Yield the tests of each package whose test code changed, or that may use changed test support."""
        paths = [file.base_path for file in self._sources.tests if file.path.endswith(".go")]
        if names := {old.receiver or old.name for old in self.sides if not in_test_file(old) and self.is_edited(old)}:
            paths += [path for path in self._sources.base.mentioning(names) if self._is_own_test_code(path)]
        for folder in sorted({posixpath.dirname(path) for path in paths}):
            yield from filter(is_collected, self.base.index.package(folder).declarations)

    def _is_own_test_code(self, path: str) -> bool:
        return path.endswith(".go") and self._sources.is_test(path) and path.startswith(self._sources.project)

    def touched(self, test: Declaration) -> OldTest | None:
        """Return what the change did to a test, or None if it asks for all that it asked for."""
        old, new = self.sides.get(test, (test, test))
        lines = test.source.lines(test.node)
        if not new or not is_collected(new):
            return self._replaced(test, old, new)
        own_tables = tables(new, self._package(new.folder)) if self._reaches_an_edit(test) else []
        changed = [self.sides[used] for used in self._support(test) if self._may_ask_less(used, own_tables)]
        hooks = [added for added in self._added if _is_hook_of(added, new)]
        if not changed and not hooks and _built_when(test.source) == _built_when(new.source):
            return None
        before, after = [old for old, _ in changed], [new for _, new in changed if new]
        lost, gained = lost_and_gained(before, [*after, *hooks])
        old_tables = tables(old, PackageUnderTest(self._sources, old.folder, self._renamed)) if own_tables else []
        rows: RowsFate = "dropped" if drops_rows(lost, old_tables, own_tables) else "kept"
        return OldTest(id_of(test), lines, id_of(new), lost, gained, rows)

    def _support(self, test: Declaration) -> list[Declaration]:
        names_another = any(name != test.name and name in test.source.text(test.node) for name in self._edited_names)
        if self._edits_only_tests and not test.receiver and not names_another:
            return [test]  # following every name of every test is slow in a large package
        package = self.base.index.package(test.folder)
        first = [found for name in _RUN_FIRST for found in package.named.get(name, ()) if in_test_file(found)]
        if test.receiver:  # the function that runs its suite
            tests = (found for found in package.declarations if is_collected(found) and not found.receiver)
            first += [found for found in tests if test.receiver in found.identifiers]
        return list(dict.fromkeys(used for start in (test, *first) for used in self.base.support(start)))

    def _reaches_an_edit(self, test: Declaration) -> bool:
        return any(used in self.sides and self.is_edited(used) for used in self._support(test))

    def _may_ask_less(self, declaration: Declaration, own_tables: list[Table]) -> bool:
        if declaration not in self.sides:
            return False
        old, new = self.sides[declaration]
        return new is None or not only_grew(old, new, own_tables)

    def _replaced(self, test: Declaration, old: Declaration, renamed: Declaration | None) -> OldTest:
        """Describe a test that is none at head, where another may have taken it in."""
        rivals: dict[Declaration, Declaration | None] = dict.fromkeys(filter(is_collected, self._added))
        edited_values = {new.name for old, new in self.sides.values() if new and old.shape != new.shape}
        for before, after in self.sides.values():
            if after and is_collected(after) and edited_values & after.identifiers:
                rivals[after] = before
        callers = [rival for rival in rivals if renamed and renamed.name in rival.identifiers]
        material = {rival: self._own_material(rival) for rival in rivals}
        successor = callers[0] if callers else best_match(old, material, rivals)
        lost, gained = lost_and_gained([old], material[successor] if successor else [])
        return OldTest(id_of(test), test.source.lines(test.node), id_of(successor) if successor else None, lost, gained)

    def _own_material(self, test: Declaration) -> list[Declaration]:
        """Return a test at head with the new or edited tables and helpers that it uses."""
        changed = [*self._added, *(new for old, new in self.sides.values() if new and old.shape != new.shape)]
        used = {(found.source.path, found.dotted) for found in self._head.support(test)}
        return [test, *(new for new in changed if new is not test and (new.source.path, new.dotted) in used)]


def _is_hook_of(added: Declaration, test: Declaration) -> bool:
    """Whether a new function runs before a test without being called."""
    if added.folder != test.folder or not in_test_file(added):
        return False
    if added.receiver:
        return added.receiver == test.receiver and added.name in (*SUITE_SET_UP, "BeforeTest")
    return added.name in _RUN_FIRST


def _built_when(source: Source) -> tuple[str, bool]:
    return source.text(constraint(source)), is_built_elsewhere(source)

"""Finding the tests that a change adds or edits."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mutators.go.diff.pairing import Pairing
from mutators.go.diff.renames import with_head_names
from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import callee
from mutators.go.syntax.source import Source
from mutators.go.tests.checks.absence import calls_for_effect, checks_an_absence
from mutators.go.tests.checks.errors import demands_error, rows_demand_error
from mutators.go.tests.checks.reading import Reader, Reading
from mutators.go.tests.collection import (
    expected_output,
    id_of,
    in_test_file,
    is_collected,
    is_unused_table,
    why_unrunnable,
)
from mutators.go.tests.ginkgo.discovery import new_specs, only_runs_specs
from mutators.go.tests.index import PackageIndex
from mutators.go.tests.package import PackageUnderTest
from mutators.go.tests.repairs.snapshots import repairs
from mutators.go.tests.rows import ChangedRow, changed_rows, without_rows
from mutators.go.tests.skips import skipped_suites
from mutators.go.tests.tables import Table, tables
from mutators.go.tests.uses import Uses
from mutators.model import Check, NewTest, Sources

MOST_ROWS = 20  # of one function that are tests of their own; with more, the table was rewritten


def read_tests(sources: Sources) -> tuple[NewTest, ...]:
    # Production files come too: a test that only follows one of their renames is not edited.
    files = [file for file in (*sources.tests, *sources.production) if file.path.endswith(".go")]
    if not any(file.path.endswith("_test.go") for file in files):
        return ()
    head = [Source(file.path, file.head) for file in files if file.head is not None]
    base, pairing = with_head_names([Source(file.path, file.base) for file in files if file.base is not None], head)
    uses = Uses(PackageIndex(sources.head), sources.is_test)
    found: list[NewTest] = []
    for folder in sorted({posixpath.dirname(source.path) for source in head if source.path.endswith("_test.go")}):
        found += _Package(sources, folder, base, uses).new_tests(pairing)
    return tuple(sorted(found, key=lambda test: test.lines))


class _Package:
    """The two sides of a change to one folder."""

    def __init__(self, sources: Sources, folder: str, base: Sequence[Source], uses: Uses) -> None:
        """`base` has the changed files at the merge base, with the head's names."""
        self._folder, self._uses = folder, uses
        self._head = PackageUnderTest(sources, folder)
        self._base = PackageUnderTest(sources, folder, base)
        self._known: dict[Declaration, Reading | None] = {}

    def new_tests(self, pairing: Pairing) -> Iterator[NewTest]:
        yield from new_specs(pairing, self._folder, self._head, self._read)
        kept = {new: old for old, new in pairing.kept if new.folder == self._folder and in_test_file(new)}
        added = [new for new in pairing.added if new.folder == self._folder and in_test_file(new)]
        for table in (new for new in added if is_unused_table(new, self._head)):
            yield NewTest(
                id_of(table), table.source.lines(table.node), (), unrunnable="is a table that nothing ranges over"
            )
        changed = [new for new, old in kept.items() if _differ(old, new)]
        # A skip in the set-up of a suite edits its tests, and so does a value at the top level those that use it.
        suites = skipped_suites([*added, *changed])
        values = {new.name for new in changed if new.keyword == "var"}
        shared = {new.name for new in changed if not is_collected(new)} - {"_"}
        in_changed_files = {new.source.path for new in (*kept, *added)}
        users = [user for name in sorted(shared) for user in self._head.users(name)]
        candidates: dict[Declaration, Declaration | None] = {**kept, **dict.fromkeys(added)}
        candidates |= {user: user for user in users if user.source.path not in in_changed_files}
        for test, before in candidates.items():
            if not test.is_function or not in_test_file(test) or test.node.has_error or only_runs_specs(test, pairing):
                continue
            is_edited = before is None or test in changed or (test.folder, test.receiver) in suites
            may_have_rows = is_edited or shared & test.identifiers
            if not may_have_rows or not (is_collected(test) or why_unrunnable(test, self._head)):
                continue
            if before is None or (test.folder, test.receiver) in suites:
                yield self._read(before, test)
            else:
                yield from self._edited(before, test, values)

    def _edited(self, before: Declaration, test: Declaration, changed_values: set[str]) -> Iterator[NewTest]:
        """Yield an old function as a new test, or its changed rows, or both."""
        old_tables, new_tables = tables(before, self._base), tables(test, self._head)
        rows = list(changed_rows(old_tables, new_tables))
        other_values = changed_values - {table.literal.owner.name for table in new_tables}
        more_than_rows = (
            without_rows(before, old_tables) != without_rows(test, new_tables)
            or expected_output(before) != expected_output(test)
            or bool(other_values & test.identifiers)
        )
        lost_rows = any(changed_rows(new_tables, old_tables))
        if not (rows or more_than_rows or lost_rows):
            return
        function = self._read(before, test)
        has_new_checks = more_than_rows and not all(check.at_base for check in function.checks)
        if not rows or function.unrunnable or has_new_checks:
            yield function
        elif len(rows) > MOST_ROWS or not all(row.name for row in rows):
            yield _with_new_rows(function, [row for row in rows if not row.edited], more_than_rows)
        else:
            if more_than_rows:
                yield function
            for row in rows:
                # What is wrong with the checks themselves is said once.
                yield self._row(function, row, is_first=row is rows[0] and not more_than_rows)

    def _read(self, before: Declaration | None, test: Declaration) -> NewTest:
        reading = Reader(test, self._head, self._known).read()
        old_reading = Reader(before, self._head, self._known).read() if before else Reading()
        old_checks = {(check.text, check.dead) for check in old_reading.checks}
        old_texts = {check.text for check in old_reading.checks}
        unrunnable = why_unrunnable(test, self._head)
        return NewTest(
            id=id_of(test),
            lines=test.source.lines(test.node),
            checks=tuple(replace(check, at_base=(check.text, check.dead) in old_checks) for check in reading.checks),
            edited=before is not None,
            hidden_checks=reading.hidden or bool(test.receiver) or test.name.startswith("Example"),
            unrunnable=unrunnable,
            unrunnable_at_base=bool(unrunnable and before and why_unrunnable(before, self._base)),
            repairs=tuple(dict.fromkeys(repairs(test, self._head, reading, old_texts))),
            expects_errors=_errors(demands_error(test.source, reading, tables(test, self._head))),
            reads_production=self._uses.reads_production(test),
            checks_an_absence=checks_an_absence(test, reading, self._head),
            ignores_results_of=tuple(callee(test.source, call).rpartition(".")[2] for call in calls_for_effect(test)),
        )

    def _row(self, function: NewTest, changed: ChangedRow, is_first: bool) -> NewTest:
        table = changed.table
        demands = rows_demand_error(table, [changed.row])
        return replace(
            function,
            id=f"{function.id}/{changed.name}",
            lines=table.source.lines(changed.row.node),
            checks=tuple(check for check in self._checks_in_loop(table) if is_first or not check.dead),
            edited=changed.edited,
            repairs=function.repairs if is_first else (),
            expects_errors=function.expects_errors if demands is None else _errors(demands),
            row_of=function.id,
        )

    def _checks_in_loop(self, table: Table) -> Iterator[Check]:
        """Yield the checks of a table's rows. No one row need run them all."""
        owner, loop = table.loop
        for check in Reader(owner, self._head, self._known).read().checks:
            if check.dead or owner.source.lines(loop).contains(check.lines):
                yield replace(check, if_unreached=None, at_base=True)


def _with_new_rows(function: NewTest, rows: Sequence[ChangedRow], more_than_rows: bool) -> NewTest:
    """Return an old function as the test of its new rows. To those, its checks are new."""
    if not rows:
        return function
    demands = [rows_demand_error(changed.table, [changed.row]) for changed in rows]
    return replace(
        function,
        lines=function.lines if more_than_rows else rows[0].table.source.lines(rows[0].row.node),
        checks=tuple(replace(check, at_base=bool(check.dead)) for check in function.checks),
        expects_errors=function.expects_errors if None in demands else _errors(any(demands)),
    )


def _errors(is_demanded: bool) -> tuple[str, ...]:
    return ("error",) if is_demanded else ()


def _differ(old: Declaration, new: Declaration) -> bool:
    if old.source.raw(old.node) == new.source.raw(new.node):
        return False
    return old.shape != new.shape or expected_output(old) != expected_output(new)

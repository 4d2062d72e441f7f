"""Finding the tests that a change adds or edits."""

import re
from collections.abc import Iterator
from dataclasses import replace

from mutators.go.diff.pairing import Pairing
from mutators.go.diff.renames import with_head_names
from mutators.go.syntax.declarations import Declaration, types
from mutators.go.syntax.source import Source, find
from mutators.go.tests.checks.reading import Reader, Reading
from mutators.go.tests.package import PackageUnderTest
from mutators.go.tests.repairs.snapshots import repairs
from mutators.go.tests.skips import skipped_suites
from mutators.model import NewTest, Sources
from mutators.prose import code

_COLLECTED = re.compile(r"(Test|Fuzz|Example)($|[^a-z])")
_MEANT_AS_A_TEST = re.compile(r"[tT](est|EST|set)\w*|[A-Z]\w*Test")


def read_tests(sources: Sources) -> tuple[NewTest, ...]:
    # Production files come too: a test that only follows one of their renames is not edited.
    files = [file for file in (*sources.tests, *sources.production) if file.path.endswith(".go")]
    if not any(file.path.endswith("_test.go") for file in files):
        return ()
    head = [Source(file.path, file.head) for file in files if file.head is not None]
    _, pairing = with_head_names([Source(file.path, file.base) for file in files if file.base is not None], head)
    packages: dict[str, PackageUnderTest] = {}
    known: dict[Declaration, Reading | None] = {}
    found = []
    for before, test in _new_or_edited(pairing):
        package = packages.setdefault(test.folder, PackageUnderTest(sources, test.folder))
        if _is_collected(test) or _why_unrunnable(test, package):
            found.append(_read(before, test, package, known))
    return tuple(sorted(found, key=lambda test: test.lines))


def _new_or_edited(pairing: Pairing) -> Iterator[tuple[Declaration | None, Declaration]]:
    """Yield the new and edited functions of test files, as they are at the base, if at all, and at head."""
    changed = [(old, new) for old, new in pairing.kept if _differ(old, new)]
    # A row added to a table at the top level edits the tests that range over it.
    tables = {(new.folder, new.name) for _, new in changed if new.keyword == "var" and _in_test_file(new)}
    # So does a skip in the set-up of their suite.
    suites = skipped_suites([*pairing.added, *(new for _, new in changed)])
    for old, new in [*pairing.kept, *((None, added) for added in pairing.added)]:
        if new.is_function and _in_test_file(new) and not new.node.has_error:
            uses_table = any(folder == new.folder and name in new.identifiers for folder, name in tables)
            if old is None or uses_table or (new.folder, new.receiver) in suites or (old, new) in changed:
                yield old, new


def _differ(old: Declaration, new: Declaration) -> bool:
    if old.source.raw(old.node) == new.source.raw(new.node):
        return False
    return old.shape != new.shape or _expected_output(old) != _expected_output(new)


def _expected_output(function: Declaration) -> list[str]:
    """Return the words of an example's `// Output:` comment, which is its check."""
    comments = find(function.node, "comment") if function.name.startswith("Example") else ()
    text = "\n".join(function.source.text(comment).removeprefix("//") for comment in comments)
    found = re.search(r"output:.*", text, re.IGNORECASE | re.DOTALL)
    return found[0].split() if found else []


def _in_test_file(declaration: Declaration) -> bool:
    return declaration.source.path.endswith("_test.go")


def _is_collected(function: Declaration) -> bool:
    """Whether `go test`, or a testify suite, runs this function as a test."""
    parameters = types(function.source, function.node, "parameters")
    if function.receiver:  # of a testify suite
        return function.name.startswith("Test") and not parameters
    if function.name.startswith("Example"):
        return bool(_COLLECTED.match(function.name) and _expected_output(function))
    return bool(_COLLECTED.match(function.name)) and len(parameters) == 1 and not parameters[0].endswith(" M")


def _why_unrunnable(function: Declaration, package: PackageUnderTest) -> str | None:
    """Return why a function that is plainly meant as a test never runs, or None for any other function."""
    source, name = function.source, function.name
    if function.receiver or _COLLECTED.match(name) or not _MEANT_AS_A_TEST.fullmatch(name):
        return None
    if types(source, function.node, "parameters") != ("* testing . T",) or source.field(function.node, "result"):
        return None
    if {"Helper", "Skip", "Skipf", "SkipNow"} & function.identifiers or package.mentions(name) > 1:
        return None
    return f"is never called, and `go test` does not run {code(name)}: a test is named `Test` and then a capital letter"


def _read(
    before: Declaration | None, test: Declaration, package: PackageUnderTest, known: dict[Declaration, Reading | None]
) -> NewTest:
    reading = Reader(test, package, known).read()
    old_reading = Reader(before, package, known).read() if before else Reading()
    old_checks = {(check.text, check.dead) for check in old_reading.checks}
    old_texts = {check.text for check in old_reading.checks}
    unrunnable = _why_unrunnable(test, package)
    return NewTest(
        id="::".join(part for part in (test.source.path, test.receiver, test.name) if part),
        lines=test.source.lines(test.node),
        checks=tuple(replace(check, at_base=(check.text, check.dead) in old_checks) for check in reading.checks),
        edited=before is not None,
        hidden_checks=reading.hidden or bool(test.receiver) or test.name.startswith("Example"),
        unrunnable=unrunnable,
        unrunnable_at_base=bool(unrunnable and before and package.mentions_at_base(test.name) <= 1),
        repairs=tuple(dict.fromkeys(repairs(test, package, reading, old_texts))),
    )

"""Which tests of the merge base may ask for more than their versions at head."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import libcst as cst

from mutators.model import ChangedFile, OldTest, OldTests, Sources
from mutators.python.syntax.nodes import DEFINITIONS, IMPORTS, Node, fingerprint
from mutators.python.syntax.queries import first_name, scope_statements
from mutators.python.syntax.scopes import bound_names
from mutators.python.syntax.source import UnreadableError
from mutators.python.tests.discovery import functions_of, is_named_as_test, name_and_text, name_in_file
from mutators.python.tests.function import SuiteFunction
from mutators.python.tests.old.keeping import is_kept
from mutators.python.tests.old.losses import fate_of_rows, losses
from mutators.python.tests.old.restoring import restoring_edits
from mutators.python.tests.old.successors import closest_successors
from mutators.python.tests.suite import SuiteIndex, SuiteModule, is_fixture
from mutators.python.tests.support import is_implicit, names_used

_MOST_FILES = 40  # unchanged ones that are read because they may use changed support


def old_tests(sources: Sources) -> OldTests:
    head, base = (SuiteIndex(tree, sources.project, sources.is_test) for tree in (sources.head, sources.base))
    changed_support = {name for file in sources.tests for name in _changed_support(file, base, head)}
    singled_out = {word for file in sources.tests for word in _words_added_to_conftest(file)}
    users = _unchanged_users(sources, base, changed_support, singled_out)
    successors: dict[SuiteFunction, SuiteFunction] = {}
    orphans, newcomers = [], []
    for file in (*sources.tests, *users):
        before, after = _by_name(base, file.base_path, file.base), _by_name(head, file.path, file.head)
        newcomers += [function for name, function in after.items() if name not in before]
        for name, test in before.items():
            if not _is_test(test):
                continue
            if name not in after:
                orphans.append(test)
            elif test.name in singled_out or not _is_untouched(test, after[name], bool(changed_support)):
                successors[test] = after[name]
            elif test.module.source.code(test.node) != after[name].module.source.code(after[name].node):
                newcomers.append(after[name])  # it has grown, perhaps by taking in another test
    found_again = closest_successors(orphans, newcomers, list(successors.values()))
    moved = [test for test in orphans if test not in found_again or not _is_untouched(test, found_again[test], True)]
    tests = tuple(_old_test(test, (successors | found_again).get(test)) for test in (*successors, *moved))
    # Tests that a conftest deselects are found by running, and need the edits too.
    return OldTests(tests, restoring_edits(sources, base, head))


def _is_test(function: SuiteFunction) -> bool:
    is_collected = function.module.suite.naming.is_file(function.module.path) or bool(function.owners)
    return is_collected and is_named_as_test(function) and not is_fixture(function.node)


def _by_name(suite: SuiteIndex, path: str, data: bytes | None) -> dict[str, SuiteFunction]:
    """Return the functions of a file. Of two with one name, the later counts, as it does for Python."""
    return {name_in_file(function): function for function in functions_of(suite.module(path) if data else None)}


def _is_untouched(old: SuiteFunction, new: SuiteFunction, support_changed: bool) -> bool:
    try:
        is_in_place = old.module.path == new.module.path and not support_changed
        return (is_in_place and name_and_text(old) == name_and_text(new)) or is_kept(old, new)
    except (UnreadableError, RecursionError):
        return old.module.source.code(old.node) == new.module.source.code(new.node)


def _old_test(test: SuiteFunction, successor: SuiteFunction | None) -> OldTest:
    old = OldTest(test.id, test.lines, successor.id if successor else None)
    with suppress(UnreadableError, RecursionError):
        removed, added = losses(test, successor)
        return replace(old, removed=removed, added=added, rows=fate_of_rows(test, successor) if successor else "kept")
    return old


def _changed_support(file: ChangedFile, base: SuiteIndex, head: SuiteIndex) -> set[str]:
    """Return the names of all but tests that differ in a file. "" stands for what applies without being named."""
    before = set(_support_in(base.module(file.base_path) if file.base else None))
    after = set(_support_in(head.module(file.path) if file.head else None))
    is_conftest = posixpath.basename(file.path) == "conftest.py"
    added = {name for name, _ in after - before if not name or not is_conftest or file.base is not None}
    return {name for name, _ in before - after} | added


def _support_in(module: SuiteModule | None) -> Iterator[tuple[str, object]]:
    for statement, owner in _outside_tests(module):
        try:
            meaning: object = fingerprint(statement)
        except RecursionError:
            meaning = module and module.source.code(statement)
        for name in bound_names(statement) or {""}:
            yield "" if is_implicit(name, statement) else name, meaning
        if owner:
            yield owner, meaning


def _outside_tests(module: SuiteModule | None, owner: cst.ClassDef | None = None) -> Iterator[tuple[Node, str]]:
    """Yield the statements that are neither tests nor imports, each with the name of its class."""
    if module is None:
        return
    owner_name = owner.name.value if owner else ""
    for statement in scope_statements(owner.body if owner else module.source.module):
        if type(statement) is cst.ClassDef:
            yield statement.with_changes(body=cst.IndentedBlock([])), owner_name
            yield from _outside_tests(module, statement)
        elif type(statement) is cst.FunctionDef:
            if is_fixture(statement) or not module.suite.naming.is_function(statement.name.value):
                yield statement, owner_name
        elif type(statement) not in IMPORTS:
            yield statement, owner_name


def _words_added_to_conftest(file: ChangedFile) -> set[str]:
    """Return the words that a conftest has gained, among which are the names of tests that its hooks single out."""
    if posixpath.basename(file.path) != "conftest.py":
        return set()
    before, after = (re.findall(r"\w+", (data or b"").decode(errors="replace")) for data in (file.base, file.head))
    return set(after) - set(before)


def _unchanged_users(sources: Sources, base: SuiteIndex, support: set[str], singled_out: set[str]) -> list[ChangedFile]:
    """Return the unchanged test files that may use changed support, directly or through other support."""
    changed = {file.base_path for file in sources.tests}
    shared = [file for file in sources.tests if _is_shared(base, file)]
    if not shared:
        return []
    homes = list(filter(None, (base.module(file.base_path) for file in shared)))
    names = support | set(filter(base.naming.is_function, singled_out))
    paths: list[str] = []
    while len(paths) < _MOST_FILES:
        names = _with_dependents(names, homes)
        holders = sources.base.mentioning(names - {""}) if names - {""} else ()
        found = [path for path in holders if path not in (*changed, *paths) and _is_own_test_code(sources, path)]
        paths += found
        further = [base.module(path) for path in found[:_MOST_FILES] if not base.naming.is_file(path)]
        if not any(further):
            break
        homes += filter(None, further)
    for file in shared:
        if posixpath.basename(file.path) == "conftest.py" and "" in names:
            below = (path for path in sources.base.paths() if path.startswith(file.path.removesuffix("conftest.py")))
            paths += [path for path in below if base.naming.is_file(path) and path not in (*changed, *paths)]
    return [ChangedFile(path, path, base.tree.read(path), base.tree.read(path)) for path in paths[:_MOST_FILES]]


def _is_own_test_code(sources: Sources, path: str) -> bool:
    return path.endswith(".py") and path.startswith(sources.project) and sources.is_test(path)


def _is_shared(base: SuiteIndex, file: ChangedFile) -> bool:
    is_conftest = posixpath.basename(file.path) == "conftest.py"
    return is_conftest or (file.base is not None and base.may_be_imported(file.base_path))


def _with_dependents(names: set[str], modules: list[SuiteModule]) -> set[str]:
    """Add the names of the support in these modules that uses any of the names, directly or not."""
    definitions = [
        (name, node)
        for module in modules
        for name, node in module.names.items()
        if not (type(node) in DEFINITIONS and module.suite.naming.is_function(name) and not is_fixture(node))
    ]
    while True:
        users = {name for name, node in definitions if names.intersection(map(first_name, names_used(node)))}
        if users <= names:
            return names
        names = names | users

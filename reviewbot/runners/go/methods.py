"""Runs a suite's method by the id of its definition, `path::Suite::TestGet`. Go only knows it as a subtest."""

import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from mutators.edits import apply, by_path
from mutators.go.instrument.probes import entry_points
from mutators.go.syntax.declarations import declarations
from mutators.go.syntax.source import Source
from mutators.model import Edits
from reviewbot.change.copy import Copy
from reviewbot.model.ids import TestId, file_of, in_file, is_within, name_of
from reviewbot.runners.go.project import GoProject
from reviewbot.runners.scenario import PlainScenario, PlainTests, Result

_METHOD = re.compile(r"(\w+)::(Test\S*)")


def subtests_for(tests: tuple[TestId, ...], edits: Edits, project: GoProject, copy: Copy) -> dict[TestId, list[TestId]]:
    """Map each method among these tests to the subtests that may run it, as the files are under the edits."""
    found = {}
    sources: dict[str, list[Source]] = {}
    for test in tests:
        if (method := _METHOD.fullmatch(name_of(test))) and (package := project.suite.package_of(test)):
            if package.folder not in sources:
                sources[package.folder] = list(_test_files(file_of(test), package.test_files, edits, copy))
            found[test] = [f"{runner}/{method[2]}" for runner in _runners_of(method[1], sources[package.folder])]
    return found


def run_with_methods(
    run: Callable[[PlainScenario], Result], scenario: PlainScenario, project: GoProject, copy: Copy
) -> Result:
    """Run a scenario, and report each method that it names under that name."""
    if not isinstance(scenario, PlainTests):
        return run(scenario)
    subtests = subtests_for(scenario.tests, scenario.edits, project, copy)
    tests = tuple(case for test in scenario.tests for case in subtests.get(test, [test]))
    result = run(replace(scenario, tests=tests))

    def renamed(test: TestId) -> TestId:
        for method, own in subtests.items():
            for subtest in own:
                if is_within(test, subtest):
                    return method + test.removeprefix(subtest)
        return test

    failures = tuple(replace(failure, test=renamed(failure.test)) for failure in result.failures)
    passed = frozenset(map(renamed, result.passed)).difference(failure.test for failure in failures)
    return replace(result, failures=failures, passed=passed)


def _test_files(neighbour: str, at_head: tuple[str, ...], edits: Edits, copy: Copy) -> Iterator[Source]:
    edited = by_path(edits)
    for path in sorted({*at_head, *edited}):
        if path.endswith("_test.go") and posixpath.dirname(path) == posixpath.dirname(neighbour):
            file = copy.root / path
            yield Source(path, apply(file.read_bytes() if file.is_file() else b"", edited.get(path, ())))


def _runners_of(suite: str, sources: list[Source]) -> list[TestId]:
    """Return the tests that name a suite, a type that embeds it, or a function that makes one."""
    users = [declaration for source in sources for declaration in declarations(source) if not declaration.receiver]
    names = {suite}
    while more := {user.name for user in users if user.identifiers & names} - names:
        names |= more
    return [
        in_file(source.path, test.name) for source in sources for test in entry_points(source) if test.name in names
    ]

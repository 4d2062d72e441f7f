"""Gives a test one id in every process, also where a parameter is drawn at collection. The host imports this too."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

EXIT_HOOKS = (
    "pytest_sessionfinish",
    "pytest_unconfigure",
    "pytest_runtestloop",
    "pytest_cmdline_main",
    "pytest_terminal_summary",
)
# Those methods of Django's test runner that can do the same.
RUNNER_HOOKS = ("run_tests", "run_suite", "suite_result", "teardown_databases", "teardown_test_environment")
_POSITIONAL = re.compile(r"([^\[]+)\[<parameters (\d+)>\]")


def is_exit_hook(test: str) -> bool:
    """Tell whether an id stands for the project's hooks that can fail a run whose tests all pass."""
    return test.partition("::")[2] in EXIT_HOOKS + RUNNER_HOOKS


def is_positional(test: str) -> bool:
    return bool(_POSITIONAL.fullmatch(test))


def by_function(tests: Iterable[str]) -> dict[str, list[str]]:
    """Group the ids that have parameters, in their order."""
    groups: dict[str, list[str]] = {}
    for test in tests:
        function, bracket, _ = test.partition("[")
        if bracket:
            groups.setdefault(function, []).append(test)
    return groups


def matched(own: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """Map each of this process's ids that another process lacks to the id that stands in its place there."""
    names: dict[str, str] = {}
    known_groups = by_function(known)
    for function, tests in by_function(own).items():
        others = known_groups.get(function, [])
        if others != tests and len(others) == len(tests):
            common = set(tests) & set(others)
            only_here = [test for test in tests if test not in common]
            names.update(zip(only_here, [test for test in others if test not in common]))
    return names


def positional(own: Collection[str], others: Iterable[Iterable[str]]) -> dict[str, str]:
    """Map each id that is different in another process to one that only tells its place, as `test[<parameters 1>]`."""
    unstable = {test for other in others for test in matched(own, other)}
    names = {}
    for function, tests in by_function(own).items():
        for number, test in enumerate(tests, 1):
            if test in unstable:
                names[test] = f"{function}[<parameters {number}>]"
    return names


def at_positions(own: Iterable[str], wanted: Iterable[str]) -> dict[str, str]:
    """Map this process's ids to those among `wanted` that tell their place."""
    places = [found for test in wanted if (found := _POSITIONAL.fullmatch(test))]
    groups = by_function(own) if places else {}
    names = {}
    for place in places:
        tests, number = groups.get(place[1], []), int(place[2])
        if 0 < number <= len(tests):
            names[tests[number - 1]] = place[0]
    return names

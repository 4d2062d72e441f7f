"""Turns a suite of unittest's into items like pytest's, with the same ids."""

from __future__ import annotations

import copy
import os
import sys
import unittest
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any, Callable

Step = Callable[[Any], object]  # what a suite holds: it is called with the result


class Case:
    """This is one test, with those attributes of pytest's items that the rest of the guest reads."""

    def __init__(self, test: Any, suites: Sequence[Any]) -> None:
        self.test = test
        self.suites = suites  # those around it that have a `run` of their own, the outermost first
        self.kind = type(test)
        if doctest := getattr(test, "_dt_test", None):
            self.cls = self.function = None
            self.path, self.name, self.originalname = doctest.filename, doctest.name, ""
            self.nodeid = f"::{self.name}"
        else:
            self.cls, self.name = self.kind, getattr(test, "_testMethodName", "runTest")
            self.function, self.originalname = getattr(self.cls, self.name, None), self.name
            self.path = getattr(sys.modules.get(self.cls.__module__), "__file__", None) or self.cls.__module__
            classes = [name for name in self.cls.__qualname__.split(".") if name != "<locals>"]
            self.nodeid = "::".join(["", *classes, self.name])

    def iter_markers(self, name: str) -> Iterator[Any]:
        return iter(())


def leaves(suite: Any) -> Iterator[Any]:
    for member in suite:
        yield from leaves(member) if isinstance(member, unittest.BaseTestSuite) else [member]


def take_cases(suite: Any, around: Sequence[Any] = ()) -> Iterator[Case]:
    """Yield a suite's tests and empty it, so that each test can be freed once it has run, as unittest has it."""
    if type(suite).run not in (unittest.TestSuite.run, unittest.BaseTestSuite.run):
        around = (*around, suite)
    members, suite._tests = list(suite), []
    for member in members:
        if isinstance(member, unittest.BaseTestSuite):
            yield from take_cases(member, around)
        elif type(member).__module__ != "unittest.loader":  # those stand for modules that could not be loaded
            yield Case(member, around)


def run_in_their_suites(
    queue: Sequence[tuple[str, Case]], run: Callable[[Sequence[tuple[str, Case]]], None], result: Any, depth: int = 0
) -> None:
    """Run tests from inside the suites that have a `run` of their own, which may set something up for them."""

    def suite_of(entry: tuple[str, Case]) -> Sequence[int]:
        return [id(suite) for suite in entry[1].suites[depth : depth + 1]]

    for is_in_one, members in groupby(queue, key=suite_of):
        group = list(members)
        if is_in_one:
            suite = copy.copy(group[0][1].suites[depth])
            suite._tests = [_Inside(partial(run_in_their_suites, group, run, depth=depth + 1))]
            suite(result)
        else:
            run(group)


class _Inside(unittest.TestSuite):
    """This is a suite only so that the one around it sets up no class for it."""

    def __init__(self, step: Step) -> None:
        super().__init__()
        self._step = step

    def run(self, result: Any, debug: bool = False) -> Any:
        self._step(result)
        return result


def file_of_module(name: str) -> str:
    """Find the file of a module that could not be imported, without importing its packages again."""
    stems = [os.path.join(folder, *name.split(".")) for folder in sys.path]
    files = (file for stem in stems for file in (os.path.join(stem, "__init__.py"), f"{stem}.py"))
    return os.path.abspath(next(filter(os.path.isfile, files), name))

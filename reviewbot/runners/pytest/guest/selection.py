"""Makes and splits test ids as the host does, and picks the tests that a job asks for."""

from __future__ import annotations

import itertools
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

_LARGEST_SHARE = 40  # tests, where one file is too much of the suite to go to one worker


@cache
def relative(path: object, root: str) -> str:
    return os.path.relpath(str(path), root).replace(os.sep, "/")


def id_of(item: Any, root: str) -> str:
    _, separator, name = item.nodeid.partition("::")
    return relative(item.path, root) + str(separator + name)


def file_of(test: str) -> str:
    return test.partition("::")[0]


def names_in(test: str) -> list[str]:
    """List the names of a test's classes, and then that of its function."""
    return test.partition("::")[2].partition("[")[0].split("::")


def definition_of(item: Any, root: str) -> str:
    """Return the id of a test's definition. That of an inherited test is in its base class."""
    name = getattr(item, "originalname", item.name)
    ancestors = getattr(getattr(item, "cls", None), "__mro__", ())
    owner = next((ancestor for ancestor in ancestors if name in vars(ancestor)), None)
    if owner and owner is not item.cls and (file := getattr(sys.modules.get(owner.__module__), "__file__", None)):
        return "::".join([relative(file, root), *owner.__qualname__.split("."), name])
    return id_of(item, root).partition("[")[0]


def is_named_plainly(item: Any, test: str) -> bool:
    """Tell whether an id ends with its function's name. A plugin may rewrite ids, or make tests of other things."""
    return getattr(item, "originalname", None) == names_in(test)[-1]


def chosen(names: Sequence[str], collected: Mapping[str, Sequence[Any]], root: str) -> list[str]:
    """List the tests that these names stand for. A name is the id of a test, or of its file, class or definition."""
    tests, inherited = [], set()
    for name in names:
        if name in collected:
            tests.append(name)
        elif within := [test for test in collected if test.startswith((f"{name}[", f"{name}::"))]:
            tests += within
        else:
            inherited.add(name)
    if inherited:
        heirs = [test for test, items in collected.items() if definition_of(items[0], root) in inherited]
        tests += [test for test in heirs if test not in tests]
    return tests


def shares(tests: Sequence[str], claims: str, backwards: bool) -> Iterator[tuple[list[str], bool]]:
    """Yield the parts of the suite that this worker is the first to claim, and whether any is left after each.

    A part is a file, or a piece of one.
    """
    piece_size = max(min(_LARGEST_SHARE, len(tests) // 4), len(tests) // 16, 1)
    parts = []
    for _, group in itertools.groupby(tests, key=file_of):
        in_file = list(group)
        size = len(in_file) if len(in_file) <= len(tests) / 4 else piece_size
        parts += [in_file[start : start + size] for start in range(0, len(in_file), size)]
    claim, claimed = os.mkdir, os.listdir  # the tests that run between two claims may patch these
    for index in sorted(range(len(parts)), reverse=backwards):
        try:
            claim(f"{claims}/{index}")
        except FileExistsError:
            continue
        yield parts[index], sum(map(str.isdigit, claimed(claims))) < len(parts)

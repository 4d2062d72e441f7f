"""Names tests as the host does, and picks the ones that a job asks for."""

from __future__ import annotations

import itertools
import os
import sys
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Any

_LARGEST_SHARE = 40  # tests, where one file is too much of the suite to go to one worker


@cache
def relative(path: object, root: str) -> str:
    return os.path.relpath(str(path), root).replace(os.sep, "/")


def id_of(node: Any, root: str) -> str:
    _, separator, name = node.nodeid.partition("::")
    return relative(node.path, root) + str(separator + name)


def definition_of(item: Any, root: str) -> str:
    """An inherited test is defined where its base class is."""
    name = getattr(item, "originalname", item.name)
    owner = next((kind for kind in getattr(getattr(item, "cls", None), "__mro__", ()) if name in vars(kind)), None)
    if owner and owner is not item.cls and (file := getattr(sys.modules.get(owner.__module__), "__file__", None)):
        return "::".join([relative(file, root), *owner.__qualname__.split("."), name])
    return id_of(item, root).partition("[")[0]


def names_in(test: str) -> list[str]:
    """Those of its classes and its function."""
    return test.partition("::")[2].partition("[")[0].split("::")


def is_named_plainly(item: Any, test: str) -> bool:
    """A plugin may rewrite ids, or make tests out of something other than a function."""
    return getattr(item, "originalname", None) == names_in(test)[-1]


def chosen(names: Sequence[str], collected: Collection[str]) -> list[str]:
    """A name that is not a test's id may be that of its file, its class or its function."""
    tests = []
    for name in names:
        tests += (
            [name] if name in collected else [test for test in collected if test.startswith((f"{name}[", f"{name}::"))]
        )
    return tests


def shares(ids: Sequence[str], claims: str, backwards: bool) -> Iterator[list[str]]:
    """The files of the suite that this worker is the first to claim."""
    parts = []
    for _, group in itertools.groupby(ids, key=lambda test: test.partition("::")[0]):
        tests = list(group)
        size = len(tests) if len(tests) <= len(ids) / 4 else max(min(_LARGEST_SHARE, len(ids) // 4), len(ids) // 16, 1)
        parts += [tests[start : start + size] for start in range(0, len(tests), size)]
    claim = os.mkdir
    for index in sorted(range(len(parts)), reverse=backwards):
        try:
            claim(f"{claims}/{index}")
        except FileExistsError:
            continue
        yield parts[index]

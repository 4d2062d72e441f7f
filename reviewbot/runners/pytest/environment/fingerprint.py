"""Digests all that a test's outcome depends on in an interpreter."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from reviewbot.runners.fingerprint import digest, programs_in
from reviewbot.runners.pytest.environment.imports import in_copy
from reviewbot.runners.pytest.environment.interpreter import Interpreter

MOST_FILES = 20_000  # of one editable install


def fingerprint(interpreter: Interpreter, checkout: Path | None, root: Path) -> str:
    # A package from a folder or a git URL can change and keep its version.
    packages = [
        (name, package.version, package.read("direct_url.json") and package.read("RECORD"))
        for name, package in sorted(interpreter.packages.items())
    ]
    editable = [
        place
        for place in (*interpreter.path, *interpreter.redirected.values())
        if place not in interpreter.standard and not place.name.endswith("-packages")
        if not in_copy(place, checkout, root)
    ]
    stamps = [stamp for place in editable for stamp in islice(_stamps(place), MOST_FILES)]
    programs = programs_in([str(interpreter.executable.parent)])  # the tests have that folder on their PATH
    return digest([interpreter.build, str(interpreter.prefix), packages, stamps, programs])


def _stamps(place: Path) -> Iterator[tuple[str, int, int]]:
    for file in _modules(place):
        with suppress(OSError):
            status = os.stat(file)
            yield file, status.st_size, status.st_mtime_ns


def _modules(place: Path) -> Iterator[str]:
    yield from (file for file in (str(place), f"{place}.py") if os.path.isfile(file))
    for folder, folders, files in os.walk(place):
        importable = (name for name in folders if name.isidentifier() and name not in ("__pycache__", "node_modules"))
        folders[:] = [] if "pyvenv.cfg" in files else sorted(importable)
        yield from (os.path.join(folder, name) for name in sorted(files) if name.endswith((".py", ".so", ".pyd")))

"""Tells whether the arguments that reviewbot adds to pytest's leave out tests that a plain run has."""

from __future__ import annotations

import glob
import os
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatch
from typing import Any

_SELECTING = ("keyword", "markexpr", "deselect")
_COLLECTION_SETTINGS = ("testpaths", "norecursedirs", "python_files", "python_classes", "python_functions")


def leave_out_tests(config: Any, arguments: Sequence[str], built_in: Collection[str], deselected: bool) -> bool:
    """Judge the parsed arguments. `built_in` names pytest's own options; any other may be what deselected a test."""
    if not arguments:
        return False
    defaults = vars(config._parser.parse_known_args([]))
    parsed = vars(config._parser.parse_known_args(list(arguments)))
    given = {name: value for name, value in parsed.items() if value and value != defaults.get(name)}
    if deselected:
        is_explained = any(getattr(config.option, name) for name in _SELECTING)
        if any(name in _SELECTING or not (is_explained or name in built_in) for name in given):
            return True
    if any(setting.partition("=")[0] in _COLLECTION_SETTINGS for setting in given.get("override_ini", ())):
        return True
    paths = [os.path.abspath(path) for path in given.get("file_or_dir", ())]
    ignored = [os.path.abspath(path) for path in given.get("ignore", ())]
    patterns = [os.path.abspath(pattern) for pattern in given.get("ignore_glob", ())]
    for file in _test_files(config) if paths or ignored or patterns else ():
        if (paths and not _is_under(file, paths)) or _is_under(file, ignored):
            return True
        if any(fnmatch(file, pattern) or fnmatch(file, f"{pattern}/*") for pattern in patterns):
            return True
    return False


def _test_files(config: Any) -> Iterator[str]:
    """Yield the files that a plain run would look into."""
    names = ["*.py"] if getattr(config.option, "doctestmodules", False) else config.getini("python_files")
    starts = [path for pattern in config.getini("testpaths") for path in glob.glob(pattern, recursive=True)]
    for start in map(os.path.abspath, starts or ["."]):
        if os.path.isfile(start):
            yield start
        for folder, subfolders, files in os.walk(start):
            subfolders[:] = [name for name in subfolders if not _matches(name, config.getini("norecursedirs"))]
            yield from (os.path.join(folder, name) for name in files if _matches(name, names))


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatch(name, os.path.basename(pattern)) for pattern in patterns)


def _is_under(file: str, paths: Sequence[str]) -> bool:
    return any(file == path or file.startswith(os.path.join(path, "")) for path in paths)

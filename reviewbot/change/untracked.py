"""The tests may need what a checkout holds beside its commit: build outputs and submodules."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath

from reviewbot.change.git import fields, git
from reviewbot.change.submodules import submodule_files
from reviewbot.change.tree import GitTree

_LARGEST_BYTES = 256 << 20
_BUILT_SUFFIXES = (".py", ".pyi", ".so", ".pyd", ".dylib", ".dll", ".mo", ".qm", ".go", ".a", ".h")
_METADATA = (".egg-info", ".dist-info")
_SKIPPED_FOLDERS = {"__pycache__", "node_modules", "build", "dist", "target", "htmlcov", "site-packages"}


@cache
def needed_from(checkout: Path, tree: GitTree, scratch: Path) -> dict[str, Path]:
    """Find the files that a copy of `tree` must carry, by their path in the copy."""
    ignored = fields(git(checkout, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"))
    outputs = [file for path in ignored for file in _build_outputs(checkout, PurePosixPath(path), tree)]
    found = {file.relative_to(checkout).as_posix(): file for file in outputs} | submodule_files(checkout, tree, scratch)
    return {
        path: file
        for path, file in found.items()
        if file.is_symlink() or (file.is_file() and file.stat().st_size <= _LARGEST_BYTES)
    }


def _build_outputs(checkout: Path, path: PurePosixPath, tree: GitTree) -> Iterator[Path]:
    """Yield what an install wrote at an ignored path.

    Little else is taken, since what an earlier test run left behind could hide an edit.
    """
    in_package = any(str(folder / "__init__.py") in tree for folder in path.parents)
    in_tests = not {"test", "tests"}.isdisjoint(path.parts)
    if path.name.startswith(".") or path.name in _SKIPPED_FOLDERS:
        return
    if not (checkout / path).is_dir():
        if path.suffix in _BUILT_SUFFIXES or (in_package and not in_tests and path.suffix not in (".pyc", ".log")):
            yield checkout / path
    elif path.suffix in _METADATA or (in_package and not in_tests):
        for folder, subfolders, names in os.walk(checkout / path):
            subfolders[:] = [name for name in subfolders if name not in _SKIPPED_FOLDERS]
            if "pyvenv.cfg" in names:
                return
            yield from (Path(folder, name) for name in names)

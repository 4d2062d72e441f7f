"""What a checkout holds beside its commit and the tests may need: build outputs and submodules."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath

from reviewbot.change.git import fields, git
from reviewbot.change.tree import GitTree

_LARGEST = 256 << 20
_BUILT = (".py", ".pyi", ".so", ".pyd", ".dylib", ".dll", ".mo", ".qm", ".go", ".a", ".h")
_METADATA = (".egg-info", ".dist-info")
_SKIPPED_FOLDERS = {"__pycache__", "node_modules", "build", "dist", "target", "htmlcov", "site-packages"}


@cache
def needed_from(checkout: Path, tree: GitTree) -> dict[str, Path]:
    """Files for a copy of `tree` to carry, by their path in it."""
    ignored = fields(git(checkout, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"))
    found = [file for path in ignored for file in _build_outputs(checkout, PurePosixPath(path), tree)]
    for path, about in tree.entries().items():
        if about.startswith("160000") and (checkout / path / ".git").exists():
            listed = fields(git(checkout / path, "ls-files", "-z", "--recurse-submodules"))
            found += [checkout / path / name for name in listed]
    return {
        file.relative_to(checkout).as_posix(): file
        for file in found
        if file.is_symlink() or (file.is_file() and file.stat().st_size <= _LARGEST)
    }


def _build_outputs(checkout: Path, path: PurePosixPath, tree: GitTree) -> Iterator[Path]:
    """What an install wrote. What an earlier test run left behind would hide edits, so little else comes along."""
    in_package = any(str(folder / "__init__.py") in tree for folder in path.parents)
    in_tests = not {"test", "tests"}.isdisjoint(path.parts)
    if path.name.startswith(".") or path.name in _SKIPPED_FOLDERS:
        return
    if not (checkout / path).is_dir():
        if path.suffix in _BUILT or (in_package and not in_tests and path.suffix not in (".pyc", ".log")):
            yield checkout / path
    elif path.suffix in _METADATA or (in_package and not in_tests):
        for folder, inner, names in os.walk(checkout / path):
            inner[:] = [name for name in inner if name not in _SKIPPED_FOLDERS]
            if "pyvenv.cfg" in names:
                return
            yield from (Path(folder, name) for name in names)

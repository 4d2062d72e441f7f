"""Finds what a build made and only the installed package has: compiled modules, `_version.py`, message catalogues."""

from pathlib import Path

from reviewbot.change.listing import once_deleted
from reviewbot.runners.pytest.environment.imports import installed_from
from reviewbot.runners.pytest.environment.interpreter import Distribution
from reviewbot.runners.pytest.environment.metadata import PythonProject

COMPILED = (".so", ".pyd")


def build_outputs(package: Distribution, project: PythonProject) -> dict[str, Path]:
    """Return the installed files that the tree lacks, by the path where they belong."""
    homes = installed_from(package, project)
    lacking = {}
    for path in package.files():
        top = path.partition("/")[0]
        home = homes.get(top)
        if not home and top.endswith(".libs"):  # an extension finds its wheel's libraries beside the package
            home = next(iter(homes.values()), None)
        installed = package.info.parent / path
        if home and installed.is_file() and not _in_tree(project.root / home / path):
            lacking[(home / path).as_posix()] = installed
    # An older install still holds the files that were since removed.
    deleted = once_deleted(project.root, [path for path in lacking if not path.endswith(COMPILED)])
    return {path: installed for path, installed in lacking.items() if path not in deleted}


def keep_only_outputs(package: Distribution, project: PythonProject) -> None:
    """Take the sources out of an install that later commits will use, so that no stale one can be imported."""
    homes = installed_from(package, project)
    for path in package.files():
        if (home := homes.get(path.partition("/")[0])) and _in_tree(project.root / home / path):
            (package.info.parent / path).unlink(missing_ok=True)


def _in_tree(file: Path) -> bool:
    """Tell whether the tree has this file or its source. A module that mypyc compiled would hide every edit."""
    source = file.with_name(file.name.partition(".")[0] + ".py")
    return file.exists() or (file.name.endswith(COMPILED) and source.exists())

"""What a build made and only the installed copy has: compiled modules, `_version.py`, message catalogues."""

from pathlib import Path

from reviewbot.change.listing import once_deleted
from reviewbot.runners.pytest.environment.imports import installed_from
from reviewbot.runners.pytest.environment.interpreter import Package
from reviewbot.runners.pytest.environment.project import Project

COMPILED = (".so", ".pyd")


def build_outputs(package: Package, project: Project) -> dict[str, Path]:
    """The installed files that the tree lacks, by the path where they belong."""
    homes = installed_from(package, project)
    lacking = {}
    for path in package.files():
        # An extension finds the libraries that its wheel bundles in a folder beside the package.
        top = path.partition("/")[0]
        home = homes.get(top) or (next(iter(homes.values()), None) if top.endswith(".libs") else None)
        installed = package.info.parent / path
        if home and installed.is_file() and not _has(project.root / home / path):
            lacking[(home / path).as_posix()] = installed
    # An older install still holds the files that were since removed.
    deleted = once_deleted(project.root, [path for path in lacking if not path.endswith(COMPILED)])
    return {path: installed for path, installed in lacking.items() if path not in deleted}


def keep_only_outputs(package: Package, project: Project) -> None:
    """Take the sources out of an install that later commits will use, so that no stale one can be imported."""
    homes = installed_from(package, project)
    for path in package.files():
        if (home := homes.get(path.partition("/")[0])) and _has(project.root / home / path):
            (package.info.parent / path).unlink(missing_ok=True)


def _has(file: Path) -> bool:
    """A module that mypyc or Cython compiled would be imported in place of its source, and so of every edit."""
    source = file.with_name(file.name.partition(".")[0] + ".py")
    return file.exists() or (file.name.endswith(COMPILED) and source.exists())

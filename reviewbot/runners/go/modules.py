"""Tells which go.work applies to a module, and finds the repository's other modules that build on the project."""

import os
import posixpath
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from reviewbot.model.ids import TestId

_NOT_THE_REPOSITORYS_OWN = ("testdata", "vendor", "node_modules")


@dataclass(frozen=True)
class GoModule:
    folder: str  # from the repository's root
    detached: bool = False  # the go.work above it does not list it, so it builds only with GOWORK=off

    @property
    def id(self) -> TestId:
        """This id stands for all its tests when its packages cannot even be listed."""
        return posixpath.join(self.folder, "go.mod")


def workspace_of(root: Path, folder: str) -> str | None:
    """Return the path of the repository's own go.work that applies in a folder."""
    if os.environ.get("GOWORK") == "off":
        return None
    while not (root / folder / "go.work").is_file():
        if not folder:
            return None
        folder = posixpath.dirname(folder)
    return posixpath.join(folder, "go.work")


def find_siblings(root: Path, project: str, parse: Callable[[str], Mapping[str, Any]]) -> list[GoModule]:
    """List the other modules that have tests and take the project from its folder, by a go.work or a `replace`."""

    @cache
    def local_folders(path: str) -> tuple[set[str], set[str]]:
        """Return the folders that a go.work or go.mod uses, and those that it puts in place of a module."""
        content = parse(path)
        used = [use["DiskPath"] for use in content.get("Use") or ()]
        targets = [replacement["New"] for replacement in content.get("Replace") or ()]
        replacing = [target["Path"] for target in targets if not target.get("Version")]
        return {_resolved(path, name) for name in used}, {_resolved(path, name) for name in replacing}

    siblings = []
    for folder in sorted(_modules_with_tests(root) - {project}):
        workspace = workspace_of(root, folder)
        members, replacing = local_folders(workspace) if workspace else (set(), set())
        module = GoModule(folder, detached=bool(workspace) and folder not in members)
        by_workspace = folder in members and project in members | replacing
        if by_workspace or (b"=>" in (root / module.id).read_bytes() and project in local_folders(module.id)[1]):
            siblings.append(module)
    return siblings


def _resolved(file: str, name: str) -> str:
    folder = posixpath.normpath(posixpath.join(posixpath.dirname(file), name.replace("\\", "/")))
    return "" if folder == "." else folder


def _modules_with_tests(root: Path) -> set[str]:
    found = set()
    owners: dict[str, str | None] = {}  # the module that each folder belongs to
    for path, subfolders, files in os.walk(root):
        subfolders[:] = [name for name in subfolders if name[0] != "." and name not in _NOT_THE_REPOSITORYS_OWN]
        folder = "/".join(Path(path).relative_to(root).parts)
        is_module = "go.mod" in files and Path(path, "go.mod").is_file()
        owner = owners[folder] = folder if is_module else owners.get(posixpath.dirname(folder))
        if owner is not None and any(name.endswith("_test.go") for name in files):
            found.add(owner)
    return found

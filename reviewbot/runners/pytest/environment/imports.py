"""Works out the PYTHONPATH under which an interpreter imports the private copy, however the project is installed."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from reviewbot.change.copy import Copy
from reviewbot.change.listing import tracked
from reviewbot.runners.pytest.environment.interpreter import Distribution, Interpreter, names_in, users_path
from reviewbot.runners.pytest.environment.metadata import PythonProject


@dataclass(frozen=True)
class ImportPath:
    folders: tuple[Path, ...]  # a relative one counts from a copy's root
    links: dict[str, Path]  # packages whose folder has another name, by their dotted names

    def of(self, copy: Copy) -> list[Path]:
        linked = copy.root.with_name("imports")
        for name, target in self.links.items():
            link = linked / (name.replace(".", "/") + target.suffix)
            if not link.is_symlink():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(copy.root / target)
        folders = [copy.root / folder for folder in self.folders]
        return [*folders, linked] if self.links else folders


def import_path(interpreter: Interpreter, projects: Sequence[PythonProject], checkout: Path | None) -> ImportPath:
    """Find the folders to import from. `projects` are the one under review, then those beside it that it uses."""
    root = projects[0].root
    users = [in_copy(entry, checkout, root) or entry for entry in users_path()]
    folders = [folder for entry in interpreter.path if (folder := in_copy(entry, checkout, root))]
    named = {name: in_copy(place, checkout, root) for name, place in interpreter.redirected.items()}
    for project in projects:
        folders += _source_folders(project, interpreter)
        named |= {name: _inside(project, folder) for name, folder in project.package_folders.items() if name}
    links = {}
    for name, place in named.items():
        if place and (import_root := _import_root(name, place)):
            folders.append(import_root)
        elif place and not any(name.startswith(f"{other}.") and named[other] for other in named):
            links[name] = place.parent if place.name == "__init__.py" else place
    # An install comes after the standard library, and PYTHONPATH before it.
    standard = {module for folder in interpreter.standard for module in _modules(folder)} - {"test"}
    if any(standard & _modules(root / folder) for folder in folders if folder not in users):
        folders = [*interpreter.standard, *folders]
    return ImportPath(tuple(dict.fromkeys([*users, *folders])), links)


def in_copy(place: Path, checkout: Path | None, root: Path) -> Path | None:
    """Turn a place in the checkout into a path from the root, if the copy has it too. It has no virtualenv."""
    if not checkout or not place.resolve().is_relative_to(checkout.resolve()) or place.name.endswith("-packages"):
        return None
    relative = place.resolve().relative_to(checkout.resolve())
    return next((path for path in (relative, Path(f"{relative}.py")) if (root / path).exists()), None)


def installed_as(project: PythonProject, interpreter: Interpreter) -> Distribution | None:
    """Find the project among the installed packages: by name, or by its files if `setup.py` computes the name."""
    if project.name or not project.installable:
        return interpreter.packages.get(project.name)
    local = (package for package in interpreter.packages.values() if package.source)
    return next((package for package in local if installed_from(package, project)), None)


def installed_from(package: Distribution, project: PythonProject) -> dict[str, Path]:
    """Map each top-level name of an installed package to the folder of the repository that holds its source."""
    modules = {path for path in package.files() if path.endswith(".py")}
    if not modules:
        return {}
    votes: dict[str, Counter[Path]] = {}
    for path in tracked(project.folder, "*.py"):
        parts = path.split("/")
        for depth in range(len(parts)):
            if "/".join(parts[depth:]) in modules:
                votes.setdefault(parts[depth], Counter())[Path(project.path, *parts[:depth])] += 1
                break
    return {
        name: max(counted, key=lambda folder: (counted[folder], -len(folder.parts))) for name, counted in votes.items()
    }


def _source_folders(project: PythonProject, interpreter: Interpreter) -> Iterator[Path]:
    package = installed_as(project, interpreter)
    known = [folder for name in project.source_folders if (folder := _inside(project, name))]
    if package:
        known += installed_from(package, project).values()
    yield from known
    if not known:
        source = project.folder / "src"
        src_layout = any(source.rglob("*.py")) and not (source / "__init__.py").exists()
        guess = Path(project.path, "src" if src_layout else "")
        # Tests that import `src.redis` do not want it in place of the installed `redis`.
        if project.installable or not _hides_a_package(project.root / guess, interpreter):
            yield guess


def _hides_a_package(folder: Path, interpreter: Interpreter) -> bool:
    sites = [entry for entry in interpreter.path if entry.name.endswith("-packages")]
    names = _modules(folder) - {"tests", "test", "docs", "examples", "setup", "conftest"}
    return any(_is_module(site, name) for site in sites for name in names)


def _inside(project: PythonProject, folder: str) -> Path | None:
    path = Path(os.path.normpath(Path(project.path, folder)))
    return path if not path.is_absolute() and ".." not in path.parts and (project.root / path).is_dir() else None


def _import_root(name: str, place: Path) -> Path | None:
    """Return the folder from which `place` is imported as `name`, if its path spells that name."""
    module = place.parent if place.name == "__init__.py" else place
    parts = tuple(name.split("."))
    spelt = tuple(PurePosixPath(part).stem for part in module.parts[-len(parts) :])
    return Path(*module.parts[: -len(parts)]) if spelt == parts else None


def _modules(folder: Path) -> set[str]:
    names = {entry.partition(".")[0]: entry for entry in names_in(folder)}
    return {
        name for name, entry in names.items() if name and (entry.endswith((".so", ".pyd")) or _is_module(folder, name))
    }


def _is_module(folder: Path, name: str) -> bool:
    return os.path.isfile(f"{folder}/{name}.py") or os.path.isfile(f"{folder}/{name}/__init__.py")

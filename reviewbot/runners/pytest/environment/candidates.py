"""Lists the places where a project's interpreter may be, in the order in which they are tried."""

import os
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from reviewbot.runners import process
from reviewbot.runners.protocol import Setup

POETRY_SECONDS = 30


@dataclass(frozen=True)
class PythonCandidate:
    python: Path
    origin: str
    dedicated: bool = False  # it was made for this project


def python_in(environment: Path) -> Path:
    for name in ("bin/python", "Scripts/python.exe", "python.exe"):
        if os.path.lexists(environment / name):
            return environment / name
    return environment / "bin/python"


def candidates(setup: Setup, uses_poetry: bool) -> Iterator[PythonCandidate]:
    """Yield the candidates lazily, since asking Poetry takes a second."""
    for variable, kind in (("VIRTUAL_ENV", "virtualenv"), ("CONDA_PREFIX", "conda environment")):
        # One that was activated just to run reviewbot says nothing of the project. Its turn comes with the PATH.
        if (active := os.environ.get(variable)) and Path(active).resolve() != Path(sys.prefix).resolve():
            yield PythonCandidate(python_in(Path(active).absolute()), f"the active {kind}")
    if setup.checkout:
        yield from _in_checkout(setup.checkout, setup.project)
        if uses_poetry:
            yield from _from_poetry(setup, setup.checkout / setup.project)
    on_path = {found.parent: found for name in ("python", "python3") for found in _on_path(name)}
    yield from (PythonCandidate(found, f"`{found.name}` on the PATH") for found in on_path.values())
    yield PythonCandidate(Path(sys.executable), "reviewbot's own interpreter")


def _on_path(name: str) -> list[Path]:
    return [Path(found).absolute()] if (found := shutil.which(name)) else []


def _in_checkout(checkout: Path, project: str) -> Iterator[PythonCandidate]:
    folders = [Path(project), *Path(project).parents]
    named = [(folder / name, f"`{(folder / name).as_posix()}`") for folder in folders for name in (".venv", "venv")]
    if from_uv := os.environ.get("UV_PROJECT_ENVIRONMENT"):
        named += [(folder / from_uv, "uv's project environment") for folder in folders]
    for environment, origin in named:
        if (checkout / environment / "pyvenv.cfg").exists() or (checkout / environment / "conda-meta").exists():
            yield PythonCandidate(python_in(checkout / environment), origin, dedicated=True)


def _from_poetry(setup: Setup, folder: Path) -> Iterator[PythonCandidate]:
    if not (poetry := shutil.which("poetry")) or not folder.is_dir():
        return
    # Poetry would answer with the active environment, which has had its turn.
    variables = process.child_environment()
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        variables.pop(name, None)
    done = process.run([poetry, "env", "info", "--path"], folder, variables, setup.clock, POETRY_SECONDS)
    if done.status == 0 and (lines := done.output.strip().splitlines()):
        yield PythonCandidate(python_in(Path(lines[-1])), "Poetry's environment", dedicated=True)

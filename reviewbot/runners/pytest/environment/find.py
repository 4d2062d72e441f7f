"""Choosing the interpreter."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from reviewbot.change.copy import Copy
from reviewbot.errors import NoVerdictError, UsageError
from reviewbot.runners.process import child_environment
from reviewbot.runners.protocol import Setup
from reviewbot.runners.pytest.environment.candidates import candidates, python_in
from reviewbot.runners.pytest.environment.fingerprint import fingerprint
from reviewbot.runners.pytest.environment.imports import ImportPath, import_path
from reviewbot.runners.pytest.environment.interpreter import Interpreter, probe
from reviewbot.runners.pytest.environment.outputs import build_outputs
from reviewbot.runners.pytest.environment.project import Project


@dataclass(frozen=True)
class Environment:
    python: Path  # with its symlinks, which make it a virtualenv's
    version: str
    pytest_version: str  # "" without pytest
    origin: str  # how it was found: "the active virtualenv"
    fingerprint: str
    virtualenv: Path | None
    project: str
    import_path: ImportPath

    def variables(self, copy: Copy) -> dict[str, str]:
        """The whole environment for tests in that copy."""
        variables = child_environment(
            PATH=os.pathsep.join([str(self.python.parent), *os.get_exec_path()]),
            PYTHONPATH=os.pathsep.join(map(str, self.import_path.of(copy))),
            PWD=str(copy.root / self.project),
            TMPDIR=str(copy.temporary),
        )
        variables.pop("VIRTUAL_ENV", None)
        if self.virtualenv:
            variables["VIRTUAL_ENV"] = str(self.virtualenv)
            variables.pop("PYTHONHOME", None)
        return variables


def find_environment(setup: Setup, needs_pytest: bool = True) -> Environment:
    project = Project(setup.copies[0].root, setup.project)
    interpreter, origin = _choose(setup, project, needs_pytest)
    if package := interpreter.packages.get(project.name):
        outputs = build_outputs(package, project)
        for copy in setup.copies:
            copy.carry(outputs)
    pytest = interpreter.packages.get("pytest")
    return Environment(
        python=interpreter.executable,
        version=interpreter.version,
        pytest_version=pytest.version if pytest else "",
        origin=origin,
        fingerprint=fingerprint(interpreter, setup.checkout, project.root),
        virtualenv=interpreter.prefix if interpreter.virtual else None,
        project=setup.project,
        import_path=import_path(interpreter, [project], setup.checkout),
    )


def _choose(setup: Setup, project: Project, needs_pytest: bool) -> tuple[Interpreter, str]:
    if setup.python:
        python = python_in(setup.python) if setup.python.is_dir() else Path(shutil.which(setup.python) or setup.python)
        if not (given := probe(python.absolute(), project.folder, setup.clock)):
            raise UsageError("bad-python", f"`{python}` is not a working Python 3.", "Give --python an interpreter.")
        return given, "given with --python"
    for candidate in candidates(setup, bool(project.poetry)):
        found = probe(candidate.python, project.folder, setup.clock)
        if found and ("pytest" in found.packages or not needs_pytest):
            return found, candidate.origin
    raise NoVerdictError("no-environment", "No interpreter has pytest.", "Name one with --python.")

"""Puts together the environment of a project's tests."""

import os
from dataclasses import dataclass
from pathlib import Path

from reviewbot.change.copy import Copy
from reviewbot.runners.process import child_environment
from reviewbot.runners.protocol import Setup
from reviewbot.runners.pytest.environment.choice import choose
from reviewbot.runners.pytest.environment.fingerprint import fingerprint
from reviewbot.runners.pytest.environment.imports import ImportPath, import_path, installed_as
from reviewbot.runners.pytest.environment.metadata import PythonProject
from reviewbot.runners.pytest.environment.needs import Needs
from reviewbot.runners.pytest.environment.outputs import build_outputs
from reviewbot.runners.pytest.environment.store import caveats_of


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
    caveats: tuple[str, ...]

    def variables(self, copy: Copy) -> dict[str, str]:
        """Return all the environment variables for tests in this copy."""
        variables = child_environment(
            PATH=os.pathsep.join([str(self.python.parent), *os.get_exec_path()]),
            PYTHONPATH=os.pathsep.join(map(str, self.import_path.of(copy))),
            PWD=str(copy.root / self.project),
            TMPDIR=str(copy.temporary),
        )
        # Without bytecode, every process would compile all that it imports anew.
        for name in ("VIRTUAL_ENV", "PYTHONDONTWRITEBYTECODE"):
            variables.pop(name, None)
        if self.virtualenv:
            variables["VIRTUAL_ENV"] = str(self.virtualenv)
            variables.pop("PYTHONHOME", None)
        return variables


def find_environment(setup: Setup, needs_pytest: bool = True) -> Environment:
    project = PythonProject(setup.copies[0].root, setup.project)
    needs = Needs(project, needs_pytest, setup.config.pytest_args)
    interpreter, origin = choose(setup, needs)
    projects = needs.projects_for(interpreter)
    for used in projects:
        if package := installed_as(used, interpreter):
            outputs = build_outputs(package, used)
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
        import_path=import_path(interpreter, projects, setup.checkout),
        caveats=caveats_of(interpreter),
    )

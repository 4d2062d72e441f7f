"""Puts together the environment of a project's tests."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mutators.prose import code
from reviewbot.change.copy import Copy
from reviewbot.cures import MISSING_MODULE, MISSING_PLUGIN
from reviewbot.errors import NoVerdictError
from reviewbot.runners import process
from reviewbot.runners.protocol import Setup
from reviewbot.runners.pytest.environment.additions import Addition, OtherLists
from reviewbot.runners.pytest.environment.choice import choose
from reviewbot.runners.pytest.environment.fingerprint import fingerprint
from reviewbot.runners.pytest.environment.imports import ImportPath, import_path, installed_as
from reviewbot.runners.pytest.environment.metadata import PythonProject
from reviewbot.runners.pytest.environment.needs import Needs
from reviewbot.runners.pytest.environment.outputs import build_outputs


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
    final: bool  # as in `Choice`
    packages: frozenset[str]
    needs_pytest: bool
    additions: tuple[Addition, ...]

    def variables(self, copy: Copy) -> dict[str, str]:
        """Return all the environment variables for tests in this copy."""
        variables = process.child_environment(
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
    lists = OtherLists(PythonProject(setup.copies[0].root, setup.project))
    return _environment(setup, needs_pytest, lists, lists.remembered())


def with_missing_modules(setup: Setup, environment: Environment, errors: Iterable[str]) -> Environment:
    """Add the lists of requirements that provide the modules which these errors miss."""
    if environment.final:
        return environment
    text = "\n".join(errors)
    modules = {*re.findall(MISSING_MODULE, text), *re.findall(MISSING_PLUGIN, text)}
    for module in sorted(modules - {addition.module for addition in environment.additions}):
        environment = _with_module(setup, environment, module)
    return environment


def _with_module(setup: Setup, environment: Environment, module: str) -> Environment:
    lists = OtherLists(PythonProject(setup.copies[0].root, setup.project))
    if environment.additions and _imports(setup, environment, module):
        return environment
    for addition in lists.that_may_provide(module, environment.packages):
        setup.say(f"The tests cannot import {code(module)}. Trying with all of {code(addition.list_name)}.")
        try:
            wider = _environment(setup, environment.needs_pytest, lists, [*environment.additions, addition])
        except NoVerdictError as error:
            caveat = f"{code(addition.list_name)} could not be added. {error.cause} {error.cure}"
            environment = replace(environment, caveats=(*environment.caveats, caveat))
            continue
        if not wider.final and _imports(setup, wider, module):
            lists.remember(wider.additions)
            return wider
    return environment


def _imports(setup: Setup, environment: Environment, module: str) -> bool:
    """Tell whether the module is there. An import that fails in another way leaves the tests a better error."""
    command, copy = [str(environment.python), "-B", "-c", f"import {module}"], setup.copies[0]
    output = process.run(command, copy.temporary, environment.variables(copy), setup.clock).output
    return not any(f"{module}.".startswith(f"{missing}.") for missing in re.findall(MISSING_MODULE, output))


def _environment(setup: Setup, needs_pytest: bool, lists: OtherLists, additions: Sequence[Addition]) -> Environment:
    project = lists.project
    needs = Needs(project, needs_pytest, setup.config.pytest_args, lists.requirements(additions))
    interpreter, origin, final, caveats = choose(setup, needs)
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
        caveats=caveats if final else (*caveats, *(addition.caveat for addition in additions)),
        final=final,
        packages=frozenset(interpreter.packages),
        needs_pytest=needs_pytest,
        additions=tuple(additions),
    )

"""Works out what it takes to run a project's tests, and what an interpreter lacks of it."""

import copy
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import PurePosixPath

from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from mutators.prose import code, listing
from reviewbot.change.listing import lines_matching, tracked
from reviewbot.runners.pytest.environment.declared import for_extra, for_running, for_testing
from reviewbot.runners.pytest.environment.imports import installed_as
from reviewbot.runners.pytest.environment.interpreter import Distribution, Interpreter
from reviewbot.runners.pytest.environment.metadata import MARKERS, PythonProject, dig, read_text, strings, table
from reviewbot.runners.pytest.environment.plugins import needed_plugins
from reviewbot.runners.pytest.environment.requirements import Requirements, name_of, parse, poetry_specifier

OLDEST_PYTHON = ">=3.9"
OLDEST_PYTEST = Requirement("pytest>=7")
_BUILDS_SOMETHING = re.compile(
    r"version[-_]file|write_to|ext[-_]modules|cythonize|cffi_modules|maturin|mesonpy|scikit.build|setuptools.rust"
    r"|build(\.targets\.wheel)?\.hooks|entry[-_]points|^\[(project|tool\.poetry)\.(scripts|plugins|build)",
    re.MULTILINE,
)


class Needs:
    """From `cannot_start` to `falls_short`, the checks are ever stricter. Each completes "It ...", or returns None."""

    def __init__(
        self, project: PythonProject, needs_pytest: bool, pytest_args: Sequence[str], added: Requirements | None = None
    ) -> None:
        self.project = project
        self.needs_pytest = needs_pytest
        self.siblings: dict[str, PythonProject] = {}  # the repository's other projects that this one depends on
        required: list[str] = []
        wanted: list[str] = []
        if needs_pytest:
            plugins, wanted = needed_plugins(project, pytest_args)
            required = [str(OLDEST_PYTEST), *plugins]
        self.to_start = self._expanded(parse(required, project))
        self.to_run = self._expanded(for_running(project))
        self.to_test = self._expanded(for_testing(project) + parse(wanted, project) + (added or Requirements()))

    @property
    def listed(self) -> Requirements:
        return self.to_start + self.to_run + self.to_test

    @property
    def owners(self) -> list[PythonProject]:
        """The owners are the projects whose metadata has a say: this one, its siblings and its workspace's root."""
        return list({own.path: own for own in (self.project.workspace, self.project, *self.siblings.values())}.values())

    def named(self, project: PythonProject, kind: str) -> list[str]:
        """List the extras or the groups of one project that are among the requirements."""
        return sorted({own.name for own in self.listed.lists if (own.project, own.kind) == (project.path, kind)})

    @cached_property
    def _others(self) -> list[PythonProject]:
        files = tracked(self.project.root, *(f":(glob)**/{name}" for name in MARKERS))
        folders = {file.rpartition("/")[0] for file in files} - {self.project.path}
        projects = (PythonProject(self.project.root, folder) for folder in sorted(folders))
        return [other for other in projects if other.name and other.name != self.project.name]

    @cached_property
    def neighbours(self) -> dict[str, PythonProject]:
        """Find the repository's other projects, by name. Those under tests or examples only pose as packages."""
        posing = re.compile(r"tests?|testing|testdata|fixtures|examples?|docs?|_?vendor|third.party")
        return {
            other.name: other
            for other in self._others
            if not any(map(posing.fullmatch, PurePosixPath(other.path).parts))
        }

    @cached_property
    def python(self) -> SpecifierSet:
        poetry = poetry_specifier("".join(strings(self.project.poetry, "dependencies", "python")))
        try:
            return SpecifierSet(self.project.requires_python or poetry) & OLDEST_PYTHON
        except InvalidSpecifier:
            return SpecifierSet(OLDEST_PYTHON)

    @cached_property
    def install(self) -> bool:
        """The project must be installed if its build adds files or entry points, or its code reads its metadata."""
        project = self.project
        has_backend = dig(project.pyproject, "build-system") or not table(project.pyproject, "project")
        if not project.installable or not (has_backend or project.setup_py):
            return False
        unreadable = not project.name or project.setup_py.get("install_requires", ()) is None
        if unreadable or any(_BUILDS_SOMETHING.search(read_text(project.folder / name)) for name in MARKERS):
            return True
        pattern = r"importlib[._]metadata|from importlib import .*metadata|get_distribution\("
        return bool(lines_matching(project.folder, pattern, "*.py"))

    def is_installed_from_source(self, interpreter: Interpreter) -> bool:
        """Tell whether the project is installed from source, a sign that the interpreter was set up for it."""
        package = installed_as(self.project, interpreter)
        return bool(package and package.source)

    def projects_for(self, interpreter: Interpreter) -> list[PythonProject]:
        """List this project, and those beside it that the interpreter does not have from an index."""
        local = {name for name, package in interpreter.packages.items() if package.source} - {self.project.name}
        used = local | (self.siblings.keys() - interpreter.packages.keys())
        known = {other.name: other for other in self._others} | self.neighbours
        return [self.project, *(known[name] for name in sorted(used) if name in known)]

    def cannot_start(self, interpreter: Interpreter) -> str | None:
        if not self.needs_pytest:
            return None
        if interpreter.version not in SpecifierSet(OLDEST_PYTHON):
            return f"is Python {interpreter.version}, and reviewbot needs {code(OLDEST_PYTHON)}"
        return _lacking(interpreter, [OLDEST_PYTEST], exactly=True)

    def cannot_run(self, interpreter: Interpreter) -> str | None:
        return self.cannot_start(interpreter) or _lacking(interpreter, (self.to_start + self.to_run).packages)

    def unmet(self, interpreter: Interpreter) -> str | None:
        packages = self.listed.packages
        return _lacking(interpreter, packages) or _lacking(interpreter, packages, exactly=True)

    def falls_short(self, interpreter: Interpreter) -> str | None:
        if interpreter.version not in self.python:
            return f"is Python {interpreter.version}, and the project needs {code(str(self.python))}"
        fault = self.cannot_run(interpreter) or self.unmet(interpreter)
        if not fault and self.install:
            return "does not have the project installed"
        return fault

    def _expanded(self, listed: Requirements) -> Requirements:
        """Replace each project of this repository by what it and its named extras require."""
        found, waiting, seen = Requirements([], listed.indexes, list(listed.lists)), list(listed.packages), set()
        for requirement in waiting:
            if requirement in seen:
                continue
            seen.add(requirement)
            name = name_of(requirement)
            local = self.project if name == self.project.name else self.neighbours.get(name)
            if not local:
                found.packages.append(requirement)
                continue
            inner = sum((for_extra(local, extra) for extra in sorted(requirement.extras)), Requirements())
            if local is not self.project:
                self.siblings[name] = local
                inner += for_running(local)
            found += Requirements([], inner.indexes, inner.lists)
            waiting += [_under(package, requirement) for package in inner.packages]
        return found


def _under(requirement: Requirement, parent: Requirement) -> Requirement:
    inherited = copy.copy(requirement)
    inherited.marker = requirement.marker or parent.marker
    return inherited


def _lacking(interpreter: Interpreter, requirements: Iterable[Requirement], exactly: bool = False) -> str | None:
    lacking = []
    for requirement in filter(interpreter.wants, requirements):
        package = interpreter.packages.get(name_of(requirement))
        if not package:
            lacking.append(requirement.name)
        elif exactly and not _fits(package, requirement):
            lacking.append(f"{requirement.name}{requirement.specifier}")
    return f"lacks {listing(list(dict.fromkeys(lacking)))}" if lacking else None


def _fits(package: Distribution, requirement: Requirement) -> bool:
    try:
        return requirement.specifier.contains(Version(package.version), prereleases=True)
    except InvalidVersion:
        return True

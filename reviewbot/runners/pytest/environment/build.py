"""Builds an environment with uv, for a project that has none."""

import os
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import cached_property, partial
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from mutators.prose import code
from reviewbot.change.listing import bring_tags, committed_at
from reviewbot.cures import likely_cure
from reviewbot.errors import NoVerdictError
from reviewbot.runners.process import Finished
from reviewbot.runners.protocol import Setup
from reviewbot.runners.pytest.environment.candidates import python_in
from reviewbot.runners.pytest.environment.imports import installed_as
from reviewbot.runners.pytest.environment.indexes import Indexes, declared_indexes, locked_indexes, pips_indexes
from reviewbot.runners.pytest.environment.installer import (
    Uv,
    first_error,
    is_unreachable,
    pythons_asked_for,
    unbuilt_package,
)
from reviewbot.runners.pytest.environment.interpreter import Interpreter, probe
from reviewbot.runners.pytest.environment.metadata import PythonProject, items, read_text, read_toml, table
from reviewbot.runners.pytest.environment.needs import Needs
from reviewbot.runners.pytest.environment.outputs import keep_only_outputs
from reviewbot.runners.pytest.environment.requirements import ROOT_URL, name_of
from reviewbot.runners.pytest.environment.sources import lists_with_sources, overrides, pins

OLD_COMMIT = timedelta(days=30)
_SHOWN_LINES = 20
_MONITORING = Version("3.12")  # before it, tracing the tests slows every call that they make
# A way to install, and what is let go if it fails.
Attempt = tuple[Callable[[], Finished], str]


class EnvironmentBuilder:
    def __init__(self, setup: Setup, needs: Needs, folder: Path, pythons: Sequence[Interpreter]) -> None:
        self.setup, self.needs, self.folder, self.pythons = setup, needs, folder, pythons
        self.work = setup.scratch / "environment"
        self.tree = self.work / "tree"  # a build writes into its source, so it gets one of its own
        self.projects = [needs.project, *needs.siblings.values()]
        self.caveats: list[str] = []

    def build(self) -> list[str]:
        """Build the environment, and return in what it differs from the one that the project describes."""
        try:
            shutil.copytree(self.needs.project.root, self.tree, symlinks=True)
            if self.setup.checkout:  # many builds take the version from its tags
                bring_tags(self.setup.checkout, self.tree)
            self._install_requirements()
            self._install_projects()
        finally:
            shutil.rmtree(self.work, ignore_errors=True)
        return self.caveats

    @cached_property
    def uv(self) -> Uv:
        return Uv(self.tree / self.needs.project.path, self.work, self.setup.clock)

    def _install_requirements(self) -> None:
        python = self._first_python()
        for install, what in self._attempts():
            if (created := self._create(python)).status:
                cause = f"The project needs Python `{self.needs.python}`, and uv could neither find nor download one."
                cure = "Install one, or name an environment with --python."
                raise NoVerdictError("no-python", cause, cure, created.output)
            done = install()
            done = self._on_another_python(install, done) if done.status else done
            if not done.status:
                return
            self.caveats.append(f"The environment was built without {what}: {code(first_error(done.output), 200)}.")
            # A lock holds its own URLs, and the user's mirror may answer where they do not.
            if is_unreachable(done.output) and install != self._sync:
                break
        raise _failed("the project's requirements", done.output)

    def _attempts(self) -> Iterator[Attempt]:
        """Yield ever looser ways to install, as old pins may fail."""
        lock = lock_file(self.needs.project)
        if lock and lock.name == "uv.lock":
            yield self._sync, "the versions in `uv.lock`"
        locked = list(_pinned_in(lock)) if lock and lock.name != "uv.lock" else []
        # A newer release's warning can fail the tests of an old commit.
        if datetime.now(UTC) - (made := committed_at(self.tree)) > OLD_COMMIT:
            dated = partial(self._resolve, "--exclude-newer", made.isoformat(), locked=locked)
            yield dated, f"the releases of the commit's day, {made.date()}"
        if lock and locked:
            yield partial(self._resolve, locked=locked), f"the versions in {code(lock.name)}"
        yield self._resolve, "the declared versions of the test requirements"
        if any(package.specifier for package in self.needs.to_test.packages):
            yield partial(self._resolve, any_test_tools=True), "any requirement"

    def _first_python(self) -> str:
        project = self.needs.project
        files = "".join(read_text(owner.folder / ".python-version") for owner in (project, project.workspace))
        pinned = re.findall(r"^3\.\d+", files, re.MULTILINE)
        quick = [version for version in project.tested_pythons if Version(version) >= _MONITORING]
        ranges = [*(self.needs.python & f"=={version}.*" for version in (*pinned, *quick)), self.needs.python]
        return next(filter(None, map(self._installed_python, ranges)), str(self.needs.python))

    def _installed_python(self, allowed: SpecifierSet) -> str | None:
        """Return the first candidate that suits, else the newest of pyenv's, most of which uv does not see."""
        versions = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv", "versions")
        names = [folder.name for folder in versions.glob("3.*") if re.fullmatch(r"3(\.\d+)+", folder.name)]
        found = [(python.version, python.executable) for python in self.pythons]
        found += [(name, python_in(versions / name)) for name in sorted(names, key=Version, reverse=True)]
        return next((str(python) for version, python in found if version in allowed), None)

    def _on_another_python(self, install: Callable[[], Finished], failure: Finished) -> Finished:
        ranges = [self.needs.python & asked for asked in pythons_asked_for(failure.output)]
        others = [*filter(None, map(self._installed_python, ranges)), *map(str, ranges)]
        return install() if others and not self._create(others[0]).status else failure

    def _create(self, python: str) -> Finished:
        shutil.rmtree(self.folder, ignore_errors=True)
        return self.uv.run("venv", "--no-project", "--relocatable", "--python", python, str(self.folder))

    def _sync(self) -> Finished:
        """Install from `uv.lock` as it stands, then add what it lacks."""
        project, workspace = self.needs.project, self.needs.project.workspace
        # The suite at a workspace's root holds the tests of its members.
        selections = [(project, ["--all-packages"] if project is workspace else [])]
        selections[0][1].extend(f"--extra={name}" for name in self.needs.named(project, "extra"))
        selections[0][1].extend(f"--group={name}" for name in self.needs.named(project, "group"))
        if project is not workspace and (groups := self.needs.named(workspace, "group")):
            selections.append((workspace, [f"--only-group={name}" for name in groups]))
        sync = ("sync", "--frozen", "--inexact", "--no-editable", "--no-default-groups", "--python", self._python)
        for owner, selection in selections:
            folder = str(self.tree / owner.path)
            done = self.uv.run(*sync, "--project", folder, *selection, UV_PROJECT_ENVIRONMENT=str(self.folder))
            if done.status:
                return done
        if (built := self._built()) and (fault := self.needs.unmet(built)):
            done = self._resolve()
            if not done.status and self._built() != built:
                self.caveats.append(f"`uv.lock` {fault}, so that much of the environment is not as locked.")
        return done

    def _resolve(self, *options: str, locked: Sequence[str] = (), any_test_tools: bool = False) -> Finished:
        """A test requirement that does not build is tried in any version, and then left out. Few tests may need it."""
        tools = [_unpinned(package) if any_test_tools else package for package in self.needs.to_test.packages]
        caveats = {}
        while (done := self._resolve_with(tools, options, locked)).status:
            name = unbuilt_package(done.output)
            if not (unbuilt := [package for package in tools if name_of(package) == name]):
                return done
            pinned = [_unpinned(package) for package in unbuilt if package.specifier]
            tools = [package for package in tools if package not in unbuilt] + pinned
            what = f"the declared version of {code(name)}" if pinned else code(name)
            why = f"The environment was built without {what}, which does not build here."
            caveats[name] = f"{why} {likely_cure(done.output) or ''}".strip()
        self.caveats += caveats.values()
        return done

    def _resolve_with(self, tools: Sequence[Requirement], options: Sequence[str], locked: Sequence[str]) -> Finished:
        needs = self.needs
        packages = [*needs.to_start.packages, *needs.to_run.packages, *tools]
        arguments = ["-r", self._file("wanted.txt", [*map(str, packages)]), "-c", self._file("locked.txt", locked)]
        if tied := pins(self.projects, packages):
            arguments += ["-r", self._file("pins/pyproject.toml", [tied])]
        return self._install(*options, *arguments, *lists_with_sources(needs))

    def _install_projects(self) -> None:
        """Install the projects, but not as editable: what their build makes must outlive its source folder."""
        built = self._built()
        lacking = [own for own in self.projects if own.installable and not (built and installed_as(own, built))]
        if lacking:
            done = self._install(*((self.tree / project.path).as_uri() for project in lacking))
            if done.status and self.needs.install:
                raise _failed("the project", done.output)
            built = self._built()
        for project in self.needs.projects_for(built) if built else ():
            if built and (package := installed_as(project, built)):
                keep_only_outputs(package, project)

    def _install(self, *arguments: str) -> Finished:
        declared = sum(map(declared_indexes, self.projects), Indexes()) + self.needs.listed.indexes
        indexes = declared.lines(fallback=pips_indexes() + locked_indexes(self.needs.project))
        files = (
            "--overrides",
            self._file("overrides.txt", list(overrides(self.needs))),
            "-r",
            self._file("indexes.txt", indexes),
        )
        return self.uv.run("pip", "install", "--python", self._python, *files, *arguments)

    @property
    def _python(self) -> str:
        return str(python_in(self.folder))

    def _built(self) -> Interpreter | None:
        return probe(python_in(self.folder), self.work, self.setup.clock)

    def _file(self, name: str, lines: Sequence[str]) -> str:
        file = self.work / name
        file.parent.mkdir(exist_ok=True)
        file.write_text("\n".join(lines).replace(ROOT_URL, self.tree.as_uri()), "utf-8")
        # uv splits the value of some options at spaces, which the scratch folder's path may hold.
        return os.path.relpath(file, self.tree / self.needs.project.path)


def lock_file(project: PythonProject) -> Path | None:
    files = [project.workspace.folder / "uv.lock"]
    folders = (Path(project.path), *Path(project.path).parents)
    files += [project.root / folder / name for folder in folders for name in ("poetry.lock", "pdm.lock")]
    return next((file for file in files if file.is_file()), None)


def _pinned_in(lock: Path) -> Iterator[str]:
    """Yield a constraint for each package that the lock of Poetry or PDM pins to one version of an index."""
    packages = [table(entry) for entry in items(read_toml(lock), "package")]
    versions = Counter(package.get("name") for package in packages)
    for package in packages:
        indexed = table(package, "source").get("type", "legacy") == "legacy"
        if indexed and versions[package.get("name")] == 1 and {"name", "version"} <= package.keys():
            yield f"{package['name']}=={package['version']}"


def _unpinned(package: Requirement) -> Requirement:
    loose = Requirement(str(package))
    loose.specifier = SpecifierSet()
    return loose


def _failed(what: str, output: str) -> NoVerdictError:
    cause = f"uv could not install {what}: {code(first_error(output), 300)}."
    cure = "Set up an environment in which the tests run, and activate it or name it with --python."
    end = "\n".join(output.splitlines()[-_SHOWN_LINES:])  # a failed build prints its whole log
    return NoVerdictError("environment-build-failed", cause, likely_cure(end) or likely_cure(output) or cure, end)

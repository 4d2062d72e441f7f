"""Builds an environment with uv, for a project that has none."""

import os
import re
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version
from uv import find_uv_bin

from reviewbot.change.listing import bring_tags, committed_at
from reviewbot.errors import NoVerdictError
from reviewbot.runners import process
from reviewbot.runners.protocol import Setup
from reviewbot.runners.pytest.environment.candidates import python_in
from reviewbot.runners.pytest.environment.imports import installed_as
from reviewbot.runners.pytest.environment.interpreter import probe
from reviewbot.runners.pytest.environment.metadata import PythonProject, items, read_toml, table
from reviewbot.runners.pytest.environment.needs import Needs
from reviewbot.runners.pytest.environment.outputs import keep_only_outputs
from reviewbot.runners.pytest.environment.requirements import git_url, name_of

OLD_COMMIT = timedelta(days=30)
LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock")
_UNREACHABLE = re.compile(r"error sending request|Network connectivity is disabled|network was disabled")


class EnvironmentBuilder:
    def __init__(self, setup: Setup, needs: Needs, folder: Path) -> None:
        self.setup, self.needs, self.folder = setup, needs, folder
        self.work = setup.scratch / "environment"
        self.tree = self.work / "tree"  # a build writes into its source, so it gets one of its own

    def build(self, pythons: Sequence[Path]) -> None:
        """Build on the first of `pythons`, which all suit the project, or else on one that uv or pyenv has."""
        try:
            shutil.copytree(self.needs.project.root, self.tree, symlinks=True)
            self._create(pythons)
            self._install_requirements()
            self._install_projects()
        finally:
            shutil.rmtree(self.work, ignore_errors=True)

    def _create(self, pythons: Sequence[Path]) -> None:
        python = next(iter(pythons), None) or self._from_pyenv() or self.needs.python
        done = self._uv("venv", "--no-project", "--relocatable", "--python", str(python), str(self.folder))
        if done.status:
            cause = f"The project needs Python `{self.needs.python}`, and uv could neither find nor download one."
            raise NoVerdictError("no-python", cause, "Install one, or name an environment with --python.", done.output)

    def _from_pyenv(self) -> Path | None:
        """Return the newest of pyenv's versions that suits. uv itself sees only those that are switched on."""
        versions = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv", "versions")
        names = [folder.name for folder in versions.glob("3.*") if re.fullmatch(r"[\d.]+", folder.name)]
        suited = [name for name in names if name in self.needs.python]
        return python_in(versions / max(suited, key=Version)) if suited else None

    def _install_requirements(self) -> None:
        """Install as locked, else as declared, else with any version of the test tools, as old pins may fail."""
        needs = self.needs
        needed = needs.to_start + needs.to_run
        lines = [*(needed + needs.to_test).indexes, *map(self._line, needed.packages)]
        pinned = lines + [self._line(package) for package in needs.to_test.packages]
        loose = lines + [self._line(package, pinned=False) for package in needs.to_test.packages]
        locked = list(_locked(needs.project))
        attempts = [(pinned, locked, self._as_of_the_commit()), (pinned, locked, []), (pinned, [], []), (loose, [], [])]
        for number, attempt in enumerate(attempts):
            if attempt in attempts[:number]:
                continue
            wanted, constraints, options = attempt
            done = self._install(*options, "-r", self._file("wanted", wanted), "-c", self._file("locked", constraints))
            if not done.status:
                return
            if _UNREACHABLE.search(done.output):
                break
        raise _failed("the project's requirements", done.output)

    def _as_of_the_commit(self) -> list[str]:
        """Ask for the releases of an old commit's day, since a newer release's warning can fail its tests."""
        made = committed_at(self.tree)
        return ["--exclude-newer", made.isoformat()] if datetime.now(UTC) - made > OLD_COMMIT else []

    def _install_projects(self) -> None:
        """Install the projects, but not as editable: what their build makes must outlive its source folder."""
        projects = [project for project in (self.needs.project, *self.needs.siblings.values()) if project.installable]
        if not projects:
            return
        if self.setup.checkout:  # many builds take the version from its tags
            bring_tags(self.setup.checkout, self.tree)
        sources = [(project.name, (self.tree / project.path).as_uri()) for project in projects]
        # Without tags the version may come out as 0.1, which a package that depends on the project would refuse.
        overrides = self._file("overrides", [f"{name} @ {url}" for name, url in sources if name])
        indexes = self._file("indexes", self.needs.to_run.indexes)
        done = self._install("--no-sources", "--overrides", overrides, "-r", indexes, *(url for _, url in sources))
        if done.status and self.needs.install:
            raise _failed("the project", done.output)
        if built := probe(python_in(self.folder), self.work, self.setup.clock):
            for project in projects:
                if package := installed_as(project, built):
                    keep_only_outputs(package, project)

    def _line(self, requirement: Requirement, pinned: bool = True) -> str:
        sources = table(self.needs.project.pyproject, "tool", "uv", "sources")
        source = table({canonicalize_name(name): entry for name, entry in sources.items()}, name_of(requirement))
        url = git_url(source) if "git" in source else source.get("url") or requirement.url
        extras = f"[{','.join(sorted(requirement.extras))}]" if requirement.extras else ""
        line = requirement.name + extras
        if url:
            line += f" @ {url} "
        elif pinned:
            line += str(requirement.specifier)
        return f"{line}; {requirement.marker}" if requirement.marker else line

    def _file(self, name: str, lines: Sequence[str]) -> str:
        file = self.work / f"{name}.txt"
        file.write_text("\n".join(lines), "utf-8")
        # uv splits the value of some options at spaces, which the scratch folder's path may hold.
        return os.path.relpath(file, self.tree / self.needs.project.path)

    def _install(self, *arguments: str) -> process.Finished:
        return self._uv("pip", "install", "--python", str(python_in(self.folder)), *arguments)

    def _uv(self, *arguments: str) -> process.Finished:
        variables = process.child_environment(NO_COLOR="1", TMPDIR=str(self.work))
        for name in ("PYTHONPATH", "UV_SYSTEM_PYTHON"):
            variables.pop(name, None)
        for name in ("INDEX_URL", "EXTRA_INDEX_URL"):
            if f"PIP_{name}" in variables:
                variables.setdefault(f"UV_{name}", variables[f"PIP_{name}"])
        return process.run(
            [find_uv_bin(), *arguments], self.tree / self.needs.project.path, variables, self.setup.clock
        )


def lock_file(project: PythonProject) -> Path | None:
    for folder in (Path(project.path), *Path(project.path).parents):
        for name in LOCK_FILES:
            if (file := project.root / folder / name).is_file():
                return file
    return None


def _locked(project: PythonProject) -> Iterator[str]:
    """Yield a constraint for each package that the lock file pins to one version, as the project's own CI has it."""
    file = lock_file(project)
    packages = [table(entry) for entry in items(read_toml(file), "package")] if file else []
    versions = Counter(package.get("name") for package in packages)
    for package in packages:
        indexed = table(package, "source").keys() <= {"registry"}
        if indexed and versions[package.get("name")] == 1 and {"name", "version"} <= package.keys():
            yield f"{package['name']}=={package['version']}"


def _failed(what: str, output: str) -> NoVerdictError:
    cure = "Set up an environment in which `python -m pytest` works, and activate it or name it with --python."
    return NoVerdictError("environment-build-failed", f"uv could not install {what}.", cure, output)

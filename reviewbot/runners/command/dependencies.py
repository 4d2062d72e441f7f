"""Gives a command what it needs in a copy: the project's Python, and what is installed in the checkout."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec

from reviewbot.change.copy import Copy
from reviewbot.errors import NoVerdictError
from reviewbot.runners.fingerprint import digest, file_state
from reviewbot.runners.process import child_environment
from reviewbot.runners.protocol import Setup
from reviewbot.runners.pytest.environment import Environment, find_environment

_PYTHON_MARKERS = ("pyproject.toml", "setup.cfg", "setup.py", "requirements.txt", "manage.py")
_OWN_ENVIRONMENT = re.compile(r"\b(tox|nox|uvx?|poetry|hatch|pdm|pipenv|pixi|conda|docker|podman)(\s|$)")
_INSTALL_RECORDS = (".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml")


class Dependencies:
    def __init__(self, setup: Setup, command: str) -> None:
        self._setup = setup
        self._words = re.findall(r"[\w./+-]+", command)
        self.python = _python(setup, command)
        self._node_modules = [folder for folder in self._up_to_root("node_modules") if folder.is_dir()]
        self._link_dependencies()

    def variables(self, copy: Copy) -> dict[str, str]:
        if self.python:
            return self.python.variables(copy)
        return child_environment(TMPDIR=str(copy.temporary), PWD=str(copy.root / self._setup.project))

    def fingerprint(self) -> str:
        named = [Path(word) for word in self._words if os.path.isabs(word) and os.path.isfile(word)]
        records = [folder / name for folder in self._node_modules for name in _INSTALL_RECORDS]
        states = [(str(file), file_state(file)) for file in named + records]
        return digest([self.python and self.python.fingerprint, states])

    def _up_to_root(self, name: str) -> list[Path]:
        """List the paths with this name in the checkout, from the project's folder up to the root."""
        checkout, project = self._setup.checkout, Path(self._setup.project)
        return [checkout / folder / name for folder in (project, *project.parents)] if checkout else []

    def _link_dependencies(self) -> None:
        if not (checkout := self._setup.checkout):
            return
        named = [Path(os.path.normpath(checkout / self._setup.project / word)) for word in self._words if "/" in word]
        virtualenvs = [folder for path in named for folder in path.parents if (folder / "pyvenv.cfg").is_file()]
        places = [*virtualenvs, *(package for folder in self._node_modules for package in _node_packages(folder))]
        inside = dict.fromkeys(place for place in places if place.is_relative_to(checkout))
        links = {}
        for number, place in enumerate(inside):
            link = links[place.relative_to(checkout).as_posix()] = self._setup.scratch / f"link-{number}"
            link.symlink_to(self._target(place, checkout))
        for copy in self._setup.copies:
            copy.carry(links)

    def _target(self, place: Path, checkout: Path) -> Path:
        """Choose where a link leads. A workspace's own packages must lead into the copy, not the checkout."""
        real, root = place.resolve(), checkout.resolve()
        if place.is_symlink() and real.is_relative_to(root) and "node_modules" not in real.relative_to(root).parts:
            within = real.relative_to(root)
            if (self._setup.copies[0].root / within).exists():
                return Path(os.path.relpath(checkout / within, place.parent))
        return place


def _node_packages(folder: Path) -> Iterator[Path]:
    """Yield the packages to link one by one, so that the caches which tools keep beside them go in the copy."""
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith("@") and entry.is_dir():
            yield from sorted(entry.iterdir())
        elif entry.name == ".bin" or not entry.name.startswith("."):
            yield entry


def _python(setup: Setup, command: str) -> Environment | None:
    folder = setup.copies[0].root / setup.project
    has_python = any(path.endswith(".py") for path in setup.changed)
    if not (has_python or any((folder / name).exists() for name in _PYTHON_MARKERS)):
        return None
    if has_python and not _OWN_ENVIRONMENT.search(command):
        return find_environment(setup, needs_pytest=bool(re.search(r"\bpytest(\s|$)", command)))
    # The command brings its own Python, or may need none.
    config = msgspec.structs.replace(setup.config, build_environment=False)
    try:
        return find_environment(replace(setup, config=config), needs_pytest=False)
    except NoVerdictError:
        return None

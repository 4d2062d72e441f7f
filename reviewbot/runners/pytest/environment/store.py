"""The cache of built environments. One is built aside and renamed into place, so none is ever seen half made."""

import shutil
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from reviewbot.change.listing import lines_matching, versions_of
from reviewbot.errors import NoVerdictError
from reviewbot.folders import cache_folder
from reviewbot.runners.fingerprint import digest
from reviewbot.runners.protocol import Setup
from reviewbot.runners.pytest.environment.build import EnvironmentBuilder, lock_file
from reviewbot.runners.pytest.environment.candidates import python_in
from reviewbot.runners.pytest.environment.interpreter import Interpreter, probe
from reviewbot.runners.pytest.environment.metadata import MARKERS, PythonProject, read_text, table
from reviewbot.runners.pytest.environment.needs import Needs

DAY = 24 * 60 * 60
KEPT_DAYS = 30
_RECIPE = 2  # the environments of recipe 1 may hold a package from the wrong index
_CAVEATS = "reviewbot-caveats.txt"
_ASIDE = ".partial"
_COMPILED_FROM = ("c", "h", "cc", "cpp", "hpp", "pyx", "pxd", "pxi", "rs", "f", "f90", "po", "proto")
_BUILD_INPUTS = (
    *(f"*.{suffix}" for suffix in _COMPILED_FROM),
    *("*build.py", "*meson.build", "*CMakeLists.txt", "*Cargo.*", ".python-version", "uv.toml", "*.whl"),
)


def place_for(needs: Needs) -> Path:
    """Name a folder for all that a build reads, except the Python source, which the tests take from the copy."""
    project, lock = needs.project, lock_file(needs.project)
    projects = [project, *needs.siblings.values()]
    settings = [read_text(project.workspace.folder / name) for name in ("pyproject.toml", "uv.toml", ".python-version")]
    facts = [
        _RECIPE,
        project.path,
        repr(needs.listed),
        lock and read_text(lock),
        settings,
        *map(_build_inputs, projects),
    ]
    return cache_folder("environments") / digest(facts)[:20]


def what_is_installed(needs: Needs) -> str:
    """Digest the requirements, the entry points and the compiled code. The version and tools' settings play no part."""
    lock = lock_file(needs.project)
    facts: list[object] = [needs.project.path, repr(needs.listed), str(needs.python), lock and read_text(lock)]
    for project in (needs.project, *needs.siblings.values()):
        tables = (table(project.pyproject, "project"), project.poetry)
        facts += [own.get(key) for own in tables for key in ("scripts", "gui-scripts", "entry-points", "plugins")]
        facts += versions_of(project.folder, "setup.py", "setup.cfg", *_BUILD_INPUTS)
    return digest(facts)


def _build_inputs(project: PythonProject) -> list[str]:
    version_lines = lines_matching(project.folder, r"^_*version(_info)?_* *[:=]", "*.py")
    return versions_of(project.folder, *MARKERS, *_BUILD_INPUTS, "*VERSION", "requirements*") + version_lines


def stored(place: Path, setup: Setup) -> Interpreter | None:
    if not place.exists():
        return None
    with suppress(OSError):
        place.touch()
    found = probe(python_in(place), place, setup.clock)
    if not found:  # the Python that it was made from is gone
        _discard(place)
    return found


def build_into(place: Path, setup: Setup, needs: Needs, pythons: Sequence[Interpreter]) -> Interpreter:
    aside = _aside(place)
    try:
        place.parent.mkdir(parents=True, exist_ok=True)
        aside.mkdir()
    except OSError as error:
        cause = f"No environment can be built in `{place.parent}`: {error.strerror}."
        raise NoVerdictError("cache-not-writable", cause, "Point XDG_CACHE_HOME at a folder of yours.") from error
    _prune(place.parent)
    try:
        caveats = EnvironmentBuilder(setup, needs, aside, pythons).build()
        (aside / _CAVEATS).write_text("\n".join(caveats), "utf-8")
        with suppress(OSError):  # another review was quicker, and built the same
            aside.rename(place)
    finally:
        shutil.rmtree(aside, ignore_errors=True)
    if not (built := stored(place, setup)):
        cure = "Name a working one with --python."
        raise NoVerdictError("environment-build-failed", "The environment that uv built does not start.", cure)
    return built


def caveats_of(built: Interpreter) -> tuple[str, ...]:
    """Say in what a built environment differs from the one that the project describes."""
    return tuple(read_text(built.prefix / _CAVEATS).splitlines())


def _aside(place: Path) -> Path:
    return place.with_name(uuid.uuid4().hex + _ASIDE)


def _discard(place: Path) -> None:
    with suppress(OSError):
        shutil.rmtree(place.rename(_aside(place)), ignore_errors=True)


def _prune(folder: Path) -> None:
    for place in folder.iterdir():
        with suppress(OSError):
            if time.time() - place.stat().st_mtime > (DAY if place.suffix == _ASIDE else KEPT_DAYS * DAY):
                _discard(place)

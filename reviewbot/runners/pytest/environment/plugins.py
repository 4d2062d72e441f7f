"""Finds the pytest plugins that a project's options and settings cannot do without."""

import re
from collections.abc import Sequence

from reviewbot.runners.pytest.environment.metadata import PythonProject, read_ini, read_toml, strings, table

# Matched at the start of an option, or of a setting's name in lower case.
_PLUGINS = {
    "pytest-asyncio": r"--asyncio-mode|asyncio_",
    "pytest-benchmark": r"--benchmark-",
    "pytest-codspeed": r"--codspeed",
    "pytest-cov": r"--cov|--no-cov",
    "pytest-django": r"--ds\b|--reuse-db|--create-db|--no-?migrations|django_",
    "pytest-doctestplus": r"--doctest-plus|--doctest-rst|doctest_plus",
    "pytest-env": r"env$",
    "pytest-html": r"--html\b",
    "pytest-instafail": r"--instafail",
    "pytest-mock": r"mock_use_standalone_module|mock_traceback_monkeypatch",
    "pytest-mypy-plugins": r"--mypy-(ini-file|pyproject-toml-file|only-local-stub)",
    "pytest-randomly": r"--randomly-",
    "pytest-rerunfailures": r"--reruns",
    "pytest-socket": r"--disable-socket|--allow-hosts|--allow-unix-socket",
    "pytest-timeout": r"--timeout\b|timeout(_method)?$",
    "pytest-xdist": r"-n(\d*|auto|logical)$|--numprocesses|--dist\b",
}


def needed_plugins(project: PythonProject, arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the plugins that pytest does not start without, and those that only its settings speak of."""
    settings = pytest_settings(project)
    options = [*arguments, *(word for line in strings(settings, "addopts") for word in line.split())]
    required = [word for line in strings(settings, "required_plugins") for word in line.split()]
    return required + _matching(options), _matching([name.lower() for name in settings])


def _matching(words: Sequence[str]) -> list[str]:
    return [plugin for plugin, pattern in _PLUGINS.items() if any(re.match(pattern, word) for word in words)]


def pytest_settings(project: PythonProject) -> dict[str, object]:
    """Read the settings from the file that pytest would choose, which may be above the project."""
    for folder in (project.folder, *project.folder.parents):
        if not folder.is_relative_to(project.root):
            break
        native = table(read_toml(folder / "pyproject.toml"), "tool", "pytest")
        choices = [
            table(read_toml(folder / "pytest.toml"), "pytest"),
            table(read_ini(folder / "pytest.ini"), "pytest"),
            table(native, "ini_options") or native,
            table(read_ini(folder / "tox.ini"), "pytest"),
            table(read_ini(folder / "setup.cfg"), "tool:pytest"),
        ]
        for settings in choices:
            if settings:
                return settings
    return {}

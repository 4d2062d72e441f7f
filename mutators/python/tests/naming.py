"""The names by which pytest, or else Django's runner, knows test files, classes and functions in a project."""

import configparser
import posixpath
import shlex
import tomllib
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from mutators.model import Tree

# In the order in which pytest looks for them, each with the table or section that holds its settings.
_CONFIG_FILES = {
    "pytest.toml": "pytest",
    ".pytest.toml": "pytest",
    "pytest.ini": "pytest",
    ".pytest.ini": "pytest",
    "pyproject.toml": "tool.pytest",
    "tox.ini": "pytest",
    "setup.cfg": "tool:pytest",
}


@dataclass(frozen=True)
class CollectionPatterns:
    """Holds pytest's settings of the same names, with pytest's defaults."""

    python_files: tuple[str, ...] = ("test_*.py", "*_test.py")
    python_classes: tuple[str, ...] = ("Test",)
    python_functions: tuple[str, ...] = ("test",)
    only_test_cases: bool = False  # unittest's loader may be what collects, and it knows no other tests

    def is_file(self, path: str) -> bool:
        name = posixpath.basename(path)
        return any(
            fnmatchcase(f"/{path}", f"*/{pattern}") if "/" in pattern else fnmatchcase(name, pattern)
            for pattern in self.python_files
        )

    def is_class(self, name: str) -> bool:
        return _matches(name, self.python_classes)

    def is_function(self, name: str) -> bool:
        return _matches(name, self.python_functions)


def read_patterns(tree: Tree, project: str) -> CollectionPatterns:
    for folder in folders_up(project):
        for name, section in _CONFIG_FILES.items():
            settings = _settings(tree.read(posixpath.join(folder, name)), name, section)
            if settings is not None:
                keys = [key for key in ("python_files", "python_classes", "python_functions") if key in settings]
                patterns: dict[str, Any] = {key: _as_patterns(settings[key]) for key in keys}
                return CollectionPatterns(**patterns)
    names = {posixpath.basename(path) for path in tree.paths() if path.startswith(project)}
    if "manage.py" in names and "conftest.py" not in names:
        return CollectionPatterns(python_files=("test*.py", "*_test.py"), only_test_cases=True)
    return CollectionPatterns(python_files=("test_*.py", "*_test.py", "tests.py"))


def folders_up(folder: str) -> list[str]:
    """List a folder and those above it, up to the repository's root."""
    return [folder, *folders_up(posixpath.dirname(folder))] if folder else [""]


def _settings(data: bytes | None, name: str, section: str) -> dict[str, Any] | None:
    """Read pytest's settings from a file. None means that pytest would go on to the next file."""
    if data is None:
        return None
    try:
        if name.endswith(".toml"):
            table = tomllib.loads(data.decode())
            for key in section.split("."):
                table = table[key]
            return {**table, **table.get("ini_options", {})}
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        parser.read_string(data.decode())
        return dict(parser[section])
    except (KeyError, TypeError, ValueError, configparser.Error):
        return {} if name.lstrip(".").startswith("pytest") else None  # pytest's own files count even when empty


def _as_patterns(value: object) -> tuple[str, ...]:
    if isinstance(value, list):
        return tuple(map(str, value))
    try:
        return tuple(shlex.split(str(value)))
    except ValueError:
        return tuple(str(value).split())


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    return any(name.startswith(pattern) or fnmatchcase(name, pattern) for pattern in patterns)

"""Reads a project's packaging files without running any of them. What cannot be read counts as absent."""

import ast
import configparser
import glob
import re
import tomllib
import warnings
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from packaging.utils import canonicalize_name

MARKERS = ("pyproject.toml", "setup.cfg", "setup.py")


def read_text(file: Path) -> str:
    try:
        data = file.read_bytes()
    except OSError:
        return ""
    # PowerShell writes `pip freeze > requirements.txt` as UTF-16.
    return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")


def read_toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(file))
    except tomllib.TOMLDecodeError:
        return {}


def read_ini(file: Path) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error):
        parser.read_string(read_text(file))
    return {name: dict(section) for name, section in parser.items()}


def dig(data: object, *keys: str) -> object:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def table(data: object, *keys: str) -> dict[str, Any]:
    found = dig(data, *keys)
    return found if isinstance(found, dict) else {}


def items(data: object, *keys: str) -> list[Any]:
    found = dig(data, *keys)
    return list(found) if isinstance(found, list | tuple) else []


def strings(data: object, *keys: str) -> list[str]:
    """Return the strings of a list, or the lines of a string, without blank ones."""
    found = dig(data, *keys)
    entries = found.splitlines() if isinstance(found, str) else items(found)
    return [entry.strip() for entry in entries if isinstance(entry, str) and entry.strip()]


class PythonProject:
    def __init__(self, root: Path, path: str) -> None:
        self.root = root  # of the repository's copy
        self.path = path
        self.folder = root / path
        self.pyproject = read_toml(self.folder / "pyproject.toml")
        self.poetry = table(self.pyproject, "tool", "poetry")
        self.setup_cfg = read_ini(self.folder / "setup.cfg")

    @cached_property
    def setup_py(self) -> dict[str, object]:
        """Read the arguments of `setup()` that are literals, or names bound to literals."""
        try:
            with warnings.catch_warnings(action="ignore"):
                nodes = list(ast.walk(ast.parse(read_text(self.folder / "setup.py"))))
        except (SyntaxError, ValueError):
            return {}
        bound = {ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}
        calls = [node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("setup")]
        return {word.arg: _literal(word.value, bound) for call in calls for word in call.keywords if word.arg}

    @cached_property
    def name(self) -> str:
        """The name is in canonical form, and is "" for a folder that is no package."""
        names = [
            *strings(self.pyproject, "project", "name"),
            *strings(self.poetry, "name"),
            *strings(self.setup_cfg, "metadata", "name"),
            *strings(self.setup_py, "name"),
        ]
        return canonicalize_name(names[0]) if names else ""

    @cached_property
    def workspace(self) -> "PythonProject":
        """The workspace is the root of the uv workspace that the project is a member of, or else the project."""
        if dig(self.pyproject, "tool", "uv", "workspace") is not None:
            return self
        for folder in PurePosixPath(self.path).parents:
            above = PythonProject(self.root, str(folder) if folder.name else "")
            settings = table(above.pyproject, "tool", "uv", "workspace")
            members, excluded = (
                {self.folder.resolve()}
                & {path.resolve() for pattern in strings(settings, key) for path in _glob(above.folder, pattern)}
                for key in ("members", "exclude")
            )
            if members - excluded:
                return above
        return self

    @property
    def installable(self) -> bool:
        if dig(self.poetry, "package-mode") is False or dig(self.pyproject, "tool", "uv", "package") is False:
            return False
        return bool(self.name or (self.folder / "setup.py").exists())

    @property
    def requires_python(self) -> str:
        found = [
            *strings(self.pyproject, "project", "requires-python"),
            *strings(self.setup_cfg, "options", "python_requires"),
            *strings(self.setup_py, "python_requires"),
        ]
        return found[0] if found else ""

    @property
    def tested_pythons(self) -> list[str]:
        """List the versions of Python that the project's classifiers name, the oldest first."""
        classifiers = [
            *strings(self.pyproject, "project", "classifiers"),
            *strings(self.poetry, "classifiers"),
            *strings(self.setup_cfg, "metadata", "classifiers"),
            *strings(self.setup_py, "classifiers"),
        ]
        minors = re.findall(r":: Python :: 3\.(\d+)", "\n".join(classifiers))
        return [f"3.{minor}" for minor in sorted(minors, key=int)]

    @property
    def package_folders(self) -> dict[str, str]:
        """Read setuptools' `package_dir`, in which the name "" stands for the folder that holds all other packages."""
        pairs = (line.partition("=") for line in strings(self.setup_cfg, "options", "package_dir"))
        declared = {
            **{name.strip(): folder.strip() for name, _, folder in pairs},
            **table(self.setup_py, "package_dir"),
            **table(self.pyproject, "tool", "setuptools", "package-dir"),
        }
        return {name: folder for name, folder in declared.items() if isinstance(folder, str)}

    @property
    def source_folders(self) -> list[str]:
        """List the folders in which the build backend is told to find the top-level packages."""
        tool = table(self.pyproject, "tool")
        hatch = [table(tool, "hatch", "build"), table(tool, "hatch", "build", "targets", "wheel")]
        packages = [path for section in hatch for path in strings(section, "packages")]
        packages += strings(tool, "scikit-build", "wheel", "packages")
        return [
            *strings(self.package_folders, ""),
            *strings(tool, "setuptools", "packages", "find", "where"),
            *strings(self.setup_cfg, "options.packages.find", "where"),
            *(str(PurePosixPath(path).parent) for path in packages),
            *(path for section in hatch for path in strings(section, "sources")),
            *(path for entry in items(self.poetry, "packages") for path in strings(entry, "from")),
            *strings(tool, "pdm", "build", "package-dir"),
            *strings(tool, "maturin", "python-source"),
            *strings(tool, "uv", "build-backend", "module-root"),
        ]


def _glob(folder: Path, pattern: str) -> list[Path]:
    return [folder / path for path in glob.glob(pattern, root_dir=folder, recursive=True)]


def _literal(node: ast.expr, bound: dict[str, ast.expr]) -> object:
    if isinstance(node, ast.Name) and node.id in bound:
        return _literal(bound[node.id], {name: value for name, value in bound.items() if name != node.id})
    if isinstance(node, ast.Dict):
        keys = [key.value if isinstance(key, ast.Constant) else None for key in node.keys]
        return {
            key: _literal(value, bound) for key, value in zip(keys, node.values, strict=True) if isinstance(key, str)
        }
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return None

"""Sorts the changed files into projects, and into production code, tests and the rest."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Literal

from pathspec import GitIgnoreSpec

from mutators.model import ChangedFile, Sources
from reviewbot.change.model import Change
from reviewbot.change.tree import GitTree
from reviewbot.config import Config
from reviewbot.languages import OTHER, Language, language_of

# "data": a template or the like that production code may read. "foreign": source that nothing here can test.
Role = Literal[
    "production",
    "test",
    "test data",
    "generated",
    "vendored",
    "excluded",
    "unreadable",
    "foreign",
    "data",
    "tooling",
    "aside",
]

_VENDORED = ("vendor/", "_vendor/", "vendored/", "third_party/", "node_modules/")
_ASIDE = (
    *(".*", "docs/", "examples/", "/example/", "/samples/", "/benchmarks/", "/hack/", "*.egg-info/", "*.md", "*.rst"),
    *("*.pyi", "go.mod", "go.sum", "*.lock"),
)
_NOTES = ("/change*/", "/news*/", "/release*/", "/requirements*/")  # unless the files there are source
_DATA_IN_ROOT = (".json", ".csv", ".html", ".sql", ".j2", ".jinja", ".tmpl", ".xml", ".yaml", ".yml")
_GENERATED = re.compile(
    rb"^\W*(?:#|//|/?\*|--|<!--|\"\"\").*(?:@generated\b|generated\b(?:.*\n){0,3}?.*do not (?:edit|modify)"
    rb"|this file (?:is|was) (?:automatically |auto-?)generated"
    rb"|do not (?:edit|modify)(?:.*\n){0,3}?.*generated)",
    re.IGNORECASE | re.MULTILINE,
)
_HEADER = re.compile(rb"(?:\s+|#.*|//.*|--.*|/\*[\s\S]*?\*/|<!--[\s\S]*?-->|\"\"\"[\s\S]*?\"\"\"|package \w+)*")


@dataclass(frozen=True)
class Project:
    folder: str
    language: Language
    config: Config
    sources: Sources

    @property
    def changed(self) -> tuple[str, ...]:
        return tuple(file.path for file in (*self.sources.production, *self.sources.tests) if file.head is not None)


@dataclass(frozen=True)
class Sorted:
    projects: tuple[Project, ...]
    roles: dict[str, Role]

    def having(self, *roles: Role) -> list[str]:
        return [path for path, role in self.roles.items() if role in roles]


def sort_files(change: Change, config_of: Callable[[str], Config], scratch: Path) -> Sorted:
    change.head.load(change.paths)
    marked = change.head.marked(change.paths, "linguist-generated", scratch / "index")
    vendored = change.head.marked(change.paths, "linguist-vendored", scratch / "index")
    roles: dict[str, Role] = {}
    members: dict[tuple[str, Language], list[str]] = {}
    for path in change.paths:
        tree = change.head if path in change.head else change.base
        language = language_of(path)
        folder = project_folder(change.head, str(PurePosixPath(path).parent), language or OTHER)
        role = "vendored" if path in vendored else _role(tree, path, folder, language, config_of(folder))
        if role != "vendored" and (path in marked or _has_generated_header(tree.read(path) or b"")):
            role = "generated"
        roles[path] = role
        if language and role in ("production", "test"):
            members.setdefault((folder, language), []).append(path)
    projects = [
        _project(change, folder, language, config_of(folder), {path: roles[path] for path in paths})
        for (folder, language), paths in members.items()
    ]
    return Sorted(tuple(projects), roles)


@cache
def project_folder(tree: GitTree, start: str, language: Language) -> str:
    """The nearest marked folder. One without tests of its own belongs to the suite above it, if there is one."""
    folders = [
        "" if folder.name == "" else str(folder) for folder in (PurePosixPath(start), *PurePosixPath(start).parents)
    ]
    marked = [
        folder for folder in folders if any(str(PurePosixPath(folder, name)) in tree for name in language.markers)
    ]
    if language.own_runner_only or not language.runner_module:
        return next(iter(marked), "")
    # A marker inside a tests folder belongs to a fixture.
    marked = [folder for folder in marked if not _matches(language.tests, f"{folder}/")] or [""]
    return next((folder for folder in marked[:-1] if _has_tests(tree, folder, language)), marked[-1])


def _has_tests(tree: GitTree, folder: str, language: Language) -> bool:
    inside = [path for path in tree.entries() if path.startswith(f"{folder}/") and path.endswith(language.suffixes)]
    return any(_matches(language.tests, _within(folder, path)) for path in inside) or any(
        b"pytest" in (tree.read(f"{folder}/{name}") or b"") for name in language.markers
    )


def _role(tree: GitTree, path: str, folder: str, language: Language | None, config: Config) -> Role:
    inner = _within(folder, path)
    is_test = _matches((language or OTHER).tests, inner)
    if _matches(_VENDORED, path):
        return "vendored"
    included = _matches(config.include, path)
    if not included and (_matches(_ASIDE, path) or _matches(_ASIDE + (language or OTHER).tooling, inner)):
        return (
            "test data"
            if is_test or "testdata/" in path
            else "tooling"
            if language and language is not OTHER
            else "aside"
        )
    if language is None:
        if _matches(_NOTES, inner):
            return "aside"
        return "test data" if is_test else "data" if "/" in inner or inner.endswith(_DATA_IN_ROOT) else "aside"
    if _matches(config.exclude, path) or (config.include and not included and not is_test):
        return "excluded"
    if not (included or is_test) and _is_beside_the_source(tree, folder, inner, language):
        return "tooling"
    if not tree.is_readable(path):
        return "unreadable"
    if not language.runner_module and not config.test_command:
        return "foreign"
    return "test" if is_test else "production"


def _is_beside_the_source(tree: GitTree, folder: str, inner: str, language: Language) -> bool:
    """A project that keeps its packages in `src/` has only scripts in its other plain folders."""
    top, marker = inner.partition("/")[0], language.package_marker
    if not marker or top in (inner, "src"):
        return False
    packages = _top_folders_with(tree, folder, marker)
    return "src" in packages and top not in packages


@cache
def _top_folders_with(tree: GitTree, folder: str, name: str) -> set[str]:
    inside = (path for path in tree.entries() if path.endswith(f"/{name}") and path.startswith(folder))
    return {_within(folder, path).partition("/")[0] for path in inside}


def _project(change: Change, folder: str, language: Language, config: Config, roles: dict[str, Role]) -> Project:
    change.base.load([change.paths[path] for path in roles])
    files = [
        ChangedFile(path, change.paths[path], change.base.read(change.paths[path]), change.head.read(path))
        for path in roles
    ]
    sources = Sources(
        project=folder,
        production=tuple(file for file in files if roles[file.path] == "production"),
        tests=tuple(file for file in files if roles[file.path] == "test"),
        base=change.base,
        head=change.head,
        is_test=lambda path: _matches(language.tests, _within(folder, path)),
        arid_calls=config.arid_calls,
    )
    return Project(folder, language, config, sources)


def _has_generated_header(content: bytes) -> bool:
    header = _HEADER.match(content[:4096].removeprefix(b"\xef\xbb\xbf"))
    return bool(header and _GENERATED.search(header[0]))


def _within(folder: str, path: str) -> str:
    return path.removeprefix(f"{folder}/")


def _matches(patterns: tuple[str, ...], path: str) -> bool:
    return bool(patterns) and _spec(patterns).match_file(path)


@cache
def _spec(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(patterns)

"""The changed files are sorted into projects, each of which has one suite."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from mutators.model import ChangedFile, Sources
from reviewbot.change.layout import has_own_suite, is_marked, is_test_path, project_folder
from reviewbot.change.model import Change
from reviewbot.change.roles import Role, has_generated_header, role_of
from reviewbot.config import Config
from reviewbot.languages import GO, OTHER, PYTHON, Language, language_of

Home = tuple[str, Language]  # a project's folder and language


@dataclass(frozen=True)
class Project:
    """A project is the changed files under one folder that one suite, in one language, can be broken by."""

    folder: str
    language: Language
    config: Config
    sources: Sources
    tentative: frozenset[str] = frozenset()  # production files and `texts` that count only if the tests load them
    data: tuple[str, ...] = ()  # its other changed files
    test_data: tuple[str, ...] = ()  # those of `data` that belong to the tests
    texts: tuple[ChangedFile, ...] = ()  # those of `data` that have hunks to put back: templates and the like

    @property
    def changed(self) -> tuple[str, ...]:
        return tuple(file.path for file in (*self.sources.production, *self.sources.tests) if file.head is not None)

    def is_text(self, path: str) -> bool:
        return any(file.path == path for file in self.texts)

    def is_test_setting(self, path: str) -> bool:
        return any(path == str(PurePosixPath(self.folder, name)) for name in self.language.test_settings)

    def given(self, loaded: Collection[str]) -> "Project":
        """Return the project with only those of its tentative files that the tests load."""
        unloaded = self.tentative.difference(loaded)
        production = tuple(file for file in self.sources.production if file.path not in unloaded)
        texts = tuple(file for file in self.texts if file.path not in unloaded)
        sources = replace(self.sources, production=production)
        return replace(self, sources=sources, tentative=self.tentative - unloaded, texts=texts)


@dataclass(frozen=True)
class SortedFiles:
    """These are the projects that a change touches, and the role of each changed file."""

    projects: tuple[Project, ...]
    roles: dict[str, Role]

    def with_role(self, *roles: Role) -> list[str]:
        return [path for path, role in self.roles.items() if role in roles]


def sort_files(change: Change, config_of: Callable[[str], Config], scratch: Path) -> SortedFiles:
    change.head.load(change.paths)
    generated = change.head.with_attribute(change.paths, "linguist-generated", scratch / "index")
    vendored = change.head.with_attribute(change.paths, "linguist-vendored", scratch / "index")
    roles: dict[str, Role] = {}
    members: dict[Home, list[str]] = {}
    others = []
    for path in change.paths:
        language = language_of(path)
        folder = _folder_of(change, path, language or OTHER)
        role = "vendored" if path in vendored else role_of(change, path, folder, language, config_of(folder))
        content = change.head.read(path) if path in change.head else change.base.read(path)
        is_generated = role != "vendored" and (path in generated or has_generated_header(content or b""))
        roles[path] = "generated" if is_generated else role
        if language and roles[path] in ("production", "test"):
            members.setdefault((folder, language), []).append(path)
        elif role != "aside":
            others.append(path)
    with_code = set(members)
    for path in others:
        for home in _suites_around(change, path, with_code, config_of):
            members.setdefault(home, []).append(path)
    projects = [
        _project(change, folder, language, config_of(folder), {path: roles[path] for path in paths})
        for (folder, language), paths in members.items()
    ]
    return SortedFiles(tuple(projects), roles)


def _folder_of(change: Change, path: str, language: Language) -> str:
    return project_folder(change.head, str(PurePosixPath(path).parent), language)


def _suites_around(
    change: Change, path: str, with_code: Collection[Home], config_of: Callable[[str], Config]
) -> list[Home]:
    """Return the projects whose tests a file may break although it is neither their production code nor a test."""
    own = language_of(path)
    homes = [
        (_folder_of(change, path, language), language) for language in (PYTHON, GO) if own in (None, OTHER, language)
    ]
    tested = [home for home in homes if home in with_code or has_own_suite(change.head, *home)]
    # A stray test script does not make a Go module a Python project.
    is_claimed = any(is_marked(change.head, _folder_of(change, path, language), language) for language in (PYTHON, GO))
    found = [home for home in tested if home in with_code or is_marked(change.head, *home) or not is_claimed]
    by_command = _folder_of(change, path, OTHER), OTHER
    return found or ([by_command] if config_of(by_command[0]).test_command else [])


def _project(change: Change, folder: str, language: Language, config: Config, roles: dict[str, Role]) -> Project:
    code = {
        path: role
        for path, role in roles.items()
        if role in ("production", "test", "tooling") and language_of(path) is language
    }
    change.base.load([change.paths[path] for path in code])
    files = [
        ChangedFile(path, change.paths[path], change.base.read(change.paths[path]), change.head.read(path))
        for path in code
    ]

    def is_test(path: str) -> bool:
        return roles[path] == "test" if path in code else is_test_path(change.head, folder, language, path)

    sources = Sources(
        project=folder,
        production=tuple(file for file in files if roles[file.path] != "test"),
        tests=tuple(file for file in files if roles[file.path] == "test"),
        base=change.base,
        head=change.head,
        is_test=is_test,
        arid_calls=config.arid_calls,
        detects_races=not {"-race", "--race", "-race=true"}.isdisjoint(config.go_flags),
    )
    texts = _texts(change, [path for path in roles if roles[path] == "data"]) if language is PYTHON else ()
    tentative = frozenset([*(path for path in code if roles[path] == "tooling"), *(file.path for file in texts)])
    data = tuple(path for path in roles if path not in code)
    test_data = tuple(path for path in data if roles[path] == "test data" and change.base.is_readable(path))
    return Project(folder, language, config, sources, tentative, data, test_data, texts)


def _texts(change: Change, paths: Collection[str]) -> tuple[ChangedFile, ...]:
    """Keep the files that are text on both sides of the change, by git's own test for that."""
    pairs = [(path, change.paths[path]) for path in paths]
    pairs = [(path, old) for path, old in pairs if change.head.is_readable(path) and change.base.is_readable(old)]
    change.base.load([old for _, old in pairs])
    files = (ChangedFile(path, old, change.base.read(old), change.head.read(path)) for path, old in pairs)
    return tuple(
        file for file in files if file.base != file.head and b"\0" not in (file.base or b"") + (file.head or b"")
    )

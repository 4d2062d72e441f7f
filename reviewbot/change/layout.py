"""A repository's layout tells which project a file belongs to, and whether it stands among the tests."""

from contextlib import suppress
from functools import cache
from pathlib import PurePosixPath

import msgspec
from pathspec import GitIgnoreSpec

from reviewbot.change.tree import GitTree
from reviewbot.languages import GO, PYTHON, Language


@cache
def project_folder(tree: GitTree, start: str, language: Language) -> str:
    """Find the nearest folder, from `start` upwards, that holds a marker such as `pyproject.toml` or `go.mod`.

    One without tests of its own belongs to the suite above it, if there is one. The root is "".
    """
    marked = []
    for folder in (PurePosixPath(start), *PurePosixPath(start).parents):
        if is_marked(tree, str(folder), language):
            marked.append(str(folder) if folder.name else "")
    if language.own_runner_only or not language.runner_module:
        return marked[0] if marked else ""
    # A marker inside a tests folder belongs to a fixture.
    *nested, outermost = [folder for folder in marked if not matches(language.tests, f"{folder}/")] or [""]
    for nested_folder in nested:
        if _has_tests(tree, nested_folder, language):
            return nested_folder
    return outermost


def _has_tests(tree: GitTree, folder: str, language: Language) -> bool:
    inside = [path for path in tree.entries() if path.startswith(f"{folder}/") and path.endswith(language.suffixes)]
    if any(matches(language.tests, within(folder, path)) for path in inside):
        return True
    return any(b"pytest" in (tree.read(f"{folder}/{marker}") or b"") for marker in language.markers)


def is_marked(tree: GitTree, folder: str, language: Language) -> bool:
    def holds(*names: str) -> bool:
        return any(str(PurePosixPath(folder, name)) in tree for name in names)

    # Where a Django site's requirements are further up, so is its project.
    is_a_site = language is PYTHON and holds("manage.py") and holds("requirements.txt", "requirements/base.txt")
    return is_a_site or holds(*language.markers)


@cache
def has_own_suite(tree: GitTree, folder: str, language: Language) -> bool:
    """Tell whether any test file belongs to the project in this folder, rather than to one below it."""
    homes = {_parent(path) for path in _test_files(tree, language) if PurePosixPath(path).is_relative_to(folder)}
    return any(project_folder(tree, home, language) == folder for home in homes)


def is_test_path(tree: GitTree, folder: str, language: Language, path: str) -> bool:
    """Tell whether a path is that of a test or of test support."""
    return matches(language.test_files, path) or in_test_folder(tree, folder, language, path)


def in_test_folder(tree: GitTree, folder: str, language: Language, path: str) -> bool:
    """Tell whether a file stands in a folder of tests. Below the top, such a folder must hold a test file."""
    project_path = within(folder, path)
    if not matches(language.test_folders, project_path):
        return False
    parents = [str(parent) for parent in PurePosixPath(project_path).parents][-2::-1]
    outermost = next(parent for parent in parents if matches(language.test_folders, f"{parent}/"))
    if "/" not in outermost or not language.package_marker:
        return True
    return str(PurePosixPath(folder, outermost)) in _folders_above_test_files(tree, language)


def stands_among_source(tree: GitTree, folder: str, path: str) -> bool:
    """Tell whether a folder between the project's own and this file holds Python or Go source."""
    parents = {str(parent) for parent in PurePosixPath(path).parents} - {".", folder}
    return any(parent.startswith(folder) for parent in parents & _source_folders(tree))


def is_beside_the_source(tree: GitTree, folder: str, project_path: str, language: Language) -> bool:
    """Tell whether a file is a script: its folder holds no package, and its project's own is known to be elsewhere."""
    top, marker = project_path.partition("/")[0], language.package_marker
    if not marker or top in (project_path, "src"):
        return False
    packages = _top_folders_with(tree, folder, marker)
    return top not in packages and not packages.isdisjoint(["src", _declared_package(tree, folder)])


@cache
def _declared_package(tree: GitTree, folder: str) -> str:
    """Return the project's name as a package would have it, or "" if `pyproject.toml` gives none."""
    with suppress(msgspec.MsgspecError, UnicodeError, KeyError, TypeError):
        metadata = msgspec.toml.decode(tree.read(str(PurePosixPath(folder, "pyproject.toml"))) or b"")
        return str(metadata["project"]["name"]).lower().replace("-", "_")
    return ""


@cache
def _top_folders_with(tree: GitTree, folder: str, name: str) -> set[str]:
    inside = (path for path in tree.entries() if path.endswith(f"/{name}") and path.startswith(folder))
    return {within(folder, path).partition("/")[0] for path in inside}


@cache
def _test_files(tree: GitTree, language: Language) -> list[str]:
    sources = (path for path in tree.entries() if path.endswith(language.suffixes))
    return [path for path in sources if matches(language.test_files, path)]


@cache
def _folders_above_test_files(tree: GitTree, language: Language) -> set[str]:
    return {str(parent) for path in _test_files(tree, language) for parent in PurePosixPath(path).parents}


@cache
def _source_folders(tree: GitTree) -> set[str]:
    return {_parent(path) for path in tree.entries() if path.endswith(PYTHON.suffixes + GO.suffixes)}


def _parent(path: str) -> str:
    return str(PurePosixPath(path).parent)


def within(folder: str, path: str) -> str:
    return path.removeprefix(f"{folder}/")


def matches(patterns: tuple[str, ...], path: str) -> bool:
    return bool(patterns) and _spec(patterns).match_file(path)


@cache
def _spec(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(patterns)

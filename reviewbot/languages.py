"""The languages. Each is one package of mutators and one runner, imported only when a change needs them."""

from dataclasses import dataclass
from importlib import import_module
from typing import cast

from mutators.model import Mutators


@dataclass(frozen=True)
class Language:
    name: str
    suffixes: tuple[str, ...]
    markers: tuple[str, ...]  # files that make their folder a project
    test_folders: tuple[str, ...]  # gitignore-style patterns, from the project's folder
    test_files: tuple[str, ...]  # likewise, by name alone
    tooling: tuple[str, ...]  # likewise: production code only if the tests load it
    mutators_module: str
    runner_module: str | None  # None where only `test-command` can run the tests
    package_marker: str | None = None  # beside `src/`, a folder without this file holds scripts
    own_runner_only: bool = False  # `test-command` does not replace its runner
    test_settings: tuple[str, ...] = ()  # files in the project's folder that can deselect tests
    builds_by_folder: bool = False  # the test files of a folder build, or fail to, as one

    @property
    def tests(self) -> tuple[str, ...]:
        return self.test_folders + self.test_files

    def mutators(self) -> Mutators:
        return cast(Mutators, import_module(self.mutators_module))


_TEST_FOLDERS = ("tests/", "test/", "testdata/", "e2e/", "__tests__/")

PYTHON = Language(
    name="python",
    suffixes=(".py",),
    markers=("pyproject.toml", "setup.cfg", "setup.py", "pytest.ini", "pytest.toml", "tox.ini", "reviewbot.toml"),
    test_folders=(*_TEST_FOLDERS, "/testing/", "/*_tests/"),
    test_files=("test_*.py", "*_test.py", "*_tests.py", "tests.py", "conftest.py"),
    tooling=(
        *("/doc/", "/scripts/", "/tools/", "/ci/", "/bench/", "/benchmark/", "/setup.py", "/noxfile.py"),
        *("/hatch_build.py", "/pdm_build.py", "/build.py", "/manage.py", "/versioneer.py", "/runtests.py"),
    ),
    mutators_module="mutators.python",
    runner_module="reviewbot.runners.pytest",
    package_marker="__init__.py",
    test_settings=("pyproject.toml", "setup.cfg", "pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini"),
)
GO = Language(
    name="go",
    suffixes=(".go",),
    markers=("go.mod",),
    test_folders=("/test/", "/tests/", "e2e/", "testutil/", "testutils/"),
    test_files=("*_test.go",),
    tooling=("testdata/", "_*", "/scripts/", "magefile.go"),
    mutators_module="mutators.go",
    runner_module="reviewbot.runners.go",
    own_runner_only=True,
    builds_by_folder=True,
)
OTHER = Language(
    name="other",
    suffixes=(
        *(".c", ".cc", ".clj", ".cpp", ".cs", ".cjs", ".dart", ".erl", ".ex", ".f90", ".h", ".hpp", ".hs", ".java"),
        *(".jl", ".js", ".jsx", ".kt", ".lua", ".m", ".mjs", ".ml", ".php", ".pl", ".pm", ".pxd", ".pyx", ".r", ".rb"),
        *(".rs", ".s", ".scala", ".sh", ".svelte", ".swift", ".tcl", ".ts", ".tsx", ".vue", ".zig"),
    ),
    markers=("reviewbot.toml", "pyproject.toml"),
    test_folders=(*_TEST_FOLDERS, "spec/", "/t/"),
    test_files=("test.*", "test_*", "*_test.*", "*.test.*", "*.spec.*", "*_spec.*"),
    tooling=("/doc/", "/scripts/", "/tools/", "/ci/"),
    mutators_module="mutators.hunks",
    runner_module=None,
)
LANGUAGES = {language.name: language for language in (PYTHON, GO, OTHER)}


def language_of(path: str) -> Language | None:
    return next((language for language in LANGUAGES.values() if path.lower().endswith(language.suffixes)), None)

"""Finds out what runs a project's tests: pytest, Django's test runner or unittest, and by which command."""

import ast
import os
import posixpath
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Literal

from reviewbot.change.listing import lines_matching, tracked
from reviewbot.runners.pytest.environment.declared import for_running, for_testing
from reviewbot.runners.pytest.environment.metadata import PythonProject, read_text
from reviewbot.runners.pytest.environment.plugins import pytest_settings
from reviewbot.runners.pytest.tox import PROJECT_FOLDER, Tox, read_tox

_SETTINGS = "DJANGO_SETTINGS_MODULE"
_TEST_FILES = (":(glob)**/test*.py", ":(glob)**/*_test.py")
_FOUND_BY_PYTEST = (":(glob)**/test_*.py", ":(glob)**/*_test.py")
_NEEDS_PYTEST = r"^(async +)?def test|^class Test\w*(\(\))?:"  # a test that is in no `TestCase`
_IMPORTS_PYTEST = r"^ *(import|from) pytest\b"
_CLASS = r"^class \w+\("


@dataclass(frozen=True)
class Framework:
    name: Literal["pytest", "django", "unittest"] = "pytest"
    command: tuple[str, ...] = ()  # what follows `python`; pytest has none
    folder: str = "."  # where it runs, from the project's
    variables: Mapping[str, str] = field(default_factory=dict)
    pytest_would_do: bool = False  # it would find the same test files

    def variables_in(self, project: Path, given: Mapping[str, str]) -> dict[str, str]:
        """Add the project's variables to those that are given, which win."""
        own = {name: value.replace(PROJECT_FOLDER, str(project)) for name, value in self.variables.items()}
        folder = os.path.normpath(project / self.folder)
        path = os.pathsep.join(filter(None, (given.get("PYTHONPATH"), own.get("PYTHONPATH"))))
        return {**own, **given, "PYTHONPATH": path, "PWD": folder}


def find_framework(project: PythonProject, asks_for_pytest: bool) -> Framework:
    tox, manage = read_tox(project), _manage_py(project)
    by_tox = next(filter(None, (_from_tox(project, tox, words) for words in tox.commands)), None)
    variables = tox.variables if _SETTINGS in tox.variables else {}
    with_pytest = Framework(variables=_variables_for_pytest(project, variables, manage))
    if asks_for_pytest or any(_program(words)[:2] == ["-m", "pytest"] for words in tox.commands):
        return with_pytest
    if by_tox and by_tox.name == "django":
        return by_tox
    if _is_written_for_pytest(project):
        return with_pytest
    if manage and lines_matching(project.folder, _CLASS, *_TEST_FILES):
        variables = variables or _settings_for_tests(project, manage)
        return Framework("django", ("manage.py", "test"), posixpath.dirname(manage) or ".", variables)
    if django_script := _django_script(project, "runtests.py"):
        return replace(django_script, variables=variables)
    if _requires(project, "pytest") or lines_matching(project.folder, _NEEDS_PYTEST, *_TEST_FILES):
        return with_pytest
    if variables:
        return Framework("django", ("-m", "django", "test"), tox.folder, variables)
    files = [path for path in tracked(project.folder, *_TEST_FILES) if _has_a_class(project.folder / path)]
    plain = by_tox or _discovery(project, files)
    same_files = set(files) <= set(tracked(project.folder, *_FOUND_BY_PYTEST))
    return replace(plain, pytest_would_do=same_files) if plain else with_pytest


def _is_written_for_pytest(project: PythonProject) -> bool:
    return bool(
        pytest_settings(project)
        or tracked(project.folder, "pytest.ini", ":(glob)**/conftest.py")
        or lines_matching(project.folder, _IMPORTS_PYTEST, *_TEST_FILES)
        or _requires(project, "pytest-django")
    )


def _requires(project: PythonProject, package: str) -> bool:
    return package in (for_running(project) + for_testing(project)).names()


def _has_a_class(file: Path) -> bool:
    return any(line.lstrip().startswith(("class ", "def load_tests")) for line in read_text(file).splitlines())


def _manage_py(project: PythonProject) -> str | None:
    """Return the project's own `manage.py`. One with few of the tests below it belongs to an example."""
    scripts = sorted(tracked(project.folder, ":(glob)**/manage.py"), key=len)
    tests = [PurePosixPath(path) for path in tracked(project.folder, *_TEST_FILES)] if scripts else []
    for script in scripts:
        below = sum(path.is_relative_to(PurePosixPath(script).parent) for path in tests)
        if 2 * below > len(tests) and "django" in read_text(project.folder / script).lower():  # Flask has had one too
            return script
    return None


def _settings_for_tests(project: PythonProject, manage: str) -> dict[str, str]:
    """Name the one `settings/test.py` below a `manage.py` that leaves the choice of settings to its caller."""
    home = PurePosixPath(manage).parent
    if lines_matching(project.folder, rf"{_SETTINGS}|settings\.configure\(", manage, str(home / ".env")):
        return {}
    names = (f":(glob){home / '**/settings' / name}.py" for name in ("test", "tests", "testing"))
    modules = [PurePosixPath(path).relative_to(home).with_suffix("") for path in tracked(project.folder, *names)]
    return {_SETTINGS: ".".join(modules[0].parts)} if len(modules) == 1 else {}


def _django_script(project: PythonProject, path: str) -> Framework | None:
    """A reusable app has no site, and often sets Django up in a script of its own."""
    imports = lines_matching(project.folder, r"^ *(import (.*, *)?|from )django\b", path)
    return Framework("django", (path,)) if imports and "pytest" not in read_text(project.folder / path) else None


def _program(words: Sequence[str]) -> list[str]:
    """Return what a command has Python run, with its arguments: a script, or `-m` and a module."""
    name, rest = (posixpath.basename(words[0]), list(words[1:])) if words else ("", [])
    if name.startswith("python"):
        while rest and rest[0].startswith("-") and rest[0] != "-m":
            del rest[: 2 if rest[0] in ("-W", "-X") else 1]
    elif name.endswith(".py") and name != "django-admin.py":
        rest.insert(0, words[0])
    else:
        rest[:0] = ["-m", "django" if name.startswith("django-admin") else name.replace("py.test", "pytest")]
    if rest[:3] != ["-m", "coverage", "run"]:
        return rest
    start = next((index for index, word in enumerate(rest[3:], 3) if word == "-m" or word.endswith(".py")), len(rest))
    return rest[start:]


def _from_tox(project: PythonProject, tox: Tox, words: Sequence[str]) -> Framework | None:
    back = posixpath.relpath(".", tox.folder)
    program = tuple(word.replace(PROJECT_FOLDER, back) for word in _program(words))
    match program:
        case ("-m", "unittest", *_):
            return Framework("unittest", program, tox.folder, tox.variables)
        case ("-m", "django", "test", *_):
            return Framework("django", program, tox.folder, tox.variables)
        case (script, *arguments) if script.endswith(".py") and not script.startswith("/"):
            is_another_command = posixpath.basename(script) == "manage.py" and arguments[:1] != ["test"]
            if not is_another_command and _django_script(project, posixpath.normpath(f"{tox.folder}/{script}")):
                return Framework("django", program, tox.folder, tox.variables)
    return None


def _discovery(project: PythonProject, files: Sequence[str]) -> Framework | None:
    """Return the command by which unittest finds all these files, if there is one."""
    starts = set()
    for path in files:
        parents = PurePosixPath(path).parents
        starts.add(next((str(up) for up in parents if not (project.folder / up / "__init__.py").exists()), "."))
    patterns = {"test*.py" if posixpath.basename(path).startswith("test") else "*_test.py" for path in files}
    if len(starts) != 1 or len(patterns) != 1:
        return None
    options = [*(() if starts == {"."} else ("-s", *starts)), *(() if patterns == {"test*.py"} else ("-p", *patterns))]
    return Framework("unittest", ("-m", "unittest", "discover", *options))


def _variables_for_pytest(project: PythonProject, from_tox: Mapping[str, str], manage: str | None) -> Mapping[str, str]:
    """Name Django's settings, unless pytest's own or a conftest do. The variable would overrule them."""
    is_wanted = from_tox or (manage and _requires(project, "pytest-django"))
    if not is_wanted or _SETTINGS in map(str.upper, pytest_settings(project)):
        return {}
    if from_tox:
        return from_tox
    if lines_matching(project.folder, rf"{_SETTINGS}|settings\.configure\(", ":(glob)**/conftest.py"):
        return {}
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(read_text(project.folder / str(manage)))):
            match node:
                case ast.Call(args=[ast.Constant(name), ast.Constant(str(module))]) if name == _SETTINGS:
                    return {_SETTINGS: module, "PYTHONPATH": f"{PROJECT_FOLDER}/{posixpath.dirname(str(manage))}"}
    return {}

"""Reads the requirements that a project declares, wherever its tools keep them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from packaging.utils import canonicalize_name

from reviewbot.runners.pytest.environment.metadata import PythonProject, dig, items, read_ini, read_toml, strings, table
from reviewbot.runners.pytest.environment.requirements import (
    Requirements,
    UvList,
    from_poetry,
    name_of,
    parse,
    parse_file,
)

_FOR_TESTS = re.compile(r"(unit-?)?tests?|testing|pytest|hatch-test")
FOR_DEVELOPMENT = re.compile(r"dev|devel|develop|development|ci|local|default|")
_FOR_RUNNING = ("requirements.txt", "requirements/base.txt", "requirements/common.txt", "requirements/main.txt")
# What development lists hold for linting, documenting and releasing.
_TOOLS = re.compile(
    r"(sphinx\w*|mkdocs\w*|flake8|pylint|types|tox|jupyter\w*|pre-commit|myst)(-.*)?|.*-stubs"
    r"|ruff|black|isort|mypy|pyright|ty|pyrefly|bandit|codespell|furo|twine|build|nox|hatch|poetry|uv|prek|pip-tools"
    r"|ipython|ipdb|ipykernel|notebook|towncrier|reno|bump2?version|coveralls|codecov|reviewbot"
)


def for_running(project: PythonProject) -> Requirements:
    dynamic = strings(project.pyproject, "tool", "setuptools", "dynamic", "dependencies", "file")
    lines = [
        *strings(project.pyproject, "project", "dependencies"),
        *(f"-r {file}" for file in dynamic),
        *from_poetry(table(project.poetry, "dependencies"), project),
        *_cfg_lines(dig(project.setup_cfg, "options", "install_requires")),
        *strings(project.setup_py, "install_requires"),
    ]
    in_files = parse([f"-r {file}" for file in _FOR_RUNNING], project)
    if not lines and not project.installable:
        return _without_tools(in_files)
    # Only such a file may say where a package's private dependencies are.
    return parse(lines, project) + Requirements(indexes=in_files.indexes)


def for_testing(project: PythonProject) -> Requirements:
    """Join the lists named for tests. One for all development counts only if these do not even name pytest."""
    lists = named_lists(project)
    found = sum((listed for name, listed in lists if _FOR_TESTS.fullmatch(name)), _from_tox(project))
    if not any(name.startswith("pytest") for name in found.names()):
        wider = (listed for name, listed in lists if FOR_DEVELOPMENT.fullmatch(name) or "pytest" in listed.names())
        ranked = sorted(wider, key=lambda listed: ("pytest" not in listed.names(), len(listed.packages)))
        if ranked:
            found += _without_tools(ranked[0])
    return found


def for_extra(project: PythonProject, name: str) -> Requirements:
    return sum((listed for own, listed in _extras(project) if own == canonicalize_name(name)), Requirements())


def _extras(project: PythonProject) -> Iterator[tuple[str, Requirements]]:
    lists = {name: _cfg_lines(text) for name, text in table(project.setup_cfg, "options.extras_require").items()}
    for source in (
        table(project.setup_py, "extras_require"),
        table(project.pyproject, "project", "optional-dependencies"),
    ):
        lists |= {name: strings(lines) for name, lines in source.items()}
    for name, entry in table(project.pyproject, "tool", "setuptools", "dynamic", "optional-dependencies").items():
        lists[name] = [f"-r {file}" for file in strings(entry, "file")]
    optional = {canonicalize_name(name): entry for name, entry in table(project.poetry, "dependencies").items()}
    for name, members in table(project.poetry, "extras").items():
        chosen: dict[str, object] = {
            member: optional.get(canonicalize_name(member), "*") for member in strings(members)
        }
        lists[name] = from_poetry(chosen, project, optional=True)
    for name, lines in lists.items():
        is_standard = name in table(project.pyproject, "project", "optional-dependencies")
        named = Requirements(lists=[UvList(project.path, "extra", name)] if is_standard else [])
        yield canonicalize_name(name), parse(lines, project) + named


def named_lists(project: PythonProject) -> list[tuple[str, Requirements]]:
    """List the project's optional lists of requirements, and the groups that its workspace keeps for all members."""
    shared = _groups(project.workspace) if project.workspace is not project else ()
    return [*_extras(project), *_groups(project), *shared, *_other_lists(project)]


def _groups(project: PythonProject) -> Iterator[tuple[str, Requirements]]:
    for name in table(project.pyproject, "dependency-groups"):
        yield canonicalize_name(name), _group(project, name)
    if lines := strings(project.pyproject, "tool", "uv", "dev-dependencies"):
        yield "dev", parse(lines, project) + Requirements(lists=[UvList(project.path, "group", "dev")])


def _other_lists(project: PythonProject) -> Iterator[tuple[str, Requirements]]:
    tool, poetrys = table(project.pyproject, "tool"), table(project.poetry, "group")
    lists = [
        *((name, from_poetry(table(group, "dependencies"), project)) for name, group in poetrys.items()),
        *((name, strings(lines)) for name, lines in table(tool, "pdm", "dev-dependencies").items()),
        *((name, _hatch_lines(project, settings)) for name, settings in table(tool, "hatch", "envs").items()),
        ("dev", from_poetry(table(project.poetry, "dev-dependencies"), project)),
        ("test", strings(project.setup_py, "tests_require")),
        ("test", _cfg_lines(dig(project.setup_cfg, "options", "tests_require"))),
    ]
    for name, lines in lists:
        if lines:
            yield canonicalize_name(name), parse(lines, project)
    for pattern in ("*requirements*.txt", "requirements*/*.txt", "test*/requirements.txt"):
        for file in sorted(project.folder.glob(pattern)):
            words = re.split(r"[-_./]", file.relative_to(project.folder).with_suffix("").as_posix())
            yield "-".join(word for word in words if word != "requirements"), parse_file(file, project)


def _group(project: PythonProject, name: str) -> Requirements:
    lines = _group_lines(project, name)
    return parse(lines, project) + Requirements(lists=[UvList(project.path, "group", name)] if lines else [])


def _group_lines(project: PythonProject, name: str, within: tuple[str, ...] = ()) -> list[str]:
    groups = {canonicalize_name(own): group for own, group in table(project.pyproject, "dependency-groups").items()}
    entries = [] if name in within else items(groups, canonicalize_name(name))
    included = [other for entry in entries for other in strings(entry, "include-group")]
    return strings(entries) + [line for other in included for line in _group_lines(project, other, (*within, name))]


def _hatch_lines(project: PythonProject, settings: object) -> list[str]:
    own = [f"{project.name}[{name}]" for name in strings(settings, "features")]
    return strings(settings, "dependencies") + strings(settings, "extra-dependencies") + own


def _from_tox(project: PythonProject) -> Requirements:
    """Read what all of tox's environments get. A line for only some of them, "py39: x", is no requirement."""
    sections = [
        dig(read_ini(project.folder / "tox.ini"), "testenv"),
        dig(read_toml(project.folder / "tox.toml"), "env_run_base"),
        dig(project.pyproject, "tool", "tox", "env_run_base"),
    ]
    lines, groups = [], []
    for section in sections:
        lines += [re.sub(r"\{(toxinidir|tox_root)\}", ".", line) for line in strings(section, "deps")]
        lines += [f"{project.name}[{names}]" for names in strings(section, "extras")]
        groups += [_group(project, name) for name in strings(section, "dependency_groups")]
    return _without_tools(sum(groups, parse(lines, project)))


def _cfg_lines(text: object) -> list[str]:
    lines = strings(text)
    if lines and lines[0].startswith("file:"):
        return [f"-r {file.strip()}" for file in lines[0].removeprefix("file:").split(",")]
    return lines


def _without_tools(listed: Requirements) -> Requirements:
    return replace(listed, packages=[package for package in listed.packages if not _TOOLS.fullmatch(name_of(package))])

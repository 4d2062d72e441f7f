"""Keeps each package that a project ties to one source from being installed from any other."""

import glob
import json
import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from urllib.parse import quote

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from reviewbot.runners.pytest.environment.declared import for_running, named_lists
from reviewbot.runners.pytest.environment.metadata import PythonProject, items, strings, table
from reviewbot.runners.pytest.environment.needs import Needs
from reviewbot.runners.pytest.environment.requirements import ROOT_URL


def lists_with_sources(needs: Needs) -> Iterator[str]:
    """Yield uv's arguments for the lists in a `pyproject.toml`. Only there does it apply `tool.uv.sources` to them."""
    for owner in filter(_uv_sources, needs.owners):
        file = os.path.relpath(owner.folder / "pyproject.toml", needs.project.folder)
        if _is_installed(owner, needs) and table(owner.pyproject, "project"):
            yield from ("-r", file, *(f"--extra={name}" for name in needs.named(owner, "extra")))
        yield from (f"--group={file}:{name}" for name in needs.named(owner, "group"))


def overrides(needs: Needs) -> Iterator[str]:
    """Yield the overrides that keep a dependency of a dependency from being met by a namesake on the public index."""
    unasked = {name for owner in needs.owners for name in _uv_sources(owner)} - needs.listed.names()
    members = [other for name, other in needs.neighbours.items() if name in unasked]
    projects = (*members, needs.project, *needs.siblings.values())
    local = {project.name: project for project in projects if project.name and project.installable}
    yield from (f"{name} @ {ROOT_URL}/{quote(project.path)}" for name, project in local.items())
    # If the tests miss one of these, the list that names it is added, and its source then applies.
    yield from (f"{name}; python_version < '0'" for name in sorted(_tied_elsewhere(needs) - local.keys()))


def _tied_elsewhere(needs: Needs) -> set[str]:
    """Return the packages that have a source of their own, but only in a list that is not being installed."""
    by_others = {
        canonicalize_name(name) for owner in needs.owners for name, _ in _ties(owner) if not glob.has_magic(name)
    }
    by_uv, handed_over = set[str](), set[str]()
    for owner in filter(_uv_sources, needs.owners):
        by_uv |= _uv_sources(owner)
        lists = [listed for _, listed in named_lists(owner) if set(listed.lists) & set(needs.listed.lists)]
        handed_over.update(*(listed.names() for listed in lists))
        if _is_installed(owner, needs):
            is_dynamic = "dependencies" in strings(owner.pyproject, "project", "dynamic")  # only its build knows them
            handed_over |= _uv_sources(owner) if is_dynamic else for_running(owner).names()
    return (by_uv - handed_over) | (by_others - needs.listed.names())


def _is_installed(owner: PythonProject, needs: Needs) -> bool:
    """Tell the projects that the tests need from a workspace's root, which only lends its groups."""
    return owner.path == needs.project.path or owner.name in needs.siblings


def pins(projects: Sequence[PythonProject], packages: Sequence[Requirement]) -> str:
    """Write a `pyproject.toml` for those of `packages` that Poetry or PDM ties to one source, or return ""."""
    tied = [
        (package, url)
        for package in packages
        for project in projects
        for pattern, url in _ties(project)
        if not package.url and fnmatch(canonicalize_name(package.name), canonicalize_name(pattern))
    ]
    urls = list(dict.fromkeys(url for _, url in tied))
    sources = {canonicalize_name(package.name): urls.index(url) for package, url in tied}
    lines = [
        '[project]\nname = "reviewbot-pins"\nversion = "0"',
        f"dependencies = {json.dumps([str(package) for package, _ in tied])}\n[tool.uv.sources]",
        *(f'{name}.index = "pinned-{number}"' for name, number in sources.items()),
        *(
            f'[[tool.uv.index]]\nname = "pinned-{number}"\nurl = {json.dumps(url)}\nexplicit = true'
            for number, url in enumerate(urls)
        ),
    ]
    return "\n".join(lines) if tied else ""


def _uv_sources(project: PythonProject) -> set[str]:
    """Return the packages to which `tool.uv.sources` of the project or of its workspace gives a source."""
    tables = [table(owner.pyproject, "tool", "uv", "sources") for owner in (project, project.workspace)]
    return {canonicalize_name(name) for sources in tables for name in sources}


def _ties(project: PythonProject) -> Iterator[tuple[str, str]]:
    """Yield each name, or pattern of names, that must come from one source, with that source's URL."""
    urls = {
        name.lower(): strings(entry, "url")
        for entry in items(project.poetry, "source")
        for name in strings(entry, "name")
    }
    lists = [table(project.poetry, "dependencies"), table(project.poetry, "dev-dependencies")]
    lists += [table(group, "dependencies") for group in table(project.poetry, "group").values()]
    for name, written in (pair for listed in lists for pair in listed.items()):
        for source in (source for entry in items(written) or [written] for source in strings(entry, "source")):
            yield from ((name, url) for url in urls.get(source.lower(), ()))
    for entry in items(project.pyproject, "tool", "pdm", "source"):
        yield from ((pattern, url) for pattern in strings(entry, "include_packages") for url in strings(entry, "url"))

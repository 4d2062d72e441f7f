"""Parses lists of requirements, in the spellings of pip and of Poetry."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import quote

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from reviewbot.runners.pytest.environment.indexes import Indexes
from reviewbot.runners.pytest.environment.metadata import PythonProject, items, read_text, strings

ROOT_URL = "file:///{root}"  # stands for the repository, whose copies each have another path
_INCLUDE = re.compile(r"(?:-r|--requirement)[ =]*(.+)")
_INDEX = re.compile(r"(-i|--index-url|--extra-index-url|-f|--find-links)[ =]*(\S+)")
_EDITABLE = re.compile(r"^(-e|--editable)[ =]*")
_PATH = re.compile(r"(?:file:)?([\w./+-]+)(\[.*\])?\s*(;.*)?")
_EGG = re.compile(r"(\S+://\S+?)#egg=([\w.-]+)")


class UvList(NamedTuple):
    """This is an extra or a dependency group, which uv can install by its name."""

    project: str  # its folder
    kind: Literal["extra", "group"]
    name: str


@dataclass
class Requirements:
    packages: list[Requirement] = field(default_factory=list)
    indexes: Indexes = field(default_factory=Indexes)
    lists: list[UvList] = field(default_factory=list)  # those that the packages were read from

    def __add__(self, other: "Requirements") -> "Requirements":
        return Requirements(self.packages + other.packages, self.indexes + other.indexes, self.lists + other.lists)

    def names(self) -> set[str]:
        return set(map(name_of, self.packages))


def name_of(requirement: Requirement) -> str:
    return canonicalize_name(requirement.name)


def parse(lines: Iterable[str], project: PythonProject, within: tuple[Path, ...] = ()) -> Requirements:
    """Parse lines in the spelling of pip. `within` are the requirements files that led here, the latest last."""
    found = Requirements()
    for written in lines:
        line = _EDITABLE.sub("", re.sub(r"(^|\s)(#|--hash).*", "", written).strip())
        if included := _INCLUDE.fullmatch(line):
            found += parse_file((within[-1].parent if within else project.folder) / included[1], project, within)
        elif index := _INDEX.fullmatch(line):
            found.indexes += _index(index[1], index[2], project, within)
        elif line == "--no-index":
            found.indexes += Indexes(options=(line,))
        elif requirement := _requirement(line, project):
            found.packages.append(requirement)
    return found


def parse_file(file: Path, project: PythonProject, within: tuple[Path, ...] = ()) -> Requirements:
    if file.resolve() in within:
        return Requirements()
    return parse(re.sub(r"\\\r?\n", " ", read_text(file)).splitlines(), project, (*within, file.resolve()))


def _index(option: str, place: str, project: PythonProject, within: tuple[Path, ...]) -> Indexes:
    if not re.match(r"\w+:|\$", place):
        beside = within and (within[-1].parent / place).exists()
        place = _url_of(within[-1].parent / place if beside else project.folder / place, project)
    if option in ("-f", "--find-links"):
        return Indexes(options=(f"--find-links {place}",))
    return Indexes(first=(place,)) if option == "--extra-index-url" else Indexes(defaults=(place,))


def _url_of(path: Path, project: PythonProject) -> str:
    return f"{ROOT_URL}/{quote(os.path.relpath(path.resolve(), project.root.resolve()))}"


def _requirement(line: str, project: PythonProject) -> Requirement | None:
    if (local := _PATH.fullmatch(line)) and (line.startswith(".") or "/" in local[1]):
        path = project.folder / local[1]
        name = path.name.partition("-")[0] if path.is_file() else PythonProject(project.folder, local[1]).name
        line = f"{name}{local[2] or ''} @ {_url_of(path, project)} {local[3] or ''}"
    elif egg := _EGG.fullmatch(line):
        line = f"{egg[2]} @ {egg[1]}"
    try:
        return Requirement(line)
    except InvalidRequirement:
        return None


def from_poetry(dependencies: dict[str, object], project: PythonProject, optional: bool = False) -> list[str]:
    """Turn a table of Poetry's dependencies into lines in the standard spelling."""
    lines = []
    for name, written in dependencies.items():
        for entry in items(written) or [written]:
            details = entry if isinstance(entry, dict) else {"version": entry}
            if name != "python" and (optional or not details.get("optional")):
                lines.append(_poetry_line(name, details, project))
    return lines


def _git_url(source: dict[str, object]) -> str:
    revisions = [name for key in ("rev", "tag", "branch") for name in strings(source, key)]
    revision = f"@{revisions[0]}" if revisions else ""
    folder = "".join(f"#subdirectory={name}" for name in strings(source, "subdirectory"))
    return f"git+{str(source['git']).removeprefix('git+')}{revision}{folder}"


def _poetry_line(name: str, details: dict[str, object], project: PythonProject) -> str:
    extras = f"[{','.join(strings(details, 'extras'))}]"
    url = _git_url(details) if "git" in details else details.get("url")
    for path in strings(details, "path"):
        url = _url_of(project.folder / path, project)
    wanted = f" @ {url} " if url else poetry_specifier(str(details.get("version", "*")))
    pythons = re.findall(r"([<>=!~]+)([^,]+)", poetry_specifier(str(details.get("python", "*"))))
    markers = []
    for sign, number in pythons:
        variable = "python_full_version" if number.count(".") > 1 else "python_version"
        markers.append(f"{variable} {sign} '{number}'")
    markers += [f"sys_platform == '{platform}'" for platform in strings(details, "platform")]
    markers += [f"({marker})" for marker in strings(details, "markers")]
    return f"{name}{extras}{wanted}" + (f"; {' and '.join(markers)}" if markers else "")


def poetry_specifier(constraint: str) -> str:
    """Turn a constraint into the standard spelling. That has no alternatives, so only the last one is kept."""
    clauses = []
    for sign, version in re.findall(r"([<>=!~^]*)\s*(\d[\w.*+!-]*)", constraint.rpartition("|")[2]):
        if sign not in ("^", "~"):
            clauses.append(f"{'==' if sign in ('', '=') else sign}{version}")
            continue
        numbers = [int(number) for number in re.findall(r"\d+", re.split(r"[^\d.]", version)[0])]
        first_nonzero = next((place for place, number in enumerate(numbers) if number), len(numbers) - 1)
        raised = first_nonzero if sign == "^" else min(1, len(numbers) - 1)
        limit = ".".join(map(str, [*numbers[:raised], numbers[raised] + 1]))
        clauses.append(f">={version.removesuffix('.*')},<{limit}")
    return ",".join(clauses)

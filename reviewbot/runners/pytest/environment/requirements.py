"""Parses lists of requirements, in the spellings of pip and of Poetry."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from reviewbot.runners.pytest.environment.metadata import PythonProject, items, read_text, strings

_INCLUDE = re.compile(r"(?:-r|--requirement)[ =]*(.+)")
_INDEX = re.compile(r"(-i|--index-url|--extra-index-url|-f|--find-links)[ =]*\w+://\S+")
_EDITABLE = re.compile(r"^(-e|--editable)[ =]*")
_FOLDER = re.compile(r"(?:file:)?([\w./-]+)(\[.*\])?")
_EGG = re.compile(r"(\S+://\S+?)#egg=([\w.-]+)")


@dataclass
class Requirements:
    packages: list[Requirement] = field(default_factory=list)
    indexes: list[str] = field(default_factory=list)  # lines of a requirements file that say where to look

    def __add__(self, other: "Requirements") -> "Requirements":
        return Requirements(self.packages + other.packages, self.indexes + other.indexes)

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
        elif _INDEX.fullmatch(line):
            found.indexes.append(line)
        elif requirement := _requirement(line, project):
            found.packages.append(requirement)
    return found


def parse_file(file: Path, project: PythonProject, within: tuple[Path, ...] = ()) -> Requirements:
    if file.resolve() in within:
        return Requirements()
    return parse(re.sub(r"\\\r?\n", " ", read_text(file)).splitlines(), project, (*within, file.resolve()))


def _requirement(line: str, project: PythonProject) -> Requirement | None:
    if (folder := _FOLDER.fullmatch(line)) and (line.startswith(".") or "/" in folder[1]):
        line = PythonProject(project.folder, folder[1]).name + (folder[2] or "")
    elif egg := _EGG.fullmatch(line):
        line = f"{egg[2]} @ {egg[1]}"
    try:
        return Requirement(line)
    except InvalidRequirement:
        return None


def from_poetry(dependencies: dict[str, object], optional: bool = False) -> list[str]:
    """Turn a table of Poetry's dependencies into lines in the standard spelling."""
    lines = []
    for name, written in dependencies.items():
        for entry in items(written) or [written]:
            details = entry if isinstance(entry, dict) else {"version": entry}
            if name != "python" and (optional or not details.get("optional")):
                lines.append(_poetry_line(name, details))
    return lines


def git_url(source: dict[str, object]) -> str:
    """Make the URL of a git dependency, which Poetry and uv describe alike."""
    revisions = [name for key in ("rev", "tag", "branch") for name in strings(source, key)]
    revision = f"@{revisions[0]}" if revisions else ""
    folder = "".join(f"#subdirectory={name}" for name in strings(source, "subdirectory"))
    return f"git+{str(source['git']).removeprefix('git+')}{revision}{folder}"


def _poetry_line(name: str, details: dict[str, object]) -> str:
    extras = f"[{','.join(strings(details, 'extras'))}]"
    url = git_url(details) if "git" in details else details.get("url")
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

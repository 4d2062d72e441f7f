"""Reads how tox runs a project's tests: the commands and the variables that all its environments share."""

import os
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass

from reviewbot.runners.pytest.environment.metadata import (
    PythonProject,
    dig,
    items,
    read_ini,
    read_toml,
    strings,
    table,
)

PROJECT_FOLDER = "{toxinidir}"  # it stays in the values, since each copy has another
_SUBSTITUTION = re.compile(r"\{([^{}]*)\}")


@dataclass(frozen=True)
class Tox:
    commands: list[list[str]]
    variables: dict[str, str]
    folder: str  # where the commands run, from the project's


def read_tox(project: PythonProject) -> Tox:
    """Leave out each line that is for only some environments, or that takes more to work out than is known here."""
    ini = table(read_ini(project.folder / "tox.ini"), "testenv") or table(project.setup_cfg, "testenv")
    toml = table(read_toml(project.folder / "tox.toml"), "env_run_base")
    toml = toml or table(project.pyproject, "tool", "tox", "env_run_base")
    lines = strings(str(ini.get("commands", "")).replace("\\\n", " "))
    lines += [shlex.join(strings(command)) for command in items(toml, "commands")]
    commands = []
    for line in filter(None, map(_substituted, lines)):
        with suppress(ValueError):
            commands.append(shlex.split(line))
    pairs = [line.partition("=")[::2] for line in strings(ini, "setenv") + strings(ini, "set_env")]
    pairs += [(name, value) for name, value in table(toml, "set_env").items() if isinstance(value, str)]
    values = {name.strip(): _substituted(value.strip()) for name, value in pairs}
    variables = {name: value for name, value in values.items() if name.isidentifier() and value is not None}
    folder = _substituted(str(dig(ini, "changedir") or dig(ini or toml, "change_dir") or ".")) or "."
    return Tox(commands, variables, folder.replace(PROJECT_FOLDER, "."))


def _substituted(text: str) -> str | None:
    def value_of(found: re.Match[str]) -> str:
        match found[1].split(":", 1):
            case ["posargs", *default]:
                return "".join(default)
            case ["env", setting]:
                name, _, fallback = setting.partition(":")
                return os.environ.get(name, fallback)
            case ["", ""]:
                return os.pathsep
        return known[found[1]]

    known = {
        **dict.fromkeys(("toxinidir", "tox_root"), PROJECT_FOLDER),
        **dict.fromkeys(("envpython", "env_python"), "python"),
        **dict.fromkeys(("envbindir", "env_bin_dir"), "bin"),  # only the name of a program there is looked at
        "/": os.sep,
    }
    try:
        return _SUBSTITUTION.sub(value_of, text)
    except KeyError:
        return None

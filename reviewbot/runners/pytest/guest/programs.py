"""Judges from a command line whether the program that a test starts may run the project's code."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

_PYTHON = re.compile(r"(python|pypy)[\d.]*[dtw]?(\.exe)?")
_SHELL = re.compile(r"(ba|da|z|k)?sh|cmd(\.exe)?")
_SHELL_WORD = re.compile(r"""[^\s;&|()<>`'"]+""")


def is_python(word: str) -> bool:
    return word == sys.executable or bool(_PYTHON.fullmatch(os.path.basename(word)))


class PythonCommand(NamedTuple):
    options: list[str]  # the interpreter's own
    main: list[str]  # "-c", "-m" or "" for a script; then the code, module or script; then its arguments

    @property
    def ignores_sitecustomize(self) -> bool:
        return any(re.match("-[^-WX]*[IES]", option) for option in self.options)


def parse_python(arguments: Sequence[str]) -> PythonCommand:
    options: list[str] = []
    rest = list(arguments)
    while rest and rest[0].startswith("-") and rest[0] != "-":
        word = rest.pop(0)
        flags, with_value, value = ("", "", "") if word.startswith("--") else re.split("([cmWX]|$)", word, maxsplit=1)
        if with_value in ("c", "m"):
            main = [f"-{with_value}", value, *rest] if value else [f"-{with_value}", *rest]
            return PythonCommand(options if flags == "-" else [*options, flags], main)
        options.append(word + rest.pop(0) if with_value and not value and rest else word)
    return PythonCommand(options, ["", *rest])


def count_pythons(words: Sequence[str], folder: Any, env: Mapping[Any, Any] | None, homes: tuple[str, ...]) -> int:
    """Count the interpreters that a command names, and the scripts in `homes`, each of which may start one."""
    folder = os.fsdecode(folder or ".")
    programs, arguments = words[:1], words[1:]
    if _SHELL.fullmatch(os.path.basename(words[0])):
        operands = [word for word in arguments if not word.startswith("-")]
        if operands and os.path.isfile(os.path.join(folder, operands[0])):
            return 1
        programs, arguments = _SHELL_WORD.findall(" ".join(operands)), []
    search_path = os.get_exec_path(env)
    count = sum(is_python(word) or _is_script(word, folder, search_path, homes) for word in programs)
    return count + sum(is_python(word) or _is_script(word, folder, (), homes) for word in arguments)


def _is_script(word: str, folder: str, search_path: Sequence[str], homes: tuple[str, ...]) -> bool:
    for start in [""] if os.path.dirname(word) else search_path:
        file = os.path.abspath(os.path.join(folder, start, word))
        if file.startswith(homes) and os.path.isfile(file) and os.access(file, os.X_OK):
            with open(file, "rb") as stream:
                return stream.read(2) == b"#!"
    return False

"""Spells names as a test file has imported them, and places the imports that it lacks."""

import ast
import re
import sys
from collections.abc import Collection, Iterator

from mutators.model import Edit
from mutators.python.tests.variations.code import File


class Imports:
    """This gathers the import statements that new code in a file may need, by the name that each binds."""

    def __init__(self, file: File) -> None:
        self.file = file
        self.available: dict[str, str] = {}

    def spell(self, module: str, name: str) -> str:
        if module == "builtins":
            return name
        first, dot, rest = name.partition(".")
        # A package often offers what its modules define. If this one does not, the test fails and is dropped.
        for home in (module.rsplit(".", cut)[0] for cut in range(module.count(".") + 1)):
            for local, target in self.file.imports.items():
                if target == f"{home}.{first}":
                    return local + dot + rest
            for local, target in self.file.imports.items():
                if target == home and (home == module or f"{local}.{first}" in self.file.text):
                    return f"{local}.{name}"
        package = module.partition(".")[0]
        if package not in self.file.names and (first in self.file.names or module in ("pytest", "datetime")):
            self.available[package] = f"import {module}"
            return f"{module}.{name}"
        self.available[first] = f"from {module} import {first}"
        return name

    def borrow(self, other: File) -> None:
        """Offer what another file imports, since code is taken from there."""
        for local, target in other.imports.items():
            module, _, name = target.rpartition(".")
            if local not in self.file.names and local.isidentifier() and not target.startswith("."):
                statement = f"from {module} import {name}" if module else f"import {name}"
                self.available[local] = statement if name == local else f"{statement} as {local}"

    def needed_by(self, text: str) -> list[str]:
        if not self.available:
            return []
        words = set(re.findall(r"(?<![\w.\"'])\w+", text))
        return sorted(statement for name, statement in self.available.items() if name in words)


def is_local(file: File, statement: str) -> bool:
    """Tell whether an import belongs in its test. Joining a line at the top would clash with other fixes."""
    module = statement.split()[1]
    is_joined = any(isinstance(node, ast.ImportFrom) and node.module == module for node in file.tree.body)
    return statement.startswith("from ") and is_joined


def import_edits(file: File, statements: Collection[str], own: Collection[str]) -> Iterator[Edit]:
    """Insert imports where isort would. `own` has the top-level packages of the project."""

    def rank(module: str, is_from: bool) -> tuple[int, bool, str]:
        package = module.partition(".")[0]
        if package in sys.stdlib_module_names:
            return (0 if package == "__future__" else 1), is_from, module.lower()
        return (4 if not package else 3 if package in own else 2), is_from, module.lower()

    present: list[tuple[tuple[int, bool, str], ast.stmt]] = []
    start = 0
    for node in file.tree.body:
        if isinstance(node, ast.Import):
            present.append((rank(node.names[0].name, False), node))
        elif isinstance(node, ast.ImportFrom):
            present.append((rank("." * node.level + (node.module or ""), True), node))
        elif isinstance(node, ast.Expr) and not present:
            start = file.line_after(node)
        else:
            break
    ranked = sorted((rank(text.split()[1], text.startswith("from ")), text) for text in statements)
    sections = {known[0] for known, _ in present}
    for new, text in ranked:
        before = [node for known, node in present if known <= new and (known[0] == new[0] or new[0] not in sections)]
        after = [node for known, node in present if known[0] >= new[0]]
        follows_its_like = any(other[0] == new[0] and other < new for other, _ in ranked)
        is_apart = new[0] not in sections and not follows_its_like
        if before:
            position, lines = file.line_after(before[-1]), f"\n{text}\n" if is_apart else f"{text}\n"
        else:
            position = file.starts[after[0].lineno - 1] if after else start
            is_last = not any(other[0] == new[0] and other > new for other, _ in ranked)
            ends_a_section = new[0] not in sections and is_last and (bool(present) or new != ranked[-1][0])
            lines = f"{text}\n\n" if ends_a_section else f"{text}\n"
        yield file.edit(position, position, lines)

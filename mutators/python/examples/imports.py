"""Spells names as a test file has imported them, and imports what it lacks."""

import libcst as cst

from mutators.python.source import Source
from mutators.python.syntax import DEFINITIONS, dotted, is_filler, members


class Imports:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.missing: list[str] = []  # statements
        self.bound: dict[str, str] = {}  # each name, and the dotted name of what it stands for
        self.end = 0  # of the imports at the top
        at_top = True
        for member in members(source.module):
            at_top &= isinstance(member, (cst.Import, cst.ImportFrom)) or is_filler(member)
            if at_top:
                self.end = source.next_line_start(source.span(member).end - 1)
            self._bind(member)
        if not self.end and source.module.body:
            self.end = source.line_start(source.span(source.module.body[0]).start)

    def spell(self, module: str, name: str) -> str:
        if module == "builtins":
            return name
        first, dot, rest = name.partition(".")
        # A package often offers what its modules define. If this one does not, the test fails and is dropped.
        homes = [module.rsplit(".", cut)[0] for cut in range(module.count(".") + 1)]
        for home in homes:
            for local, target in self.bound.items():
                if target == f"{home}.{first}":
                    return local + dot + rest
            for local, target in self.bound.items():
                if target == home and (home == module or f"{local}.{first}" in self.source.text):
                    return f"{local}.{name}"
        if first in self.bound or module in ("pytest", "datetime"):
            self.missing.append(f"import {module}")
            return f"{module}.{name}"
        self.missing.append(f"from {module} import {first}")
        return name

    def _bind(self, node: cst.CSTNode) -> None:
        if isinstance(node, DEFINITIONS):
            self.bound[node.name.value] = ""
        elif isinstance(node, cst.Assign):
            self.bound.update((dotted(each.target), "") for each in node.targets)
        elif isinstance(node, (cst.Import, cst.ImportFrom)) and not isinstance(node.names, cst.ImportStar):
            origin = f"{dotted(node.module)}." if isinstance(node, cst.ImportFrom) else ""
            for alias in node.names:
                self.bound[dotted(alias.asname.name if alias.asname else alias.name)] = origin + dotted(alias.name)

"""Calls and values as source code."""

import ast
import re
from collections.abc import Callable, Sequence

from mutators.examples import Argument

STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""


def passed(arguments: Sequence[Argument]) -> list[str]:
    positional = [each.text for each in arguments if each.passing == "positional"]
    return positional + [f"{each.name}={each.text}" for each in arguments if each.passing == "keyword"]


def show_call(function: str, arguments: Sequence[Argument]) -> str:
    """A method is shown with the class of its receiver."""
    owner = re.match(r"[A-Za-z_]\w*", "".join(each.text for each in arguments if each.passing == "receiver"))
    prefix = f"{owner[0]}." if owner and owner[0] != function else ""
    return f"{prefix}{function}({', '.join(passed(arguments))})"


def with_names(text: str, spell: Callable[[str, str], str]) -> str:
    """A value such as `datetime.date(...)`, with each class spelt as `spell(module, name)` says."""
    tree = ast.parse(text, mode="eval")
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            node.func = ast.Name(spell(ast.unparse(node.func.value), node.func.attr))
    return ast.unparse(tree)


def with_quotes(line: str, quote: str) -> str:
    def requoted(found: re.Match[str]) -> str:
        inside = found[0][1:-1]
        return quote + inside + quote if set(inside).isdisjoint("'\"") else found[0]

    return re.sub(STRING, requoted, line)

"""Calls and values as source code."""

import ast
import re
from collections.abc import Callable, Sequence

from mutators.examples import Argument

STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""


def argument_texts(arguments: Sequence[Argument]) -> list[str]:
    positional = [argument.text for argument in arguments if argument.passing == "positional"]
    return positional + [f"{argument.name}={argument.text}" for argument in arguments if argument.passing == "keyword"]


def show_call(function: str, arguments: Sequence[Argument]) -> str:
    """Write a call as source code. A method is shown with the class of its receiver."""
    owner = re.match(
        r"[A-Za-z_]\w*", "".join(argument.text for argument in arguments if argument.passing == "receiver")
    )
    prefix = f"{owner[0]}." if owner and owner[0] != function else ""
    return f"{prefix}{function}({', '.join(argument_texts(arguments))})"


def with_names(text: str, spell: Callable[[str, str], str]) -> str:
    """Rewrite a value such as `datetime.date(...)` with each class spelt as `spell(module, name)` says."""
    tree = ast.parse(text, mode="eval")
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            node.func = ast.Name(spell(ast.unparse(node.func.value), node.func.attr))
    return ast.unparse(tree)


def with_quotes(line: str, quote: str) -> str:
    """Put the strings in a line between these quotes, except those that hold a quote themselves."""

    def requoted(found: re.Match[str]) -> str:
        inside = found[0][1:-1]
        return quote + inside + quote if set(inside).isdisjoint("'\"") else found[0]

    return re.sub(STRING, requoted, line)

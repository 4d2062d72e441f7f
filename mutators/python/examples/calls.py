"""Calls and values as source code."""

import ast
import io
import re
import tokenize
from collections.abc import Callable, Sequence

from mutators.examples import Argument

_OTHER_QUOTE = {'"': "'", "'": '"'}


def show_call(function: str, arguments: Sequence[Argument]) -> str:
    passed = [each.text for each in arguments if each.passing == "positional"]
    passed += [f"{each.name}={each.text}" for each in arguments if each.passing == "keyword"]
    if not (receiver := next((each for each in arguments if each.passing == "receiver"), None)):
        return f"{function}({', '.join(passed)})"
    owner = re.match(r"\w*", receiver.text)
    prefix = f"{owner[0]}." if owner and owner[0] not in ("", function) and not owner[0].isdigit() else ""
    return f"{prefix}{function}({', '.join(passed)})"


def with_names(text: str, spell: Callable[[str, str], str]) -> str:
    """A value such as `datetime.date(...)`, with each class spelt as `spell(module, name)` says."""
    tree = ast.parse(text, mode="eval")
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            node.func = ast.Name(spell(ast.unparse(node.func.value), node.func.attr))
    return ast.unparse(tree)


def with_quotes(line: str, quote: str) -> str:
    strings = [token for token in tokenize.generate_tokens(io.StringIO(line).readline) if token.type == tokenize.STRING]
    for token in reversed(strings):
        prefix, _, rest = token.string.partition(_OTHER_QUOTE[quote])
        if prefix in ("", "b") and set(rest[:-1]).isdisjoint("'\""):
            line = f"{line[: token.start[1]]}{prefix}{quote}{rest[:-1]}{quote}{line[token.end[1] :]}"
    return line

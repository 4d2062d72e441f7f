"""The constants in and around an edit."""

import ast
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from mutators.model import Lines, Tree
from mutators.python.examples.calls import STRING

_TOKEN = re.compile(
    rf"#.*|(?P<text>{STRING})|(?P<name>[A-Za-z_]\w*)"
    r"|(?P<number>\d[\d_]*(?:\.\d+)?(?:e-?\d+)?(?: ?\* ?\d[\d_]*)*)"
)
_AROUND = 3  # lines
_MOST = 6
_LARGEST = 1e15


@dataclass(frozen=True)
class Constants:
    numbers: tuple[float, ...]
    texts: tuple[str, ...]
    names: frozenset[str]  # on the edited lines


def constants_near(head: Tree, lines: Lines, new_text: str) -> Constants:
    """Those of the edit come first. A module's constant counts where it is named."""
    source = (head.read(lines.path) or b"").decode(errors="replace")
    rows = source.split("\n")
    edited = "\n".join([*rows[lines.first - 1 : lines.last], new_text])
    names = frozenset(found["name"] for found in _TOKEN.finditer(edited) if found["name"])
    definitions = re.findall(r"^([A-Za-z_]\w*)\s*(?::[^=\n]+)?=(.*)", source, re.MULTILINE)
    named = [value for name, value in definitions if name in names]
    around = rows[max(0, lines.first - 1 - _AROUND) : lines.last + _AROUND]
    values = list(dict.fromkeys(_literals([edited, *named, *around])))
    numbers = [value for value in values if not isinstance(value, str) and value < _LARGEST]
    texts = [value for value in values if isinstance(value, str) and 0 < len(value) <= 30]
    texts += sorted(name.lower() for name in names if name.isupper())  # an enumeration's member, by name
    return Constants(tuple(numbers[:_MOST]), tuple(texts[:_MOST]), names)


def _literals(pieces: Iterable[str]) -> Iterable[float | str]:
    for found in _TOKEN.finditer("\n".join(pieces)):
        value: float | str | None = None
        with suppress(SyntaxError, ValueError, OverflowError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if found["text"]:
                value = ast.literal_eval(found["text"])
            elif found["number"]:
                product = 1
                for factor in found["number"].split("*"):
                    product *= ast.literal_eval(factor.strip())
                value = int(product) if product == int(product) else product
        if value is not None:
            yield value

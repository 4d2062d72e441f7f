"""The shape of an edit is what it does to the syntax, whatever stands around it and whatever the variables are called.

`name` to `name.strip()` has the same shape as `row[0]` to `row[0].strip()`, and another than `name` to `name.lower()`.
"""

import keyword
import re
from collections.abc import Collection
from difflib import SequenceMatcher

_TOKEN = re.compile(
    r"""(?P<string>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`)"""
    r"|(?P<fixed>\.?[^\W\d]\w*(?=\(|=(?!=))|\.\w+|\d[\w.]*)"  # a callee, a keyword argument, a member, a number
    r"|(?P<operand>[^\W\d]\w*(?:\.\w+\b(?!\())*)"
    r"|\S"
)
_STRING_PART = re.compile(r"\w+|.", re.DOTALL)
_RESERVED = frozenset([*keyword.kwlist, "nil", "true", "false", "case", "default", "defer", "func", "go", "range"])
_OPERAND = "\0"
_SAYS_NOTHING = frozenset([_OPERAND, *"=:,()[]{}"])
_MOST_TOKENS = 400  # comparing more is slow, and nobody makes so long an edit twice

Shape = tuple[tuple[tuple[str, ...], tuple[str, ...]], ...]  # at each place that differs: what goes, and what comes


def shape_of_edit(before: str, after: str) -> Shape | None:
    """Return None for an edit that only swaps, adds or drops variables, since those are all alike in shape."""
    old, new = _tokens(before), _tokens(after)
    if len(old) + len(new) > _MOST_TOKENS:
        return None
    kept = set(old) & set(new)
    shape = []
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag != "equal":
            gone, come = old[old_start:old_end], new[new_start:new_end]
            shape.append((_anonymous(gone, kept), _anonymous(come, kept)))
    says_something = any(not _SAYS_NOTHING.issuperset(gone + come) for gone, come in shape)
    return tuple(shape) if says_something else None


def _tokens(text: str) -> list[str]:
    """Split code into tokens. A variable with its members is one, and starts with `_OPERAND`."""
    tokens = []
    for found in _TOKEN.finditer(text):
        if found["string"]:  # so that `%v` to `%w` is one edit in any message
            tokens += _STRING_PART.findall(found[0])
        elif found["operand"] and found[0] not in _RESERVED:
            tokens.append(_OPERAND + found[0])
        else:
            tokens.append(found[0])
    return tokens


def _anonymous(tokens: list[str], kept: Collection[str]) -> tuple[str, ...]:
    """Take the variables' names out. A member that only one version has is a part of the edit, and stays."""
    anonymous = []
    for token in tokens:
        if token.startswith(_OPERAND):
            members = "" if token in kept else token.partition(".")[2]
            anonymous.append(_OPERAND + members)
        else:
            anonymous.append(token)
    return tuple(anonymous)

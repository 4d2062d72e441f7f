"""Code as the words that it is made of, in any language. Good for a guess at what an edit does, never for a proof."""

import re
from collections.abc import Iterator

_TOKEN = re.compile(
    r"""\#.*|^\s*//.*|(?<!yield) from \w+$"""  # a comment, and the cause of an exception
    r"""|(?P<prefix>\b[rbfRBF]{1,2})?(?P<quote>\"\"\"|'''|["'`])(?P<text>(?s:\\.|.)*?)(?P=quote)"""
    r"|(?P<word>\d[\w.]*|\w+|[<>=!]=|\(\)|\[:|:\]|&&|\|\||[-+*/%<>!&|^~])",
    re.MULTILINE,
)
_FIELD = re.compile(r"\{(|\d|[A-Za-z_'\"][^{}:]*?)(?:![rs])?\}|%[srd]")
_BINDING = re.compile(
    r"(?:^\s*|\bfor |\bif |\bvar )(\w+(?:, ?\w+)*)(?:: [^=\n]+)? (?::?= |in )|\bas (\w+)|(\w+) :=", re.MULTILINE
)
# These arrange code, and say nothing of what it computes.
_GRAMMAR = frozenset(["if", "elif", "else", "pass", "as", "from", "var", "self", "bool"])
_CONSTANTS = frozenset(["True", "False", "None", "true", "false", "nil"])
_OPERATORS = frozenset(["and", "or", "not", "in", "is"])


def words(text: str) -> Iterator[str]:
    """Names, numbers, operators, and the pieces of strings between their fields, each with a quote before it."""
    for token in _TOKEN.finditer(text):
        if token["quote"]:
            pieces = _FIELD.split(token["text"])
            yield from (f'"{piece}' for piece in pieces[::2] if piece or len(pieces) == 1)
            if "f" in (token["prefix"] or "").lower():
                yield from words(" ".join(filter(None, pieces[1::2])))
        elif token["word"] and token["word"] not in _GRAMMAR:
            yield token["word"]


def is_name(word: str) -> bool:
    return word.isidentifier() and word not in _CONSTANTS and word not in _OPERATORS


def bound_names(text: str) -> set[str]:
    """The variables that it assigns."""
    return {name for found in _BINDING.findall(text) for name in re.findall(r"\w+", " ".join(found))}

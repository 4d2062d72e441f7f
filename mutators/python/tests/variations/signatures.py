"""Gives other signatures to the functions that a test hands to code which inspects them."""

import ast
from collections.abc import Sequence

from mutators.python.tests.variations.hints import Hints

_INSPECTING = ("co_", "signature", "getfullargspec")


def inspects_functions(hints: Hints) -> bool:
    return any(word.startswith(_INSPECTING) for word in hints.function_words)


def is_plain(given: ast.arguments) -> bool:
    """Tell whether there are parameters, and all are required and may be passed either way."""
    return bool(given.args) and not (
        given.posonlyargs or given.kwonlyargs or given.vararg or given.kwarg or given.defaults
    )


def other_signatures(parameters: Sequence[str]) -> dict[str, list[str]]:
    """Return other lists of parameters that bind the same names, each under words for a test's name."""
    *first, last = parameters
    return {
        "keyword_only": [*first, "*", last],
        "optional_keyword": [*first, last, "*", "option=None"],
        "star_args": [*first, f"*{last}"],
        "star_kwargs": [*first, f"**{last}"],
        "more_args": [*first, last, "*args"],
        "more_kwargs": [*first, last, "**kwargs"],
        "positional_only": [*first, last, "/"],
        "optional_parameter": [*first, last, "option=None"],
    }

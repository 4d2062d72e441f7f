"""Gives other signatures to the functions that a test hands to code which inspects them."""

import ast
from collections.abc import Sequence

from mutators.python.tests.variations.code import last_name


def inspects_functions(code: ast.AST) -> bool:
    """Tell whether code reads a function's `__code__`, or asks `inspect` for a signature."""
    nodes = list(ast.walk(code))
    reads = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    calls = {last_name(node) for node in nodes if isinstance(node, ast.Call)}
    return "__code__" in reads or not calls.isdisjoint(["signature", "getfullargspec"])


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

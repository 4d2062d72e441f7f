"""A function's parameters, and how the arguments of a call bind to them."""

import libcst as cst

from mutators.python.syntax.files import File
from mutators.python.syntax.nodes import decorator_names, walk
from mutators.python.syntax.scopes import scope_of


def parameters(function: cst.FunctionDef) -> dict[str, cst.Param]:
    return {node.name.value: node for node in walk(function.params, (cst.Param,)) if type(node) is cst.Param}


def binding(call: cst.Call, file: File, function: cst.FunctionDef) -> tuple[str, ...] | None:
    """The parameter that each plain argument goes to; None if the call does not fit."""
    found = function.params
    positional = [*found.posonly_params, *found.params]
    if type(scope_of(file.source, function)) is cst.ClassDef and "staticmethod" not in decorator_names(function):
        positional = positional[1:]
    count = sum(not argument.keyword and not argument.star for argument in call.args)
    keywords = {argument.keyword.value for argument in call.args if argument.keyword}
    filled = [parameter.name.value for parameter in positional[:count]]
    rest = [*positional[count:], *found.kwonly_params]
    if count > len(positional) and type(found.star_arg) is not cst.Param:
        return None
    if keywords & set(filled) or (keywords - {one.name.value for one in rest} and not found.star_kwarg):
        return None
    missing = any(one.default is None and one.name.value not in keywords for one in rest)
    return None if missing and not any(argument.star for argument in call.args) else tuple(filled)

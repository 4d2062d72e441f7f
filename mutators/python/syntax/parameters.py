"""A function's parameters, and how the arguments of a call bind to them."""

import libcst as cst

from mutators.python.syntax.files import FileVersion
from mutators.python.syntax.nodes import decorator_names, walk
from mutators.python.syntax.scopes import scope_of


def parameters(function: cst.FunctionDef) -> dict[str, cst.Param]:
    return {node.name.value: node for node in walk(function.params, (cst.Param,)) if type(node) is cst.Param}


def bind_arguments(call: cst.Call, file: FileVersion, function: cst.FunctionDef) -> tuple[str, ...] | None:
    """Return the parameter that each positional argument fills, or None if the call does not fit the function."""
    params = function.params
    positional = [*params.posonly_params, *params.params]
    if type(scope_of(file.source, function)) is cst.ClassDef and "staticmethod" not in decorator_names(function):
        positional = positional[1:]
    count = sum(not argument.keyword and not argument.star for argument in call.args)
    keywords = {argument.keyword.value for argument in call.args if argument.keyword}
    filled = [parameter.name.value for parameter in positional[:count]]
    rest = [*positional[count:], *params.kwonly_params]
    if count > len(positional) and type(params.star_arg) is not cst.Param:
        return None
    if keywords & set(filled) or (keywords - {parameter.name.value for parameter in rest} and not params.star_kwarg):
        return None
    missing = any(parameter.default is None and parameter.name.value not in keywords for parameter in rest)
    return None if missing and not any(argument.star for argument in call.args) else tuple(filled)

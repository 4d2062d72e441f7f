"""Term mutants that drop a call or a copy, and leave the value that it passes on."""

from collections.abc import Iterator
from contextlib import suppress

import libcst as cst

from mutators.prose import quote
from mutators.python.mutants.mutation import Mutation
from mutators.python.mutants.terms import SCOPING, is_target
from mutators.python.syntax import splices
from mutators.python.syntax.files import FileVersion
from mutators.python.syntax.nodes import Node, children, dotted, fingerprint, holds, last_name
from mutators.python.syntax.queries import is_literal, positional_arguments, reference
from mutators.python.syntax.source import Source

_CONTAINERS = ("dict", "list", "set", "tuple", "frozenset", "bytearray")
_REORDERINGS = ("sorted", "reversed")
_COPIES = ("copy", "deepcopy")
_VIEWS = ("keys", "values", "items")
_FROM_A_TEMPLATE = ("join", "format", "format_map")  # their receiver is not the value that they work on


def _methods_that_keep_the_type() -> Iterator[str]:
    for kind in (str, set):  # those of bytes, list and dict are among these
        for name in dir(kind):
            if name.startswith("_") or name in _FROM_A_TEMPLATE:
                continue
            for arguments in ((), ("a",), ("a", "b"), (1,)):
                with suppress(TypeError, ValueError, LookupError):
                    if type(getattr(kind("a"), name)(*arguments)) is kind:
                        yield name


_KEEP_THE_TYPE = frozenset(_methods_that_keep_the_type())


def call_terms(file: FileVersion, node: Node) -> Iterator[Mutation]:
    source = file.source
    value = _passed_on(file, node) if type(node) is cst.Call else _copied(source, node)
    if value is None or is_literal(value) or type(source.parent(node)) in (cst.Expr, cst.Await) or holds(node, SCOPING):
        return
    if _rebinds(source.parent(node), value):  # removing the statement is the same edit
        return
    text = splices.parenthesised_if_needed(source.code(value), value, source, node)
    action = f"{quote(source.code(node))} replaced by {quote(text)}"
    span = source.span(node)
    yield Mutation(node, action, splices.replace(source, span, text), span, form="call", removes_node=False)


def _rebinds(statement: Node | None, value: Node) -> bool:
    """Tell whether a statement assigns to the very value that its call passes on, as `text = text.strip()` does."""
    targets = statement.targets if type(statement) is cst.Assign else ()
    return len(targets) == 1 and fingerprint(targets[0].target) == fingerprint(value)


def _passed_on(file: FileVersion, call: cst.Call) -> Node | None:
    name, arguments = last_name(call), positional_arguments(call)
    if any(argument.star for argument in call.args):
        return None
    if type(call.func) is cst.Attribute and not _is_a_namespace(file, call.func.value):
        is_builtin_method = name in _KEEP_THE_TYPE and not (name in _COPIES and arguments)
        return call.func.value if is_builtin_method else None
    if reference(call.func) in (*_COPIES, "copy.copy", "copy.deepcopy"):
        return arguments[0] if len(arguments) == 1 else None
    if len(arguments) != 1 or type(call.func) is not cst.Name or name in file.names:
        return None
    if name == "abs":
        return arguments[0]
    if name in _REORDERINGS:
        return None if _needs_the_type(file.source, call) and not reference(arguments[0]) else arguments[0]
    is_copy = name in _CONTAINERS and len(call.args) == 1 and _may_be_a_copy(file.source, call, arguments[0])
    return arguments[0] if is_copy else None


def _is_a_namespace(file: FileVersion, receiver: Node) -> bool:
    """Whether the receiver only says where the function is, as in `os.replace`, `str.lower` and `self.copy`."""
    imported = file.imports.get(reference(receiver))
    is_module = imported is not None and not imported.member
    return is_module or dotted(receiver) in ("self", "cls", "super", "str", "bytes", "copy")


def _copied(source: Source, node: Node) -> Node | None:
    """Return the `x` of `x[:]`, `[*x]` or `{**x}`."""
    parts = children(node)
    if type(node) is cst.Subscript and len(node.slice) == 1:
        index = node.slice[0].slice
        is_whole = type(index) is cst.Slice and not children(index)
        return node.value if is_whole and not is_target(source, node) else None
    if type(node) in (cst.List, cst.Tuple, cst.Set, cst.Dict) and len(parts) == 1:
        only = parts[0]
        if isinstance(only, cst.StarredElement | cst.StarredDictElement) and not is_target(source, node):
            return only.value if _may_be_a_copy(source, node, only.value) else None
    return None


def _may_be_a_copy(source: Source, container: Node, value: Node) -> bool:
    """Whether a new container may only protect the value. Without one that converts it, code can only crash."""
    user = source.parent(container)
    if type(value) is cst.Call:
        return last_name(value) in _VIEWS and type(user) in (cst.For, cst.CompFor)
    if _needs_the_type(source, container):
        return False
    return type(value) in (cst.Name, cst.Attribute, cst.Subscript, cst.BooleanOperation)


def _needs_the_type(source: Source, container: Node) -> bool:
    return type(source.parent(container)) in (cst.BinaryOperation, cst.Attribute, cst.Subscript)

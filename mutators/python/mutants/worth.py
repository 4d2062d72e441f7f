"""Mutants that can show nothing: they repeat a term, only change wording, or crash whatever the tests check."""

import builtins
import re
import sys

import libcst as cst

from mutators.python.decisions import is_condition
from mutators.python.mutants.mutation import Mutation
from mutators.python.mutants.terms import would_end_anyway
from mutators.python.syntax.files import FileVersion, defined_name
from mutators.python.syntax.hints import is_bare_annotation, is_hint
from mutators.python.syntax.nodes import (
    IMPORTS,
    STRINGS,
    Node,
    dotted,
    is_filler,
    is_stub,
    last_name,
    returns_nothing,
    statements,
    without_cast,
)
from mutators.python.syntax.parameters import bind_arguments
from mutators.python.syntax.queries import first_name, reference
from mutators.python.syntax.scopes import enclosing, scope_of
from mutators.python.syntax.source import Source

_LISTS_OF_NAMES = ("__all__", "__lazy_modules__", "__slots__", "__match_args__")
_BUILTIN_METHODS = frozenset(name for kind in (str, bytes, list, dict, set) for name in dir(kind))
_TAKE_NO_WORDS = ("strip", "lstrip", "rstrip", "encode", "decode", "open", "getattr", "setattr")
_OPTIONAL_LAST = ("round", "int", "enumerate", "sum", "next", "getattr", "get", "pop", "split", "rsplit")
_BOUNDARIES = (cst.LessThan, cst.LessThanEqual, cst.GreaterThan, cst.GreaterThanEqual)
_NEGATABLE = (cst.Equal, cst.NotEqual, cst.In, cst.NotIn, cst.Is, cst.IsNot)
_TWO_WORDS = re.compile(r"[^\W\d_]{2},? [^\W\d_]{2}")


def is_barren(source: Source, node: Node) -> bool:
    """Whether the node only declares something. An `assert` does too, as no test can make it false."""
    parent = source.parent(node)
    if is_filler(node) or is_hint(node) or is_bare_annotation(node):
        return True
    if type(node) in (*IMPORTS, cst.Assert) or defined_name(node) in _LISTS_OF_NAMES:
        return True
    if type(node) is cst.FunctionDef:
        return is_stub(node)
    if type(node) is cst.Arg and type(parent) is cst.Call and without_cast(parent) is not parent:
        return node is parent.args[0]
    if type(node) is cst.Arg:
        return type(parent) is cst.ClassDef and not node.keyword
    return type(node) is cst.Try and all(type(inner) in IMPORTS for inner in statements(node.body))


def is_worthless_term(file: FileVersion, term: Mutation) -> bool:
    node, source = term.node, file.source
    parent = source.parent(node)
    if type(node) is cst.Arg and type(parent) is cst.Call:
        return _is_required(file, parent, node)
    if type(node) is not cst.Else:
        return False
    if type(parent) is cst.If and last_name(parent.test) == "TYPE_CHECKING":
        return True
    body = statements(node.body)
    return len(body) == 1 and returns_nothing(body[0]) and would_end_anyway(source, body[0])


def is_worthless_operator(file: FileVersion, old: Node, new: Node | None) -> bool:
    source = file.source
    parent = source.parent(old)
    call = source.parent(parent) if type(parent) is cst.Arg else None
    if new is None:
        return not (type(old) is cst.Arg and type(parent) is cst.Call and _is_optional(file, parent, old))
    if type(parent) is cst.Arg and type(call) is cst.Call and dotted(new) == "None":
        return not _is_an_option_passed_on(file, call, parent)
    if isinstance(old, cst.BaseNumber | cst.BaseString) and _is_a_named_constant(source, old):
        return True
    if type(old) in STRINGS:
        takes_no_words = last_name(call) in _TAKE_NO_WORDS or dotted(getattr(parent, "keyword", None)) == "encoding"
        is_continued = type(parent) is cst.ConcatenatedString and old is not parent.left
        return takes_no_words or is_continued or _is_entry(source, old) or bool(_TWO_WORDS.search(source.code(old)))
    if isinstance(parent, cst.BinaryOperation) and old is parent.operator:
        return _is_sequence(parent)
    if isinstance(parent, cst.AugAssign) and old is parent.operator:
        return _is_sequence(parent.value)
    if type(old) is cst.Break:
        return _ends_the_function(source, old)
    return _repeats_a_term(source, old) or _is_negative_number(old)


def _repeats_a_term(source: Source, old: Node) -> bool:
    """Whether a test that kills the removal of a branch or an operand, or a moved boundary, kills this mutant too."""
    if type(old) in (*_BOUNDARIES, cst.And, cst.Or):
        return True
    if type(old) in _NEGATABLE:
        old = enclosing(source, old, cst.Comparison) or old
    elif type(old) is not cst.UnaryOperation or type(old.operator) is not cst.Not:
        return False
    return type(source.parent(old)) is cst.BooleanOperation or is_condition(source, old)


def _is_an_option_passed_on(file: FileVersion, call: cst.Call, argument: cst.Arg) -> bool:
    """Whether `None` in its place may go unnoticed. For what a call works on, or in a standard call, it crashes."""
    if argument is call.args[0] or argument.keyword or reference(argument.value) in ("", "True", "False"):
        return False
    if without_cast(call) is not call:
        return False
    name = dotted(call.func)
    if imported := file.imports.get(first_name(name)):
        return first_name(imported.module) not in sys.stdlib_module_names
    if type(call.func) is cst.Name:
        return name in file.names or not hasattr(builtins, name)
    return last_name(call) not in _BUILTIN_METHODS


def _is_a_named_constant(source: Source, value: Node) -> bool:
    """Whether it is the whole value of a constant, whose new value is incidental wherever it shows."""
    parent = source.parent(value)
    return isinstance(parent, cst.Assign | cst.AnnAssign) and type(scope_of(source, parent)) is cst.Module


def _is_sequence(node: Node) -> bool:
    """Strings and lists can be neither subtracted nor divided."""
    if type(node) is cst.BinaryOperation:
        return _is_sequence(node.left) or _is_sequence(node.right)
    return type(node) in (*STRINGS, cst.List, cst.Tuple, cst.ListComp)


def _is_negative_number(node: Node) -> bool:
    """`-1` has `-2` already, and `+1` for it would say no more."""
    return type(node) is cst.UnaryOperation and isinstance(node.expression, cst.BaseNumber)


def _is_entry(source: Source, string: Node) -> bool:
    """A key, or a member of a set: spoiling it is much the same as the term that removes it."""
    parent = source.parent(string)
    if type(parent) is cst.DictElement:
        return string is parent.key
    return type(parent) is cst.Element and type(source.parent(parent)) in (cst.Set, cst.List)


def _ends_the_function(source: Source, jump: Node) -> bool:
    """Whether `return` for this `break` is the same, or does not compile."""
    function = enclosing(source, jump, cst.FunctionDef)
    loop = next(outer for outer in source.ancestors(jump) if type(outer) in (cst.For, cst.While, cst.Module))
    return function is None or statements(function.body)[-1] is loop


def _callee(file: FileVersion, call: cst.Call) -> cst.FunctionDef | None:
    """The function that is called, if this file plainly defines it."""
    name = dotted(call.func)
    if name.startswith(("self.", "cls.")) and (owner := enclosing(file.source, call, cst.ClassDef)):
        name = f"{owner.name.value}.{name.partition('.')[2]}"
    found = file.definitions.get(f"{name}.__init__") or file.definitions.get(name)
    return found if type(found) is cst.FunctionDef and type(call.func) is not cst.Call else None


def _is_required(file: FileVersion, call: cst.Call, argument: cst.Arg) -> bool:
    if type(call.func) is cst.Attribute and call.func.attr.value == "format":
        return True
    callee = _callee(file, call)
    if callee is None or bind_arguments(call, file, callee) is None:
        return False
    return (
        bind_arguments(call.with_changes(args=[other for other in call.args if other is not argument]), file, callee)
        is None
    )


def _is_optional(file: FileVersion, call: cst.Call, argument: cst.Arg) -> bool:
    """Whether the call is known to work, and to work otherwise, without this positional argument."""
    if argument is not call.args[-1] or argument.keyword or argument.star or dotted(argument.value) == "None":
        return False
    return not _is_required(file, call, argument) if _callee(file, call) else last_name(call) in _OPTIONAL_LAST

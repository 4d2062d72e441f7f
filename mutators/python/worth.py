"""Mutants that are not worth a run: plainly equivalent, of no interest, or able only to crash."""

import builtins

import libcst as cst

from mutators.python.files import File, defined_name
from mutators.python.hints import defines_a_type, is_bare_annotation, is_hint
from mutators.python.scopes import enclosing
from mutators.python.signatures import binding, parameters
from mutators.python.source import Source
from mutators.python.syntax import (
    IMPORTS,
    STRINGS,
    Node,
    children,
    decorator_names,
    dotted,
    fingerprint,
    is_filler,
    last_name,
    statements,
    without_cast,
)
from mutators.python.terms import Candidate

_TUNING = ("maxsize", "buffering", "chunk_size", "chunksize", "slots", "repr", "metavar", "description", "doc", "help")
_BUILTIN_NAMES = frozenset(dir(builtins))
_BUILTIN_METHODS = frozenset(name for kind in (str, bytes, list, dict, set) for name in dir(kind))
_STRICT_MODULES = ("re", "os", "math", "json", "itertools", "functools", "operator", "struct", "copy", "datetime")
_OPTIONAL_LAST = ("round", "int", "enumerate", "sum", "next", "getattr", "get", "pop", "split", "rsplit")
_KNOWN_DEFAULTS = {("reverse", "False"), ("strict", "False"), ("exist_ok", "False"), ("key", "None"), ("start", "0")}


def is_barren(source: Source, node: Node) -> bool:
    """Whether nothing in the node is worth a mutant."""
    parent = source.parent(node)
    if is_filler(node) or is_hint(node) or is_bare_annotation(node) or defines_a_type(node):
        return True
    if type(node) in (*IMPORTS, cst.Assert) or defined_name(node) in ("__slots__", "__match_args__"):
        return True
    if type(node) is cst.FunctionDef:
        return _is_stub(node)
    if type(node) is cst.Arg and type(parent) is cst.Call and without_cast(parent) is not parent:
        return node is parent.args[0]
    if type(node) is cst.Arg:
        return dotted(node.keyword) in _TUNING or (type(parent) is cst.ClassDef and not node.keyword)
    return type(node) is cst.Try and all(type(inner) in IMPORTS for inner in statements(node.body))


def _is_stub(function: cst.FunctionDef) -> bool:
    body = statements(function.body)
    only_refuses = len(body) == 1 and type(body[0]) is cst.Raise and last_name(body[0].exc) == "NotImplementedError"
    return not body or only_refuses or ("abstractmethod" in decorator_names(function) and len(body) == 1)


def is_worthless_term(file: File, term: Candidate) -> bool:
    node, source = term.node, file.source
    parent = source.parent(node)
    if type(node) is cst.Arg and type(parent) is cst.Call:
        return _is_required(file, parent, node) or _repeats_the_default(file, parent, node)
    if type(node) is cst.Comparison:
        return _is_clamp(source, node)
    if type(node) is cst.Else:
        body = statements(node.body)
        return len(body) == 1 and type(body[0]) is cst.Return and dotted(body[0].value) == "None"
    return False


def is_worthless_operator(file: File, old: Node, new: Node | None) -> bool:
    source = file.source
    parent = source.parent(old)
    argument = old if type(old) is cst.Arg else parent
    call = source.parent(argument) if type(argument) is cst.Arg else None
    if type(argument) is cst.Arg and type(call) is cst.Call:
        if new is None:
            return bool(argument.keyword or argument.star) or not _is_optional(file, call, argument)
        if dotted(new) == "None":
            return bool(argument.keyword) or (not children(old) and type(old) is not cst.Name) or _rejects_none(call)
        if type(old) in STRINGS:
            return (
                last_name(call) in ("strip", "lstrip", "rstrip", "encode", "decode")
                or dotted(argument.keyword) == "encoding"
            )
    if type(old) in STRINGS and dotted(new) != "None":
        return (type(parent) is cst.ConcatenatedString and old is not parent.left) or _is_entry(source, old)
    if (
        isinstance(parent, cst.Assign | cst.AnnAssign)
        and old is parent.value
        and type(new) in (cst.Name, cst.SimpleString)
    ):
        # `None` for `False` is as false, and "" for `None` too; `None` for a pair cannot be unpacked.
        unpacks = type(parent) is cst.Assign and type(parent.targets[0].target) is cst.Tuple
        return dotted(old) == "None" or (
            dotted(new) == "None" and (unpacks or (not children(old) and dotted(old) in ("", "True", "False")))
        )
    if isinstance(parent, cst.BinaryOperation) and old is parent.operator:
        return type(parent.left) in (*STRINGS, cst.List, cst.Tuple) or type(parent.right) in (*STRINGS, cst.List)
    if isinstance(parent, cst.ComparisonTarget) and old is parent.operator:
        return type(old) in (cst.LessThan, cst.LessThanEqual, cst.GreaterThan, cst.GreaterThanEqual)  # a term
    if type(old) is cst.Break:
        return _ends_the_function(source, old)
    return type(old) is cst.UnaryOperation and isinstance(enclosing(source, old, cst.MatchValue), cst.MatchValue)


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


def _callee(file: File, call: cst.Call) -> cst.FunctionDef | None:
    """The function that is called, if this file plainly defines it."""
    name = dotted(call.func)
    if name.startswith(("self.", "cls.")) and (owner := enclosing(file.source, call, cst.ClassDef)):
        name = f"{owner.name.value}.{name.partition('.')[2]}"
    found = file.definitions.get(f"{name}.__init__") or file.definitions.get(name)
    return found if type(found) is cst.FunctionDef and type(call.func) is not cst.Call else None


def _is_required(file: File, call: cst.Call, argument: cst.Arg) -> bool:
    if type(call.func) is cst.Attribute and call.func.attr.value == "format":
        return True
    callee = _callee(file, call)
    if callee is None or binding(call, file, callee) is None:
        return False
    return (
        binding(call.with_changes(args=[other for other in call.args if other is not argument]), file, callee) is None
    )


def _is_optional(file: File, call: cst.Call, argument: cst.Arg) -> bool:
    """Whether the call is known to work, and to work otherwise, without this positional argument."""
    if argument is not call.args[-1] or dotted(argument.value) == "None":
        return False
    return not _is_required(file, call, argument) if _callee(file, call) else last_name(call) in _OPTIONAL_LAST


def _repeats_the_default(file: File, call: cst.Call, argument: cst.Arg) -> bool:
    keyword = dotted(argument.keyword)
    if callee := _callee(file, call):
        parameter = parameters(callee).get(keyword)
        default = parameter.default if parameter else None
        return default is not None and fingerprint(default) == fingerprint(argument.value)
    text = file.source.code(argument.value).strip("'\"").lower()
    is_utf8 = keyword == "encoding" and text in ("utf-8", "utf8")  # the default on any machine that runs the tests
    return is_utf8 or (keyword, file.source.code(argument.value)) in _KNOWN_DEFAULTS


def _rejects_none(call: cst.Call) -> bool:
    name = dotted(call.func)
    if type(call.func) is cst.Name:
        return name in _BUILTIN_NAMES or name == "cast"
    is_store = last_name(call) in ("append", "add", "insert", "setdefault")
    return not is_store and (
        last_name(call) in (*_BUILTIN_METHODS, "cast") or name.partition(".")[0] in _STRICT_MODULES
    )


def _is_clamp(source: Source, test: cst.Comparison) -> bool:
    """`if x > most: x = most` and `a if a > b else b` do the same on either side of the boundary."""
    sides = {fingerprint(test.left), fingerprint(test.comparisons[0].comparator)}
    user = source.parent(test)
    if type(user) is cst.IfExp:
        return {fingerprint(user.body), fingerprint(user.orelse)} == sides
    body = statements(user.body) if type(user) is cst.If and not user.orelse else []
    if len(body) == 1 and type(body[0]) is cst.Assign:
        return {fingerprint(body[0].targets[0].target), fingerprint(body[0].value)} == sides
    return False

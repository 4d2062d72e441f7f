"""Mutants that are not worth a run: plainly equivalent, of no interest, or able only to crash."""

import builtins

import libcst as cst

from mutators.python.mutants.mutation import Mutation
from mutators.python.mutants.terms import would_end_anyway
from mutators.python.syntax.files import FileVersion, defined_name
from mutators.python.syntax.hints import is_bare_annotation, is_hint
from mutators.python.syntax.nodes import (
    COMPREHENSIONS,
    IMPORTS,
    STRINGS,
    Node,
    dotted,
    fingerprint,
    is_filler,
    is_stub,
    last_name,
    returns_nothing,
    statements,
    without_cast,
)
from mutators.python.syntax.parameters import bind_arguments, parameters
from mutators.python.syntax.scopes import enclosing
from mutators.python.syntax.source import Source

_TUNING = ("maxsize", "buffering", "chunk_size", "chunksize", "slots", "repr", "metavar", "description", "doc", "help")
_BUILTIN_NAMES = frozenset(dir(builtins))
_BUILTIN_METHODS = frozenset(name for kind in (str, bytes, list, dict, set) for name in dir(kind))
_STRICT_MODULES = ("re", "os", "math", "json", "itertools", "functools", "operator", "struct", "copy", "datetime")
_TAKE_NO_WORDS = ("strip", "lstrip", "rstrip", "encode", "decode", "open", "getattr", "setattr")
_CONTAINERS = ("list", "dict", "set", "tuple", "frozenset", "sorted", "compile", "defaultdict", "deque", "Counter")
_OPTIONAL_LAST = ("round", "int", "enumerate", "sum", "next", "getattr", "get", "pop", "split", "rsplit")
_END_THAT_IS_KEPT = {"split": "0", "rsplit": "-1", "most_common": "0"}
_SMALLEST_SETTING = 10
_KNOWN_DEFAULTS = {("reverse", "False"), ("strict", "False"), ("exist_ok", "False"), ("key", "None"), ("start", "0")}


def is_barren(source: Source, node: Node) -> bool:
    """Whether nothing in the node is worth a mutant."""
    parent = source.parent(node)
    if is_filler(node) or is_hint(node) or is_bare_annotation(node):
        return True
    if type(node) in (*IMPORTS, cst.Assert) or defined_name(node) in ("__slots__", "__match_args__"):
        return True
    if type(node) is cst.FunctionDef:
        return is_stub(node)
    if type(node) is cst.Arg and type(parent) is cst.Call and without_cast(parent) is not parent:
        return node is parent.args[0]
    if type(node) is cst.Arg:
        return dotted(node.keyword) in _TUNING or (type(parent) is cst.ClassDef and not node.keyword)
    return type(node) is cst.Try and all(type(inner) in IMPORTS for inner in statements(node.body))


def is_worthless_term(file: FileVersion, term: Mutation) -> bool:
    node, source = term.node, file.source
    parent = source.parent(node)
    if any(type(branch) is cst.If and last_name(branch.test) == "TYPE_CHECKING" for branch in (node, parent)):
        return True
    if type(node) is cst.Arg and type(parent) is cst.Call:
        return (
            _is_required(file, parent, node)
            or _repeats_the_default(file, parent, node)
            or _only_saves_work(source, node)
        )
    if type(node) is cst.Comparison:
        return _is_clamp(source, node)
    if type(node) is cst.Else:
        body = statements(node.body)
        return len(body) == 1 and returns_nothing(body[0]) and would_end_anyway(source, body[0])
    return False


def is_worthless_operator(file: FileVersion, old: Node, new: Node | None) -> bool:
    source = file.source
    parent = source.parent(old)
    if _only_saves_work(source, old if type(old) is cst.Arg else parent) or _is_a_setting(source, old):
        return True
    if new is None:
        return not (type(old) is cst.Arg and type(parent) is cst.Call and _is_optional(file, parent, old))
    if isinstance(parent, cst.Assign | cst.AnnAssign) and old is parent.value and _is_blank(old, new):
        return _is_plainly_needed(parent, old)
    if type(parent) is cst.Arg and type(call := source.parent(parent)) is cst.Call:
        if dotted(new) == "None":
            return bool(parent.keyword) or _has_own_operator(old) or _rejects_none(call)
        if type(old) in STRINGS:
            return last_name(call) in _TAKE_NO_WORDS or dotted(parent.keyword) == "encoding"
    if type(old) in STRINGS:
        return (type(parent) is cst.ConcatenatedString and old is not parent.left) or _is_entry(source, old)
    if isinstance(parent, cst.BinaryOperation) and old is parent.operator:
        return _is_sequence(parent)
    if isinstance(parent, cst.AugAssign) and old is parent.operator:
        return _is_sequence(parent.value)
    if type(old) is cst.Break:
        return _ends_the_function(source, old)
    is_boundary = type(old) in (cst.LessThan, cst.LessThanEqual, cst.GreaterThan, cst.GreaterThanEqual)  # a term
    return is_boundary or _is_negative_number(old)


def _only_saves_work(source: Source, argument: Node | None) -> bool:
    """The count in `text.split(",", 1)[0]`, where the one piece that is kept is the same without it."""
    call = source.parent(argument) if type(argument) is cst.Arg else None
    if (
        type(argument) is not cst.Arg
        or type(call) is not cst.Call
        or type(user := source.parent(call)) is not cst.Subscript
    ):
        return False
    is_count = argument is call.args[-1] and type(argument.value) is cst.Integer
    return is_count and source.code(user.slice[0]) == _END_THAT_IS_KEPT.get(last_name(call))


def _is_a_setting(source: Source, number: Node) -> bool:
    """A default or a constant such as 160, which a test could hold only by repeating it."""
    parent = source.parent(number)
    is_constant = isinstance(parent, cst.Assign | cst.AnnAssign) and enclosing(source, parent, cst.FunctionDef) is None
    is_large = isinstance(number, cst.Integer | cst.Float) and number.evaluated_value >= _SMALLEST_SETTING
    return is_large and (is_constant or type(parent) is cst.Param)


def _is_blank(old: Node, new: Node) -> bool:
    return "None" in (dotted(old), dotted(new))


def _has_own_operator(node: Node) -> bool:
    """A finer mutant says more about it than `None` in its place."""
    kinds = (cst.SimpleString, cst.Integer, cst.Float, cst.BinaryOperation, cst.BooleanOperation, cst.IfExp)
    return type(node) in kinds or dotted(node) in ("True", "False")


def _is_plainly_needed(assignment: cst.Assign | cst.AnnAssign, value: Node) -> bool:
    """`None` for a container or a pair can only crash; "" for `None` is as false as before."""
    unpacks = type(assignment) is cst.Assign and type(assignment.targets[0].target) is cst.Tuple
    is_container = type(value) in (*COMPREHENSIONS, cst.List, cst.Dict, cst.Set, cst.Tuple) or (
        type(value) is cst.Call and last_name(value) in _CONTAINERS
    )
    return unpacks or dotted(value) == "None" or _has_own_operator(value) or is_container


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


def _repeats_the_default(file: FileVersion, call: cst.Call, argument: cst.Arg) -> bool:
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

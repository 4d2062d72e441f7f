"""Facts about the tree without its formatting: children, statements, names, and a fingerprint of a node's meaning."""

import ast
import builtins
import dataclasses
import warnings
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any

import libcst as cst

Node = cst.CSTNode
DEFINITIONS = (cst.FunctionDef, cst.ClassDef)
IMPORTS = (cst.Import, cst.ImportFrom, cst.LazyImport, cst.LazyImportFrom)
BLOCKS = (cst.Module, cst.IndentedBlock, cst.SimpleStatementSuite)
JUMPS = (cst.Return, cst.Raise, cst.Break, cst.Continue)
STRINGS = (cst.SimpleString, cst.ConcatenatedString, cst.FormattedString, cst.TemplatedString)
COMPREHENSIONS = (cst.ListComp, cst.SetComp, cst.DictComp, cst.GeneratorExp)

_LAYOUT = frozenset(
    [
        *("lpar", "rpar", "lbracket", "rbracket", "lbrace", "rbrace", "comma", "semicolon", "dot", "separator"),
        *("colon", "first_colon", "second_colon", "equal", "trailing_comma", "indent", "start", "end"),
        *("header", "footer", "leading_lines", "lines_after_decorators"),
        *("encoding", "default_indent", "default_newline", "has_trailing_newline"),
    ]
)
_WRAPPERS = (cst.Expr, cst.Arg, cst.Element, cst.AssignTarget, cst.Attribute, cst.SimpleStatementLine, *BLOCKS)
_HINTS = frozenset(["annotation", "returns", "type_parameters"])


@cache
def fields(kind: type[Node]) -> tuple[str, ...]:
    """Return the fields of a node's class that are neither layout nor type hints."""
    names = (field.name for field in dataclasses.fields(kind))
    return tuple(name for name in names if name not in _LAYOUT | _HINTS and "whitespace" not in name)


def children(node: Node) -> list[Node]:
    """Return the children without whitespace, punctuation or type hints. It is far quicker than `node.children`."""
    found: list[Node] = []
    for name in fields(type(node)):
        value = getattr(node, name)
        if type(value) in (tuple, list):
            found += value
        elif hasattr(value, "_codegen"):  # isinstance is slow on libcst's abstract classes
            found.append(value)
    return found


def walk(node: Node, stop_at: tuple[type[Node], ...] = ()) -> Iterator[Node]:
    """Yield the node and all below it, parents first. Descendants of a type in `stop_at` are not entered."""
    stack = [node]
    while stack:
        current = stack.pop()
        yield current
        if current is node or type(current) not in stop_at:
            stack += reversed(children(current))


def depth(node: Node) -> int:
    level, count = children(node), 0
    while level:
        level = [child for parent in level for child in children(parent)]
        count += 1
    return count


def members(block: Node) -> list[Node]:
    """Return every statement of a module or block. The line `a; b` gives two."""
    found: list[Node] = []
    for line in children(block):
        found += line.body if type(line) is cst.SimpleStatementLine else [line]
    return found


def statements(block: Node) -> list[Node]:
    """Return the statements of a block that do something: no docstring, `pass` or `...`."""
    return [member for member in members(block) if not is_filler(member)]


def is_filler(node: Node) -> bool:
    if type(node) is cst.Expr:
        return type(node.value) in (cst.SimpleString, cst.ConcatenatedString, cst.Ellipsis)
    return type(node) is cst.Pass


def returns_nothing(node: Node) -> bool:
    return type(node) is cst.Return and (
        node.value is None or (type(node.value) is cst.Name and node.value.value == "None")
    )


def dotted(node: Node | None) -> str:
    """Spell a chain of attributes as `a.b.c`. Calls and subscripts are skipped, so `a().b[0].c` gives the same."""
    if isinstance(node, cst.Attribute):
        return f"{dotted(node.value)}.{node.attr.value}"
    if isinstance(node, cst.Call):
        return dotted(node.func)
    if isinstance(node, cst.Subscript):
        return dotted(node.value)
    return node.value if isinstance(node, cst.Name) else ""


def last_name(node: Node | None) -> str:
    return dotted(node).rpartition(".")[2]


def operands(node: cst.BooleanOperation) -> list[Node]:
    """Flatten a chain of one operator: `a and b and c` gives `a`, `b` and `c`."""
    left = node.left
    if isinstance(left, cst.BooleanOperation) and type(left.operator) is type(node.operator) and not left.lpar:
        return [*operands(left), node.right]
    return [left, node.right]


def decorator_names(node: Node) -> list[str]:
    return [last_name(decorator.decorator) for decorator in getattr(node, "decorators", ())]


def holds(node: Node, kinds: tuple[type[Node], ...]) -> bool:
    """Whether the node holds a node of one of these kinds, outside the functions that it defines."""
    functions = (cst.FunctionDef, cst.Lambda)
    return type(node) not in functions and any(type(inner) in kinds for inner in walk(node, functions))


@lru_cache(maxsize=1 << 10)
def tokens(node: Node) -> list[str]:
    """List the names, literals and kinds of node in a piece of code, to measure how like another it is."""
    found = []
    for inner in walk(node):
        if type(inner) not in _WRAPPERS:
            value = getattr(inner, "value", None)
            found.append(value if isinstance(value, str) else type(inner).__name__)
    return found


def without_cast(node: Node) -> Node:
    while type(node) is cst.Call and len(node.args) == 2 and _is_typing_cast(node):
        node = node.args[1].value
    return node


def _is_typing_cast(call: cst.Call) -> bool:
    """Whether this is typing's `cast`, and not that of ctypes or SQLAlchemy, which takes its value first."""
    if dotted(call.func).lstrip("_") not in ("cast", "typing.cast", "t.cast", "tp.cast", "typing_extensions.cast"):
        return False
    first = call.args[0].value
    name = last_name(first)
    return type(first) not in (cst.Name, cst.Attribute, cst.Call) or not name.islower() or hasattr(builtins, name)


@lru_cache(maxsize=1 << 17)
def fingerprint(node: Node) -> int:
    """Hash a node, ignoring layout, comments, quotes, parentheses, docstrings and type hints.

    Fingerprints can be compared only within one process.
    """
    node = without_cast(node)
    if type(node) is cst.Name:
        return hash(node.value)
    if type(node) in STRINGS:
        return hash((_string_kind(node), *_string_pieces(node)))
    if type(node) in (cst.Integer, cst.Float, cst.Imaginary):
        return hash(("number", _normalised_number(getattr(node, "value", "").lower())))
    if type(node) in BLOCKS:
        return hash(("block", *map(fingerprint, statements(node))))
    if type(node) is cst.AnnAssign and node.value:
        return hash(("Assign", (hash(("AssignTarget", fingerprint(node.target))),), fingerprint(node.value)))
    if type(node) is cst.Else and [type(only) for only in statements(node.body)] == [cst.If]:
        return fingerprint(statements(node.body)[0])
    if type(node) is cst.UnaryOperation and (plain := _as_negated_comparison(node)):
        return fingerprint(plain)
    if type(node) is cst.Set:
        return hash(("Set", *sorted(map(fingerprint, node.elements))))
    if type(node) is cst.Call:
        return hash(("Call", fingerprint(node.func), *map(fingerprint, _sorted_arguments(node))))
    return hash((type(node).__name__, *(field_fingerprint(getattr(node, name)) for name in fields(type(node)))))


def _as_negated_comparison(node: cst.UnaryOperation) -> Node | None:
    """Rewrite `not a in b` as `a not in b`, and likewise for `is`. Anything else gives None."""
    inner = node.expression
    if type(node.operator) is not cst.Not or type(inner) is not cst.Comparison or len(inner.comparisons) > 1:
        return None
    opposite = {cst.In: cst.NotIn, cst.Is: cst.IsNot}.get(type(inner.comparisons[0].operator))
    return opposite and inner.with_changes(comparisons=[inner.comparisons[0].with_changes(operator=opposite())])


def _sorted_arguments(call: cst.Call) -> Sequence[cst.Arg]:
    """Sort the arguments by keyword, since their order means nothing unless they fill a dictionary."""
    if len(call.args) < 2 or last_name(call.func) in ("dict", "OrderedDict", "defaultdict"):
        return call.args
    return sorted(call.args, key=lambda argument: dotted(argument.keyword))


def field_fingerprint(value: Any) -> object:
    """Fingerprint whatever a field holds: a node, a sequence of nodes, or text."""
    if type(value) in (tuple, list):
        return tuple(map(fingerprint, value))
    if hasattr(value, "_codegen"):
        return fingerprint(value)
    return value if isinstance(value, str) and value else None


def _string_kind(node: Node) -> str:
    first = node.left if isinstance(node, cst.ConcatenatedString) else node
    return "string " + getattr(first, "prefix", "").strip("rfu")


def _string_pieces(node: Node) -> list[object]:
    """Return a string's text and its fields in turn, however the text is quoted or split."""
    pieces: list[object] = []
    for piece in _raw_pieces(node):
        if isinstance(piece, str) and pieces and isinstance(pieces[-1], str):
            pieces[-1] += piece
        elif piece != "":
            pieces.append(piece)
    return pieces


def _raw_pieces(node: Node) -> Iterator[object]:
    while isinstance(node, cst.ConcatenatedString):
        yield from _raw_pieces(node.left)
        node = node.right
    if isinstance(node, cst.SimpleString):
        yield _unescaped(node.raw_value, node.prefix)
    elif isinstance(node, cst.FormattedString | cst.TemplatedString):
        parts: Sequence[Node] = node.parts
        for part in parts:
            if isinstance(part, cst.FormattedStringText | cst.TemplatedStringText):
                yield _unescaped(part.value.replace("{{", "{").replace("}}", "}"), node.prefix)
            else:
                yield fingerprint(part), bool(getattr(part, "equal", None))


def _unescaped(raw: str, prefix: str) -> str:
    text = raw.replace("\r\n", "\n").replace("\r", "\n")
    if "r" not in prefix and "\\" in text:
        with warnings.catch_warnings(action="ignore"):  # of unknown escapes
            text = text.encode("latin-1", "backslashreplace").decode("unicode_escape", "backslashreplace")
    return text


def _normalised_number(number: str) -> str:
    value = ast.literal_eval(number) if len(number) < 100 else number
    return repr(value)


def is_stub(function: cst.FunctionDef) -> bool:
    """Whether the function is empty, abstract, or only raises `NotImplementedError`."""
    body = statements(function.body)
    only_refuses = len(body) == 1 and type(body[0]) is cst.Raise and last_name(body[0].exc) == "NotImplementedError"
    return not body or only_refuses or ("abstractmethod" in decorator_names(function) and len(body) == 1)

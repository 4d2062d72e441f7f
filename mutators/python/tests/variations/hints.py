"""Collects the values and names that an edit may hang on, from its own lines outwards."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from mutators.examples import Target
from mutators.python.tests.variations.code import FUNCTIONS, Code, File, Function, evaluate, last_name
from mutators.python.tests.variations.patterns import is_pattern, matches
from mutators.python.tests.variations.signatures import inspects_functions

_MOST_NUMBERS, _MOST_TEXTS, _LONGEST_TEXT, _MOST_SPACES = 8, 20, 40, 2
_MOST_RELATED = 6
_LARGEST = 1e30


@dataclass(frozen=True)
class Hints:
    numbers: tuple[float, ...] = ()
    texts: tuple[str, ...] = ()
    words: tuple[str, ...] = ()  # the names in the edit, and then in the conditions and assignments that lead to it
    function_words: frozenset[str] = frozenset()  # those in the whole function
    edited_texts: tuple[str, ...] = ()  # those that only one side of the edit has
    keywords: tuple[tuple[str, str, str], ...] = ()  # name, default and annotation of the parameters that lead there
    inspects_functions: bool = False


def enclosing(file: File, target: Target) -> list[ast.ClassDef | Function]:
    """Return the definitions around a target, the outermost first."""
    names, line = target.function.split("."), target.lines.first

    def around(parent: ast.AST) -> Iterator[ast.ClassDef | Function]:
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, ast.stmt | ast.excepthandler):
                first = min(own.lineno for own in (node, *getattr(node, "decorator_list", ())))
                if first <= line <= (node.end_lineno or 0):
                    if isinstance(node, (*FUNCTIONS, ast.ClassDef)) and node.name in names:
                        yield node
                    yield from around(node)

    return list(around(file.tree))


def read_hints(file: File, target: Target, imported: Callable[[str], File | None]) -> Hints:
    """`imported` gives the file of the project from which this one takes a name."""
    chain = enclosing(file, target)
    scope = chain[-1] if chain else file.tree
    first, last = target.lines.first, target.lines.last
    nodes = [node for node in ast.walk(scope) if isinstance(node, ast.expr | ast.stmt | ast.arg)]
    edited: list[ast.AST] = [node for node in nodes if first <= node.lineno <= (node.end_lineno or 0) <= last]
    sides = _fragment(target.head_text), _fragment(target.new_text)
    edited = [*sides[0], *sides[1], *edited]
    around = [node for node in nodes if node.lineno <= first <= (node.end_lineno or 0)]
    conditions = [node.test for node in reversed(around) if isinstance(node, ast.If | ast.While | ast.IfExp)]
    near = [*edited, *conditions]
    read = set(_words(near))
    near += [node.value for node in nodes if isinstance(node, ast.Assign) and set(_words(node.targets)) & read]
    near += _about_fields(chain[0], near) if chain[1:] else []
    rest = sorted(nodes, key=lambda node: abs(node.lineno - first)) if chain else []
    head, new = (list(_values(side, file, imported)) for side in sides)
    one_side = list(dict.fromkeys(value for value in (*head, *new) if (value in head) != (value in new)))
    values = list(dict.fromkeys([*one_side, *_values([*near, *rest], file, imported)]))
    numbers = [value for value in values if not isinstance(value, str) and abs(value) < _LARGEST]
    texts = [value for value in values if isinstance(value, str)]
    return Hints(
        numbers=tuple(numbers[:_MOST_NUMBERS]),
        texts=tuple(texts[:_MOST_TEXTS]),
        words=(*_words(near), *sorted(_containers(sides[0]) ^ _containers(sides[1]))),
        function_words=frozenset(_words(chain[-1:])),
        edited_texts=tuple(value for value in one_side if isinstance(value, str))[:_MOST_RELATED],
        keywords=tuple(keyword for function in _entrances(chain) for keyword in _keywords(function)),
        inspects_functions=any(map(inspects_functions, chain[-1:])),
    )


def _about_fields(owner: ast.AST, near: Iterable[ast.AST]) -> list[ast.AST]:
    """Return what a class assigns to the fields that this code names, and the conditions that it has on them."""

    def fields(nodes: Iterable[ast.AST]) -> set[str]:
        found = (inner for node in nodes for inner in ast.walk(node) if isinstance(inner, ast.Attribute))
        return {inner.attr for inner in found if last_name(inner.value) == "self"}

    named, related = fields(near), list[ast.AST]()
    for node in ast.walk(owner) if named else ():
        match node:
            case ast.If(test) if fields([test]) & named:
                related.append(test)
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value) if (
                fields([target]) & named
            ):
                related.append(value)
    return related[:_MOST_RELATED]


def _fragment(text: str) -> list[ast.AST]:
    """Parse the text of an edit, which may be an expression, an entry, statements, or the header of one."""
    for whole in (
        text,
        f"({text})",
        f"f({text})",
        f"{{{text}}}",
        f"if 1:\n    {text}",
        f"{text.removeprefix('el')} pass",
    ):
        with suppress(SyntaxError, ValueError):
            return [Code(whole).tree]
    return []


def _containers(nodes: Iterable[ast.AST]) -> set[str]:
    """Name the types of the displays in this code, such as "tuple"."""
    found = (inner for outer in nodes for inner in ast.walk(outer))
    return {type(node).__name__.lower() for node in found if isinstance(node, ast.Tuple | ast.List)}


def _words(nodes: Iterable[ast.AST]) -> list[str]:
    found = []
    for node in (inner for outer in nodes for inner in ast.walk(outer)):
        if isinstance(node, ast.Constant) and str(node.value).isidentifier():
            found.append(str(node.value))
        found.append((getattr(node, "arg", None) or last_name(node)).strip("_"))
    return list(dict.fromkeys(filter(None, found)))


def _values(nodes: Iterable[ast.AST], file: File, imported: Callable[[str], File | None]) -> Iterator[float | str]:
    seen: set[ast.AST] = set()

    def visit(node: ast.AST, home: File) -> Iterator[float | str]:
        if node in seen:
            return
        seen.add(node)
        value, name = evaluate(node, home.constants), last_name(node)
        if name.isupper():
            yield name.lower().strip("_")  # a member of an enumeration is often asked for by name
        if type(value) in (int, float):
            yield value
        elif isinstance(value, str | bytes):
            yield from _pieces(value if isinstance(value, str) else value.decode("latin-1"))
        elif isinstance(node, ast.Name | ast.Attribute):
            origin = home if name in home.constants or home is not file else imported(name)
            if origin and name in origin.constants:
                yield from visit(origin.constants[name], origin)
        for child in ast.iter_child_nodes(node):
            if not (isinstance(child, ast.stmt) and isinstance(node, ast.stmt)):
                yield from visit(child, home)

    for node in nodes:
        yield from visit(node, file)


def _pieces(text: str) -> Iterator[str]:
    """Yield what a pattern matches, or else a text that is no sentence, and then its words and signs."""
    if is_pattern(text):
        yield from (match for match in matches(text) if len(match) <= _LONGEST_TEXT)
    elif text and text.count(" ") <= _MOST_SPACES:
        yield from [text] if len(text) <= _LONGEST_TEXT else []
        yield from [] if text.isidentifier() else re.findall(r"\w+|\W", text)


def _entrances(chain: list[ast.ClassDef | Function]) -> Iterator[Function]:
    """Yield the edited function and its class's constructor, to which a call with `**kwargs` may pass arguments."""
    for node in chain:
        members = node.body if isinstance(node, ast.ClassDef) else []
        yield from (member for member in members if isinstance(member, FUNCTIONS) and member.name == "__init__")
        if isinstance(node, FUNCTIONS):
            yield node


def _keywords(function: Function) -> Iterator[tuple[str, str, str]]:
    given = function.args
    pairs = [
        *zip(given.args[::-1], given.defaults[::-1], strict=False),
        *zip(given.kwonlyargs, given.kw_defaults, strict=True),
    ]
    for parameter, default in pairs:
        if default:
            yield parameter.arg, ast.unparse(default), ast.unparse(parameter.annotation) if parameter.annotation else ""

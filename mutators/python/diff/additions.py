"""New definitions, deleted ones, and who uses them."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import libcst as cst

from mutators.model import Addition, Sources
from mutators.python.arid import Arid
from mutators.python.diff.differences import Deleted, Diff, Difference
from mutators.python.diff.moves import Definition
from mutators.python.syntax.files import File, defined_name, flat, inherits, is_private, is_registered, is_special
from mutators.python.syntax.hints import defines_a_type, is_bare_annotation, is_hint
from mutators.python.syntax.nodes import DEFINITIONS, IMPORTS, Node, decorator_names, dotted, is_stub, statements, walk
from mutators.python.syntax.scopes import qualified_name, scope_of, variables
from mutators.python.syntax.source import Source, Span

_WORD = re.compile(r"\w+")
_PLAIN_VALUE = re.compile(r"[\w.]+")
_PROSE = (".md", ".rst", ".txt", ".pyi")
_NAME_PREFIX = re.compile(r"""["'](\w*[^\W_]\w*_)(?:["'{]|%s)""")  # as in getattr(self, f"_visit_{kind}")


@dataclass(frozen=True)
class _Use:
    file: File
    position: int


def additions(sources: Sources, diff: Diff, heads: Sequence[File]) -> list[Addition]:
    new = [found for file, node in diff.added for found in _definitions(file, node, diff)]
    if not new:
        return []
    wanted = {definition.own_name for definition in new}
    in_tests, in_unchanged = _mentioned_elsewhere(sources, new, {file.path for file in heads})
    uses: dict[str, list[_Use]] = {name: [] for name in wanted}
    for file in heads:
        for name, position in _mentions(file.source, wanted):
            uses[name].append(_Use(file, position))
    implicit = {found for found in new if _is_implicit(found) or found in in_unchanged}
    reached = _reached_without_sites(new, uses, implicit, diff.differences)
    return [
        Addition(
            name=found.name,
            lines=found.file.lines(_from_its_name(found)),
            body=found.file.lines(body_span(found.file.source, found.node))
            if type(found.node) is cst.FunctionDef
            else None,
            private=any(map(is_private, found.name.split("."))),
            used_by_production=found in implicit or any(not _lies_in(use, found) for use in uses[found.own_name]),
            used_by_tests=found in in_tests,
            used_without_sites=found in reached,
            trivial=_is_trivial(found, Arid(sources.arid_calls)),
        )
        for found in new
    ]


def body_span(source: Source, function: cst.FunctionDef) -> Span:
    """Without the docstring."""
    start, end = source.span(function.body)
    code = statements(function.body)
    return Span(source.span(code[0]).start if code else start, end)


def _is_trivial(definition: Definition, arid: Arid) -> bool:
    function, source = definition.node, definition.file.source
    if type(function) is not cst.FunctionDef:
        return False
    body = statements(function.body)
    if is_stub(function) or all(arid.within(source, statement) for statement in body):
        return True
    if len(body) > 1 or not isinstance(body[0], cst.Return | cst.Expr):
        return False
    # Python calls a special method for you, and one of a single line only passes the question on.
    is_plain = _PLAIN_VALUE.fullmatch(source.code(body[0].value)) if body[0].value else True
    return bool(is_plain) or (is_special(definition.own_name) and type(body[0].value) is cst.Call)


def was_in_use(deleted: Deleted, heads: Sequence[File], sources: Sources) -> bool:
    """Whether a deleted definition had an effect without any changed code naming it."""
    node, name = deleted.node, defined_name(deleted.node)
    scope = scope_of(deleted.base.source, node)
    if not name or defines_a_type(node) or is_bare_annotation(node):
        return False
    if is_special(name) or is_registered(node):
        return True
    if type(scope) is cst.Module:
        return name not in deleted.head.names and _is_still_imported(deleted.base, name, sources)
    if not inherits(scope):
        return False
    if type(node) is not cst.FunctionDef:
        return not is_private(name) and not _is_named(deleted.base, name)  # a setting that a base class reads
    return _calls_super(node) or any(_is_named(file, name) for file in heads)


def _is_still_imported(file: File, name: str, sources: Sources) -> bool:
    """Whether production code at head takes the name from this module."""
    module, word = re.escape(file.module.rpartition(".")[2]), re.escape(name)
    use = re.compile(
        rf"^[^#\"'`\n]*(?:(?<![\w.]){module}\.{word}\b|from (?:[\w.]*\.)?{module} import [\w, ]*\b{word}\b)",
        re.MULTILINE,
    )
    users = (path for path in sources.head.mentioning([name]) if path.endswith(".py") and not sources.is_test(path))
    return any(use.search((sources.head.read(path) or b"").decode(errors="replace")) for path in users)


def _is_named(file: File, name: str) -> bool:
    return bool(re.search(rf"\.{re.escape(name)}\b", file.source.text))


def _definitions(file: File, node: Node, diff: Diff) -> Iterator[Definition]:
    """With the methods of a new class, but not its fields."""
    for statement in flat(node):
        name = defined_name(statement)
        if not name or statement in diff.moves.nodes or is_hint(statement):
            continue
        owner = qualified_name(file.source, scope_of(file.source, statement))
        yield Definition(file, f"{owner}.{name}" if owner else name, statement)
        if type(statement) is cst.ClassDef:
            for member in flat(statement.body):
                if type(member) in DEFINITIONS:
                    yield from _definitions(file, member, diff)


def _from_its_name(definition: Definition) -> Span:
    source, node = definition.file.source, definition.node
    return Span(source.header(node).start, source.span(node).end) if type(node) in DEFINITIONS else source.span(node)


def _mentioned_elsewhere(
    sources: Sources, new: list[Definition], changed: Collection[str]
) -> tuple[set[Definition], set[Definition]]:
    """Those that tests name, and those that unchanged code, templates or configuration do."""
    in_tests: set[Definition] = set()
    in_others: set[Definition] = set()
    named = [definition for definition in new if not is_special(definition.own_name)]
    for path in sources.head.mentioning({definition.own_name for definition in named}) if named else ():
        found = in_tests if sources.is_test(path) else in_others
        if path in changed or path.endswith(_PROSE) or len(found) == len(named):
            continue
        words = set(_WORD.findall((sources.head.read(path) or b"").decode(errors="replace")))
        for definition in named:
            # Unchanged code that does not name the module means something else by the word.
            is_near = found is in_tests or "." in definition.name or definition.file.module.rpartition(".")[2] in words
            if is_near and definition.own_name in words:
                found.add(definition)
    return in_tests, in_others


def _mentions(source: Source, words: set[str]) -> Iterator[tuple[str, int]]:
    """Where code names one of the words, or a string is just that word. Imports and `__all__` do not count."""
    waiting = statements(source.module)
    while waiting:
        piece = waiting.pop()
        if type(piece) in IMPORTS or defined_name(piece) == "__all__":
            continue
        if words.isdisjoint(_WORD.findall(source.code(piece))):
            continue
        if type(piece) is cst.ClassDef:
            source.place_header(piece)
            waiting += [*piece.decorators, *piece.bases, *piece.keywords, *statements(piece.body)]
            continue
        for node in {*walk(piece, IMPORTS), *variables(piece)} - {getattr(piece, "name", None)}:
            word = node.raw_value if type(node) is cst.SimpleString else node.value if type(node) is cst.Name else ""
            if word in words:
                source.place(piece)
                yield word, source.span(node).start


def _calls_super(function: cst.FunctionDef) -> bool:
    return any(type(node) is cst.Call and dotted(node) == f"super.{function.name.value}" for node in walk(function))


def _is_implicit(definition: Definition) -> bool:
    node, name, source = definition.node, definition.own_name, definition.file.source
    scope = scope_of(source, node)
    if is_special(name) or is_registered(node) or (type(node) is cst.FunctionDef and _calls_super(node)):
        return True
    if type(node) not in DEFINITIONS and type(scope) is cst.ClassDef and decorator_names(scope):
        return True  # a field
    if inherits(scope) and not is_private(name):
        return True
    return "getattr" in source.text and name.startswith(tuple(_NAME_PREFIX.findall(source.text)))


def _lies_in(use: _Use, definition: Definition) -> bool:
    start, end = definition.file.source.span(definition.node)
    return use.file is definition.file and start <= use.position < end


def _reached_without_sites(
    new: list[Definition], uses: dict[str, list[_Use]], implicit: set[Definition], sites: Sequence[Difference]
) -> set[Definition]:
    by_node = {definition.node: definition for definition in new}
    reaches: dict[Definition | None, set[Definition]] = {}  # None stands for the code that was there before
    for definition in new:
        if definition in implicit:
            reaches.setdefault(by_node.get(scope_of(definition.file.source, definition.node)), set()).add(definition)
    for name, found in uses.items():
        named = {definition for definition in new if definition.own_name == name}
        for use in found:
            if not any(_goes_with(site, use, name) for site in sites):
                holder = next((definition for definition in reversed(new) if _lies_in(use, definition)), None)
                reaches.setdefault(holder, set()).update(named)
    reached: set[Definition] = set()
    waiting = list(reaches.get(None, ()))
    while waiting:
        if (definition := waiting.pop()) not in reached:
            reached.add(definition)
            waiting += reaches.get(definition, ())
    return reached


def _goes_with(site: Difference, use: _Use, name: str) -> bool:
    if use.file is not site.head or not site.new_span.start <= use.position < site.new_span.end:
        return False
    return not any(type(node) is cst.Name and node.value == name for old in site.old for node in walk(old))

"""New definitions, deleted ones, and who uses them."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import libcst as cst

from mutators.model import Addition, Sources
from mutators.python.arid.policy import Arid
from mutators.python.diff.differences import DeletedDefinition, Diff, Difference
from mutators.python.diff.moves import NamedDefinition
from mutators.python.syntax.files import (
    FileVersion,
    defined_name,
    flat_statements,
    inherits,
    is_private,
    is_registered,
    is_special,
)
from mutators.python.syntax.hints import defines_a_type, is_bare_annotation, is_hint
from mutators.python.syntax.nodes import DEFINITIONS, IMPORTS, Node, decorator_names, dotted, is_stub, statements, walk
from mutators.python.syntax.queries import string_text
from mutators.python.syntax.scopes import qualified_name, scope_of, variables
from mutators.python.syntax.source import Source, Span

_WORD = re.compile(r"\w+")
_PLAIN_VALUE = re.compile(r"[\w.]+")
_NOT_CODE = (".md", ".rst", ".txt", ".pyi")
_NAME_PREFIX = re.compile(r"""["'](\w*[^\W_]\w*_)(?:["'{]|%s)""")  # as in getattr(self, f"_visit_{kind}")


@dataclass(frozen=True)
class _Mention:
    file: FileVersion
    position: int


def additions(sources: Sources, diff: Diff, heads: Sequence[FileVersion]) -> list[Addition]:
    new = [definition for file, node in diff.added for definition in _definitions(file, node, diff)]
    if not new:
        return []
    wanted = {definition.own_name for definition in new}
    in_tests, in_unchanged = _mentioned_elsewhere(sources, new, {file.path for file in heads})
    uses: dict[str, list[_Mention]] = {name: [] for name in wanted}
    for file in heads:
        for name, position in _mentions(file.source, wanted):
            uses[name].append(_Mention(file, position))
    implicit = {definition for definition in new if _is_implicit(definition) or definition in in_unchanged}
    reached = _reached_without_sites(new, uses, implicit, diff.differences)
    arid = Arid(sources)

    def addition(definition: NamedDefinition) -> Addition:
        file, node = definition.file, definition.node
        is_named_outside = any(not _lies_in(use, definition) for use in uses[definition.own_name])
        return Addition(
            name=definition.name,
            lines=file.lines(_span_without_decorators(definition)),
            body=file.lines(body_span(file.source, node)) if type(node) is cst.FunctionDef else None,
            private=any(map(is_private, definition.name.split("."))),
            used_by_production=definition in implicit or is_named_outside,
            used_by_tests=definition in in_tests,
            used_without_sites=definition in reached,
            trivial=_is_trivial(definition, arid),
        )

    return [addition(definition) for definition in new]


def body_span(source: Source, function: cst.FunctionDef) -> Span:
    """Return the span of a function's body without its docstring."""
    start, end = source.span(function.body)
    code = statements(function.body)
    return Span(source.span(code[0]).start if code else start, end)


def _is_trivial(definition: NamedDefinition, arid: Arid) -> bool:
    function, source = definition.node, definition.file.source
    if type(function) is not cst.FunctionDef:
        return False
    body = statements(function.body)
    if is_stub(function) or all(arid.within(definition.file, statement) for statement in body):
        return True
    if len(body) > 1 or not isinstance(body[0], cst.Return | cst.Expr):
        return False
    # Python calls a special method for you, and one of a single line only passes the question on.
    is_plain = _PLAIN_VALUE.fullmatch(source.code(body[0].value)) if body[0].value else True
    return bool(is_plain) or (is_special(definition.own_name) and type(body[0].value) is cst.Call)


def was_in_use(deleted: DeletedDefinition, heads: Sequence[FileVersion], sources: Sources) -> bool:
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
        return not is_private(name) and not _has_attribute_named(
            deleted.base, name
        )  # a setting that a base class reads
    return _calls_super(node) or any(_has_attribute_named(file, name) for file in heads)


def _is_still_imported(file: FileVersion, name: str, sources: Sources) -> bool:
    """Whether production code at head takes the name from this module."""
    module, word = re.escape(file.module.rpartition(".")[2]), re.escape(name)
    use = re.compile(
        rf"^[^#\"'`\n]*(?:(?<![\w.]){module}\.{word}\b|from (?:[\w.]*\.)?{module} import [\w, ]*\b{word}\b)",
        re.MULTILINE,
    )
    users = (path for path in sources.head.mentioning([name]) if path.endswith(".py") and not sources.is_test(path))
    return any(use.search((sources.head.read(path) or b"").decode(errors="replace")) for path in users)


def _has_attribute_named(file: FileVersion, name: str) -> bool:
    return bool(re.search(rf"\.{re.escape(name)}\b", file.source.text))


def _definitions(file: FileVersion, node: Node, diff: Diff) -> Iterator[NamedDefinition]:
    """Yield what added code defines, including the methods of a new class but not its fields."""
    for statement in flat_statements(node):
        name = defined_name(statement)
        if not name or statement in diff.moves.nodes or is_hint(statement):
            continue
        owner = qualified_name(file.source, scope_of(file.source, statement))
        yield NamedDefinition(file, f"{owner}.{name}" if owner else name, statement)
        if type(statement) is cst.ClassDef:
            for member in flat_statements(statement.body):
                if type(member) in DEFINITIONS:
                    yield from _definitions(file, member, diff)


def _span_without_decorators(definition: NamedDefinition) -> Span:
    source, node = definition.file.source, definition.node
    return Span(source.header(node).start, source.span(node).end) if type(node) in DEFINITIONS else source.span(node)


def _mentioned_elsewhere(
    sources: Sources, new: list[NamedDefinition], changed: Collection[str]
) -> tuple[set[NamedDefinition], set[NamedDefinition]]:
    """Return the new definitions that tests name, and those that unchanged code, templates or settings name."""
    in_tests: set[NamedDefinition] = set()
    in_others: set[NamedDefinition] = set()
    named = [definition for definition in new if not is_special(definition.own_name)]
    if not named:
        return in_tests, in_others
    for path in sources.head.mentioning({definition.own_name for definition in named}):
        found = in_tests if sources.is_test(path) else in_others
        if path in changed or path.endswith(_NOT_CODE) or len(found) == len(named):
            continue
        words = set(_WORD.findall((sources.head.read(path) or b"").decode(errors="replace")))
        for definition in named:
            # Unchanged code that does not name the module means something else by the word.
            is_near = found is in_tests or "." in definition.name or definition.file.module.rpartition(".")[2] in words
            if is_near and definition.own_name in words:
                found.add(definition)
    return in_tests, in_others


def _mentions(source: Source, words: set[str]) -> Iterator[tuple[str, int]]:
    """Yield each place where code names one of the words, or a string is that word, outside imports and `__all__`."""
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
            word = node.value if type(node) is cst.Name else string_text(node)
            if word in words:
                source.place(piece)
                yield word, source.span(node).start


def _calls_super(function: cst.FunctionDef) -> bool:
    return any(type(node) is cst.Call and dotted(node) == f"super.{function.name.value}" for node in walk(function))


def _is_implicit(definition: NamedDefinition) -> bool:
    """Whether Python, a base class or a framework may use the definition without naming it."""
    node, name, source = definition.node, definition.own_name, definition.file.source
    scope = scope_of(source, node)
    if is_special(name) or is_registered(node) or (type(node) is cst.FunctionDef and _calls_super(node)):
        return True
    if type(node) not in DEFINITIONS and type(scope) is cst.ClassDef and decorator_names(scope):
        return True  # a field
    if inherits(scope) and not is_private(name):
        return True
    return "getattr" in source.text and name.startswith(tuple(_NAME_PREFIX.findall(source.text)))


def _lies_in(use: _Mention, definition: NamedDefinition) -> bool:
    start, end = definition.file.source.span(definition.node)
    return use.file is definition.file and start <= use.position < end


def _reached_without_sites(
    new: list[NamedDefinition],
    uses: dict[str, list[_Mention]],
    implicit: set[NamedDefinition],
    sites: Sequence[Difference],
) -> set[NamedDefinition]:
    """Return the new definitions that production code still reaches with every site put back."""
    by_node = {definition.node: definition for definition in new}
    reaches: dict[NamedDefinition | None, set[NamedDefinition]] = {}  # None stands for the code that was there before
    for definition in new:
        if definition in implicit:
            reaches.setdefault(by_node.get(scope_of(definition.file.source, definition.node)), set()).add(definition)
    for name, mentions in uses.items():
        named = {definition for definition in new if definition.own_name == name}
        for use in mentions:
            if not any(_is_removed_by(site, use, name) for site in sites):
                holder = next((definition for definition in reversed(new) if _lies_in(use, definition)), None)
                reaches.setdefault(holder, set()).update(named)
    reached: set[NamedDefinition] = set()
    waiting = list(reaches.get(None, ()))
    while waiting:
        definition = waiting.pop()
        if definition not in reached:
            reached.add(definition)
            waiting += reaches.get(definition, ())
    return reached


def _is_removed_by(site: Difference, use: _Mention, name: str) -> bool:
    if use.file is not site.head or not site.new_span.start <= use.position < site.new_span.end:
        return False
    return not any(type(node) is cst.Name and node.value == name for old in site.old for node in walk(old))

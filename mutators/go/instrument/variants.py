"""An experiment's edits, recast as pieces of code that can stand beside the head's in one file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from mutators.edits import apply, by_path
from mutators.go.instrument import nested_blocks, opener
from mutators.go.syntax.nodes import declared_names
from mutators.go.syntax.source import Function, Source, find, parts, statements
from mutators.model import Edit, Edits

UNIQUE = b"_reviewbot\0"  # ends a name that each variant needs for itself; the NUL stands for its number
_HELPERS = ("function_declaration", "const_declaration", "type_declaration")  # adding one changes no behaviour
_TIED_TO_THEIR_BLOCK = (
    "short_var_declaration",
    "var_declaration",
    "const_declaration",
    "type_declaration",
    "fallthrough_statement",
)

Span = tuple[int, int]


@dataclass(frozen=True)
class Swap:
    """Code that stands in for some statements of a function at head, or for its whole body."""

    path: str
    spans: tuple[Span, ...]  # one a statement, or an empty one where code is only added
    text: bytes
    line: int  # where `text` starts once the edits are made
    whole_body: bool
    blank_copy: bytes  # the edited function under the name `_`

    def touches(self, other: "Swap") -> bool:
        apart = self.spans[-1][1] < other.spans[0][0] or other.spans[-1][1] < self.spans[0][0]
        return self.path == other.path and not apart


@dataclass(frozen=True)
class Variant:
    """One experiment as swaps within functions, and the imports and new declarations that they need."""

    swaps: tuple[Swap, ...]
    imports: tuple[tuple[str, str], ...]  # file and import spec
    helpers: tuple[tuple[str, bytes], ...]  # file and declaration


class _UnswitchableError(Exception):
    pass


def as_variant(edits: Edits, head: Callable[[str], Source | None], names: Mapping[str, str]) -> Variant | None:
    """Recast edits as a variant, or return None if they do more than change function bodies and bring what those need.

    `names` has the names of packages by import path.
    """
    swaps, imports, helpers = [], [], []
    try:
        for path, in_file in by_path(edits).items():
            before = head(path)
            if not before:
                return None
            after = Source(path, apply(before.data, in_file))
            if after.root.has_error:
                return None
            imports += [(path, spec) for spec in _added_imports(before, after, names)]
            changed, added = _compare(before, after)
            swaps += [_swap(before, old, after, new) for old, new in changed]
            helpers += [(path, text) for text in added]
    except _UnswitchableError:
        return None
    return Variant(tuple(swaps), tuple(imports), tuple(helpers)) if swaps else None


def _added_imports(before: Source, after: Source, names: Mapping[str, str]) -> list[str]:
    """Return the specs that the edits import, after checking that they leave no import unused or missing.

    The combined file has the imports of all variants, so the compiler would not tell.
    """
    old, new = _imports(before, names), _imports(after, names)
    new -= {("_", path) for name, path in old if name != "_"}
    for name, path in old | new:
        is_imported = (name, path) in new
        came_or_went = is_imported != ((name, path) in old)
        prefix = f"{name}.".encode()
        if name in ("_", ".", "C"):
            if came_or_went:
                raise _UnswitchableError
            continue
        is_affected = came_or_went or before.data.count(prefix) != after.data.count(prefix)
        if is_affected and _uses(after, name) != is_imported:
            raise _UnswitchableError
    return [f'{name} "{path}"' for name, path in sorted(new - old)]


def _imports(source: Source, names: Mapping[str, str]) -> set[tuple[str, str]]:
    return {(imported.alias or names.get(imported.path, imported.name), imported.path) for imported in source.imports}


def _uses(source: Source, package: str) -> bool:
    qualified = find(source.root, "selector_expression", "qualified_type")
    return any(source.text(node.children[0]) == package for node in qualified)


def _compare(before: Source, after: Source) -> tuple[list[tuple[Function, Function]], list[bytes]]:
    """Return the pairs of functions whose bodies differ, and the texts of the new declarations."""
    old, new = _declarations(before), _declarations(after)
    known = dict(old)
    added = [node for outline, node in new if outline not in known]
    kept = [(outline, node) for outline, node in new if outline in known]
    if [outline for outline, _ in kept] != [outline for outline, _ in old]:
        raise _UnswitchableError
    if any(node.type not in _HELPERS or after.field(node, "name") == "init" for node in added):
        raise _UnswitchableError
    pairs = [
        (before.function_at(one.start_byte), after.function_at(other.start_byte))
        for (_, one), (_, other) in zip(old, kept, strict=True)
        if before.raw(one) != after.raw(other)
    ]
    return [(one, other) for one, other in pairs if one and other], [after.raw(node) for node in added]


def _declarations(source: Source) -> list[tuple[bytes, Node]]:
    """Return the top-level nodes, directives too but no imports, with their texts up to a function's body."""
    found = []
    for node in source.root.named_children:
        is_prose = node.type == "comment" and not source.raw(node).startswith((b"//go:", b"//line "))
        if node.type != "import_declaration" and not is_prose:
            body = node.child_by_field_name("body")
            found.append((source.data[node.start_byte : body.start_byte if body else node.end_byte], node))
    return found


def _swap(before: Source, old: Function, after: Source, new: Function) -> Swap:
    name = new.node.child_by_field_name("name")
    if not (old.body and new.body and name):
        raise _UnswitchableError
    blank = after.data[new.node.start_byte : name.start_byte] + b"_" + after.data[name.end_byte : new.node.end_byte]
    if found := _smallest(before, old.body, after, new.body):
        spans, (start, end) = found
        return Swap(before.path, spans, after.data[start:end], after.line_at(start), False, blank)
    text = _nestable_body(after, new, new.body)
    return Swap(before.path, (_span(old.body),), text, after.lines(new.body).first, True, blank)


def _smallest(before: Source, old: Node, after: Source, new: Node) -> tuple[tuple[Span, ...], Span] | None:
    """Find the fewest statements that hold all differences and can move into a block of their own.

    Return their spans at head and the span of what replaces them, or None if the whole body must be swapped.
    """
    at_head, edited = statements(old), statements(new)
    gap = opener(old).end_byte
    while at_head and edited and before.raw(at_head[0]) == after.raw(edited[0]):
        gap, at_head, edited = at_head[0].end_byte, at_head[1:], edited[1:]
    while at_head and edited and before.raw(at_head[-1]) == after.raw(edited[-1]):
        at_head, edited = at_head[:-1], edited[:-1]
    if len(at_head) == len(edited) == 1:
        for one, other in zip(nested_blocks(at_head[0]), nested_blocks(edited[0]), strict=False):
            alike = _around(before, at_head[0], one) == _around(after, edited[0], other)
            if alike and (found := _smallest(before, one, after, other)):
                return found
    if any(
        statement.type in _TIED_TO_THEIR_BLOCK or any(find(statement, "labeled_statement"))
        for statement in (*at_head, *edited)
    ):
        return None
    text = (edited[0].start_byte, edited[-1].end_byte) if edited else (new.start_byte, new.start_byte)
    return tuple(map(_span, at_head)) or ((gap, gap),), text


def _around(source: Source, statement: Node, block: Node) -> tuple[bytes, bytes]:
    """Return a statement's text before and after the statements of one of its blocks."""
    before = source.data[statement.start_byte : opener(block).end_byte]
    after = source.data[block.end_byte : statement.end_byte]
    return before, after.strip()


def _nestable_body(source: Source, function: Function, body: Node) -> bytes:
    """Return a function's body, rewritten to mean the same one block further in."""
    edits = [_made_unique(source, label) for label in find(body, "label_name")]
    signature = [function.node.child_by_field_name(field) for field in ("receiver", "parameters", "result")]
    parameters = [parameter for group in signature for parameter in parts(group)]
    declared = {source.text(name) for parameter in parameters for name in declared_names(parameter)} - {"_"}
    for statement in statements(body):
        while statement.type == "labeled_statement":
            statement = parts(statement)[-1]
        if statement.type == "short_var_declaration":
            reused = [name for name in parts(statement.child_by_field_name("left")) if source.text(name) in declared]
            edits += _assign_instead(source, statement, reused)
    whole = apply(source.data, edits)
    text = whole[body.start_byte : body.end_byte + len(whole) - len(source.data)]
    return text if function.node.child_by_field_name("result") else text + b"; return"


def _assign_instead(source: Source, statement: Node, names: Sequence[Node]) -> list[Edit]:
    """Make `x, err := f()` go on assigning to a parameter or result `err`, which further in it would hide."""
    edits = []
    for name in names:
        temporary = b"%s%d%s" % (source.raw(name), name.start_byte, UNIQUE)
        edits.append(Edit(source.path, name.start_byte, name.end_byte, temporary))
        assignment = b"; %s = %s" % (source.raw(name), temporary)
        edits.append(Edit(source.path, statement.end_byte, statement.end_byte, assignment))
    return edits


def _made_unique(source: Source, name: Node) -> Edit:
    return Edit(source.path, name.end_byte, name.end_byte, UNIQUE)


def _span(node: Node) -> Span:
    return node.start_byte, node.end_byte

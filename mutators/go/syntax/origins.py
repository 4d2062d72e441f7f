"""What an expression is bound to, told only by names that a renaming of locals and private names leaves alone."""

import posixpath
from collections.abc import Iterator
from functools import cache, lru_cache

from tree_sitter import Node

from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import NAMES, child, contains, declared_names
from mutators.go.syntax.source import Source, find, parts
from mutators.model import Tree


def public_names(declaration: Declaration, expression: Node, tree: Tree) -> set[str]:
    """Return the import paths and exported names that a value comes from: for `s.out`, maybe `log/slog` and `Logger`.

    It follows locals, and the private variables, fields and functions of the package.
    """
    found: set[str] = set()
    seen: set[Node] = set()
    pending = [(declaration.source, expression)]
    while pending:
        source, node = pending.pop()
        if node in seen:
            continue
        seen.add(node)
        name, is_member = source.text(node), node.type == "field_identifier"
        is_inside = source is declaration.source and contains(declaration.node, node)
        if node.type not in NAMES:
            pending += [(source, part) for part in _leading_parts(node)]
        elif is_inside and (binding := declaration.scopes.binding(node)):
            pending += [(source, part) for part in _types_and_values(binding.declaration)]
        elif not is_member and (paths := [imported.path for imported in source.imports if imported.name == name]):
            found.update(paths)
        else:
            if name[:1].isupper():
                found.add(name)
            for home in [source] if name[:1].isupper() else _files_with(name, source, tree):
                pending += [(home, part) for part in _declared_in_file(home).get((name, is_member), ())]
    return found


def _files_with(name: str, source: Source, tree: Tree) -> Iterator[Source]:
    """Yield a file, and the others of its package that have this name in them."""
    yield source
    folder = posixpath.dirname(source.path)
    paths = [path for path in tree.paths() if path.startswith(folder) and posixpath.dirname(path) == folder]
    paths = [path for path in paths if path != source.path and path.endswith(".go") and not path.endswith("_test.go")]
    tree.load(paths)
    for path in paths:
        if name.encode() in (data := tree.read(path) or b""):
            yield _parsed(path, data)


@cache
def _parsed(path: str, data: bytes) -> Source:
    return Source(path, data)


def _leading_parts(node: Node) -> list[Node]:
    """Return the parts that say what a value is, which leaves out arguments, indexes and the bodies of literals."""
    for field in ("function", "type"):
        if part := node.child_by_field_name(field):
            return [part]
    if node.type == "index_expression":
        return [child(node, "operand")]
    is_a_path = node.type in ("selector_expression", "qualified_type", "pointer_type", "unary_expression")
    return parts(node) if is_a_path or node.type in ("expression_list", "parenthesized_expression") else []


def _types_and_values(declaration: Node) -> list[Node]:
    fields = (declaration.child_by_field_name(field) for field in ("type", "value", "right", "result"))
    return [part for part in fields if part]


@lru_cache(maxsize=128)
def _declared_in_file(source: Source) -> dict[tuple[str, bool], list[Node]]:
    """Return the types and values of the file's names, each with whether it is that of a field or a method."""
    found: dict[tuple[str, bool], list[Node]] = {}
    for top in source.root.children:
        is_function = top.type in ("function_declaration", "method_declaration")
        for node in [top] if is_function else find(top, "var_spec", "field_declaration"):
            for name in declared_names(node):
                found.setdefault((source.text(name), name.type == "field_identifier"), []).extend(
                    _types_and_values(node)
                )
    return found

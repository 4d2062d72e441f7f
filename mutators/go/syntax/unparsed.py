"""What the grammar cannot parse, be it broken or only newer than the grammar."""

from tree_sitter import Node

from mutators.go.syntax.nodes import shape
from mutators.go.syntax.platforms import constraint
from mutators.go.syntax.source import Source, walk


def unparsed(source: Source) -> list[Node]:
    """Return the top-level nodes that hold an error, and the loose statements into which a broken function falls."""
    if not source.root.has_error and all(map(_is_declaration, source.root.named_children)):
        return []
    return [node for node in source.root.named_children if node.has_error or not _is_declaration(node)]


def first_unparsed_change(head: Source, base: Source | None) -> int | None:
    """Return the line of an error in code that the change touches, or None if there is none."""
    now = {shape(head, node): node for node in unparsed(head)}
    before = {shape(base, node): node for node in unparsed(base)} if base and now else {}
    changed = [node for tokens, node in now.items() if tokens not in before]
    if any(tokens not in now and not _is_declaration(node) for tokens, node in before.items()):
        changed += [node for node in now.values() if not _is_declaration(node)]
    if not changed:
        return None
    errors = (inner for inner in walk(changed[0]) if inner.is_error or inner.is_missing)
    return head.lines(next(errors, changed[0])).first


def is_template(source: Source) -> bool:
    """Whether the file does not parse and no build could take it, as it has no package or is marked `ignore`."""
    is_ignored = source.text(constraint(source)).split()[1:] == ["ignore"]
    clauses = [node for node in source.root.children if node.type == "package_clause" and not node.has_error]
    return source.root.has_error and (is_ignored or not clauses)


def _is_declaration(node: Node) -> bool:
    is_top_level = node.type.endswith("_declaration") and node.type != "short_var_declaration"
    return is_top_level or node.type in ("package_clause", "comment")

"""Which imports a file uses, and edits that add and remove them."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from mutators.go.syntax.scopes import Scopes
from mutators.go.syntax.source import Import, Source, find, parts
from mutators.model import Edit, Tree


def qualifiers(source: Source) -> Iterator[Node]:
    """Yield every name before a dot that is not a local: the uses of imports, and of some package variables."""
    for node in source.root.children:
        if node.type not in ("comment", "import_declaration", "package_clause"):
            yield from filter(is_qualifier, Scopes(source, node).free)


def is_qualifier(name: Node) -> bool:
    return bool(name.parent and name.parent.type in ("selector_expression", "qualified_type"))


def named_imports(source: Source) -> dict[str, Import]:
    """Return the imports by the name that the file uses, which for some packages only the uses reveal."""
    named = {imported.name: imported for imported in source.imports if imported.alias not in ("_", ".")}
    for name, imported in list(named.items()):
        if imported.alias or seems_used(source, name):
            continue
        for guess in _other_possible_names(imported):
            if guess not in named and seems_used(source, guess):
                named[guess] = named.pop(name)
                break
    return named


def _other_possible_names(imported: Import) -> list[str]:
    pieces = reversed(re.split(r"[/.-]", imported.path))
    last_two_folders = "".join(imported.path.split("/")[-2:])
    return [*pieces, re.sub(r"^go|go$", "", imported.name), f"go{imported.name}", last_two_folders]


def seems_used(source: Source, name: str) -> bool:
    """Whether the file's text has `name.Exported` anywhere, comments and strings included."""
    word = re.escape(name.encode())
    # The look-behind comes after the word, since `re` is much faster when a pattern starts with a literal.
    return bool(name and re.search(word + rb"(?<![\w/.]" + word + rb")\.[A-Z]", source.data))


def removal(source: Source, imported: Import) -> Edit:
    """Make the edit that removes an import, with its `import` keyword unless it stands in a group."""
    parent = imported.node.parent
    return line_removal(source, parent if parent and parent.type == "import_declaration" else imported.node)


def line_removal(source: Source, first: Node, end: int | None = None) -> Edit:
    """Make the edit that removes from a node to `end`, with the lines that this leaves empty."""
    start, end = first.start_byte, first.end_byte if end is None else end
    line_start = source.line_start(start)
    rest = re.compile(rb"[ \t]*;?[ \t]*(//[^\n]*)?\r?\n").match(source.data, end)
    if source.data[line_start:start].strip():
        semicolon = re.compile(rb"[ \t]*;").match(source.data, end)
        return source.edit(start, semicolon.end() if semicolon else end, "")
    if source.data[:end].endswith(b"\n"):
        return source.edit(line_start, end, "")
    return source.edit(line_start, rest.end(), "") if rest else source.edit(start, end, "")


def additions(source: Source, specs: Iterable[str]) -> Iterator[Edit]:
    """Yield the edits that import these specs, where gofmt would sort them."""
    groups = [
        group
        for node in source.root.children
        if node.type == "import_declaration"
        for group in find(node, "import_spec_list")
    ]
    grouped = [
        imported
        for imported in source.imports
        if groups and imported.node.parent == groups[0] and _starts_its_line(source, imported.node)
    ]
    for spec in sorted(specs, key=_path_in):
        path = _path_in(spec)
        alike = [imported for imported in grouped if is_standard(imported.path) == is_standard(path)] or grouped
        earlier = [imported for imported in alike if imported.path < path]
        if earlier and (end := source.data.find(b"\n", earlier[-1].node.end_byte)) < groups[0].end_byte:
            yield source.insert(end + 1, f"\t{spec}\n")
        elif alike:
            yield source.insert(source.line_start(alike[0].node.start_byte), f"\t{spec}\n")
        else:
            yield source.insert(after_package_clause(source), f"\n\nimport {spec}")


def _starts_its_line(source: Source, node: Node) -> bool:
    return not source.data[source.line_start(node.start_byte) : node.start_byte].strip()


def after_package_clause(source: Source) -> int:
    return next((node.end_byte for node in parts(source.root) if node.type == "package_clause"), 0)


def _path_in(spec: str) -> str:
    return spec.split()[-1][1:-1]


def is_standard(path: str) -> bool:
    """Whether an import path is of the standard library, whose paths start with no host name."""
    return "." not in path.partition("/")[0]


def module_setting(tree: Tree, project: str, name: str) -> str:
    """Return the word after `module` or `go` in the project's go.mod."""
    text = (tree.read(posixpath.join(project, "go.mod")) or b"").decode(errors="replace")
    found = re.search(rf'^\s*{name}\s+"?([^\s"]+)', text, re.MULTILINE)
    return found[1] if found else ""

"""Which imports a file uses, and edits that add and remove them."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from mutators.go.syntax.scopes import Scopes
from mutators.go.syntax.source import Import, Source, find, parts
from mutators.model import Edit, Tree


def qualifiers(source: Source) -> Iterator[Node]:
    """Every name before a dot that is not a local: the uses of imports, and of some package variables."""
    for node in source.root.children:
        if node.type not in ("comment", "import_declaration", "package_clause"):
            yield from (name for name in Scopes(source, node).free if is_qualifier(name))


def is_qualifier(name: Node) -> bool:
    return bool(name.parent and name.parent.type in ("selector_expression", "qualified_type"))


def named_imports(source: Source) -> dict[str, Import]:
    """Imports by the name that the file uses, which for some packages only the uses reveal."""
    named = {each.name: each for each in source.imports if each.alias not in ("_", ".")}
    for name, imported in list(named.items()):
        if not imported.alias and not seems_used(source, name):
            pieces = reversed(re.split(r"[/.-]", imported.path))
            guesses = [*pieces, re.sub(r"^go|go$", "", name), f"go{name}", "".join(imported.path.split("/")[-2:])]
            if real := next((each for each in guesses if each not in named and seems_used(source, each)), None):
                named[real] = named.pop(name)
    return named


def seems_used(source: Source, name: str) -> bool:
    return bool(
        name
        and re.search(re.escape(name.encode()) + rb"(?<![\w/.]" + re.escape(name.encode()) + rb")\.[A-Z]", source.data)
    )


def removal(source: Source, imported: Import) -> Edit:
    parent = imported.node.parent
    return line_removal(source, parent if parent and parent.type == "import_declaration" else imported.node)


def line_removal(source: Source, first: Node, end: int | None = None) -> Edit:
    """Remove from a node to `end`, with the lines that this leaves empty."""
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
    """Edits that import these specs, each where gofmt would sort it."""
    groups = [
        group
        for node in source.root.children
        if node.type == "import_declaration"
        for group in find(node, "import_spec_list")
    ]
    grouped = [each for each in source.imports if groups and each.node.parent == groups[0]]
    grouped = [
        each
        for each in grouped
        if not source.data[source.line_start(each.node.start_byte) : each.node.start_byte].strip()
    ]
    for spec in sorted(specs, key=_path_in):
        path = _path_in(spec)
        alike = [each for each in grouped if _is_standard(each.path) == _is_standard(path)] or grouped
        earlier = [each for each in alike if each.path < path]
        if earlier and (end := source.data.find(b"\n", earlier[-1].node.end_byte)) < groups[0].end_byte:
            yield source.insert(end + 1, f"\t{spec}\n")
        elif alike:
            yield source.insert(source.line_start(alike[0].node.start_byte), f"\t{spec}\n")
        else:
            yield source.insert(after_package_clause(source), f"\n\nimport {spec}")


def after_package_clause(source: Source) -> int:
    return next((node.end_byte for node in parts(source.root) if node.type == "package_clause"), 0)


def _path_in(spec: str) -> str:
    return spec.split()[-1][1:-1]


def _is_standard(path: str) -> bool:
    return "." not in path.partition("/")[0]


def module_setting(tree: Tree, project: str, name: str) -> str:
    """The word after `module` or `go` in the project's go.mod."""
    text = (tree.read(posixpath.join(project, "go.mod")) or b"").decode(errors="replace")
    found = re.search(rf'^\s*{name}\s+"?([^\s"]+)', text, re.MULTILINE)
    return found[1] if found else ""

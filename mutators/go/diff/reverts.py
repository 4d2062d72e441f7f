"""Putting differences back so that the result compiles."""

from collections.abc import Iterator, Sequence

from tree_sitter import Node

from mutators.edits import apply
from mutators.go.diff.deletions import Deletion, Deletions
from mutators.go.diff.differences import Difference
from mutators.go.syntax import imports
from mutators.go.syntax.nodes import COMPOUND, SWITCHES, cases, child, declared_names, opening, statement_of
from mutators.go.syntax.scopes import Binding, Scopes
from mutators.go.syntax.source import Source, find, parts
from mutators.model import Edit, Edits


def revert(differences: Sequence[Difference], deletions: Deletions, head: dict[str, Source]) -> Edits:
    """Return the edits that revert these differences and restore the deleted code and imports that they need."""
    edits: dict[str, list[Edit]] = {}
    origins: dict[str, list[Source]] = {}  # the base files whose code a file gets, and so whose imports
    restored: dict[Node | Deletion, Deletion] = {}
    for difference in differences:
        edits.setdefault(difference.source.path, []).append(difference.edit)
        origins.setdefault(difference.source.path, []).append(difference.base)
        for deletion in deletions.needed_by(difference.base, difference.old):
            # `var a, b int` comes back once, and the fields `a, b int` one by one.
            restored[deletion if deletion.owner else deletion.node] = deletion
    replaced = {node for difference in differences for node in difference.new}
    files = dict(head)
    for deletion in restored.values():
        if deletion.owner and deletion.owner.node in replaced:
            continue  # the whole type goes back, and has the member
        origin = deletion.declaration.source
        path = deletion.owner.source.path if deletion.owner else origin.path
        if path not in files:
            files[path] = Source(path, _preamble(origin))
        edits.setdefault(path, []).append(_restoration(deletion, files[path]))
        origins.setdefault(path, []).append(origin)
    found: list[Edit] = []
    for path, in_file in edits.items():
        tidied = _tidied(files[path], in_file, origins[path])
        if path in head:
            found += tidied
        else:  # the change deleted this file, so one edit creates it
            found.append(Edit(path, 0, 0, apply(files[path].data, tidied)))
    return tuple(found)


def _preamble(source: Source) -> bytes:
    return source.data[: imports.after_package_clause(source)] + source.newline


def _restoration(deletion: Deletion, source: Source) -> Edit:
    if not deletion.owner:
        return source.insert(len(source.data), f"\n{deletion.declaration.standalone()}\n")
    # A member goes at the end, so that no comment or member on the first line is in the way.
    brace = list(find(child(deletion.owner.node, "type"), "}"))[-1].start_byte
    origin, member = deletion.declaration.source, deletion.node
    text = f"\t{origin.text(member)}\n"
    if len(declared_names(member)) > 1:
        text = f"\t{deletion.name} {origin.field(member, 'type')} {origin.field(member, 'tag')}".rstrip() + "\n"
    starts_its_line = source.line_start(brace) + len(source.indent(brace)) == brace
    return source.insert(brace, text if starts_its_line else f"\n{text}")


def _tidied(source: Source, edits: list[Edit], origins: list[Source]) -> list[Edit]:
    """Return the edits together with those that mend the imports, and the variables that they leave unused."""
    edits = sorted(dict.fromkeys(edits), key=lambda edit: (edit.start, edit.end))
    result = Source(source.path, apply(source.data, edits))
    used: set[str] = set()
    insertions: list[Edit] = []
    for node in parts(result.root):
        if node.type in ("import_declaration", "package_clause"):
            continue
        scopes = Scopes(result, node)
        used |= {result.text(name) for name in scopes.free if imports.is_qualifier(name)}
        if result.raw(node) not in source.data:
            unused = [binding for binding in scopes.bindings if binding.must_be_read and not binding.reads]
            insertions += [edit for binding in unused for edit in _blank_use(result, binding)]
    for insertion in sorted(insertions, reverse=True):
        edits = _with_insertion(edits, insertion)
    return [*edits, *_import_edits(source, result, origins, used)]


def _blank_use(source: Source, binding: Binding) -> Iterator[Edit]:
    """Yield the edit that writes `_ = name`, so that the compiler takes a variable as used."""
    if binding.scope.type in SWITCHES:
        starts = [opening(case) for case in cases(binding.scope)[:1]]
    elif binding.scope.type in COMPOUND or binding.declaration.type == "receive_statement":
        starts = [opening(binding.scope)]
    else:
        statement = statement_of(binding.declaration) or binding.declaration
        yield source.insert(statement.end_byte, f"; _ = {binding.name}")
        return
    yield from (source.insert(start.end_byte, f" _ = {binding.name};") for start in starts if start)


def _with_insertion(edits: list[Edit], insertion: Edit) -> list[Edit]:
    """Add an insertion whose place is counted in the file as the edits leave it."""
    offset = insertion.start
    for index, edit in enumerate(edits):
        if offset < edit.start:
            return [*edits[:index], Edit(edit.path, offset, offset, insertion.text), *edits[index:]]
        if (inside := offset - edit.start) <= len(edit.text):
            text = edit.text[:inside] + insertion.text + edit.text[inside:]
            return [*edits[:index], Edit(edit.path, edit.start, edit.end, text), *edits[index + 1 :]]
        offset += edit.end - edit.start - len(edit.text)
    return [*edits, Edit(insertion.path, offset, offset, insertion.text)]


def _import_edits(source: Source, result: Source, origins: list[Source], used: set[str]) -> Iterator[Edit]:
    """Yield the edits that remove the imports which `result` no longer uses, and add those that it lacks."""
    present = imports.named_imports(source)
    untouched = {imported.path for imported in result.imports}
    for name, imported in present.items():
        # An import whose name is a wrong guess seems unused on both sides, and stays.
        if name not in used and imported.path in untouched and name != "C" and imports.seems_used(source, name):
            yield imports.removal(source, imported)
    missing = {}
    for origin in dict.fromkeys(origins):
        for name, imported in imports.named_imports(origin).items():
            if name in used and name not in present:
                missing[name] = origin.text(imported.node)
    embeds = b"//go:embed" in result.data and b"//go:embed" not in source.data
    if embeds and "embed" not in used and "embed" not in untouched:
        missing["embed"] = '_ "embed"'
    yield from imports.additions(source, missing.values())

"""Putting differences back so that the result compiles."""

from collections.abc import Iterator, Sequence

from mutators.edits import apply
from mutators.go.diff.differences import Difference
from mutators.go.diff.leftovers import Leftover, Leftovers
from mutators.go.syntax import imports
from mutators.go.syntax.nodes import COMPOUND, SWITCHES, cases, child, opening, statement_of
from mutators.go.syntax.scopes import Binding, Scopes
from mutators.go.syntax.source import Source, find, parts
from mutators.model import Edit, Edits


def revert(differences: Sequence[Difference], leftovers: Leftovers, head: dict[str, Source]) -> Edits:
    edits: dict[str, list[Edit]] = {}
    origins: dict[str, list[Source]] = {}  # the base files whose code each file gets, and so whose imports
    files = dict(head)
    for each in differences:
        edits.setdefault(each.source.path, []).append(each.edit)
        origins.setdefault(each.source.path, []).append(each.base)
    helpers = {helper.node: helper for each in differences for helper in leftovers.needed_by(each.base, each.old)}
    for helper in helpers.values():
        origin = helper.declaration.source
        path = helper.owner.source.path if helper.owner else origin.path
        if path not in files:
            files[path] = Source(path, _preamble(origin))
        edits.setdefault(path, []).append(_restoration(helper, files[path]))
        origins.setdefault(path, []).append(origin)
    found: list[Edit] = []
    for path, made in edits.items():
        tidy = _tidied(files[path], made, origins[path])
        found += tidy if path in head else [Edit(path, 0, 0, apply(files[path].data, tidy))]
    return tuple(found)


def _preamble(source: Source) -> bytes:
    return source.data[: imports.after_package_clause(source)] + source.newline


def _restoration(helper: Leftover, source: Source) -> Edit:
    if not helper.owner:
        return source.insert(len(source.data), f"\n{helper.declaration.standalone()}\n")
    # At the end, so that no comment or member on the first line is in the way.
    closing = list(find(child(helper.owner.node, "type"), "}"))[-1]
    own_line = source.line_start(closing.start_byte) + len(source.indent(closing.start_byte)) == closing.start_byte
    return source.insert(
        closing.start_byte, f"{'' if own_line else chr(10)}\t{helper.declaration.source.text(helper.node)}\n"
    )


def _tidied(source: Source, edits: list[Edit], origins: list[Source]) -> list[Edit]:
    """The edits, and those that mend the imports and the variables that they leave unused."""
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
            unused = [each for each in scopes.bindings if each.must_be_read and not each.reads]
            insertions += [edit for each in unused for edit in _use(result, each)]
    for insertion in sorted(insertions, reverse=True):
        edits = _with_insertion(edits, insertion)
    return [*edits, *_imports(source, result, origins, used)]


def _use(source: Source, binding: Binding) -> Iterator[Edit]:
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


def _imports(source: Source, result: Source, origins: list[Source], used: set[str]) -> Iterator[Edit]:
    present = imports.named_imports(source)
    untouched = {each.path for each in result.imports}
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

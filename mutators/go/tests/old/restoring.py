"""Edits that give the head the test code of the merge base, as far as that still compiles."""

import posixpath
from collections.abc import Collection, Iterator

from tree_sitter import Node

from mutators.edits import apply
from mutators.go.diff.pairing import Pairing
from mutators.go.diff.renames import with_head_names
from mutators.go.syntax.declarations import Declaration, declarations, member_type, members, signature
from mutators.go.syntax.imports import named_imports, qualifiers
from mutators.go.syntax.source import Source
from mutators.go.tests.collection import in_test_file, is_collected
from mutators.go.tests.uses import Uses
from mutators.model import Edit, Edits, Sources


def restore(sources: Sources, base: Uses, edited: Collection[Declaration]) -> tuple[Edits, set[Declaration]]:
    """Return the edits, and the declarations that they leave out. `edited` are those that differ at head."""
    tests = [file for file in sources.tests if file.path.endswith(".go")]
    production = [file for file in sources.production if file.path.endswith(".go")]
    old = [Source(file.base_path, file.base) for file in (*tests, *production) if file.base is not None]
    # The old tests follow the renames in production code, and keep their own names.
    renamed, pairing = with_head_names(old, [Source(file.path, file.head) for file in production if file.head])
    restored = {source.path: source for source in renamed if sources.is_test(source.path)}
    gone = set(_changed_for_callers(pairing, restored))
    left_out = _with_users({found for found in edited if gone & found.identifiers}, base, restored)
    for found in left_out:
        restored.setdefault(found.source.path, found.source)

    contents = {file.path: f"package {Source(file.path, file.head).package}\n".encode() for file in tests if file.head}
    for path, source in restored.items():
        originals = base.index.package(posixpath.dirname(path)).declarations
        pairs = zip((found for found in originals if found.source.path == path), declarations(source), strict=False)
        contents[path] = _without(source, [own.outer for original, own in pairs if original in left_out])
    edits = (Edit(path, 0, len(sources.head.read(path) or b""), text) for path, text in sorted(contents.items()))
    return tuple(edit for edit in edits if edit.text != sources.head.read(edit.path)), left_out


def _changed_for_callers(pairing: Pairing, test_files: Collection[str]) -> Iterator[str]:
    """Yield the names in production code that are gone, or have another signature or type."""
    for old in pairing.deleted:
        if old.source.path not in test_files:
            yield from set(old.names) - {"_", "init"}
    for old, new in pairing.kept:
        if old.source.path in test_files:  # it moved into production code, and cannot be declared twice
            yield from old.names
        elif old.is_function and signature(old.source, old.node) != signature(new.source, new.node):
            yield old.name
        now = {name: member_type(new.source, member) for name, member in members(new).items()}
        yield from (name for name, member in members(old).items() if member_type(old.source, member) != now.get(name))


def _with_users(broken: set[Declaration], base: Uses, restored: Collection[str]) -> set[Declaration]:
    """Return these declarations and all test code that needs one of them. Every test needs its `TestMain`."""
    folders = {posixpath.dirname(path) for path in restored} if broken else set()
    left_out = set(broken)
    for folder in folders:
        declared = base.index.package(folder).declarations
        own = [found for found in declared if in_test_file(found) or found.source.path in restored]
        left_out.update(found for found in own if broken.intersection(base.support(found)))
        if any(found.name in ("TestMain", "init") and found in left_out for found in own):
            left_out.update(filter(is_collected, own))
    return left_out


def _without(source: Source, nodes: list[Node]) -> bytes:
    """Return a file without these nodes and the imports that only they used. Its lines keep their numbers."""
    if not nodes:
        return source.data
    rest = Source(source.path, apply(source.data, _blanked(source, nodes)))
    used = {rest.text(name) for name in qualifiers(rest)}
    unused = [imported.node for name, imported in named_imports(source).items() if name not in used]
    alone = [spec.parent if spec.parent and spec.parent.type == "import_declaration" else spec for spec in unused]
    return apply(source.data, _blanked(source, [*nodes, *alone]))


def _blanked(source: Source, nodes: list[Node]) -> list[Edit]:
    return [source.replace(node, "\n" * source.raw(node).count(b"\n")) for node in nodes]

"""Making the change's renames in the base, so that they count as no change and reverts use the head's names."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from mutators.edits import apply, by_path
from mutators.go.diff.pairing import Pairing, pair
from mutators.go.syntax.declarations import Declaration, member_type, members
from mutators.go.syntax.imports import named_imports, qualifiers
from mutators.go.syntax.nodes import NAMES, Shape, contains, identifiers, tokens
from mutators.go.syntax.scopes import Binding
from mutators.go.syntax.source import Source, find
from mutators.model import Edit

MOST_ROUNDS = 4  # one rename can bring another to light: a type, then its methods, then their callers


def with_head_names(base: Sequence[Source], head: Sequence[Source]) -> tuple[list[Source], Pairing]:
    """Return the base files with imports, declarations, members and locals renamed, and their pairing."""
    sources = _edited(base, list(_import_renames(base, head)))
    pairing = pair(sources, head)
    for _ in range(MOST_ROUNDS):
        if not (edits := list(_package_renames(pairing))):
            break
        sources = _edited(sources, edits)
        pairing = pair(sources, head)
    if edits := [edit for old, new in pairing.kept for edit in _local_renames(old, new)]:
        sources = _edited(sources, edits)
        pairing = pair(sources, head)
    return sources, pairing


def _edited(sources: Sequence[Source], edits: list[Edit]) -> list[Source]:
    grouped = by_path(edits)
    return [
        Source(source.path, apply(source.data, grouped[source.path])) if source.path in grouped else source
        for source in sources
    ]


def _import_renames(base: Sequence[Source], head: Sequence[Source]) -> Iterator[Edit]:
    at_head = {source.path: source for source in head}
    for old in (source for source in base if source.path in at_head):
        before, after = named_imports(old), named_imports(at_head[old.path])
        now_called = {imported.path: name for name, imported in after.items()}
        for name, imported in before.items():
            new_name = now_called.get(imported.path, name)
            if new_name == name or new_name in before or (name in after and after[name].path == imported.path):
                continue
            yield old.replace(imported.node, f'{new_name} "{imported.path}"')
            yield from (old.replace(use, new_name) for use in qualifiers(old) if old.text(use) == name)


def _package_renames(pairing: Pairing) -> Iterator[Edit]:
    renames = [*_renamed_declarations(pairing), *_renamed_members(pairing)]
    if not renames:
        return
    for old, new in [*pairing.kept, *((deleted, None) for deleted in pairing.deleted)]:
        at_head = new.identifiers if new else set()
        new_names = {}
        for owner, name, new_name in renames:
            # Other things may bear the old name. Where the head still has it, it is taken to be one of those.
            follows = name not in at_head and (owner.folder == old.folder or new_name in at_head)
            if owner is old or follows:
                new_names[name] = new_name
        if old.identifiers & new_names.keys():
            for node in find(old.node, *NAMES):
                if old.source.text(node) in new_names and not old.scopes.binding(node):
                    yield old.source.replace(node, new_names[old.source.text(node)])


def _renamed_declarations(pairing: Pairing) -> Iterator[tuple[Declaration, str, str]]:
    """Yield the deleted declarations that were added under another name, with both names."""
    if not pairing.deleted:
        return
    added: dict[tuple[str, Shape], list[Declaration]] = {}
    for addition in reversed(pairing.added):
        added.setdefault((addition.folder, _nameless(addition)), []).append(addition)
    for old in pairing.deleted:
        if matches := added.get((old.folder, _nameless(old))):
            new = matches.pop()
            if not {old.name, new.name} & {"_", "init", "main"} and not _is_for_an_interface(old, new, pairing):
                yield old, old.name, new.name


def _is_for_an_interface(old: Declaration, new: Declaration, pairing: Pairing) -> bool:
    """Whether it is an exported method that no changed code calls, so that its name is its behaviour."""
    called = any(old.name in before.identifiers and new.name in after.identifiers for before, after in pairing.kept)
    return bool(new.receiver) and new.name[0].isupper() and not called


def _nameless(declaration: Declaration) -> Shape:
    """Return a declaration's shape with its own name left out and its local names numbered."""
    numbers: dict[Binding, int] = {}
    found = [declaration.keyword, declaration.constant if declaration.keyword == "const" else ""]
    for token, text in zip(tokens(declaration.node), declaration.shape, strict=True):
        if binding := declaration.scopes.binding(token):
            found.append(f"#{numbers.setdefault(binding, len(numbers))}")
        else:
            found.append("" if text == declaration.name else text)
    return tuple(found)


def _renamed_members(pairing: Pairing) -> Iterator[tuple[Declaration, str, str]]:
    """Yield the types in which a member kept its place and type but not its name, with both names."""
    for old, new in pairing.kept:
        before, after = members(old), members(new)
        if len(before) == len(after):
            for (name, member), (new_name, new_member) in zip(before.items(), after.items(), strict=True):
                same_type = member_type(old.source, member) == member_type(new.source, new_member)
                if name not in after and new_name not in before and same_type:
                    yield old, name, new_name


def _local_renames(old: Declaration, new: Declaration) -> Iterator[Edit]:
    """Yield edits that give locals their names at head. A wrong guess is harmless, as only free names are given."""
    if old.source.raw(old.node) == new.source.raw(new.node):
        return
    old_names = Counter(binding.name for binding in old.scopes.bindings)
    new_names = Counter(binding.name for binding in new.scopes.bindings)
    lost, gained = old_names - new_names, new_names - old_names
    if not lost or not gained:
        return
    renamed: list[tuple[Binding, str]] = []
    for before, after in _corresponding_bindings(old, new):
        taken = after.name in identifiers(old.source, before.scope) or any(
            name == after.name and (contains(other.scope, before.scope) or contains(before.scope, other.scope))
            for other, name in renamed
            if other.name != before.name
        )
        still_there = any(other.name == before.name and other.scope == after.scope for other in new.scopes.bindings)
        if before.name in lost and after.name in gained and not taken and not still_there:
            renamed.append((before, after.name))
            yield from (old.source.replace(node, after.name) for node in (before.node, *before.uses))


def _corresponding_bindings(old: Declaration, new: Declaration) -> Iterator[tuple[Binding, Binding]]:
    """Yield the pairs of locals that are declared in the same place when local names are disregarded."""
    old_tokens, new_tokens = list(tokens(old.node)), list(tokens(new.node))
    matcher = SequenceMatcher(None, _without_locals(old), _without_locals(new), autojunk=len(new_tokens) > 2000)
    for i, j, size in matcher.get_matching_blocks():
        for one, other in zip(old_tokens[i : i + size], new_tokens[j : j + size], strict=True):
            before, after = old.scopes.binding(one), new.scopes.binding(other)
            if before and after and before.node == one and after.node == other and "_" not in (before.name, after.name):
                yield before, after


def _without_locals(declaration: Declaration) -> list[str]:
    texts = zip(tokens(declaration.node), declaration.shape, strict=True)
    return ["" if declaration.scopes.binding(token) else text for token, text in texts]

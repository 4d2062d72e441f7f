"""The base as it would be with the change's renames made, so that they are no change and reverts use today's names."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from mutators.edits import apply, by_path
from mutators.go.diff.pairing import Pairing, pair
from mutators.go.syntax.declarations import Declaration, member_type, members
from mutators.go.syntax.imports import named_imports, qualifiers
from mutators.go.syntax.nodes import NAMES, Shape, holds, tokens, words
from mutators.go.syntax.scopes import Binding
from mutators.go.syntax.source import Source, find
from mutators.model import Edit

MOST_ROUNDS = 4  # one rename can bring another to light: a type, then its methods, then their callers


def with_head_names(base: Sequence[Source], head: Sequence[Source]) -> tuple[list[Source], Pairing]:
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
        Source(each.path, apply(each.data, grouped[each.path])) if each.path in grouped else each for each in sources
    ]


def _import_renames(base: Sequence[Source], head: Sequence[Source]) -> Iterator[Edit]:
    at_head = {source.path: source for source in head}
    for old in (source for source in base if source.path in at_head):
        before, after = named_imports(old), named_imports(at_head[old.path])
        now_called = {each.path: name for name, each in after.items()}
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
    for old, new in [*pairing.kept, *((each, None) for each in pairing.deleted)]:
        wanted = {}
        for owner, name, new_name in renames:
            # Other things may bear the old name. Where the head still has it, it is taken to be one of those.
            fits = name not in new.words if new else True
            if owner is old or (fits and (owner.folder == old.folder or (new and new_name in new.words))):
                wanted[name] = new_name
        if old.words & wanted.keys():
            for node in find(old.node, *NAMES):
                if old.source.text(node) in wanted and not old.scopes.binding(node):
                    yield old.source.replace(node, wanted[old.source.text(node)])


def _renamed_declarations(pairing: Pairing) -> Iterator[tuple[Declaration, str, str]]:
    if not pairing.deleted:
        return
    added: dict[tuple[str, Shape], list[Declaration]] = {}
    for each in reversed(pairing.added):
        added.setdefault((each.folder, _nameless(each)), []).append(each)
    for old in pairing.deleted:
        if twins := added.get((old.folder, _nameless(old))):
            new = twins.pop()
            if not {old.name, new.name} & {"_", "init", "main"} and not _is_called_by_name(old, new, pairing):
                yield old, old.name, new.name


def _is_called_by_name(old: Declaration, new: Declaration, pairing: Pairing) -> bool:
    """A method that no changed code calls is there for an interface, so its name is its behaviour."""
    called = any(old.name in before.words and new.name in after.words for before, after in pairing.kept)
    return bool(new.receiver) and new.name[0].isupper() and not called


def _nameless(declaration: Declaration) -> Shape:
    """Its shape with its own name left out and its local names numbered."""
    numbers: dict[Binding, int] = {}
    found = [declaration.keyword, declaration.constant if declaration.keyword == "const" else ""]
    for token, text in zip(tokens(declaration.node), declaration.shape, strict=True):
        if binding := declaration.scopes.binding(token):
            found.append(f"#{numbers.setdefault(binding, len(numbers))}")
        else:
            found.append("" if text == declaration.name else text)
    return tuple(found)


def _renamed_members(pairing: Pairing) -> Iterator[tuple[Declaration, str, str]]:
    for old, new in pairing.kept:
        before, after = members(old), members(new)
        if len(before) == len(after):
            for (name, member), (new_name, new_member) in zip(before.items(), after.items(), strict=True):
                same_type = member_type(old.source, member) == member_type(new.source, new_member)
                if name not in after and new_name not in before and same_type:
                    yield old, name, new_name


def _local_renames(old: Declaration, new: Declaration) -> Iterator[Edit]:
    """Giving a variable a name that its scope does not use keeps its meaning, so a wrong guess here is harmless."""
    if old.source.raw(old.node) == new.source.raw(new.node):
        return
    before, after = (Counter(each.name for each in side.scopes.bindings) for side in (old, new))
    gone, come = before - after, after - before
    if not gone or not come:
        return
    renamed: list[tuple[Binding, str]] = []
    for binding, twin in _facing_bindings(old, new):
        taken = twin.name in words(old.source, binding.scope) or any(
            name == twin.name and (holds(other.scope, binding.scope) or holds(binding.scope, other.scope))
            for other, name in renamed
            if other.name != binding.name
        )
        still_there = any(each.name == binding.name and each.scope == twin.scope for each in new.scopes.bindings)
        if binding.name in gone and twin.name in come and not taken and not still_there:
            renamed.append((binding, twin.name))
            yield from (old.source.replace(node, twin.name) for node in (binding.node, *binding.uses))


def _facing_bindings(old: Declaration, new: Declaration) -> Iterator[tuple[Binding, Binding]]:
    """The declarations that stand in the same place when local names are disregarded."""
    before, after = list(tokens(old.node)), list(tokens(new.node))
    masked = [
        ["" if side.scopes.binding(token) else text for token, text in zip(found, side.shape, strict=True)]
        for side, found in ((old, before), (new, after))
    ]
    matcher = SequenceMatcher(None, masked[0], masked[1], autojunk=len(after) > 2000)
    for i, j, size in matcher.get_matching_blocks():
        for one, other in zip(before[i : i + size], after[j : j + size], strict=True):
            binding, twin = old.scopes.binding(one), new.scopes.binding(other)
            if binding and twin and binding.node == one and twin.node == other and "_" not in (binding.name, twin.name):
                yield binding, twin

"""Compares imports, and the top level of a module or class, where definitions pair by name and not by order."""

from collections import Counter
from collections.abc import Iterator

import libcst as cst

from mutators.python.diff.differences import DeletedDefinition, Versions
from mutators.python.diff.placing import restore
from mutators.python.syntax import splices
from mutators.python.syntax.files import FileVersion, Import, defined_name, flat_statements
from mutators.python.syntax.hints import defines_a_type, is_bare_annotation
from mutators.python.syntax.nodes import (
    DEFINITIONS,
    IMPORTS,
    STRINGS,
    Node,
    fingerprint,
    holds,
    last_name,
    members,
    walk,
)
from mutators.python.syntax.scopes import block_of, bound_names, scope_of
from mutators.python.syntax.source import Span

_DEFINING = (*DEFINITIONS, cst.Assign, cst.AnnAssign, cst.TypeAlias, cst.If, cst.Try)
_TYPING = ("typing", "typing_extensions", "__future__")


def pair_definitions(
    versions: Versions, old_block: Node, new_block: Node, olds: list[Node], news: list[Node]
) -> tuple[list[tuple[Node, Node]], list[Node], list[Node]]:
    """Pair definitions by name, and record those that are added or deleted.

    Returns the pairs, and the old and the new statements that are left to align.
    """
    diff = versions.diff
    olds = [node for node in olds if node not in diff.moves.nodes]
    news = [node for node in news if node not in diff.moves.nodes]
    old_keys, new_keys = _by_key(olds), _by_key(news)
    pairs = [(old_keys[key], new) for key, new in new_keys.items() if key in old_keys]
    reordered = _reordered(pairs, olds, news)
    pairs = [(old, new) for old, new in pairs if new not in reordered]
    diff.counterparts.update(pairs)
    settled = {node for pair in pairs for node in pair}
    old_names, new_names = _defined_keys(versions.base, old_block), _defined_keys(versions.head, new_block)
    added = [node for node in news if node not in settled and _defines_only_other_names(node, old_names)]
    deleted = [node for node in olds if node not in settled and _defines_only_other_names(node, new_names)]
    diff.added += [(versions.head, node) for node in added]
    diff.deleted += [DeletedDefinition(versions.base, versions.head, node, new_block) for node in deleted]
    settled.update(added, deleted, filter(is_bare_annotation, [*olds, *news]))
    pairs = [(old, new) for old, new in pairs if not _is_no_change(old, new)]
    return pairs, [node for node in olds if node not in settled], [node for node in news if node not in settled]


def compare_imports(versions: Versions, old_block: Node, new_block: Node) -> None:
    """Record each imported name that comes to stand for something else. No other change to an import is a site."""
    before, after = _imports(versions.base, old_block), _imports(versions.head, new_block)
    if not before and not after:
        return
    old_definitions, new_definitions = (
        {defined_name(node): node for node in members(block) if node not in versions.diff.moves.nodes}
        for block in (old_block, new_block)
    )
    in_function = type(scope_of(versions.head.source, new_block)) is cst.FunctionDef
    parents = old_block, new_block
    for name in sorted(before.keys() | after.keys()):
        old, new = before.get(name), after.get(name)
        if old and new and _is_rebound(versions, old, new):
            _record_rebinding(versions, old.statement, new.statement, import_text(versions, old), parents)
        elif in_function:
            continue
        elif old and not new and name in new_definitions and not _is_same(versions, name):
            _record_rebinding(versions, old.statement, new_definitions[name], import_text(versions, old), parents)
        elif new and not old and name in old_definitions and name not in new_definitions:
            definition = old_definitions[name]
            versions.base.source.place(definition)
            splice = restore(versions, [definition], new_block)
            versions.diff.differences.append(versions.difference([definition], [new.statement], parents, [splice]))


def import_text(versions: Versions, imported: Import) -> str:
    """Write an import statement for the head that binds this one name as the base did."""
    target = versions.diff.moves.at_head(f"{imported.module}.{imported.member}" if imported.member else imported.module)
    module, _, member = target.rpartition(".")
    if not imported.member and not imported.aliased and (target == imported.module or "." in imported.module):
        return f"import {target}"
    if not imported.member or not module:
        return f"import {target} as {imported.name}"
    if dots := len(getattr(imported.statement, "relative", ())):
        module = _relative(versions.head, module, dots)
    return f"from {module} import {member}" + ("" if member == imported.name else f" as {imported.name}")


def _relative(file: FileVersion, module: str, dots: int) -> str:
    package = file.absolute(dots, "")
    return "." * dots + module.removeprefix(package).lstrip(".") if f"{module}.".startswith(f"{package}.") else module


def _imports(file: FileVersion, block: Node) -> dict[str, Import]:
    return {imported.name: imported for member in members(block) for imported in file.imports_of(member)}


def _is_same(versions: Versions, name: str) -> bool:
    return versions.diff.moves.is_same(versions.base.referent(name), versions.head.referent(name))


def _is_rebound(versions: Versions, old: Import, new: Import) -> bool:
    if old.module in _TYPING or new.module in _TYPING:
        return False
    return not versions.diff.moves.is_same(old.target, new.target)


def _record_rebinding(versions: Versions, old: Node, new: Node, text: str, parents: tuple[Node, Node]) -> None:
    head = versions.head.source
    span = head.span(new)
    versions.base.source.place(old)
    if type(new) in IMPORTS and len(bound_names(new)) == 1:
        splice = splices.Splice(*span, text)
    elif splices.has_own_lines(head, new):
        splice = splices.insert_after(head, span, text)
    else:
        splice = splices.Splice(span.end, span.end, f"; {text}")
    if type(new) in IMPORTS:
        difference = versions.difference([old], [new], parents, [splice])
    else:
        spans = versions.base.source.span(old), Span(span.start, span.start)
        difference = versions.difference([old], [], parents, [splice], spans)
    versions.diff.differences.append(difference)


def _is_no_change(old: Node, new: Node) -> bool:
    """Whether the definition only became another type alias, or only gained slots for new attributes."""
    if defined_name(new) == "__slots__":
        before, after = ({fingerprint(part) for part in walk(node) if type(part) in STRINGS} for node in (old, new))
        return before <= after
    return defines_a_type(old) and defines_a_type(new)


def _key(statement: Node) -> tuple[object, ...]:
    """Identify a definition by its name, and by any decorator that tells a setter or variant from its namesakes."""
    decorators = [decorator.decorator for decorator in getattr(statement, "decorators", ())]
    roles = [
        fingerprint(decorator) for decorator in decorators if last_name(decorator) in ("setter", "deleter", "register")
    ]
    return defined_name(statement), *(roles if type(statement) is cst.FunctionDef else [])


def _by_key(statements: list[Node]) -> dict[object, Node]:
    keys = {node: _key(node) for node in statements if defined_name(node)}
    counts = Counter(keys.values())
    return {key: node for node, key in keys.items() if counts[key] == 1}


def _reordered(pairs: list[tuple[Node, Node]], olds: list[Node], news: list[Node]) -> set[Node]:
    """Find computed constants that changed places with a call, as `KEY = getenv(...)` with `load_settings()`."""
    old_calls = {fingerprint(node) for node in olds if type(node) is cst.Expr}
    new_calls = {fingerprint(node) for node in news if type(node) is cst.Expr}
    common = old_calls & new_calls

    def calls_before(statements: list[Node]) -> Iterator[tuple[Node, int]]:
        count = 0
        for statement in statements:
            if type(statement) is cst.Expr and fingerprint(statement) in common:
                count += 1
            yield statement, count

    counts = dict([*calls_before(olds), *calls_before(news)])
    moved = [new for old, new in pairs if counts[old] != counts[new] and type(new) not in DEFINITIONS]
    return {new for new in moved if holds(new, (cst.Call,))}


def _defined_keys(file: FileVersion, block: Node) -> set[object]:
    scope = block_of(scope_of(file.source, block))
    defining = [member for member in members(scope) if type(member) not in IMPORTS]  # a guarded import counts
    inner = [node for member in defining for node in flat_statements(member)]
    return {key for node in inner for key in _keys(node)}


def _keys(statement: Node) -> set[object]:
    return {_key(statement)} if defined_name(statement) else {(name,) for name in bound_names(statement)}


def _defines_only_other_names(statement: Node, other_side: set[object]) -> bool:
    """Whether all that the statement does is define names that the other version lacks."""
    if type(statement) not in _DEFINING:
        return False
    keys = {key for part in flat_statements(statement) for key in _keys(part)}
    return bool(keys) and not keys & other_side

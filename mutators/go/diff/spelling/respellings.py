"""Which differences only spell the same behaviour in another way, as lint sweeps and extractions do."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from mutators.edits import apply, overlap
from mutators.go.diff.differences import Difference
from mutators.go.diff.pairing import Pairing
from mutators.go.diff.spelling.forms import normal_form
from mutators.go.diff.spelling.idioms import rewrite
from mutators.go.diff.spelling.trees import Tree
from mutators.go.syntax.declarations import Declaration, declarations
from mutators.go.syntax.source import Source, find

RESPELT = "another spelling of the same code"
_MOST_BYTES = 200_000  # of a declaration, times its differences, for these to be compared one by one


def respellings(needed: Mapping[Difference, Sequence[Difference]], pairing: Pairing) -> set[Difference]:
    """The differences that leave the normal form of their declaration as it is when they are put back."""
    by_declaration: dict[tuple[Declaration, Declaration], list[Difference]] = {}
    for difference in needed:
        if difference.before and difference.after and _is_inside(difference, difference.after):
            by_declaration.setdefault((difference.before, difference.after), []).append(difference)
    inlined = _inlined(pairing)
    found: set[Difference] = set()
    for (before, after), own in by_declaration.items():
        known = inlined.get(after.folder, {})
        if at_head := _form(after, known):
            if _form(before, known) == at_head:
                found.update(own)
            elif len(own) > 1 and len(own) * len(after.source.raw(after.node)) <= _MOST_BYTES:
                groups = [group for difference in own if (group := _with_needs(difference, needed)).issubset(own)]
                found.update(*(group for group in groups if _form(_put_back(after, group), known) == at_head))
    return found


def _is_inside(difference: Difference, declaration: Declaration) -> bool:
    """Directives and the order of an `iota` group are not part of any one declaration's form."""
    node, edit = declaration.node, difference.edit
    return node.start_byte <= edit.start and edit.end <= node.end_byte and not any(find(node, "iota"))


def _form(declaration: Declaration | None, inlined: Mapping[str, Declaration]) -> Tree | None:
    try:
        return normal_form(declaration, inlined, rewrite) if declaration and not declaration.node.has_error else None
    except RecursionError:
        return None


def _with_needs(difference: Difference, needed: Mapping[Difference, Sequence[Difference]]) -> set[Difference]:
    group = {difference}
    while more := {other for member in group for other in needed[member]} - group:
        group |= more
    return group


def _put_back(declaration: Declaration, group: set[Difference]) -> Declaration | None:
    offset = declaration.node.start_byte
    edits = tuple(
        replace(difference.edit, start=difference.edit.start - offset, end=difference.edit.end - offset)
        for difference in group
    )
    if overlap(edits):
        return None
    keyword = b"" if declaration.is_function else f"{declaration.keyword} ".encode()
    text = keyword + apply(declaration.source.raw(declaration.node), edits)
    return next(declarations(Source(declaration.source.path, text + b"\n")), None)


def _inlined(pairing: Pairing) -> dict[str, dict[str, Declaration]]:
    """For each package, what a name stands for. A method's name has a dot before it."""
    candidates: dict[tuple[str, str], list[Declaration]] = {}
    for declaration in _inlinable(pairing):
        name = f".{declaration.name}" if declaration.receiver else declaration.name
        candidates.setdefault((declaration.folder, name), []).append(declaration)
    found: dict[str, dict[str, Declaration]] = {}
    for (folder, name), (first, *namesakes) in candidates.items():
        if not namesakes and len(first.names) == 1 and not first.node.has_error:
            found.setdefault(folder, {})[name] = first
    return found


def _inlinable(pairing: Pairing) -> Iterator[Declaration]:
    """Constants, and the functions and compiled patterns that only one side has."""
    yield from (new for _, new in pairing.kept if new.keyword == "const")
    lasting = {new.name for _, new in pairing.kept if new.receiver}
    for declaration in (*pairing.added, *pairing.deleted):
        is_pattern = declaration.source.field(declaration.node, "value").startswith(
            ("regexp.MustCompile(", "strings.NewReplacer(")
        )
        if (
            declaration.keyword == "const"
            or is_pattern
            or (declaration.is_function and declaration.name not in lasting)
        ):
            yield declaration
